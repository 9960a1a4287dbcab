//! What an episode's log says of the robot's joints.

use std::f64::consts::TAU;

use realgap_model::{Quantity, Result, SAME_INSTANT, Signal, Timeline};
use realgap_recordings::{Field, JointLog, JointSignals};
use realgap_rollout::CommandLog;
use realgap_scenarios::{ReferenceFile, Scenario, ScenarioJoint, Scoring};

use crate::derivatives::local_fit;

/// A log's joints, in the order of the scenario's.
pub(crate) struct LoggedJoints {
    /// On the episode's clock.
    pub times: Timeline,
    /// Each joint's position, velocity and effort.
    pub measured: Vec<[Option<Signal>; 3]>,
    accelerations: Vec<Option<Signal>>,
    /// The commands that the episode follows, if they are its own.
    pub commands: Option<CommandLog>,
    /// Whether the log has commands, used or not.
    pub has_commands: bool,
    smoothing: f64,
}

/// The signal without jumps of a whole turn. `None` if it has none, or spans more than one turn and
/// so cannot have been wrapped.
fn unwrapped(signal: &Signal) -> Option<Signal> {
    let values = signal.iter().filter(|value| value.is_finite());
    let spread = values.clone().fold(f64::MIN, f64::max) - values.clone().fold(f64::MAX, f64::min);
    let jumps = values.clone().zip(values.skip(1)).any(|(a, b)| (b - a).abs() > TAU / 2.0);
    let mut last = None;
    let unwrap = |value: f64| {
        let value = value - TAU * ((value - last.unwrap_or(value)) / TAU).round();
        last = Some(value).filter(|own| own.is_finite()).or(last);
        value
    };
    (jumps && spread < 1.01 * TAU).then(|| signal.iter().map(unwrap).collect())
}

impl LoggedJoints {
    /// `origin` is the stamp at which the episode's clock reads 0.
    pub fn new(
        log: &JointLog,
        origin: f64,
        scenario: &Scenario,
        rules: &ReferenceFile,
    ) -> Result<Self> {
        let names = Vec::from_iter(scenario.joints().iter().map(ScenarioJoint::names));
        let (signals, times) =
            (log.joints(&names, &rules.map)?, Timeline { origin, ..log.times.clone() });
        let field = |own: &JointSignals, field| {
            own.get(field).filter(|own| own.iter().any(f64::is_finite)).cloned()
        };
        let has_commands = signals.iter().any(JointSignals::is_commanded);
        let mut logged = Self {
            measured: signals
                .iter()
                .map(|own| Quantity::ALL.map(|q| field(own, Field::Measured(q))))
                .collect(),
            accelerations: signals.iter().map(|own| field(own, Field::Acceleration)).collect(),
            // A torque is worked out from the motion alone.
            commands: if has_commands || rules.score != Scoring::Torque {
                scenario.commands_in(log, &signals, &times)?
            } else {
                None
            },
            has_commands,
            smoothing: rules.smoothing,
            times,
        };
        for joint in (0..signals.len()).filter(|&joint| scenario.joints()[joint].is_continuous) {
            let Some(position) = logged.measured[joint][0].as_ref().and_then(unwrapped) else {
                continue;
            };
            // A log that wraps what it measures wraps what it commands too.
            if let Some([Some(target), ..]) =
                logged.commands.as_mut().and_then(|own| own.joints.get_mut(joint))
            {
                *target = unwrapped(target).unwrap_or(target.clone());
                target.offset += TAU
                    * ((position.iter().find(|own| own.is_finite()).unwrap_or(0.0)
                        - target.get(0))
                        / TAU)
                        .round();
            }
            logged.measured[joint][0] = Some(position);
        }
        Ok(logged)
    }

    /// A signal's logged value at a time, unless a sample next to that is empty.
    pub fn value_at(&self, signal: &Signal, time: f64) -> Option<f64> {
        let row = self.times.rows_until(time).saturating_sub(1);
        let is_at_row = (self.times.get(row) - time).abs() <= SAME_INSTANT;
        let value =
            if is_at_row { signal.get(row) } else { signal.between(self.times.locate(time)) };
        value.is_finite().then_some(value)
    }

    /// What a joint reads at a time: position, velocity and, if wanted, acceleration. Whichever was
    /// not logged is derived from the one before. `None` if its position was not logged.
    pub fn motion<const N: usize>(&self, joint: usize, time: f64) -> Option<[f64; N]> {
        let [position, velocity, _] = self.measured[joint].each_ref().map(Option::as_ref);
        let signals = [Some(position?), velocity, self.accelerations[joint].as_ref()];
        Some(std::array::from_fn(|order| {
            signals[order].and_then(|signal| self.value_at(signal, time)).unwrap_or_else(|| {
                let logged = (0..=order).rev().find_map(|lower| Some((lower, signals[lower]?)));
                let (lower, signal) = logged.expect("the position is logged");
                local_fit(&self.times, signal, time, self.smoothing)[order - lower]
            })
        }))
    }
}
