//! MuJoCo's worker is sent the scene as MJCF.

use realgap_model::{Binder, Error, Result};
use serde_json::json;

use super::python::Package;
use crate::World;
use realgap_formats::{MujocoSettings, to_closed_mjcf};
use realgap_model::touching_parts;

pub static PACKAGE: Package = Package {
    name: "mujoco",
    summary: "MuJoCo: joint coordinates, convex soft contacts by Newton's method",
    worker: include_str!("../../workers/mujoco_worker.py"),
    parameters: || Binder::declared_by(MujocoSettings::read),
    model,
    has_servos: true,
};

fn model(world: &World) -> Result<serde_json::Value> {
    let scene = world.scene;
    if touching_parts(scene)
        .into_iter()
        .any(|(a, b)| scene.material_between(a, b).restitution > 0.0)
    {
        return Err(Error::Unsupported("restitution above 0; in mujoco the damping ratio, mujoco.solref_damping_ratio, sets the bounce".into()));
    }
    let export = to_closed_mjcf(scene, world.dt, world.values);
    Ok(json!({ "mjcf": export.text, "meshes": export.meshes }))
}
