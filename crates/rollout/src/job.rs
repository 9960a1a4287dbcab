//! One rollout to do, and what came of it.

use realgap_engines::SolverStats;
use realgap_model::{State, Trajectory};

use crate::commands::CommandLog;
use crate::control::Controller;
use crate::experiment::Experiment;

/// One rollout to do.
pub struct Job<'a> {
    /// The world.
    pub experiment: &'a Experiment,
    /// How it starts.
    pub start: &'a State,
    /// When it starts on the clock of its commands, in s. Its own times count from then.
    pub start_time: f64,
    /// How long it runs, in s.
    pub duration: f64,
    /// Commands in place of the experiment's own.
    pub commands: Option<&'a CommandLog>,
    /// A controller in place of the experiment's own.
    pub controller: Option<&'a mut dyn Controller>,
    /// Is shown the recording piece by piece, so that a long one is never in memory whole. Each
    /// piece begins with the last frame of the one before, and the result holds only the very last.
    pub observer: Option<&'a mut dyn FnMut(&Rollout)>,
}

impl<'a> From<&'a Experiment> for Job<'a> {
    fn from(experiment: &'a Experiment) -> Self {
        Self {
            experiment,
            start: &experiment.start,
            start_time: 0.0,
            duration: experiment.duration,
            commands: None,
            controller: None,
            observer: None,
        }
    }
}

impl<'a> Job<'a> {
    /// The log that it follows, if any.
    pub(crate) fn log(&self) -> Option<&'a CommandLog> {
        self.commands.or(self.experiment.control.as_ref()?.program.log())
    }
}

/// What an experiment's joints read over time.
#[derive(Clone, Debug, Default)]
pub struct JointFrames {
    /// In s.
    pub times: Vec<f64>,
    /// For each time and then each joint: its position, its velocity, and its motor's effort during
    /// the step that ended then. That is 0 if it has no motor, or if efforts are not sensed.
    pub readings: Vec<[f64; 3]>,
}

impl JointFrames {
    /// Each joint's readings at the time of this number.
    pub fn frame(&self, frame: usize) -> &[[f64; 3]] {
        let joints = self.readings.len() / self.times.len();
        &self.readings[frame * joints..][..joints]
    }
}

/// What came of a job.
#[derive(Clone, Debug, Default)]
pub struct Rollout {
    /// `world_from_body` of each tracked body, up to any divergence.
    pub paths: Vec<Trajectory>,
    /// The joints, if the experiment senses them.
    pub joints: JointFrames,
    /// When it blew up, in s.
    pub diverged_at: Option<f64>,
    /// The steps taken, which in a batch are those of its longest job.
    pub steps: usize,
    /// The steps that this job itself needed.
    pub own_steps: usize,
    /// The solver's work over the steps taken.
    pub stats: SolverStats,
    /// For free bodies that nothing drives, the share of their kinetic energy at the end by which
    /// their whole energy has grown. Else 0.
    pub energy_gain: f64,
    /// The time taken, with the controller and recording but without building, in s.
    pub seconds: f64,
    /// The part of it in which this thread had a core, in s. Other programs do not add to it.
    pub thread_seconds: f64,
    /// For an engine in another process, the processor time of that process, in s.
    pub worker_seconds: Option<f64>,
    /// How many worlds shared that time.
    pub worlds: usize,
}
