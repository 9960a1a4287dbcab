//! Joints that MuJoCo, PyBullet or Drake have no direct word for, against closed forms or `admm`.

mod common;

use std::sync::{Arc, LazyLock};

use common::*;
use realgap_engines::{Catalogue, Engine, python_engines};
use realgap_model::{Body, Drive, JointKind, Mimic, Motor, Scene, Shape, State, Vector};

fn engines() -> impl Iterator<Item = &'static dyn Engine> {
    static ENGINES: LazyLock<Vec<Arc<dyn Engine>>> = LazyLock::new(python_engines);
    ENGINES.iter().map(|engine| &**engine)
}

/// A link of 0.3 m along x, with its mass at the middle.
fn link(kind: JointKind, parent: Option<usize>) -> Body {
    let rod = Shape::Box { half_extents: Vector::new(0.15, 0.01, 0.02), rounding: 0.0 };
    let mut body = solid("link", rod, kind, Vector::x() * parent.map_or(0.0, |_| 0.3), 0);
    (body.parent, body.inertia.centre.x) = (parent, 0.15);
    body
}

/// Two links that swing about y, on a turntable, with a slider at the end.
fn chain(drive: Drive, max_effort: f64) -> Scene {
    let [y, z] = [Vector::y(), Vector::z()].map(JointKind::Revolute);
    let kinds = [z, y, y, JointKind::Prismatic(Vector::x())];
    let bodies = kinds.into_iter().enumerate().map(|(k, kind)| link(kind, k.checked_sub(1)));
    let motors = (0..kinds.len()).map(|body| Motor { body, drive, max_effort }).collect();
    Scene { bodies: bodies.collect(), motors, ..empty() }
}

/// Every engine's joints stay this near to those of `admm`, in rad or m, through each run of 200 steps.
#[track_caller]
fn assert_moves_as_admm(scene: &Scene, commands: &[&[f64]], tolerance: f64) {
    let states = |engine: &dyn Engine| {
        let mut run = Run::new(engine, scene, &scene.rest_state());
        let after = |commands: &&[f64]| {
            run.hold(200, commands);
            run.state()
        };
        commands.iter().map(after).collect::<Vec<State>>().concat()
    };
    let exact = states(&*Catalogue::default().get("admm").unwrap());
    for engine in engines() {
        for (found, exact) in states(engine).iter().zip(&exact) {
            assert_near(engine, found.axis().0, exact.axis().0, tolerance);
        }
    }
}

/// Armature that is lumped into a link would also weigh on the joints above it.
#[test]
#[ignore = "needs the Python engines"]
fn armature_acts_on_its_own_joint_alone() {
    for (drive, max_effort) in [(Drive::Effort, 10.0), (Drive::Velocity, 4.0)] {
        for armature in [0.001, 0.1, 2.0] {
            let mut scene = chain(drive, max_effort);
            scene.bodies.iter_mut().for_each(|body| body.joint.armature = armature);
            assert_moves_as_admm(
                &scene,
                &[&[3.0, -4.0, -2.0, 0.5], &[-3.0, -2.0, 1.0, -0.5]],
                1e-3,
            );
        }
    }
}

/// At d dt / I = 50 explicit damping blows up. The joint should creep at τ / d.
#[test]
#[ignore = "needs the Python engines"]
fn heavy_damping_on_a_light_wrist_is_stable() {
    let (damping, effort) = (0.5, 0.02);
    let mut scene = wheel(None, 0.0);
    scene.bodies.push(Body { parent: Some(0), ..scene.bodies[0].clone() });
    for (body, own) in scene.bodies.iter_mut().enumerate() {
        own.joint.kind = JointKind::Revolute(Vector::ith(2 * body, 1.0));
        own.parent_from_body.translation.z = 0.0;
        own.joint.damping = damping;
        own.inertia = own.inertia.scaled(1e-5 / own.inertia.tensor[0]);
        scene.motors.push(Motor { body, drive: Drive::Effort, max_effort: 5.0 });
    }
    for engine in engines() {
        let mut run = Run::new(engine, &scene, &scene.rest_state());
        run.hold(300, &[effort; 2]);
        for joint in run.state() {
            assert_near(engine, joint.axis().0, effort / damping * 0.3, effort / damping * DT);
        }
    }
}

/// Friction opposes the motion and not the command, also while the load overpowers the motor.
#[test]
#[ignore = "needs the Python engines"]
fn a_weak_motor_with_dry_friction_is_overpowered_stalls_and_follows() {
    let mut scene = Scene { bodies: vec![link(JointKind::Revolute(Vector::y()), None)], ..empty() };
    scene.motors.push(Motor { body: 0, drive: Drive::Velocity, max_effort: 0.28 });
    scene.bodies[0].joint.friction = 0.2;
    let commands = [[&[-1.0][..]; 8], [&[0.5][..]; 8]].concat();
    // PyBullet learns a step late that the motor is overpowered. That is 2 f dt / I for half a swing.
    assert_moves_as_admm(&scene, &commands, 2.0 * 0.2 * DT / 0.012 * 0.5);
}

/// The limit is the joint's own, or that of a joint that follows it.
#[test]
#[ignore = "needs the Python engines"]
fn no_motor_is_strong_enough_to_pass_a_limit() {
    let mut own_limit = chain(Drive::Velocity, 1e6);
    own_limit.bodies[2].joint.limits = Some([-0.25, 0.25]);
    let mut followers_limit = chain(Drive::Velocity, 1e6);
    let mut follower = link(JointKind::Revolute(Vector::z()), Some(1));
    follower.joint.mimic = Some(Mimic { leader: 2, multiplier: -2.0, offset: 0.0 });
    follower.joint.limits = Some([-0.5, 0.5]);
    followers_limit.bodies.push(follower);
    for mut scene in [own_limit, followers_limit] {
        scene.bodies[..4].iter_mut().for_each(|body| body.joint.armature = 0.1);
        for engine in engines() {
            let (mut run, mut efforts) = (Run::new(engine, &scene, &scene.rest_state()), [0.0; 4]);
            run.hold(1000, &[0.0, 0.0, 1.0, 0.0]);
            assert_near(engine, run.state()[2].axis().0, 0.25, DT);
            run.simulation.motor_efforts(0, &mut efforts).unwrap();
            assert_eq!(efforts[2], 1e6, "{}", engine.name());
            run.hold(200, &[0.0, 0.0, -0.5, 0.0]);
            assert_near(engine, run.state()[2].axis().0, 0.15, DT);
        }
    }
}

/// Such fingers are separate trees, since no joint above them moves.
#[test]
#[ignore = "needs the Python engines"]
fn a_finger_mimics_another_across_a_fixed_palm() {
    let finger = |axis| Body { parent: Some(0), ..link(JointKind::Prismatic(axis), None) };
    let bodies = vec![link(JointKind::Fixed, None), finger(Vector::z()), finger(-Vector::z())];
    let motors = vec![Motor { body: 1, drive: Drive::Velocity, max_effort: 50.0 }];
    let mut scene = Scene { bodies, motors, ..empty() };
    scene.bodies[1].joint.armature = 0.1;
    scene.bodies[2].joint.mimic = Some(Mimic { leader: 1, multiplier: -2.0, offset: 0.01 });
    for engine in engines() {
        // It starts 10 mm out of step, which the gear must make up.
        let mut run =
            Run::new(engine, &scene, &vec![scene.rest_state()[0], axis(0.0, 0.0), axis(0.0, 0.0)]);
        run.hold(500, &[0.1]);
        let [leader, follower] = [1, 2].map(|body| run.state()[body].axis().0);
        assert_near(engine, leader, 0.05, 0.01);
        assert_near(engine, follower, 0.01 - 2.0 * leader, 1e-4);
    }
}

/// Published URDFs have such tensors. Balancing this one would take most of the turntable's inertia.
#[test]
#[ignore = "needs the Python engines"]
fn moments_that_break_the_triangle_inequality_are_taken_as_they_are() {
    let mut scene = chain(Drive::Effort, 10.0);
    scene.bodies[2].inertia.tensor[(2, 2)] = 0.5;
    assert_moves_as_admm(&scene, &[&[3.0, -4.0, -2.0, 0.5]], 1e-3);
}
