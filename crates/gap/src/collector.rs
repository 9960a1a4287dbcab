//! Compares a simulation with an episode as it goes, so that neither is ever needed whole.

use realgap_model::{Channel, Pose, Quantity, SAME_INSTANT, Trajectory, Vector};
use realgap_rollout::{Experiment, JointFrames, Rollout};
use realgap_scenarios::Align;

use crate::align::Rest;
use crate::episode::Episode;
use crate::residual::{Residual, Sample};
use crate::segments::Segment;
use crate::study::{Study, Truth};
use crate::tally::{PoseTally, Tally};

/// A simulated body this far, in m, beyond all that the real one reached has diverged.
const ASTRAY: f64 = 10.0;
/// A curve has at most this many points.
pub(crate) const MAX_POINTS: usize = 500;
/// The error within a window is given for at most this many horizons.
const MAX_HORIZONS: usize = 25;
/// The most poses, and the most joint readings, that are saved of one simulation.
const MAX_SAVED_SAMPLES: f64 = 250_000.0;
/// The most frames that are kept of a body that is only replayed.
const MAX_REPLAY_FRAMES: f64 = 4000.0;

/// How much is kept of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail<'a> {
    /// The errors.
    Errors,
    /// Also what their intervals need.
    Intervals,
    /// Also curves, each run's errors and the first episode's motion.
    Report,
    /// Nothing but every n-th simulated sample, with an n for each channel.
    Samples(&'a [usize]),
}

/// A simulated sample that was kept.
#[derive(Clone, Copy)]
pub(crate) struct Kept {
    pub simulated: Option<Sample>,
    pub residual: Option<Residual>,
    /// The sum of the errors up to it.
    pub accumulated: f64,
}

/// What came of one channel.
#[derive(Clone, Default)]
pub(crate) struct ChannelErrors {
    pub tally: PoseTally,
    pub kept: Vec<Kept>,
    /// Its first and last simulated sample, and the furthest that it got from the first.
    first: Option<Vector>,
    pub last: Option<Sample>,
    pub reach: f64,
    /// Against each run of repeats: the errors, and for a track the sum of their projections.
    pub by_run: Vec<PoseTally>,
    pub projected: Vec<f64>,
}

/// One simulated episode, compared with the real one.
#[derive(Clone, Default)]
pub struct Compared {
    pub(crate) channels: Vec<ChannelErrors>,
    /// When it diverged, in s from the episode's start.
    pub diverged_at: Option<f64>,
    /// The time in the simulation at which the scored times begin; `None` if it has no onset.
    pub zero: Option<f64>,
    /// The most samples of a channel that came after the simulation's end.
    pub(crate) beyond_end: usize,
    /// For each horizon: the time since the restart, and each figure's errors.
    pub(crate) horizons: Vec<(Tally, Vec<Tally>)>,
    /// Thinned out. The tracks are as the cameras would see them, and further bodies in the world.
    pub(crate) paths: Vec<Trajectory>,
    pub(crate) joints: JointFrames,
}

impl Compared {
    /// The kept sample of this number.
    pub fn sample(&self, channel: usize, number: usize) -> Option<Sample> {
        self.channels[channel].kept.get(number)?.simulated
    }

    /// A channel's kept samples, in order.
    pub(crate) fn samples(&self, channel: usize) -> impl Iterator<Item = Option<Sample>> {
        self.channels[channel].kept.iter().map(|own| own.simulated)
    }

    /// A channel's last simulated sample.
    pub fn last(&self, channel: usize) -> Option<Sample> {
        self.channels[channel].last
    }

    /// Adds the next segment of the same episode.
    pub(crate) fn merge(&mut self, later: Self) {
        for (own, later) in self.channels.iter_mut().zip(later.channels) {
            let before = own.tally.accumulated();
            own.kept.extend(
                later
                    .kept
                    .iter()
                    .map(|kept| Kept { accumulated: before + kept.accumulated, ..*kept }),
            );
            own.tally.merge(&later.tally);
            let moved = own
                .first
                .zip(later.last)
                .map_or(0.0, |(first, last)| (last.value() - first).norm());
            (own.last, own.reach) =
                (later.last.or(own.last), own.reach.max(later.reach).max(moved));
        }
        self.diverged_at = self.diverged_at.or(later.diverged_at);
        merge_horizons(&mut self.horizons, &later.horizons);
        for (own, later) in self.paths.iter_mut().zip(&later.paths) {
            let last = own.times.last().map_or(f64::MIN, |last| last + SAME_INSTANT);
            later
                .samples()
                .filter(|own| own.0 > last)
                .for_each(|(time, pose)| own.push(time, *pose));
        }
        let last = self.joints.times.last().map_or(f64::MIN, |last| last + SAME_INSTANT);
        for (frame, &time) in later.joints.times.iter().enumerate().filter(|own| *own.1 > last) {
            self.joints.times.push(time);
            self.joints.readings.extend(later.joints.frame(frame));
        }
    }
}

pub(crate) fn merge_horizons(sum: &mut [(Tally, Vec<Tally>)], more: &[(Tally, Vec<Tally>)]) {
    for (own, more) in sum.iter_mut().zip(more) {
        own.0.merge(&more.0);
        own.1.iter_mut().zip(&more.1).for_each(|(own, more)| own.merge(more));
    }
}

/// A comparison of one segment in progress.
pub(crate) struct Collector<'a> {
    study: &'a Study,
    episode: &'a Episode,
    segment: Segment,
    detail: Detail<'a>,
    /// For each channel, its next sample, and the one after its last.
    cursors: Vec<(usize, usize)>,
    /// Each track's first pose.
    rests: Vec<Rest>,
    /// How much later than its sample's time an effort is recorded: at the end of its step.
    effort_delay: f64,
    /// How many frames of the simulation have been seen.
    frames: usize,
    compared: Compared,
}

impl<'a> Collector<'a> {
    pub fn new(
        study: &'a Study,
        episode: &'a Episode,
        segment: Segment,
        detail: Detail<'a>,
    ) -> Self {
        let mut collector = Self {
            study,
            episode,
            segment,
            detail,
            cursors: Vec::new(),
            rests: Vec::new(),
            effort_delay: 0.0,
            frames: 0,
            compared: Compared::default(),
        };
        collector.begin((study.rules.align != Align::Onset).then_some(0.0));
        if let (Some(window), Detail::Report) = (study.reference.window_s, detail) {
            let horizons =
                ((window * study.reference.rate_hz).round() as usize).clamp(1, MAX_HORIZONS);
            collector.compared.horizons =
                vec![(Tally::default(), vec![Tally::default(); study.figures.len()]); horizons];
        }
        collector
    }

    /// Forgets all comparisons, and takes the scored times to begin at `zero` of the simulation.
    fn begin(&mut self, zero: Option<f64>) {
        let Segment { span: [from, until], is_first, .. } = self.segment;
        let range = |own: &crate::measured::Measured| {
            (if is_first { 0 } else { own.samples_until(from) }, own.samples_until(until))
        };
        self.cursors = self.episode.channels.iter().map(range).collect();
        let runs = self
            .study
            .repeats()
            .filter(|_| matches!(self.detail, Detail::Intervals | Detail::Report))
            .map_or(0, |own| own.runs.len());
        let fresh = |scored: &crate::channels::ScoredChannel| {
            let is_track = matches!(scored.channel, Channel::Pose(_));
            let needs_each_run = runs > 1 && (!is_track || self.detail == Detail::Report);
            ChannelErrors {
                by_run: vec![PoseTally::default(); if needs_each_run { runs } else { 0 }],
                projected: vec![0.0; if is_track && runs > 1 { runs } else { 0 }],
                ..ChannelErrors::default()
            }
        };
        self.compared.channels = self.study.channels.iter().map(fresh).collect();
        self.compared.zero = zero;
    }

    /// The samples of a channel that are still to be compared.
    pub fn pending(&self, channel: usize) -> impl Iterator<Item = usize> + use<> {
        let ((next, end), every) = (self.cursors[channel], self.stride(channel));
        (next.next_multiple_of(every)..end).step_by(every)
    }

    pub fn stride(&self, channel: usize) -> usize {
        if let Detail::Samples(strides) = self.detail { strides[channel] } else { 1 }
    }

    /// Takes the next piece of a rollout.
    pub fn observe(&mut self, experiment: &Experiment, piece: &Rollout) {
        let tracks = experiment.record(&piece.paths);
        self.effort_delay = experiment.dt;
        if self.detail == Detail::Report && self.segment.episode == 0 {
            self.save(&tracks, piece);
        }
        self.compare(&tracks, &piece.joints);
    }

    /// Keeps every n-th frame, with an n that bounds the memory.
    fn save(&mut self, tracks: &[Trajectory], piece: &Rollout) {
        let times = piece.paths.first().map_or(&piece.joints.times, |path| &path.times);
        let interval = times.get(1).map_or(f64::INFINITY, |second| second - times[0]);
        let every =
            |most: f64| ((self.episode.duration() / interval / most).ceil() as usize).max(1);
        let (first, offset) =
            (self.frames.saturating_sub(1), self.segment.span[0] - self.episode.span[0]);
        let kept = |every: usize, count: usize| {
            (self.frames.next_multiple_of(every) - first..count).step_by(every)
        };
        self.compared.paths.resize(piece.paths.len(), Trajectory::default());
        for (body, saved) in self.compared.paths.iter_mut().enumerate() {
            let (path, most) = match tracks.get(body) {
                Some(track) => (track, MAX_SAVED_SAMPLES / tracks.len() as f64),
                None => (&piece.paths[body], MAX_REPLAY_FRAMES),
            };
            kept(every(most), path.times.len())
                .for_each(|frame| saved.push(offset + path.times[frame], path.poses[frame]));
        }
        let joints = self.study.scenario.joints().len().max(1) as f64;
        for frame in kept(every(MAX_SAVED_SAMPLES / joints), piece.joints.times.len()) {
            self.compared.joints.times.push(offset + piece.joints.times[frame]);
            self.compared.joints.readings.extend(piece.joints.frame(frame));
        }
        self.frames = first + times.len();
    }

    /// Compares all samples that these frames reach. `tracks` are as the cameras would see them.
    pub fn compare(&mut self, tracks: &[Trajectory], joints: &JointFrames) {
        if self.rests.is_empty() {
            self.rests = tracks.iter().map(|path| Rest::of(path, [0.0; 2])).collect();
        }
        if self.compared.zero.is_none()
            && let Some(onset) = self.rests[0].onset(&tracks[0], self.study.rules.onset_distance)
        {
            self.begin(Some(onset));
        }
        if !matches!(self.study.truth, Truth::None(_)) {
            let astray = tracks.iter().zip(&self.rests).zip(&self.episode.reach).filter_map(
                |((path, rest), reach)| {
                    let is_astray = |pose: &Pose| {
                        (pose.translation.vector - rest.pose.translation.vector).norm()
                            > reach + ASTRAY
                    };
                    path.samples().find(|own| is_astray(own.1)).map(|own| own.0)
                },
            );
            astray.reduce(f64::min).into_iter().for_each(|time| self.diverge(time));
        }
        self.advance(tracks, joints, false);
    }

    fn diverge(&mut self, time: f64) {
        self.compared.diverged_at.get_or_insert(self.segment.span[0] - self.episode.span[0] + time);
    }

    /// Compares the samples up to the last frame. With `to_the_end`, all later ones are compared with it.
    fn advance(&mut self, tracks: &[Trajectory], joints: &JointFrames, to_the_end: bool) {
        let shift = self.compared.zero.unwrap_or(0.0) - self.segment.span[0];
        let (study, episode) = (self.study, self.episode);
        for (channel, scored) in study.channels.iter().enumerate() {
            let (times, delay) = match scored.channel {
                Channel::Pose(track) => (&tracks[track].times, 0.0),
                Channel::Joint(_, quantity) => (
                    &joints.times,
                    if quantity == Quantity::Effort { self.effort_delay } else { 0.0 },
                ),
            };
            let Some(&last) = times.last() else { continue };
            let mut late = 0;
            for sample in self.pending(channel) {
                let time = episode.channels[channel].time(sample) + shift + delay;
                if time > last + SAME_INSTANT {
                    if !to_the_end {
                        break;
                    }
                    late += usize::from(time > last + 1e-6);
                }
                let simulated = match scored.channel {
                    Channel::Joint(joint, quantity) => {
                        Some(Sample::Joint(reading(joints, joint, quantity, time)))
                    }
                    Channel::Pose(track) => tracks[track].at(time.min(last)).map(|pose| {
                        Sample::Pose(if study.repeats().is_some() {
                            self.rests[track].relative(pose)
                        } else {
                            pose
                        })
                    }),
                };
                self.add(channel, sample, simulated);
            }
            self.compared.beyond_end = self.compared.beyond_end.max(late);
        }
    }

    /// Takes the simulated value of a channel's next sample.
    #[inline]
    pub fn add(&mut self, channel: usize, sample: usize, simulated: Option<Sample>) {
        self.cursors[channel].0 = sample + 1;
        let (study, measured, errors) =
            (self.study, &self.episode.channels[channel], &mut self.compared.channels[channel]);
        if let Detail::Samples(_) = self.detail {
            return errors.kept.push(Kept { simulated, residual: None, accumulated: 0.0 });
        }
        let residual =
            measured.get(sample).zip(simulated).map(|(real, own)| Residual::between(&real, &own));
        let is_track = matches!(study.channels[channel].channel, Channel::Pose(_));
        if let Some(own) = simulated.filter(|_| is_track) {
            errors.reach =
                errors.reach.max((own.value() - *errors.first.get_or_insert(own.value())).norm());
            errors.last = simulated;
        }
        if let (Some(residual), Some(simulated)) = (&residual, &simulated) {
            errors.tally.add(residual);
            if let Some(repeats) = study.repeats() {
                for (tally, run) in errors.by_run.iter_mut().zip(&repeats.runs) {
                    run.channels[channel]
                        .get(sample)
                        .inspect(|real| tally.add(&Residual::between(real, simulated)));
                }
                if !errors.projected.is_empty() {
                    repeats.add_errors_by_run(channel, sample, simulated, &mut errors.projected);
                }
            }
            if let (Some(window), horizons @ 1..) =
                (study.reference.window_s, self.compared.horizons.len())
            {
                let (elapsed, figure) =
                    (measured.time(sample) - self.segment.span[0], study.channels[channel].figure);
                let horizon = (elapsed / window * horizons as f64 - 1e-6) as usize;
                if let Some((times, figures)) =
                    self.compared.horizons.get_mut(horizon).filter(|_| elapsed > 0.0)
                {
                    times.add(elapsed);
                    figures[figure].add(residual.value.norm());
                }
            }
        }
        if self.detail == Detail::Report && (is_track || self.segment.episode == 0) {
            // Curves are as long as the first episode, which is the shortest.
            let shown = study.episodes()[0].channels[channel].len();
            if sample < shown
                && (sample.is_multiple_of(shown.div_ceil(MAX_POINTS)) || sample + 1 == shown)
            {
                errors.kept.push(Kept {
                    simulated,
                    residual,
                    accumulated: errors.tally.accumulated(),
                });
            }
        }
    }

    /// Ends the comparison, given the last frame and when the simulation blew up, if it did.
    pub fn finish(
        mut self,
        tracks: &[Trajectory],
        joints: &JointFrames,
        blew_up: Option<f64>,
    ) -> Compared {
        blew_up.into_iter().for_each(|time| self.diverge(time));
        if self.compared.diverged_at.is_none() {
            self.advance(tracks, joints, true);
        }
        self.compared
    }
}

/// A joint's reading at a time, between two of the evenly spaced frames.
#[inline]
fn reading(frames: &JointFrames, joint: usize, quantity: Quantity, time: f64) -> f64 {
    let (times, last) = (&frames.times, frames.times.len() - 1);
    let place = if last == 0 {
        0.0
    } else {
        ((time - times[0]) / (times[last] - times[0])).clamp(0.0, 1.0) * last as f64
    };
    let (frame, joints) = (place as usize, frames.readings.len() / times.len());
    let [before, after] = [frame, last.min(frame + 1)]
        .map(|own| frames.readings[own * joints + joint][quantity as usize]);
    before + (place - frame as f64) * (after - before)
}
