//! Rotor inertia for engines that have none of their own.

use nalgebra::Matrix3;
use realgap_model::{Drive, Error, Inertia, JointKind, Result, Scene};

/// [`Scene::welded_inertias`], with each joint's armature added to its link about every axis.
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
            JointKind::Revolute(_)
                if body.joint.armature > 0.0 && scene.chain(index).skip(1).any(yields) =>
            {
                let joint = &body.joint.name;
                return Err(Error::Unsupported(format!(
                    "armature on `{joint}`, which hangs from a joint that is not driven by velocity"
                )));
            }
            JointKind::Revolute(_) => inertia.tensor += Matrix3::identity() * body.joint.armature,
            JointKind::Prismatic(_) if body.joint.armature > 0.0 => {
                let joint = &body.joint.name;
                return Err(Error::Unsupported(format!(
                    "armature on the prismatic joint `{joint}`"
                )));
            }
            _ => {}
        }
    }
    Ok(inertias)
}
