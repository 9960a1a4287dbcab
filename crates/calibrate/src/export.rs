//! The fitted model as files for other simulators.

use realgap_formats::{Operation, to_mjcf_with, to_urdf_with};
use realgap_model::{Feature, JointState, Values};
use realgap_rollout::{ControlLaw, Experiment};
use realgap_scenarios::Scenario;

/// A limit of this size stands for none.
pub(crate) const NO_LIMIT: f64 = 1e6;

/// The speed limit of each body's joint: its model's, or its controller's if that is lower.
pub(crate) fn max_speeds(scenario: &Scenario, experiment: &Experiment) -> Vec<Option<f64>> {
    let mut speeds = Vec::from_iter(
        scenario.robot().iter().flat_map(|own| &own.ratings).map(|own| own.max_speed),
    );
    if let Some(ControlLaw::Velocity { max_speeds, .. }) =
        experiment.control.as_ref().map(|own| &own.law)
    {
        for (motor, &most) in
            experiment.scene.motors.iter().zip(max_speeds).filter(|own| *own.1 < NO_LIMIT)
        {
            speeds[motor.body] = Some(most);
        }
    }
    speeds
}

/// The robot and each object as URDF and the whole scene as MJCF, as file names with their text.
/// Joint offsets are moved into the joints' frames, so that a commanded 0 is the real robot's 0.
pub fn export_model(scenario: &Scenario, values: &Values) -> Vec<(String, String)> {
    let experiment = scenario.experiment(values);
    let mut scene = experiment.scene.clone();
    let mut operation = Operation {
        start: experiment.start.clone(),
        max_speeds: max_speeds(scenario, &experiment),
    };
    for joint in &experiment.joints {
        let offset = joint.encoder.offset;
        if let JointState::Axis { position, .. } = &mut operation.start[joint.body] {
            *position -= offset;
        }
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
        to_mjcf_with(&scene, &operation, experiment.dt, &experiment.values, &scenario.name),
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
        exports.push((file, to_urdf_with(&scene, &operation, part, &scenario.name)));
    }
    let files = exports
        .into_iter()
        .flat_map(|(name, export)| export.meshes.into_iter().chain([(name, export.text)]));
    files.collect::<std::collections::BTreeMap<_, _>>().into_iter().collect()
}
