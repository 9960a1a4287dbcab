//! What a command found, as plain data: the content of `results.json`, and all that a report is
//! drawn from. Errors of poses are in mm and degrees here, as they are shown. All else is in SI.

mod baseline;
mod bench;
mod calibration;
mod drift;
mod episodes;
mod identity;
mod interval;
mod joints;
mod labels;
mod poses;
mod results;
mod row;
mod scenario;
mod sweep;
mod ties;
mod transfer;

pub use baseline::{Growth, Tolerance};
pub use bench::{Bench, Mode, Scaling, Speed};
pub use calibration::{
    Calibration, Combination, Correction, Diagnosis, EffectSearch, FileError, Fit, Fitted, LeftOut,
    TriedEffect, Verdict, WrittenBack,
};
pub use drift::{Drift, PARTED, Parting};
pub use episodes::{EpisodeScore, Horizon};
pub use identity::Identity;
pub use interval::{Replicates, SENSITIVE_STARTS, mean_and_margin, student_t};
pub use joints::{JointReference, JointScore, Measure, Metric};
pub use labels::{Command, Params, Selection};
pub use poses::{BodyReference, Figure, PoseScore, Prop, Series, StoredPose, stored_pose};
pub use results::{FORMAT, Results};
pub use row::{Audit, Row, Status};
pub use scenario::{Reference, ReferenceKind, ScenarioResult};
pub use sweep::Sweep;
pub use ties::{Deficit, Standing};
pub use transfer::{Coverage, Success, Transfer};
