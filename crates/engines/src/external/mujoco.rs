//! MuJoCo's worker is sent the user's own MJCF file, or else the scene as MJCF.

use realgap_model::{Binder, Error, Feature, Origin, Result, Scene};
use serde_json::json;

use super::python::{Package, module};
use super::simulation::MAX_STEPS;
use crate::World;
use realgap_formats::{MujocoSettings, exported_inertias, to_closed_mjcf};

pub static PACKAGE: Package = Package {
    name: "mujoco",
    summary: "MuJoCo: joint coordinates, convex soft contacts by Newton's method",
    modules: &[module!("mujoco_worker")],
    parameters: || Binder::declared_by(MujocoSettings::read),
    model,
    has_servos: true,
    // All but the last two, which are friction over a face and friction in impacts.
    features: Feature::ALL.split_at(Feature::ALL.len() - 2).0,
    rolling_fault: |_| None,
    max_steps: MAX_STEPS,
};

/// Whether the scene is still the one in the file, but for its gravity.
fn describes(origin: &Origin, scene: &Scene) -> bool {
    let Scene { gravity, material, .. } = origin.scene;
    origin.scene == Scene { gravity, material, origin: None, ..scene.clone() }
}

fn model(world: &World) -> Result<serde_json::Value> {
    let scene = world.scene;
    if scene.touching_shapes().any(|pair| pair.material.restitution > 0.0) {
        return Err(Error::Unsupported("restitution above 0; in mujoco the damping ratio, mujoco.solref_damping_ratio, sets the bounce".into()));
    }
    if let Some(origin) = scene.origin.as_deref().filter(|own| describes(own, scene))
        && let Some(path) = origin.path.as_ref().and_then(|path| path.to_str())
    {
        let settings = Binder::read(world.values, MujocoSettings::read)?;
        let options = serde_json::Map::from_iter(
            settings.options().map(|(name, value)| (name.into(), value.into())),
        );
        let (gains, biases): (Vec<_>, Vec<_>) =
            origin.inputs.iter().map(|own| (own.gain, own.bias)).unzip();
        return Ok(
            json!({ "path": path, "options": options, "gravity": scene.gravity.as_slice(), "bodies": origin.bodies, "gains": gains, "biases": biases }),
        );
    }
    let export = to_closed_mjcf(scene, world.dt, world.values);
    // MuJoCo's compiler refuses moments that break the triangle inequality, but its dynamics do not.
    let moments = exported_inertias(scene).into_iter().map(|own| own.principal().0).enumerate();
    let impossible = moments.filter(|(_, own)| 2.0 * own.max() > own.sum());
    let moments = Vec::from_iter(impossible.map(|(body, own)| (body, <[f64; 3]>::from(own))));
    Ok(json!({ "mjcf": export.text, "meshes": export.meshes, "moments": moments }))
}
