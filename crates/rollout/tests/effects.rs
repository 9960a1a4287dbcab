//! Joint effects against closed forms, the same in every engine.

mod common;

use std::sync::Arc;

use common::*;
use realgap_engines::{Engine, native_engines, python_engines, rapier_engines};
use realgap_model::{Drive, JointState};
use realgap_rollout::*;

/// The level arm under a constant effort, with dry and viscous friction and these effects.
fn pushed(effort: f64, [friction, damping]: [f64; 2], effects: JointEffects) -> Experiment {
    let mut experiment = servo(level_arm(), 0.0, 0.0, [0.0, 0.0, effort]);
    let joint = &mut experiment.scene.bodies[0].joint;
    (joint.friction, joint.damping) = (friction, damping);
    Experiment { effects: vec![effects], ..experiment }
}

fn rubbing(friction: FrictionLaw) -> JointEffects {
    JointEffects { friction, ..JointEffects::default() }
}

/// Of the joint at the end: 0 its position, 1 its velocity, 2 its effort.
#[track_caller]
fn ends_at(
    engine: &dyn Engine,
    experiment: &Experiment,
    quantity: usize,
    exact: f64,
    tolerance: f64,
) {
    let found = last(&alone(engine, experiment).unwrap())[quantity];
    assert!(
        (found - exact).abs() <= tolerance,
        "{}: {found} is not {exact} ± {tolerance}",
        engine.name()
    );
}

/// With a damping of 0.5, the speed settles in 0.04 s where the effort equals all friction.
fn friction_laws_give_their_terminal_speeds(engine: &dyn Engine) {
    let none = FrictionLaw::default();
    let cases = [
        (1.0, none, 1.6),
        (1.0, FrictionLaw { motor: 0.3, ..none }, 1.0),
        (1.0, FrictionLaw { asymmetry: 0.25, ..none }, 1.2),
        (-1.0, FrictionLaw { asymmetry: 0.2, ..none }, -2.1),
        (1.0, FrictionLaw { drag: 0.3, ..none }, 1.0),
        (
            1.0,
            FrictionLaw { stribeck: 0.3 * std::f64::consts::E, stribeck_speed: 1.0, ..none },
            0.0,
        ),
        (1.0, FrictionLaw { stribeck: 0.5, stribeck_speed: 0.3, ..none }, 1.6),
    ];
    for (effort, law, speed) in cases {
        ends_at(engine, &pushed(effort, [0.2, 0.5], rubbing(law)), 1, speed, 2e-3);
    }
}

/// It gives by 4 F dt² / I, and no more.
fn a_joint_sticks_without_creeping(engine: &dyn Engine) {
    let give = 4.0 * 0.15 * DT * DT / INERTIA;
    ends_at(engine, &pushed(0.15, [0.2, 0.0], JointEffects::default()), 0, give, 0.1 * give);
    // Held level, the load is its weight. A share of that makes up what dry friction lacks.
    let held = |load| Experiment {
        scene: swinging_arm(),
        ..pushed(-WEIGHT - 0.1, [0.0; 2], rubbing(FrictionLaw { load, ..Default::default() }))
    };
    assert!(last(&alone(engine, &held(0.2)).unwrap())[0].abs() < 0.002);
    assert!(last(&alone(engine, &held(0.05)).unwrap())[0] < -0.5);
}

/// Under Dahl's law, an effort τ below F moves the joint by −presliding × ln(1 − τ / F).
fn dahl_friction_yields_before_it_slides(engine: &dyn Engine) {
    let experiment =
        pushed(0.1, [0.2, 1.0], rubbing(FrictionLaw { presliding: 0.01, ..Default::default() }));
    ends_at(engine, &experiment, 0, 0.01 * 2_f64.ln(), 2e-4);
}

fn a_bias_a_cable_and_a_ripple_move_the_rest_position(engine: &dyn Engine) {
    let cable =
        JointEffects { bias: 0.3, cable_stiffness: 4.0, cable_rest: 0.1, ..Default::default() };
    ends_at(engine, &pushed(0.1, [0.0, 0.5], cable), 0, 0.2, 1e-3);
    let ripple = JointEffects { ripple: [-1.0, 0.0], ripple_order: 6.0, ..Default::default() };
    ends_at(engine, &pushed(0.5, [0.0, 0.6], ripple), 0, 0.5_f64.asin() / 6.0, 1e-3);
}

/// At its limit the motor gives 2 (1 − v / 4), which the damping of 0.5 takes at v = 2.
fn the_supply_voltage_limits_the_speed(engine: &dyn Engine) {
    let effects = JointEffects {
        voltage_limit: Some(VoltageLimit { stall_effort: 2.0, no_load_speed: 4.0 }),
        ..Default::default()
    };
    ends_at(engine, &pushed(10.0, [0.0, 0.5], effects), 1, 2.0, 1e-3);
    ends_at(engine, &pushed(10.0, [0.0, 0.5], effects), 2, 1.0, 1e-3);
}

/// A servo holds the rotor. The link sags by its weight times the compliance, and half the play.
fn a_gear_gives_under_load(engine: &dyn Engine) {
    for is_read_at_motor in [true, false] {
        let mut experiment = servo(swinging_arm(), 50.0, 0.5, [0.0; 3]);
        let joint = &mut experiment.scene.bodies[0].joint;
        (joint.armature, joint.damping) = (0.005, 0.3);
        let gear =
            Elasticity { backlash: 0.02, compliance: 0.005, damping_ratio: 0.5, is_read_at_motor };
        experiment.effects = vec![JointEffects { elasticity: Some(gear), ..Default::default() }];
        (experiment.tracked, experiment.duration) = (vec![0], 2.0);
        let rollout = alone(engine, &experiment).unwrap();
        let (read, link) =
            (last(&rollout)[0], rollout.paths[0].poses.last().unwrap().rotation.angle());
        let sag = if is_read_at_motor { WEIGHT * 0.005 + 0.01 } else { 0.0 };
        assert!(
            (read - WEIGHT / 50.0).abs() < 2e-4 && (link - read - sag).abs() < 2e-4,
            "{}: {read} {link}",
            engine.name()
        );
    }
}

/// An effort that starts late by T, or through a lag of T, leaves the speed short by τ T / I. Joints
/// that are held by impulses lose a little more.
fn a_joint_has_its_own_delay_and_lag(engine: &dyn Engine) {
    for (latency, lag) in [(0.0305, 0.0), (0.0, 0.03)] {
        let experiment = pushed(0.1, [0.0; 2], JointEffects { latency, lag, ..Default::default() });
        ends_at(
            engine,
            &experiment,
            1,
            0.1 * (1.0 - latency - lag) / INERTIA,
            3.0 * 0.1 * DT / INERTIA,
        );
    }
}

fn all_laws(engines: &[Arc<dyn Engine>]) {
    for engine in engines.iter().map(|own| &**own) {
        friction_laws_give_their_terminal_speeds(engine);
        a_joint_sticks_without_creeping(engine);
        dahl_friction_yields_before_it_slides(engine);
        a_bias_a_cable_and_a_ripple_move_the_rest_position(engine);
        the_supply_voltage_limits_the_speed(engine);
        a_gear_gives_under_load(engine);
        a_joint_has_its_own_delay_and_lag(engine);
    }
}

#[test]
fn in_our_engines_and_rapier_and_one_that_has_only_the_basics() {
    all_laws(&[native_engines(), rapier_engines(), vec![Arc::new(Plain(pgs()))]].concat());
}

#[test]
#[ignore = "needs Python"]
fn in_the_python_engines() {
    all_laws(&python_engines());
}

#[test]
fn inverse_dynamics_and_a_velocity_motor_need_the_effort_that_gave_the_motion() {
    let friction = FrictionLaw {
        motor: 0.1,
        load: 0.05,
        asymmetry: 0.1,
        angle: [0.05, 0.02],
        drag: 0.02,
        ..Default::default()
    };
    let effects = JointEffects {
        bias: 0.1,
        cable_stiffness: 0.1,
        ripple: [0.02, 0.01],
        ripple_order: 2.0,
        ..rubbing(friction)
    };
    let mut experiment = pushed(1.0, [0.2, 0.3], effects);
    let frames = alone(&*pgs(), &experiment).unwrap().joints;
    let [[position, velocity, _], [_, next, _]] = [500, 501].map(|frame| frames.frame(frame)[0]);
    let (state, mut meter) = (
        vec![JointState::Axis { position, velocity }],
        EffortMeter::new(&*pgs(), &experiment).unwrap(),
    );
    assert!((meter.efforts(&state, &[(next - velocity) / DT]).unwrap()[0] - 1.0).abs() < 2e-3);

    (experiment.scene.motors[0].drive, experiment.control, experiment.start) =
        (Drive::Velocity, None, state.clone());
    let mut batch = Batch::new(pgs(), vec![experiment]).unwrap();
    batch.step(&[velocity], 2).unwrap();
    assert!((batch.efforts().unwrap()[0] - meter.efforts(&state, &[0.0]).unwrap()[0]).abs() < 2e-3);
}

#[test]
fn a_batch_keeps_a_wound_up_gear_when_a_world_is_changed() {
    let gear =
        Elasticity { backlash: 0.0, compliance: 0.05, damping_ratio: 0.1, is_read_at_motor: true };
    let mut experiment =
        pushed(0.0, [0.05, 0.0], JointEffects { elasticity: Some(gear), ..Default::default() });
    experiment.scene.bodies[0].joint.armature = 0.01;
    let [mut changed, mut left] =
        [(); 2].map(|()| Batch::new(pgs(), vec![experiment.clone(); 2]).unwrap());
    for batch in [&mut changed, &mut left] {
        batch.step(&[1.0, -0.5], 30).unwrap();
    }
    changed.set(vec![(1, experiment)]).unwrap();
    for batch in [&mut changed, &mut left] {
        batch.step(&[1.0, -0.5], 30).unwrap();
    }
    assert_eq!(changed.positions(), left.positions());
}
