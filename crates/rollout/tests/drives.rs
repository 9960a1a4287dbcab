//! Servos, efforts and switches against closed forms, the same in every engine.

mod common;

use std::sync::Arc;

use common::*;
use realgap_engines::{Engine, native_engines, python_engines, rapier_engines};
use realgap_model::{Drive, Error, JointState, Signal};
use realgap_rollout::{ControlLaw, EffortMeter, Job, Program, Rollout, Switch, roll_out};

fn near(engine: &dyn Engine, found: f64, exact: f64, tolerance: f64) {
    assert!(
        (found - exact).abs() <= tolerance,
        "{}: {found} is not {exact} ± {tolerance}",
        engine.name()
    );
}

/// I q̈ = kp (q* − q) + kd (v* − q̇) + τ* is a damped oscillator about q* + (kd v* + τ*) / kp.
fn a_servo_swings_as_a_damped_oscillator(engine: &dyn Engine) {
    let (kp, kd) = (2.0, 0.05);
    let experiment = servo(level_arm(), kp, kd, [0.5, 1.0, 0.15]);
    let (rest, decay) = (0.5 + (kd + 0.15) / kp, kd / (2.0 * INERTIA));
    let frequency = (kp / INERTIA - decay * decay).sqrt();
    let frames = alone(engine, &experiment).unwrap().joints;
    for (frame, &t) in frames.times.iter().enumerate().skip(1) {
        let exact = rest
            * (1.0
                - (-decay * t).exp()
                    * ((frequency * t).cos() + decay / frequency * (frequency * t).sin()));
        let ([position, velocity, effort], before) =
            (frames.frame(frame)[0], frames.frame(frame - 1)[0]);
        // A first-order step is ahead by at most one step of travel.
        near(engine, position, exact, rest * frequency * DT);
        near(engine, effort, INERTIA * (velocity - before[1]) / DT, 0.01);
    }
}

/// A joint's limits must not weaken a servo that has no damping.
fn a_servo_on_a_limited_joint_pulls_in_full(engine: &dyn Engine) {
    let mut experiment = servo(level_arm(), 2.0, 0.0, [0.5, 0.0, 0.0]);
    experiment.scene.bodies[0].joint.limits = Some([-1.5, 1.5]);
    let exact = 0.5 * (1.0 - ((2.0 / INERTIA).sqrt() * experiment.duration).cos());
    near(engine, last(&alone(engine, &experiment).unwrap())[0], exact, 0.01);
}

/// At k dt² / I = 10,000 an explicit spring would blow up in a few steps.
fn a_stiff_servo_settles_or_is_refused(engine: &dyn Engine) {
    let kp = 1e4 * INERTIA / (DT * DT);
    match alone(engine, &servo(swinging_arm(), kp, 0.0, [0.01, 0.0, 0.0])) {
        Ok(rollout) => {
            // Joints that are held by impulses give a little.
            let tolerance = if engine.name() == "rapier-impulse" { 1e-4 } else { 1e-6 };
            near(engine, last(&rollout)[0], 0.01 + WEIGHT / kp, tolerance)
        }
        Err(Error::Unsupported(feature)) => {
            assert!(!engine.has_servos() && feature.contains("PD gains of `arm_joint`"))
        }
        Err(error) => panic!("{error}"),
    }
}

fn a_saturated_servo_exerts_its_limit(engine: &dyn Engine) {
    let mut experiment = servo(level_arm(), 5.0, 0.0, [100.0, 0.0, 0.0]);
    experiment.scene.motors[0].max_effort = 0.02;
    let [_, velocity, effort] = last(&alone(engine, &experiment).unwrap());
    near(engine, velocity, 0.02 / INERTIA * experiment.duration, 1e-3);
    near(engine, effort, 0.02, 1e-6);
}

fn a_velocity_motor_reports_the_weight_that_it_holds(engine: &dyn Engine) {
    let mut experiment = servo(swinging_arm(), 0.0, 0.0, [0.0; 3]);
    experiment.scene.motors[0].drive = Drive::Velocity;
    experiment.control.as_mut().unwrap().law =
        ControlLaw::Velocity { gain: 10.0, max_speeds: vec![10.0] };
    near(engine, last(&alone(engine, &experiment).unwrap())[2], -WEIGHT, 0.005 * WEIGHT);
}

/// While it is on, the back-EMF brakes it. Once off, it neither drives nor brakes.
fn a_motor_that_is_switched_off_coasts(engine: &dyn Engine) {
    let mut experiment = servo(level_arm(), 0.0, 0.0, [0.0, 0.0, 0.1]);
    let control = experiment.control.as_mut().unwrap();
    let (ControlLaw::Pd(gains), Program::Log(log)) = (&mut control.law, &mut control.program)
    else {
        unreachable!()
    };
    (gains[0].back_emf, experiment.scene.bodies[0].joint.damping) = (0.02, 0.02);
    Arc::make_mut(log).switches = vec![Switch { time: 0.4, motor: 0, is_on: false }];
    let [_, velocity, effort] = last(&alone(engine, &experiment).unwrap());
    near(engine, velocity, 0.1 / 0.02 * (1.0 - (-0.02 * 0.4 / INERTIA).exp()), 5e-3);
    near(engine, effort, 0.0, 1e-9);
}

fn the_needed_effort_is_inertia_weight_and_losses(engine: &dyn Engine) {
    let mut experiment = servo(swinging_arm(), 0.0, 0.0, [0.0; 3]);
    let joint = &mut experiment.scene.bodies[0].joint;
    (joint.armature, joint.damping, joint.friction) = (0.003, 0.01, 0.05);
    let state = vec![JointState::Axis { position: 0.3, velocity: -2.0 }];
    let meter = EffortMeter::new(engine, &experiment);
    if engine.name() == "rapier-impulse" {
        return assert!(matches!(meter, Err(Error::Unsupported(_))));
    }
    let needed = meter.unwrap().efforts(&state, &[4.0]).unwrap()[0];
    near(engine, needed, (INERTIA + 0.003) * 4.0 - WEIGHT * 0.3_f64.cos() - 0.02 - 0.05, 2e-3);
}

const LAWS: [fn(&dyn Engine); 7] = [
    a_servo_on_a_limited_joint_pulls_in_full,
    a_servo_swings_as_a_damped_oscillator,
    a_stiff_servo_settles_or_is_refused,
    a_saturated_servo_exerts_its_limit,
    a_velocity_motor_reports_the_weight_that_it_holds,
    a_motor_that_is_switched_off_coasts,
    the_needed_effort_is_inertia_weight_and_losses,
];

#[test]
fn engines_in_this_process_obey_the_drive_laws() {
    for engine in [native_engines(), rapier_engines(), vec![Arc::new(Plain(pgs())) as _]].concat() {
        LAWS.iter().for_each(|law| law(&*engine));
    }
}

#[test]
#[ignore = "needs the Python engines"]
fn python_engines_obey_the_drive_laws() {
    for engine in python_engines() {
        LAWS.iter().for_each(|law| law(&*engine));
    }
}

/// Restarting from the state part-way must change nothing, though commands are still on their way.
#[test]
fn a_job_that_starts_part_way_gets_the_commands_that_were_sent_before() {
    let mut experiment = servo(swinging_arm(), 3.0, 0.1, [0.0; 3]);
    let control = experiment.control.as_mut().unwrap();
    (control.actuator.latency, control.actuator.lag) = (0.0325, 0.01);
    let Program::Log(log) = &mut control.program else { unreachable!() };
    let log = Arc::make_mut(log);
    log.times = (0..100).map(|row| f64::from(row) * 0.01).collect();
    log.joints[0] =
        [Some(Signal::from_iter((0..100).map(|row| f64::from(row % 7) * 0.1))), None, None];
    let whole = alone(&*pgs(), &experiment).unwrap();
    let [position, velocity, _] = whole.joints.frame(500)[0];
    let start = vec![JointState::Axis { position, velocity }];
    let job = Job { start: &start, start_time: 0.5, duration: 0.5, ..(&experiment).into() };
    let rest = roll_out(&*pgs(), &mut [job]).remove(0).unwrap();
    assert!(
        (last(&rest)[0] - last(&whole)[0]).abs() < 1e-4,
        "{:?}, {:?}",
        last(&rest),
        last(&whole)
    );
}

#[test]
fn an_observer_is_shown_every_frame_in_bounded_pieces() {
    let mut experiment = servo(swinging_arm(), 3.0, 0.0, [0.2, 0.0, 0.0]);
    experiment.duration = 20.0;
    let (mut seen, mut longest) = (Vec::new(), 0);
    let mut observer = |piece: &Rollout| {
        longest = piece.joints.times.len().max(longest);
        seen.extend_from_slice(&piece.joints.readings[seen.len().min(1)..]);
    };
    roll_out(&*pgs(), &mut [Job { observer: Some(&mut observer), ..(&experiment).into() }]);
    assert!(longest < 5000 && seen == alone(&*pgs(), &experiment).unwrap().joints.readings);
}
