//! Which channels a study scores, and the noise scale of each.

use std::collections::BTreeSet;

use realgap_model::{Channel, Error, Quantity, Result, Signal, Timeline};
use realgap_results::Metric;
use realgap_scenarios::{ReferenceFile, Scenario, Scoring};

use crate::episode::Episode;
use crate::measured::Measured;
use crate::residual::Residual;

/// A joint's noise scale is this share of the standard deviation of its quantity over all joints.
/// That is about what 1 mm is of the motion of an arm.
const SCALE_SHARE: f64 = 0.002;
/// It is at least this, in SI.
const MIN_SCALE: f64 = 1e-6;
/// The deviation is judged from about this many samples of each channel.
const SCALE_SAMPLES: usize = 10_000;

/// A channel that is scored.
#[derive(Clone, Copy, Debug)]
pub struct ScoredChannel {
    /// What it measures.
    pub channel: Channel,
    /// Whether it is a pose whose orientation was recorded.
    pub has_orientation: bool,
    /// The [`ErrorFigure`] that it counts towards.
    pub figure: usize,
}

/// One of the few errors that sum up a simulation: a tracked body's, or a quantity's over all joints.
#[derive(Clone, Debug)]
pub struct ErrorFigure {
    /// The track's name, or words such as `joint position`.
    pub name: String,
    /// `mm`, or the quantity's SI unit.
    pub unit: String,
    /// How many of that unit there are in one SI unit.
    pub per_si: f64,
    /// How errors over time are combined.
    pub metric: Metric,
    /// The noise scale by which its residuals lose their dimension, in SI.
    pub scale: f64,
}

/// The channels of the joints that `first` has and the rules ask for, by quantity and then by joint.
pub(crate) fn joint_channels(
    first: &Episode,
    scenario: &Scenario,
    rules: &ReferenceFile,
) -> Result<Vec<(usize, Quantity)>> {
    let of_quantity = |quantity: Quantity| {
        let joints = first.log.iter().flat_map(|log| log.measured.iter().enumerate());
        Vec::from_iter(
            joints
                .filter(|(_, own)| own[quantity as usize].is_some())
                .map(|(joint, _)| (joint, quantity)),
        )
    };
    let mut wanted = match (&rules.joints, rules.score) {
        (_, Scoring::Torque) => vec![Quantity::Effort],
        (Some(listed), _) => listed.clone(),
        (None, _) if scenario.tracks.is_empty() => {
            Quantity::ALL.into_iter().filter(|&own| !of_quantity(own).is_empty()).collect()
        }
        (None, _) => Vec::new(),
    };
    let mut seen = BTreeSet::new();
    wanted.retain(|own| seen.insert(*own));
    let lacking = wanted.iter().copied().find(|&own| of_quantity(own).is_empty());
    if let Some(quantity) =
        lacking.or((wanted.is_empty() && scenario.tracks.is_empty()).then_some(Quantity::Position))
    {
        let (quantity, joint) =
            (quantity.name(), scenario.joints().first().map_or("JOINT", |own| &own.name));
        let cause = format!(
            "no column is a joint's {quantity}, such as `{joint}.{quantity}`; name them in [reference.map]"
        );
        return Err(Error::in_file(&first.path, cause));
    }
    Ok(wanted.into_iter().flat_map(of_quantity).collect())
}

/// Gives a run these channels. A trial keeps its log's own times, and a repeat is sampled on the grid.
pub(crate) fn add_joint_channels(
    run: &mut Episode,
    channels: &[(usize, Quantity)],
    scenario: &Scenario,
    rules: &ReferenceFile,
) -> Result<()> {
    let Some(log) = run.log.clone() else { return Ok(()) };
    let lacks = |joint: usize, quantity: Quantity, why: &str| {
        let (name, quantity) = (&scenario.joints()[joint].name, quantity.name());
        Error::in_file(&run.path, format!("it has no {quantity} of joint `{name}`, {why}"))
    };
    let unmeasured = log.measured.iter().position(|own| own[0].is_none());
    if let Some(joint) = unmeasured.filter(|_| rules.score != Scoring::OpenLoop) {
        return Err(lacks(
            joint,
            Quantity::Position,
            "which windows and torques are worked out from",
        ));
    }
    let [first, last] = log.times.span();
    let count = if rules.has_trials() {
        0
    } else {
        (last.min(scenario.duration) * rules.rate + 1e-6) as usize + 1
    };
    let grid = Timeline::from_iter((0..count).map(|k| k as f64 / rules.rate));
    for &(joint, quantity) in channels {
        let signal = log.measured[joint][quantity as usize].as_ref();
        let signal =
            signal.ok_or_else(|| lacks(joint, quantity, "which the first recording has"))?;
        run.channels.push(if rules.has_trials() {
            Measured::of_joint(log.times.clone(), signal.clone())
        } else {
            let at = |&time: &f64| {
                log.value_at(signal, time).filter(|_| time >= first - 1e-9).unwrap_or(f64::NAN)
            };
            Measured::of_joint(grid.clone(), Signal::from_iter(grid.stamps.iter().map(at)))
        });
    }
    Ok(())
}

/// All channels of a study, the tracks first, and the figures that they count towards.
pub(crate) fn describe(
    joints: &[(usize, Quantity)],
    runs: &[Episode],
    scenario: &Scenario,
    rules: &ReferenceFile,
) -> (Vec<ScoredChannel>, Vec<ErrorFigure>) {
    let (mut channels, mut figures) = (Vec::new(), Vec::new());
    for (track, body) in
        scenario.tracks.iter().enumerate().filter(|_| rules.score != Scoring::Torque)
    {
        let has_orientation = runs.iter().all(|run| run.tracks[track].has_orientation);
        channels.push(ScoredChannel {
            channel: Channel::Pose(track),
            has_orientation,
            figure: track,
        });
        let (name, unit) = (body.name.clone(), "mm".into());
        figures.push(ErrorFigure {
            name,
            unit,
            per_si: 1e3,
            metric: Metric::Mean,
            scale: Residual::POSITION_SCALE,
        });
    }
    for alike in joints.chunk_by(|a, b| a.1 == b.1) {
        let (quantity, first, figure) = (alike[0].1, channels.len(), figures.len());
        let scored = |&(joint, quantity)| ScoredChannel {
            channel: Channel::Joint(joint, quantity),
            has_orientation: false,
            figure,
        };
        channels.extend(alike.iter().map(scored));
        let variances =
            runs.iter().flat_map(|run| run.channels[first..channels.len()].iter().map(variance));
        let deviation = (variances.sum::<f64>() / (runs.len() * alike.len()) as f64).sqrt();
        let units = BTreeSet::from_iter(
            alike.iter().map(|own| quantity.unit(scenario.joints()[own.0].turns)),
        );
        figures.push(ErrorFigure {
            name: format!("joint {}", quantity.name()),
            unit: Vec::from_iter(units.into_iter().rev()).join(" or "),
            per_si: 1.0,
            metric: rules.metric,
            scale: (SCALE_SHARE * deviation).max(MIN_SCALE),
        });
    }
    (channels, figures)
}

fn variance(channel: &Measured) -> f64 {
    let samples = (0..channel.len()).step_by(channel.len().div_ceil(SCALE_SAMPLES).max(1));
    let values = Vec::from_iter(samples.filter_map(|sample| Some(channel.get(sample)?.value().x)));
    let count = values.len().max(1) as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count
}
