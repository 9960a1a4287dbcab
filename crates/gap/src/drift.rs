//! Compares engines with each other, where there is nothing real to compare them with.

use realgap_model::Trajectory;
use realgap_results::{Drift, PARTED, Parting};
use realgap_rollout::JointFrames;

use crate::curves::{rounded, thinned};

/// One engine's simulation.
pub(crate) struct Simulation<'a> {
    pub engine: &'a str,
    pub paths: &'a [Trajectory],
    pub joints: Option<&'a JointFrames>,
}

/// At each time, the one of `count` things whose `distance` is largest, and that distance.
fn furthest(
    times: &[f64],
    count: usize,
    distance: impl Fn(usize, usize) -> f64,
) -> Vec<(f64, usize, f64)> {
    let at = |(frame, &time): (usize, &f64)| {
        let distances = (0..count).map(|own| (time, own, 1e3 * distance(frame, own)));
        distances.max_by(|a, b| a.2.total_cmp(&b.2))
    };
    times.iter().enumerate().filter_map(at).collect()
}

fn first_to_part(curve: &[(f64, usize, f64)], names: &[&String]) -> Option<Parting> {
    let &(time, own, _) = curve.iter().find(|own| own.2 > PARTED)?;
    Some(Parting { name: names[own].clone(), time: rounded(time) })
}

/// The drift between each two simulations, which have the same step size and so the same times.
pub(crate) fn drifts(
    mut all: Vec<Simulation>,
    bodies: &[&String],
    joints: &[&String],
) -> Vec<Drift> {
    all.sort_by_key(|own| own.engine != "mujoco");
    let between = |a: &Simulation, b: &Simulation| {
        let times = Some(&a.paths.first()?.times)
            .filter(|&own| Some(own) == b.paths.first().map(|path| &path.times))?;
        let of_bodies = furthest(times, bodies.len(), |frame, body| {
            let [a, b] = [a, b].map(|own| own.paths[body].poses[frame].translation.vector);
            (a - b).norm()
        });
        let of_joints = a.joints.zip(b.joints).map(|(a, b)| {
            furthest(&a.times, joints.len(), |frame, joint| {
                (a.frame(frame)[joint][0] - b.frame(frame)[joint][0]).abs()
            })
        });
        let &(_, body, largest_mm) = of_bodies.iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some(Drift {
            engines: [a.engine, b.engine].map(String::from),
            largest_mm,
            furthest_body: bodies[body].clone(),
            first_body: first_to_part(&of_bodies, bodies),
            first_joint: of_joints.and_then(|own| first_to_part(&own, joints)),
            curve: thinned(of_bodies.iter())
                .iter()
                .map(|own| [own.0, own.2].map(rounded))
                .collect(),
        })
    };
    let pairs =
        all.iter().enumerate().flat_map(|(rank, a)| all[rank + 1..].iter().map(move |b| (a, b)));
    pairs.filter_map(|(a, b)| between(a, b)).collect()
}
