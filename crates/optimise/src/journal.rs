//! Finished pieces of long work, saved as they end so that killed work resumes.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use realgap_model::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A file of JSON lines in `progress/` of an output folder, named after its work's fingerprint.
pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
}

impl Journal {
    /// Opens the journal of some work, which is empty unless that very work was begun before.
    /// Refuses work that another process is doing in this folder now.
    pub fn open(out: &Path, fingerprint: &str) -> Result<Self> {
        let path = out.join("progress").join(format!("{fingerprint}.jsonl"));
        let failed = |cause| Error::writing(&path, cause);
        std::fs::create_dir_all(out.join("progress")).map_err(failed)?;
        let mut file =
            OpenOptions::new().create(true).read(true).append(true).open(&path).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let cause =
                "another realgap is doing the same work here; wait for it, or give another --out";
            return Err(Error::in_file(out, cause));
        }
        // Ends any line that a kill cut short.
        file.write_all(b"\n").map_err(failed)?;
        Ok(Self { file: Mutex::new(file), path })
    }

    /// Every whole entry so far.
    pub fn entries<T: DeserializeOwned>(&mut self) -> Result<impl Iterator<Item = T>> {
        let file = self.file.get_mut().expect("no writer panics");
        file.rewind().map_err(|cause| Error::in_file(&self.path, cause))?;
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

    /// Deletes it, once the results are safely written. One that stays does no harm.
    pub fn finish(self) {
        let _ = std::fs::remove_file(&self.path);
        // The folder stays if other work has a journal in it.
        let _ = self.path.parent().map(std::fs::remove_dir);
    }
}
