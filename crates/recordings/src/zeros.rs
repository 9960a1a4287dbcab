//! Lost frames written as zeros: some trackers give the origin, unturned, when they lose a body.

use realgap_model::{Trajectory, Vector};

/// A step to or from the origin is a jump if it is this many times the step beside it.
const JUMP_RATIO: f64 = 10.0;
/// A jump is also longer than this, in m.
const MIN_JUMP: f64 = 0.01;

/// The ascending indices of samples that are exactly at the origin, unturned, and that the body
/// jumps to and from. A body that starts there or passes through keeps its samples.
pub fn find(trajectory: &Trajectory) -> Vec<usize> {
    let (poses, times) = (&trajectory.poses, &trajectory.times);
    let place = |sample: usize| poses[sample].translation.vector;
    let is_zero = |sample: usize| {
        place(sample) == Vector::zeros() && poses[sample].rotation.imag() == Vector::zeros()
    };
    // Whether the step between `zero` and its `neighbour` is a jump, judged by the one `beyond`.
    let jumps = |zero: usize, neighbour: usize, beyond: Option<usize>| {
        let speed = |a: usize, b: usize| (place(a) - place(b)).norm() / (times[a] - times[b]).abs();
        let beyond = beyond.filter(|&sample| sample < poses.len());
        place(neighbour).norm() > MIN_JUMP
            && beyond.is_some_and(|beyond| {
                is_zero(beyond) || speed(zero, neighbour) > JUMP_RATIO * speed(neighbour, beyond)
            })
    };
    let (mut lost, mut first) = (Vec::new(), 0);
    while let Some(start) = (first..poses.len()).find(|&sample| is_zero(sample)) {
        let end = (start..poses.len()).find(|&sample| !is_zero(sample)).unwrap_or(poses.len());
        let before = (start > 0).then(|| jumps(start, start - 1, start.checked_sub(2)));
        let after = (end < poses.len()).then(|| jumps(end - 1, end, Some(end + 1)));
        if before == Some(true) || after == Some(true) {
            lost.extend(start..end);
        }
        first = end;
    }
    lost
}
