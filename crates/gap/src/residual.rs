//! The one difference between a simulation and a measurement, from which scores and losses are made.

use realgap_model::{Pose, Vector};

/// A channel's value at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// Of a tracked body.
    Pose(Pose),
    /// Of a joint, in SI.
    Joint(f64),
}

impl Sample {
    /// The pose, if it is one.
    pub fn pose(self) -> Option<Pose> {
        if let Self::Pose(pose) = self { Some(pose) } else { None }
    }

    /// A body's position, or a joint's value as the x of a vector.
    #[inline]
    pub fn value(&self) -> Vector {
        match self {
            Self::Pose(pose) => pose.translation.vector,
            Self::Joint(value) => Vector::new(*value, 0.0, 0.0),
        }
    }
}

/// A simulated sample less a real one, in SI.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Residual {
    /// The difference of their [`Sample::value`]s.
    pub value: Vector,
    /// The rotation vector that turns the real body into the simulated one, in the world frame. Its
    /// length is the geodesic angle. Zero for a joint.
    pub turn: Vector,
}

impl Residual {
    /// The noise scale of a body's position, in m.
    pub const POSITION_SCALE: f64 = 1e-3;
    /// The noise scale of a body's orientation, in rad.
    pub const ANGLE_SCALE: f64 = 2.0_f64.to_radians();

    /// How far `simulated` is from `real`.
    #[inline]
    pub fn between(real: &Sample, simulated: &Sample) -> Self {
        let turn = match (real, simulated) {
            (Sample::Pose(real), Sample::Pose(own)) => {
                (own.rotation * real.rotation.inverse()).scaled_axis()
            }
            _ => Vector::zeros(),
        };
        Self { value: simulated.value() - real.value(), turn }
    }

    /// The same of two poses.
    pub fn of_poses(real: &Pose, simulated: &Pose) -> Self {
        Self::between(&Sample::Pose(*real), &Sample::Pose(*simulated))
    }

    /// Its value and its turn without dimension, in a channel whose noise scale is `scale`.
    pub fn scaled(&self, scale: f64) -> [Vector; 2] {
        [self.value / scale, self.turn / Self::ANGLE_SCALE]
    }
}
