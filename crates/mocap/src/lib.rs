//! Readers for motion-capture recordings and joint logs, and the installer of public data sets.
//!
//! [`read`] tells a file's format from its content. What it gives is in SI units, on the file's
//! own clock, with a count of the samples that it left out and why.

mod bag;
mod dataset;
mod flips;
mod joint_log;
mod options;
mod recording;
mod source;
mod tensor;
mod text;
mod track;
mod units;
mod write;
mod zeros;

use std::path::Path;

use realgap_model::{Error, Result};

pub use dataset::{DataFile, Dataset, Status, data_dir};
pub use joint_log::{JointLog, Quantity};
pub use options::{Format, LengthUnit, ReadOptions, UpAxis};
pub use recording::{Recording, TrackedBody, inspect};
pub use write::write_tum;

use source::Source;

/// Reads the poses of every body in a recording.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Recording> {
    options.check()?;
    let source = Source::open(path)?;
    let mut recording = match options.format.or(source.binary_format) {
        Some(Format::Mcap) => bag::read_poses(&source, options)?,
        Some(Format::Pt) => tensor::read(&source, options)?,
        _ => text::read_poses(&source, options)?,
    };
    if recording.bodies.iter().all(|body| body.frames == 0) {
        return Err(Error::in_file(path, "it holds no poses"));
    }
    if let Some(up) = options.up {
        recording.bodies.iter_mut().for_each(|body| body.turn(up.upright_from_file()));
    }
    Ok(recording)
}

/// Reads joint positions, velocities or efforts over time: a table with a time column,
/// `rostopic echo -p` of a `JointState`, or the joint states of an MCAP bag.
pub fn read_joint_log(path: &Path) -> Result<JointLog> {
    let source = Source::open(path)?;
    let log = match source.binary_format {
        Some(Format::Mcap) => bag::read_joints(&source)?,
        _ => text::read_joints(&source)?,
    };
    if log.times.is_empty() {
        return Err(Error::in_file(path, "it holds no joint values"));
    }
    Ok(log)
}
