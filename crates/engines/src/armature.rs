//! Rotor inertia for engines that have none of their own.

use nalgebra::Matrix3;
use realgap_model::{Error, Inertia, JointKind, Result, Scene};

/// [`Scene::welded_inertias`], with each joint's armature added to its link about every axis.
///
/// The joints above that link also feel the rotor, which they should not, so this is exact only for
/// a joint on a fixed base. Adding it about the joint's axis alone would give a tensor that no real
/// body has, on which iterative solvers converge far worse.
pub fn lumped_inertias(scene: &Scene) -> Result<Vec<Inertia>> {
    let mut inertias = scene.welded_inertias();
    for (body, inertia) in scene.bodies.iter().zip(&mut inertias) {
        match body.joint.kind {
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
