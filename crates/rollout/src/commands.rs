//! What a robot is told over time.

use std::sync::Arc;

use realgap_model::{Quantity, Signal, Timeline};

/// The period of [`Program::Swing`], in s.
pub const SWING_PERIOD: f64 = 2.0;

/// Joint targets that hold from some time on.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Waypoint {
    /// On the controller's clock, in s.
    pub time: f64,
    /// For each driven joint, in rad or m.
    pub targets: Vec<f64>,
}

/// What a command is between two rows of its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BetweenRows {
    /// The earlier row's: each row is a command that was sent.
    Hold,
    /// On the line between them: the rows are samples of a smooth command.
    Linear,
}

/// A motor's torque is switched on or off. One that is off exerts nothing, and does not brake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch {
    /// On the controller's clock, in s.
    pub time: f64,
    /// The motor's number.
    pub motor: usize,
    /// Its new state.
    pub is_on: bool,
}

/// Logged commands. The first and last row hold beyond the log's ends.
#[derive(Clone, Debug)]
pub struct CommandLog {
    /// On the controller's clock.
    pub times: Timeline,
    /// For each driven joint, whichever of its position, velocity and effort are commanded.
    pub joints: Vec<[Option<Signal>; 3]>,
    /// What they are between rows.
    pub between_rows: BetweenRows,
    /// In order of time. Every motor is on until it is switched off.
    pub switches: Vec<Switch>,
}

impl CommandLog {
    /// The place among the rows of a time, for [`Signal::between`].
    pub fn locate(&self, time: f64) -> (usize, f64) {
        match self.between_rows {
            BetweenRows::Hold => (self.times.rows_until(time).saturating_sub(1), 0.0),
            BetweenRows::Linear => self.times.locate(time),
        }
    }

    /// Whether a quantity of a joint is commanded.
    pub fn has(&self, joint: usize, quantity: Quantity) -> bool {
        self.joints[joint][quantity as usize].is_some()
    }
}

/// Where the commands of an experiment come from.
#[derive(Clone, Debug)]
pub enum Program {
    /// Targets that change in steps.
    Waypoints(Vec<Waypoint>),
    /// One log for every rollout.
    Log(Arc<CommandLog>),
    /// Each target swings about a centre, as centre + amplitude × sin(2π t / [`SWING_PERIOD`]).
    Swing(Vec<[f64; 2]>),
    /// Each [`crate::Job`] brings its own log. Without one, the robot is told to stay where it is.
    OfEachEpisode,
}

impl Program {
    /// The log, if it is one.
    pub(crate) fn log(&self) -> Option<&CommandLog> {
        if let Self::Log(own) = self { Some(own) } else { None }
    }
}
