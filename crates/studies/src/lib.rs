//! What users do with a gap: sweep parameters, time engines, check one against the closed forms,
//! compare two trajectory files, and draft a scenario from their own files.

mod bench;
mod compare;
mod conformance;
mod init;
mod sweep;
mod variation;

pub use bench::bench;
pub use compare::{Comparison, Estimate, PoseFile};
pub use conformance::Verdict;
pub use init::{Draft, Drafted};
pub use sweep::{Shard, SweepPlan, sweep};
pub use variation::{Cells, Variation};
