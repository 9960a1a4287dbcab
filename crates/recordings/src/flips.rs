//! Tracking flips: a nearly symmetric marker set is matched the wrong way round, and the body
//! seems to turn about 180° in one frame without going anywhere.

use std::ops::Range;

use realgap_model::{Rotation, Trajectory};

/// In a longer step, in s, a real body could make half a turn.
const MAX_STEP: f64 = 0.04;
/// A flip turns further than this, in degrees.
const FLIP_ANGLE: f64 = 135.0;
/// A flip moves the body's origin less than this, in m.
const FLIP_SHIFT: f64 = 0.1;
/// A step that turns further than this, in degrees, and is no flip, is a sign of wild motion.
const WILD_ANGLE: f64 = 45.0;

/// The ascending indices of the flipped samples of a trajectory with this median `step`.
pub fn find(trajectory: &Trajectory, step: f64) -> Vec<usize> {
    let (mut flipped, mut start) = (Vec::new(), 0);
    if step <= MAX_STEP {
        for stretch in
            trajectory.times.chunk_by(|before, after| after - before <= trajectory.max_gap)
        {
            flipped
                .extend(in_stretch(trajectory, start..start + stretch.len()).into_iter().flatten());
            start += stretch.len();
        }
    }
    flipped
}

/// The flipped runs of a stretch with no long gap. The way round that holds longest is taken as
/// the true one.
fn in_stretch(trajectory: &Trajectory, stretch: Range<usize>) -> Vec<Range<usize>> {
    let poses = &trajectory.poses;
    let (mut jumps, mut wild) = (Vec::new(), 0);
    for index in stretch.start + 1..stretch.end {
        let (before, after) = (&poses[index - 1], &poses[index]);
        if differ_by(&before.rotation, &after.rotation, WILD_ANGLE) {
            let shift = (after.translation.vector - before.translation.vector).norm();
            if shift < FLIP_SHIFT && differ_by(&before.rotation, &after.rotation, FLIP_ANGLE) {
                jumps.push(index);
            } else {
                wild += 1;
            }
        }
    }
    // A body that tumbles, spins or explodes is a result, and all of it is kept.
    if jumps.is_empty() || 2 * jumps.len() > stretch.len() || (wild > 2 && 2 * wild > jumps.len()) {
        return Vec::new();
    }

    // Each way round is the turn of the body frame that undoes it, and its count of samples.
    let mut ways = vec![(Rotation::identity(), jumps[0] - stretch.start)];
    let mut runs = vec![(0, stretch.start..jumps[0])];
    for (number, &start) in jumps.iter().enumerate() {
        let undo =
            poses[start].rotation.inverse() * poses[start - 1].rotation * ways[runs[number].0].0;
        let way =
            ways.iter().position(|way| !differ_by(&way.0, &undo, 90.0)).unwrap_or_else(|| {
                ways.push((undo, 0));
                ways.len() - 1
            });
        let run = start..jumps.get(number + 1).copied().unwrap_or(stretch.end);
        ways[way].1 += run.len();
        runs.push((way, run));
    }
    let true_way = (0..ways.len()).rev().max_by_key(|&way| ways[way].1);
    runs.into_iter().filter(|run| Some(run.0) != true_way).map(|run| run.1).collect()
}

/// Whether two rotations are more than `degrees` apart: |a·b| = cos(angle / 2).
#[inline]
fn differ_by(a: &Rotation, b: &Rotation, degrees: f64) -> bool {
    a.coords.dot(&b.coords).abs() < (degrees.to_radians() / 2.0).cos()
}
