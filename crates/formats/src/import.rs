//! Reads a model in whichever format it is.

use std::path::Path;

use realgap_model::{Error, Result};

use crate::file::read_model;
use crate::mesh::Concave;
use crate::{ModelSource, Robot, mjcf, urdf, xml};

impl Robot {
    /// Reads a URDF or an MJCF file. A mesh is opened only if it collides or gives a body its mass.
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_with(path, Concave::Hull)
    }

    /// The same, with a choice of what a concave mesh becomes.
    pub fn load_with(path: &Path, concave: Concave) -> Result<Self> {
        read(&read_model(path)?, path, concave)
    }

    /// Reads the text of such a file. `path` names it in messages, and other files are found from there.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        read(text, path, Concave::Hull)
    }
}

fn read(text: &str, path: &Path, concave: Concave) -> Result<Robot> {
    if let Some(advice) = foreign(text) {
        return Err(Error::in_file(path, advice));
    }
    let parse = if mjcf::is_mjcf(text) { mjcf::parse } else { urdf::parse };
    Ok(Robot {
        source: ModelSource { path: path.into(), text: text.into() },
        ..parse(text, path, concave)?
    })
}

/// What to do with a model in a format that is not read.
fn foreign(text: &str) -> Option<&'static str> {
    let is_archive = text.starts_with("PK") && text.contains(".usd");
    if xml::root_tag(text).is_some_and(|tag| tag == "sdf" || tag == "gazebo") {
        Some(
            "this is SDF, which realgap does not read; convert it to MJCF with `sdf2mjcf FILE robot.xml` (from the package sdformat-mjcf), or use the URDF that it was made from",
        )
    } else if is_archive || ["#usda", "PXR-USDC"].iter().any(|magic| text.starts_with(magic)) {
        Some(
            "this is USD, which realgap does not read; export a URDF with Isaac Sim's USD to URDF Exporter, or use the file that it was imported from",
        )
    } else {
        None
    }
}
