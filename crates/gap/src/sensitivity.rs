//! Repeats contact rollouts from slightly perturbed starts.
//!
//! Contact can turn a millimetre at the start into centimetres at the end. One rollout's error is
//! then a matter of luck, and its interval and its ties must allow for that.

use std::f64::consts::{PI, TAU};

use realgap_engines::Engine;
use realgap_model::{JointState, Result, Rotation, Scene, State, Vector};
use realgap_results::SENSITIVE_STARTS;
use realgap_scenarios::Experiment;

use crate::{Simulated, Study, Truth};

/// A loose body is shifted this far, in m, and turned up to this far, in rad.
const SHIFT: f64 = 1e-3;
const TURN: f64 = 3e-3;
/// A body this far from all others, in m, is also lifted and tilted. Any other stays level, so
/// that it is not pressed into what it rests on.
const AIRBORNE: f64 = 5e-3;
/// Every contact rollout gets this many perturbed starts. A sensitive one gets more.
const FIRST_STARTS: usize = 3;
/// A rollout is sensitive if an error changes by more than this, in mm: more than the shift itself.
const AMPLIFIED_MM: f64 = 1.5;
/// More trials than this start in enough different ways to show any sensitivity themselves.
const MAX_PERTURBED_TRIALS: usize = 16;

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

impl Study {
    /// As [`Self::simulate`], with the errors from perturbed starts where there is contact.
    pub fn simulate_with_sensitivity(
        &self,
        engine: &dyn Engine,
        experiments: &[Experiment],
    ) -> Vec<Result<Simulated>> {
        let mut all = self.simulate(engine, experiments);
        let start_is_measured = match &self.truth {
            Truth::Repeats(_) => true,
            Truth::Trials(trials) => trials.len() <= MAX_PERTURBED_TRIALS,
            Truth::ClosedForm(_) | Truth::None => false,
        };
        let errors = |simulated: &Result<Simulated>| self.mean_errors(simulated.as_ref().ok()?);
        let mut pending: Vec<_> = (0..all.len())
            .filter(|&k| start_is_measured && experiments[k].scene.has_contact())
            .filter_map(|k| Some((k, errors(&all[k])?)))
            .collect();
        for starts in [0..FIRST_STARTS, FIRST_STARTS..SENSITIVE_STARTS] {
            let variants = (pending.iter())
                .flat_map(|(k, _)| starts.clone().map(|start| (&experiments[*k], Some(start))));
            let done = self.simulate_variants(engine, &Vec::from_iter(variants));
            let mut done = done.iter().map(errors);
            pending.retain(|(k, stated)| {
                let Ok(simulated) = &mut all[*k] else { return false };
                let changes = |own: Vec<f64>| own.iter().zip(stated).map(|(a, b)| a - b).collect();
                simulated
                    .perturbed
                    .extend(done.by_ref().take(starts.len()).map(|own| own.map(changes)));
                let is_smooth =
                    |own: &Vec<f64>| own.iter().all(|change| change.abs() < AMPLIFIED_MM);
                !simulated.perturbed.iter().all(|own| own.as_ref().is_some_and(is_smooth))
            });
        }
        all
    }
}
