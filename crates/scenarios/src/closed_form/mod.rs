//! Exact motions of simple scenes, worked out from the scene itself so that they follow `--set`.

mod flight;
mod motion;
mod on_plane;
mod pendulum;
mod push;

use realgap_model::{Error, JointState, Result, State, Vector, require};
use realgap_rollout::Experiment;

use crate::reference_file::Formula;
use flight::spin;
use motion::{Motion, TOUCHING};
use on_plane::OnPlane;
use pendulum::pendulum;
use push::Pusher;

/// A rolling body's clearance goes by a polygon. Within this of the floor, in m, it is still on it.
const BORNE: f64 = 1e-3;
/// At how many times an exact motion is checked for running into something.
const CLEARANCE_CHECKS: usize = 100;

/// The exact motion of an experiment.
pub struct ClosedForm {
    start: State,
    body: usize,
    motion: Motion,
    pusher: Option<Pusher>,
}

impl ClosedForm {
    /// Refuses an experiment that the law does not describe.
    pub fn new(formula: Formula, experiment: &Experiment) -> Result<Self> {
        let tracked = experiment.tracked[0];
        let body = experiment.scene.carrier(tracked).0.unwrap_or(tracked);
        let mut pusher = None;
        let motion = match (formula, experiment.start[body]) {
            (Formula::Rest, start) => Ok(Box::new(move |_| start) as Motion),
            (Formula::Pendulum, JointState::Axis { position, .. }) => {
                pendulum(experiment, body, position)
            }
            (Formula::Spin, JointState::Free(start)) => spin(experiment, body, start),
            (Formula::Push, JointState::Free(start)) => Pusher::new(experiment)
                .and_then(|rod| pusher.insert(rod).push(experiment, body, start)),
            (Formula::Slide | Formula::Roll | Formula::Bounce, JointState::Free(start)) => {
                OnPlane::new(experiment, body, start).and_then(|scene| match formula {
                    Formula::Slide => {
                        scene.require_upright(experiment, body).and_then(|_| scene.slide())
                    }
                    Formula::Roll => scene.roll(),
                    _ => scene.bounce(),
                })
            }
            _ => Err(Error::Input("the first track has the wrong kind of joint".into())),
        };
        let exact =
            motion.map(|motion| Self { start: experiment.start.clone(), body, motion, pusher });
        exact
            .and_then(|exact| exact.check_surroundings(formula, experiment).map(|()| exact))
            .map_err(|error| error.within("its closed form does not hold"))
    }

    /// Refuses a motion that runs into anything, and other bodies that would not stay still.
    fn check_surroundings(&self, formula: Formula, experiment: &Experiment) -> Result<()> {
        let (scene, start) = (&experiment.scene, experiment.scene.motions(&self.start));
        let name = |body: usize| &scene.bodies[body].name;
        for (body, joint) in self.start.iter().enumerate().filter(|_| formula == Formula::Rest) {
            let JointState::Free(motion) = joint else { continue };
            let is_still = motion.linear.norm() + motion.angular.norm() == 0.0;
            let is_held = scene.clearance(body, &start).is_some_and(|(_, gap)| gap < TOUCHING);
            let rests = is_still && (is_held || scene.gravity == Vector::zeros());
            require(rests, format!("`{}` must start at rest, on something", name(body)))?;
        }
        let looks = if formula == Formula::Rest { 0 } else { CLEARANCE_CHECKS };
        for time in (0..=looks).map(|k| experiment.duration * k as f64 / CLEARANCE_CHECKS as f64) {
            let state = self.state_at(time);
            let nearest = scene.clearance(self.body, &scene.motions(&state));
            if let Some((other, _)) =
                nearest.filter(|(_, gap)| formula != Formula::Rest && *gap < -TOUCHING)
            {
                let (body, other) = (name(self.body), name(other));
                return Err(Error::Input(format!("`{body}` is inside `{other}` at {time:.2} s")));
            }
            let is_borne = nearest.is_some_and(|(_, gap)| gap < BORNE);
            require(
                is_borne || !matches!(formula, Formula::Slide | Formula::Roll),
                format!("`{}` leaves the floor at {time:.2} s", name(self.body)),
            )?;
            let (limits, (position, _)) =
                (scene.bodies[self.body].joint.limits, state[self.body].axis());
            require(
                limits.is_none_or(|[low, high]| (low..=high).contains(&position)),
                format!("the joint is beyond its limits at {time:.2} s"),
            )?;
        }
        Ok(())
    }

    /// The state at a time, in s.
    pub fn state_at(&self, time: f64) -> State {
        let mut state = self.start.clone();
        state[self.body] = (self.motion)(time);
        if let Some(pusher) = &self.pusher {
            pusher.advance(&mut state, time);
        }
        state
    }
}
