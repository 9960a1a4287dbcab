//! The fitted model as files for other simulators.

use realgap_formats::{to_mjcf, to_urdf};
use realgap_model::{Feature, Values};
use realgap_scenarios::Scenario;

/// The robot and each object as URDF and the whole scene as MJCF, as file names with their text.
/// Joint offsets are moved into the joints' frames, so that a commanded 0 is the real robot's 0.
pub fn export_model(scenario: &Scenario, values: &Values) -> Vec<(String, String)> {
    let experiment = scenario.experiment(values);
    let mut scene = experiment.scene.clone();
    for joint in &experiment.joints {
        let offset = joint.encoder.offset;
        let body = &mut scene.bodies[joint.body];
        body.parent_from_body *= body.joint.kind.displacement(offset);
        body.joint.spring_rest -= offset;
        body.joint.limits = body.joint.limits.map(|limits| limits.map(|limit| limit - offset));
        let mimics = scene.bodies.iter_mut().filter_map(|body| body.joint.mimic.as_mut());
        for mimic in mimics.filter(|mimic| mimic.leader == joint.body) {
            mimic.offset += mimic.multiplier * offset;
        }
    }
    let mut exports = vec![(
        "scene.xml".to_owned(),
        to_mjcf(&scene, experiment.dt, &experiment.values, &scenario.name),
    )];
    let mut moving: Vec<_> = (0..scene.bodies.len())
        .filter(|&body| scene.carrier(body).0.is_some())
        .map(|body| scene.bodies[body].part)
        .collect();
    moving.dedup();
    // URDF has no place for much that an MJCF file can hold.
    let fits_urdf = scene.origin.is_none() && scene.require_only(&[Feature::SelfCollision]).is_ok();
    for part in moving.into_iter().filter(|&part| part > 0 || fits_urdf) {
        let file = if part == 0 { "robot.urdf".into() } else { format!("object{part}.urdf") };
        exports.push((file, to_urdf(&scene, part, &scenario.name)));
    }
    let files = exports
        .into_iter()
        .flat_map(|(name, export)| export.meshes.into_iter().chain([(name, export.text)]));
    files.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}
