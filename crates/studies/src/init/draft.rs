//! What a user has, and which of its files are recordings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use realgap_model::{Error, Quantity, Result};
use realgap_recordings::{ColumnMap, ReadOptions, episodes, is_whole};
use realgap_scenarios::{Scoring, Source, candidates, stem};

use super::paths::{glob_of, seen_from};

/// What a user has, from which to draft a scenario.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The folder for `scenario.toml`.
    pub folder: PathBuf,
    /// The robot.
    pub model: PathBuf,
    /// Recordings of poses or logs of the joints, or folders or globs of them.
    pub recordings: Vec<PathBuf>,
    /// How to read them.
    pub read: ReadOptions,
    /// What the columns of joint logs are.
    pub map: ColumnMap,
    /// The PD gains kp and kd of every joint, where they are known.
    pub gains: [Option<f64>; 2],
    /// How joint logs are scored; by default as suits their commands.
    pub score: Option<Scoring>,
    /// The log of what the robot was told, if the recordings do not say.
    pub commands: Option<PathBuf>,
    /// What that log holds; by default the first of position, velocity and effort that it can.
    pub quantity: Option<Quantity>,
    /// The recorded body to score; by default the one that follows the robot best.
    pub body: Option<String>,
    /// The link that it is on; by default the one that it follows best.
    pub link: Option<String>,
}

/// The recordings, and how a scenario names just these.
pub(super) struct Found {
    /// In natural order.
    pub files: Vec<PathBuf>,
    pub glob: String,
    /// The stems of other files that the glob matches.
    pub exclude: Vec<String>,
    /// On files that are not used.
    pub notes: Vec<String>,
}

/// The file or folder that holds a recording: its own path, or for an episode that of its data set.
fn stored(recording: &Path) -> &Path {
    recording.parent().filter(|_| !recording.exists()).unwrap_or(recording)
}

/// What is the same for all paths to one recording.
fn identity(recording: &Path) -> (Option<PathBuf>, Option<String>) {
    (stored(recording).canonicalize().ok(), (!recording.exists()).then(|| stem(recording)))
}

fn matching(folder: &Path, glob: &str) -> Result<Vec<PathBuf>> {
    Source { folder: folder.into(), dataset: None }.find(glob)
}

impl Draft {
    /// The scenario's name: that of its folder.
    pub(super) fn name(&self) -> Result<String> {
        let folder = self.folder.canonicalize().map_err(|e| Error::in_file(&self.folder, e))?;
        Ok(folder.file_name().unwrap_or_default().to_string_lossy().into())
    }

    /// The files that one of `recordings` stands for. Of a folder, all but the other inputs.
    pub(super) fn candidates(&self, given: &Path) -> Result<Vec<PathBuf>> {
        let inputs = Vec::from_iter(
            self.commands.iter().chain([&self.model]).filter_map(|own| own.canonicalize().ok()),
        );
        let is_input = |file: &Path| file.canonicalize().is_ok_and(|own| inputs.contains(&own));
        let found = candidates(given)?.into_iter().filter(|own| own == given || !is_input(own));
        Ok(found.map(|own| episodes(&own)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Of a folder, the files that fail `check` are left out.
    pub(super) fn find_recordings(&self, check: impl Fn(&Path) -> Result<()>) -> Result<Found> {
        let (mut names, mut notes) = (Vec::new(), Vec::new());
        for given in &self.recordings {
            let count = names.len();
            for file in self.candidates(given)? {
                match if given.is_dir() && !is_whole(given) { check(&file) } else { Ok(()) } {
                    Ok(()) => {
                        names.push((seen_from(&self.folder, stored(&file))?, identity(&file)))
                    }
                    Err(cause) => notes.push(format!("Not used: {cause}")),
                }
            }
            if names.len() == count {
                let causes = notes.last().map_or("", String::as_str);
                return Err(Error::in_file(given, format!("it holds no recording. {causes}")));
            }
        }
        if names.is_empty() {
            return Err(Error::Input("a scenario needs a recording".into()));
        }
        let (names, wanted): (Vec<_>, BTreeSet<_>) = names.into_iter().unzip();
        let glob = glob_of(&names);
        let is_wanted = |file: &PathBuf| wanted.contains(&identity(file));
        let (files, strays): (Vec<_>, Vec<_>) =
            matching(&self.folder, &glob)?.into_iter().partition(is_wanted);
        let exclude = Vec::from_iter(strays.iter().map(|file| stem(file)));
        if files.iter().filter(|file| !exclude.contains(&stem(file))).count() < wanted.len() {
            return Err(Error::Input(
                "no one glob matches just these recordings; put them in one folder".into(),
            ));
        }
        Ok(Found { files, glob, exclude, notes })
    }
}
