//! Model files: URDF and meshes in, and URDF and MJCF out.

mod export;
mod file;
mod mesh;
mod robot;
mod urdf;

pub use export::{Export, MujocoSettings, to_closed_mjcf, to_mjcf, to_urdf};
pub use mesh::load_hulls;
pub use robot::{Problem, Rating, Robot, Severity};
