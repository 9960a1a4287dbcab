//! Scenes in which nothing should move.

use realgap_dynamics::Method;
use realgap_model::{Pose, Rotation, Shape, Vector};

use crate::bench::{Bench, DT, GRAVITY, creep, sinking, worst};
use crate::dice::{Dice, block, lying, prism, reach, standing};

const STEPS: usize = 1000;
const SECONDS: f64 = STEPS as f64 * DT;

pub fn what_rests_stays_at_rest(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, (shape, turn), mass) =
        (Bench::new(dice.between(0.2, 1.0)), dice.settled(), dice.mass());
    bench.fix(dice.table());
    let body = bench.put(shape.clone(), mass, standing(&shape, turn, dice.spot(0.2)));
    // Its supports may sink unevenly, which tilts it.
    let allowed = 3.0 * sinking(method, mass * GRAVITY) + creep(method) * SECONDS;
    bench.run(method).wander(STEPS, body) / allowed
}

/// Half are of equal parts, exactly aligned.
pub fn a_stack_stands_still(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, count, is_even) =
        (Bench::new(dice.between(0.3, 1.0)), 2 + dice.below(4), dice.below(2) == 0);
    bench.fix(dice.table());
    let layer = |dice: &mut Dice| {
        let (radius, half_length) = (dice.between(0.03, 0.05), dice.between(0.01, 0.03));
        (dice.flat_ended(radius, half_length), dice.between(0.1, 0.5), dice.yaw(), dice.spot(0.004))
    };
    let (first, mut height, mut weight) = (layer(dice), 0.0, 0.0);
    for _ in 0..count {
        let (shape, mass, turn, spot) = if is_even { first.clone() } else { layer(dice) };
        let pose = standing(&shape, turn, spot + Vector::z() * height);
        (height, weight) = (2.0 * pose.translation.z - height, weight + mass * GRAVITY);
        bench.put(shape, mass, pose);
    }
    let allowed = count as f64 * (2.0 * sinking(method, weight) + creep(method) * SECONDS);
    bench.run(method).wander(STEPS, count) / allowed
}

/// It lies between two rods, or in the slot between two boxes.
pub fn a_rod_stays_in_a_groove(dice: &mut Dice, method: Method) -> f64 {
    let rod = |dice: &mut Dice, radius| match (dice.below(3), dice.between(0.04, 0.15)) {
        (0, half_length) => Shape::Capsule { half_length, radius },
        (_, half_length) => Shape::Cylinder { half_length, radius },
    };
    let (mut bench, frame) =
        (Bench::new(dice.between(0.3, 1.0)), Pose::from_parts(dice.spot(0.5).into(), dice.yaw()));
    let (radius, below, slope) =
        (dice.between(0.01, 0.03), dice.between(0.01, 0.03), dice.between(0.3, 0.9));
    let has_edges = dice.below(3) == 0;
    for side in [-1.0, 1.0] {
        let down = Vector::new(side * slope.sin(), 0.0, -slope.cos());
        let (shape, pose) = if has_edges {
            let half = Vector::new(below, dice.between(0.04, 0.15), below);
            (block(half), (down * radius + Vector::new(side * below, 0.0, -below)).into())
        } else {
            (rod(dice, below), Pose::from_parts((down * (radius + below)).into(), lying()))
        };
        bench.fix((shape, frame * pose));
    }
    let mass = dice.mass();
    let body = bench.put(rod(dice, radius), mass, frame * lying());
    let allowed = 3.0 * sinking(method, mass * GRAVITY)
        + creep(method) * SECONDS * bench.radius(body) / radius;
    bench.run(method).wander(STEPS, body) / allowed
}

/// Two pads pinch it through its centre, and their friction could bear 1.5 to 4 times its weight.
pub fn a_sufficient_grip_holds(dice: &mut Dice, method: Method) -> f64 {
    let (half, friction, mass) = (dice.vector(0.012, 0.035), dice.between(0.4, 1.0), dice.mass());
    let (radius, half_length, upright) = (half.x, half.z, Rotation::identity());
    let (shape, turn) = match dice.below(7) {
        0 => (block(half), upright),
        1 => (Shape::Box { half_extents: half, rounding: 0.003 }, upright),
        2 => (Shape::Sphere { radius }, upright),
        3 => (Shape::Capsule { half_length, radius }, upright),
        4 => (Shape::Cylinder { half_length, radius }, upright),
        5 => (Shape::Cylinder { half_length, radius }, lying()),
        _ => (prism(2 * (2 + dice.below(31)), radius, half_length), upright),
    };
    let (mut bench, frame) =
        (Bench::new(friction), Pose::from_parts(dice.spot(0.5).into(), dice.yaw()));
    let turn = Rotation::from_scaled_axis(Vector::y() * dice.between(-3.0, 3.0)) * turn;
    let (force, size) =
        (dice.between(1.5, 4.0) * mass * GRAVITY / (2.0 * friction), dice.between(0.008, 0.03));
    let pad = if dice.below(4) == 0 && !matches!(shape, Shape::Sphere { .. }) {
        dice.rough_pad()
    } else {
        dice.flat_ended(size, 0.004)
    };
    for side in [-1.0, 1.0] {
        let spot = Vector::y() * side * (reach(&shape, turn, Vector::y() * side) + 0.004);
        let closing = frame * (Vector::y() * -side * 0.05);
        bench.drive(pad.clone(), frame * Pose::from_parts(spot.into(), lying()), closing, force);
    }
    let body = bench.put(shape, mass, frame * turn);
    // It falls freely while soft pads close on it, and slides as far again before it stops.
    let closing = sinking(method, force) / 0.05 + DT;
    let allowed =
        2.0 * GRAVITY * closing * closing + sinking(method, force) + 2.0 * creep(method) * SECONDS;
    bench.run(method).wander(STEPS, body) / allowed
}

/// It starts up to a quarter of its height inside the table, under gravity or none.
pub fn an_overlap_launches_nothing(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, (shape, turn), mass) = (Bench::new(0.5), dice.settled(), dice.mass());
    bench.scene.gravity *= dice.below(2) as f64;
    bench.fix(dice.table());
    let height = reach(&shape, turn, -Vector::z());
    let spot = dice.spot(0.2) - Vector::z() * dice.between(0.0, 0.5 * height.min(0.03));
    let body = bench.put(shape.clone(), mass, standing(&shape, turn, spot));
    let mut run = bench.run(method);
    let lowest = Vec::from_iter((0..100).map(|_| {
        let Pose { translation, rotation } = run.after(5, body).world_from_body;
        translation.z - reach(&shape, rotation, -Vector::z())
    }));
    let allowed = 3.0 * sinking(method, mass * GRAVITY) + creep(method) * SECONDS;
    worst([-lowest[99], worst(lowest)]) / allowed
}
