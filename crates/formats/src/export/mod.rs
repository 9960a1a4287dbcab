//! A scene as the model files of other simulators.

mod files;
mod mjcf;
mod mujoco_bounce;
mod mujoco_couplings;
mod mujoco_motors;
mod mujoco_settings;
mod urdf;
mod xml;

pub use files::{Export, Operation};
pub use mjcf::{exported_inertias, to_closed_mjcf, to_mjcf, to_mjcf_with};
pub(crate) use mujoco_motors::RIGID_SOLIMP;
pub use mujoco_settings::Settings as MujocoSettings;
pub(crate) use urdf::{INERTIA_ENTRIES, roll_pitch_yaw};
pub use urdf::{to_urdf, to_urdf_with};
