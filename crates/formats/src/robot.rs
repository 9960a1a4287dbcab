//! A robot as a model file describes it.

use realgap_model::{Body, JointKind};

/// A robot as its URDF describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Robot {
    /// The name in the file.
    pub name: String,
    /// One body for each link, parents first, all of part 0. The root has no parent and a fixed
    /// joint. A link on a floating joint has no parent either, and is free.
    pub bodies: Vec<Body>,
    /// What the joint of each body is rated for.
    pub ratings: Vec<Rating>,
    /// What makes no physical sense, or is missing.
    pub problems: Vec<Problem>,
}

/// The limits of a joint's drive. One that is absent or zero in the file is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Rating {
    /// In N·m or N.
    pub max_effort: Option<f64>,
    /// In rad/s or m/s.
    pub max_speed: Option<f64>,
}

/// A fault in a URDF that could still be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The link or joint, and what is wrong with it.
    pub message: String,
    /// What it means for a simulation.
    pub severity: Severity,
}

/// What a [`Problem`] means for a simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The robot can be simulated.
    Warning,
    /// A collision shape is lacking, so it can be simulated only where nothing can touch it.
    StopsContact,
    /// It cannot be simulated.
    StopsARun,
}

impl Robot {
    /// How many joints are not fixed, those that mimic another included.
    pub fn movable_joints(&self) -> usize {
        self.bodies.iter().filter(|body| body.joint.kind != JointKind::Fixed).count()
    }

    /// The mass of all links, in kg.
    pub fn total_mass(&self) -> f64 {
        self.bodies.iter().map(|body| body.inertia.mass).sum()
    }
}
