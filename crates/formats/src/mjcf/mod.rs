//! Import of a model from an MJCF file, by MuJoCo's XML reference.
//!
//! What affects the physics and is not understood is refused by name and line. What is only drawn
//! or sensed is ignored.

mod actuators;
mod attributes;
mod bodies;
mod contact;
mod couplings;
mod document;
mod geom;
mod meshes;
mod names;
mod outline;
mod settings;

use std::path::Path;
use std::sync::Arc;

use realgap_model::{
    ControlInput, JointKind, MassMatrix, Origin, Result, Route, Scene, State, flatten, unflatten,
};

use crate::mesh::Concave;
use crate::robot::{MjcfParts, ModelActuator};
use crate::xml::Element;
use crate::{Problem, Rating, Robot, Severity};
use attributes::{Attributes, Classes, is_among};
use bodies::Draft;
use meshes::Meshes;
pub use outline::{BodyPlace, Outline, outline};
use settings::Settings;

const SECTIONS: &str = "compiler option size statistic visual default asset worldbody contact equality tendon actuator sensor keyframe custom extension";
/// The most freedoms of one tree, whose mass matrix is dense.
const MAX_FREEDOMS: usize = 512;

pub fn parse(text: &str, path: &Path, concave: Concave) -> Result<Robot> {
    let root = &document::parse(text, path)?;
    let others = root.children.iter().filter(|own| !is_among(&own.tag, SECTIONS));
    let strays = others.flat_map(|own| {
        if own.tag == "deformable" { &own.children[..] } else { std::slice::from_ref(own) }
    });
    strays.filter(|own| own.tag != "skin").try_for_each(|own| Err(own.stray()))?;

    let (settings, classes) = (Settings::new(root)?, Classes::new(root)?);
    let meshes = Meshes::new(root, &classes, &settings, concave)?;
    let mut draft = Draft::read(root, &settings, &classes, meshes)?;
    draft.check_size()?;
    // All that is read from here on leaves the masses as they are.
    let bodies_alone = draft.scene.clone();
    let masses = &MassMatrix::new(&bodies_alone, &draft.rest);
    draft.tune_springs(masses);
    draft.read_contact(root)?;
    let tendons = draft.read_tendons(root)?;
    let (mut actuators, inputs): (Vec<_>, Vec<_>) =
        draft.read_actuators(root, &tendons, masses)?.into_iter().unzip();
    draft.read_equalities(root, &tendons)?;
    draft.find_mobilities(masses);
    let start = match root.within("keyframe").next() {
        Some(key) => draft.keyframe(key, &mut actuators)?,
        None => draft.rest.clone(),
    };

    let Draft { scene, links, problems, meshes, .. } = draft;
    let mut setting = Scene {
        bodies: Vec::new(),
        motors: Vec::new(),
        servos: Default::default(),
        transmissions: Default::default(),
        ..scene.clone()
    };
    setting
        .tendons
        .retain(|own| own.limits.is_some() || own.stiffness + own.damping + own.friction > 0.0);
    let origin = Origin {
        path: std::path::absolute(path)
            .ok()
            .filter(|path| path.is_file() && meshes.are_complete() && concave == Concave::Hull),
        bodies: links.clone(),
        impedance_ratio: settings.option.amount("impratio", 1.0)?.max(1e-15),
        scene,
        inputs,
    };
    let bodies = origin.scene.bodies.clone();
    let first_moving = bodies.iter().position(|body| body.joint.kind != JointKind::Fixed);
    Ok(Robot {
        name: root.get("model").unwrap_or("MuJoCo Model").into(),
        ratings: ratings(&origin, &actuators),
        base: first_moving.and_then(|body| origin.scene.chain(body).last()).unwrap_or(0),
        links: links[1..].into(),
        source: Default::default(),
        mjcf: Some(MjcfParts { origin: Arc::new(origin), actuators, values: settings.values()? }),
        bodies,
        problems,
        start,
        setting,
    })
}

/// What the actuators say of the drive of each joint.
fn ratings(Origin { scene, inputs, .. }: &Origin, actuators: &[ModelActuator]) -> Vec<Rating> {
    let mut ratings = vec![Rating::default(); scene.bodies.len()];
    for (number, (actuator, input)) in actuators.iter().zip(inputs).enumerate() {
        let Route::Joints(joints) = &actuator.route else { continue };
        let servo = scene.servos.get(&number).copied();
        let by_control = |input: &ControlInput| {
            Some(input.range?.map(|end| input.command(end).abs()).into_iter().fold(0.0, f64::max))
        };
        let most = by_control(input)
            .filter(|_| servo.is_none())
            .unwrap_or(f64::MAX)
            .min(scene.motors[number].max_effort);
        for &(body, weight) in joints {
            let rating = &mut ratings[body];
            let summed = rating
                .max_effort
                .or((!rating.is_actuated).then_some(0.0))
                .map(|own| own + most * weight.abs());
            (rating.max_effort, rating.is_actuated) = (summed.filter(|own| *own < 1e9), true);
            if let (Some(servo), 1) = (servo, joints.len()) {
                rating.gains[0] += servo.stiffness * weight * weight;
                rating.gains[1] += servo.damping * weight * weight;
            }
        }
    }
    ratings
}

impl Draft<'_> {
    fn check_size(&self) -> Result<()> {
        let mut freedoms = vec![0; self.scene.bodies.len()];
        for (index, body) in self.scene.bodies.iter().enumerate() {
            let Some(root) = self.scene.moving_root(index) else { continue };
            freedoms[root] += body.joint.kind.freedoms();
            if freedoms[root] > MAX_FREEDOMS {
                return Err(self.sources[index].fault(format!(
                    "its tree has more than the limit of {MAX_FREEDOMS} freedoms"
                )));
            }
        }
        Ok(())
    }

    /// Gives each joint that names a time constant and a damping ratio its spring and its damping.
    fn tune_springs(&mut self, masses: &MassMatrix) {
        for &(body, [time, ratio]) in &self.tuned_springs {
            let (joint, inertia) =
                (&mut self.scene.bodies[body].joint, masses.joint_mobility(body).recip());
            joint.stiffness =
                inertia / (time * ratio).powi(2) * f64::from(self.settings.has("spring"));
            joint.damping = 2.0 * inertia / time * f64::from(self.settings.has("damper"));
        }
    }

    /// Tells each soft constraint what it moves in the default pose.
    fn find_mobilities(&mut self, masses: &MassMatrix) {
        if let Some(root) = masses.singular_tree() {
            let message = self.sources[root]
                .fault("it, or a joint below it, moves no mass or no inertia")
                .to_string();
            self.problems.push(Problem { message, severity: Severity::StopsARun });
        }
        for (index, body) in self.scene.bodies.iter_mut().enumerate() {
            body.joint
                .limit_softness
                .iter_mut()
                .for_each(|own| own.mobility = masses.joint_mobility(index));
            let mobility =
                if body.colliders.is_empty() { 0.0 } else { masses.body_mobility(index) };
            let laws =
                body.colliders.iter_mut().filter_map(|own| own.surface.as_mut()?.law.as_mut());
            laws.for_each(|law| law.softness.mobility = mobility);
        }
        for (shapes, law) in &mut self.scene.shape_pairs {
            law.softness.mobility = shapes.iter().map(|own| masses.body_mobility(own.0)).sum();
        }
        for tendon in &mut self.scene.tendons {
            tendon
                .limit_softness
                .iter_mut()
                .for_each(|own| own.mobility = masses.tendon_mobility(&tendon.route));
        }
    }

    /// The state of a key. Also gives each actuator its control.
    fn keyframe(&self, key: &Element, actuators: &mut [ModelActuator]) -> Result<State> {
        let own = Attributes::of(key).only("time qpos qvel ctrl")?;
        let ((mut positions, mut velocities), mut controls) =
            (flatten(&self.rest), vec![0.0; actuators.len()]);
        for (name, all) in
            [("qpos", &mut positions), ("qvel", &mut velocities), ("ctrl", &mut controls)]
        {
            let given = own.list(name)?;
            let too_long = || {
                key.fault(format!(
                    "{name} has {} numbers, and the model takes {}",
                    given.len(),
                    all.len()
                ))
            };
            if given.len() > all.len() {
                return Err(too_long());
            }
            all[..given.len()].copy_from_slice(&given);
        }
        actuators.iter_mut().zip(controls).for_each(|(actuator, control)| actuator.start = control);
        let mut state = self.rest.clone();
        unflatten(&positions, &velocities, &mut state);
        Ok(state)
    }
}

/// Whether some XML is MJCF, or a part of one that is meant to be included.
pub(crate) fn is_mjcf(text: &str) -> bool {
    crate::xml::root_tag(text).is_some_and(|tag| tag.starts_with("mujoco"))
}
