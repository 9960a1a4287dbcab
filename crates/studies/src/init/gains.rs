//! First values of a PD law's gains, from one log.
//!
//! The effort that each joint exerted is regressed on its errors of position and velocity. That
//! effort is the measured one, or else the one that the measured motion needs in the model.

use nalgebra::{DMatrix, DVector};
use realgap_engines::InverseDynamics;
use realgap_gap::local_fit;
use realgap_model::{JointState, Quantity, Scene, Timeline};
use realgap_recordings::Field;

use super::columns::LoggedJoint;

/// The regression takes about this many rows.
const MAX_ROWS: usize = 3000;
/// Velocities and accelerations are fitted to the positions within this many s.
const SMOOTHING: f64 = 0.02;
/// The latencies that are tried are so many, so many s apart.
const LATENCIES: (u32, f64) = (26, 0.004);

/// One joint at one time: position, velocity, acceleration and effort.
type Reading = [f64; 4];

/// Each joint's inertia in the log's first pose, in kg·m² or kg.
pub fn inertias(scene: &Scene, times: &Timeline, joints: &[LoggedJoint]) -> Vec<f64> {
    let (mut inverse, mut state) = (InverseDynamics::new(scene), scene.rest_state());
    for joint in joints {
        let position = joint.signals.get(Field::Measured(Quantity::Position));
        let position = position.map_or(0.0, |own| local_fit(times, own, times.get(0), 0.0)[0]);
        state[joint.body] = JointState::Axis { position, velocity: 0.0 };
    }
    let held = inverse.efforts(&state, &vec![0.0; state.len()]);
    let of_joint = |joint: &LoggedJoint| {
        let pushed = Vec::from_iter((0..state.len()).map(|body| f64::from(body == joint.body)));
        inverse.efforts(&state, &pushed)[joint.body] - held[joint.body]
    };
    joints.iter().map(of_joint).collect()
}

fn readings(
    scene: &Scene,
    inverse: &mut InverseDynamics,
    times: &Timeline,
    joints: &[LoggedJoint],
    row: usize,
) -> Vec<Reading> {
    let (mut state, mut accelerations) = (scene.rest_state(), vec![0.0; scene.bodies.len()]);
    let measured = |joint: &LoggedJoint, quantity| {
        joint
            .signals
            .get(Field::Measured(quantity))
            .map(|own| own.get(row))
            .filter(|own| own.is_finite())
    };
    for joint in joints {
        let Some(signal) = joint.signals.get(Field::Measured(Quantity::Position)) else { continue };
        let [position, velocity, acceleration] =
            local_fit(times, signal, times.get(row), SMOOTHING);
        let position = measured(joint, Quantity::Position).unwrap_or(position);
        state[joint.body] = JointState::Axis {
            position,
            velocity: measured(joint, Quantity::Velocity).unwrap_or(velocity),
        };
        accelerations[joint.body] = acceleration;
    }
    let needed = inverse.efforts(&state, &accelerations);
    let of_joint = |joint: &LoggedJoint| {
        let (position, velocity) = state[joint.body].axis();
        [
            position,
            velocity,
            accelerations[joint.body],
            measured(joint, Quantity::Effort).unwrap_or(needed[joint.body]),
        ]
    };
    joints.iter().map(of_joint).collect()
}

/// kp and kd of one joint, and the share of the effort's sum of squares that they leave.
fn regress(
    joint: &LoggedJoint,
    samples: impl Iterator<Item = (Reading, usize)> + Clone,
) -> ([f64; 2], f64) {
    let command =
        |quantity, row| joint.signals.get(Field::Commanded(quantity)).map(|own| own.get(row));
    // A needed effort lacks the rotor's inertia and the dry friction, so those are regressors too.
    let unmodelled = f64::from(joint.signals.get(Field::Measured(Quantity::Effort)).is_none());
    let regressors = samples.clone().flat_map(|([position, velocity, acceleration, _], row)| {
        let position_error =
            command(Quantity::Position, row).map_or(0.0, |target| target - position);
        let velocity_error = command(Quantity::Velocity, row).unwrap_or(0.0) - velocity;
        [position_error, velocity_error, unmodelled * acceleration, unmodelled * velocity.signum()]
    });
    let efforts =
        samples.map(|([.., effort], row)| effort - command(Quantity::Effort, row).unwrap_or(0.0));
    let efforts = DVector::from_vec(efforts.collect());
    let regressors = DMatrix::from_row_iterator(efforts.len(), 4, regressors);
    let normal = regressors.tr_mul(&regressors);
    let ridge =
        DMatrix::from_diagonal(&normal.diagonal().map(|own| 1e-9 * own + f64::MIN_POSITIVE));
    let Some(factor) = (normal + ridge).cholesky() else { return ([0.0; 2], 1.0) };
    let gains = factor.solve(&regressors.tr_mul(&efforts));
    (
        [gains[0], gains[1]],
        ((&regressors * gains - &efforts).norm_squared() / efforts.norm_squared()).min(1.0),
    )
}

/// Each joint's kp and kd from the first `rows` of a log, at the latency that explains most. They
/// may be negative or NaN where the log does not show them.
pub fn regressed(
    scene: &Scene,
    times: &Timeline,
    joints: &[LoggedJoint],
    rows: usize,
) -> Vec<[f64; 2]> {
    let mut inverse = InverseDynamics::new(scene);
    let rows = (0..rows).step_by(rows.div_ceil(MAX_ROWS).max(1));
    let samples = Vec::from_iter(
        rows.map(|row| (times.get(row), readings(scene, &mut inverse, times, joints, row))),
    );
    let at_latency = |latency: f64| {
        let sent = Vec::from_iter(
            samples.iter().map(|own| times.rows_until(own.0 - latency).saturating_sub(1)),
        );
        let of_joint = |(k, joint)| {
            regress(joint, samples.iter().map(|own| own.1[k]).zip(sent.iter().copied()))
        };
        let (gains, left): (Vec<_>, Vec<f64>) = joints.iter().enumerate().map(of_joint).unzip();
        (gains, left.iter().sum::<f64>())
    };
    let tried = (0..LATENCIES.0).map(|k| at_latency(f64::from(k) * LATENCIES.1));
    tried.min_by(|a, b| a.1.total_cmp(&b.1)).expect("some latency is tried").0
}
