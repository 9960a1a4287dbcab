//! A step down a policy gradient that is estimated from a few episodes.
//!
//! ```text
//! g = mean over directions d of  d × (cost(θ + σ d) − cost(θ − σ d)) / 2σ        θ ← θ − rate × g
//! ```
//!
//! Each entry of d is ±1, and both episodes of a pair share their start.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_model::Result;

use crate::{Policy, Target};

/// σ, in units of the weights.
const PROBE: f64 = 0.1;
/// The pairs of episodes in a step.
pub const PAIRS: usize = 5;
/// The rate of a method that does not learn its own.
pub const RATE: f64 = 0.02;

/// The directions of one step.
pub struct Probes(Vec<Vec<f64>>);

impl Probes {
    pub fn draw(weights: usize, random: &mut ChaCha8Rng) -> Self {
        let mut sign = || if random.random() { 1.0 } else { -1.0 };
        Self((0..PAIRS).map(|_| (0..weights).map(|_| sign()).collect()).collect())
    }

    /// The pairs of policies to try.
    pub fn around(&self, weights: &[f64]) -> Vec<[Policy; 2]> {
        let pair = |direction: &Vec<f64>| {
            [PROBE, -PROBE].map(|length| {
                Policy::Linear(weights.iter().zip(direction).map(|(w, d)| w + length * d).collect())
            })
        };
        self.0.iter().map(pair).collect()
    }

    /// The weights after the step, given the costs of those policies in their order.
    pub fn step(&self, weights: &[f64], costs: &[f64], rate: f64) -> Vec<f64> {
        let mut stepped = weights.to_vec();
        for (direction, pair) in self.0.iter().zip(costs.chunks(2)) {
            let length = rate * (pair[0] - pair[1]) / (2.0 * PROBE * PAIRS as f64);
            stepped.iter_mut().zip(direction).for_each(|(weight, d)| *weight -= length * d);
        }
        stepped
    }
}

/// Takes as many steps in the target as its budget allows. Submits the policy before and after each.
pub fn adapt(
    mut weights: Vec<f64>,
    rate: f64,
    target: &mut Target,
    random: &mut ChaCha8Rng,
) -> Result<()> {
    target.submit(Policy::Linear(weights.clone()));
    while target.left() >= 2 * PAIRS {
        let (probes, mut costs) = (Probes::draw(weights.len(), random), Vec::new());
        for pair in probes.around(&weights) {
            costs.extend(target.play(&pair)?.iter().map(|outcome| outcome.cost));
        }
        weights = probes.step(&weights, &costs, rate);
        target.submit(Policy::Linear(weights.clone()));
    }
    Ok(())
}
