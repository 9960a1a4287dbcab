//! Every physics engine of realgap behind one trait, [`Engine`].

mod engine;

pub use engine::{Engine, Simulation, SolverStats, Steps, World};
