//! Fits parameters to recordings, says how well they are known, and explains the gap.
//!
//! [`calibrate`] is the whole job. [`Axis`] is its search space, for losses of one's own.

mod axis;
mod diagnosis;
mod export;
mod fit;
mod job;
mod left_out;
mod objective;
mod plan;
mod settling;
mod terms;
mod uncertainty;
mod wanted;

pub use axis::{Axis, FitSpec};
pub use export::export_model;
pub use job::{Calibrated, calibrate};
pub use plan::{Plan, Split};
pub use realgap_scenarios::ParamsFile;
