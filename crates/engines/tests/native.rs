//! Our four engines against closed forms, against Rapier, and against themselves in a batch.

mod common;

use std::sync::Arc;

use common::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use realgap_engines::InverseDynamics;
use realgap_engines::{Engine, Steps, World, native_engines, rapier_engines};
use realgap_model::{
    Drive, Error, Hull, JointKind, JointState, Motor, Pose, Scene, Shape, State, Values, Vector,
};

fn each(check: impl Fn(&dyn Engine)) {
    native_engines().iter().for_each(|engine| check(engine.as_ref()));
}

fn engine(name: &str) -> Arc<dyn Engine> {
    native_engines().into_iter().find(|engine| engine.name() == name).unwrap()
}

laws! {
    level_arm_holds_still_then_turns_at_its_command(&Values::new());
    arm_follows_its_commands(&mico(), 1e-6);
    box_slides_to_coulombs_distance(2e-4);
    every_shape_rests_at_its_own_height();
    rounded_box_stands_lower_on_its_edge();
    tumbling_body_keeps_its_momentum();
    effort_accelerates_rotor_and_link_against_friction();
    damping_slows_a_wheel_exponentially();
    limits_stop_a_wheel_and_a_slider(0.0);
    mimic_joint_follows_its_leader();
    floating_base_recoils();
    part_never_hits_itself_however_many_there_are();
    reset_repeats_a_fresh_run_bit_for_bit();
}

#[test]
fn rigid_impulses_carry_the_weight_and_the_friction() {
    for name in ["pgs", "admm"] {
        laws::contact_impulses_carry_the_weight_and_the_friction(
            &*engine(name),
            &Values::new(),
            1e-3,
        );
    }
}

#[test]
fn ball_rebounds_by_its_restitution_unless_contact_is_a_force() {
    laws::ball_rebounds_by_its_restitution(&*engine("pgs"), 0.0);
    laws::ball_rebounds_by_its_restitution(&*engine("admm"), 0.0);
    // The convex model starts to brake a step early, which takes some speed from the impact.
    laws::ball_rebounds_by_its_restitution(&*engine("convex"), 2e-3);
    let scene = on_floor(cube(), HALF, 0.0, 0.6);
    let refusal = Run::with(&*engine("compliant"), &scene, &scene.rest_state(), &Values::new());
    assert!(matches!(refusal, Err(Error::Unsupported(cause)) if cause.contains("restitution")));
}

/// Hunt and Crossley's law gives d v (1 + e) = ln((1 + d v) / (1 − d v e)), whatever the stiffness.
#[test]
fn compliant_bounce_follows_hunt_and_crossley() {
    let mut scene = on_floor(Shape::Sphere { radius: HALF }, HALF, 0.0, 0.0);
    scene.gravity = Vector::zeros();
    let (speed, dissipation) = (0.5, 0.8);
    let settings = values(&[
        ("integrator", "rk4"),
        ("compliant.stiffness", "100"),
        ("compliant.dissipation", "0.8"),
    ]);
    let start = thrown(&scene, 1, -Vector::z() * speed, Vector::zeros());
    let mut run = Run::with(&*engine("compliant"), &scene, &start, &settings).unwrap();
    run.hold(400, &[]);
    let (x, e) = (dissipation * speed, run.motion(1).linear.z / speed);
    assert!((0.5..0.9).contains(&e));
    assert!((x * (1.0 + e) - ((1.0 + x) / (1.0 - x * e)).ln()).abs() < 1e-5, "e = {e}");
}

#[test]
fn convex_contact_lifts_a_sliding_box_by_its_known_height() {
    let scene = on_floor(cube(), HALF, 0.3, 0.0);
    let mut run = Run::new(
        &*engine("convex"),
        &scene,
        &thrown(&scene, 1, Vector::x() * 2.0, Vector::zeros()),
    );
    let lift = run.hold(200, &[])[1].translation.z - HALF;
    let exact = 0.3 * run.motion(1).linear.x * (DT + 1e-3);
    assert!((lift / exact - 1.0).abs() < 0.03, "{lift} is not {exact}");
}

fn shapes() -> Vec<Shape> {
    let corner =
        |bits: usize| Vector::from_fn(|i, _| if bits >> i & 1 == 0 { -HALF } else { HALF });
    vec![
        cube(),
        Shape::Box { half_extents: Vector::repeat(HALF), rounding: 0.01 },
        Shape::Sphere { radius: HALF },
        Shape::Capsule { half_length: 0.02, radius: HALF - 0.02 },
        Shape::Cylinder { half_length: HALF, radius: HALF },
        Shape::Hull(Arc::new(Hull::of(&Vec::from_iter((0..8).map(corner))).unwrap())),
    ]
}

/// Every shape is 2 HALF tall, so one that is dropped on another must stop with its centre there.
#[test]
fn every_shape_stops_on_top_of_every_other() {
    for (below, above) in
        shapes().iter().flat_map(|a| shapes().into_iter().map(move |b| (a.clone(), b)))
    {
        let pair = format!("{above:?} on {below:?}");
        let mut scene = on_floor(above, 2.0 * HALF + 0.01, 0.5, 0.0);
        scene.bodies[0] = solid("stand", below, JointKind::Fixed, Vector::zeros(), 0);
        each(|engine| {
            let height =
                Run::new(engine, &scene, &scene.rest_state()).hold(120, &[])[1].translation.z;
            assert!((height - 2.0 * HALF).abs() < 3e-4, "{}: {pair} is at {height}", engine.name());
        });
    }
}

/// A hull takes parry's path and a box our own, and in a tumble they must stay together.
#[test]
fn a_box_lands_on_a_box_as_its_hull_does() {
    let (engine, mut random) = (engine("admm"), ChaCha8Rng::seed_from_u64(1));
    for _ in 0..30 {
        let mut vector = || Vector::from_fn(|_, _| random.random_range(-1.0..1.0));
        let (dropped, stand) =
            (Pose::new(Vector::z() * 0.18 + vector() * 0.01, vector()), Pose::rotation(vector()));
        let [ours, parrys] = [cube(), shapes().pop().unwrap()].map(|shape| {
            let mut scene = on_floor(shape, 0.0, 0.3, 0.0);
            scene.bodies[0] = solid("stand", cube(), JointKind::Fixed, Vector::zeros(), 0);
            (scene.bodies[0].parent_from_body, scene.bodies[1].parent_from_body) = (stand, dropped);
            Run::new(&*engine, &scene, &scene.rest_state()).hold(160, &[])[1].translation.vector
        });
        assert!(
            ours.z > dropped.translation.z - GRAVITY * 0.16 * 0.16 / 2.0 + 0.005,
            "it fell freely"
        );
        assert!((ours - parrys).norm() < 1e-3, "{ours} against {parrys}");
    }
}

/// The nearest point of each capsule here is between its ends.
#[test]
fn a_capsule_is_held_across_an_edge_and_across_another_capsule() {
    let rod = Shape::Capsule { half_length: 0.3, radius: 0.01 };
    let turned = |axis: Vector, degrees: f64| Pose::rotation(axis * degrees.to_radians());
    for (stand, pose, top) in [
        (cube(), turned(Vector::y(), 45.0), HALF * 2_f64.sqrt()),
        (rod.clone(), turned(Vector::x(), 90.0), 0.01),
    ] {
        let mut scene = on_floor(rod.clone(), top + 0.015, 0.5, 0.0);
        scene.bodies[1].parent_from_body.rotation = turned(Vector::y(), 90.0).rotation;
        scene.bodies[0] = realgap_model::Body {
            parent_from_body: pose,
            ..solid("stand", stand, JointKind::Fixed, Vector::zeros(), 0)
        };
        let engine = engine("pgs");
        let height =
            Run::new(&*engine, &scene, &scene.rest_state()).hold(100, &[])[1].translation.z;
        assert_near(&*engine, height, top + 0.01, 1e-5);
    }
}

#[test]
fn a_motor_that_is_driven_into_the_floor_presses_with_its_effort_limit() {
    let mut scene = on_floor(cube(), HALF + 0.01, 0.0, 0.0);
    scene.bodies[1].joint.kind = JointKind::Prismatic(Vector::z());
    scene.motors.push(Motor { body: 1, drive: Drive::Velocity, max_effort: 20.0 });
    each(|engine| {
        let mut run = Run::new(engine, &scene, &scene.rest_state());
        assert_near(engine, run.hold(500, &[-0.1])[1].translation.z, HALF, 2e-4);
        let force: f64 =
            run.simulation.contacts(0).unwrap().unwrap().iter().map(|c| c.impulse.z / DT).sum();
        assert_near(engine, force, 20.0 + MASS * GRAVITY, 0.02);
    });
}

/// A branching tree of hinges, sliders and welds with an effort motor on each joint, in a random state.
fn random_tree(seed: u64) -> (Scene, State, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut vector = || Vector::from_fn(|_, _| random.random_range(-1.0..1.0));
    let (mut scene, mut state, mut efforts) = (empty(), Vec::new(), Vec::new());
    for index in 0..3 + seed as usize % 9 {
        let (choice, motion) = (vector(), vector());
        let kind = match choice.x {
            0.7.. => JointKind::Fixed,
            0.3.. => JointKind::Prismatic(vector().normalize()),
            _ => JointKind::Revolute(vector().normalize()),
        };
        let shape = Shape::Box { half_extents: vector().map(|x| 0.15 + 0.1 * x), rounding: 0.0 };
        let mut body = solid("link", shape, kind, Vector::zeros(), 0);
        body.parent = index.checked_sub(if choice.y > 0.4 { 2 } else { 1 });
        body.parent_from_body = Pose::new(vector() * 0.3, vector() * 2.0);
        body.inertia = body.inertia.transformed(&Pose::new(vector() * 0.1, vector()));
        body.joint.armature = 0.01 * choice.z.abs();
        scene.bodies.push(body);
        state.push(if kind.has_axis() { axis(motion.x, motion.y) } else { JointState::Fixed });
        if kind.has_axis() {
            scene.motors.push(Motor { body: index, drive: Drive::Effort, max_effort: 10.0 });
            efforts.push(motion.z);
        }
    }
    (scene, state, efforts)
}

/// Each body's joint acceleration over one step.
fn accelerations(
    engine: &dyn Engine,
    scene: &Scene,
    start: &State,
    efforts: &[f64],
    dt: f64,
) -> Vec<f64> {
    let mut simulation =
        engine.build(&[World { scene, dt, values: &Values::new(), tracked: &[] }]).unwrap();
    simulation.reset(&[start]).unwrap();
    simulation
        .advance(&Steps { count: 1, commands: efforts, report_after: &[] }, &mut Vec::new())
        .unwrap();
    simulation
        .state(0)
        .unwrap()
        .iter()
        .zip(start)
        .map(|(after, before)| (after.axis().1 - before.axis().1) / dt)
        .collect()
}

#[test]
fn forward_dynamics_agree_with_inverse_dynamics_and_with_rapier_on_random_trees() {
    for seed in 0..40 {
        let (scene, state, efforts) = random_tree(seed);
        let ours = accelerations(&*engine("pgs"), &scene, &state, &efforts, 1e-6);
        let needed = InverseDynamics::new(&scene).efforts(&state, &ours);
        for (motor, effort) in scene.motors.iter().zip(&efforts) {
            assert!((needed[motor.body] - effort).abs() < 1e-7, "seed {seed}");
        }
        // Rapier takes Coriolis terms implicitly, which differs by a share of about ω dt.
        for (rapier, ours) in
            accelerations(&*rapier_engines()[0], &scene, &state, &efforts, 1e-6).iter().zip(ours)
        {
            assert!((rapier - ours).abs() < 1e-3, "seed {seed}: {rapier} against {ours}");
        }
    }
}

#[test]
fn a_batch_gives_each_world_the_very_bits_that_it_gets_alone_even_beside_a_diverging_one() {
    let world = |lane: usize| {
        let mut scene = mico_and_cube();
        let cube = scene.bodies.len() - 1;
        scene.material.friction = 0.2 + 0.1 * lane as f64;
        scene.bodies[cube].parent_from_body =
            Pose::new(Vector::new(0.6, 0.15, 0.1), Vector::new(0.1, 0.2, 0.3) * lane as f64);
        let mut start = thrown(&scene, cube, Vector::x() * 0.05, Vector::y() * lane as f64);
        start[scene.motors[1].body] = axis(-1.87, if lane == 2 { f64::INFINITY } else { 0.0 });
        (scene, start)
    };
    let (worlds, none) = (Vec::from_iter((0..7).map(world)), Values::new());
    let tracked = Vec::from_iter(0..worlds[0].0.bodies.len());
    let sweep = [-0.5, 0.0, 0.0, 0.0, 0.0, 0.0];
    each(|engine| {
        let all: Vec<_> = worlds
            .iter()
            .map(|(scene, _)| World { scene, dt: DT, values: &none, tracked: &tracked })
            .collect();
        assert!(all.iter().all(|world| engine.can_share(&all[0], world)));
        let (mut batch, mut poses) = (engine.build(&all).unwrap(), Vec::new());
        batch.reset(&Vec::from_iter(worlds.iter().map(|world| &world.1))).unwrap();
        let commands = sweep.map(|command| [command; 7]).concat().repeat(800);
        batch
            .advance(&Steps { count: 800, commands: &commands, report_after: &[800] }, &mut poses)
            .unwrap();
        for (lane, (scene, start)) in worlds.iter().enumerate() {
            let batched = Vec::from_iter(poses.iter().copied().skip(lane).step_by(7));
            if lane == 2 {
                assert!(batched.iter().all(|pose| pose.translation.x.is_nan()));
            } else {
                assert!(
                    batched == Run::new(engine, scene, start).hold(800, &sweep),
                    "{} lane {lane}",
                    engine.name()
                );
            }
        }
    });
}

#[test]
fn explicit_integrators_are_refused_for_solvers_of_impulses() {
    let scene = on_floor(cube(), HALF, 0.3, 0.0);
    for integrator in ["explicit", "rk4"] {
        each(|engine| {
            let built = Run::with(
                engine,
                &scene,
                &scene.rest_state(),
                &values(&[("integrator", integrator)]),
            );
            let refused =
                matches!(built, Err(Error::Unsupported(cause)) if cause.contains("force"));
            assert_eq!(refused, engine.name() != "compliant");
        });
    }
}
