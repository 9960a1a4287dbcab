//! How speed changes with threads, worlds, duration, joints and free bodies.

use std::time::Instant;

use realgap_engines::Engine;
use realgap_gap::{Candidate, Detail, Study};
use realgap_model::{Body, JointKind, Material, Pose, Progress, Result, Scene, Shape, Vector};
use realgap_results::Scaling;
use realgap_rollout::{Experiment, Job, roll_out};

use super::lap::{Lap, YARDSTICK, median, on_threads};

/// The engines whose scaling with the size of a scene is measured, if they are in the benchmark.
const SCALED: [&str; 3] = ["pgs", "rapier", YARDSTICK];

/// Bodies under gravity, with the last one tracked.
fn falling(bodies: Vec<Body>, duration: f64) -> Experiment {
    let (material, last) = (Material { friction: 0.3, restitution: 0.0 }, bodies.len() - 1);
    let scene = Scene { gravity: -Vector::z() * 9.81, bodies, material, ..Scene::default() };
    Experiment::new(scene, vec![last], duration)
}

/// A level chain that is let fall.
fn chain(joints: usize) -> Experiment {
    let link = |k: usize| {
        let hinge =
            JointKind::Revolute(if k.is_multiple_of(2) { Vector::y() } else { Vector::z() });
        let mut link = Body::solid(
            "link",
            Shape::Sphere { radius: 0.04 },
            0.5,
            hinge,
            Pose::translation(0.1, 0.01, 0.0),
            0,
        );
        (link.parent, link.joint.armature, link.inertia.centre.x) = (k.checked_sub(1), 0.05, 0.05);
        link
    };
    falling((0..joints).map(link).collect(), 0.5)
}

/// Tilted boxes that drop onto a floor, apart from each other.
fn boxes(count: usize) -> Experiment {
    let cube = |k: usize| {
        let at = Pose::new(
            Vector::new((k % 10) as f64 * 0.5, (k / 10) as f64 * 0.5, 0.1),
            Vector::new(0.3, 0.2, 0.1),
        );
        Body::solid(
            "box",
            Shape::Box { half_extents: Vector::repeat(0.05), rounding: 0.0 },
            0.5,
            JointKind::Free,
            at,
            k + 1,
        )
    };
    let floor = Body::solid("floor", Shape::Plane, 0.0, JointKind::Fixed, Pose::identity(), 0);
    falling([floor].into_iter().chain((0..count).map(cube)).collect(), 0.3)
}

fn alone(engine: &dyn Engine, experiment: &Experiment) -> Result<f64> {
    let rollout = roll_out(engine, &mut [Job::from(experiment)]).remove(0)?;
    Ok(Lap::of([&rollout].into_iter(), None).rate(engine.name()))
}

/// World-steps for each second on the clock, with building and sampling.
fn together(study: &Study, candidate: &Candidate, worlds: usize, threads: usize) -> Result<f64> {
    let setups = vec![study.setup(&candidate.values); worlds];
    on_threads(threads, || {
        let clock = Instant::now();
        let simulated = study
            .simulate(&*candidate.engine, &setups, Detail::Errors)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        Ok(Lap::of(simulated.iter().flat_map(|simulated| &simulated.rollouts), None).steps
            / clock.elapsed().as_secs_f64())
    })
}

/// Three rounds over the sizes, and the median for each. `None` if the engine refuses.
fn curve(
    axis: &str,
    engine: &dyn Engine,
    sizes: &[usize],
    rate: impl Fn(usize) -> Result<f64>,
) -> Option<Scaling> {
    let round = |_| sizes.iter().map(|&size| rate(size).ok()).collect();
    let rounds: Vec<Vec<f64>> = (0..3).map(round).collect::<Option<_>>()?;
    let point = |(k, &size): (usize, &usize)| {
        Some((size as f64, median(rounds.iter().map(|round| round[k]))?))
    };
    let points = sizes.iter().enumerate().filter_map(point).collect();
    Some(Scaling { axis: axis.into(), engine: engine.name().into(), points })
}

pub fn measure(lines: &[(&Study, Candidate)], progress: &dyn Progress) -> Result<Vec<Scaling>> {
    let mut curves = Vec::new();
    progress.begin("scaling", SCALED.len());
    for name in SCALED {
        let Some((study, candidate)) = lines.iter().find(|line| line.1.engine.name() == name)
        else {
            continue;
        };
        let engine = &*candidate.engine;
        if engine.lanes() > 1 && !study.reference.trials {
            let cores = rayon::current_num_threads();
            let threads: Vec<_> =
                (0..16).map(|power| 1 << power).filter(|&n| n < cores).chain([cores]).collect();
            curves.push(curve("threads", engine, &threads, |threads| {
                together(study, candidate, 128 * threads, threads)
            }));
            curves.push(curve("worlds", engine, &[8, 32, 128], |worlds| {
                together(study, candidate, worlds, 1)
            }));
            let lasting = |seconds| Experiment {
                duration: seconds as f64,
                ..study.experiment(&candidate.values)
            };
            curves.push(curve("duration (s)", engine, &[20, 60, 200], |seconds| {
                alone(engine, &lasting(seconds))
            }));
        }
        curves.push(curve("joints", engine, &[2, 6, 12, 30, 60], |joints| {
            alone(engine, &chain(joints))
        }));
        curves.push(curve("free bodies", engine, &[1, 3, 10, 30, 100], |count| {
            alone(engine, &boxes(count))
        }));
        progress.advance(1);
    }
    Ok(curves.into_iter().flatten().collect())
}
