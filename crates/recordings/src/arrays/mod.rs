//! Files of arrays. Each format gives a [`Table`], from which poses and logs are read alike.

mod json;
mod numpy;
pub mod parquet;
mod pickle;
mod table;
mod torch;

use realgap_model::{Pose, Result, Vector};

use crate::joint_log::LogBuilder;
use crate::source::{Source, check_size};
use crate::text::{Clock, bodies};
use crate::track::{self, Rate, Track};
use crate::units::plain;
use crate::{ColumnMap, Format, JointLog, ReadOptions, Recording};
pub use table::{Element, Kind, Table};

/// What one unnamed array of 13 columns holds: the state of a free body.
const FREE_BODY: [&str; 13] =
    ["qw", "qx", "qy", "qz", "x", "y", "z", "spin_x", "spin_y", "spin_z", "vx", "vy", "vz"];
/// The headings of a body's velocity in the world frame, and of its spin in its own.
const VELOCITY: [[&str; 3]; 2] = [["vx", "vy", "vz"], ["spinx", "spiny", "spinz"]];

fn read_table(source: &Source, format: Format, options: &ReadOptions) -> Result<Table> {
    let reader = source.reader()?;
    let table = match format {
        Format::Pt => torch::read(reader),
        Format::Npz => numpy::read(reader),
        Format::Parquet => parquet::read(source.path, &|_| true, 0..usize::MAX),
        _ => json::read(reader),
    };
    let mut table = table.and_then(Table::finish).map_err(|cause| source.fault(cause))?;
    let (width, is_unnamed) = (table.headings.len(), table.headings[0] == "[0]");
    match &options.columns {
        Some(names) => {
            table.headings = ReadOptions::headings(names, &table.headings, width)
                .map_err(|cause| source.fault(cause))?
        }
        None if is_unnamed && width == FREE_BODY.len() => {
            table.headings = FREE_BODY.map(String::from).into()
        }
        None => {}
    }
    Ok(table)
}

/// The column of times, if there is one.
fn clock(table: &Table) -> Result<Option<Clock>, String> {
    Clock::find(&table.headings, |column| Some(table.columns[column].get(0)))
}

/// The time of a row: by the rate if one is given, else by the clock, else its number.
fn time_of(
    table: &Table,
    clock: Option<Clock>,
    rate: Option<f64>,
    row: usize,
) -> Result<f64, String> {
    let time = match (rate, clock) {
        (None, Some(clock)) => clock.of_numbers(|column| table.columns[column].get(row)),
        _ => row as f64 / rate.unwrap_or(1.0),
    };
    if time.is_finite() { Ok(time) } else { Err("the time is not a finite number".into()) }
}

pub fn read_poses(source: &Source, format: Format, options: &ReadOptions) -> Result<Recording> {
    let table = read_table(source, format, options)?;
    let names = Vec::from_iter(table.headings.iter().map(|heading| plain(heading)));
    let read = || {
        let bodies = bodies(&table.headings, options)
            .map_err(|cause| format!("{cause}; name its {} columns with `columns`", names.len()))?;
        check_size(bodies.len(), bodies.len() * table.rows())?;
        let (clock, mut tracks) = (clock(&table)?, Vec::new());
        for body in bodies {
            let prefix = if body.name == "1" { String::new() } else { plain(&body.name) };
            let find = |part: &&str| {
                names.iter().position(|name| name.strip_prefix(&prefix) == Some(part))
            };
            let velocity: Option<Vec<usize>> = VELOCITY.as_flattened().iter().map(find).collect();
            let (mut track, metres) = (Track::named(&body.name), options.metres(body.metres));
            for row in 0..table.rows() {
                let number = |column: usize| match table.columns[column].get(row) {
                    value if value.is_infinite() => {
                        Err("a value is not a finite number".to_owned())
                    }
                    value => Ok(value),
                };
                let mut add = || {
                    let (pose, known) = (body.pose(&number, metres)?, track.samples());
                    track.push(time_of(&table, clock, options.rate, row)?, pose)?;
                    if let (Some(Pose { rotation, .. }), Some(columns)) =
                        (pose.filter(|_| track.samples() > known), &velocity)
                    {
                        let values: Vec<f64> =
                            columns.iter().map(|&own| number(own)).collect::<Result<_, _>>()?;
                        let [linear, spin] =
                            [0, 3].map(|at| Vector::from_column_slice(&values[at..at + 3]));
                        track.velocities.push([linear * metres, rotation * spin]);
                    }
                    Ok(())
                };
                add().map_err(|cause: String| format!("frame {}: {cause}", row + 1))?;
            }
            tracks.push(track);
        }
        let rate =
            options.rate.map_or(clock.map_or(Rate::Unknown, |_| Rate::Measured), Rate::Stated);
        track::recording(format, rate, tracks)
    };
    read().map_err(|cause| source.fault(cause))
}

pub fn read_log(
    source: &Source,
    format: Format,
    options: &ReadOptions,
    map: &ColumnMap,
) -> Result<JointLog> {
    log_of(read_table(source, format, options)?, options, map).map_err(|cause| source.fault(cause))
}

pub fn log_of(
    mut table: Table,
    options: &ReadOptions,
    map: &ColumnMap,
) -> Result<JointLog, String> {
    map.head_time(&mut table.headings).map_err(|cause| cause.to_string())?;
    let clock = clock(&table)?;
    if table.columns.is_empty() || (clock.is_none() && options.rate.is_none()) {
        return Err("it has no times; name their array with --map time=NAME, or give --rate".into());
    }
    let is_kept =
        |&own: &usize| clock.is_none_or(|clock| !clock.has(own)) && !table.headings[own].is_empty();
    let kept = Vec::from_iter((0..table.columns.len()).filter(is_kept));
    let mut log = LogBuilder::with_columns(kept.iter().map(|&own| table.headings[own].clone()));
    for row in 0..table.rows() {
        let started =
            time_of(&table, clock, options.rate, row).and_then(|time| log.start_row(time));
        started.map_err(|cause| format!("row {}: {cause}", row + 1))?;
        kept.iter()
            .enumerate()
            .for_each(|(place, &own)| log.set(place, table.columns[own].get(row)));
    }
    log.constants = table.constants;
    Ok(log.finish())
}
