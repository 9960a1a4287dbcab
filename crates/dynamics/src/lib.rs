//! Reduced-coordinate rigid-body dynamics with four contact solvers and four integrators.
//!
//! Every kernel is generic over its number type. With `f64` it steps one world; with a SIMD
//! vector it steps [`LANES`] worlds at once, through the same code. [`system`] picks which.
//! All memory is reserved when a simulator is built, so a step does not allocate.

mod articulated;
mod assembly;
mod cholesky;
mod collision;
mod coordinates;
mod couplings;
mod elements;
mod integrator;
mod inverse;
mod islands;
mod joints;
mod math;
mod mechanism;
mod motors;
mod problem;
mod real;
mod settings;
mod smooth;
mod solvers;
mod spatial;
mod stage;
mod stepper;
mod structure;
mod system;
mod tumbling;

pub use inverse::InverseDynamics;
pub use real::LANES;
pub use settings::Settings;
pub use solvers::Method;
pub use structure::same_structure;
pub use system::{System, Work, instruction_set, system};
