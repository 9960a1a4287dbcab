//! Turns a simulation into a row of results.

use realgap_model::{Error, Pose, Result};
use realgap_results::{
    BodyReference, Replicates, Row, ScenarioResult, Score, Series, Status, stored_pose, student_t,
};

use crate::align::Sampled;
use crate::metrics::{errors, mean_score, score};
use crate::{Simulated, Study, Truth};

/// A series is thinned to at most this many points.
const MOST_POINTS: usize = 500;

/// A real body moves if it gets this far from its start, in mm, and this many times its noise floor.
const MOVES: (f64, f64) = (5.0, 5.0);
/// A simulation misses it if the simulated body gets less than this share as far.
const MISSED_SHARE: f64 = 0.25;

/// Every n-th item, and the last.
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
    (row.status, row.note) = match error {
        Error::Unsupported(feature) => (Status::Unsupported, Some(feature)),
        Error::Failure(cause) => (Status::Failed, Some(cause)),
        Error::Input(_) => return Err(error),
    };
    Ok(())
}

/// The furthest that a track gets from its first sample, in mm.
fn travel_mm(poses: &[Option<Pose>]) -> f64 {
    let places = poses.iter().flatten().map(|pose| pose.translation.vector);
    let first = places.clone().next().unwrap_or_default();
    places.map(|place| (place - first).norm() * 1e3).fold(0.0, f64::max)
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
        let mut reference = self.reference.clone();
        if let Some(exact) = exact {
            let poses = Vec::from_iter(exact.iter().flatten().flatten().map(stored_pose));
            reference.identity = reference.identity.with("the closed form's parameters", &poses);
        }
        ScenarioResult {
            name: self.scenario.name.clone(),
            description: self.scenario.description.clone(),
            reference,
            bodies: self.scenario.tracks.iter().enumerate().map(describe).collect(),
            times: thinned(times.iter().copied()),
            rows: Vec::new(),
            replay_times: Vec::new(),
            figures: Vec::new(),
            notes: self.notes.clone(),
        }
    }

    /// What each case of a simulation is scored against.
    fn truth_for<'a>(&'a self, simulated: &'a Simulated) -> Vec<&'a Sampled> {
        simulated.exact.as_ref().map_or_else(|| self.recorded(), |exact| vec![exact])
    }

    /// A track's score in each case; `None` if some case has no sample to compare.
    fn scores_by_case(&self, simulated: &Simulated, track: usize) -> Option<Vec<Score>> {
        let cases = self.truth_for(simulated).into_iter().zip(&simulated.cases);
        let of_case = |(real, simulated): (&Sampled, &Sampled)| {
            let errors = errors(&real[track], &simulated[track]);
            score(errors.into_iter().flatten(), self.has_orientation[track])
        };
        cases.map(of_case).collect()
    }

    /// Each track's mean error in mm; `None` if the simulation has no score.
    pub fn mean_errors(&self, simulated: &Simulated) -> Option<Vec<f64>> {
        let of_track = |track| Some(mean_score(&self.scores_by_case(simulated, track)?).mean_mm);
        let tracks = 0..self.scenario.tracks.len();
        simulated.diverged_at.is_none().then(|| tracks.map(of_track).collect())?
    }

    /// A track's score with its interval, and the replicates behind that.
    fn score_track(&self, simulated: &Simulated, track: usize) -> Option<(Score, Replicates)> {
        let by_case = self.scores_by_case(simulated, track)?;
        let mut score = mean_score(&by_case);
        let repeats = if let Truth::Repeats(repeats) = &self.truth { Some(repeats) } else { None };
        let runs = match repeats {
            Some(repeats) => {
                let in_m = repeats.errors_by_run(track, &simulated.cases[0][track]);
                in_m.iter().map(|error| error * 1e3).collect()
            }
            None => by_case.iter().map(|score| score.mean_mm).collect(),
        };
        let starts = simulated.perturbed.iter().map(|own| Some(own.as_ref()?[track])).collect();
        let runs = Some(runs).filter(|runs: &Vec<f64>| runs.len() > 1).unwrap_or_default();
        let replicates = Replicates { runs, starts };
        score.interval_mm = replicates.interval(score.mean_mm);
        // Checkpoints have no single runs. But no error can be further off than their mean is.
        if let Some(deviation) =
            repeats.filter(|own| own.runs.is_empty()).and_then(|own| own.deviation(track))
        {
            let runs = self.reference.runs;
            let of_starts = score.interval_mm.map_or(0.0, |[_, high]| high - score.mean_mm);
            let margin =
                (student_t(runs - 1) * deviation * 1e3 / (runs as f64).sqrt()).hypot(of_starts);
            score.interval_mm = Some([(score.mean_mm - margin).max(0.0), score.mean_mm + margin]);
        }
        let travel = |cases: &[&Sampled]| {
            cases.iter().map(|case| travel_mm(&case[track])).sum::<f64>() / cases.len() as f64
        };
        let [real, own] = [self.truth_for(simulated), simulated.cases.iter().collect()]
            .map(|cases| travel(&cases));
        let floor_mm = repeats.and_then(|own| own.floor(track)).map_or(0.0, |floor| floor.0 * 1e3);
        let is_missed = real > MOVES.0.max(MOVES.1 * floor_mm) && own < MISSED_SHARE * real;
        score.missed_mm = is_missed.then_some([real, own]);
        Some((score, replicates))
    }

    /// Fills in a row's status, scores and solver statistics.
    pub fn score(&self, simulated: &Simulated, row: &mut Row) {
        let rollouts = &simulated.rollouts;
        let steps = rollouts.iter().map(|rollout| rollout.steps).sum::<usize>();
        let per_step =
            |count: Option<u64>| Some(count? as f64 / steps as f64).filter(|_| steps > 0);
        row.iterations = per_step(rollouts.iter().map(|rollout| rollout.stats.iterations).sum());
        row.unconverged = per_step(rollouts.iter().map(|rollout| rollout.stats.unconverged).sum());
        if simulated.diverged_at.is_some() {
            (row.status, row.diverged_at) = (Status::Diverged, simulated.diverged_at);
            let (diverged, all) = (simulated.diverged, simulated.cases.len());
            row.note = (all > 1).then(|| format!("{diverged} of {all} trials diverged"));
            return;
        }
        let (mut replicates, mut missed) = (Vec::new(), 0);
        let is_scored = !matches!(self.truth, Truth::None);
        for (track, body) in self.scenario.tracks.iter().enumerate().filter(|_| is_scored) {
            let Some((score, own)) = self.score_track(simulated, track) else {
                (row.status, row.scores) = (Status::Unsupported, Vec::new());
                row.note =
                    Some(format!("no sample of `{}` is both recorded and simulated", body.name));
                return;
            };
            row.scores.push(score);
            replicates.push(own);
            missed =
                simulated.cases[0][track].iter().filter(|pose| pose.is_none()).count().max(missed);
        }
        row.replicates = Replicates::mean_of(&replicates).compact();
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
        if let lost @ 1.. = simulated.perturbed.iter().filter(|own| own.is_none()).count() {
            row.add_note(format!(
                "{lost} of {} perturbed starts diverged",
                simulated.perturbed.len()
            ));
        }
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
