//! A robot as a model file describes it.

use std::sync::Arc;

use realgap_model::{Body, JointKind, Origin, Route, Scene, State, Values};

/// A robot as its URDF describes it, or all that is in an MJCF file.
#[derive(Clone, Debug, PartialEq)]
pub struct Robot {
    /// The name in the file.
    pub name: String,
    /// Parents first, all of part 0. A root has no parent, and a fixed or a free joint.
    pub bodies: Vec<Body>,
    /// Those of them that the file has. The others stand for its world, or only carry a joint.
    pub links: Vec<usize>,
    /// The body that the first moving tree stands on, or is.
    pub base: usize,
    /// What the joint of each body is rated for.
    pub ratings: Vec<Rating>,
    /// Its first keyframe, or else its default pose.
    pub start: State,
    /// The rest of its scene: all but the bodies and the motors.
    pub setting: Scene,
    /// What only an MJCF file has.
    pub mjcf: Option<MjcfParts>,
    /// What makes no physical sense, or is missing.
    pub problems: Vec<Problem>,
    /// The file that it was read from.
    pub source: crate::ModelSource,
}

/// The actuators and the options of an MJCF file.
#[derive(Clone, Debug, PartialEq)]
pub struct MjcfParts {
    /// The file, and its scene with a motor for each actuator.
    pub origin: Arc<Origin>,
    /// In the order of those motors.
    pub actuators: Vec<ModelActuator>,
    /// Its step size and MuJoCo's settings, as values of parameters.
    pub values: Values,
}

/// An actuator of an MJCF file.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelActuator {
    /// Its name.
    pub name: String,
    /// What it pulls on.
    pub route: Route,
    /// The width of its control's range. Without one, that of a servo's joint, or else 2.
    pub width: f64,
    /// Its control in the first keyframe.
    pub start: f64,
}

/// The limits of a joint's drive. One that is absent or zero in the file is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Rating {
    /// In N·m or N.
    pub max_effort: Option<f64>,
    /// In rad/s or m/s.
    pub max_speed: Option<f64>,
    /// Whether the file gives it an actuator.
    pub is_actuated: bool,
    /// The kp and the kd of that, if it is a servo.
    pub gains: [f64; 2],
}

/// A fault in a model that could still be read.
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

    /// How many velocities its joints have.
    pub fn freedoms(&self) -> usize {
        self.bodies.iter().map(|body| body.joint.kind.freedoms()).sum()
    }

    /// Its scene, without motors.
    pub fn scene(&self) -> Scene {
        Scene { bodies: self.bodies.clone(), ..self.setting.clone() }
    }

    /// The mass of all links, in kg.
    pub fn total_mass(&self) -> f64 {
        self.bodies.iter().map(|body| body.inertia.mass).sum()
    }
}
