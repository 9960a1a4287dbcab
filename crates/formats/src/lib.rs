//! Model files: URDF and MJCF in and out, and meshes in.

mod export;
mod file;
mod import;
mod mesh;
mod mjcf;
mod robot;
mod urdf;
mod write_back;
mod xml;

pub use export::{
    Export, MujocoSettings, Operation, exported_inertias, to_closed_mjcf, to_mjcf, to_mjcf_with,
    to_urdf, to_urdf_with,
};
pub use mesh::{Concave, load_hulls};
pub use robot::{MjcfParts, ModelActuator, Problem, Rating, Robot, Severity};
pub use write_back::{FittedBody, ModelCopy, ModelSource};
