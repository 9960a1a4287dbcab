//! Drafts a scenario file from a model and recordings: of poses, or logs of the joints.

mod columns;
mod draft;
mod gains;
mod log_template;
mod logs;
mod matching;
mod paths;
mod pose_template;
mod poses;
mod toml_text;

use std::io::Write;
use std::path::{Path, PathBuf};

use realgap_formats::Robot;
use realgap_model::{Error, Result};
use realgap_scenarios::Library;

pub use draft::Draft;

/// A written scenario file.
pub struct Drafted {
    /// Where it is.
    pub path: PathBuf,
    /// What was guessed, and what to check.
    pub notes: Vec<String>,
}

impl Draft {
    /// Writes the scenario, once it is known to load. Never replaces a file.
    pub fn write(&self, library: &Library) -> Result<Drafted> {
        let path = self.folder.join("scenario.toml");
        if path.exists() {
            return Err(Error::in_file(
                &path,
                "it exists already; move it, or name another folder",
            ));
        }
        let is_new = !self.folder.exists();
        std::fs::create_dir_all(&self.folder).map_err(|e| Error::writing(&self.folder, e))?;
        let (text, notes) = self.guess(&path, library).inspect_err(|_| {
            let _ = is_new.then(|| std::fs::remove_dir(&self.folder));
        })?;
        std::fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|cause| Error::writing(&path, cause))?;
        Ok(Drafted { path, notes })
    }

    /// The text of the scenario, and its notes.
    fn guess(&self, path: &Path, library: &Library) -> Result<(String, Vec<String>)> {
        let robot = Robot::load(&self.model)?;
        if self.has_joint_logs(&robot)? {
            self.guess_from_logs(&robot, path, library).map(|own| (own.to_string(), own.notes))
        } else {
            self.guess_from_poses(&robot, path, library).map(|own| (own.to_string(), own.notes))
        }
    }
}
