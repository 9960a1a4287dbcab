//! Policies, and the agent that carries one through an episode.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::Rules;

/// The share of its input that each memory cell takes on in a tick: a short and a long memory.
pub(crate) const UPTAKES: [f64; 2] = [0.5, 0.1];

/// A map from features f to actions a, which are then clipped to ±1. Matrices are stored by rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// a = W f.
    Linear(Vec<f64>),
    /// a = W f + R h, with memory h ← h + uptake × (tanh(U f + V a_before) − h). The weights are
    /// W, then R, then the rows of U and V side by side.
    Recurrent(Vec<f64>),
    /// The action that best satisfies the relations that the situation calls for.
    Relational(Rules),
}

/// One tick of an episode.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// What the agent saw.
    pub features: &'a [f64],
    /// What it did.
    pub action: &'a [f64],
}

/// A policy during one episode: its memory, and a log of what it saw and did.
pub struct Agent<'a> {
    policy: &'a Policy,
    memory: [f64; UPTAKES.len()],
    action: Vec<f64>,
    exploration: f64,
    random: ChaCha8Rng,
    /// Each tick's features and action, in a row.
    pub(crate) log: Vec<f64>,
}

pub(crate) fn dot<'a>(weights: &[f64], values: impl IntoIterator<Item = &'a f64>) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

impl Policy {
    /// How many weights a recurrent policy has in R, and in U and V together.
    pub(crate) fn memory_weights(features: usize, actions: usize) -> [usize; 2] {
        [actions, features + actions].map(|count| count * UPTAKES.len())
    }

    /// Whether it takes this many features and gives this many actions.
    pub fn fits(&self, features: usize, actions: usize) -> bool {
        let [readout, input] = Self::memory_weights(features, actions);
        match self {
            Self::Linear(weights) => weights.len() == features * actions,
            Self::Recurrent(weights) => weights.len() == features * actions + readout + input,
            Self::Relational(rules) => rules.fits(features, actions),
        }
    }
}

impl<'a> Agent<'a> {
    /// An agent that adds noise of up to `exploration` to each action.
    pub(crate) fn new(policy: &'a Policy, actions: usize, exploration: f64, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // The task draws its sensor noise from the first stream of the same seed.
        random.set_stream(1);
        let (memory, action) = (Default::default(), vec![0.0; actions]);
        Self { policy, memory, action, exploration, random, log: Vec::new() }
    }

    /// The action for this tick.
    pub fn act(&mut self, features: &[f64]) -> &[f64] {
        match self.policy {
            Policy::Linear(weights) => self.respond(weights, features),
            Policy::Recurrent(weights) => self.remember_and_respond(weights, features),
            Policy::Relational(rules) => rules.choose(features, &mut self.action),
        }
        for action in &mut self.action {
            let noise = self.exploration * self.random.random_range(-1.0..1.0);
            *action = (*action + noise).clamp(-1.0, 1.0);
        }
        self.log.extend(features.iter().chain(&self.action));
        &self.action
    }

    fn respond(&mut self, weights: &[f64], features: &[f64]) {
        for (action, row) in self.action.iter_mut().zip(weights.chunks(features.len())) {
            *action = dot(row, features);
        }
    }

    fn remember_and_respond(&mut self, weights: &[f64], features: &[f64]) {
        let actions = self.action.len();
        let (direct, rest) = weights.split_at(actions * features.len());
        let (readout, input) = rest.split_at(actions * UPTAKES.len());
        let rows = input.chunks(features.len() + actions);
        for ((cell, uptake), row) in self.memory.iter_mut().zip(UPTAKES).zip(rows) {
            *cell += uptake * (dot(row, features.iter().chain(&self.action)).tanh() - *cell);
        }
        self.respond(direct, features);
        for (action, row) in self.action.iter_mut().zip(readout.chunks(UPTAKES.len())) {
            *action += dot(row, &self.memory);
        }
    }
}
