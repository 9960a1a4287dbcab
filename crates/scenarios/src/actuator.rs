//! What happens to a command between the controller and the motor, the same for every engine:
//! a speed limit, a dead time, a first-order lag, and an acceleration limit.

use std::collections::VecDeque;

use realgap_model::{Binder, Cause, Drive, Parameter, Spread};

/// How a joint's true position relates to what the controller reads and commands.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    pub offset: f64,
    pub scale: f64,
    pub max_speed: f64,
}

impl Encoder {
    pub fn position(&self, reading: f64) -> f64 {
        self.offset + self.scale * reading
    }

    pub fn reading(&self, position: f64) -> f64 {
        (position - self.offset) / self.scale
    }
}

#[derive(Clone, Debug)]
pub struct Actuator {
    pub encoders: Vec<Encoder>,
    drive: Drive,
    latency: f64,
    start_delay: f64,
    lag: f64,
    max_speed: f64,
    max_acceleration: f64,
}

impl Actuator {
    pub fn bind(binder: &mut Binder, drive: Drive, encoders: Vec<Encoder>) -> Self {
        let mut bind = |name, default, bounds, unit, help, cause, spread| {
            binder.real(Parameter::real(name, default, bounds, unit).help(help).fits(cause, spread))
        };
        let (delay, limit) = ([0.0, 10.0], [1e-6, 1e6]);
        let mut actuator = Self {
            latency: bind(
                "actuator.latency",
                0.0,
                delay,
                "s",
                "dead time from reading the joints to acting",
                Cause::Timing,
                Spread::Plus(0.05),
            ),
            start_delay: bind(
                "actuator.start_delay",
                0.0,
                delay,
                "s",
                "commands are ignored until this time",
                Cause::Timing,
                Spread::Plus(0.1),
            ),
            lag: bind(
                "actuator.lag",
                0.0,
                delay,
                "s",
                "time constant of a first-order lag",
                Cause::Actuator,
                Spread::Plus(0.05),
            ),
            max_speed: f64::INFINITY,
            max_acceleration: f64::INFINITY,
            encoders,
            drive,
        };
        if drive == Drive::Velocity {
            actuator.max_speed = bind(
                "actuator.max_speed",
                1e6,
                limit,
                "rad/s",
                "speed limit, where the URDF's is not lower",
                Cause::Actuator,
                Spread::Times(1.05),
            );
            actuator.max_acceleration = bind(
                "actuator.max_acceleration",
                1e6,
                limit,
                "rad/s²",
                "acceleration limit",
                Cause::Actuator,
                Spread::Times(2.0),
            );
        }
        actuator
    }
}

/// One joint's command on its way to the motor.
#[derive(Clone, Copy, Default)]
struct Channel {
    arrived: f64,
    /// The mean of what has arrived over the step being filled.
    mean: f64,
    lagged: f64,
    output: f64,
}

/// An actuator during a rollout.
pub struct Drives<'a> {
    actuator: &'a Actuator,
    dt: f64,
    /// The share of its input that the lag takes on in a step.
    uptake: f64,
    channels: Vec<Channel>,
    /// When each command on its way arrives, and all their values in a row.
    arrivals: VecDeque<f64>,
    values: VecDeque<f64>,
}

impl<'a> Drives<'a> {
    pub fn new(actuator: &'a Actuator, dt: f64) -> Self {
        Self {
            actuator,
            dt,
            uptake: 1.0 - (-dt / actuator.lag).exp(),
            channels: vec![Channel::default(); actuator.encoders.len()],
            arrivals: VecDeque::new(),
            values: VecDeque::new(),
        }
    }

    /// Sends the commands that the controller gives at this time.
    pub fn send(&mut self, time: f64, commands: &[f64]) {
        let actuator = self.actuator;
        self.arrivals.push_back(time.max(actuator.start_delay) + actuator.latency);
        self.values.extend(commands.iter().zip(&actuator.encoders).map(|(&command, encoder)| {
            let most = actuator.max_speed.min(encoder.max_speed);
            match actuator.drive {
                Drive::Velocity => command.clamp(-most, most) * encoder.scale,
                Drive::Effort => command,
            }
        }));
    }

    /// Writes the motors' commands for consecutive steps into `slots`, a motor at a time.
    ///
    /// A command that arrives within a step counts for its share of it, so that results change
    /// smoothly with latency and hardly at all with dt.
    pub fn fill(&mut self, steps: std::ops::Range<usize>, slots: &mut [f64], stride: usize) {
        let most_change = self.actuator.max_acceleration * self.dt;
        let row = stride * self.channels.len();
        for (step, slots) in steps.zip(slots.chunks_mut(row.max(1))) {
            let end = (step + 1) as f64 * self.dt;
            while let Some(arrival) = self.arrivals.pop_front_if(|arrival| *arrival < end) {
                let share = ((end - arrival) / self.dt).min(1.0);
                let count = self.channels.len();
                for (channel, value) in self.channels.iter_mut().zip(self.values.drain(..count)) {
                    channel.mean += share * (value - channel.arrived);
                    channel.arrived = value;
                }
            }
            for (motor, channel) in self.channels.iter_mut().enumerate() {
                channel.lagged += self.uptake * (channel.mean - channel.lagged);
                channel.output +=
                    (channel.lagged - channel.output).clamp(-most_change, most_change);
                channel.mean = channel.arrived;
                slots[motor * stride] = channel.output;
            }
        }
    }
}
