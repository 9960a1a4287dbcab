//! Scores simulations against ground truth: alignment, residuals, error figures and intervals.
//!
//! Recordings become [`Episode`]s, each with its commands, its start and its measured channels. A
//! [`Study`] is a scenario with its episodes. It simulates them, and takes the [`Residual`] of each
//! sample as the simulation goes. [`run`] scores some engines on some studies.

mod activity;
mod align;
mod breaches;
mod channels;
mod checkpoint_export;
mod checkpoints;
mod chosen;
mod collector;
mod curves;
mod derivatives;
mod description;
mod drift;
mod episode;
mod flight;
mod logged;
mod measured;
mod misfits;
mod perturbation;
mod published;
mod reading;
mod recut;
mod repeats;
mod replay;
mod residual;
mod run;
mod scoring;
mod segments;
mod selection;
mod sensitivity;
mod setup;
mod simulate;
mod split;
mod start;
mod study;
mod tally;
mod torque;

pub use activity::JointSample;
pub use align::mean_pose;
pub use channels::{ErrorFigure, ScoredChannel};
pub use checkpoint_export::checkpoints_csv;
pub use chosen::{Chosen, ParamsSource, require_engine_of};
pub use collector::{Compared, Detail};
pub use curves::{rounded, thinned};
pub use derivatives::local_fit;
pub use episode::Episode;
pub use measured::Measured;
pub use realgap_model::Progress;
pub use realgap_results::Selection;
pub use residual::{Residual, Sample};
pub use run::{Candidate, Entrant, RunOutput, SavedJoints, SavedPath, run};
pub use scoring::refused_row;
pub use setup::Setup;
pub use simulate::Simulated;
pub use split::hold_out;
pub use study::{Study, Truth};
pub use tally::PoseTally;
pub use torque::assume_motion;
