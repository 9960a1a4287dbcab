//! What can be measured of a robot, and so compared with a simulation.

use serde::{Deserialize, Serialize};

/// What is measured or commanded at a joint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    /// In rad or m.
    #[default]
    Position,
    /// In rad/s or m/s.
    Velocity,
    /// Torque or force, in N·m or N.
    #[serde(alias = "torque")]
    Effort,
}

impl Quantity {
    /// Each quantity.
    pub const ALL: [Self; 3] = [Self::Position, Self::Velocity, Self::Effort];

    /// Its name in files, as in ROS.
    pub fn name(self) -> &'static str {
        ["position", "velocity", "effort"][self as usize]
    }

    /// Its unit at a joint that turns, or at one that slides.
    pub fn unit(self, turns: bool) -> &'static str {
        let units = if turns { ["rad", "rad/s", "N·m"] } else { ["m", "m/s", "N"] };
        units[self as usize]
    }
}

/// One measured signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Channel {
    /// The pose, or the position alone, of the tracked body of this number.
    Pose(usize),
    /// A quantity of the joint of this number.
    Joint(usize, Quantity),
}
