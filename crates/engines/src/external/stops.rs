//! Keeps velocity motors from being commanded through their joints' limits.
//!
//! A rigid limit wins against any motor. A soft one, or one that is solved by iteration, gives way to
//! a strong motor. So the command u is clipped to (limit − q) / dt, which moves the joint exactly as
//! a rigid limit would.

use realgap_model::{Drive, Scene, State};

/// The share of its way back that a joint beyond its limit is sent in one step.
const BAUMGARTE_FACTOR: f64 = 0.2;
/// A joint this near to where it was last seen, in rad or m, needs no new reading.
const SAME_POSITION: f64 = 1e-4;

struct Stop {
    motor: usize,
    body: usize,
    /// Within the limits of the joint, and of those that follow it.
    range: [f64; 2],
    /// Where the commands so far would have taken the joint.
    predicted: f64,
    /// 1 or −1 if the last command pressed the joint against its upper or lower limit, else 0.
    pressing: f64,
}

#[derive(Default)]
pub struct Stops {
    all: Vec<Stop>,
    motors: usize,
    dt: f64,
}

impl Stops {
    pub fn new(scene: &Scene, dt: f64) -> Self {
        let driven = scene.motors.iter().enumerate().filter(|own| own.1.drive == Drive::Velocity);
        let all = driven.filter_map(|(motor, own)| {
            let range = range(scene, own.body)?;
            Some(Stop { motor, body: own.body, range, predicted: 0.0, pressing: 0.0 })
        });
        Self { all: all.collect(), motors: scene.motors.len(), dt }
    }

    /// Clips the commands of `count` steps from `state`, and gives how many of those steps to take.
    /// That is fewer if a joint may get to its limit, since it may also have been held back.
    pub fn clip(&mut self, state: &State, commands: &mut [f64], count: usize) -> usize {
        if self.all.is_empty() {
            return count;
        }
        let dt = self.dt;
        self.all.iter_mut().for_each(|stop| stop.predicted = state[stop.body].axis().0);
        for (step, commands) in commands.chunks_mut(self.motors).enumerate() {
            let is_unsure = |stop: &Stop| {
                stop.allowed(commands[stop.motor], dt) != commands[stop.motor]
                    && (stop.predicted - state[stop.body].axis().0).abs() > SAME_POSITION
            };
            if self.all.iter().any(is_unsure) {
                return step;
            }
            for stop in &mut self.all {
                let command = &mut commands[stop.motor];
                let allowed = stop.allowed(*command, dt);
                let presses = allowed != *command && (*command - allowed) * *command > 0.0;
                stop.pressing = if presses { command.signum() } else { 0.0 };
                stop.predicted += allowed * dt;
                *command = allowed;
            }
        }
        count
    }

    /// A motor that presses against a limit exerts all that it can.
    pub fn saturate(&self, scene: &Scene, efforts: &mut [f64]) {
        for stop in self.all.iter().filter(|stop| stop.pressing != 0.0) {
            efforts[stop.motor] = stop.pressing * scene.motors[stop.motor].max_effort;
        }
    }
}

impl Stop {
    fn allowed(&self, command: f64, dt: f64) -> f64 {
        let speed = |room: f64| room / dt * if room < 0.0 { BAUMGARTE_FACTOR } else { 1.0 };
        let [low, high] = self.range;
        command.min(speed(high - self.predicted)).max(-speed(self.predicted - low))
    }
}

/// The positions of a joint at which it and its followers are within their rigid limits.
fn range(scene: &Scene, leader: usize) -> Option<[f64; 2]> {
    let ranges = scene.bodies.iter().enumerate().filter_map(|(index, body)| {
        let limits = body.joint.limits.filter(|_| body.joint.limit_softness.is_none())?;
        if index == leader {
            return Some(limits);
        }
        let mimic = body.joint.mimic.filter(|own| own.leader == leader && own.multiplier != 0.0)?;
        let [a, b] = limits.map(|limit| (limit - mimic.offset) / mimic.multiplier);
        Some([a.min(b), a.max(b)])
    });
    ranges.reduce(|a, b| [a[0].max(b[0]), a[1].min(b[1])]).filter(|[low, high]| low <= high)
}
