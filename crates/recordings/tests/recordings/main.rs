//! The readers and the installer, tested through their public interface.

mod arrays;
mod bags;
mod damage;
mod datasets;
mod formats;
mod joint_logs;
mod markers;
mod real_files;
mod tables;
mod tracking;

use std::path::{Path, PathBuf};

use realgap_model::{Quantity, Result};
use realgap_recordings::{ColumnMap, JointLog, ReadOptions, Recording, read, read_log};

/// All the pose fixtures hold one motion. At 100 Hz, frame k is at (0.1 + 0.01 k, 0.2, 0.3) m with
/// the quaternion w = 0.8, z = 0.6. Frame 2 is lost where the format can say so.
const POSE_FIXTURES: [&str; 8] = [
    "qualisys.tsv",
    "motive.csv",
    "vicon.csv",
    "tum.txt",
    "euroc.csv",
    "kitti.txt",
    "rostopic.csv",
    "table.csv",
];

fn fixture(name: &str) -> String {
    String::from_utf8(binary_fixture(name)).unwrap()
}

/// Written by rosbags, ezc3d and pyarrow, with made-up numbers.
const BINARY_FIXTURES: [&str; 4] = ["topics.bag", "pose.db3", "markers.c3d", "table.parquet"];

fn binary_fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

/// Calls `reader` on a file named `take` with this content.
fn with_file<T>(content: impl AsRef<[u8]>, reader: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take");
    std::fs::write(&path, content).unwrap();
    reader(&path)
}

/// Reads `content` with options written as in a scenario file.
fn read_with(content: impl AsRef<[u8]>, options: &str) -> Result<Recording> {
    let options: ReadOptions = toml::from_str(options).unwrap();
    with_file(content, |path| read(path, &options))
}

fn read_joint_log(path: &Path) -> Result<JointLog> {
    read_log(path, &ReadOptions::default(), &ColumnMap::default())
}

/// One quantity of a joint, as a file of commands gives it.
fn command(log: &JointLog, joint: &str, quantity: Quantity) -> Result<Vec<f64>> {
    let signals = log.joints(&[vec![joint], vec!["other"]], &ColumnMap::default())?;
    Ok(log.command(&signals[0], joint, quantity, false)?.iter().collect())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
