//! What is recorded of one world during a rollout.

use realgap_model::{Error, Pose, Result, Trajectory, Vector};

use crate::experiment::{Experiment, Sensing};
use crate::group::WorldGroup;
use crate::job::{Job, Rollout};
use crate::schedule::ROUNDING;

/// The most steps in a rollout.
const MAX_STEPS: f64 = 1e8;
/// A body or a joint further than this from its start, in m or rad, has diverged.
const MAX_TRAVEL: f64 = 1e6;
/// An observer is shown pieces of about this many frames.
const PIECE_FRAMES: usize = 2048;

pub(crate) struct Lane<'a> {
    experiment: &'a Experiment,
    /// The step after which nothing more is recorded.
    pub last_step: usize,
    pub rollout: Rollout,
    /// Where each tracked body starts.
    origins: Vec<Vector>,
    efforts: Vec<f64>,
}

impl<'a> Lane<'a> {
    /// A lane with its first frame.
    pub fn new(job: &Job<'a>, report_every: usize) -> Result<Self> {
        let (experiment, duration) = (job.experiment, job.duration);
        let Experiment { scene, dt, tracked, joints, .. } = experiment;
        if duration / dt > MAX_STEPS {
            return Err(Error::Input(format!(
                "{duration} s at dt = {dt} is over the limit of {MAX_STEPS:e} steps"
            )));
        }
        let reports = (duration / dt / report_every as f64 - ROUNDING).ceil() as usize;
        let room = if job.observer.is_some() { reports.min(PIECE_FRAMES) } else { reports };
        let motions = scene.motions(job.start);
        let begun = |&body: &usize| {
            let mut path = Trajectory::from_iter([(0.0, motions[body].world_from_body)]);
            path.times.reserve(room);
            path.poses.reserve(room);
            path
        };
        let last_step = reports * report_every;
        let paths: Vec<_> = tracked.iter().map(begun).collect();
        let mut lane = Self {
            experiment,
            last_step,
            origins: paths.iter().map(|path| path.poses[0].translation.vector).collect(),
            rollout: Rollout { paths, own_steps: last_step, ..Rollout::default() },
            efforts: vec![0.0; joints.len().max(scene.motors.len())],
        };
        if experiment.sensing > Sensing::Nothing {
            lane.push_joints(0.0, |body| Ok(job.start[body].axis()))?;
        }
        Ok(lane)
    }

    fn diverge(&mut self, time: f64) {
        (self.rollout.diverged_at, self.last_step) = (Some(time), 0);
    }

    fn push_joints(
        &mut self,
        time: f64,
        mut state_of: impl FnMut(usize) -> Result<(f64, f64)>,
    ) -> Result<()> {
        let frames = &mut self.rollout.joints;
        let known = frames.readings.len();
        for (sensor, &effort) in self.experiment.joints.iter().zip(&self.efforts) {
            let (position, velocity) = state_of(sensor.body)?;
            frames.readings.push([
                sensor.encoder.reading(position),
                velocity / sensor.encoder.scale,
                effort + sensor.effort_offset,
            ]);
        }
        if frames.readings[known..].iter().all(|[q, v, _]| q.abs() + v.abs() < MAX_TRAVEL) {
            frames.times.push(time);
        } else {
            frames.readings.truncate(known);
            self.diverge(time);
        }
        Ok(())
    }

    /// Records the joints as they are now, after this many steps.
    pub fn record_joints(
        &mut self,
        step: usize,
        group: &mut WorldGroup,
        world: usize,
    ) -> Result<()> {
        let experiment = self.experiment;
        if step > self.last_step {
            return Ok(());
        }
        if experiment.sensing == Sensing::Effort {
            group.efforts(world, experiment, &mut self.efforts[..experiment.scene.motors.len()])?;
        }
        self.push_joints(step as f64 * experiment.dt, |body| group.joint_state(world, body))
    }

    /// Records the tracked bodies' poses after this many steps.
    pub fn record_poses<'p>(&mut self, step: usize, poses: impl Iterator<Item = &'p Pose> + Clone) {
        if step > self.last_step {
            return;
        }
        let time = step as f64 * self.experiment.dt;
        let is_sane = |(pose, origin): (&Pose, &Vector)| {
            let travel = pose.translation.vector - origin;
            travel.norm_squared() + pose.rotation.norm_squared() < MAX_TRAVEL.powi(2)
        };
        if poses.clone().zip(&self.origins).all(is_sane) {
            self.rollout
                .paths
                .iter_mut()
                .zip(poses)
                .for_each(|(path, pose)| path.push(time, *pose));
        } else {
            self.diverge(time);
        }
    }

    /// Shows the job's observer what has been recorded, if that is a whole piece or the last.
    pub fn show(&mut self, job: &mut Job, is_last: bool) {
        let Rollout { paths, joints, .. } = &self.rollout;
        let frames = paths.first().map_or(joints.times.len(), |path| path.times.len());
        let Some(observer) = job.observer.as_mut().filter(|_| is_last || frames >= PIECE_FRAMES)
        else {
            return;
        };
        observer(&self.rollout);
        fn keep_last<T>(items: &mut Vec<T>, count: usize) {
            items.drain(..items.len().saturating_sub(count));
        }
        for path in &mut self.rollout.paths {
            keep_last(&mut path.times, 1);
            keep_last(&mut path.poses, 1);
        }
        keep_last(&mut self.rollout.joints.times, 1);
        keep_last(&mut self.rollout.joints.readings, self.experiment.joints.len());
    }
}
