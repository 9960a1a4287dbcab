//! Scenes of bodies that fly, slide and tumble.

use realgap_dynamics::Method;
use realgap_model::{BodyMotion, Material, Pose, Rotation, Shape, Vector};

use crate::bench::{Bench, DT, GRAVITY, distance, sinking, worst};
use crate::dice::{Dice, block, reach, standing};

/// It passes a fixed or a loose body 0.05 to 1 mm clear, at up to 10 m/s.
pub fn a_near_miss_changes_nothing(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, frame, speed) = (Bench::new(0.5), dice.turn(), dice.between(0.5, 10.0));
    bench.scene.gravity = Vector::zeros();
    let is_square = dice.below(2) == 0;
    let placed = |dice: &mut Dice| (dice.shape(), if is_square { frame } else { dice.turn() });
    let ((passed, its_turn), (shape, turn), aside) =
        (placed(dice), placed(dice), frame * Vector::y());
    let apart =
        reach(&passed, its_turn, aside) + reach(&shape, turn, -aside) + dice.between(5e-5, 1e-3);
    let standing = Pose::from_parts(Vector::zeros().into(), its_turn);
    match dice.below(2) {
        0 => bench.fix((passed, standing)),
        _ => _ = bench.put(passed, 0.3, standing),
    }
    let start = Pose::from_parts((frame * Vector::new(-0.25, apart, 0.0)).into(), turn);
    let (body, velocity) = (bench.put(shape, dice.mass(), start), frame * Vector::x() * speed);
    bench.throw(body, velocity, Vector::zeros());
    let end = bench.run(method).after((0.5 / speed / DT) as usize, body);
    ((end.linear - velocity).norm() + end.angular.norm()) / 1e-9
}

/// It slides or rolls over the corner of four flush tiles as it does over one slab.
pub fn a_seam_changes_nothing(dice: &mut Dice, method: Method) -> f64 {
    let (radius, friction, mass) = (dice.between(0.02, 0.05), dice.between(0.05, 0.3), dice.mass());
    let shape = match dice.below(4) {
        0 => Shape::Sphere { radius },
        _ => dice.flat_ended(radius, 0.015),
    };
    let heading = dice.yaw() * Vector::x();
    let travel = dice.between(0.08, 0.3);
    let start = standing(&shape, dice.yaw(), dice.spot(0.02) - heading * 0.08);
    let [tiled, whole] = [2, 1].map(|across| {
        let (mut bench, half) = (Bench::new(friction), 1.0 / f64::from(across));
        for tile in 0..across * across {
            let [x, y] =
                [tile % across, tile / across].map(|own| f64::from(2 * own + 1) * half - 1.0);
            bench.fix((block(Vector::new(half, half, 0.05)), Vector::new(x, y, -0.05).into()));
        }
        let body = bench.put(shape.clone(), mass, start);
        bench.throw(body, heading * (2.0 * friction * GRAVITY * travel).sqrt(), Vector::zeros());
        bench.run(method).after(600, body).world_from_body
    });
    // More points share the load, which shifts soft friction a little.
    distance(&tiled, &whole, radius) / (0.01 * travel)
}

pub fn a_free_body_keeps_its_energy_and_angular_momentum(dice: &mut Dice, method: Method) -> f64 {
    let mut bench = Bench::new(0.5);
    bench.scene.gravity = Vector::zeros();
    let body =
        bench.put(dice.shape(), dice.mass(), Pose::from_parts(dice.spot(1.0).into(), dice.turn()));
    bench.throw(body, Vector::zeros(), dice.vector(-150.0, 150.0));
    let (scene, end) = (&bench.scene, bench.run(method).advance(1000));
    let momentum = |motion: BodyMotion| {
        scene.bodies[body].inertia.transformed(&motion.world_from_body).tensor * motion.angular
    };
    let [before, after] = [&bench.start, &end].map(|state| momentum(scene.motions(state)[body]));
    let gain = scene.energy(&end) / scene.energy(&bench.start) - 1.0;
    worst([gain.abs(), (after - before).norm() / before.norm()]) / 1e-9
}

/// Two bodies are thrown onto a table, one over the other.
fn toss(dice: &mut Dice) -> Bench {
    let mut bench = Bench::new(dice.between(0.1, 1.0));
    bench.fix(dice.table());
    let mut height = 0.0;
    for _ in 0..2 {
        let (shape, turn) = (dice.shape(), dice.turn());
        let pose = standing(
            &shape,
            turn,
            dice.spot(0.02) + Vector::z() * (height + dice.between(0.005, 0.05)),
        );
        height = pose.translation.z + reach(&shape, turn, Vector::z());
        let body = bench.put(shape, dice.mass(), pose);
        bench.throw(body, dice.spot(0.3), dice.vector(-5.0, 5.0));
    }
    bench
}

pub fn energy_never_grows(dice: &mut Dice, method: Method) -> f64 {
    let bench = toss(dice);
    let (mut run, first) = (bench.run(method), bench.scene.energy(&bench.start));
    let mut least = first;
    let gains = (0..800).map(|_| {
        let energy = bench.scene.energy(&run.advance(1));
        least = least.min(energy);
        // A soft contact stores energy and gives some back, so there it is held to the start alone.
        energy - if matches!(method, Method::Pgs | Method::Admm) { least } else { first }
    });
    // A corner of a face that did not yet look at the other body is found a step late, and then lifted
    // out. At 1 m/s it is this deep, in m.
    let depth = DT;
    worst(gains)
        / (bench.scene.bodies[1..].iter().map(|own| own.inertia.mass).sum::<f64>()
            * GRAVITY
            * depth)
}

/// It lands on a table and slides. Only a short time is compared, because a tumble is chaotic.
pub fn turning_and_shifting_the_scene_changes_nothing(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, shape, turn) = (Bench::new(dice.between(0.1, 1.0)), dice.shape(), dice.turn());
    (bench.scene.turning.rolling, bench.scene.turning.spinning) =
        (dice.below(2) as f64 * 1e-3, dice.below(2) as f64 * 1e-3);
    bench.fix(dice.table());
    let body = bench.put(shape.clone(), dice.mass(), standing(&shape, turn, Vector::z() * 0.002));
    let (linear, angular) = (dice.spot(0.5), dice.vector(-3.0, 3.0));
    bench.throw(body, linear, angular);
    let (frame, mut moved) =
        (Pose::from_parts(dice.vector(-10.0, 10.0).into(), dice.turn()), bench.clone());
    moved.scene.gravity = frame * bench.scene.gravity;
    moved
        .scene
        .bodies
        .iter_mut()
        .for_each(|own| own.parent_from_body = frame * own.parent_from_body);
    moved.throw(body, frame * linear, frame * angular);
    let [plain, other] =
        [&bench, &moved].map(|own| own.run(method).after(150, body).world_from_body);
    // Rounding can move an impact by one step, at up to 0.5 m/s.
    distance(&(frame * plain), &other, bench.radius(body)) / (0.5 * DT)
}

/// An upright rod pushes a thin part off centre at 5 cm/s.
pub fn a_pushed_part_stays_flat(dice: &mut Dice, method: Method) -> f64 {
    let (mut bench, radius, mass) =
        (Bench::new(dice.between(0.2, 0.6)), dice.between(0.04, 0.06), dice.mass());
    bench.scene.pair_materials.insert((1, 2), Material { friction: 0.25, restitution: 0.0 });
    bench.fix(dice.table());
    let (shape, heading) = (dice.flat_ended(radius, 0.0065), dice.yaw());
    let (turn, forward) = (dice.yaw(), heading * Vector::x());
    let behind = reach(&shape, turn, -forward) + 0.006;
    let body = bench.put(shape.clone(), mass, standing(&shape, turn, Vector::zeros()));
    let rod = match dice.below(2) {
        0 => Shape::Cylinder { half_length: 0.05, radius: 0.005 },
        _ => Shape::Capsule { half_length: 0.045, radius: 0.005 },
    };
    let spot = heading * Vector::new(-behind, dice.between(-0.02, 0.02), 0.051);
    bench.drive(rod, Pose::from_parts(spot.into(), Rotation::identity()), forward * 0.05, 200.0);
    let mut run = bench.run(method);
    let poses = Vec::from_iter((0..100).map(|_| run.after(10, body).world_from_body));
    assert!(poses[99].translation.vector.xy().norm() > 0.01, "it was not pushed");
    let lift = |pose: &Pose| {
        (pose.translation.z - 0.0065).abs() + radius * (pose * Vector::z()).xy().norm()
    };
    // `convex` lifts whatever slides, by μ v (dt + τ).
    let gliding = if method == Method::Convex { 0.6 * 0.1 * 2.0 * DT } else { 0.0 };
    worst(poses.iter().map(lift)) / (3.0 * sinking(method, mass * GRAVITY) + 2.0 * gliding)
}
