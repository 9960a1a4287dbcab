//! How a body that is free of torque turns over one step.
//!
//! ```text
//! I (ω′ − ω) = dt (I m) × m        m = (ω + ω′) / 2
//! ```
//!
//! This is the implicit midpoint rule on Euler's equations, which keeps the energy. If the body also
//! turns by the quaternion (1, m dt / 2), its angular momentum stays the same in the world frame.

use crate::math::{Vec3, vec3};
use crate::real::Real;

/// Each pass shrinks the error by about ω dt / 2.
const MOST_PASSES: usize = 40;
const TOLERANCE: f64 = 1e-13;

/// m, for these principal moments and the spin ω about their axes.
#[inline(always)]
pub fn mean_spin<T: Real>(moments: Vec3<T>, spin: Vec3<T>, dt: f64) -> Vec3<T> {
    let Vec3 { x, y, z } = moments;
    let coupling = vec3((y - z) / x, (z - x) / y, (x - y) / z) * x.constant(dt / 2.0);
    let (mut mean, enough) = (spin, spin.taxicab() * TOLERANCE);
    let mut working = enough.positive();
    for _ in 0..MOST_PASSES {
        let next = spin + coupling.times(vec3(mean.y * mean.z, mean.z * mean.x, mean.x * mean.y));
        let change = (next - mean).taxicab();
        mean = Vec3::select(working, next, mean);
        working = working & enough.below(change);
        if !T::any(working) {
            break;
        }
    }
    mean
}
