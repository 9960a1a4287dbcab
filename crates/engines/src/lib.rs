//! Every physics engine of realgap behind one trait, [`Engine`].

mod armature;
mod catalogue;
mod divergence;
mod engine;
mod export;
mod external;
mod native;
mod parts;
mod rapier;

pub use catalogue::Catalogue;
pub use engine::{Engine, Simulation, SolverStats, Steps, World};
pub use export::{Export, to_mjcf, to_urdf};
pub use external::{BodyReadBack, WorkerEngine, command_engine, python_engines};
pub use native::native_engines;
pub use rapier::rapier_engines;
pub use realgap_dynamics::instruction_set;
