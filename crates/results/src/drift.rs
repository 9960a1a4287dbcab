//! How far two engines move apart on one scenario.

use serde::{Deserialize, Serialize};

/// Two bodies have parted once they are this far apart, in mm; and two joints, in mrad or mm.
pub const PARTED: f64 = 1.0;

/// The first body or joint that differs by more than [`PARTED`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parting {
    /// Its name.
    pub name: String,
    /// When, in s.
    pub time: f64,
}

/// The distance between two engines' simulations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The two engines. MuJoCo comes first, if it is one of them.
    pub engines: [String; 2],
    /// The furthest that any body gets from its twin, in mm.
    pub largest_mm: f64,
    /// Which body that is.
    pub furthest_body: String,
    /// `None` if all bodies stay together.
    pub first_body: Option<Parting>,
    /// `None` if all revolute and prismatic joints do.
    pub first_joint: Option<Parting>,
    /// Times in s, each with the largest distance of any body then, in mm.
    pub curve: Vec<[f64; 2]>,
}
