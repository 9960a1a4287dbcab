//! Replays ground truth against rollouts: alignment, error figures, intervals and sweeps.
//!
//! A [`Study`] is a scenario with its ground truth. [`run`] scores some engines on some studies,
//! and [`sweep`] does so over many parameter values.

mod align;
mod bench;

mod checkpoints;
mod compare;
mod conformance;
mod journal;
mod metrics;
mod published;
mod recordings;
mod repeats;
mod replay;
mod run;
mod scoring;
mod sensitivity;
mod simulate;
mod split;
mod study;
mod sweep;
mod trials;
mod variation;

pub use align::Sampled;
pub use bench::bench;

pub use checkpoints::checkpoints_csv;
pub use compare::{Comparison, Draft, Drafted, Estimate, PoseFile};
pub use conformance::Verdict;
pub use journal::Journal;
pub use run::{Candidate, Entrant, Outcome, SavedPath, run};
pub use simulate::Simulated;
pub use split::{Selection, hold_out};
pub use study::{Study, Truth};
pub use sweep::{Shard, SweepPlan, sweep};
pub use trials::Trial;
pub use variation::{Cells, Variation};

/// Told how much work there is, and of each piece as it ends.
pub trait Progress: Sync {
    /// A stage with this many pieces begins.
    fn begin(&self, _stage: &str, _pieces: usize) {}
    /// This many more are done.
    fn advance(&self, _pieces: usize) {}
}

/// Shows nothing.
impl Progress for () {}
