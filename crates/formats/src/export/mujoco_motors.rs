//! A scene's motors in MuJoCo, which has no velocity motor with an effort limit.

use realgap_model::{Drive, Motor, Scene};

use super::files::Operation;
use super::mujoco_couplings::tendon_name;
use super::mujoco_settings::{MotorModel, Settings};
use super::xml::{Element, element};

/// A servo must take a jump in its command of this many rad/s without saturating.
const SERVO_HEADROOM: f64 = 2.0;
/// The constraint solver does not see a servo's implicit inertia, k·dt, so that may be at most this
/// many times the armature.
const SERVO_DOMINANCE: f64 = 20.0;
/// The inertia of a flywheel, in kg·m²: enough that no load disturbs it.
const FLYWHEEL: f64 = 1e4;
/// The highest impedance that MuJoCo allows.
pub const RIGID_SOLIMP: &str = "0.9999 0.9999 0.001";

/// What the motors add to each section of the MJCF.
#[derive(Default)]
pub struct Motors {
    pub flywheels: Vec<Element>,
    pub tendons: Vec<Element>,
    /// One for each motor, in order, whose control is the motor's command.
    pub actuators: Vec<Element>,
    /// The activations and the controls that hold an operation's start.
    pub activations: Vec<f64>,
    pub controls: Vec<f64>,
}

impl Motors {
    pub fn new(
        scene: &Scene,
        operation: Option<&Operation>,
        dt: f64,
        settings: &Settings,
        joints: &[String],
    ) -> Self {
        let gain = settings.servo_gain;
        let mut motors = Self::default();
        for (index, &Motor { body, drive, max_effort }) in scene.motors.iter().enumerate() {
            let joint = &joints[body];
            let servo_is_sound = settings.implicit
                && max_effort >= gain * SERVO_HEADROOM
                && scene.bodies[body].joint.armature * SERVO_DOMINANCE >= gain * dt;
            let model = settings.motor_model.unwrap_or(if servo_is_sound {
                MotorModel::Servo
            } else {
                MotorModel::Constraint
            });
            // MuJoCo reads an empty range as no limit at all.
            let limit = max_effort.max(f64::MIN_POSITIVE);
            let direct = |tag| match scene.transmissions.get(&index) {
                None => element(tag).with("joint", joint).numbers("forcerange", &[-limit, limit]),
                Some(own) => element(tag)
                    .with("tendon", tendon_name(own.tendon))
                    .numbers("forcerange", &own.range.map(|end| end.clamp(-limit, limit))),
            };
            let start = operation.map(|own| &own.start[..]).filter(|own| !own.is_empty());
            let position = start.map_or(0.0, |start| match scene.transmissions.get(&index) {
                Some(own) => scene.length(&scene.tendons[own.tendon].route, start),
                None => start[body].axis().0,
            });
            let target_gain = scene
                .servos
                .get(&index)
                .map(|own| own.stiffness)
                .filter(|own| operation.is_some() && *own > 0.0);
            motors.controls.push(if target_gain.is_some() { position } else { 0.0 });
            motors.activations.extend(
                ((drive, model) == (Drive::Velocity, MotorModel::Servo)).then_some(position),
            );
            let mut actuator = match (drive, model) {
                (Drive::Effort, _) => match scene.servos.get(&index) {
                    None => direct("motor"),
                    Some(servo) => direct("general")
                        .with("gainprm", target_gain.unwrap_or(1.0))
                        .with("biastype", "affine")
                        .numbers("biasprm", &[0.0, -servo.stiffness, -servo.damping]),
                },
                (Drive::Velocity, MotorModel::Servo) => direct("general")
                    .with("dyntype", "integrator")
                    .with("actearly", true)
                    .with("gainprm", gain / dt)
                    .with("biastype", "affine")
                    .numbers("biasprm", &[0.0, -gain / dt, -gain]),
                (Drive::Velocity, MotorModel::Constraint) => {
                    motors.add_flywheel(joint, max_effort, dt)
                }
            };
            if let Some(most) =
                operation.and_then(|own| own.max_speed(body)).filter(|_| drive == Drive::Velocity)
            {
                actuator = actuator.numbers("ctrlrange", &[-most, most]);
            }
            let name = if scene.transmissions.contains_key(&index) {
                format!("motor:{index}")
            } else {
                joint.clone()
            };
            motors.actuators.push(actuator.with("name", name));
        }
        motors
    }

    /// Gives the actuator of the new flywheel. Both it and the friction close a velocity error in
    /// one step, so the joint's acceleration is (u − q̇)/dt whatever the flywheel's own speed.
    fn add_flywheel(&mut self, joint: &str, max_effort: f64, dt: f64) -> Element {
        let name = format!("{joint}:flywheel");
        let inertial = element("inertial")
            .with("pos", "0 0 0")
            .with("mass", 1)
            .numbers("diaginertia", &[FLYWHEEL; 3]);
        self.flywheels
            .push(element("body").child(inertial).child(element("joint").with("name", &name)));
        let coupled = |joint: &str, coefficient: i8| {
            element("joint").with("joint", joint).with("coef", coefficient)
        };
        self.tendons.push(
            element("fixed")
                .with("frictionloss", max_effort)
                .numbers("solreffriction", &[0.0, -1.0 / dt])
                .with("solimpfriction", RIGID_SOLIMP)
                .children([coupled(joint, 1), coupled(&name, -1)]),
        );
        element("velocity").with("joint", name).with("kv", FLYWHEEL / dt)
    }
}
