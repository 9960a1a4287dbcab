//! One world in a worker.

use std::ops::Range;

use nalgebra::Matrix3;
use realgap_model::{Contact, Error, Inertia, Pose, Result, Scene, State};

use super::lease::Lease;
use super::processor_time::ProcessorClock;
use super::stops::Stops;
use crate::divergence::{lost_pose, lost_state};
use crate::engine::efforts_not_reported;
use crate::{Simulation, SolverStats, Steps, World};
use realgap_model::{flatten, read_pose, read_vector, unflatten};

/// The most steps in one message, which bounds a worker's memory and the wait for its answer.
pub const MAX_STEPS: usize = 2000;
/// Numbers in the answer to `HITS` for one contact.
const CONTACT_NUMBERS: usize = 12;
/// Numbers in the answer to `READ` for one body.
const BODY_NUMBERS: usize = 18;

/// A moving body as an engine holds it, with all that is welded to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyReadBack {
    /// Its index in the scene.
    pub body: usize,
    /// Its pose by the engine's own kinematics.
    pub world_from_body: Pose,
    /// Its mass properties, in its own frame.
    pub inertia: Inertia,
}

pub struct WorkerSimulation {
    worker: Lease,
    scene: Scene,
    tracked: Vec<usize>,
    /// How many numbers the positions take, and the velocities.
    sizes: (usize, usize),
    state: State,
    diverged: bool,
    inside_seconds: f64,
    clock: ProcessorClock,
    stops: Stops,
    max_steps: usize,
    commands: Vec<f64>,
    answer: Vec<f64>,
}

impl WorkerSimulation {
    pub fn load(
        worker: Lease,
        world: &World,
        request: &serde_json::Value,
        stops: Stops,
        max_steps: usize,
    ) -> Result<Self> {
        worker.channel()?.ask(b"LOAD", request.to_string().as_bytes())?;
        let (state, clock) = (world.scene.rest_state(), worker.channel()?.clock());
        let (positions, velocities) = flatten(&state);
        Ok(Self {
            clock,
            worker,
            stops,
            max_steps,
            commands: Vec::new(),
            scene: world.scene.clone(),
            tracked: world.tracked.to_vec(),
            sizes: (positions.len(), velocities.len()),
            state,
            diverged: false,
            inside_seconds: 0.0,
            answer: Vec::new(),
        })
    }

    pub fn read_back(&mut self) -> Result<Vec<BodyReadBack>> {
        let moving: Vec<usize> = (0..self.state.len())
            .filter(|&body| self.scene.carrier(body).0 == Some(body))
            .collect();
        let fits = |count| count == moving.len() * BODY_NUMBERS;
        self.worker.channel()?.ask_numbers(b"READ", [].into_iter(), &mut self.answer, fits)?;
        let read = |(body, numbers): (usize, &[f64])| {
            let about_principal_axes = Inertia {
                mass: numbers[14],
                tensor: Matrix3::from_diagonal(&read_vector(&numbers[15..])),
                ..Inertia::default()
            };
            BodyReadBack {
                body,
                world_from_body: read_pose(numbers),
                inertia: about_principal_axes.transformed(&read_pose(&numbers[7..])),
            }
        };
        Ok(moving.into_iter().zip(self.answer.chunks(BODY_NUMBERS)).map(read).collect())
    }

    /// Prepares the commands of the next message, and gives the steps that it takes.
    fn plan(&mut self, steps: &Steps, first: usize) -> Range<usize> {
        let (motors, count) = (self.scene.motors.len(), self.max_steps.min(steps.count - first));
        self.commands.clear();
        self.commands.extend(&steps.commands[first * motors..][..count * motors]);
        let count = self.stops.clip(&self.state, &mut self.commands, count);
        self.commands.truncate(count * motors);
        first..first + count
    }

    /// Takes the steps in `range` in one message, and appends the poses of each finite report.
    fn step(&mut self, steps: &Steps, range: Range<usize>, poses: &mut Vec<Pose>) -> Result<()> {
        let ((positions, velocities), motors) = (self.sizes, self.scene.motors.len());
        let before = |end: usize| steps.report_after.partition_point(|&after| after <= end);
        let wanted = &steps.report_after[before(range.start)..before(range.end)];
        // The last report of a message always comes after its last step.
        let extra = (wanted.last() != Some(&range.end)).then_some(&range.end);
        let reports = wanted.len() + usize::from(extra.is_some());
        let commands = &steps.commands[range.start * motors..range.end * motors];
        if commands.iter().any(|command| command.is_nan()) {
            self.diverged = true;
            return Ok(());
        }
        let request = [reports as f64]
            .into_iter()
            .chain(wanted.iter().chain(extra).map(|after| (after - range.start) as f64))
            .chain(self.commands.iter().copied());
        let fits = |count| count == 1 + reports * positions + velocities;
        self.worker.channel()?.ask_numbers(b"STEP", request, &mut self.answer, fits)?;

        self.inside_seconds += self.answer[0];
        let (all_positions, last_velocities) = self.answer[1..].split_at(reports * positions);
        for report in 0..reports {
            let reported = &all_positions[report * positions..][..positions];
            if !all_finite(reported) {
                self.diverged = true;
                return Ok(());
            }
            unflatten(reported, last_velocities, &mut self.state);
            if report < wanted.len() {
                let motions = self.scene.motions(&self.state);
                poses.extend(self.tracked.iter().map(|&body| motions[body].world_from_body));
            }
        }
        self.diverged = !all_finite(last_velocities);
        Ok(())
    }
}

fn all_finite(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.is_finite())
}

impl Simulation for WorkerSimulation {
    fn reset(&mut self, starts: &[&State]) -> Result<()> {
        let (positions, velocities) = flatten(starts[0]);
        self.state.clone_from(starts[0]);
        self.inside_seconds = 0.0;
        self.clock.restart();
        self.diverged = !all_finite(&positions) || !all_finite(&velocities);
        if self.diverged {
            return Ok(());
        }
        self.worker.channel()?.ask_numbers(
            b"INIT",
            positions.into_iter().chain(velocities),
            &mut self.answer,
            |count| count == 0,
        )
    }

    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()> {
        let due = poses.len() + steps.report_after.len() * self.tracked.len();
        let mut done = 0;
        while done < steps.count && !self.diverged {
            let range = self.plan(steps, done);
            done = range.end;
            self.step(steps, range, poses)?;
        }
        poses.resize(due, lost_pose());
        Ok(())
    }

    fn motor_state(&self, _world: usize, motor: usize) -> (f64, f64) {
        if self.diverged {
            (f64::NAN, f64::NAN)
        } else {
            self.state[self.scene.motors[motor].body].axis()
        }
    }

    fn joint_state(&mut self, _world: usize, body: usize) -> Result<(f64, f64)> {
        Ok(if self.diverged { (f64::NAN, f64::NAN) } else { self.state[body].axis() })
    }

    fn motor_efforts(&mut self, _world: usize, efforts: &mut [f64]) -> Result<()> {
        if self.diverged {
            efforts.fill(f64::NAN);
            return Ok(());
        }
        let fits = |count| count == efforts.len();
        match self.worker.channel()?.ask_numbers(b"EFFO", [].into_iter(), &mut self.answer, fits) {
            Err(Error::Unsupported(_)) => Err(efforts_not_reported()),
            answered => answered.map(|()| {
                for ((effort, own), motor) in
                    efforts.iter_mut().zip(&self.answer).zip(&self.scene.motors)
                {
                    *effort = own.clamp(-motor.max_effort, motor.max_effort);
                }
                self.stops.saturate(&self.scene, efforts);
            }),
        }
    }

    fn state(&mut self, _world: usize) -> Result<State> {
        Ok(if self.diverged { lost_state(&self.scene) } else { self.state.clone() })
    }

    fn contacts(&mut self, _world: usize) -> Result<Option<Vec<Contact>>> {
        if self.diverged {
            return Ok(None);
        }
        let mut channel = self.worker.channel()?;
        match channel.ask_numbers(b"HITS", [].into_iter(), &mut self.answer, |count| {
            count % CONTACT_NUMBERS == 0
        }) {
            Err(Error::Unsupported(_)) => return Ok(None),
            answered => answered?,
        }
        let read = |numbers: &[f64]| Contact {
            bodies: [numbers[0] as usize, numbers[1] as usize],
            point: read_vector(&numbers[2..]),
            normal: read_vector(&numbers[5..]),
            gap: numbers[8],
            impulse: read_vector(&numbers[9..]),
        };
        let contacts: Vec<_> = self.answer.chunks(CONTACT_NUMBERS).map(read).collect();
        match contacts
            .iter()
            .flat_map(|contact| contact.bodies)
            .find(|&body| body >= self.state.len())
        {
            Some(body) => {
                Err(channel.fail(format!("named body {body}, which the scene does not have")))
            }
            None => Ok(Some(contacts)),
        }
    }

    fn stats(&self, _world: usize) -> SolverStats {
        SolverStats { inside_seconds: Some(self.inside_seconds), ..SolverStats::default() }
    }

    /// Where the operating system does not tell, it is the time that the worker reports.
    fn worker_seconds(&self) -> Option<f64> {
        self.clock.seconds().or(Some(self.inside_seconds))
    }
}
