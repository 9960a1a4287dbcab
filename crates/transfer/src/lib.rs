//! Sim-to-real methods, compared on equal terms.
//!
//! A [`Task`] plays episodes in any engine; [`Push`] is the one that task files describe. A
//! [`Method`] learns in a [`Lab`], which is the simulator and what is known of reality, and may
//! spend a few episodes of a [`Target`], which stands in for reality. A [`Comparison`] scores them.
//! The target is another engine, so every success rate is sim-to-sim.

mod comparison;
mod coverage;
mod gradient;
mod lab;
mod methods;
mod numbers;
mod policy;
mod push;
mod ranges;
mod relation;
mod saved;
mod simulator;
mod target;
mod task;
#[cfg(test)]
mod toy;
mod two_sources;

pub use comparison::{Compared, Comparison};
pub use coverage::RealCheck;
pub use lab::{Effort, Lab};
pub use methods::{METHODS, Method};
pub use policy::{Agent, Policy};
pub use push::{Episodes, Push, TaskFile};
pub use ranges::{GivenRange, Ranges};
pub use relation::{Relation, Rules, Step};
pub use saved::SavedPolicy;
pub use simulator::{Case, Outcome, Simulator, Trial};
pub use target::Target;
pub use task::{Episode, Score, Task};
