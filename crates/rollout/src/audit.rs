//! Watches every step of a rollout for breaches of rigid contact, the same way for each engine.

use realgap_engines::{Engine, Simulation};
use realgap_model::{BodyMotion, Contact, Result, Scene, Vector};

use crate::experiment::Experiment;
use crate::group::WorldGroup;
use crate::rollout::step_together;

/// A contact that slips faster than this, in m/s, is sliding.
const SLIDING: f64 = 0.01;

/// How far an engine strays from rigid Coulomb contact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Violations {
    /// The deepest overlap, in m.
    pub penetration: f64,
    /// The widest gap across which a sliding contact pushed, in m.
    pub lift: f64,
    /// The mean over steps of the largest residual of any contact, in m/s.
    pub residual: f64,
}

/// Rolls an experiment out step by step. Gives the energy at its end in J, and its violations if
/// the engine exposes its contacts.
pub fn audit(engine: &dyn Engine, experiment: &Experiment) -> Result<(f64, Option<Violations>)> {
    let (scene, mut found) = (&experiment.scene, Some(Violations::default()));
    let mut watch = |simulation: &mut dyn Simulation| {
        let (Some(contacts), Some(found)) = (simulation.contacts(0)?, &mut found) else {
            found = None;
            return Ok(());
        };
        let motions = scene.motions(&simulation.state(0)?);
        let mut worst: f64 = 0.0;
        for contact in &contacts {
            let velocity = relative_velocity(contact, &motions, experiment.dt);
            found.penetration = found.penetration.max(-contact.gap);
            if contact.impulse.dot(&contact.normal) > 0.0
                && velocity.cross(&contact.normal).norm() > SLIDING
            {
                found.lift = found.lift.max(contact.gap);
            }
            worst = worst.max(residual(scene, contact, velocity, experiment.dt));
        }
        found.residual += worst;
        Ok(())
    };
    let mut group = WorldGroup::new(engine, &[experiment])?;
    let steps =
        step_together(engine, &mut group, &mut [experiment.into()], Some(&mut watch))?[0].steps;
    let found = found.map(|found| Violations { residual: found.residual / steps as f64, ..found });
    Ok((scene.energy(&group.simulation.state(0)?), found))
}

/// The second body's velocity at the contact less the first's, at the end of the step. The point
/// was found before the step, so each body is taken back to where it was then.
fn relative_velocity(contact: &Contact, motions: &[BodyMotion], dt: f64) -> Vector {
    let [first, second] = contact
        .bodies
        .map(|body| motions[body].velocity_at(&(contact.point + motions[body].linear * dt)));
    second - first
}

/// The natural residual ‖λ/m − Π(λ/m − σ)‖ of Signorini's and Coulomb's laws, in m/s. Π projects
/// onto the friction cone, σ = v + (gap₊/dt + μ ‖vₜ‖) n, and m is the lighter body's mass.
/// It is zero exactly when a contact is open, sticking, or sliding against its friction.
fn residual(scene: &Scene, contact: &Contact, velocity: Vector, dt: f64) -> f64 {
    let [first, second] = contact.bodies.map(|body| &scene.bodies[body]);
    let masses =
        [first, second].map(|body| body.inertia.mass).into_iter().filter(|&mass| mass > 0.0);
    let kick = contact.impulse / masses.reduce(f64::min).unwrap_or(1.0);
    let (friction, normal) =
        (scene.material_between(first.part, second.part).friction, contact.normal);
    let split = |v: Vector| (v.dot(&normal), v - normal * v.dot(&normal));
    let allowance = contact.gap.max(0.0) / dt + friction * split(velocity).1.norm();
    let trial = kick - velocity - normal * allowance;
    let (pressing, sideways) = split(trial);
    let projected = if sideways.norm() < friction * pressing {
        trial
    } else {
        let pressing =
            (pressing + friction * sideways.norm()).max(0.0) / (1.0 + friction * friction);
        (normal + sideways.try_normalize(0.0).unwrap_or_default() * friction) * pressing
    };
    (kick - projected).norm()
}
