//! Scenario files, and the one loop that rolls them out in any engine.
//!
//! A [`Scenario`] is a checked file. With some parameter values it gives an [`Experiment`], which
//! [`roll_out`] turns into a [`Rollout`].

mod actuator;
mod audit;
mod closed_form;
mod controller;
mod experiment;
mod file;
mod library;
mod objects;
mod robot;
mod rollout;
mod scenario;
mod template;
mod toml_input;

pub use audit::{Violations, audit};
pub use closed_form::{ClosedForm, Law};
pub use controller::{Control, Observation, Policy, Program, Waypoint};
pub use experiment::{Experiment, pose_values};
pub use file::{Align, PublishedRun, ReferenceFile, ReferenceMode, Track};
pub use library::Library;
pub use rollout::{Job, Rollout, roll_out};
pub use scenario::Scenario;
pub use template::{Commands, Template};
pub use toml_input::{FlatValues, parse_toml, read_text};
