//! A state as flat numbers, in the order of MuJoCo and of the worker protocol.

use crate::{BodyMotion, JointState, Pose, Rotation, Vector};
use nalgebra::Quaternion;

/// x y z, then w x y z.
pub fn pose_numbers(pose: &Pose) -> [f64; 7] {
    let (at, turn) = (&pose.translation, &pose.rotation);
    [at.x, at.y, at.z, turn.w, turn.i, turn.j, turn.k]
}

/// The pose at the start of `numbers`.
pub fn read_pose(numbers: &[f64]) -> Pose {
    Pose::from_parts(read_vector(numbers).into(), read_rotation(&numbers[3..]))
}

/// A quaternion of all zeros is no turn.
fn read_rotation(numbers: &[f64]) -> Rotation {
    Rotation::try_new(Quaternion::from_parts(numbers[0], read_vector(&numbers[1..])), 0.0)
        .unwrap_or_default()
}

/// The vector at the start of `numbers`.
pub fn read_vector(numbers: &[f64]) -> Vector {
    Vector::from_column_slice(&numbers[..3])
}

/// The positions and the velocities of a state, as flat lists. A revolute or prismatic joint has one
/// of each. A free body has x y z and w x y z, and its linear velocity in the world frame followed by
/// its angular velocity in its own. A ball joint has w x y z, and its spin.
pub fn flatten(state: &[JointState]) -> (Vec<f64>, Vec<f64>) {
    let (mut positions, mut velocities) = (Vec::new(), Vec::new());
    flatten_onto(state, &mut positions, &mut velocities);
    (positions, velocities)
}

/// Appends what [`flatten`] gives.
pub fn flatten_onto(state: &[JointState], positions: &mut Vec<f64>, velocities: &mut Vec<f64>) {
    for joint in state {
        match *joint {
            JointState::Fixed => {}
            JointState::Axis { position, velocity } => {
                positions.push(position);
                velocities.push(velocity);
            }
            JointState::Ball { rotation: turn, spin } => {
                positions.extend([turn.w, turn.i, turn.j, turn.k]);
                velocities.extend(&spin);
            }
            JointState::Free(BodyMotion { world_from_body, linear, angular }) => {
                positions.extend(pose_numbers(&world_from_body));
                velocities.extend(
                    linear.iter().chain(&world_from_body.inverse_transform_vector(&angular)),
                );
            }
        }
    }
}

/// Overwrites a state with numbers of the lengths that [`flatten`] gives for it.
pub fn unflatten(mut positions: &[f64], mut velocities: &[f64], state: &mut [JointState]) {
    for joint in state {
        let used = match joint {
            JointState::Fixed => continue,
            JointState::Axis { position, velocity } => {
                (*position, *velocity) = (positions[0], velocities[0]);
                (1, 1)
            }
            JointState::Ball { rotation, spin } => {
                (*rotation, *spin) = (read_rotation(positions), read_vector(velocities));
                (4, 3)
            }
            JointState::Free(motion) => {
                let world_from_body = read_pose(positions);
                let angular = world_from_body * read_vector(&velocities[3..]);
                *motion = BodyMotion { world_from_body, linear: read_vector(velocities), angular };
                (7, 6)
            }
        };
        (positions, velocities) = (&positions[used.0..], &velocities[used.1..]);
    }
}
