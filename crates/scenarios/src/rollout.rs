//! The one rollout loop. It steps one world, or as many at once as the engine has lanes.

use std::time::Instant;

use cpu_time::ThreadTime;
use realgap_engines::{Engine, Simulation, SolverStats, Steps};
use realgap_model::{Error, Pose, Result, State, Trajectory};

use crate::Experiment;
use crate::actuator::Drives;
use crate::controller::{Control, Observation, Policy};

/// The most steps in a rollout.
const MOST_STEPS: f64 = 1e8;
/// The most steps asked of an engine at once.
const LONGEST_BLOCK: usize = 4096;
/// A body further than this from its start, in m, has diverged.
const MAX_TRAVEL: f64 = 1e6;
/// Times within this share of a step of its end count as its end.
const ROUNDING: f64 = 1e-6;

/// One rollout to do.
pub struct Job<'a> {
    /// The world.
    pub experiment: &'a Experiment,
    /// How it starts.
    pub start: &'a State,
    /// How long it runs, in s.
    pub duration: f64,
    /// A controller in place of the scenario's own.
    pub policy: Option<&'a mut dyn Policy>,
}

impl<'a> From<&'a Experiment> for Job<'a> {
    fn from(experiment: &'a Experiment) -> Self {
        Self { experiment, start: &experiment.start, duration: experiment.duration, policy: None }
    }
}

/// What came of a job.
#[derive(Clone, Debug, Default)]
pub struct Rollout {
    /// `world_from_body` of each tracked body, up to any divergence.
    pub paths: Vec<Trajectory>,
    /// When it blew up, in s.
    pub diverged_at: Option<f64>,
    /// The steps taken, which in a batch are those of its longest job.
    pub steps: usize,
    /// The steps that this job itself needed.
    pub own_steps: usize,
    /// The solver's work over the steps taken.
    pub stats: SolverStats,
    /// The time taken, with the controller and recording but without building, in s.
    pub seconds: f64,
    /// The part of it in which this thread had a core, in s. Other programs do not add to it.
    pub thread_seconds: f64,
    /// How many worlds shared that time.
    pub worlds: usize,
}

/// Does the jobs in order on this thread. Neighbours that can share a simulation are stepped
/// together, and a simulation is built only when its experiments differ from the last one's.
pub fn roll_out(engine: &dyn Engine, mut jobs: &mut [Job]) -> Vec<Result<Rollout>> {
    let mut rollouts = Vec::with_capacity(jobs.len());
    let mut built: Option<(Vec<*const Experiment>, Box<dyn Simulation>)> = None;
    while let [first, others @ ..] = &*jobs {
        let shares = |job: &&Job| {
            let (a, b) = (first.experiment, job.experiment);
            std::ptr::eq(a, b)
                || (a.sample_interval == b.sample_interval
                    && engine.can_share(&a.world(), &b.world()))
        };
        let count = 1 + others.iter().take(engine.lanes() - 1).take_while(shares).count();
        let (group, rest) = jobs.split_at_mut(count);
        let experiments: Vec<_> =
            group.iter().map(|job| std::ptr::from_ref(job.experiment)).collect();
        let simulation = match built.take() {
            Some((built_for, simulation)) if built_for == experiments => Ok(simulation),
            _ => engine.build(&Vec::from_iter(group.iter().map(|job| job.experiment.world()))),
        };
        match simulation.and_then(|mut simulation| {
            Ok((step_together(&mut *simulation, group, None)?, simulation))
        }) {
            Ok((done, simulation)) => {
                rollouts.extend(done.into_iter().map(Ok));
                built = Some((experiments, simulation));
            }
            // One world's refusal must not cost the others their results.
            Err(Error::Unsupported(_)) if count > 1 => {
                rollouts.extend(group.chunks_mut(1).flat_map(|job| roll_out(engine, job)));
            }
            // An engine that has broken down is not asked again.
            Err(error @ Error::Failure(_)) => {
                rollouts.extend((0..count + rest.len()).map(|_| Err(error.clone())));
                break;
            }
            Err(error) => rollouts.extend((0..count).map(|_| Err(error.clone()))),
        }
        jobs = rest;
    }
    rollouts
}

/// Looks at a simulation after every step.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&mut dyn Simulation) -> Result<()>;

pub(crate) fn step_together(
    simulation: &mut dyn Simulation,
    jobs: &mut [Job],
    mut watcher: Option<Watcher>,
) -> Result<Vec<Rollout>> {
    let (clock, thread_clock) = (Instant::now(), ThreadTime::now());
    let Experiment { dt, sample_interval, scene, tracked, .. } = jobs[0].experiment;
    let report_every = ((sample_interval / dt + ROUNDING) as usize).max(1);
    let mut lanes: Vec<_> =
        jobs.iter().map(|job| Lane::new(job, report_every)).collect::<Result<_>>()?;
    simulation.reset(&Vec::from_iter(jobs.iter().map(|job| job.start)))?;
    let worlds = jobs.len();
    let longest = if watcher.is_some() { 1 } else { LONGEST_BLOCK };
    let (mut commands, mut report_after, mut poses) = (Vec::new(), Vec::new(), Vec::new());
    let mut step = 0;
    while let Some(last) = lanes.iter().map(|lane| lane.last_step).max().filter(|&last| last > step)
    {
        let mut end = last.min(step + longest);
        for (world, (lane, job)) in lanes.iter_mut().zip(&mut *jobs).enumerate() {
            end = end.min(lane.tick(step, job, |motor| simulation.motor_state(world, motor)));
        }
        commands.resize((end - step) * scene.motors.len() * worlds, 0.0);
        for (world, lane) in lanes.iter_mut().enumerate() {
            if let (Some(pilot), Some(slots)) = (&mut lane.pilot, commands.get_mut(world..)) {
                pilot.drives.fill(step..end, slots, worlds);
            }
        }
        report_after.clear();
        report_after
            .extend((report_every - step % report_every..=end - step).step_by(report_every));
        poses.clear();
        simulation.advance(
            &Steps { count: end - step, commands: &commands, report_after: &report_after },
            &mut poses,
        )?;
        for (after, report) in report_after.iter().zip(poses.chunks(tracked.len() * worlds)) {
            for (world, lane) in lanes.iter_mut().enumerate() {
                lane.record(step + after, *dt, report[world..].iter().step_by(worlds));
            }
        }
        watcher.as_mut().map_or(Ok(()), |watch| watch(simulation))?;
        step = end;
    }
    let [seconds, thread_seconds] =
        [clock.elapsed(), thread_clock.elapsed()].map(|time| time.as_secs_f64());
    let finish = |(world, lane): (usize, Lane)| Rollout {
        steps: step,
        stats: simulation.stats(world),
        seconds,
        thread_seconds,
        worlds,
        ..lane.rollout
    };
    Ok(lanes.into_iter().enumerate().map(finish).collect())
}

/// One world's controller during a rollout.
struct Pilot<'a> {
    control: &'a Control,
    drives: Drives<'a>,
    ticks: usize,
    readings: Vec<f64>,
    commands: Vec<f64>,
}

struct Lane<'a> {
    pilot: Option<Pilot<'a>>,
    last_step: usize,
    rollout: Rollout,
}

impl<'a> Lane<'a> {
    fn new(job: &Job<'a>, report_every: usize) -> Result<Self> {
        let Experiment { scene, dt, tracked, control, .. } = job.experiment;
        if job.duration / dt > MOST_STEPS {
            let duration = job.duration;
            return Err(Error::Input(format!(
                "{duration} s at dt = {dt} is over the limit of {MOST_STEPS:e} steps"
            )));
        }
        let reports = (job.duration / dt / report_every as f64 - ROUNDING).ceil() as usize;
        let motions = scene.motions(job.start);
        let begun = |&body: &usize| {
            let mut path = Trajectory::from_iter([(0.0, motions[body].world_from_body)]);
            path.times.reserve(reports);
            path.poses.reserve(reports);
            path
        };
        Ok(Self {
            pilot: control.as_ref().map(|control| Pilot {
                control,
                drives: Drives::new(&control.actuator, *dt),
                ticks: 0,
                readings: vec![0.0; scene.motors.len()],
                commands: vec![0.0; scene.motors.len()],
            }),
            last_step: reports * report_every,
            rollout: Rollout {
                paths: tracked.iter().map(begun).collect(),
                own_steps: reports * report_every,
                ..Rollout::default()
            },
        })
    }

    /// Runs the controller's ticks that fall within this step. Returns the step of the next.
    fn tick(
        &mut self,
        step: usize,
        job: &mut Job,
        motor_state: impl Fn(usize) -> (f64, f64),
    ) -> usize {
        let Some(pilot) = self.pilot.as_mut().filter(|_| step < self.last_step) else {
            return usize::MAX;
        };
        let (control, dt) = (pilot.control, job.experiment.dt);
        loop {
            let on_its_clock = pilot.ticks as f64 * control.period;
            let time = on_its_clock / control.clock_rate;
            let its_step = (time / dt + ROUNDING) as usize;
            if its_step > step {
                return its_step;
            }
            for (motor, encoder) in control.actuator.encoders.iter().enumerate() {
                let (position, velocity) = motor_state(motor);
                pilot.readings[motor] =
                    encoder.reading(position + velocity * (time - step as f64 * dt));
            }
            let observation = Observation {
                time: on_its_clock,
                joints: &pilot.readings,
                paths: &self.rollout.paths,
            };
            match &mut job.policy {
                Some(policy) => policy.command(&observation, &mut pilot.commands),
                None => control.follow(&observation, &mut pilot.commands),
            }
            // A world that has blown up is found out at the next report; until then it gets no NaN.
            pilot.commands.iter_mut().filter(|command| !command.is_finite()).for_each(|c| *c = 0.0);
            pilot.drives.send(time, &pilot.commands);
            pilot.ticks += 1;
        }
    }

    fn record<'p>(&mut self, step: usize, dt: f64, poses: impl Iterator<Item = &'p Pose> + Clone) {
        if step > self.last_step {
            return;
        }
        let time = step as f64 * dt;
        let is_sane = |(pose, path): (&Pose, &Trajectory)| {
            let travel = pose.translation.vector - path.poses[0].translation.vector;
            travel.norm_squared() + pose.rotation.norm_squared() < MAX_TRAVEL.powi(2)
        };
        if poses.clone().zip(&self.rollout.paths).all(is_sane) {
            self.rollout
                .paths
                .iter_mut()
                .zip(poses)
                .for_each(|(path, pose)| path.push(time, *pose));
        } else {
            (self.rollout.diverged_at, self.last_step) = (Some(time), 0);
        }
    }
}
