//! Rotor inertia for engines that have none of their own.

use nalgebra::Matrix3;
use realgap_model::{Drive, Error, Inertia, JointKind, MassMatrix, Result, Scene};
use serde::Serialize;

const ADVICE: &str = "; actuator.armature=0 leaves it out";

/// [`Scene::welded_inertias`], with each joint's armature added to its link about, or along, every axis.
///
/// The joints above that link also feel the rotor, which they should not. So it is refused unless
/// velocity motors hold them all to their commands. Adding it about the joint's axis alone would
/// give a tensor that no real body has, on which iterative solvers converge far worse.
pub fn lumped_inertias(scene: &Scene) -> Result<Vec<Inertia>> {
    let mut inertias = scene.welded_inertias();
    let yields = |body: usize| {
        let joint = &scene.bodies[body].joint;
        let leader = joint.mimic.map_or(body, |mimic| mimic.leader);
        let is_held = scene.motors.iter().any(|m| m.body == leader && m.drive == Drive::Velocity);
        joint.kind != JointKind::Fixed && !matches!(joint.kind, JointKind::Prismatic(_)) && !is_held
    };
    for (index, (body, inertia)) in scene.bodies.iter().zip(&mut inertias).enumerate() {
        match body.joint.kind {
            JointKind::Revolute(_) | JointKind::Prismatic(_)
                if body.joint.armature > 0.0 && scene.chain(index).skip(1).any(yields) =>
            {
                let joint = &body.joint.name;
                return Err(Error::Unsupported(format!(
                    "armature on `{joint}`, which hangs from a joint that is not driven by velocity{ADVICE}"
                )));
            }
            JointKind::Revolute(_) => inertia.tensor += Matrix3::identity() * body.joint.armature,
            JointKind::Prismatic(_) => inertia.mass += body.joint.armature,
            _ => {}
        }
    }
    Ok(inertias)
}

/// Explicit damping d is safe while d dt / I is below this. It blows up above 2.
const MAX_EXPLICIT_DAMPING: f64 = 0.1;
/// A flywheel has at most this many times its link's inertia, or no iteration could couple the two.
const MAX_FLYWHEEL_RATIO: f64 = 100.0;

/// A wheel on a fixed axle that a gear turns with a joint. It adds its inertia to that joint's entry
/// of the mass matrix and to nothing else, exactly as armature does.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Flywheel {
    /// The body whose joint it turns with.
    pub body: usize,
    /// In kg·m², or kg for a prismatic joint.
    pub inertia: f64,
    /// Whether it has more inertia than the joint's own links.
    pub is_heavier: bool,
}

/// [`Scene::welded_inertias`], and flywheels for the joints' armature.
///
/// Damping d that would be unstable over a step `dt` gets a further d dt of armature, which turns
/// explicit Euler into implicit Euler: (I + d dt) Δv = dt (τ − d v). A link that turns about a fixed
/// axis takes its armature itself. Any other takes at most 1% of it, if it is very light.
pub fn with_flywheels(scene: &Scene, dt: f64) -> (Vec<Inertia>, Vec<Flywheel>) {
    let (mut inertias, mut flywheels) = (scene.welded_inertias(), Vec::new());
    let mut bare = scene.clone();
    for body in &mut bare.bodies {
        // A trace of it keeps a massless link from making the matrix singular.
        body.joint.armature *= 1e-6;
    }
    let masses = MassMatrix::new(&bare, &scene.rest_state());
    for (body, own) in scene.bodies.iter().enumerate().filter(|own| own.1.joint.kind.has_axis()) {
        let (joint, of_links) = (&own.joint, masses.joint_mobility(body).recip());
        let is_stiff = joint.damping * dt > MAX_EXPLICIT_DAMPING * (of_links + joint.armature);
        let armature = joint.armature + if is_stiff { joint.damping * dt } else { 0.0 };
        let lumped = match joint.kind {
            JointKind::Revolute(_) if scene.moving_root(body) == Some(body) => armature,
            JointKind::Revolute(_) => (armature / MAX_FLYWHEEL_RATIO - of_links).max(0.0),
            _ => 0.0,
        };
        inertias[body].tensor += Matrix3::identity() * lumped;
        let inertia = armature - lumped;
        flywheels.extend((inertia > 0.0).then_some(Flywheel {
            body,
            inertia,
            is_heavier: inertia > of_links,
        }));
    }
    (inertias, flywheels)
}
