//! Turns a simulation into a row of results.

use std::ops::Range;

use realgap_model::{Channel, Error, Result};
use realgap_results::{
    EpisodeScore, JointScore, Params, PoseScore, Replicates, Row, Status, student_t,
};

use crate::collector::Compared;
use crate::setup::Setup;
use crate::simulate::Simulated;
use crate::study::{Study, Truth};
use crate::tally::{Tally, mean_joint_score, mean_pose_score};

/// A real body moves if it gets this far from its start, in mm, and this many times its noise floor.
const MOVES: (f64, f64) = (5.0, 5.0);
/// A simulation misses it if the simulated body gets less than this share as far.
const MISSED_SHARE: f64 = 0.25;

/// The row of an engine that gave no rollout. Bad input is passed on, and ends the command.
pub fn refused_row(engine: &str, params: Params, error: Error) -> Result<Row> {
    let (status, note) = match error {
        Error::Unsupported(feature) => (Status::Unsupported, feature),
        Error::Failure(cause) => (Status::Failed, cause),
        Error::Input(_) => return Err(error),
    };
    Ok(Row { status, note: Some(note), ..Row::new(engine, params) })
}

/// One of a row's scores: of a track, of a joint's channel, or of a quantity's channels pooled.
#[derive(Clone)]
pub(crate) struct Entry {
    pub channels: Range<usize>,
    pub figure: usize,
    /// Whether it is the figure itself, and not one joint's share of it.
    pub is_figure: bool,
}

fn errors_of(score: &EpisodeScore) -> impl Iterator<Item = f64> {
    score
        .scores
        .iter()
        .map(|own| own.mean_mm)
        .chain(score.joint_scores.iter().map(JointScore::error))
}

impl Study {
    /// How many tracks are scored.
    pub(crate) fn tracks(&self) -> usize {
        self.channels.iter().filter(|own| matches!(own.channel, Channel::Pose(_))).count()
    }

    /// The tracks, and then for each quantity the joints pooled and each joint.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let (mut entries, mut first) = (Vec::new(), 0);
        for alike in self.channels.chunk_by(|a, b| a.figure == b.figure) {
            let (channels, figure) = (first..first + alike.len(), alike[0].figure);
            entries.push(Entry { channels: channels.clone(), figure, is_figure: true });
            if let Channel::Joint(..) = alike[0].channel {
                entries.extend(channels.map(|own| Entry {
                    channels: own..own + 1,
                    figure,
                    is_figure: false,
                }));
            }
            first += alike.len();
        }
        entries
    }

    /// The scores of one episode, or against one `run` of repeats where those were tallied. Fails with
    /// the name of a figure that has nothing to compare.
    fn episode_score(&self, compared: &Compared, run: Option<usize>) -> Result<EpisodeScore, &str> {
        let mut score =
            EpisodeScore { diverged_at: compared.diverged_at, ..EpisodeScore::default() };
        for Entry { channels, figure, .. } in
            self.entries().into_iter().filter(|_| compared.diverged_at.is_none())
        {
            let (scored, figure) = (&self.channels[channels.start], &self.figures[figure]);
            let mut tallies = compared.channels[channels]
                .iter()
                .map(|own| run.and_then(|run| own.by_run.get(run)).unwrap_or(&own.tally));
            if let Channel::Pose(_) = scored.channel {
                score.scores.push(
                    tallies
                        .find_map(|own| own.score(scored.has_orientation))
                        .ok_or(&figure.name[..])?,
                );
            } else {
                let mut pooled = Tally::default();
                tallies.for_each(|own| pooled.merge(&own.distance));
                score.joint_scores.push(pooled.joint_score(figure.metric).ok_or(&figure.name[..])?);
            }
        }
        Ok(score)
    }

    fn episode_scores(&self, simulated: &Simulated) -> Result<Vec<EpisodeScore>, &str> {
        simulated.episodes.iter().map(|own| self.episode_score(own, None)).collect()
    }

    /// The scores against each run of repeats, if they were kept. One that is too short has none.
    fn run_scores(&self, compared: &Compared) -> Vec<EpisodeScore> {
        let runs = compared.channels.iter().map(|own| own.by_run.len()).max().unwrap_or(0);
        (0..runs).map(|run| self.episode_score(compared, Some(run)).unwrap_or_default()).collect()
    }

    /// The error of each entry, averaged over episodes; `None` if the simulation has no score.
    pub(crate) fn channel_errors(&self, simulated: &Simulated) -> Option<Vec<f64>> {
        let episodes =
            self.episode_scores(simulated).ok().filter(|_| simulated.diverged_at().is_none())?;
        let mut sums = vec![0.0; errors_of(&episodes[0]).count()];
        for episode in &episodes {
            sums.iter_mut().zip(errors_of(episode)).for_each(|(sum, own)| *sum += own);
        }
        Some(sums.iter().map(|sum| sum / episodes.len() as f64).collect())
    }

    /// Each of its [`Self::figures`], in its own unit; `None` if the simulation has no score.
    pub fn errors(&self, simulated: &Simulated) -> Option<Vec<f64>> {
        let all = self.channel_errors(simulated)?.into_iter().zip(self.entries());
        Some(all.filter(|(_, entry)| entry.is_figure).map(|(error, _)| error).collect())
    }

    /// A figure's noise floor in its own unit, if the runs are repeats.
    pub fn floor(&self, figure: usize) -> Option<f64> {
        self.floor_of(self.entries().iter().find(|entry| entry.figure == figure)?)
    }

    pub(crate) fn floor_of(&self, entry: &Entry) -> Option<f64> {
        let (repeats, figure) = (self.repeats()?, &self.figures[entry.figure]);
        let mut pooled = Tally::default();
        for channel in entry.channels.clone() {
            pooled.add(repeats.floor(channel, figure.metric)?);
        }
        Some(pooled.figure(figure.metric)? * figure.per_si)
    }

    /// Gives a track's score its interval, and says whether the simulation misses its motion.
    fn judge_track(
        &self,
        score: &mut PoseScore,
        track: usize,
        replicates: &Replicates,
        setup: &Setup,
        simulated: &Simulated,
    ) {
        score.interval_mm = replicates.interval(score.mean_mm);
        // Checkpoints have no single runs. But no error can be further off than their mean is.
        if let Some(deviation) =
            self.repeats().filter(|own| own.runs.is_empty()).and_then(|own| own.deviation(track))
        {
            let runs = self.reference.runs;
            let of_starts = score.interval_mm.map_or(0.0, |[_, high]| high - score.mean_mm);
            let margin =
                (student_t(runs - 1) * deviation * 1e3 / (runs as f64).sqrt()).hypot(of_starts);
            score.interval_mm = Some([(score.mean_mm - margin).max(0.0), score.mean_mm + margin]);
        }
        let count = simulated.episodes.len() as f64;
        let real =
            self.truth_of(setup).iter().map(|own| own.reach[track]).sum::<f64>() * 1e3 / count;
        let own = simulated.episodes.iter().map(|own| own.channels[track].reach).sum::<f64>() * 1e3
            / count;
        let moves = real > MOVES.0.max(MOVES.1 * self.floor(track).unwrap_or(0.0));
        score.missed_mm = (moves && own < MISSED_SHARE * real).then_some([real, own]);
    }

    /// A row with a simulation's status, scores and solver statistics.
    pub fn score(&self, engine: &str, params: Params, setup: &Setup, simulated: &Simulated) -> Row {
        let rollouts = &simulated.rollouts;
        let steps = rollouts.iter().map(|rollout| rollout.steps).sum::<usize>();
        let per_step =
            |count: Option<u64>| Some(count? as f64 / steps as f64).filter(|_| steps > 0);
        let mut row = Row {
            iterations: per_step(rollouts.iter().map(|rollout| rollout.stats.iterations).sum()),
            unconverged: per_step(rollouts.iter().map(|rollout| rollout.stats.unconverged).sum()),
            diverged_at: simulated.diverged_at(),
            ..Row::new(engine, params)
        };
        let episodes = self.episode_scores(simulated);
        let by_run = match &self.truth {
            Truth::Repeats(repeats) if repeats.runs.len() > 1 => {
                self.run_scores(&simulated.episodes[0])
            }
            _ => episodes.clone().ok().filter(|_| !self.runs().is_empty()).unwrap_or_default(),
        };
        let episodes = match episodes {
            _ if row.diverged_at.is_some() => {
                let all = simulated.episodes.len();
                let diverged =
                    simulated.episodes.iter().filter(|own| own.diverged_at.is_some()).count();
                let note = (all > 1).then(|| format!("{diverged} of {all} trials diverged"));
                return Row { status: Status::Diverged, note, episodes: by_run, ..row };
            }
            _ if matches!(self.truth, Truth::None(_)) => return row,
            Err(name) => {
                let note = Some(format!("no sample of `{name}` is both recorded and simulated"));
                return Row { status: Status::Unsupported, note, ..row };
            }
            Ok(episodes) => episodes,
        };
        let (tracks, mut ranked) = (self.tracks(), Vec::new());
        for entry in 0..errors_of(&episodes[0]).count() {
            let replicates = self.replicates(entry, &by_run, simulated);
            if entry < tracks {
                let mut score = mean_pose_score(&Vec::from_iter(
                    episodes.iter().map(|own| own.scores[entry].clone()),
                ));
                self.judge_track(&mut score, entry, &replicates, setup, simulated);
                row.scores.push(score);
            } else {
                let score = mean_joint_score(&Vec::from_iter(
                    episodes.iter().map(|own| own.joint_scores[entry - tracks]),
                ));
                row.joint_scores
                    .push(JointScore { interval: replicates.interval(score.error()), ..score });
            }
            ranked.extend((entry < tracks.max(1)).then_some(replicates));
        }
        (row.replicates, row.episodes) = (Replicates::mean_of(&ranked).compact(), by_run);
        notes(simulated).into_iter().for_each(|note| row.add_note(note));
        row
    }

    /// How one entry's error varies over runs and over perturbed starts.
    fn replicates(
        &self,
        entry: usize,
        by_run: &[EpisodeScore],
        simulated: &Simulated,
    ) -> Replicates {
        let runs: Vec<f64> = if self.repeats().is_some() && entry < self.tracks() {
            let errors = &simulated.episodes[0].channels[entry];
            errors
                .projected
                .iter()
                .map(|sum| sum / errors.tally.distance.count as f64 * 1e3)
                .collect()
        } else {
            by_run.iter().filter_map(|own| errors_of(own).nth(entry)).collect()
        };
        let starts = simulated.perturbed.iter().map(|own| Some(own.as_ref()?[entry])).collect();
        Replicates { runs: if runs.len() > 1 { runs } else { Vec::new() }, starts }
    }
}

fn notes(simulated: &Simulated) -> Vec<String> {
    let (first, mut notes) = (&simulated.episodes[0], Vec::new());
    if first.zero.is_none() {
        notes.push(
            "it never left its rest pose, so it has no onset and is scored from its start".into(),
        );
    } else if let late @ 1.. = first.beyond_end {
        notes.push(format!("the last {late} samples come after the simulation ends, and are compared with its last pose"));
    }
    if let lost @ 1.. = simulated.perturbed.iter().filter(|own| own.is_none()).count() {
        notes.push(format!("{lost} of {} perturbed starts diverged", simulated.perturbed.len()));
    }
    notes
}
