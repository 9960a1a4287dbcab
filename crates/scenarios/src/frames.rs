//! Parameters that move a frame.

use std::f64::consts::PI;
use std::fmt::Display;

use realgap_model::{Binder, Cause, Pose, Prior, Rotation, Spec, Vector};

/// Declares `prefix.x` to `prefix.yaw`. Gives `pose` shifted by them, and turned about its own origin.
pub fn offset_pose(binder: &mut Binder, prefix: impl Display, what: &str, pose: Pose) -> Pose {
    let mut bind = |key: &str, bound: f64, unit, verb: &str, deviation| {
        let help = format_args!("{verb} {what}");
        let spec =
            Spec::new([-bound, bound], unit, help).fits(Cause::Frames, Prior::Normal(deviation));
        binder.number(format_args!("{prefix}.{key}"), 0.0, spec)
    };
    let shift = Vector::from(["x", "y", "z"].map(|axis| bind(axis, 1e3, "m", "shifts", 0.01)));
    let [roll, pitch, yaw] =
        ["roll", "pitch", "yaw"].map(|axis| bind(axis, 2.0 * PI, "rad", "turns", 0.02));
    let turn = Rotation::from_euler_angles(roll, pitch, yaw);
    Pose::from_parts((pose.translation.vector + shift).into(), turn * pose.rotation)
}
