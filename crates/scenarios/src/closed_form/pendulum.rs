//! A body on one frictionless hinge.

use std::f64::consts::PI;

use realgap_model::{JointKind, JointState, Result, require};
use realgap_rollout::Experiment;

use super::motion::Motion;

/// sin(θ/2) = k cd(ω t, k) with k = sin(θ₀/2), exact at any amplitude.
pub fn pendulum(experiment: &Experiment, body: usize, start: f64) -> Result<Motion> {
    let joint = &experiment.scene.bodies[body].joint;
    let is_ideal =
        matches!(joint.kind, JointKind::Revolute(_)) && joint.damping + joint.friction == 0.0;
    require(
        is_ideal && experiment.control.is_none(),
        "the hinge must be free of friction and motors",
    )?;
    let joints = experiment.scene.bodies.iter().filter(|own| own.joint.kind.has_axis());
    require(joints.count() == 1, "the hinge must be the only joint")?;
    let energy = |position, velocity| {
        let mut state = experiment.start.clone();
        state[body] = JointState::Axis { position, velocity };
        experiment.scene.energy(&state)
    };
    // The potential is level − depth × cos(θ − lowest).
    let level = (energy(0.0, 0.0) + energy(PI, 0.0)) / 2.0;
    let (cos, sin) = (level - energy(0.0, 0.0), level - energy(PI / 2.0, 0.0));
    let frequency = (cos.hypot(sin) / (2.0 * (energy(0.0, 1.0) - energy(0.0, 0.0)))).sqrt();
    let amplitude = (start - sin.atan2(cos) + PI).rem_euclid(2.0 * PI) - PI;
    let k = (amplitude / 2.0).sin();
    Ok(Box::new(move |time| {
        let (sn, cn) = jacobi_amplitude(frequency * time, k).sin_cos();
        let dn = (1.0 - k * k * sn * sn).sqrt();
        JointState::Axis {
            position: start - amplitude + 2.0 * (k * cn / dn).asin(),
            velocity: -2.0 * k * frequency * (1.0 - k * k).sqrt() * sn / dn,
        }
    }))
}

/// am(u, k), by the arithmetic–geometric mean (Abramowitz and Stegun 16.4).
fn jacobi_amplitude(u: f64, k: f64) -> f64 {
    let (mut a, mut b) = (1.0, (1.0 - k * k).sqrt());
    let ratios: [f64; 10] = std::array::from_fn(|_| {
        let c = (a - b) / 2.0;
        (a, b) = ((a + b) / 2.0, (a * b).sqrt());
        c / a
    });
    ratios.iter().rev().fold(1024.0 * a * u, |phi, ratio| (phi + (ratio * phi.sin()).asin()) / 2.0)
}
