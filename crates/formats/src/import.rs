//! Reads a model in whichever format it is.

use std::path::Path;

use realgap_model::Result;

use crate::file::read_model;
use crate::mesh::Concave;
use crate::{ModelSource, Robot, mjcf, urdf};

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
    let parse = if mjcf::is_mjcf(text) { mjcf::parse } else { urdf::parse };
    Ok(Robot {
        source: ModelSource { path: path.into(), text: text.into() },
        ..parse(text, path, concave)?
    })
}
