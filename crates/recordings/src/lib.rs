//! Readers for motion-capture recordings and joint logs, and the installer of public data sets.
//!
//! [`read`] and [`read_log`] tell a file's format from its content. What they give is on the file's
//! own clock. Poses are in SI units, with a count of the samples that were left out and why.

mod arrays;
mod bag;
mod c3d;
mod dataset;
mod field;
mod flips;
mod joint_log;
mod joint_signals;
mod lerobot;
mod mapping;
mod markers;
mod options;
mod reading;
mod recording;
mod source;
mod text;
mod track;
mod units;
mod write;
mod zeros;

pub use dataset::{DataFile, Dataset, Status, data_dir};
pub use field::Field;
pub use joint_log::JointLog;
pub use joint_signals::JointSignals;
pub use mapping::{ColumnMap, Mapping};
pub use options::{AngleUnit, Euler, Format, LengthUnit, ReadOptions, UpAxis};
pub use reading::{checksum, episodes, is_whole, read, read_bodies, read_log};
pub use recording::{Recording, TrackedBody, inspect};
pub use write::{write_command_log, write_joint_log, write_tum};
