//! Import of a robot from a URDF file.

mod collada;
mod document;
mod link;
mod mesh;
mod sense;
mod tree;

use std::io::Read;
use std::path::Path;

use crate::{Body, Error, JointKind, Pose, Result, Rotation, Vector};

pub use mesh::load_hulls;

/// The largest URDF file, in MiB.
const MAX_URDF_MIB: u64 = 32;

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
    /// Whether the robot cannot be simulated as it is.
    pub stops_a_run: bool,
}

impl Robot {
    /// Reads a URDF file and its collision meshes. Visual meshes are never opened.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(&read_up_to(path, MAX_URDF_MIB)?), path)
    }

    /// Reads the text of a URDF. `path` names it in messages, and meshes are found from there.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let document = document::parse(text, path)?;
        let mut robot = tree::assemble(&document, path)?;
        robot.problems.extend(sense::inertia_problems(&robot.bodies));
        Ok(robot)
    }

    /// How many joints are not fixed, those that mimic another included.
    pub fn movable_joints(&self) -> usize {
        self.bodies.iter().filter(|body| body.joint.kind != JointKind::Fixed).count()
    }

    /// The mass of all links, in kg.
    pub fn total_mass(&self) -> f64 {
        self.bodies.iter().map(|body| body.inertia.mass).sum()
    }
}

/// An `<origin>`: roll, pitch and yaw turn about the parent's fixed x, y and z, in that order.
fn pose_of(origin: &urdf_rs::Pose) -> Pose {
    let [roll, pitch, yaw] = origin.rpy.0;
    Pose::from_parts(
        Vector::from(origin.xyz.0).into(),
        Rotation::from_euler_angles(roll, pitch, yaw),
    )
}

/// The bytes of a file of at most `max_mib` MiB.
fn read_up_to(path: &Path, max_mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take((max_mib << 20) + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::in_file(path, cause))?;
    if bytes.len() as u64 > max_mib << 20 {
        return Err(Error::in_file(path, format!("larger than the limit of {max_mib} MiB")));
    }
    Ok(bytes)
}
