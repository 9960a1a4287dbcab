//! A scene as the model files of other simulators.

mod files;
mod mjcf;
mod mujoco_couplings;
mod mujoco_motors;
mod mujoco_settings;
mod urdf;
mod xml;

pub use files::Export;
pub use mjcf::{to_closed_mjcf, to_mjcf};
pub use mujoco_settings::Settings as MujocoSettings;
pub use urdf::to_urdf;
