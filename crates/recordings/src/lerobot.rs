//! LeRobot data sets of versions 2 and 3, as they are on disk. A file may hold many episodes, so an
//! episode goes by a path that need not exist: the data set's folder, then `episode_000012`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use realgap_model::{Error, Quantity, Result};
use serde_json::Value as Json;

use crate::arrays::{self, Table};
use crate::{ColumnMap, Field, JointLog, ReadOptions};

const INFO: &str = "meta/info.json";
const EPISODE: &str = "episode_index";

pub fn is_folder(path: &Path) -> bool {
    path.join(INFO).is_file()
}

/// The folder and the number of the episode that a path stands for.
pub fn episode_at(path: &Path) -> Option<(&Path, u64)> {
    let number = path.file_name()?.to_str()?.strip_prefix("episode_")?.parse().ok()?;
    Some((path.parent().filter(|own| is_folder(own))?, number))
}

/// In version 2, a file is named after its one episode.
fn number_in_name(file: &Path) -> Option<u64> {
    file.file_stem()?.to_str()?.strip_prefix("episode_")?.parse().ok()
}

fn data_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let pattern = format!("{}/data/**/*.parquet", glob::Pattern::escape(&folder.to_string_lossy()));
    let files = Vec::from_iter(glob::glob(&pattern).into_iter().flatten().flatten());
    if files.is_empty() {
        Err(Error::in_file(folder, "this LeRobot data set has no Parquet file in `data`"))
    } else {
        Ok(files)
    }
}

/// The episode of each row of a file.
fn numbers(file: &Path) -> Result<Vec<u64>> {
    let table = arrays::parquet::read(file, &|name| name == EPISODE, 0..usize::MAX)
        .map_err(|cause| Error::in_file(file, cause))?;
    let column = table
        .columns
        .first()
        .ok_or_else(|| Error::in_file(file, format!("it has no `{EPISODE}`")))?;
    Ok(column.iter().map(|own| own as u64).collect())
}

/// The path of each episode, in order.
pub fn episodes(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut all = BTreeSet::new();
    for file in data_files(folder)? {
        all.extend(number_in_name(&file).map_or_else(|| numbers(&file), |own| Ok(vec![own]))?);
    }
    Ok(all.into_iter().map(|own| folder.join(format!("episode_{own:06}"))).collect())
}

fn episode_table(folder: &Path, episode: u64) -> Result<Table> {
    for file in data_files(folder)?
        .iter()
        .filter(|own| number_in_name(own).is_none_or(|own| own == episode))
    {
        let numbers = numbers(file)?;
        let Some(first) = numbers.iter().position(|&own| own == episode) else { continue };
        let rows =
            first..first + numbers[first..].iter().take_while(|&&own| own == episode).count();
        return arrays::parquet::read(file, &|name| !name.contains("image"), rows)
            .map_err(|cause| Error::in_file(file, cause));
    }
    Err(Error::in_file(folder, format!("it has no episode {episode}")))
}

/// The names of a feature's entries, which are a list, or a list within a list or an object.
fn names(described: &Json) -> Vec<&str> {
    match described {
        Json::String(name) => vec![name],
        Json::Array(items) => items.iter().flat_map(names).collect(),
        Json::Object(groups) if groups.len() == 1 => groups.values().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

/// The heading of an entry such as `elbow_flex.pos` or `main_elbow_flex`, if its feature is about joints.
fn heading(feature: &str, entry: &str) -> Option<String> {
    let usual = match feature {
        "observation.state" | "action" => Quantity::Position,
        "observation.velocity" => Quantity::Velocity,
        "observation.effort" => Quantity::Effort,
        _ => return None,
    };
    let stated =
        entry.rsplit_once('.').and_then(|(joint, word)| Some((joint, Field::spelled(word)?)));
    let (joint, quantity) = match stated {
        Some((joint, Field::Measured(quantity))) => (joint, quantity),
        _ => (entry.strip_prefix("main_").unwrap_or(entry), usual),
    };
    let field =
        if feature == "action" { Field::Commanded(quantity) } else { Field::Measured(quantity) };
    Some(format!("{joint}.{field}"))
}

/// One episode. A named entry is there twice: as `JOINT.position` or the like, and as `action[2]`.
pub fn read_log(
    folder: &Path,
    episode: u64,
    options: &ReadOptions,
    map: &ColumnMap,
) -> Result<JointLog> {
    let place = folder.join(INFO);
    let text = std::fs::read(&place).map_err(|cause| Error::in_file(&place, cause))?;
    let info: Json =
        serde_json::from_slice(&text).map_err(|cause| Error::in_file(&place, cause))?;
    let fault = |cause: String| Error::in_file(folder, format!("episode {episode}: {cause}"));
    let mut log = arrays::log_of(episode_table(folder, episode)?, options, map).map_err(fault)?;
    for (feature, described) in info["features"].as_object().into_iter().flatten() {
        let entries = names(&described["names"]);
        let is_own = |heading: &str| {
            heading
                .strip_prefix(feature)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
        };
        let columns = Vec::from_iter(
            log.columns.iter().filter(|own| is_own(&own.0)).map(|own| own.1.clone()),
        );
        if entries.len() == columns.len() {
            let named = entries
                .iter()
                .zip(columns)
                .filter_map(|(entry, column)| Some((heading(feature, entry)?, column)));
            log.columns.splice(0..0, named);
        }
    }
    Ok(JointLog { needs_units: true, ..log })
}
