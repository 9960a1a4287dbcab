//! Starts that differ from a stated one by about what a measurement of it would.

use std::f64::consts::{PI, TAU};

use realgap_model::{JointState, Rotation, Scene, State, Vector};

/// A loose body is shifted this far, in m, and turned up to this far, in rad.
const SHIFT: f64 = 1e-3;
const TURN: f64 = 3e-3;
/// A body this far from all others, in m, is also lifted and tilted. Any other stays level, so
/// that it is not pressed into what it rests on.
const AIRBORNE: f64 = 5e-3;

/// The `index`-th perturbed start. Each loose body is moved in a direction of its own; if there is
/// none, each joint is. Steps of the golden angle spread any number of directions evenly.
pub(crate) fn perturb(state: &mut State, scene: &Scene, index: usize, seed: u64) {
    let golden_angle = PI * (3.0 - 5_f64.sqrt());
    let up = (-scene.gravity).try_normalize(0.0).unwrap_or(Vector::z());
    let level = Rotation::rotation_between(&Vector::z(), &up).unwrap_or_default();
    let has_loose_body = state.iter().any(|joint| matches!(joint, JointState::Free(_)));
    let motions = scene.motions(state);
    for (body, joint) in state.iter_mut().enumerate() {
        let phase = (seed % 1000) as f64 + index as f64 * golden_angle + body as f64 * TAU / 7.0;
        match joint {
            JointState::Free(motion) => {
                let is_airborne =
                    scene.clearance(body, &motions).is_none_or(|(_, gap)| gap > AIRBORNE);
                let (across, aloft) =
                    (Vector::new(phase.cos(), phase.sin(), 0.0), f64::from(is_airborne));
                let shift = across + Vector::z() * aloft * (3.0 * phase).cos() / 2.0;
                let turn = across.yxz() * aloft + Vector::z() * (2.0 * phase).sin();
                let pose = &mut motion.world_from_body;
                pose.translation.vector += level * shift * SHIFT;
                pose.rotation = Rotation::from_scaled_axis(level * turn * TURN) * pose.rotation;
            }

            JointState::Axis { position, .. } if !has_loose_body => {
                *position += SHIFT * phase.sin()
            }
            _ => {}
        }
    }
    scene.follow_leaders(state);
}
