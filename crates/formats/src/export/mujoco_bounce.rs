//! Restitution in MuJoCo, which has none: a contact that is a lightly damped spring.

use std::f64::consts::PI;

use super::xml::Element;

/// A bounce lasts this many steps, so that it is resolved.
const BOUNCE_STEPS: f64 = 12.0;
/// The damping ratios between which one is looked for. The highest gives a restitution of 0.0006.
const DAMPING_RATIOS: [f64; 2] = [0.0, 20.0];

/// The restitution of a spring and a damper that only push (Schwager and Pöschel, Granular Matter 2007).
fn restitution(ratio: f64) -> f64 {
    let angle = if ratio < 1.0 { ratio.acos() } else { ratio.acosh() };
    (-2.0 * ratio * angle / (1.0 - ratio * ratio).abs().sqrt()).exp()
}

/// A contact that rebounds with this share of its speed, in a model whose step is `dt` s.
pub fn bouncing(contact: Element, wanted: f64, dt: f64) -> Element {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = 0.5 * (low + high);
        if restitution(middle) > wanted { [middle, high] } else { [low, middle] }
    };
    let ratio = (0..50).fold(DAMPING_RATIOS, halve)[1];
    // Heavy damping is explicit too, so the spring is then slower.
    let frequency = PI / (BOUNCE_STEPS * dt) / (2.0 * ratio).max(1.0);
    contact
        .numbers("solref", &[-frequency * frequency, -2.0 * ratio * frequency])
        .with("solimp", "0.99 0.99 0.001")
}
