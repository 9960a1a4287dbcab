//! One timing, and how timings are summed up.

use realgap_model::{Error, Result};
use realgap_rollout::Rollout;

/// The engine that ratios are taken to.
pub const YARDSTICK: &str = "mujoco";

/// One timing of a contender.
#[derive(Clone, Copy)]
pub struct Lap {
    pub steps: f64,
    pub seconds: f64,
    pub inside: Option<f64>,
    pub error: Option<f64>,
}

impl Lap {
    /// Counts each world's own steps, so that a batch gains nothing from lanes that have ended.
    /// A rollout that diverged earns none.
    pub fn of<'a>(rollouts: impl Iterator<Item = &'a Rollout> + Clone, error: Option<f64>) -> Self {
        Self {
            steps: rollouts
                .clone()
                .filter(|rollout| rollout.diverged_at.is_none())
                .map(|rollout| rollout.own_steps as f64)
                .sum(),
            seconds: rollouts.clone().map(|rollout| rollout.seconds / rollout.worlds as f64).sum(),
            inside: rollouts.map(|rollout| rollout.stats.inside_seconds).sum(),
            error,
        }
    }

    /// The yardstick is timed inside its engine alone; all others with the controller and recording.
    pub fn rate(&self, engine: &str) -> f64 {
        self.steps / self.inside.filter(|_| engine == YARDSTICK).unwrap_or(self.seconds)
    }
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Failure(cause.to_string()))?.install(work)
}
