//! Turns a simulation into a row of results.

use realgap_model::{Error, Result};
use realgap_results::{BodyReference, Row, ScenarioResult, Series, Status, stored_pose};

use crate::align::Sampled;
use crate::metrics::{errors, mean_score, score};
use crate::{Simulated, Study, Truth, interval};

/// A series is thinned to at most this many points.
const MOST_POINTS: usize = 500;

/// How the note of a row begins when its engine crashed or hung.
pub const BROKE_DOWN: &str = "the engine broke down";

/// Every so-manyth item, and the last.
pub fn thinned<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let (count, every) = (items.len(), items.len().div_ceil(MOST_POINTS));
    items
        .enumerate()
        .filter(|(k, _)| k % every == 0 || k + 1 == count)
        .map(|(_, item)| item)
        .collect()
}

/// To four significant digits, which is all that a plot shows.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// Marks a row whose engine gave no rollout. Bad input is passed on, and ends the command.
pub fn mark_refused(row: &mut Row, error: Error) -> Result<()> {
    row.note = Some(match error {
        Error::Unsupported(feature) => feature,
        Error::Failure(cause) => format!("{BROKE_DOWN}: {cause}"),
        Error::Input(_) => return Err(error),
    });
    row.status = Status::Unsupported;
    Ok(())
}

impl Study {
    /// The results of this study before any row. `exact` is its closed form, if it has one.
    pub(crate) fn empty_result(&self, exact: Option<&Sampled>) -> ScenarioResult {
        let (times, recorded) = (self.times(0), self.recorded());
        let shown = exact.or(recorded.first().copied());
        let repeats = if let Truth::Repeats(repeats) = &self.truth { Some(repeats) } else { None };
        let describe = |(track, body): (usize, &realgap_scenarios::Track)| {
            let floor = repeats.and_then(|repeats| repeats.floor(track));
            let scatter = repeats
                .filter(|_| floor.is_some())
                .map_or(&[][..], |repeats| &repeats.scatter[track]);
            let pose = |k: usize| shown?[track][k].as_ref().map(stored_pose);
            BodyReference {
                name: body.name.clone(),
                width: body.width,
                floor_mm: floor.map(|floor| floor.0 * 1e3),
                floor_deg: floor
                    .filter(|_| self.has_orientation[track])
                    .map(|floor| floor.1.to_degrees()),
                left_out: self.left_out[track].clone(),
                poses: thinned((0..times.len()).map(pose)),
                spread: thinned(
                    scatter.iter().map(|s| s.unwrap_or_default().position.map(rounded).into()),
                ),
            }
        };
        ScenarioResult {
            name: self.scenario.name.clone(),
            description: self.scenario.description.clone(),
            reference: self.reference.clone(),
            bodies: self.scenario.tracks.iter().enumerate().map(describe).collect(),
            times: thinned(times.iter().copied()),
            rows: Vec::new(),
            replay_times: Vec::new(),
            figures: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// What each case of a simulation is scored against.
    fn truth_for<'a>(&'a self, simulated: &'a Simulated) -> Vec<&'a Sampled> {
        simulated.exact.as_ref().map_or_else(|| self.recorded(), |exact| vec![exact])
    }

    /// Fills in a row's status and scores. Returns its ranking error, in mm, in each resample.
    pub fn score(&self, simulated: &Simulated, row: &mut Row) -> Vec<f64> {
        if simulated.diverged_at.is_some() {
            (row.status, row.diverged_at) = (Status::Diverged, simulated.diverged_at);
            let (diverged, all) = (simulated.diverged, simulated.cases.len());
            row.note = (all > 1).then(|| format!("{diverged} of {all} trials diverged"));
            return Vec::new();
        }
        let real = self.truth_for(simulated);
        let (tracks, mut ranking, mut missed) = (self.scenario.tracks.len(), Vec::new(), 0);
        for track in (0..tracks).filter(|_| !real.is_empty()) {
            let scores = real.iter().zip(&simulated.cases).map(|(real, simulated)| {
                score(
                    errors(&real[track], &simulated[track]).into_iter().flatten(),
                    self.has_orientation[track],
                )
            });
            let Some(scores) = scores.collect::<Option<Vec<_>>>() else {
                let name = &self.scenario.tracks[track].name;
                (row.status, row.scores) = (Status::Unsupported, Vec::new());
                row.note = Some(format!("no sample of `{name}` is both recorded and simulated"));
                return Vec::new();
            };
            let weighted =
                |weights: &Vec<f64>| weights.iter().zip(&scores).map(|(w, s)| w * s.mean_mm).sum();
            let resampled: Vec<f64> = match &self.truth {
                Truth::Repeats(repeats) => {
                    let in_m =
                        repeats.resampled_errors(track, &simulated.cases[0][track], &self.draws);
                    in_m.iter().map(|error| error * 1e3).collect()
                }
                _ => self.draws.iter().map(weighted).collect(),
            };
            ranking.resize(resampled.len(), 0.0);
            ranking
                .iter_mut()
                .zip(&resampled)
                .for_each(|(sum, error)| *sum += error / tracks as f64);
            row.scores.push(realgap_results::Score {
                interval_mm: interval(resampled),
                ..mean_score(&scores)
            });
            missed =
                simulated.cases[0][track].iter().filter(|pose| pose.is_none()).count().max(missed);
        }
        if simulated.zero.is_none() {
            row.note = Some(
                "it never left its rest pose, so it has no onset and is scored from its start"
                    .into(),
            );
        } else if missed > 0 {
            row.note = Some(format!(
                "the last {missed} samples come after the simulation ends, and are left out"
            ));
        }
        ranking
    }

    /// Each track's curves: the first case's poses, and errors averaged over the cases.
    pub(crate) fn series(&self, simulated: &Simulated) -> Vec<Series> {
        let real = self.truth_for(simulated);
        let of_track = |track: usize| {
            let shown = &simulated.cases[0][track];
            let all: Vec<_> = real
                .iter()
                .zip(&simulated.cases)
                .map(|(r, s)| errors(&r[track], &s[track]))
                .collect();
            let mean_at = |k: usize| {
                let present = all.iter().filter_map(|case| case[k]);
                let count = present.clone().count() as f64;
                present
                    .reduce(|a, b| (a.0 + b.0, a.1 + b.1))
                    .map(|sum| (sum.0 / count, sum.1 / count))
            };
            let means: Vec<_> = (0..shown.len()).map(mean_at).collect();
            let mut sum = 0.0;
            let sums = means.iter().map(|error| {
                sum += error.map_or(0.0, |error| error.0);
                rounded(sum)
            });
            let angle = |error: &Option<(f64, f64)>| {
                error.filter(|_| self.has_orientation[track]).map(|e| rounded(e.1.to_degrees()))
            };
            Series {
                accumulated_m: thinned(sums),
                poses: thinned(shown.iter().map(|pose| pose.as_ref().map(stored_pose))),
                error_mm: thinned(
                    means.iter().map(|error| error.map(|error| rounded(error.0 * 1e3))),
                ),
                error_deg: thinned(means.iter().map(angle)),
            }
        };
        (0..self.scenario.tracks.len()).map(of_track).collect()
    }
}
