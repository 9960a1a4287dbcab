//! Fits parameters to recordings, says how well they are known, and explains the gap.
//!
//! [`calibrate`] is the whole job. [`Axis`] and [`minimise`] are its search space and its
//! derivative-free optimiser, for losses of one's own.

mod axis;
mod chosen;
mod diagnosis;
mod evolution;
mod export;
mod fit;
mod job;
mod least_squares;
mod left_out;
mod memo;
mod objective;
mod params_file;
mod settling;
mod uncertainty;
mod wanted;

pub use axis::{Axis, FitSpec};
pub use chosen::{Chosen, ParamsSource, require_engine_of};
pub use evolution::{Minimum, minimise};
pub use export::export_model;
pub use job::{Calibrated, Plan, Split, calibrate};
pub use params_file::ParamsFile;
