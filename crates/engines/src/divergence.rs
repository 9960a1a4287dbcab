//! What a world reports once it has blown up.

use realgap_model::{BodyMotion, JointKind, JointState, Pose, Rotation, Scene, State, Vector};

/// A pose that is NaN throughout.
pub fn lost_pose() -> Pose {
    Pose::from_parts([f64::NAN; 3].into(), Rotation::new_unchecked([f64::NAN; 4].into()))
}

/// A state of `scene` that is NaN throughout.
pub fn lost_state(scene: &Scene) -> State {
    let lost = Vector::repeat(f64::NAN);
    let of_joint = |kind| match kind {
        JointKind::Fixed => JointState::Fixed,
        JointKind::Ball => JointState::Ball { rotation: lost_pose().rotation, spin: lost },
        JointKind::Free => JointState::Free(BodyMotion {
            world_from_body: lost_pose(),
            linear: lost,
            angular: lost,
        }),
        _ => JointState::Axis { position: f64::NAN, velocity: f64::NAN },
    };
    scene.bodies.iter().map(|body| of_joint(body.joint.kind)).collect()
}
