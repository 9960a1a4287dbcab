//! Scenario files, parameter files, the built-in ones of both, and closed forms.
//!
//! A file's layout is read, and checked as a [`Scenario`]. With some parameter values that gives an
//! [`Experiment`], which [`roll_out`] turns into a [`Rollout`].

mod blueprint;
mod closed_form;
mod drives;
mod file;
mod fit_ranges;
mod frames;
mod joint_effects;
mod joint_loads;
mod library;
mod link_inertia;
mod materials;
mod mounting;
mod names;
mod objects;
mod params_file;
mod probe;
mod program;
mod reference_file;
mod robot;
mod robot_parameters;
mod scenario;
mod selector;
mod source;
mod toml_input;
mod worlds;

pub use closed_form::ClosedForm;
pub use drives::correction_name;
pub use file::Track;
pub use fit_ranges::{FitRange, JointRanges};
pub use library::Library;
pub use link_inertia::LINK_KEYS;
pub use names::{find_by_name, leading_joints};
pub use params_file::ParamsFile;
pub use probe::is_model;
pub use realgap_rollout::{Experiment, Job, Rollout, roll_out};
pub use reference_file::{
    Align, Formula, Group, PublishedRun, ReferenceFile, ReferenceMode, Scoring, ValueSource,
};
pub use robot::{RobotModel, ScenarioJoint};
pub use scenario::{Outline, Scenario};
pub use selector::{Cut, Selector};
pub use source::{Source, candidates, stem};
pub use toml_input::{FlatValues, parse_toml, read_text};
pub use worlds::Worlds;
