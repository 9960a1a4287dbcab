//! Model files: URDF and MJCF in and out, and meshes in.

mod export;
mod file;
mod import;
mod mesh;
mod mjcf;
mod robot;
mod urdf;

pub use export::{Export, MujocoSettings, to_closed_mjcf, to_mjcf, to_urdf};
pub use mesh::{Concave, load_hulls};
pub use robot::{MjcfParts, ModelActuator, Problem, Rating, Robot, Severity};
