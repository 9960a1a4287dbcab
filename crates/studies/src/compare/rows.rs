//! Turns paired paths into rows of results, without holding every error in memory.

use std::collections::BTreeMap;

use rayon::prelude::*;
use realgap_gap::{PoseTally, Residual, rounded, thinned};
use realgap_model::{Pose, pose_values};
use realgap_recordings::TrackedBody;
use realgap_results::{BodyReference, Row, ScenarioResult, Series, Status, stored_pose};

use super::frames::Frames;
use super::pairs::Paths;

/// One way of laying the simulated path on the real one.
pub struct Reading<'a> {
    pub name: &'static str,
    pub paths: Paths<'a>,
    pub frames: Frames,
}

/// Gives a scenario its body, its times and a row for each reading, of which one has pairs.
pub fn fill(scenario: &mut ScenarioResult, real: &TrackedBody, engine: &str, readings: &[Reading]) {
    let overlaps = readings.iter().map(|reading| reading.paths.overlap()).filter(|o| !o.is_empty());
    let covered = overlaps.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let (shown, path) = (thinned(covered.unwrap_or_default()), &real.trajectory);
    let mut rows: Vec<_> = readings.par_iter().map(|reading| reading.row(engine, &shown)).collect();
    // An error that rounding alone has lowered does not change the order.
    let rank = |row: &Row| row.error().map_or(u64::MAX, |error| (error * 1e6).round() as u64);
    rows.sort_by_key(|(row, _)| rank(row));
    let unpaired = rows[0].1.clone();
    for (row, own) in rows.iter_mut().filter(|(row, own)| row.note.is_none() && *own != unpaired) {
        let why = if own.is_empty() { "none".into() } else { reasons(own) };
        row.note = Some(format!("{} samples used; without a pair: {why}", row.scores[0].samples));
    }
    scenario.rows = rows.into_iter().map(|(row, _)| row).collect();
    scenario.times = shown.iter().map(|&sample| path.times[sample] - path.times[0]).collect();
    scenario.bodies = vec![BodyReference {
        name: real.name.clone(),
        width: None,
        floor_mm: None,
        floor_deg: None,
        left_out: real.left_out.clone().into_iter().chain(unpaired).collect(),
        poses: shown.iter().map(|&sample| Some(stored_pose(&path.poses[sample]))).collect(),
        spread: Vec::new(),
    }];
}

impl Reading<'_> {
    /// The root mean square distance at some of its pairs, in m; `None` if it has none.
    pub fn rms_distance(&self) -> Option<f64> {
        let pairs = self.paths.pairs_of(&self.paths.some_samples(5000));
        let squares = pairs.iter().map(|[real, own]| {
            Residual::of_poses(real, &self.frames.apply(own)).value.norm_squared()
        });
        (!pairs.is_empty()).then(|| (squares.sum::<f64>() / pairs.len() as f64).sqrt())
    }
    /// Its row, with curves at the `shown` real samples, and why any sample has no pair.
    fn row(&self, engine: &str, shown: &[usize]) -> (Row, BTreeMap<String, usize>) {
        let Self { paths, frames, .. } = self;
        let (mut series, mut tally) = (Series::default(), PoseTally::default());
        for sample in shown[0]..=shown[shown.len() - 1] {
            let pair = paths.pair(sample).map(|[real, simulated]| [real, frames.apply(&simulated)]);
            let residual = pair.map(|[real, seen]| Residual::of_poses(&real, &seen));
            residual.inspect(|own| tally.add(own));
            if shown[series.poses.len()] == sample {
                let angle =
                    residual.filter(|_| paths.have_orientation()).map(|own| own.turn.norm());
                series.poses.push(pair.map(|[_, seen]| stored_pose(&seen)));
                series.error_mm.push(residual.map(|own| rounded(own.value.norm() * 1e3)));
                series.error_deg.push(angle.map(|angle| rounded(angle.to_degrees())));
                series.accumulated_m.push(rounded(tally.accumulated()));
            }
        }
        let mut row = Row::new(engine, self.name);
        row.scores.extend(tally.score(paths.have_orientation()));
        let placed = [("frame", frames.world), ("marker", frames.marker)].into_iter();
        row.values.extend(placed.flat_map(|(prefix, pose)| {
            pose_values(&pose).map(|(key, value)| (format!("{prefix}.{key}"), value.into()))
        }));
        row.values.insert("clock.offset".into(), paths.offset.into());
        let compared = row.scores.first().map_or(0, |score| score.samples);
        if compared == 0 {
            (row.status, row.note) =
                (Status::Unsupported, Some("the clocks do not overlap".into()));
        } else {
            row.series = vec![series];
        }
        (row, paths.unpaired(compared))
    }
}

/// Counts with their reasons, such as `4 (dropout), 1 (repeated stamp)`.
pub fn reasons(counts: &BTreeMap<String, usize>) -> String {
    Vec::from_iter(counts.iter().map(|(reason, count)| format!("{count} ({reason})"))).join(", ")
}

/// A pose in words.
pub fn placed(pose: &Pose) -> String {
    let values = pose_values(pose).map(|(_, value)| value);
    let list = |values: &[f64], scale: f64| {
        let shown =
            values.iter().map(|value| format!("{}", (value * scale * 100.0).round() / 100.0 + 0.0));
        Vec::from_iter(shown).join(", ")
    };
    let (shift, turn) = (list(&values[..3], 1e3), list(&values[3..], 1_f64.to_degrees()));
    format!("at ({shift}) mm, with roll, pitch and yaw ({turn})°")
}
