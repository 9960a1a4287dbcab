//! Inverse dynamics: the efforts that a given motion needs.

use realgap_model::{Scene, State};

use crate::coordinates::Coordinates;
use crate::mechanism::Mechanism;
use crate::smooth::Smooth;

/// The recursive Newton–Euler algorithm for one scene.
pub struct InverseDynamics {
    mechanism: Mechanism<f64>,
    smooth: Smooth<f64>,
    at: Coordinates<f64>,
    /// For each body with a revolute or prismatic joint: the body, its freedom and its armature.
    joints: Vec<(usize, usize, f64)>,
    accelerations: Vec<f64>,
}

impl InverseDynamics {
    /// Prepares a scene.
    pub fn new(scene: &Scene) -> Self {
        let mechanism = Mechanism::new(0.0, &[scene]);
        let joints = scene.bodies.iter().enumerate().filter(|(_, body)| body.joint.kind.has_axis());
        let joints = joints.map(|(index, body)| {
            (index, mechanism.links[mechanism.link_of_body[index]].dofs.start, body.joint.armature)
        });
        Self {
            joints: joints.collect(),
            smooth: Smooth::new(&mechanism),
            at: Coordinates::new(&mechanism),
            accelerations: vec![0.0; mechanism.dof_parents.len()],
            mechanism,
        }
    }

    /// τ = (M(q) + armature) a + bias(q, v), in N·m or N, without damping, friction or contact.
    /// Both lists have an entry for each body; those of fixed and free joints are zero.
    pub fn efforts(&mut self, state: &State, accelerations: &[f64]) -> Vec<f64> {
        let Self { mechanism, smooth, at, joints, accelerations: by_dof } = self;
        at.write(mechanism, 0, 0, state);
        joints.iter().for_each(|&(body, dof, _)| by_dof[dof] = accelerations[body]);
        smooth.place_links(mechanism, at);
        for tree in &mechanism.trees {
            smooth.newton_euler(mechanism, tree, at.velocities.as_flattened(), Some(by_dof));
        }
        let mut efforts = vec![0.0; state.len()];
        for &(body, dof, armature) in &*joints {
            efforts[body] = smooth.bias[dof] + armature * by_dof[dof];
        }
        efforts
    }
}
