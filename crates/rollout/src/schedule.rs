//! A controller during a rollout: when it ticks, and when it switches motors on and off.

use realgap_model::{Error, Quantity, Result, Trajectory};

use crate::actuator::Pipeline;
use crate::commands::{BetweenRows, CommandLog, Switch};
use crate::control::{Control, ControlLaw, Observation};
use crate::job::Job;

/// Times within this share of a step of its end count as its end.
pub(crate) const ROUNDING: f64 = 1e-6;

pub(crate) struct ControllerState<'a> {
    control: &'a Control,
    log: Option<&'a CommandLog>,
    /// The log at whose rows it ticks, if it does not tick periodically.
    rows: Option<&'a CommandLog>,
    /// The number of the next tick.
    tick: usize,
    start_time: f64,
    /// The motors whose first command is taken to have been sent ever since: all if the job starts
    /// part-way through its commands, and else the servos that follow a log.
    primed: Vec<usize>,
    switches: &'a [Switch],
    readings: Vec<f64>,
    commands: Vec<f64>,
    pub is_off: Vec<bool>,
}

/// Refuses gains that cannot be meant for a log: they would pull a joint to 0, or leave it limp.
fn check_gains(job: &Job, control: &Control, log: &CommandLog) -> Result<()> {
    let scene = &job.experiment.scene;
    for (motor, driven) in scene.motors.iter().enumerate() {
        let Some(gains) = control.law.gains(motor) else { break };
        let [position, velocity, effort] = Quantity::ALL.map(|quantity| log.has(motor, quantity));
        let fault = match (position, gains.kp > 0.0) {
            (true, false) if !effort => {
                "has position commands, but its kp is 0; set `controller.kp`, or the joint's own `kp`"
            }
            (false, true) => "has a kp, but no position commands; set the joint's own `kp` to 0",
            (false, false) if velocity && !effort && gains.kd == 0.0 => {
                "has velocity commands, but its kd is 0; set `controller.kd`, or the joint's own `kd`"
            }
            _ => continue,
        };
        return Err(Error::Input(format!(
            "joint `{}` {fault}",
            scene.bodies[driven.body].joint.name
        )));
    }
    Ok(())
}

impl<'a> ControllerState<'a> {
    /// Also renews the pipeline. If the job starts part-way through its commands, the pipeline is
    /// filled with those that would still be on their way.
    pub fn new(control: &'a Control, job: &mut Job<'a>, pipeline: &mut Pipeline) -> Result<Self> {
        let (experiment, log) = (job.experiment, job.log().filter(|_| job.controller.is_none()));
        log.map_or(Ok(()), |log| check_gains(job, control, log))?;
        let (motors, dt) = (control.encoders.len(), experiment.dt);
        let history = job.start_time - log.map_or(0.0, |log| log.times.get(0));
        let lead_steps = (control.actuator.memory().min(history) / dt - ROUNDING).ceil() as usize;
        let origin = job.start_time - lead_steps as f64 * dt;
        *pipeline = Pipeline::new(control.actuator, motors, dt, origin);

        let start = |motor: usize| job.start[experiment.scene.motors[motor].body].axis();
        let starts = Vec::from_iter((0..motors).map(start));
        let stay =
            |motor: usize| control.stay(motor, control.encoders[motor].reading(starts[motor].0));
        let needs_feedback = matches!(control.law, ControlLaw::Velocity { .. });
        let rows = log.filter(|log| log.between_rows == BetweenRows::Hold && !needs_feedback);
        let first = origin * control.clock_rate;
        let mut state = Self {
            tick: rows
                .map_or((first / control.period + ROUNDING) as usize, |log| log.locate(first).0),
            primed: (0..motors)
                .filter(|motor| {
                    history > dt || (log.is_some() && experiment.scene.servos.contains_key(motor))
                })
                .collect(),
            switches: log.map_or(&[], |log| &log.switches),
            start_time: job.start_time,
            readings: vec![0.0; motors],
            commands: (0..motors).map(stay).collect(),
            is_off: vec![false; motors],
            control,
            log,
            rows,
        };
        (0..motors).for_each(|motor| pipeline.prime(motor, state.commands[motor]));
        let mut discarded = vec![0.0; motors];
        for _ in 0..lead_steps {
            state.tick(job, pipeline, &[], |motor| starts[motor]);
            pipeline.fill(1, &mut discarded, 1);
        }
        Ok(state)
    }

    /// Runs the ticks that fall within the next step. Gives how many steps come before the next.
    pub fn tick(
        &mut self,
        job: &mut Job,
        pipeline: &mut Pipeline,
        paths: &[Trajectory],
        motor_state: impl Fn(usize) -> (f64, f64),
    ) -> usize {
        let control = self.control;
        loop {
            let on_its_clock = match self.rows {
                Some(log) if self.tick == log.times.len() => return usize::MAX,
                Some(log) => log.times.get(self.tick),
                None => self.tick as f64 * control.period,
            };
            let time = on_its_clock / control.clock_rate;
            if let steps @ 1.. = pipeline.steps_before(time, ROUNDING) {
                return steps;
            }
            let ahead = time - pipeline.now().max(self.start_time);
            for (motor, encoder) in control.encoders.iter().enumerate() {
                let (position, velocity) = motor_state(motor);
                self.readings[motor] = encoder.reading(position + velocity * ahead);
            }
            let observation = Observation { time: on_its_clock, joints: &self.readings, paths };
            if let Some(controller) = &mut job.controller {
                controller.command(&observation, &mut self.commands);
                for (motor, command) in self.commands.iter_mut().enumerate() {
                    *command = control.motor_command(motor, *command);
                }
            } else {
                control.follow(self.log, &observation, &mut self.commands);
            }
            self.primed.drain(..).for_each(|motor| pipeline.prime(motor, self.commands[motor]));
            pipeline.send(time, &self.commands);
            self.tick += 1;
        }
    }

    /// Brings `is_off` up to date. Gives how many steps come before it next changes. A switch takes
    /// as long to arrive as any command, and acts from the nearest step.
    pub fn switch(&mut self, pipeline: &Pipeline) -> usize {
        let steps_before = |time: f64| {
            pipeline.steps_before(time / self.control.clock_rate + pipeline.actuator.latency, 0.5)
        };
        while let [switch, later @ ..] = self.switches
            && steps_before(switch.time) == 0
        {
            (self.is_off[switch.motor], self.switches) = (!switch.is_on, later);
        }
        match self.control.off_at.map_or(usize::MAX, steps_before) {
            0 => {
                self.is_off.fill(true);
                usize::MAX
            }
            steps => self.switches.first().map_or(steps, |next| steps_before(next.time).min(steps)),
        }
    }
}
