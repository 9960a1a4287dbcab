//! Import of a robot from a URDF file.

mod document;
mod link;
mod sense;
mod tree;

use std::path::Path;

use realgap_model::Result;

use crate::mesh::Concave;
use crate::{Problem, Robot, Severity};

pub fn parse(text: &str, path: &Path, concave: Concave) -> Result<Robot> {
    let document = document::parse(text, path)?;
    let mut robot = tree::assemble(&document, path, concave)?;
    let warning = |message| Problem { message, severity: Severity::Warning };
    robot.problems.extend(document.warnings.into_iter().map(warning));
    robot.problems.extend(sense::inertia_problems(&robot.bodies));
    Ok(robot)
}
