//! The size of what each joint carries, which sets the scale of its priors.

use realgap_formats::Robot;
use realgap_model::{Inertia, JointKind, STANDARD_GRAVITY};

/// What a joint carries, which sets the scale of its armature, damping and friction.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// Its inertia with all joints at 0, in kg·m² or kg.
    pub inertia: f64,
    /// The effort that holds it out level against gravity, in N·m or N.
    pub weight: f64,
}

impl Load {
    /// Of the joint of each of these bodies.
    pub fn of_joints(robot: &Robot, joints: &[usize]) -> Vec<Self> {
        let scene = robot.scene();
        let poses =
            Vec::from_iter(scene.motions(&scene.rest_state()).iter().map(|m| m.world_from_body));
        let mut carried: Vec<_> = scene
            .bodies
            .iter()
            .zip(&poses)
            .map(|(body, pose)| body.inertia.transformed(pose))
            .collect();
        for (index, body) in scene.bodies.iter().enumerate().rev() {
            if let Some(parent) = body.parent {
                carried[parent] = carried[parent].joined(&carried[index]);
            }
        }
        let of_joint = |&body: &usize| {
            let Inertia { mass, centre, tensor } =
                carried[body].transformed(&poses[body].inverse());
            let JointKind::Revolute(axis) = scene.bodies[body].joint.kind else {
                return Self { inertia: mass, weight: mass * STANDARD_GRAVITY };
            };
            let inertia = axis.dot(&(tensor * axis)) + mass * centre.cross(&axis).norm_squared();
            // The lever is the radius of gyration, which is not zero even for a balanced load.
            Self { inertia, weight: STANDARD_GRAVITY * (mass * inertia).sqrt() }
        };
        joints.iter().map(of_joint).collect()
    }

    /// Prior deviations of armature, damping and dry friction: a third of the inertia, a damping
    /// ratio of 0.05 for the swinging load, and 5% of its weight.
    pub fn priors(self) -> [f64; 3] {
        [self.inertia / 3.0, 0.1 * (self.inertia * self.weight).sqrt(), 0.05 * self.weight]
            .map(|deviation| deviation.max(1e-12))
    }
}
