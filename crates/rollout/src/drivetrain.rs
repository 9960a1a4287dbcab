//! Steps a joint's [`JointEffects`] beside an engine, which is given their sum as a motor's effort.
//!
//! Sticking and stiff gears are springs that are as stiff as the step allows. A joint that sticks
//! does not creep; under an effort F it gives by 4 F dt² / I, with I the inertia that it feels.

use realgap_engines::InverseDynamics;
use realgap_model::{Drive, Error, Feedback, JointState, MassMatrix, Motor, Result, Scene, State};

use crate::actuator::{Actuator, Pipeline};
use crate::effects::{Duty, Elasticity, JointEffects};

/// An effort limit that no motion reaches, in N·m or N.
pub(crate) const UNLIMITED: f64 = 1e12;
/// The stiffest spring, as k dt² / I, and its damping, as d dt / I. An error then halves in two steps.
const MAX_STIFFNESS: f64 = 0.25;
const MAX_DAMPING: f64 = 0.5;
/// A rotor has at least this share of its link's inertia.
const MIN_ROTOR_SHARE: f64 = 0.02;

/// What a drivetrain carries over from step to step.
#[derive(Clone, Default)]
struct Memory {
    /// The position and the velocity of the rotor when the last step began.
    last: (f64, f64),
    /// The same now, if it moves apart from its link.
    rotor: (f64, f64),
    /// The effort of the spring that stands for sticking, or Dahl's state.
    bristle: f64,
    /// What the motor exerted in the last step, and what reached the link.
    motor_effort: f64,
    output: f64,
    /// Of the implicit servo during that step; 0 if the motor was at a limit.
    servo_damping: f64,
    delay: Option<Pipeline>,
}

pub(crate) struct Drivetrain {
    pub effects: JointEffects,
    /// The number of the engine's motor that takes the effort.
    pub motor: usize,
    /// The real motor, and its servo.
    drive: Drive,
    max_effort: f64,
    servo: Feedback,
    armature: f64,
    damping: f64,
    coulomb: f64,
    /// The inverse of the inertia that the link feels.
    mobility: f64,
    dt: f64,
    memory: Memory,
}

/// Hands the joints that have effects over to drivetrains. `scene` becomes what the engine must see:
/// an unlimited effort motor at each such joint, and none of what its drivetrain does.
pub(crate) fn take_over(
    scene: &mut Scene,
    effects: &[JointEffects],
    start: &State,
    dt: f64,
) -> Result<Vec<Drivetrain>> {
    let taken = effects.iter().map(|own| Drivetrain::new(scene, own, dt));
    let mut trains: Vec<_> = taken.collect::<Result<_>>()?;
    let masses = MassMatrix::new(scene, start);
    trains.iter_mut().for_each(|own| own.mobility = masses.joint_mobility(own.effects.body));
    Ok(trains)
}

/// The state of the links, given what the encoders read. Each elastic gear starts wound up by the
/// weight that it holds.
pub(crate) fn start(
    trains: &mut [Drivetrain],
    statics: Option<&mut InverseDynamics>,
    read: &State,
) -> State {
    let loads = statics.map(|own| own.efforts(read, &vec![0.0; read.len()]));
    let mut state = read.clone();
    for train in trains {
        let body = train.effects.body;
        let (mut position, velocity) = read[body].axis();
        let load = loads.as_ref().map_or(0.0, |own| own[body]);
        if let Some(gear) = train.effects.elasticity {
            let twist =
                load * gear.compliance + 0.5 * gear.backlash * JointEffects::direction(load);
            if gear.is_read_at_motor {
                state[body] = JointState::Axis { position: position - twist, velocity };
            } else {
                position += twist;
            }
        }
        let is_dahl = train.effects.friction.presliding > 0.0;
        train.memory = Memory {
            last: (position, velocity),
            rotor: (position, velocity),
            bristle: if is_dahl { JointEffects::direction(velocity) } else { 0.0 },
            output: load,
            ..Memory::default()
        };
    }
    state
}

impl Drivetrain {
    fn new(scene: &mut Scene, effects: &JointEffects, dt: f64) -> Result<Self> {
        let body = effects.body;
        let is_direct = |&motor: &usize| {
            scene.motors[motor].body == body && !scene.transmissions.contains_key(&motor)
        };
        let own = (0..scene.motors.len()).find(is_direct);
        let is_pulled = scene
            .transmissions
            .values()
            .any(|own| scene.tendons[own.tendon].route.bodies().contains(&body));
        let law = &effects.friction;
        let of_motor = [
            effects.latency,
            effects.lag,
            law.motor,
            law.stribeck_motor,
            law.load,
            law.stribeck_load,
            law.load_squared,
        ];
        if is_pulled
            && (of_motor != [0.0; 7]
                || effects.elasticity.is_some()
                || effects.voltage_limit.is_some())
        {
            return Err(Error::Unsupported(format!(
                "effects of the motor or the load at `{}`, which the model drives through a gear or a tendon; use law = \"pd\"",
                scene.bodies[body].joint.name
            )));
        }
        let motor = own.unwrap_or(scene.motors.len());
        scene.motors.extend(own.is_none().then_some(Motor {
            body,
            drive: Drive::Effort,
            max_effort: 0.0,
        }));
        let (Motor { drive, max_effort, .. }, joint) =
            (scene.motors[motor], &mut scene.bodies[body].joint);
        let train = Self {
            effects: *effects,
            servo: scene.servos.get(&motor).copied().unwrap_or_default(),
            armature: joint.armature,
            damping: joint.damping,
            coulomb: std::mem::take(&mut joint.friction),
            mobility: 0.0,
            memory: Memory::default(),
            motor,
            drive,
            max_effort,
            dt,
        };
        if effects.elasticity.is_some() {
            (joint.armature, joint.damping) = (0.0, 0.0);
            scene.servos.remove(&motor);
        }
        if !train.is_held() {
            scene.motors[motor] = Motor { body, drive: Drive::Effort, max_effort: UNLIMITED };
        }
        Ok(train)
    }

    /// Whether the engine's velocity motor holds the joint to its command. The effects then show only
    /// in the motor's effort.
    pub fn is_held(&self) -> bool {
        self.drive == Drive::Velocity && self.effects.elasticity.is_none()
    }

    /// Goes on from where another drivetrain of the same joint left off.
    pub fn resume(&mut self, earlier: &Self) {
        self.memory = earlier.memory.clone();
        if (self.effects.friction.presliding > 0.0) != (earlier.effects.friction.presliding > 0.0) {
            self.memory.bristle = 0.0;
        }
        let (actuator, dt) = (self.own_actuator(), self.dt);
        self.memory.delay.iter_mut().for_each(|pipeline| pipeline.retune(actuator, dt));
    }

    fn own_actuator(&self) -> Actuator {
        Actuator { latency: self.effects.latency, lag: self.effects.lag, ..Actuator::IDEAL }
    }

    /// What the encoder is attached to, given the link's position and velocity.
    pub fn sensed(&self, link: (f64, f64)) -> (f64, f64) {
        let at_motor = self.effects.elasticity.is_some_and(|gear| gear.is_read_at_motor);
        if at_motor && link.0.is_finite() { self.memory.rotor } else { link }
    }

    /// The command for the engine's motor in the next step, given the real motor's.
    pub fn step(&mut self, command: f64, link: (f64, f64)) -> f64 {
        let command = self.delayed(command);
        match self.effects.elasticity {
            Some(gear) => self.step_rotor(&gear, command, link),
            None if self.is_held() => {
                self.memory.bristle = self.dahl_share(link);
                self.memory.last = link;
                command
            }
            None => self.step_rigid(command, link),
        }
    }

    fn delayed(&mut self, command: f64) -> f64 {
        let actuator = self.own_actuator();
        if actuator == Actuator::IDEAL {
            return command;
        }
        let pipeline = self.memory.delay.get_or_insert_with(|| {
            let mut pipeline = Pipeline::new(actuator, 1, self.dt, 0.0);
            // As for all joints together: only a plain motor that starts at rest has been sent nothing.
            let was_idle = self.servo.stiffness == 0.0 && self.memory.last.1 == 0.0;
            pipeline.prime(0, if was_idle { 0.0 } else { command });
            pipeline
        });
        let mut output = [0.0];
        pipeline.send(pipeline.now(), &[command]);
        pipeline.fill(1, &mut output, 1);
        output[0]
    }

    /// The engine keeps the servo, which it can solve implicitly. It is sent all else on top.
    fn step_rigid(&mut self, command: f64, link: (f64, f64)) -> f64 {
        let ((position, velocity), dt) = (link, self.dt);
        let demand = command - self.servo.stiffness * position - self.servo.damping * velocity;
        let motor_effort = self.effects.limited(demand, self.max_effort, velocity);
        let change = velocity - self.memory.last.1;
        let load = self.memory.output
            - (self.armature / dt + self.servo.damping) * change
            - self.damping * velocity;
        let inertia = self.mobility.recip() + dt * (self.damping + self.servo.damping);
        let extra = self.effects.disturbance(position)
            + self.friction(inertia, &Duty { position, velocity, motor_effort, load });
        (self.memory.motor_effort, self.memory.output) = (motor_effort, motor_effort + extra);
        self.memory.servo_damping = if motor_effort == demand { self.servo.damping } else { 0.0 };
        command + (motor_effort - demand) + extra
    }

    /// The rotor is stepped here, and the engine is sent the effort of the gear.
    fn step_rotor(&mut self, gear: &Elasticity, command: f64, link: (f64, f64)) -> f64 {
        let ((position, velocity), sensed, dt) = (self.memory.rotor, self.sensed(link), self.dt);
        let rotor = self.armature.max(MIN_ROTOR_SHARE / self.mobility);
        let mut inertia = rotor + dt * self.damping;
        let reduced = (inertia.recip() + self.mobility).recip();
        let load = gear_effort(gear, reduced, dt, position - link.0, velocity - link.1);
        let resisting = load + self.damping * velocity;
        let demand = match self.drive {
            Drive::Effort => {
                command - self.servo.stiffness * sensed.0 - self.servo.damping * sensed.1
            }
            Drive::Velocity => inertia * (command - velocity) / dt + resisting,
        };
        let motor_effort = self.effects.limited(demand, self.max_effort, velocity);
        let is_free = motor_effort == demand;
        self.memory.servo_damping = if is_free { self.servo.damping } else { 0.0 };
        inertia += dt * self.memory.servo_damping;
        let friction = self.friction(inertia, &Duty { position, velocity, motor_effort, load });
        // A velocity motor makes up for friction too.
        let more = if is_free && self.drive == Drive::Velocity { -friction } else { 0.0 };
        self.memory.motor_effort = motor_effort + more;
        let velocity = velocity + dt * (self.memory.motor_effort + friction - resisting) / inertia;
        self.memory.rotor = (position + dt * velocity, velocity);
        load + self.effects.disturbance(link.0)
    }

    /// Dahl's state now, or without it the direction of sliding.
    fn dahl_share(&self, (position, velocity): (f64, f64)) -> f64 {
        if self.effects.friction.presliding > 0.0 {
            self.effects.dahl_state(self.memory.bristle, position - self.memory.last.0)
        } else {
            JointEffects::direction(velocity)
        }
    }

    /// The effort of friction in the next step, on a rotor that feels this inertia.
    fn friction(&mut self, inertia: f64, duty: &Duty) -> f64 {
        let range @ [low, high] = self.effects.friction_range([self.coulomb, self.damping], duty);
        let stopping = -inertia * duty.velocity / self.dt;
        // Dahl's spring is explicit too, so it can be no stiffer than the one for sticking.
        let shortest = 0.5 * (high - low) * self.dt * self.dt / (MAX_STIFFNESS * inertia);
        let presliding = self.effects.friction.presliding;
        let travel = duty.position
            - std::mem::replace(&mut self.memory.last, (duty.position, duty.velocity)).0;
        if presliding == 0.0 {
            self.memory.bristle =
                (self.memory.bristle + MAX_STIFFNESS * stopping).min(high).max(low);
            return (self.memory.bristle + MAX_DAMPING * stopping).min(high).max(low);
        }
        let resolved = presliding / presliding.hypot(shortest);
        self.memory.bristle = self.effects.dahl_state(self.memory.bristle, travel * resolved);
        let damper = MAX_DAMPING * (1.0 - resolved * resolved) * stopping;
        (JointEffects::friction_at(range, self.memory.bristle) + damper).min(high).max(low)
    }

    /// What the real motor exerted in the last step, given the link's state now. `of_engine` is
    /// what the engine's motor exerted, which only a held joint needs.
    pub fn motor_effort(&self, link: (f64, f64), of_engine: f64) -> f64 {
        let Memory { last, motor_effort, servo_damping, rotor, bristle, .. } = self.memory;
        let (position, velocity) = if self.effects.elasticity.is_some() { rotor } else { link };
        if !self.is_held() {
            return motor_effort - servo_damping * (velocity - last.1);
        }
        let load =
            of_engine - self.armature * (velocity - last.1) / self.dt - self.damping * velocity;
        let duty = Duty { position, velocity, motor_effort: of_engine, load };
        of_engine + self.effects.extra_effort([self.coulomb, self.damping], bristle, &duty)
    }
}

/// What a gear passes on at this twist and rate of twist, between inertias whose reduced one is given.
fn gear_effort(gear: &Elasticity, reduced: f64, dt: f64, twist: f64, rate: f64) -> f64 {
    let beyond_play = twist - twist.clamp(-0.5 * gear.backlash, 0.5 * gear.backlash);
    if beyond_play == 0.0 && gear.backlash > 0.0 {
        return 0.0;
    }
    let least = dt * dt / (MAX_STIFFNESS * reduced);
    let compliance = gear.compliance.hypot(least);
    let damping = 2.0 * gear.damping_ratio * (reduced / compliance).sqrt();
    let rigidity = (least / compliance).powi(2);
    let damping = (1.0 - rigidity) * damping + rigidity * MAX_DAMPING * reduced / dt;
    let effort = beyond_play / compliance + damping * rate;
    // Teeth only push.
    if gear.backlash > 0.0 && effort * beyond_play < 0.0 { 0.0 } else { effort }
}
