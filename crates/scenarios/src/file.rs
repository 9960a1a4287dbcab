//! The layout of a scenario file. `docs/scenarios.md` describes it for users.

use realgap_model::{Pose, Quantity, Rotation};
use realgap_rollout::BetweenRows;
use serde::Deserialize;

use crate::reference_file::ReferenceFile;
use crate::toml_input::{FlatValues, one_or_many};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScenarioFile {
    #[serde(default, rename = "format")]
    _format: u32,
    pub name: Option<String>,
    #[serde(default)]
    pub description: String,
    pub duration: Option<f64>,
    #[serde(default)]
    pub fit: Vec<String>,
    #[serde(default, rename = "robot", deserialize_with = "one_or_many")]
    pub robots: Vec<RobotFile>,
    pub controller: Option<ControllerFile>,
    #[serde(default, rename = "object")]
    pub objects: Vec<ObjectFile>,
    #[serde(default, rename = "track")]
    pub tracks: Vec<Track>,
    pub reference: Option<ReferenceFile>,
    #[serde(default)]
    pub parameters: FlatValues,
    /// Read by `transfer`.
    #[serde(default, rename = "task")]
    _task: serde::de::IgnoredAny,
    /// Whether it stands for a model that was given in place of a scenario.
    #[serde(skip)]
    pub is_probe: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RobotFile {
    #[serde(alias = "urdf")]
    pub model: String,
    pub name: Option<String>,
    pub floating: Option<bool>,
    pub self_collision: Option<bool>,
    #[serde(default)]
    pub never_touch: Vec<[String; 2]>,
    #[serde(default)]
    pub decompose: bool,
    #[serde(default)]
    pub position: [f64; 3],
    #[serde(default)]
    pub rpy_degrees: [f64; 3],
    pub joints: Option<Vec<String>>,
    pub other_joints: Option<OtherJoints>,
    pub start: Option<Vec<f64>>,
    pub start_degrees: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OtherJoints {
    Locked,
    Free,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ControllerFile {
    #[serde(default)]
    pub waypoints: Vec<WaypointFile>,
    pub log: Option<String>,
    #[serde(default)]
    pub quantity: Quantity,
    pub law: Option<LawName>,
    pub between_rows: Option<BetweenRows>,
    pub off_at: Option<f64>,
    #[serde(default)]
    pub infer_corrections: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LawName {
    Velocity,
    Effort,
    Pd,
    Model,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WaypointFile {
    pub time: f64,
    pub position: Option<Vec<f64>>,
    pub degrees: Option<Vec<f64>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ObjectFile {
    pub name: String,
    pub shape: ShapeFile,
    pub mass: Option<f64>,
    pub inertia: Option<[f64; 3]>,
    pub centre_of_mass: Option<[f64; 3]>,
    #[serde(default)]
    pub fixed: bool,
    #[serde(default)]
    pub position: [f64; 3],
    #[serde(default)]
    pub rpy_degrees: [f64; 3],
    #[serde(default)]
    pub velocity: [f64; 3],
    #[serde(default)]
    pub angular_velocity: [f64; 3],
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum ShapeFile {
    Plane,
    Box([f64; 3]),
    Sphere {
        radius: f64,
    },
    Capsule {
        radius: f64,
        length: f64,
    },
    Cylinder {
        radius: f64,
        length: f64,
    },
    Cone {
        radius: f64,
        length: f64,
    },
    Mesh {
        file: String,
        scale: Option<f64>,
        #[serde(default)]
        decompose: bool,
    },
}

/// A body whose motion is scored.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Track {
    /// Its name in results.
    pub name: String,
    /// The link or object; by default `name`.
    pub body: Option<String>,
    /// Its name in the recordings; by default `name`, or their only body.
    pub recorded: Option<String>,
    /// A length, in m, of which to give its error as a percentage.
    pub width: Option<f64>,
}

/// A pose from a position and URDF's roll, pitch and yaw in degrees.
pub fn placed(position: [f64; 3], rpy_degrees: [f64; 3]) -> Pose {
    let [roll, pitch, yaw] = rpy_degrees.map(f64::to_radians);
    Pose::from_parts(position.into(), Rotation::from_euler_angles(roll, pitch, yaw))
}

/// What the key `decompose` asks for.
pub fn concave(decompose: bool) -> realgap_formats::Concave {
    if decompose { realgap_formats::Concave::Decompose } else { realgap_formats::Concave::Hull }
}
