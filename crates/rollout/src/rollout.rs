//! The one rollout loop. It steps one world, or as many at once as the engine has lanes.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use realgap_engines::{Engine, Simulation};
use realgap_model::{Error, Interrupt, Result};

use crate::energy::energy_gain;
use crate::experiment::{Experiment, Sensing};
use crate::group::{WorldGroup, sharing};
use crate::job::{Job, Rollout};
use crate::lane::Lane;
use crate::schedule::{ControllerState, ROUNDING};

/// The most steps asked of an engine at once.
const MAX_BLOCK_STEPS: usize = 4096;
/// Observers are offered what has been recorded every so many steps.
const OBSERVER_STEPS: usize = 2048;

/// Does the jobs in order on this thread. Neighbours that can share a simulation are stepped
/// together, and a simulation is built only when its experiments differ from the last one's.
pub fn roll_out(engine: &dyn Engine, mut jobs: &mut [Job]) -> Vec<Result<Rollout>> {
    let mut rollouts = Vec::with_capacity(jobs.len());
    let mut built: Option<(Vec<&Experiment>, WorldGroup)> = None;
    while !jobs.is_empty() {
        let (together, rest) =
            jobs.split_at_mut(sharing(engine, jobs.iter().map(|job| job.experiment)));
        let experiments = Vec::from_iter(together.iter().map(|job| job.experiment));
        let are_same = |others: &[&Experiment]| {
            others.len() == experiments.len()
                && others.iter().zip(&experiments).all(|(a, b)| std::ptr::eq(*a, *b))
        };
        let group = match built.take() {
            Some((built_for, group)) if are_same(&built_for) => Ok(group),
            _ => WorldGroup::new(engine, &experiments),
        };
        let count = together.len();
        match group {
            // One world's refusal must not cost the others their results.
            Err(Error::Unsupported(_)) if count > 1 => {
                rollouts.extend(together.chunks_mut(1).flat_map(|job| roll_out(engine, job)));
            }
            Err(error) => rollouts.extend((0..count).map(|_| Err(error.clone()))),
            Ok(mut group) => match step_together(engine, &mut group, together, None) {
                Ok(done) => {
                    rollouts.extend(done.into_iter().map(Ok));
                    built = Some((experiments, group));
                }
                Err(error) => rollouts.extend((0..count).map(|_| Err(error.clone()))),
            },
        }
        // An engine that has broken down is not asked again.
        if let Some(Err(error @ Error::Failure(_))) = rollouts.last() {
            let error = error.clone();
            rollouts.extend(rest.iter().map(|_| Err(error.clone())));
            break;
        }
        jobs = rest;
    }
    rollouts
}

/// Looks at a simulation after every step.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&mut dyn Simulation) -> Result<()>;

/// Time on the clock and on this thread's core, which stands still while observers work.
struct Stopwatch {
    started: (Instant, ThreadTime),
    elapsed: [Duration; 2],
}

impl Stopwatch {
    fn start() -> Self {
        Self { started: (Instant::now(), ThreadTime::now()), elapsed: [Duration::ZERO; 2] }
    }

    fn pause_for(&mut self, work: impl FnOnce()) {
        self.elapsed[0] += self.started.0.elapsed();
        self.elapsed[1] += self.started.1.elapsed();
        work();
        self.started = Self::start().started;
    }
}

pub(crate) fn step_together<'a>(
    engine: &dyn Engine,
    group: &mut WorldGroup,
    jobs: &mut [Job<'a>],
    mut watcher: Option<Watcher>,
) -> Result<Vec<Rollout>> {
    let mut stopwatch = Stopwatch::start();
    let experiments = Vec::from_iter(jobs.iter().map(|job| job.experiment));
    let Experiment { dt, sample_interval, ref tracked, sensing, .. } = *experiments[0];
    let report_every = if sensing == Sensing::Effort {
        1
    } else {
        ((sample_interval / dt + ROUNDING) as usize).max(1)
    };
    let mut lanes: Vec<_> =
        jobs.iter().map(|job| Lane::new(job, report_every)).collect::<Result<_>>()?;
    let mut controllers = Vec::new();
    for (job, pipeline) in jobs.iter_mut().zip(&mut group.pipelines) {
        let control = job.experiment.control.as_ref();
        controllers.push(control.map(|own| ControllerState::new(own, job, pipeline)).transpose()?);
    }
    group.reset(&Vec::from_iter(jobs.iter().map(|job| Some(job.start))))?;
    let worlds = jobs.len();
    let longest = if watcher.is_some() { 1 } else { MAX_BLOCK_STEPS };
    let (mut report_after, mut poses) = (Vec::new(), Vec::new());
    let (mut step, mut shown) = (0, 0);
    while let Some(last) = lanes.iter().map(|lane| lane.last_step).max().filter(|&last| last > step)
    {
        Interrupt::check();
        let to_report = report_every - step % report_every;
        // An engine reports poses as it goes, but joints are read between blocks of steps.
        let mut count = (last - step).min(if sensing > Sensing::Nothing {
            to_report.min(longest)
        } else {
            longest
        });
        let mut has_switched = false;
        for (world, controller) in controllers.iter_mut().enumerate() {
            let Some(controller) = controller.as_mut().filter(|_| step < lanes[world].last_step)
            else {
                continue;
            };
            let ((pipeline, state), paths) =
                (group.motor_reader(world), &lanes[world].rollout.paths);
            count = count.min(controller.tick(&mut jobs[world], pipeline, paths, state));
            count = count.min(controller.switch(pipeline));
            has_switched |= controller.is_off != group.is_off(world);
        }
        if has_switched {
            let is_off = |(world, own): (usize, &Option<ControllerState>)| {
                own.as_ref().map_or(group.is_off(world), |own| &own.is_off).to_vec()
            };
            let is_off = controllers.iter().enumerate().map(is_off).collect();
            group.switch(engine, &experiments, is_off)?;
        }
        report_after.clear();
        report_after
            .extend((to_report..=count).step_by(report_every).filter(|_| !tracked.is_empty()));
        poses.clear();
        group.advance(count, &report_after, &mut poses)?;
        for (world, lane) in lanes.iter_mut().enumerate() {
            for (report, after) in report_after.iter().enumerate() {
                let own = poses[report * tracked.len() * worlds + world..].iter().step_by(worlds);
                lane.record_poses(step + after, own.take(tracked.len()));
            }
            if sensing > Sensing::Nothing && count == to_report {
                lane.record_joints(step + count, group, world)?;
            }
        }
        watcher.as_mut().map_or(Ok(()), |watch| watch(&mut *group.simulation))?;
        step += count;
        if step >= shown + OBSERVER_STEPS {
            stopwatch.pause_for(|| {
                lanes.iter_mut().zip(&mut *jobs).for_each(|(lane, job)| lane.show(job, false))
            });
            shown = step;
        }
    }
    stopwatch.pause_for(|| {
        lanes.iter_mut().zip(&mut *jobs).for_each(|(lane, job)| lane.show(job, true))
    });
    let [seconds, thread_seconds] = stopwatch.elapsed.map(|time| time.as_secs_f64());
    let worker_seconds = group.worker_seconds();
    let finish = |(world, lane): (usize, Lane)| Rollout {
        steps: step,
        stats: group.stats(world),
        energy_gain: energy_gain(&jobs[world], || group.simulation.state(world)),
        seconds,
        thread_seconds,
        worker_seconds,
        worlds,
        ..lane.rollout
    };
    Ok(lanes.into_iter().enumerate().map(finish).collect())
}
