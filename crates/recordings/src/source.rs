//! An open file, and the limits on what is read from it.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use realgap_model::{Error, Result};

use crate::{Format, bag, c3d};

/// The largest file, in GiB. Files are streamed, so this bounds time rather than memory.
pub const MAX_FILE_GIB: u64 = 64;
/// The most poses, over all bodies, in one file.
const MAX_SAMPLES: usize = 50_000_000;
/// The most numbers in one log.
const MAX_LOG_VALUES: usize = 500_000_000;
/// The most bodies or joint columns in one file.
const MAX_SERIES: usize = 5_000;

/// A file that can be read from its start any number of times.
pub struct Source<'a> {
    pub path: &'a Path,
    /// The format that its first bytes announce.
    pub format: Option<Format>,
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
        (&file).take(64).read_to_end(&mut magic).map_err(fault)?;
        let text = magic.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&magic);
        let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
        let format = match (&magic[..], [marks.next(), marks.next()]) {
            _ if bag::format_of(&magic).is_some() => bag::format_of(&magic),
            _ if c3d::recognises(&magic) => Some(Format::C3d),
            ([b'P', b'A', b'R', b'1', 0..0x20, ..], _) => Some(Format::Parquet),
            ([0x93, b'N', b'U', b'M', b'P', b'Y', ..], _) => Some(Format::Npz),
            ([b'P', b'K', 3, 4, ..], _) => {
                let is_npy = |name: &str| name.ends_with(".npy");
                let archive = zip::ZipArchive::new(BufReader::new(&file)).ok();
                let first = archive.as_ref().and_then(|own| own.name_for_index(0)?.ok());
                Some(if first.is_some_and(|name| is_npy(&name)) { Format::Npz } else { Format::Pt })
            }
            (_, [Some(b'{'), Some(b'"')] | [Some(b'['), Some(b'{')]) => Some(Format::Json),
            _ => None,
        };
        Ok(Self { path, format, file })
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

/// Refuses a log with too many columns, or too many numbers in all of them together.
pub fn check_log_size(columns: usize, rows: usize) -> Result<(), String> {
    if columns.saturating_mul(rows) > MAX_LOG_VALUES {
        return Err(format!("more than the limit of {MAX_LOG_VALUES} values"));
    }
    check_size(columns, 0)
}
