//! Finished pieces of long work, saved as they end so that killed work resumes.

use std::fmt::Debug;
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use realgap_model::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

fn in_hex(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A SHA-256 of all that some work depends on.
pub fn fingerprint(inputs: &impl Debug) -> String {
    in_hex(Sha256::new_with_prefix(format!("{inputs:?}")))
}

pub(crate) fn file_checksum(path: &Path) -> Result<String> {
    let fault = |cause| Error::in_file(path, cause);
    let (mut file, mut hash) = (BufReader::new(File::open(path).map_err(fault)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf().map_err(fault)? {
        let length = block.len();
        hash.update(block);
        file.consume(length);
    }
    Ok(in_hex(hash))
}

/// A file of JSON lines in `progress/` of an output folder, named after its work's fingerprint.
pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
}

impl Journal {
    /// Opens the journal of some work, which is empty unless that very work was begun before.
    pub fn open(out: &Path, fingerprint: &str) -> Result<Self> {
        let path = out.join("progress").join(format!("{fingerprint}.jsonl"));
        let open = || {
            std::fs::create_dir_all(out.join("progress"))?;
            let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
            // Ends any line that a kill cut short.
            file.write_all(b"\n").map(|()| Mutex::new(file))
        };
        Ok(Self { file: open().map_err(|cause| Error::writing(&path, cause))?, path })
    }

    /// Every whole entry so far.
    pub fn entries<T: DeserializeOwned>(&self) -> Result<impl Iterator<Item = T> + use<T>> {
        let file = File::open(&self.path).map_err(|cause| Error::in_file(&self.path, cause))?;
        let lines = BufReader::new(file).split(b'\n').map_while(|line| line.ok());
        Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok()))
    }

    /// Saves one more.
    pub fn append(&self, entry: &impl Serialize) -> Result<()> {
        let mut line =
            serde_json::to_vec(entry).map_err(|cause| Error::writing(&self.path, cause))?;
        line.push(b'\n');
        let mut file = self.file.lock().expect("no writer panics");
        file.write_all(&line).map_err(|cause| Error::writing(&self.path, cause))
    }

    /// Deletes it, once the results are safely written.
    pub fn finish(self) -> Result<()> {
        drop(self.file);
        std::fs::remove_file(&self.path).map_err(|cause| Error::writing(&self.path, cause))?;
        // The folder stays if other work has a journal in it.
        let _ = self.path.parent().map(std::fs::remove_dir);
        Ok(())
    }
}
