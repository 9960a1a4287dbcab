//! Import of a robot from a URDF file.

mod document;
mod link;
mod sense;
mod tree;

use std::path::Path;

use realgap_model::Result;

use crate::file::read_up_to;
use crate::{Problem, Robot, Severity};

/// The largest URDF file, in MiB.
const MAX_URDF_MIB: u64 = 32;

impl Robot {
    /// Reads a URDF file and its collision meshes. Visual meshes are never opened.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&String::from_utf8_lossy(&read_up_to(path, MAX_URDF_MIB)?), path)
    }

    /// Reads the text of a URDF. `path` names it in messages, and meshes are found from there.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let document = document::parse(text, path)?;
        let mut robot = tree::assemble(&document, path)?;
        let warning = |message| Problem { message, severity: Severity::Warning };
        robot.problems.extend(document.warnings.into_iter().map(warning));
        robot.problems.extend(sense::inertia_problems(&robot.bodies));
        Ok(robot)
    }
}
