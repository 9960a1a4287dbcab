//! Picks the reader for a file or a folder.

use std::path::{Path, PathBuf};

use realgap_model::{Error, Result, checksum};

use crate::source::Source;
use crate::{
    ColumnMap, Format, JointLog, ReadOptions, Recording, arrays, bag, c3d, lerobot, markers, text,
};

/// Whether a folder is read as a whole, and not file by file: a ROS 2 bag or a LeRobot data set.
pub fn is_whole(folder: &Path) -> bool {
    bag::is_folder(folder) || lerobot::is_folder(folder)
}

/// A path for each episode of a LeRobot data set, which the readers take though no file has it. Any
/// other path stands for itself.
pub fn episodes(path: &Path) -> Result<Vec<PathBuf>> {
    if lerobot::is_folder(path) { lerobot::episodes(path) } else { Ok(vec![path.into()]) }
}

/// The SHA-256 of a file, or one that stands for the files of a folder or the numbers of an episode.
pub fn checksum(path: &Path) -> Result<String> {
    let of_file =
        |file: &Path| checksum::of_file(file).map_err(|cause| Error::in_file(file, cause));
    if lerobot::episode_at(path).is_some() || lerobot::is_folder(path) {
        let log = read_log(path, &ReadOptions::default(), &ColumnMap::default())?;
        let numbers =
            log.times.stamps.iter().copied().chain(log.columns.iter().flat_map(|own| own.1.iter()));
        Ok(checksum::of_bytes(Vec::from_iter(numbers.flat_map(f64::to_le_bytes))))
    } else if path.is_dir() {
        Ok(checksum::of_bytes(
            bag::files(path)?.iter().map(|own| of_file(own)).collect::<Result<String>>()?,
        ))
    } else {
        of_file(path)
    }
}

/// Reads the poses of every body in a recording.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Recording> {
    read_bodies(path, options, &[])
}

/// The same, but other bodies than those `wanted` may be skipped, to save memory.
pub fn read_bodies(path: &Path, options: &ReadOptions, wanted: &[&str]) -> Result<Recording> {
    options.check()?;
    let parts =
        |name: &&str| options.rigid_bodies.get(*name).cloned().unwrap_or(vec![(*name).into()]);
    let parts = Vec::from_iter(wanted.iter().flat_map(parts));
    let mut recording =
        read_own_bodies(path, options, &Vec::from_iter(parts.iter().map(String::as_str)))?;
    if recording.bodies.iter().all(|body| body.frames == 0) {
        return Err(Error::in_file(path, "it holds no poses"));
    }
    let mut rigid = Vec::new();
    for (name, names) in
        options.rigid_bodies.iter().filter(|own| wanted.is_empty() || wanted.contains(&&own.0[..]))
    {
        let place = format!("{}: rigid body `{name}`", path.display());
        rigid.push(
            markers::rigid_body(&recording, name, names).map_err(|error| error.within(place))?,
        );
    }
    recording.bodies.splice(0..0, rigid);
    if let Some(up) = options.up {
        recording.bodies.iter_mut().for_each(|body| body.turn(up.upright_from_file()));
    }
    Ok(recording)
}

fn read_own_bodies(path: &Path, options: &ReadOptions, wanted: &[&str]) -> Result<Recording> {
    if lerobot::episode_at(path).is_some() || lerobot::is_folder(path) {
        return Err(Error::in_file(path, "a LeRobot data set holds joint logs, and no poses"));
    } else if path.is_dir() {
        return bag::read_poses(path, options, wanted);
    }
    let source = Source::open(path)?;
    match options.format.or(source.format) {
        Some(Format::Mcap | Format::Bag | Format::Db3) => bag::read_poses(path, options, wanted),
        Some(Format::C3d) => c3d::read(&source, options),
        Some(format) if format.holds_arrays() => arrays::read_poses(&source, format, options),
        _ => text::read_poses(&source, options, wanted),
    }
}

impl JointLog {
    /// Whether several of its headings are parts of a pose, such as `x` and `qw`.
    pub fn names_poses(&self) -> bool {
        self.headings().filter(|heading| text::part(heading).is_some()).count() > 1
    }
}

/// Reads a log of numbers over time: a table, `rostopic echo -p` of a `JointState`, a bag, a file of
/// arrays, or one of the [`episodes`] of a LeRobot data set. `map` may name its time column.
pub fn read_log(path: &Path, options: &ReadOptions, map: &ColumnMap) -> Result<JointLog> {
    options.check()?;
    let log = if let Some((folder, episode)) = lerobot::episode_at(path) {
        lerobot::read_log(folder, episode, options, map)?
    } else if lerobot::is_folder(path) {
        return match &episodes(path)?[..] {
            [only] => read_log(only, options, map),
            _ => Err(Error::in_file(
                path,
                "it has many episodes; name one, as in FOLDER/episode_000000",
            )),
        };
    } else if path.is_dir() {
        bag::read_joints(path, options, map)?
    } else {
        let source = Source::open(path)?;
        match options.format.or(source.format) {
            Some(Format::Mcap | Format::Bag | Format::Db3) => bag::read_joints(path, options, map)?,
            Some(Format::C3d) => {
                return Err(source.fault("a C3D file holds markers, and no joints"));
            }
            Some(format) if format.holds_arrays() => {
                arrays::read_log(&source, format, options, map)?
            }
            _ => text::read_joints(&source, options, map)?,
        }
    };
    if log.times.is_empty() {
        return Err(Error::in_file(path, "it holds no joint values"));
    }
    Ok(JointLog { angles: options.angles, ..log })
}
