//! Every physics engine of realgap behind one trait, [`Engine`].

mod armature;
mod catalogue;
mod divergence;
mod engine;

mod external;
mod native;

mod rapier;

pub use catalogue::Catalogue;
pub use engine::{Engine, Inversion, Simulation, SolverStats, Steps, World};

pub use external::{
    BodyReadBack, PYTHON_PROTOCOL, WorkerEngine, command_engine, python_engines, use_python,
};
pub use native::native_engines;
pub use rapier::rapier_engines;
pub use realgap_dynamics::{InverseDynamics, instruction_set};
