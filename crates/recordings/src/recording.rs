//! What a reader gives back.

use std::collections::BTreeMap;

use realgap_model::{Error, Pose, Result, Rotation, Trajectory, Vector};
use serde::Serialize;

use crate::Format;

/// The bodies of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// The format that it was read as.
    pub format: Format,
    /// Frames a second: as asked for, else as the header states, else from the first body's median
    /// step. `None` if nothing tells; a file without times then has row indices for times.
    pub rate_hz: Option<f64>,
    /// In the order of the file. Bodies that it does not name are `1`, `2` and so on.
    pub bodies: Vec<TrackedBody>,
}

/// One body of a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct TrackedBody {
    /// Its name in the file.
    pub name: String,
    /// The samples that can be used, on the file's own clock.
    pub trajectory: Trajectory,
    /// How many frames the file has for it: the samples used and those left out.
    pub frames: usize,
    /// How many of these the file marks as dropouts.
    pub missing: usize,
    /// How many frames were left out for each reason, dropouts included.
    pub left_out: BTreeMap<String, usize>,
    /// Linear (m/s) and angular (rad/s) velocity in the world frame, for each sample of a file of
    /// arrays that has them. Otherwise empty.
    pub velocities: Vec<[Vector; 2]>,
}

impl Recording {
    /// The body of this name, or the only body. It has at least one sample.
    pub fn body(&self, name: Option<&str>) -> Result<&TrackedBody> {
        self.index_of(name).map(|index| &self.bodies[index])
    }

    /// As [`Recording::body`], without a copy.
    pub fn into_body(mut self, name: Option<&str>) -> Result<TrackedBody> {
        self.index_of(name).map(|index| self.bodies.swap_remove(index))
    }

    fn index_of(&self, name: Option<&str>) -> Result<usize> {
        let names = || self.bodies.iter().map(|body| body.name.as_str());
        let index = match name {
            Some(name) => names()
                .position(|known| known == name)
                .or_else(|| names().position(|known| known.eq_ignore_ascii_case(name)))
                .ok_or_else(|| Error::unknown("body", name, names()))?,
            None if self.bodies.len() == 1 => 0,
            None => {
                let list = names().collect::<Vec<_>>().join("`, `");
                return Err(Error::Input(format!(
                    "the recording has {} bodies; name one of `{list}`",
                    self.bodies.len()
                )));
            }
        };
        let TrackedBody { name, frames, trajectory, .. } = &self.bodies[index];
        if trajectory.times.is_empty() {
            return Err(Error::Input(format!(
                "body `{name}` is never tracked: none of its {frames} frames has a pose"
            )));
        }
        Ok(index)
    }
}

impl TrackedBody {
    /// Expresses the motion in other world axes. The body's own axes stay as they are.
    pub(crate) fn turn(&mut self, new_from_old: Rotation) {
        for pose in &mut self.trajectory.poses {
            pose.translation.vector = new_from_old * pose.translation.vector;
            if self.trajectory.has_orientation {
                pose.rotation = new_from_old * pose.rotation;
            }
        }
        for velocity in self.velocities.iter_mut().flatten() {
            *velocity = new_from_old * *velocity;
        }
    }
}

#[derive(Serialize)]
struct Summary {
    format: Format,
    rate_hz: Option<f64>,
    bodies: Vec<BodySummary>,
}

#[derive(Serialize)]
struct BodySummary {
    name: String,
    frames: usize,
    missing: usize,
    first_pose: Option<PoseSummary>,
    samples: usize,
    left_out: BTreeMap<String, usize>,
    span_s: Option<[f64; 2]>,
    long_gaps: usize,
    has_orientation: bool,
}

#[derive(Serialize)]
struct PoseSummary {
    position_m: [f64; 3],
    quaternion_wxyz: [f64; 4],
}

/// What `realgap inspect --json` prints of a recording. Quaternions have w ≥ 0.
pub fn inspect(recording: &Recording) -> impl Serialize + use<> {
    let of_pose = |pose: &Pose| {
        let q = pose.rotation;
        PoseSummary {
            position_m: pose.translation.vector.into(),
            quaternion_wxyz: [q.w, q.i, q.j, q.k].map(|part| part * q.w.signum()),
        }
    };
    let of_body = |body: &TrackedBody| {
        let path = &body.trajectory;
        BodySummary {
            name: body.name.clone(),
            frames: body.frames,
            missing: body.missing,
            first_pose: path.poses.first().map(of_pose),
            samples: path.times.len(),
            left_out: body.left_out.clone(),
            span_s: path.span(),
            long_gaps: path.long_gaps(),
            has_orientation: path.has_orientation,
        }
    };
    Summary {
        format: recording.format,
        rate_hz: recording.rate_hz,
        bodies: recording.bodies.iter().map(of_body).collect(),
    }
}
