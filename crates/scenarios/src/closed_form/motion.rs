//! A body's state as a function of time.

use nalgebra::SVector;
use realgap_model::{BodyMotion, JointState, Pose, Rotation, Vector};

/// Surfaces within this distance, in m, touch.
pub const TOUCHING: f64 = 1e-5;

pub type Motion = Box<dyn Fn(f64) -> JointState>;

/// A free body shifted and turned about its origin from its start, with these velocities.
pub fn moved(
    start: &BodyMotion,
    shift: Vector,
    turn: Rotation,
    linear: Vector,
    angular: Vector,
) -> JointState {
    let Pose { translation, rotation } = start.world_from_body;
    let world_from_body = Pose::from_parts((translation.vector + shift).into(), turn * rotation);
    JointState::Free(BodyMotion { world_from_body, linear, angular })
}

/// Solves ẏ = rate(y) by the classical Runge–Kutta method, in so many steps over `duration`. Gives y
/// at any time within that.
pub fn integrated<const N: usize>(
    start: SVector<f64, N>,
    rate: impl Fn(&SVector<f64, N>) -> SVector<f64, N>,
    duration: f64,
    steps: usize,
) -> impl Fn(f64) -> SVector<f64, N> {
    let advance = move |y: &SVector<f64, N>, h: f64| {
        let first = rate(y);
        let second = rate(&(y + first * (h / 2.0)));
        let third = rate(&(y + second * (h / 2.0)));
        y + (first + 2.0 * (second + third) + rate(&(y + third * h))) * (h / 6.0)
    };
    let step = duration / steps as f64;
    let table = Vec::from_iter(
        std::iter::successors(Some(start), |y| Some(advance(y, step))).take(steps + 1),
    );
    move |time| {
        let row = ((time / step) as usize).min(steps);
        advance(&table[row], time - row as f64 * step)
    }
}
