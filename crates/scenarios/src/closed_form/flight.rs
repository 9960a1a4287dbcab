//! A body in free flight.

use nalgebra::{Matrix3, Quaternion, Vector4};
use realgap_model::{BodyMotion, Result, Rotation, Vector, require};
use realgap_rollout::Experiment;

use super::motion::{Motion, integrated, moved};

/// A body of no symmetry is followed in steps of this many rad, which is exact to about 1e-10 a turn.
const TURN_A_STEP: f64 = 0.005;
const MOST_STEPS: f64 = 1e6;

/// Its centre of mass follows a parabola, and it keeps its angular momentum L.
pub fn spin(experiment: &Experiment, body: usize, start: BodyMotion) -> Result<Motion> {
    let gravity = experiment.scene.gravity;
    let inertia = experiment.scene.bodies[body].inertia;
    let (arm, tensor) = (start.world_from_body * inertia.centre, inertia.tensor);
    let is_symmetric =
        (tensor - Matrix3::from_diagonal(&Vector::new(tensor.m11, tensor.m11, tensor.m33))).norm()
            < 1e-9 * tensor.m11;
    let turning = if is_symmetric {
        precession(&tensor, &start)
    } else {
        tumble(&tensor, &start, experiment.duration)?
    };
    let of_centre = start.linear + start.angular.cross(&arm);
    Ok(Box::new(move |time| {
        let (turn, angular) = turning(time);
        let shift = (of_centre + gravity * time / 2.0) * time + arm - turn * arm;
        let linear = of_centre + gravity * time - angular.cross(&(turn * arm));
        moved(&start, shift, turn, linear, angular)
    }))
}

/// How far it has turned at a time, and its spin, in the world frame.
type Turning = Box<dyn Fn(f64) -> (Rotation, Vector)>;

/// A body that is symmetric about z precesses about L at |L|/I₁, while it turns about that axis.
fn precession(tensor: &Matrix3<f64>, start: &BodyMotion) -> Turning {
    let (across, along, axis) = (tensor.m11, tensor.m33, start.world_from_body * Vector::z());
    let own_spin = axis * start.angular.dot(&axis) * (across - along) / across;
    let precession = start.angular - own_spin;
    Box::new(move |time| {
        let precessed = Rotation::from_scaled_axis(precession * time);
        (precessed * Rotation::from_scaled_axis(own_spin * time), precession + precessed * own_spin)
    })
}

/// Any other turns by ω = R I⁻¹ Rᵀ L.
fn tumble(tensor: &Matrix3<f64>, start: &BodyMotion, duration: f64) -> Result<Turning> {
    let first = start.world_from_body.rotation;
    let (inverse, own_spin) =
        (tensor.try_inverse().unwrap_or_default(), first.inverse() * start.angular);
    let momentum = first * (tensor * own_spin);
    let spin =
        move |turn: Rotation| turn * first * (inverse * ((turn * first).inverse() * momentum));
    let unit = |numbers: &Vector4<f64>| Rotation::new_normalize(Quaternion::from(*numbers));
    let rate = move |numbers: &Vector4<f64>| {
        (Quaternion::from_imag(spin(unit(numbers)) / 2.0) * Quaternion::from(*numbers)).coords
    };
    let steps = (start.angular.norm() * duration / TURN_A_STEP).ceil().max(1.0);
    require(steps <= MOST_STEPS, "a body of no symmetry may turn by at most 5,000 rad")?;
    let turns = integrated(Rotation::identity().coords, rate, duration, steps as usize);
    Ok(Box::new(move |time| {
        let turn = unit(&turns(time));
        (turn, spin(turn))
    }))
}
