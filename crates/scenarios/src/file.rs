//! The layout of a scenario file. `docs/scenarios.md` describes it for users.

use realgap_mocap::ReadOptions;
use realgap_model::{Pose, Rotation};
use serde::Deserialize;

use crate::closed_form::Law;
use crate::toml_input::FlatValues;

#[derive(Clone, Debug, Deserialize)]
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
    pub robot: Option<RobotFile>,
    pub controller: Option<ControllerFile>,
    #[serde(default, rename = "object")]
    pub objects: Vec<ObjectFile>,
    #[serde(rename = "track")]
    pub tracks: Vec<Track>,
    pub reference: Option<ReferenceFile>,
    #[serde(default)]
    pub parameters: FlatValues,
    /// Read by `transfer`.
    #[serde(default, rename = "task")]
    _task: serde::de::IgnoredAny,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RobotFile {
    pub urdf: String,
    #[serde(default)]
    pub position: [f64; 3],
    #[serde(default)]
    pub rpy_degrees: [f64; 3],
    pub joints: Option<Vec<String>>,
    #[serde(default)]
    pub other_joints: OtherJoints,
    pub start: Option<Vec<f64>>,
    pub start_degrees: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OtherJoints {
    #[default]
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
    pub quantity: Logged,
    #[serde(default)]
    pub infer_corrections: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Logged {
    #[default]
    Position,
    Velocity,
    #[serde(alias = "torque")]
    Effort,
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
    Sphere { radius: f64 },
    Capsule { radius: f64, length: f64 },
    Cylinder { radius: f64, length: f64 },
    Mesh { file: String, scale: Option<f64> },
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

/// How the recordings of a scenario relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceMode {
    /// They repeat one protocol, and are averaged.
    #[default]
    Repeats,
    /// Each starts from its own measured state, and is scored alone.
    Trials,
}

/// How the clocks of recordings and simulations are matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Align {
    /// By when the first tracked body leaves its rest pose.
    #[default]
    Onset,
    /// They are taken as they are.
    None,
}

/// The `[reference]` table: the ground truth of a scenario.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ReferenceFile {
    /// A formula, in place of recordings.
    pub closed_form: Option<Law>,
    /// Repeats or trials.
    pub kind: ReferenceMode,
    /// The public data set that the files are in; without one they are beside the scenario.
    pub dataset: Option<String>,
    /// A glob of the recordings.
    pub files: Option<String>,
    /// File stems to leave out. They still count when runs are split.
    pub exclude: Vec<String>,
    /// How to read them.
    pub read: ReadOptions,
    /// In file-name order, every n-th run is held out from fitting.
    pub hold_out_every: usize,
    /// The runs to hold out in place of every n-th, by stem, file name or glob.
    pub hold_out: Vec<String>,
    /// The checksums of runs that the values in use were fitted to. These are never held out.
    #[serde(skip)]
    pub fitted_runs: Vec<String>,
    /// The default alignment of repeats.
    pub align: Align,
    /// Samples a second at which repeats and closed forms are scored.
    pub rate: f64,
    /// How many samples follow the onset; by default as many as all runs have.
    pub samples: Option<usize>,
    /// When a recording is at rest, in s from its start.
    pub rest: [f64; 2],
    /// How far from rest the onset is, in m.
    pub onset_distance: f64,
    /// A name for the recordings' world frame, if it is not shared with other scenarios.
    pub frame: Option<String>,
    /// The built-in checkpoint figures to use while the data set is not installed.
    pub checkpoints: Option<String>,
    /// Other simulators' recorded runs of this scenario.
    pub published: Vec<PublishedRun>,
}

impl Default for ReferenceFile {
    fn default() -> Self {
        Self {
            closed_form: None,
            kind: ReferenceMode::Repeats,
            dataset: None,
            files: None,
            exclude: Vec::new(),
            read: ReadOptions::default(),
            hold_out_every: 2,
            hold_out: Vec::new(),
            fitted_runs: Vec::new(),
            align: Align::Onset,
            rate: 20.0,
            samples: None,
            rest: [0.0; 2],
            onset_distance: 0.02,
            frame: None,
            checkpoints: None,
            published: Vec::new(),
        }
    }
}

/// A simulator's recorded run: a table without a header, with a row for each scored sample, and in
/// it x, y, z and a quaternion for each body in turn.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedRun {
    /// The simulator.
    pub name: String,
    /// Its file, found as the recordings are.
    pub file: String,
    /// The bodies in it, by the names of their tracks.
    pub bodies: Vec<String>,
    /// Whether quaternions are w, x, y, z, and not x, y, z, w.
    #[serde(default)]
    pub w_first: bool,
}

/// A pose from a position and URDF's roll, pitch and yaw in degrees.
pub fn placed(position: [f64; 3], rpy_degrees: [f64; 3]) -> Pose {
    let [roll, pitch, yaw] = rpy_degrees.map(f64::to_radians);
    Pose::from_parts(position.into(), Rotation::from_euler_angles(roll, pitch, yaw))
}
