//! Reduced-coordinate rigid-body dynamics with four contact solvers and four integrators.
//!
//! Every kernel is generic over its number type. With `f64` it steps one world; with a SIMD
//! vector it steps [`LANES`] worlds at once, through the same code. [`simulator`] picks which.
//! All memory is reserved when a simulator is built, so a step does not allocate.

mod assembly;
mod cholesky;
mod collision;
mod coordinates;
mod integrator;
mod islands;
mod joints;
mod math;
mod mechanism;
mod problem;
mod real;
mod settings;
mod simulator;
mod smooth;
mod solvers;
mod spatial;
mod stepper;

pub use mechanism::same_structure;
pub use real::LANES;
pub use settings::Settings;
pub use simulator::{Simulator, Work, instruction_set, inverse_dynamics, simulator};
pub use solvers::Method;
