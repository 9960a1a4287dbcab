//! What happens to a command between the controller and the motor, the same for every engine:
//! a dead time, a first-order lag, and a limit on its rate of change.

use std::collections::VecDeque;

/// A lag has forgotten all but 1% of its past after this many time constants.
const LAG_MEMORY: f64 = 5.0;

/// The way from a controller to its motors. Times are in s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Actuator {
    /// The dead time.
    pub latency: f64,
    /// Commands are held back until this time.
    pub start_delay: f64,
    /// The time constant of a first-order lag.
    pub lag: f64,
    /// The most that a command changes in a second.
    pub max_rate: f64,
}

impl Actuator {
    /// One that passes commands on at once.
    pub const IDEAL: Self =
        Self { latency: 0.0, start_delay: 0.0, lag: 0.0, max_rate: f64::INFINITY };

    /// For how long a command still has an effect after it is sent.
    pub(crate) fn memory(&self) -> f64 {
        self.latency + LAG_MEMORY * self.lag
    }
}

/// One motor's command at each stage.
#[derive(Clone, Copy, Default)]
struct Stages {
    arrived: f64,
    /// The mean of what has arrived over the step being filled.
    mean: f64,
    lagged: f64,
    output: f64,
}

/// The commands that are on their way through an actuator.
#[derive(Clone)]
pub(crate) struct Pipeline {
    pub actuator: Actuator,
    dt: f64,
    /// The time at which its first step begins, and how many it has filled.
    origin: f64,
    steps: usize,
    /// The share of its input that the lag takes on in a step.
    uptake: f64,
    motors: Vec<Stages>,
    /// When each command on its way arrives, and all their values in a row.
    arrivals: VecDeque<f64>,
    values: VecDeque<f64>,
}

impl Pipeline {
    /// An empty one, whose first step begins at the time `origin`.
    pub fn new(actuator: Actuator, motors: usize, dt: f64, origin: f64) -> Self {
        Self {
            actuator,
            dt,
            origin,
            steps: 0,
            uptake: 1.0 - (-dt / actuator.lag).exp(),
            motors: vec![Stages::default(); motors],
            arrivals: VecDeque::new(),
            values: VecDeque::new(),
        }
    }

    /// Goes on with another actuator or step size. Commands on their way arrive as they would have.
    pub fn retune(&mut self, actuator: Actuator, dt: f64) {
        let fresh = Self::new(actuator, 0, dt, self.now());
        (self.actuator, self.dt, self.origin, self.steps) = (actuator, dt, fresh.origin, 0);
        self.uptake = fresh.uptake;
    }

    /// When the next step begins.
    pub fn now(&self) -> f64 {
        self.origin + self.steps as f64 * self.dt
    }

    /// How many whole steps come before `time`, from now. A time within `rounding` steps of the end
    /// of one counts as that end.
    pub fn steps_before(&self, time: f64, rounding: f64) -> usize {
        (((time - self.origin) / self.dt + rounding) as usize).saturating_sub(self.steps)
    }

    /// Fills every stage of a motor, as if this command had always been sent.
    pub fn prime(&mut self, motor: usize, value: f64) {
        self.motors[motor] = Stages { arrived: value, mean: value, lagged: value, output: value };
    }

    /// Sends the commands that the controller gives at this time. A world that has blown up is
    /// found out when it is next read; until then it is sent 0 in place of NaN.
    pub fn send(&mut self, time: f64, commands: &[f64]) {
        self.arrivals.push_back(time.max(self.actuator.start_delay) + self.actuator.latency);
        self.values
            .extend(commands.iter().map(|&value| if value.is_finite() { value } else { 0.0 }));
    }

    /// Writes the motors' commands for the next steps into every `stride`-th of `slots`.
    ///
    /// A command that arrives within a step counts for its share of it, so that results change
    /// smoothly with latency and hardly at all with dt.
    pub fn fill(&mut self, steps: usize, slots: &mut [f64], stride: usize) {
        let (max_change, count) = (self.actuator.max_rate * self.dt, self.motors.len());
        for step in 0..steps {
            self.steps += 1;
            let end = self.now();
            while let Some(arrival) = self.arrivals.pop_front_if(|arrival| *arrival < end) {
                let share = ((end - arrival) / self.dt).min(1.0);
                for (stages, value) in self.motors.iter_mut().zip(self.values.drain(..count)) {
                    stages.mean += share * (value - stages.arrived);
                    stages.arrived = value;
                }
            }
            for (motor, stages) in self.motors.iter_mut().enumerate() {
                stages.lagged += self.uptake * (stages.mean - stages.lagged);
                stages.output += (stages.lagged - stages.output).clamp(-max_change, max_change);
                stages.mean = stages.arrived;
                slots[(step * count + motor) * stride] = stages.output;
            }
        }
    }
}
