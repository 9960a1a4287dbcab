//! The laws that turn targets into motor commands.

use realgap_model::{ControlInput, Drive, Feedback, Quantity, SAME_INSTANT, Signal, Trajectory};

use crate::actuator::Actuator;
use crate::commands::{BetweenRows, CommandLog, Program, SWING_PERIOD};
use crate::sensor::Encoder;

/// What a controller knows at one of its ticks.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// On the controller's clock, in s.
    pub time: f64,
    /// What each driven joint's encoder reads.
    pub joints: &'a [f64],
    /// The path so far of each tracked body.
    pub paths: &'a [Trajectory],
}

/// A controller of one's own. Its commands pass through the experiment's actuator.
pub trait Controller {
    /// Sets a command for each driven joint: a velocity or an effort, as the [`ControlLaw`] takes.
    /// Under the PD law it is a position, or an effort at a joint whose kp is 0. Under a model's
    /// own law there is a control for each actuator.
    fn command(&mut self, observation: &Observation, commands: &mut [f64]);
}

/// One joint's drive under the PD law:
///
/// ```text
/// τ = strength × clamp(kp (q* − q) + kd (v* − v) + τ*) − back_emf × v
/// ```
///
/// The drive closes this loop at every step. Only the targets q*, v* and τ* pass through the actuator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PdGains {
    /// For each rad or m of error.
    pub kp: f64,
    /// For each rad/s or m/s of error.
    pub kd: f64,
    /// The effort for each unit of the law's output.
    pub strength: f64,
    /// In N·m·s/rad. It is part of the joint's damping in the scene, and acts only while the motor is on.
    pub back_emf: f64,
}

impl PdGains {
    /// The part of the law that depends on the joint's true state.
    pub fn feedback(&self, encoder: &Encoder) -> Option<Feedback> {
        let [stiffness, damping] =
            [self.kp, self.kd].map(|gain| self.strength * gain / encoder.scale);
        (stiffness > 0.0 || damping > 0.0).then_some(Feedback { stiffness, damping })
    }

    /// The rest of the law, for these targets of position, velocity and effort.
    fn command(&self, encoder: &Encoder, [position, velocity, effort]: [f64; 3]) -> f64 {
        self.strength * (self.kp * (position - encoder.reading(0.0)) + self.kd * velocity + effort)
    }
}

/// How targets become motor commands.
#[derive(Clone, Debug)]
pub enum ControlLaw {
    /// Velocity motors are sent the targets' velocity, plus a gain times the position error.
    Velocity {
        /// In 1/s.
        gain: f64,
        /// For each joint, in rad/s or m/s.
        max_speeds: Vec<f64>,
    },
    /// Efforts are sent as they are.
    Effort,
    /// Each joint has a PD loop of its own.
    Pd(Vec<PdGains>),
    /// The targets are the controls of a model's own actuators.
    Model {
        /// One for each motor.
        inputs: Vec<ControlInput>,
        /// The controls until others are sent.
        resting: Vec<f64>,
    },
}

/// The controller and the actuator of an experiment.
#[derive(Clone, Debug)]
pub struct Control {
    /// The commands.
    pub program: Program,
    /// What it does with them.
    pub law: ControlLaw,
    /// The time between its ticks, in s. A log that is held and needs no feedback ticks at its rows.
    pub period: f64,
    /// The rate of its clock relative to real time.
    pub clock_rate: f64,
    /// When it switches all motors off, in s on its clock.
    pub off_at: Option<f64>,
    /// One for each motor.
    pub encoders: Vec<Encoder>,
    /// The way to the motors.
    pub actuator: Actuator,
}

impl ControlLaw {
    /// What its commands mean to a motor.
    pub fn drive(&self) -> Drive {
        if matches!(self, Self::Velocity { .. }) { Drive::Velocity } else { Drive::Effort }
    }

    /// A motor's gains, if this is the PD law.
    pub fn gains(&self, motor: usize) -> Option<&PdGains> {
        if let Self::Pd(gains) = self { gains.get(motor) } else { None }
    }
}

impl Control {
    /// The motor's command for one that a [`Controller`] gives.
    pub(crate) fn motor_command(&self, motor: usize, value: f64) -> f64 {
        let encoder = &self.encoders[motor];
        match &self.law {
            ControlLaw::Velocity { max_speeds, .. } => {
                value.clamp(-max_speeds[motor], max_speeds[motor]) * encoder.scale
            }
            ControlLaw::Effort => value,
            ControlLaw::Model { inputs, .. } => inputs[motor].command(value),
            ControlLaw::Pd(gains) if gains[motor].kp > 0.0 => {
                gains[motor].command(encoder, [value, 0.0, 0.0])
            }
            ControlLaw::Pd(gains) => gains[motor].command(encoder, [0.0, 0.0, value]),
        }
    }

    /// The command that tells a joint to stay at this reading.
    pub(crate) fn stay(&self, motor: usize, reading: f64) -> f64 {
        if let ControlLaw::Model { inputs, resting } = &self.law {
            return inputs[motor].command(resting[motor]);
        }
        let gains = self.law.gains(motor);
        gains.map_or(0.0, |gains| gains.command(&self.encoders[motor], [reading, 0.0, 0.0]))
    }

    /// The command for a joint that reads `reading`, given its targets and the rate at which the
    /// position target moves.
    pub(crate) fn pursue(
        &self,
        motor: usize,
        targets: [Option<f64>; 3],
        slope: f64,
        reading: f64,
    ) -> f64 {
        let [position, velocity, effort] = targets;
        match &self.law {
            ControlLaw::Velocity { gain, .. } => {
                let feedback = position.map_or(0.0, |target| gain * (target - reading));
                self.motor_command(motor, velocity.unwrap_or(slope) + feedback)
            }
            ControlLaw::Effort => effort.unwrap_or(0.0),
            ControlLaw::Model { inputs, .. } => inputs[motor].command(position.unwrap_or(0.0)),
            ControlLaw::Pd(gains) => {
                gains[motor].command(&self.encoders[motor], targets.map(|own| own.unwrap_or(0.0)))
            }
        }
    }

    /// Sets the motors' commands at a tick. Before the first waypoint it leaves them as they are.
    pub(crate) fn follow(
        &self,
        log: Option<&CommandLog>,
        observation: &Observation,
        commands: &mut [f64],
    ) {
        let (time, joints) =
            (observation.time, commands.iter_mut().zip(observation.joints).enumerate());
        if let Some(log) = log {
            let now = log.locate(time);
            let is_held = log.between_rows == BetweenRows::Hold;
            let next = if is_held { now } else { log.locate(time + self.period) };
            // A command is held for a period, so it aims at that period's mean.
            let mean = |signal: &Signal| 0.5 * (signal.between(now) + signal.between(next));
            for (motor, (command, &reading)) in joints {
                let mut targets =
                    log.joints[motor].each_ref().map(|signal| signal.as_ref().map(mean));
                let mut slope = 0.0;
                if let (Drive::Velocity, Some(signal)) = (self.law.drive(), &log.joints[motor][0]) {
                    targets[Quantity::Position as usize] = Some(signal.between(now));
                    slope = (signal.between(next) - signal.between(now)) / self.period;
                }
                *command = self.pursue(motor, targets, slope, reading);
            }
        } else if let Program::Swing(swings) = &self.program {
            let share = (std::f64::consts::TAU * time / SWING_PERIOD).sin();
            for ((motor, (command, &reading)), [centre, amplitude]) in joints.zip(swings) {
                *command = self.pursue(
                    motor,
                    [Some(centre + amplitude * share), None, None],
                    0.0,
                    reading,
                );
            }
        } else if let Program::Waypoints(waypoints) = &self.program {
            let reached = waypoints.partition_point(|row| row.time <= time + SAME_INSTANT);
            let Some(waypoint) = waypoints[..reached].last() else { return };
            for (motor, (command, &reading)) in joints {
                *command =
                    self.pursue(motor, [Some(waypoint.targets[motor]), None, None], 0.0, reading);
            }
        }
    }
}
