//! Fits a thrown body's start to all the frames before it lands.
//!
//! How it turns and how its joints swing does not depend on gravity. So those are fitted by simulating
//! it without any, and the fall is then a straight fit to what is left.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use realgap_engines::{Simulation, Steps, World, native_engines};
use realgap_model::{BodyMotion, JointState, Pose, Rotation, State, Value, Values, Vector};
use realgap_rollout::Experiment;

use crate::episode::Episode;
use crate::start::{Flight, LINE_FRAMES, StartRules};

/// It is in flight while it is further from all else than it moves in this many frames.
const CLEAR_FRAMES: f64 = 2.0;
/// Gauss–Newton steps. The start is near, and the flight is short.
const PASSES: usize = 4;
const NUDGE: f64 = 1e-6;

/// One for each episode, or none at all.
pub(crate) type Flights = Arc<[Option<Flight>]>;

/// `None` unless one loose body with a measured orientation and no motor flies for over five frames.
pub(crate) fn fit_flight(
    episode: &Episode,
    experiment: &Experiment,
    rules: StartRules,
) -> Option<Flight> {
    let ([track], body) = (&episode.tracks[..], *experiment.tracked.first()?) else { return None };
    let root = experiment.scene.free_root(body).filter(|_| {
        track.has_orientation && experiment.scene.motors.is_empty() && !rules.at_rest
    })?;
    let (channel, interval) = (&episode.channels[0], 1.0 / episode.rate_hz);
    let airborne = |frame: usize| {
        let (time, pose) = (channel.time(frame), channel.get(frame)?.pose()?);
        let is_on_grid = (time - episode.span[0] - frame as f64 * interval).abs() < 0.1 * interval;
        let (scene, state) = (
            &experiment.scene,
            episode.can_start_at(frame).then(|| {
                episode.state_at(time, experiment, StartRules { frames: 1, ..rules }, None)
            })?,
        );
        let motions = scene.motions(&state);
        let links = (0..state.len()).filter(|&own| scene.free_root(own) == Some(root));
        let mut gaps = links.filter_map(|own| scene.clearance(own, &motions));
        let is_clear =
            gaps.all(|(_, gap)| gap > CLEAR_FRAMES * interval * motions[body].linear.norm());
        (is_on_grid && is_clear).then_some((pose, state))
    };
    let frames = Vec::from_iter((0..rules.frames.min(channel.len())).map_while(airborne));
    if frames.len() <= LINE_FRAMES {
        return None;
    }
    let is_logged = |own: &(usize, _)| {
        episode.log.as_ref().is_some_and(|log| log.motion::<1>(own.0, episode.span[0]).is_some())
    };
    let joints =
        experiment.joints.iter().enumerate().filter(is_logged).map(|own| own.1.body).collect();
    let mut flyer =
        Flyer { simulation: weightless(experiment, interval)?, experiment, frames, root, joints };
    let mut start = episode.state_at(episode.span[0], experiment, rules, None);
    for _ in 0..PASSES {
        start = flyer.improve(&start)?;
    }
    let poses = flyer.fly(&start)?.0;
    let misses = poses.iter().zip(&flyer.frames).enumerate().map(|(frame, (own, (seen, _)))| {
        (frame as f64 * interval, seen.translation.vector - own.translation.vector)
    });
    let motion = experiment.scene.motions(&start)[body];
    let at_marker = motion.velocity_at(
        &(motion.world_from_body * experiment.body_from_markers[0]).translation.vector,
    );
    let [linear, angular] =
        [at_marker, motion.angular].map(|own| experiment.mocap_from_world * own);
    Some(Flight {
        marker: BodyMotion { world_from_body: poses[0], linear, angular },
        misses: misses.collect(),
        joints: start,
    })
}

/// The scene without gravity and contact, in steps of a frame by the Runge–Kutta method.
fn weightless(experiment: &Experiment, dt: f64) -> Option<Box<dyn Simulation>> {
    let mut scene = experiment.scene.clone();
    (scene.gravity, scene.material.restitution) = (Vector::zeros(), 0.0);
    scene.pair_materials.clear();
    scene.shape_pairs.clear();
    scene.bodies.iter_mut().for_each(|body| body.colliders.clear());
    let values = Values::from([("integrator".into(), Value::parse("rk4"))]);
    let engine = native_engines().into_iter().find(|own| own.name() == "compliant")?;
    engine.build(&[World { scene: &scene, dt, values: &values, tracked: &[] }]).ok()
}

struct Flyer<'a> {
    simulation: Box<dyn Simulation>,
    experiment: &'a Experiment,
    /// The recorded pose and the measured state in each frame.
    frames: Vec<(Pose, State)>,
    root: usize,
    /// The bodies whose joints were logged.
    joints: Vec<usize>,
}

impl Flyer<'_> {
    /// The track's pose in each frame, and the errors of its orientation and of the joints.
    fn fly(&mut self, start: &State) -> Option<(Vec<Pose>, DVector<f64>)> {
        let (Experiment { scene, tracked, .. }, mut poses, mut errors) =
            (self.experiment, Vec::new(), Vec::new());
        self.simulation.reset(&[start]).ok()?;
        for (seen, measured) in &self.frames {
            let state = self.simulation.state(0).ok()?;
            let pose =
                self.experiment.as_recorded(0, &scene.motions(&state)[tracked[0]].world_from_body);
            errors.extend((pose.rotation / seen.rotation).scaled_axis().iter());
            errors.extend(
                self.joints.iter().map(|&own| state[own].axis().0 - measured[own].axis().0),
            );
            poses.push(pose);
            self.simulation
                .advance(&Steps { count: 1, commands: &[], report_after: &[] }, &mut Vec::new())
                .ok()?;
        }
        errors.iter().all(|own: &f64| own.is_finite()).then(|| (poses, errors.into()))
    }

    /// A start changed in its orientation, its spin, and each logged joint's position and velocity.
    fn changed(&self, start: &State, change: &DVector<f64>) -> State {
        let mut state = start.clone();
        if let JointState::Free(motion) = &mut state[self.root] {
            let turn = Rotation::from_scaled_axis(change.fixed_rows::<3>(0).into_owned());
            motion.world_from_body.append_rotation_wrt_center_mut(&turn);
            motion.angular += change.fixed_rows::<3>(3);
        }
        for (&body, own) in self.joints.iter().zip(change.as_slice()[6..].chunks(2)) {
            let (position, velocity) = state[body].axis();
            state[body] =
                JointState::Axis { position: position + own[0], velocity: velocity + own[1] };
        }
        state
    }

    fn improve(&mut self, start: &State) -> Option<State> {
        let (errors, unknowns) = (self.fly(start)?.1, 6 + 2 * self.joints.len());
        let mut slopes = DMatrix::zeros(errors.len(), unknowns);
        for unknown in 0..unknowns {
            let nudged = self.changed(
                start,
                &DVector::from_fn(unknowns, |k, _| NUDGE * f64::from(k == unknown)),
            );
            slopes.set_column(unknown, &((self.fly(&nudged)?.1 - &errors) / NUDGE));
        }
        Some(self.changed(start, &-slopes.svd(true, true).solve(&errors, 1e-9).ok()?))
    }
}
