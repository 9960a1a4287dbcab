//! Friction against turning, against its closed forms.

use realgap_dynamics::Method;
use realgap_model::{Rotation, Shape, Vector};

use crate::bench::{Bench, DT, GRAVITY};
use crate::dice::{Dice, block, lying, standing};

const STEPS: usize = 200;
/// A moment is limited by the load of the step before, so it starts a step late. A soft contact
/// takes a few more to bear the weight.
const ALLOWED: f64 = 4.0 / STEPS as f64;

/// Sets a body turning on a table so that it should lose half its spin at this rate, in rad/s², and
/// gives the error of what it loses. It rolls without slip if it has a `radius`.
fn slows(
    dice: &mut Dice,
    method: Method,
    mut bench: Bench,
    (shape, turn): (Shape, Rotation),
    (axis, radius): (Vector, f64),
    rate: f64,
) -> f64 {
    bench.fix(dice.table());
    let body = bench.put(shape.clone(), dice.mass(), standing(&shape, turn, dice.spot(0.1)));
    let loss = rate * STEPS as f64 * DT;
    let spin = axis * 2.0 * loss;
    bench.throw(body, spin.cross(&Vector::z()) * radius, spin);
    (bench.run(method).after(STEPS, body).angular - spin / 2.0).norm() / loss / ALLOWED
}

/// ω̇ = μᵣ g / (r² + k²), with k the radius of gyration.
pub fn rolling_friction_slows_a_ball_or_a_cylinder_evenly(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, radius, turn) =
        (Bench::new(0.8), dice.between(0.02, 0.05), dice.yaw() * lying());
    bench.scene.turning.rolling = dice.between(1e-4, 2e-3);
    let (shape, gyration) = match dice.below(2) {
        0 => (Shape::Sphere { radius }, 0.4),
        _ => (Shape::Cylinder { half_length: 0.05, radius }, 0.5),
    };
    let rate = bench.scene.turning.rolling * GRAVITY / (radius * radius * (1.0 + gyration));
    slows(dice, method, bench, (shape, turn), (turn * Vector::z(), radius), rate)
}

/// ω̇ = μₛ g / k².
pub fn spinning_friction_slows_a_ball_evenly(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, radius, turn) = (Bench::new(0.5), dice.between(0.02, 0.05), dice.turn());
    bench.scene.turning.spinning = dice.between(1e-4, 2e-3);
    let rate = bench.scene.turning.spinning * GRAVITY / (0.4 * radius * radius);
    slows(dice, method, bench, (Shape::Sphere { radius }, turn), (Vector::z(), 0.0), rate)
}

/// ω̇ = μ g r̄ / k². The mean distance r̄ from the centre is 2/3 of a disc's radius, and
/// (√2 + asinh 1) / 3 of a square's half side.
pub fn spread_friction_slows_a_spinning_part_as_an_even_pressure_does(
    dice: &mut Dice,
    method: Method,
) -> f64 {
    let (friction, radius, turn) = (dice.between(0.05, 0.2), dice.between(0.03, 0.06), dice.yaw());
    let mut bench = Bench::new(friction);
    bench.scene.turning.spread = 1.0;
    let (shape, lever, gyration) = match dice.below(2) {
        0 => (Shape::Cylinder { half_length: 0.01, radius }, 2.0 / 3.0, 0.5),
        _ => (
            block(Vector::new(radius, radius, 0.01)),
            (2_f64.sqrt() + 1_f64.asinh()) / 3.0,
            2.0 / 3.0,
        ),
    };
    let rate = friction * GRAVITY * lever / (gyration * radius);
    slows(dice, method, bench, (shape, turn), (Vector::z(), 0.0), rate)
}
