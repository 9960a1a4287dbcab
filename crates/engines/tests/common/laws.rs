//! Closed forms that every engine must meet. Each guards one translation in its adapter.

use std::sync::Arc;

use realgap_model::{Domain, Hull, Mimic};

use super::*;

/// The moment of inertia of [`cube`] about any axis through its centre, in kg·m².
const CUBE_MOMENT: f64 = MASS * HALF * HALF * 2.0 / 3.0;

/// Waves an arm about the middle of its range for 5 s. Gives, for each body at each control tick,
/// its position and where the integral of the commands would put it.
pub fn wave(engine: &dyn Engine, scene: &Scene) -> Vec<(Vector, Vector)> {
    let limits = |motor: &Motor| scene.bodies[motor.body].joint.limits.unwrap_or([-1.0, 1.0]);
    let state_at = |angles: &[f64]| {
        let mut state = scene.rest_state();
        scene
            .motors
            .iter()
            .zip(angles)
            .for_each(|(motor, &angle)| state[motor.body] = axis(angle, 0.0));
        for (follower, body) in scene.bodies.iter().enumerate() {
            if let Some(Mimic { leader, multiplier, offset }) = body.joint.mimic {
                state[follower] = axis(state[leader].axis().0 * multiplier + offset, 0.0);
            }
        }
        state
    };
    let mut angles: Vec<f64> =
        scene.motors.iter().map(|motor| limits(motor).iter().sum::<f64>() / 2.0).collect();
    let (mut run, mut path) = (Run::new(engine, scene, &state_at(&angles)), Vec::new());
    for tick in 0..100 {
        let command = |(index, motor)| {
            let [low, high] = limits(motor);
            0.25 * (high - low).min(2.0) * (0.075 * f64::from(tick) + index as f64).cos()
        };
        let commands: Vec<f64> = scene.motors.iter().enumerate().map(command).collect();
        let poses = run.hold(50, &commands);
        angles.iter_mut().zip(&commands).for_each(|(angle, speed)| *angle += speed * 50.0 * DT);
        let pairs = poses.iter().zip(scene.motions(&state_at(&angles)));
        path.extend(pairs.map(|(pose, ideal)| {
            (pose.translation.vector, ideal.world_from_body.translation.vector)
        }));
    }
    path
}

pub fn arm_follows_its_commands(engine: &dyn Engine, scene: &Scene, tolerance: f64) {
    for (found, ideal) in wave(engine, scene) {
        assert_near(engine, (found - ideal).norm(), 0.0, tolerance);
    }
}

pub fn level_arm_holds_still_then_turns_at_its_command(engine: &dyn Engine, values: &Values) {
    let scene = mico();
    let (mut start, level) = (scene.rest_state(), 90_f64.to_radians());
    start[scene.motors[1].body] = axis(level, 0.0);
    let mut run = Run::with(engine, &scene, &start, values).unwrap();
    run.hold(15_000, &[0.0; 6]);
    for (motor, at) in scene.motors.iter().enumerate() {
        let drift = run.simulation.motor_state(0, motor).0 - start[at.body].axis().0;
        assert_near(engine, drift.to_degrees(), 0.0, 0.1);
    }
    run.hold(1000, &[0.0, -30_f64.to_radians(), 0.0, 0.0, 0.0, 0.0]);
    let (position, velocity) = run.simulation.motor_state(0, 1);
    assert_near(engine, velocity.to_degrees(), -30.0, 0.3);
    assert_near(engine, position.to_degrees(), 60.0, 0.3);
}

/// A first-order step misses by less than one step of travel; soft contact adds `slack` m.
pub fn box_slides_to_coulombs_distance(engine: &dyn Engine, slack: f64) {
    let (speed, friction) = (1.0, 0.3);
    let mut scene = on_floor(cube(), HALF, friction, 0.0);
    // A third part with another material makes the engine tell the pairs apart.
    scene.bodies.push(solid("puck", cube(), JointKind::Free, Vector::new(0.0, 1.0, HALF), 2));
    scene.material.friction = 2.0 * friction;
    let direction = Vector::new(0.6, -0.8, 0.0);
    let mut start = thrown(&scene, 1, direction * speed, Vector::zeros());
    start[2] = thrown(&scene, 2, Vector::x() * speed, Vector::zeros())[2];
    let poses = Run::new(engine, &scene, &start).hold(600, &[]);
    let exact = speed * speed / (2.0 * friction * GRAVITY);
    assert_near(engine, poses[1].translation.vector.dot(&direction), exact, speed * DT + slack);
    assert_near(engine, poses[2].translation.x, exact / 2.0, speed * DT + slack);
}

/// Averaged over 0.1 s of sliding, the floor gives m·g·dt upwards and μ times that backwards.
pub fn contact_impulses_carry_the_weight_and_the_friction(
    engine: &dyn Engine,
    values: &Values,
    share: f64,
) {
    let (friction, direction) = (0.3, Vector::new(0.6, 0.8, 0.0));
    let scene = on_floor(cube(), HALF, friction, 0.0);
    let start = thrown(&scene, 1, direction, Vector::zeros());
    let mut run = Run::with(engine, &scene, &start, values).unwrap();
    run.hold(100, &[]);
    let mut mean = Vector::zeros();
    for _ in 0..100 {
        run.hold(1, &[]);
        for contact in run.simulation.contacts(0).unwrap().unwrap() {
            let onto_box = if contact.bodies == [0, 1] { 1.0 } else { -1.0 };
            assert_near(engine, contact.normal.z, onto_box, 1e-5);
            assert_near(engine, contact.point.z.abs().max(contact.gap.abs()), 0.0, 1e-3);
            mean += contact.impulse * onto_box / 100.0;
        }
    }
    let weight = MASS * GRAVITY * DT;
    let exact = (Vector::z() - direction * friction) * weight;
    assert_near(engine, (mean - exact).norm() / weight, 0.0, share);
}

pub fn ball_rebounds_by_its_restitution(engine: &dyn Engine, slack: f64) {
    let scene = on_floor(Shape::Sphere { radius: HALF }, HALF + 0.2, 0.0, 0.6);
    let mut run = Run::new(engine, &scene, &scene.rest_state());
    run.hold(220, &[]);
    let apex = (0..200).map(|_| run.hold(1, &[])[1].translation.z).fold(0.0, f64::max);
    // The impact is found within one step of travel at 2 m/s.
    assert_near(engine, apex - HALF, 0.6 * 0.6 * 0.2, 2.0 * DT + slack);
}

pub fn every_shape_rests_at_its_own_height(engine: &dyn Engine) {
    let corner =
        |bits: usize| Vector::from_fn(|i, _| if bits >> i & 1 == 0 { -0.03 } else { 0.06 });
    let hull = Hull::of(&(0..8).map(corner).collect::<Vec<_>>()).unwrap();
    for (shape, height) in [
        (cube(), HALF),
        (Shape::Box { half_extents: Vector::new(0.06, 0.05, 0.04), rounding: 0.01 }, 0.04),
        (Shape::Sphere { radius: 0.03 }, 0.03),
        (Shape::Cylinder { half_length: 0.02, radius: 0.05 }, 0.02),
        (Shape::Capsule { half_length: 0.01, radius: 0.05 }, 0.06),
        (Shape::Hull(Arc::new(hull)), 0.03),
    ] {
        let scene = on_floor(shape, height + 0.002, 0.5, 0.0);
        let poses = Run::new(engine, &scene, &scene.rest_state()).hold(150, &[]);
        assert_near(engine, poses[1].translation.z, height, 3e-4);
    }
}

/// Balanced on an edge, a box rounded by r stands r·(√2 − 1) lower than a sharp one.
pub fn rounded_box_stands_lower_on_its_edge(engine: &dyn Engine) {
    let rounding = 0.02;
    let height = (HALF - rounding) * 2_f64.sqrt() + rounding;
    let mut scene =
        on_floor(Shape::Box { half_extents: Vector::repeat(HALF), rounding }, 0.0, 0.5, 0.0);
    scene.bodies[1].parent_from_body =
        Pose::new(Vector::z() * (height + 0.001), Vector::x() * 45_f64.to_radians());
    let poses = Run::new(engine, &scene, &scene.rest_state()).hold(100, &[]);
    assert_near(engine, poses[1].translation.z, height, 3e-4);
}

/// Without the gyroscopic torque ω would stay fixed, and the momentum would swing about it.
pub fn tumbling_body_keeps_its_momentum(engine: &dyn Engine) {
    let brick = Shape::Box { half_extents: Vector::new(0.02, 0.05, 0.09), rounding: 0.0 };
    let mut body = solid("brick", brick, JointKind::Free, Vector::z(), 0);
    body.inertia = body
        .inertia
        .transformed(&Pose::new(Vector::new(0.1, 0.0, 0.05), Vector::new(0.3, 0.2, 0.1)));
    body.parent_from_body.rotation = realgap_model::Rotation::from_euler_angles(0.4, -0.7, 1.0);
    let scene = Scene { bodies: vec![body], ..Scene::default() };
    let (linear, angular) = (Vector::new(0.1, 0.2, 0.3), Vector::new(2.0, 1.0, 2.0));
    let mut run = Run::new(engine, &scene, &thrown(&scene, 0, linear, angular));
    let momenta = |motion: BodyMotion| {
        let inertia = scene.bodies[0].inertia.transformed(&motion.world_from_body);
        [motion.velocity_at(&inertia.centre), inertia.tensor * motion.angular]
    };
    let before = run.motion(0);
    assert_near(
        engine,
        (before.linear - linear).norm() + (before.angular - angular).norm(),
        0.0,
        1e-5,
    );
    run.hold(1000, &[]);
    for (before, after) in momenta(before).into_iter().zip(momenta(run.motion(0))) {
        // A first-order method drifts by about ω²·dt·T.
        assert_near(
            engine,
            (after - before).norm() / before.norm(),
            0.0,
            2.0 * angular.norm_squared() * DT,
        );
    }
}

/// (I + armature)·α = the clipped effort − dry friction, and the angle counts whole turns.
pub fn effort_accelerates_rotor_and_link_against_friction(engine: &dyn Engine) {
    for (drive, command) in [(Drive::Effort, -5.0), (Drive::Velocity, -100.0)] {
        let mut scene = wheel(Some(drive), 0.3);
        scene.bodies[0].joint.armature = 0.01;
        scene.bodies[0].joint.friction = 0.1;
        let mut run = Run::new(engine, &scene, &vec![axis(7.0, 0.0)]);
        run.hold(1000, &[command]);
        let acceleration = -(0.3 - 0.1) / (CUBE_MOMENT + 0.01);
        let (position, velocity) = run.simulation.motor_state(0, 0);
        assert_near(engine, velocity, acceleration, -acceleration * 2.0 * DT);
        assert_near(engine, position, 7.0 + acceleration / 2.0, -acceleration * 2.0 * DT);
    }
}

pub fn damping_slows_a_wheel_exponentially(engine: &dyn Engine) {
    let mut scene = wheel(None, 0.0);
    scene.bodies[0].joint.damping = CUBE_MOMENT;
    let mut run = Run::new(engine, &scene, &vec![axis(0.0, 3.0)]);
    run.hold(1000, &[]);
    assert_near(engine, run.state()[0].axis().1, 3.0 * (-1_f64).exp(), 3.0 * DT);
}

/// A limit holds within one step of travel, plus `slack` for a soft one.
pub fn limits_stop_a_wheel_and_a_slider(engine: &dyn Engine, slack: f64) {
    let mut scene = wheel(Some(Drive::Effort), 1.0);
    scene.bodies[0].joint.limits = Some([-7.0, 7.0]);
    scene.bodies.push(solid("slider", cube(), JointKind::Prismatic(Vector::z()), Vector::x(), 0));
    scene.bodies[1].joint.limits = Some([-0.1, 0.1]);
    let mut run = Run::new(engine, &scene, &vec![axis(0.0, 5.0), axis(0.0, 0.0)]);
    run.hold(3000, &[0.002]);
    assert_near(engine, run.state()[0].axis().0, 7.0, 8.0 * DT + slack);
    assert_near(engine, run.state()[1].axis().0, -0.1, 1.5 * DT + slack);
}

pub fn mimic_joint_follows_its_leader(engine: &dyn Engine) {
    let mut scene = wheel(Some(Drive::Velocity), 10.0);
    let mut follower =
        solid("follower", cube(), JointKind::Revolute(Vector::y()), Vector::z() * 0.01, 0);
    follower.parent = Some(0);
    follower.joint.mimic = Some(Mimic { leader: 0, multiplier: -2.0, offset: 0.3 });
    scene.bodies.push(follower);
    let mut run = Run::new(engine, &scene, &vec![axis(0.0, 0.0), axis(0.3, 0.0)]);
    run.hold(500, &[1.0]);
    assert_near(engine, run.state()[0].axis().0, 0.5, 2.0 * DT);
    assert_near(engine, run.state()[1].axis().0, -0.7, 4.0 * DT);
}

/// A motor between two equal floating bodies turns each by half, and leaves their fall alone.
pub fn floating_base_recoils(engine: &dyn Engine) {
    let mut scene = wheel(Some(Drive::Velocity), 10.0);
    scene.bodies.insert(0, solid("base", cube(), JointKind::Free, Vector::zeros(), 0));
    scene.bodies[0].inertia.centre.z = 0.2;
    (scene.bodies[1].parent, scene.motors[0].body) = (Some(0), 1);
    let mut run = Run::new(engine, &scene, &thrown(&scene, 0, Vector::x(), Vector::zeros()));
    run.hold(500, &[2.0]);
    let base = run.motion(0);
    assert_near(engine, base.angular.z, -1.0, 1e-3);
    assert_near(engine, (base.linear - Vector::new(1.0, 0.0, -GRAVITY / 2.0)).norm(), 0.0, 1e-3);
    assert_near(engine, base.world_from_body.translation.x, 0.5, 1e-3);
}

pub fn reset_repeats_a_fresh_run_bit_for_bit(engine: &dyn Engine) {
    let mut scene = mico_and_cube();
    let cube = scene.bodies.len() - 1;
    scene.bodies[cube].parent_from_body.translation = Vector::new(0.6, 0.15, HALF).into();
    let mut start = scene.rest_state();
    start[scene.motors[1].body] = axis(-1.87, 0.0);
    let sweep = [-0.5, 0.0, 0.0, 0.0, 0.0, 0.0];
    let mut run = Run::new(engine, &scene, &start);
    let fresh = run.hold(600, &sweep);
    let pushed =
        fresh[cube].translation.vector - scene.bodies[cube].parent_from_body.translation.vector;
    assert!(pushed.xy().norm() > 1e-4, "{}: the hand missed the cube", engine.name());
    run.hold(30, &[0.1; 6]);
    run.simulation.reset(&[&start]).unwrap();
    assert_eq!(run.hold(600, &sweep), fresh, "{}", engine.name());
    assert_eq!(Run::new(engine, &scene, &start).hold(600, &sweep), fresh, "{}", engine.name());
}

pub fn blown_up_world_stays_lost_until_reset(engine: &dyn Engine) {
    let scene = mico_and_cube();
    let mut wild = scene.rest_state();
    wild[scene.motors[1].body] = axis(0.5, f64::INFINITY);
    for (start, command) in [(wild, 0.0), (scene.rest_state(), f64::NAN)] {
        let mut run = Run::new(engine, &scene, &start);
        run.hold(20, &[command; 6]);
        assert!(
            run.hold(20, &[0.0; 6]).iter().all(|pose| pose.translation.x.is_nan()),
            "{}",
            engine.name()
        );
        assert!(run.simulation.motor_state(0, 0).0.is_nan());
        run.simulation.reset(&[&scene.rest_state()]).unwrap();
        assert!(run.hold(20, &[0.0; 6]).iter().all(|pose| pose.translation.x.is_finite()));
    }
}

/// Forty parts are more than an engine has collision bits for.
pub fn part_never_hits_itself_however_many_there_are(engine: &dyn Engine) {
    let mut scene = empty();
    for part in 0..40 {
        let at = Vector::x() * part as f64;
        scene.bodies.push(solid("post", cube(), JointKind::Fixed, at, part));
        scene.bodies.push(solid("ghost", cube(), JointKind::Free, at + Vector::z() * 0.11, part));
    }
    let poses = Run::new(engine, &scene, &scene.rest_state()).hold(200, &[]);
    for ghost in poses.iter().skip(1).step_by(2) {
        assert_near(engine, ghost.translation.z, 0.11 - GRAVITY * 0.02, GRAVITY * 0.2 * DT);
    }
}

pub fn every_setting_runs_at_the_ends_of_its_range(engine: &dyn Engine) {
    let mut scene = on_floor(cube(), HALF, 0.3, 0.0);
    scene.bodies.extend(wheel(None, 0.0).bodies);
    scene.motors.push(Motor { body: 2, drive: Drive::Velocity, max_effort: 1.0 });
    for parameter in engine.parameters() {
        parameter.check(&parameter.default).unwrap();
        let ends: Vec<Value> = match &parameter.domain {
            Domain::Real(ends) | Domain::Whole(ends) => ends.map(Value::Number).into(),
            Domain::Switch => [false, true].map(Value::Switch).into(),
            Domain::Choice(words) => words.iter().cloned().map(Value::Choice).collect(),
        };
        for end in ends {
            let values = [(parameter.name.clone(), end)].into();
            let mut run = Run::with(engine, &scene, &scene.rest_state(), &values).unwrap();
            // At worst the box falls freely for 10 ms.
            let fall = (run.hold(10, &[1.0])[1].translation.z - HALF).abs();
            assert!(fall < GRAVITY * 1e-4, "{values:?} moves the box by {fall} m");
        }
    }
}
