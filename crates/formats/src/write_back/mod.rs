//! Writes fitted values into a copy of a user's own model. Only the attributes that change are
//! touched, so comments, visuals and layout stay as they are.

mod editor;
mod mirror;
mod mjcf;
mod urdf;

use std::path::PathBuf;
use std::sync::Arc;

use realgap_model::{Body, Result};

use crate::mjcf::is_mjcf;

/// A model file as it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelSource {
    /// Its path, or the name of a built-in one.
    pub path: PathBuf,
    /// Its text.
    pub text: Arc<str>,
}

/// What a fit says of one body of a [`crate::Robot`].
#[derive(Clone, Debug)]
pub struct FittedBody {
    /// Its inertia is written, and the losses and the spring of a revolute or prismatic joint.
    pub body: Body,
    /// That joint's true position when it reads 0, which becomes its 0 in the file.
    pub zero: f64,
}

/// A model and the files that it names, each by its path within one folder.
#[derive(Clone, Debug)]
pub struct ModelCopy {
    /// The model itself comes first.
    pub files: Vec<(String, Vec<u8>)>,
}

impl ModelSource {
    /// Whether its format has a joint's armature and spring. URDF does not.
    pub fn has_armature_and_springs(&self) -> bool {
        is_mjcf(&self.text)
    }

    /// A copy with the values of these bodies, of which there is one for each of the robot's.
    pub fn write_back(&self, fitted: &[FittedBody]) -> Result<ModelCopy> {
        let (texts, assets) =
            if is_mjcf(&self.text) { mjcf::edit(self, fitted)? } else { urdf::edit(self, fitted)? };
        mirror::mirror(texts, assets)
    }
}

/// The edited text of each file, the main one first; and the meshes and textures that they name.
type Edited = (Vec<(PathBuf, String)>, Vec<PathBuf>);
