//! Summary figures of a scenario's recordings, which stand in for them until they are installed.

use std::path::Path;

use nalgebra::Quaternion;
use realgap_model::{Error, Pose, Result, Rotation, Vector};
use realgap_scenarios::{Align, Library, Scenario};
use serde::{Deserialize, Serialize};

use crate::repeats::{Repeats, Scatter};
use crate::{Selection, Study, Truth};

/// Checkpoints a second.
pub const RATE: f64 = 2.0;

/// One body at one time, over some runs. Lengths are in m and angles in rad.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    align: String,
    selection: String,
    runs: usize,
    body: String,
    time: f64,
    x: f64,
    y: f64,
    z: f64,
    qw: f64,
    qx: f64,
    qy: f64,
    qz: f64,
    sd_x: f64,
    sd_y: f64,
    sd_z: f64,
    sd_angle: f64,
    floor: f64,
    floor_angle: f64,
}

/// Works out a scenario's checkpoint figures, for each alignment and selection of runs, as CSV.
pub fn checkpoints_csv(scenario: &Scenario, library: &Library) -> Result<String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let failed = |cause: csv::Error| Error::Failure(cause.to_string());
    for align in [Align::Onset, Align::None] {
        for study in Study::load_each(scenario, library, Some(align), Selection::ALL, 0)?
            .into_iter()
            .flatten()
        {
            study.require_recordings()?;
            let Truth::Repeats(repeats) = &study.truth else {
                return Err(Error::Input("only repeats of one protocol have checkpoints".into()));
            };
            let every = ((study.reference.rate_hz / RATE).round() as usize).max(1);
            for (track, body) in scenario.tracks.iter().enumerate() {
                for sample in (0..repeats.times.len()).step_by(every) {
                    let (Some(pose), Some(scatter)) =
                        (repeats.mean[track][sample], repeats.scatter[track][sample])
                    else {
                        continue;
                    };
                    let round = |x: f64| (x * 1e5).round() / 1e5 + 0.0;
                    let [x, y, z] = pose.translation.vector.map(round).into();
                    let [qx, qy, qz, qw] = pose.rotation.coords.map(round).into();
                    let [sd_x, sd_y, sd_z] = scatter.position.map(round).into();
                    let [sd_angle, floor, floor_angle] =
                        [scatter.angle, scatter.floor.0, scatter.floor.1].map(round);
                    let (align, selection) =
                        (study.reference.align.clone(), study.reference.selection.clone());
                    let (runs, body, time) =
                        (repeats.runs.len(), body.name.clone(), repeats.times[sample]);
                    let row = Checkpoint {
                        align,
                        selection,
                        runs,
                        body,
                        time,
                        x,
                        y,
                        z,
                        qw,
                        qx,
                        qy,
                        qz,
                        sd_x,
                        sd_y,
                        sd_z,
                        sd_angle,
                        floor,
                        floor_angle,
                    };
                    csv.serialize(row).map_err(failed)?;
                }
            }
        }
    }
    csv.flush().map_err(|cause| failed(cause.into()))?;
    Ok(String::from_utf8_lossy(csv.get_ref()).into_owned())
}

/// The built-in figures of this name for one alignment and selection, and how many runs they sum up.
pub fn load(
    name: &str,
    scenario: &Scenario,
    library: &Library,
    align: &str,
    selection: &str,
) -> Result<(Repeats, usize)> {
    let path = format!("mocap_data/checkpoints/{name}.csv");
    let rows = csv::Reader::from_reader(library.text(&path)?.as_bytes()).into_deserialize();
    let mut rows: Vec<Checkpoint> =
        rows.collect::<Result<_, _>>().map_err(|cause| Error::in_file(Path::new(&path), cause))?;
    rows.retain(|row| row.align == align && row.selection == selection);
    let (mut times, mut mean, mut scatter) = (Vec::new(), Vec::new(), Vec::new());
    for track in &scenario.tracks {
        let of_body: Vec<_> = rows.iter().filter(|row| row.body == track.name).collect();
        if of_body.is_empty() {
            return Err(Error::unknown(
                "body among the checkpoints",
                &track.name,
                rows.iter().map(|row| &row.body),
            ));
        }
        times = of_body.iter().map(|row| row.time).collect();
        mean.push(Vec::from_iter(of_body.iter().map(|row| {
            let turn = Rotation::new_normalize(Quaternion::new(row.qw, row.qx, row.qy, row.qz));
            Some(Pose::from_parts([row.x, row.y, row.z].into(), turn))
        })));
        scatter.push(Vec::from_iter(of_body.iter().map(|row| {
            let position = Vector::new(row.sd_x, row.sd_y, row.sd_z);
            Some(Scatter { position, angle: row.sd_angle, floor: (row.floor, row.floor_angle) })
        })));
    }
    Ok((Repeats::from_figures(times, mean, scatter), rows[0].runs))
}
