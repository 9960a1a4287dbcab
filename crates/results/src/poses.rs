//! Bodies' poses, their errors, and the shapes that a replay draws.

use std::collections::BTreeMap;

use realgap_model::Pose;
use serde::{Deserialize, Serialize};

/// A pose for drawing: x, y, z in m, then a quaternion w, x, y, z.
pub type StoredPose = [f64; 7];

/// Rounds a pose to what a plot can show: 0.01 mm, and about 0.01°.
pub fn stored_pose(pose: &Pose) -> StoredPose {
    let (at, turn) = (pose.translation.vector.map(|x| (x * 1e5).round() / 1e5), pose.rotation);
    let [w, i, j, k] = [turn.w, turn.i, turn.j, turn.k].map(|x| (x * 1e4).round() / 1e4);
    [at.x, at.y, at.z, w, i, j, k]
}

/// The real motion of one body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyReference {
    /// Its name.
    pub name: String,
    /// The length, in m, of which errors are also given as a percentage.
    pub width: Option<f64>,
    /// How far one real run typically is from the mean of the others.
    pub floor_mm: Option<f64>,
    /// The same for orientation.
    pub floor_deg: Option<f64>,
    /// Recorded samples that were not used, by reason.
    pub left_out: BTreeMap<String, usize>,
    /// The mean pose at each time; `None` in a dropout. Over repeats, the rotation is from rest.
    pub poses: Vec<Option<StoredPose>>,
    /// The standard deviation over runs of x, y and z at each time, in m. Empty for one run.
    pub spread: Vec<[f64; 3]>,
}

/// How far one body is from its reference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PoseScore {
    /// How many samples were compared.
    pub samples: usize,
    /// The sum of the position error over them, in m.
    pub accumulated_m: f64,
    /// Its mean.
    pub mean_mm: f64,
    /// The 95% interval of the mean, which allows for run-to-run noise and for sensitivity.
    pub interval_mm: Option<[f64; 2]>,
    /// Its root mean square.
    pub rms_mm: f64,
    /// Its largest value.
    pub max_mm: f64,
    /// Its last value.
    pub final_mm: f64,
    /// The sum of the geodesic angle. Like the rest, `None` if orientation was not tracked.
    pub accumulated_deg: Option<f64>,
    /// Its mean.
    pub mean_deg: Option<f64>,
    /// Its root mean square.
    pub rms_deg: Option<f64>,
    /// Its largest value.
    pub max_deg: Option<f64>,
    /// Its last value.
    pub final_deg: Option<f64>,
    /// If the real body moves and the simulated one hardly does: how far each gets from its start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_mm: Option<[f64; 2]>,
}

/// One simulated body at the scenario's `times`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Its poses, in the same convention as the reference's.
    pub poses: Vec<Option<StoredPose>>,
    /// Its position error.
    pub error_mm: Vec<Option<f64>>,
    /// Its orientation error.
    pub error_deg: Vec<Option<f64>>,
    /// The sum of its position error so far, over all samples, in m.
    pub accumulated_m: Vec<f64>,
}

/// A rigid piece of the replay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The name of its body.
    pub name: String,
    /// If it is a tracked object, which: the real one is drawn with the same shapes.
    pub tracked: Option<usize>,
    /// Its shapes, each with its pose in the figure.
    pub props: Vec<(Prop, StoredPose)>,
}

/// A shape to draw. Lengths are in m.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prop {
    /// The plane z = 0.
    Plane,
    /// The convex hull of these few points, grown by this radius: one point for a sphere, two for
    /// a capsule, eight for a box.
    Hull(Vec<[f64; 3]>, f64),
}
