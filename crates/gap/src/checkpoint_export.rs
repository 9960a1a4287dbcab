//! Works out the checkpoint figures that are shipped in place of recordings.

use realgap_model::{Error, Result};
use realgap_results::Selection;
use realgap_scenarios::{Align, Library, Scenario};

use crate::checkpoints::{Checkpoint, RATE};
use crate::residual::Sample;
use crate::study::{Study, Truth};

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
                for sample in (0..repeats.mean.channels[track].len()).step_by(every) {
                    let (Some(pose), Some(scatter)) = (
                        repeats.mean.channels[track].get(sample).and_then(Sample::pose),
                        repeats.scatter[track].get(sample).copied().flatten(),
                    ) else {
                        continue;
                    };
                    let round = |x: f64| (x * 1e5).round() / 1e5 + 0.0;
                    let [x, y, z] = pose.translation.vector.map(round).into();
                    let [qx, qy, qz, qw] = pose.rotation.coords.map(round).into();
                    let [sd_x, sd_y, sd_z] = scatter.position.map(round).into();
                    let [sd_angle, floor, floor_angle] =
                        [scatter.angle, scatter.floor.0, scatter.floor.1].map(round);
                    let (align, selection) =
                        (study.reference.align.clone(), study.reference.selection);
                    let (runs, body, time) = (
                        repeats.runs.len(),
                        body.name.clone(),
                        repeats.mean.channels[track].time(sample),
                    );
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
