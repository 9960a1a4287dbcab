//! The parameters of a scenario's controller, its actuator and its motors.

use std::fmt::{self, Display};

use realgap_formats::MjcfParts;
use realgap_model::{Binder, Cause, Motor, Prior, Scene, Spec};
use realgap_rollout::{Actuator, BetweenRows, Control, ControlLaw, Encoder, PdGains, Program};

use crate::file::LawName;
use crate::program::Commands;
use crate::robot::{Rig, ScenarioJoint};

/// The range of a limit. Its upper end stands for no limit at all.
const LIMIT: [f64; 2] = [1e-6, 1e6];
/// With more waypoints than this, they have no corrections as parameters.
const MAX_CORRECTED_WAYPOINTS: usize = 64;
/// The prior of a gain that starts at 0 is that of a loop with this natural frequency, in rad/s.
const TYPICAL_BANDWIDTH: f64 = 10.0;

/// The parameter that corrects one joint's target at a waypoint, counted from 0.
pub fn correction_name(scenario: &str, waypoint: usize, joint: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "correction.{scenario}.{}.{joint}", waypoint + 1))
}

fn bind_limit(binder: &mut Binder, name: &str, unit: &str, help: &str, factor: f64) -> f64 {
    binder.number(
        name,
        LIMIT[1],
        Spec::new(LIMIT, unit, help).fits(Cause::Actuator, Prior::LogNormal(factor)),
    )
}

/// Gives the robot in `scene` a motor on each driven joint, and gives what controls them.
pub fn bind(
    binder: &mut Binder,
    scenario: &str,
    rig: &Rig,
    commands: &Commands,
    mut encoders: Vec<Encoder>,
    scene: &mut Scene,
) -> Control {
    let max_effort = bind_limit(
        binder,
        "actuator.max_effort",
        "N·m",
        "torque or force limit, where the model's is not lower",
        2.0,
    );
    let mut actuator = bind_actuator(binder);
    let ratings = rig.driven().iter().map(|joint| rig.robot.ratings[joint.body]);
    let mut saturation = f64::INFINITY;
    let law = match commands.law {
        LawName::Effort => {
            let gains = bind_gains(binder, rig, false);
            let is_ideal = gains.iter().all(|own| own.strength == 1.0 && own.back_emf == 0.0);
            if is_ideal { ControlLaw::Effort } else { ControlLaw::Pd(gains) }
        }
        LawName::Model => {
            let MjcfParts { origin, actuators, .. } =
                rig.robot.mjcf.as_ref().expect("checked with the commands");
            let own = &origin.scene;
            (scene.servos, scene.transmissions, scene.tendons) =
                (own.servos.clone(), own.transmissions.clone(), own.tendons.clone());
            let limited = |own: &Motor| Motor {
                max_effort: if max_effort < LIMIT[1] {
                    own.max_effort.min(max_effort)
                } else {
                    own.max_effort
                },
                ..*own
            };
            scene.motors.extend(own.motors.iter().map(limited));
            encoders = vec![Encoder { offset: 0.0, scale: 1.0 }; actuators.len()];
            ControlLaw::Model {
                inputs: origin.inputs.clone(),
                resting: actuators.iter().map(|own| own.start).collect(),
            }
        }
        LawName::Velocity => {
            let gain = Spec::new([0.0, 1e4], "1/s", "speed asked for each unit of position error");
            let gain = binder.number(
                "controller.gain",
                10.0,
                gain.fits(Cause::Actuator, Prior::LogNormal(1.5)),
            );
            let max_speed = bind_limit(
                binder,
                "actuator.max_speed",
                "rad/s",
                "speed limit, where the model's is not lower",
                1.05,
            );
            actuator.max_rate = bind_limit(
                binder,
                "actuator.max_acceleration",
                "rad/s²",
                "acceleration limit",
                2.0,
            );
            let max_speeds = ratings
                .clone()
                .map(|rated| rated.max_speed.map_or(max_speed, |own| own.min(max_speed)));
            ControlLaw::Velocity { gain, max_speeds: max_speeds.collect() }
        }
        LawName::Pd => {
            saturation = bind_limit(
                binder,
                "controller.saturation",
                "",
                "limit of the PD law's output, before the strength",
                1.2,
            );
            ControlLaw::Pd(bind_gains(binder, rig, true))
        }
    };
    let by_joint = if commands.law == LawName::Model { &[] } else { rig.driven() };
    for (motor, (joint, rated)) in by_joint.iter().zip(ratings).enumerate() {
        let mut max_effort = rated.max_effort.map_or(max_effort, |own| own.min(max_effort));
        if let Some(gains) = law.gains(motor) {
            max_effort = max_effort.min(gains.strength * saturation);
            scene.bodies[joint.body].joint.damping += gains.back_emf;
            scene.servos.extend(gains.feedback(&encoders[motor]).map(|own| (motor, own)));
        }
        scene.motors.push(Motor { body: joint.body, drive: law.drive(), max_effort });
    }
    let ticks_at_rows = commands.between_rows == BetweenRows::Hold
        && commands.law != LawName::Velocity
        && !matches!(commands.program, Program::Waypoints(_) | Program::Swing(_));
    let period = if commands.law == LawName::Pd { 1e-3 } else { 0.01 };
    let of_period = Spec::new([1e-5, 10.0], "s", "time between commands")
        .fits(Cause::Timing, Prior::LogNormal(1.5));
    let of_rate = Spec::new([0.5, 2.0], "", "its clock's rate relative to real time")
        .fits(Cause::Timing, Prior::Normal(0.01));
    Control {
        period: if ticks_at_rows {
            period
        } else {
            binder.number("controller.period", period, of_period)
        },
        clock_rate: binder.number("controller.clock_rate", 1.0, of_rate),
        program: bind_program(binder, scenario, by_joint, commands.program.clone()),
        off_at: commands.off_at,
        law,
        encoders,
        actuator,
    }
}

fn bind_actuator(binder: &mut Binder) -> Actuator {
    let mut bind = |name: &str, help: &str, cause, deviation| {
        binder.number(
            name,
            0.0,
            Spec::new([0.0, 10.0], "s", help).fits(cause, Prior::Normal(deviation)),
        )
    };
    Actuator {
        latency: bind(
            "actuator.latency",
            "dead time from a command to its effect",
            Cause::Timing,
            0.05,
        ),
        start_delay: bind(
            "actuator.start_delay",
            "commands are ignored until this time",
            Cause::Timing,
            0.1,
        ),
        lag: bind("actuator.lag", "time constant of a first-order lag", Cause::Actuator, 0.05),
        max_rate: f64::INFINITY,
    }
}

/// Each term of the PD law is set once for all joints, and again for each.
fn bind_gains(binder: &mut Binder, rig: &Rig, has_feedback: bool) -> Vec<PdGains> {
    let joints = rig.driven();
    let supply = Spec::new([0.0, 1e4], "", "multiplies every strength, as a supply voltage does");
    let supply =
        binder.number("actuator.supply", 1.0, supply.fits(Cause::Actuator, Prior::LogNormal(1.05)));
    let mut bind =
        |owner: &str, key: &str, default, units: [&str; 2], help: &str, prior: fn(f64) -> Prior| {
            let spec = |turns: bool, inertia| {
                Spec::new([0.0, 1e9], units[usize::from(!turns)], help)
                    .fits(Cause::Actuator, prior(inertia))
            };
            let mean_inertia = (joints.iter().map(|own| own.load.inertia.ln()).sum::<f64>()
                / joints.len().max(1) as f64)
                .exp();
            let of_all =
                binder.number(format_args!("{owner}.{key}"), default, spec(true, mean_inertia));
            let of_joint = |own: &ScenarioJoint| {
                // A servo in the model has its own gains, until one is set for all.
                let in_model = ["kp", "kd"]
                    .iter()
                    .position(|own| *own == key)
                    .map(|k| rig.robot.ratings[own.body].gains[k]);
                binder.number(
                    format_args!("joint.{}.{key}", own.name),
                    in_model.filter(|_| of_all == 0.0).map_or(of_all, |gain| gain.max(0.0)),
                    spec(own.turns, own.load.inertia),
                )
            };
            Vec::from_iter(joints.iter().map(of_joint))
        };
    let (stiffness, damping) = (["N·m/rad", "N/m"], ["N·m·s/rad", "N·s/m"]);
    let [mut kp, mut kd] = [(); 2].map(|()| vec![0.0; joints.len()]);
    if has_feedback {
        kp = bind("controller", "kp", 0.0, stiffness, "gain on the position error", |inertia| {
            Prior::Magnitude(inertia * TYPICAL_BANDWIDTH.powi(2))
        });
        kd = bind("controller", "kd", 0.0, damping, "gain on the velocity error", |inertia| {
            Prior::Magnitude(inertia * TYPICAL_BANDWIDTH)
        });
    }
    let strength = bind(
        "actuator",
        "strength",
        1.0,
        ["", ""],
        "effort for each unit of the controller's output",
        |_| Prior::LogNormal(1.2),
    );
    let back_emf =
        bind("actuator", "back_emf", 0.0, damping, "braking while the motor is on", |inertia| {
            Prior::Magnitude(inertia * TYPICAL_BANDWIDTH)
        });
    let of_joint = |k: usize| PdGains {
        kp: kp[k],
        kd: kd[k],
        strength: supply * strength[k],
        back_emf: back_emf[k],
    };
    (0..joints.len()).map(of_joint).collect()
}

/// Gives a swing its amplitude, and waypoints their corrections.
fn bind_program(
    binder: &mut Binder,
    scenario: &str,
    joints: &[ScenarioJoint],
    mut program: Program,
) -> Program {
    if let Program::Swing(swings) = &mut program {
        let share = binder.number(
            "probe.amplitude",
            0.1,
            Spec::new([0.0, 1.0], "", "how far each control swings, as a share of its range"),
        );
        swings.iter_mut().for_each(|swing| swing[1] *= share);
    }
    if let Program::Waypoints(waypoints) = &mut program
        && waypoints.len() <= MAX_CORRECTED_WAYPOINTS
    {
        for (index, waypoint) in waypoints.iter_mut().enumerate() {
            for (joint, target) in joints.iter().zip(&mut waypoint.targets) {
                let (unit, deviation) = if joint.turns { ("rad", 0.1) } else { ("m", 0.02) };
                let spec = Spec::new([-7.0, 7.0], unit, "added to the protocol's target");
                let name = correction_name(scenario, index, &joint.name);
                *target +=
                    binder.number(name, 0.0, spec.fits(Cause::Command, Prior::Normal(deviation)));
            }
        }
    }
    program
}
