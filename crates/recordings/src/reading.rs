//! Picks the reader for a file.

use std::path::Path;

use realgap_model::{Error, Result};

use crate::source::Source;
use crate::{ColumnMap, Format, JointLog, ReadOptions, Recording, arrays, bag, text};

/// Reads the poses of every body in a recording.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Recording> {
    read_bodies(path, options, &[])
}

/// The same, but a wide table's other bodies than those `wanted` are skipped, to save memory.
pub fn read_bodies(path: &Path, options: &ReadOptions, wanted: &[&str]) -> Result<Recording> {
    options.check()?;
    let source = Source::open(path)?;
    let mut recording = match options.format.or(source.format) {
        Some(Format::Mcap) => bag::read_poses(&source, options)?,
        Some(format) if format.holds_arrays() => arrays::read_poses(&source, format, options)?,
        _ => text::read_poses(&source, options, wanted)?,
    };
    if recording.bodies.iter().all(|body| body.frames == 0) {
        return Err(Error::in_file(path, "it holds no poses"));
    }
    if let Some(up) = options.up {
        recording.bodies.iter_mut().for_each(|body| body.turn(up.upright_from_file()));
    }
    Ok(recording)
}

impl JointLog {
    /// Whether several of its headings are parts of a pose, such as `x` and `qw`.
    pub fn names_poses(&self) -> bool {
        self.headings().filter(|heading| text::part(heading).is_some()).count() > 1
    }
}

/// Reads a log of numbers over time: a table, `rostopic echo -p` of a `JointState`, the joint states
/// of an MCAP bag, or the arrays of an NPZ, PyTorch or JSON file. `map` may name its time column.
pub fn read_log(path: &Path, options: &ReadOptions, map: &ColumnMap) -> Result<JointLog> {
    options.check()?;
    let source = Source::open(path)?;
    let log = match options.format.or(source.format) {
        Some(Format::Mcap) => bag::read_joints(&source)?,
        Some(format) if format.holds_arrays() => arrays::read_log(&source, format, options, map)?,
        _ => text::read_joints(&source, options, map)?,
    };
    if log.times.is_empty() {
        return Err(Error::in_file(path, "it holds no joint values"));
    }
    Ok(log)
}
