//! What a manifest lists, and whether that is installed.

use std::path::{Component, Path, PathBuf};

use realgap_model::{Error, Result, checksum};
use serde::{Deserialize, Serialize};

/// A data set, pinned to one commit of its source.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// Its name, and that of its folder.
    pub name: String,
    /// What it is, in a line.
    pub title: String,
    /// Its authors and licence.
    pub credit: String,
    /// The base URL. A file is at `source/commit/path`.
    pub source: String,
    /// The pinned commit.
    pub commit: String,
    /// All its files.
    pub files: Vec<DataFile>,
}

/// One file of a data set.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataFile {
    /// Where it is in the data set's folder.
    pub path: String,
    /// Its SHA-256, in lower-case hexadecimal.
    pub sha256: String,
    /// In bytes.
    pub size: u64,
}

/// How many files of a data set are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Status {
    /// There, with the right checksum.
    pub installed: usize,
    /// Not there.
    pub missing: usize,
    /// There, but unreadable or with another checksum.
    pub damaged: usize,
}

impl Status {
    /// Whether every file is installed.
    pub fn is_complete(self) -> bool {
        self.missing == 0 && self.damaged == 0
    }
}

/// The folder of data sets: `$REALGAP_DATA`, or `realgap` in the user's data directory.
pub fn data_dir() -> PathBuf {
    let chosen = std::env::var_os("REALGAP_DATA").filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| dirs::data_dir().unwrap_or_default().join("realgap"), PathBuf::from)
}

impl Dataset {
    /// Reads a manifest. No path in it may lead out of the data set's folder.
    pub fn parse(manifest_toml: &str) -> Result<Self> {
        let fault = |cause| Error::Input(format!("data-set manifest: {cause}"));
        let dataset: Self =
            toml::from_str(manifest_toml).map_err(|cause| fault(cause.to_string()))?;
        let stays_inside = |path: &str| {
            !path.is_empty()
                && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let mut paths =
            std::iter::once(&dataset.name).chain(dataset.files.iter().map(|file| &file.path));
        match paths.find(|path| !stays_inside(path)) {
            Some(path) => Err(fault(format!("`{path}` leads out of the data folder"))),
            None => Ok(dataset),
        }
    }

    /// Checks every file under `root/<name>` against its checksum.
    pub fn status(&self, root: &Path) -> Status {
        let mut status = Status::default();
        for file in &self.files {
            let path = self.place(root, file);
            if file.is_at(&path) {
                status.installed += 1;
            } else if path.exists() {
                status.damaged += 1;
            } else {
                status.missing += 1;
            }
        }
        status
    }

    /// The size of all files, in bytes.
    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.size).sum()
    }

    /// One SHA-256 for the whole set: that of the files' `sha256sum` lines, in the manifest's order.
    pub fn digest(&self) -> String {
        let lines = self.files.iter().map(|file| format!("{}  {}\n", file.sha256, file.path));
        checksum::of_bytes(lines.collect::<String>())
    }

    pub(super) fn place(&self, root: &Path, file: &DataFile) -> PathBuf {
        root.join(&self.name).join(&file.path)
    }
}

impl DataFile {
    pub(super) fn is_at(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|found| found.len() == self.size)
            && std::fs::read(path).is_ok_and(|bytes| self.is(&bytes))
    }

    pub(super) fn is(&self, bytes: &[u8]) -> bool {
        checksum::of_bytes(bytes) == self.sha256
    }
}
