//! Makes servos stable at any gain, and stands in for them in engines that have none.
//!
//! A spring that is evaluated at the start of a step is stable only while x = k dt² / I is below 4,
//! with I the inertia that its joint feels. Evaluating it a fraction θ into the step is the same as
//! adding the damping θ k dt, and is stable at any gain for θ ≥ ½. So θ grows from 0 to 1 with x: a
//! soft servo gets no damping that it does not have, and a stiff one is implicit.

use nalgebra::DMatrix;
use realgap_engines::InverseDynamics;
use realgap_model::{Error, Feedback, JointState, Result, Scene, Vector};

use crate::experiment::Experiment;

/// θ is ½ where x is the inverse of this. The margin allows for poses in which a joint feels less.
const STIFFNESS_MARGIN: f64 = 10.0;
/// A servo that is applied explicitly is sound while k dt² / I and d dt / I are below this.
const MAX_EXPLICIT_RATIO: f64 = 0.5;

/// The inverse of the inertia that each body's joint feels at the start, with all others free.
fn mobilities(experiment: &Experiment) -> Vec<f64> {
    let scene = Scene { gravity: Vector::zeros(), ..experiment.scene.clone() };
    let mut state = scene.rest_state();
    let joints =
        Vec::from_iter((0..state.len()).filter(|&b| scene.bodies[b].joint.kind.has_axis()));
    for &body in &joints {
        state[body] = JointState::Axis { position: experiment.start[body].axis().0, velocity: 0.0 };
    }
    let mut inverse = InverseDynamics::new(&scene);
    let columns = joints.iter().flat_map(|&pushed| {
        let accelerations = Vec::from_iter((0..state.len()).map(|body| f64::from(body == pushed)));
        let efforts = inverse.efforts(&state, &accelerations);
        joints.iter().map(move |&body| efforts[body])
    });
    let mass = DMatrix::from_iterator(joints.len(), joints.len(), columns);
    let mut mobilities = vec![f64::INFINITY; state.len()];
    if let Some(inverse) = mass.cholesky().map(|factor| factor.inverse()) {
        joints.iter().enumerate().for_each(|(k, &body)| mobilities[body] = inverse[(k, k)]);
    }
    mobilities
}

/// Adds to each servo of `scene` the damping that it needs to be stable, if it does not have it.
/// For an engine that has no servos, refuses one that is too stiff to be applied explicitly.
pub(crate) fn stabilise(
    scene: &mut Scene,
    experiment: &Experiment,
    is_explicit: bool,
) -> Result<()> {
    let (dt, mobilities) = (experiment.dt, mobilities(experiment));
    for (&motor, servo) in &mut scene.servos {
        let body = scene.motors[motor].body;
        let (joint, mobility) = (&scene.bodies[body].joint, mobilities[body]);
        let ratio = servo.stiffness * dt * dt * mobility;
        let theta = 1.0 / (1.0 + 1.0 / (STIFFNESS_MARGIN * ratio));
        servo.damping = servo.damping.max(theta * servo.stiffness * dt - joint.damping);
        if is_explicit && ratio.max(servo.damping * dt * mobility) > MAX_EXPLICIT_RATIO {
            return Err(Error::Unsupported(format!(
                "the PD gains of `{}` at dt = {dt}, since it has no implicit servo; lower dt",
                joint.name
            )));
        }
    }
    Ok(())
}

/// A servo that is applied from outside an engine, as an effort for each step.
pub(crate) struct ExplicitServo {
    pub motor: usize,
    pub feedback: Feedback,
    /// The joint's velocity when the last step began.
    pub last_velocity: Option<f64>,
}

impl ExplicitServo {
    /// The effort for the next step. The velocity at its end is extrapolated from the last step.
    pub fn effort(&mut self, command: f64, (position, velocity): (f64, f64)) -> f64 {
        let at_end = 2.0 * velocity - self.last_velocity.replace(velocity).unwrap_or(velocity);
        command - self.feedback.stiffness * position - self.feedback.damping * at_end
    }
}
