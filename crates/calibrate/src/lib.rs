//! Fits parameters to recordings, says how well they are known, and explains the gap.
//!
//! [`calibrate`] is the whole job. [`Axis`] is its search space, for losses of one's own.

mod axis;
mod branches;
mod combinations;
mod diagnosis;
mod effects;
mod excitation;
mod export;
mod fit;
mod folds;
mod growth;
mod job;
mod left_out;
mod objective;
mod periodogram;
mod plan;
mod proposal;
mod robot_fit;
mod setting;
mod settling;
mod shooting;
mod slopes;
mod terms;
mod uncertainty;
mod wanted;
mod write_back;

pub use axis::{Axis, FitSpec};
pub use effects::{EFFECTS, Effect, Effects};
pub use excitation::{Excitation, ExcitationPlan, excite};
pub use export::export_model;
pub use job::{Calibrated, calibrate};
pub use plan::{Plan, Split};
pub use realgap_scenarios::ParamsFile;
pub use write_back::FittedModel;
