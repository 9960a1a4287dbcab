//! Every physics engine of realgap behind one trait, [`Engine`].

mod armature;
mod divergence;
mod engine;
mod rapier;

pub use engine::{Engine, Simulation, SolverStats, Steps, World};
pub use rapier::rapier_engines;
