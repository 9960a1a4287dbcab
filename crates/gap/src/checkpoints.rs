//! Summary figures of a scenario's recordings, which stand in for them until they are installed.

use std::path::Path;

use nalgebra::Quaternion;
use realgap_model::{Error, Pose, Result, Rotation, Vector};
use realgap_results::Selection;
use realgap_scenarios::{Library, Scenario};
use serde::{Deserialize, Serialize};

use crate::episode::Episode;
use crate::measured::Measured;
use crate::repeats::{Repeats, Scatter};

/// Checkpoints a second.
pub const RATE: f64 = 2.0;

/// One body at one time, over some runs. Lengths are in m and angles in rad.
#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    pub align: String,
    pub selection: Selection,
    pub runs: usize,
    pub body: String,
    pub time: f64,
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub qw: f64,
    pub qx: f64,
    pub qy: f64,
    pub qz: f64,
    pub sd_x: f64,
    pub sd_y: f64,
    pub sd_z: f64,
    pub sd_angle: f64,
    pub floor: f64,
    pub floor_angle: f64,
}

/// The built-in figures of this name for one alignment and selection, and how many runs they sum up.
pub fn load(
    name: &str,
    scenario: &Scenario,
    library: &Library,
    align: &str,
    selection: Selection,
) -> Result<(Repeats, usize)> {
    let path = format!("mocap_data/checkpoints/{name}.csv");
    let rows = csv::Reader::from_reader(library.text(&path)?.as_bytes()).into_deserialize();
    let mut rows: Vec<Checkpoint> =
        rows.collect::<Result<_, _>>().map_err(|cause| Error::in_file(Path::new(&path), cause))?;
    rows.retain(|row| row.align == align && row.selection == selection);
    let (mut mean, mut scatter) = (Vec::new(), Vec::new());
    for track in &scenario.tracks {
        let of_body: Vec<_> = rows.iter().filter(|row| row.body == track.name).collect();
        if of_body.is_empty() {
            return Err(Error::unknown(
                "body among the checkpoints",
                &track.name,
                rows.iter().map(|row| &row.body),
            ));
        }
        let times = of_body.iter().map(|row| row.time).collect();
        mean.push(Measured::of_poses(
            times,
            of_body.iter().map(|row| {
                let turn = Rotation::new_normalize(Quaternion::new(row.qw, row.qx, row.qy, row.qz));
                Some(Pose::from_parts([row.x, row.y, row.z].into(), turn))
            }),
        ));
        scatter.push(Vec::from_iter(of_body.iter().map(|row| {
            let position = Vector::new(row.sd_x, row.sd_y, row.sd_z);
            Some(Scatter { position, angle: row.sd_angle, floor: (row.floor, row.floor_angle) })
        })));
    }
    Ok((Repeats { mean: Episode::of_tracks(mean), runs: Vec::new(), scatter }, rows[0].runs))
}
