//! The record of which files in a report's folder realgap wrote, and what they held.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use realgap_model::{Error, Result, checksum};
use serde::{Deserialize, Serialize};

/// Its name in the folder.
pub const NAME: &str = ".realgap-files.json";

/// What a folder's manifest says.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Manifest {
    /// Each file with its SHA-256. While files are being replaced it has the old one and the new.
    Checksums(BTreeMap<String, Vec<String>>),
    /// Some of the files, by name alone, as release 0.1.0 wrote it. Edits cannot be seen.
    Names(Vec<String>),
}

/// Whose a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// There is no such file.
    Absent,
    /// realgap wrote it, and it is unchanged.
    Ours,
    /// realgap wrote it, and it has changed since.
    Edited,
    /// realgap did not write it.
    Foreign,
    /// The manifest cannot tell.
    Unknown,
}

impl Manifest {
    /// That of a folder. Without one, no file there is realgap's.
    pub fn of(out: &Path) -> Self {
        let text = fs::read(out.join(NAME)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or(Self::Checksums(BTreeMap::new()))
    }

    /// The files that it lists.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Checksums(files) => files.keys().map(String::as_str).collect(),
            Self::Names(names) => names.iter().map(String::as_str).collect(),
        }
    }

    /// The checksums that it has of a file.
    pub fn checksums(&self, name: &str) -> Option<&Vec<String>> {
        if let Self::Checksums(files) = self { files.get(name) } else { None }
    }

    pub fn ownership(&self, out: &Path, name: &str) -> Ownership {
        let path = out.join(name);
        match (self, self.checksums(name)) {
            _ if path.symlink_metadata().is_err() => Ownership::Absent,
            (Self::Names(_), _) => Ownership::Unknown,
            (_, None) => Ownership::Foreign,
            (_, Some(known)) if checksum::of_file(&path).is_ok_and(|own| known.contains(&own)) => {
                Ownership::Ours
            }
            _ => Ownership::Edited,
        }
    }

    /// Refuses to go on if any of these files is the user's, and names all that are.
    pub fn require_replaceable<'a>(
        &self,
        out: &Path,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let conflict = |name: &str| match self.ownership(out, name) {
            Ownership::Edited => Some(format!("{name} (edited since realgap wrote it)")),
            Ownership::Foreign => Some(format!("{name} (not written by realgap)")),
            _ => None,
        };
        let conflicts = crate::names::listed(names.filter_map(conflict));
        let cause =
            format!("this would replace {conflicts}; move that away, or give another --out");
        if conflicts.is_empty() { Ok(()) } else { Err(Error::in_file(out, cause)) }
    }
}
