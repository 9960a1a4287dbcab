//! An open file, and the limits on what is read from it.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use realgap_model::{Error, Result};

use crate::Format;

/// The largest file, in GiB. Files are streamed, so this bounds time rather than memory.
const MAX_FILE_GIB: u64 = 64;
/// The most poses, over all bodies, or joint values in one file.
const MAX_SAMPLES: usize = 50_000_000;
/// The most bodies or joint columns in one file.
const MAX_SERIES: usize = 5_000;

/// A file that can be read from its start any number of times.
pub struct Source<'a> {
    pub path: &'a Path,
    /// The format that its first bytes announce.
    pub binary_format: Option<Format>,
    file: File,
}

impl<'a> Source<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let fault = |cause| Error::in_file(path, cause);
        let metadata = std::fs::metadata(path).map_err(fault)?;
        if !metadata.is_file() {
            return Err(Error::in_file(path, "not an ordinary file"));
        } else if metadata.len() > MAX_FILE_GIB << 30 {
            return Err(Error::in_file(
                path,
                format!("larger than the limit of {MAX_FILE_GIB} GiB"),
            ));
        }
        let (file, mut magic) = (File::open(path).map_err(fault)?, Vec::new());
        (&file).take(8).read_to_end(&mut magic).map_err(fault)?;
        let binary_format = match &magic[..] {
            mcap::MAGIC => Some(Format::Mcap),
            [b'P', b'K', 3, 4, ..] => Some(Format::Pt),
            _ => None,
        };
        Ok(Self { path, binary_format, file })
    }

    /// A reader at the start of the file.
    pub fn reader(&self) -> Result<BufReader<&File>> {
        (&self.file).rewind().map_err(|cause| self.fault(cause))?;
        Ok(BufReader::with_capacity(1 << 16, &self.file))
    }

    /// Bad input somewhere in this file.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(self.path, cause)
    }
}

/// Refuses too many bodies or columns, or too many samples in all of them together.
pub fn check_size(series: usize, samples: usize) -> Result<(), String> {
    if series > MAX_SERIES {
        Err(format!("more than the limit of {MAX_SERIES} bodies or joint columns"))
    } else if samples > MAX_SAMPLES {
        Err(format!("more than the limit of {MAX_SAMPLES} samples"))
    } else {
        Ok(())
    }
}
