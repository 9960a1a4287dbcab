//! Finds the files that a scenario names, beside it or in a public data set.

use std::path::{Path, PathBuf};

use realgap_model::{Error, Result, checksum};
use realgap_recordings::{Dataset, episodes, is_whole};

use crate::library::Library;

/// A file's name without its folder and suffix.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// What one path stands for: itself, the recordings in a plain folder, or the matches of a glob.
pub fn candidates(given: &Path) -> Result<Vec<PathBuf>> {
    let within = |folder: &Path| Source { folder: folder.into(), dataset: None };
    if given.is_dir() && !is_whole(given) {
        let found = within(given).find("[!.]*")?;
        Ok(found.into_iter().filter(|own| !own.is_dir() || is_whole(own)).collect())
    } else if given.exists() || given.parent().is_some_and(is_whole) {
        Ok(vec![given.into()])
    } else {
        within(Path::new("")).find(&given.to_string_lossy())
    }
}

/// The files that some files, folders and globs stand for, in natural order and each once.
pub fn files_among(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for own in given {
        files.extend(
            candidates(own)?.iter().map(|own| episodes(own)).collect::<Result<Vec<_>>>()?.concat(),
        );
    }
    files.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    files.dedup();
    realgap_model::require(!files.is_empty(), "there is no file among the recordings")
        .map(|()| files)
}

/// Where a scenario's files are: in a public data set, or beside the scenario.
#[derive(Clone, Debug)]
pub struct Source {
    /// The folder that paths start from.
    pub folder: PathBuf,
    /// The data set, if they are in one.
    pub dataset: Option<Dataset>,
}

impl Source {
    /// The data set of this name, or without one `folder`.
    pub fn new(folder: &Path, dataset: Option<&str>, library: &Library) -> Result<Self> {
        let dataset = dataset.map(|name| library.dataset(name)).transpose()?;
        let folder = dataset.as_ref().map_or(folder.into(), |set| library.data_dir.join(&set.name));
        Ok(Self { folder, dataset })
    }

    /// The command that installs its data set.
    pub fn install_command(&self) -> Option<String> {
        self.dataset.as_ref().map(|set| format!("realgap data fetch {}", set.name))
    }

    /// The error for a public data set that is needed and absent.
    pub fn not_installed(&self) -> Error {
        let (folder, command) = (self.folder.display(), self.install_command().unwrap_or_default());
        Error::Input(format!(
            "its recordings are not installed in {folder}; install them with `{command}`"
        ))
    }

    /// The files that match a glob, in natural order. Empty if their data set is not installed.
    pub fn find(&self, files: &str) -> Result<Vec<PathBuf>> {
        let bad_glob = |cause| Error::Input(format!("[reference] files = {files:?}: {cause}"));
        let mut paths: Vec<PathBuf> = if let Some(dataset) = &self.dataset {
            let pattern = glob::Pattern::new(files).map_err(bad_glob)?;
            let listed = dataset.files.iter().filter(|file| pattern.matches(&file.path));
            listed.map(|file| self.folder.join(&file.path)).collect()
        } else {
            let folder = PathBuf::from(glob::Pattern::escape(&self.folder.to_string_lossy()));
            let found = glob::glob(&folder.join(files).to_string_lossy()).map_err(bad_glob)?;
            let episodes = |own: glob::GlobResult| {
                episodes(&own.map_err(|cause| Error::Input(cause.to_string()))?)
            };
            found.map(episodes).collect::<Result<Vec<_>>>()?.concat()
        };
        if paths.is_empty() {
            return Err(Error::Input(format!(
                "no file matches {}",
                self.folder.join(files).display()
            )));
        }
        if self.dataset.is_some() && !paths.iter().any(|path| path.exists()) {
            paths.clear();
        }
        paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
        Ok(paths)
    }

    /// What `read` makes of a file, and the file's SHA-256. One of a public data set must be as published.
    pub fn read<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<(T, String)> {
        let checked = || {
            let content = read(path)?;
            Ok((content, realgap_recordings::checksum(path)?))
        };
        let mut listed = self.dataset.iter().flat_map(|set| &set.files);
        let Some(published) = listed.find(|file| self.folder.join(&file.path) == path) else {
            return checked();
        };
        let repair = |error: Error| {
            Error::Input(format!(
                "{error}; `{}` repairs the data set",
                self.install_command().unwrap_or_default()
            ))
        };
        match checked() {
            Ok((_, checksum)) if checksum != published.sha256 => {
                Err(repair(Error::in_file(path, "its rows differ from the published file")))
            }
            Err(error) if checksum::of_file(path).ok().as_ref() != Some(&published.sha256) => {
                Err(repair(error))
            }
            result => result,
        }
    }
}
