//! Installing a data set.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use realgap_model::{Error, Result};

use super::origin::Origin;
use super::{DataFile, Dataset};

/// How many files are fetched at once.
const WORKERS: usize = 4;

impl Dataset {
    /// Installs the files that are missing or damaged under `root/<name>`.
    ///
    /// `from` is a folder or base URL to use in place of the source: the data set's own, or its
    /// parent. `progress` is told the size of each file that is done, whether fetched or kept.
    /// A file appears only once it is whole and has the right checksum.
    pub fn fetch(
        &self,
        root: &Path,
        from: Option<&str>,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<()> {
        let origin = Origin::of(self, from)?;
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let work = || {
            while failure.get().is_none()
                && let Some(file) = self.files.get(next.fetch_add(1, Ordering::Relaxed))
            {
                match install(file, &origin, &self.place(root, file)) {
                    Ok(()) => progress(file.size),
                    Err(error) => _ = failure.set(error),
                }
            }
        };
        std::thread::scope(|scope| (0..WORKERS).for_each(|_| _ = scope.spawn(work)));
        failure.into_inner().map_or(Ok(()), Err)
    }
}

fn install(file: &DataFile, origin: &Origin, place: &Path) -> Result<()> {
    if file.is_at(place) {
        return Ok(());
    }
    let bytes = origin.get(file)?;
    let partial = place.with_added_extension(format!("{}.part", std::process::id()));
    let written = fs::create_dir_all(place.parent().unwrap_or(place))
        .and_then(|()| fs::write(&partial, bytes))
        .and_then(|()| fs::rename(&partial, place));
    written.map_err(|cause| {
        _ = fs::remove_file(&partial);
        Error::writing(place, cause)
    })
}
