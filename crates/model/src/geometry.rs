//! Poses, rotations and vectors.

/// A rigid transform, in metres.
pub type Pose = nalgebra::Isometry3<f64>;
/// A rotation.
pub type Rotation = nalgebra::UnitQuaternion<f64>;
/// A vector in three dimensions.
pub type Vector = nalgebra::Vector3<f64>;

/// The values of the parameters `x` to `yaw` that put a frame at this pose, in m and rad.
pub fn pose_values(pose: &Pose) -> [(&'static str, f64); 6] {
    let (at, (roll, pitch, yaw)) = (pose.translation.vector, pose.rotation.euler_angles());
    [("x", at.x), ("y", at.y), ("z", at.z), ("roll", roll), ("pitch", pitch), ("yaw", yaw)]
}
