//! The terms of a fit's loss: which samples are compared, and how much each counts.
//!
//! The loss is the mean of the studies' error figures, each in units of its noise scale. A body's
//! angle is added to its distance. Errors below one noise scale count as their square.

use realgap_gap::{Residual, Sample, Study};
use realgap_model::{Channel, JointKind, Quantity, Values, Vector};
use realgap_results::Metric;

/// A track's samples are thinned to about this many.
const MAX_TRACK_SAMPLES: usize = 12_000;
/// Those of all joints of a study together are thinned to about this many.
const MAX_JOINT_SAMPLES: usize = 18_000;

/// Which of a study's channels count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// Those of a robot on a fixed base, whose motion is smooth in its parameters.
    Robot,
    All,
}

/// Whether each channel is on a free body, or on what one carries.
pub fn loose_channels(study: &Study) -> Vec<bool> {
    let experiment = study.experiment(&Values::new());
    let body = |channel| match channel {
        Channel::Pose(track) => experiment.tracked[track],
        Channel::Joint(joint, _) => experiment.joints[joint].body,
    };
    study
        .channels
        .iter()
        .map(|own| experiment.scene.free_root(body(own.channel)).is_some())
        .collect()
}

pub fn has_loose_channel(study: &Study) -> bool {
    loose_channels(study).contains(&true)
}

/// A channel's noise scale. A hinge that flaps on a loose body is one more way in which that body
/// turns, so it counts as an orientation does. On an encoder's scale it would outweigh the whole pose.
fn noise_scale(study: &Study, channel: usize) -> f64 {
    let (scored, experiment) = (&study.channels[channel], study.experiment(&Values::new()));
    let (usual, scene) = (study.figures[scored.figure].scale, &experiment.scene);
    let Channel::Joint(joint, Quantity::Position) = scored.channel else { return usual };
    let body = experiment.joints[joint].body;
    let flaps = matches!(scene.bodies[body].joint.kind, JointKind::Revolute(_))
        && scene.free_root(body).is_some()
        && scene.motors.is_empty();
    if flaps { Residual::ANGLE_SCALE } else { usual }
}

/// For each channel, every how many samples one is compared.
pub fn strides(study: &Study) -> Vec<usize> {
    let is_joint = |channel: &usize| matches!(study.channels[*channel].channel, Channel::Joint(..));
    let samples = |channel: usize| {
        study.episodes().iter().map(|own| own.channels[channel].len()).sum::<usize>()
    };
    let of_joints = (0..study.channels.len())
        .filter(is_joint)
        .map(samples)
        .sum::<usize>()
        .div_ceil(MAX_JOINT_SAMPLES);
    let stride = |channel| {
        if is_joint(&channel) { of_joints } else { samples(channel).div_ceil(MAX_TRACK_SAMPLES) }
    };
    (0..study.channels.len()).map(|channel| stride(channel).max(1)).collect()
}

/// What part of a sample a term compares.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Position,
    Orientation,
    Joint,
}

/// One compared position, orientation or joint value.
#[derive(Clone, Copy)]
pub struct Term {
    pub episode: usize,
    pub channel: usize,
    pub sample: usize,
    real: Sample,
    part: Part,
    scale: f64,
    /// Its weight in the mean.
    pub share: f64,
    /// Whether it is under one root with the term before it, as the samples of an RMS error are.
    is_pooled: bool,
}

impl Term {
    /// The residual of a sample, in noise scales.
    pub fn difference(&self, simulated: &Sample) -> Vector {
        let residual = match self.part {
            Part::Orientation => Residual::between(&self.real, simulated),
            _ => Residual { value: simulated.value() - self.real.value(), ..Residual::default() },
        };
        residual.scaled(self.scale)[usize::from(self.part == Part::Orientation)]
    }

    /// How many parts of its difference can be other than 0.
    pub fn dimension(&self) -> usize {
        if self.part == Part::Joint { 1 } else { 3 }
    }
}

/// A study's terms, with shares that add up to 1 for each figure, and how many figures that is.
pub fn terms_of(study: &Study, scope: Scope) -> (Vec<Term>, usize) {
    let (is_loose, strides, episodes) = (loose_channels(study), strides(study), study.episodes());
    let counted = Vec::from_iter(
        (0..is_loose.len()).filter(|&channel| scope == Scope::All || !is_loose[channel]),
    );
    let (mut terms, mut figures) = (Vec::new(), 0);
    for channels in counted.chunk_by(|a, b| study.channels[*a].figure == study.channels[*b].figure)
    {
        let (scored, figure) =
            (&study.channels[channels[0]], &study.figures[study.channels[channels[0]].figure]);
        let part =
            if matches!(scored.channel, Channel::Pose(_)) { Part::Position } else { Part::Joint };
        let scale = noise_scale(study, channels[0]);
        for (episode, own) in episodes.iter().enumerate() {
            let samples = Vec::from_iter(channels.iter().flat_map(|&channel| {
                let kept = (0..own.channels[channel].len()).step_by(strides[channel]);
                kept.filter_map(move |sample| {
                    Some((channel, sample, own.channels[channel].get(sample)?))
                })
            }));
            let share = 1.0 / (samples.len() * episodes.len()) as f64;
            for (place, (channel, sample, real)) in samples.into_iter().enumerate() {
                let is_pooled = figure.metric == Metric::Rms && place > 0;
                let term = Term { episode, channel, sample, real, part, scale, share, is_pooled };
                terms.push(term);
                terms.extend(
                    scored.has_orientation.then_some(Term { part: Part::Orientation, ..term }),
                );
            }
        }
        figures += 1;
    }
    (terms, figures)
}

/// For each term, the mean square s of the terms under its root. Its part of the loss is
/// share × ‖difference‖² / √(1 + s).
fn mean_squares<'a>(
    terms: &'a [Term],
    mut differences: &'a [Vector],
) -> impl Iterator<Item = (&'a Term, f64, bool)> {
    terms.chunk_by(|_, next| next.is_pooled).flat_map(move |pool| {
        let own = differences.split_off(..pool.len()).expect("a difference for each term");
        let mean_square = own.iter().map(Vector::norm_squared).sum::<f64>() / pool.len() as f64;
        pool.iter().map(move |term| (term, mean_square, pool.len() == 1))
    })
}

/// For each term, the w for which its part of the loss is w ‖difference‖².
pub fn weights(terms: &[Term], differences: &[Vector]) -> Vec<f64> {
    mean_squares(terms, differences).map(|(term, s, _)| term.share / (s + 1.0).sqrt()).collect()
}

/// For each term, a and b for which a change Δ of its difference d changes the loss by about
/// a dᵀ Δ + ½ b ‖Δ‖². With b = a that would be an upper bound. A term under a root of its own is
/// nearly a distance, which is far flatter than that, so it gets half.
pub fn newton_weights(terms: &[Term], differences: &[Vector]) -> Vec<[f64; 2]> {
    let of_term = |(term, s, is_alone): (&Term, f64, bool)| {
        let slope = term.share * (2.0 + s) / (1.0 + s).powf(1.5);
        [slope, if is_alone { slope * 0.5 * (1.0 + (1.0 + s).recip()) } else { slope }]
    };
    mean_squares(terms, differences).map(of_term).collect()
}
