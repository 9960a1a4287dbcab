//! Makes servos stable at any gain, and stands in for them in engines that have none.
//!
//! A spring that is evaluated at the start of a step is stable only while x = k dt² / I is below 4,
//! with I the inertia that its joint feels. Evaluating it a fraction θ into the step is the same as
//! adding the damping θ k dt, and is stable at any gain for θ ≥ ½. So θ grows from 0 to 1 with x: a
//! soft servo gets no damping that it does not have, and a stiff one is implicit.

use realgap_model::{Error, Feedback, MassMatrix, Result, Scene};

use crate::control::ControlLaw;

use crate::experiment::Experiment;

/// θ is ½ where x is the inverse of this. The margin allows for poses in which a joint feels less.
const STIFFNESS_MARGIN: f64 = 10.0;
/// A servo that is applied explicitly is sound while k dt² / I and d dt / I are below this.
const MAX_EXPLICIT_RATIO: f64 = 0.5;

/// Adds to each servo of `scene` the damping that it needs to be stable, if it does not have it.
/// A model's own actuators stay as they are. For an engine that has no servos,
/// refuses one that is too stiff to be applied explicitly.
pub(crate) fn stabilise(
    scene: &mut Scene,
    experiment: &Experiment,
    is_explicit: bool,
) -> Result<()> {
    let is_as_in_model =
        matches!(experiment.control.as_ref().map(|own| &own.law), Some(ControlLaw::Model { .. }));
    if is_as_in_model && !is_explicit {
        return Ok(());
    }
    let (dt, masses) = (experiment.dt, MassMatrix::new(&experiment.scene, &experiment.start));
    for (&motor, servo) in &mut scene.servos {
        let body = scene.motors[motor].body;
        let (joint, mobility) = (&scene.bodies[body].joint, masses.joint_mobility(body));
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
