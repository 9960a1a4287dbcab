//! Policies, and the agent that carries one through an episode.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::Rules;
use crate::numbers::dot;

/// The odds of the memory's uptake when its weight is 0.
const UPTAKE_ODDS: f64 = 0.1;

/// A map from features f to actions a, which are then clipped to ±1. Matrices are stored by rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    /// a = W f.
    Linear(Vec<f64>),
    /// a = W f + R h, after which the memory takes up some of both: h ← h + u ((f, a) − h). The
    /// weights are W, then R, then the logarithm of a factor on the odds of the uptake u.
    Recurrent(Vec<f64>),
    /// The action that best satisfies the relations that the situation calls for.
    Relational(Rules),
}

/// A policy during one episode: its memory, and a log of what it saw and did.
pub struct Agent<'a> {
    policy: &'a Policy,
    memory: Vec<f64>,
    action: Vec<f64>,
    exploration: f64,
    random: ChaCha8Rng,
    /// Each tick's features and action, in a row.
    pub(crate) log: Vec<f64>,
}

impl Policy {
    /// How many more weights a recurrent policy has than a linear one.
    pub(crate) fn memory_weights(features: usize, actions: usize) -> usize {
        actions * (features + actions) + 1
    }

    /// Whether it takes this many features and gives this many actions.
    pub fn fits(&self, features: usize, actions: usize) -> bool {
        let memory = Self::memory_weights(features, actions);
        match self {
            Self::Linear(weights) => weights.len() == features * actions,
            Self::Recurrent(weights) => weights.len() == features * actions + memory,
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
        let (memory, action) = (Vec::new(), vec![0.0; actions]);
        Self { policy, memory, action, exploration, random, log: Vec::new() }
    }

    /// The action for this tick.
    pub fn act(&mut self, features: &[f64]) -> &[f64] {
        match self.policy {
            Policy::Linear(weights) => self.respond(weights, features),
            Policy::Recurrent(weights) => self.respond_and_remember(weights, features),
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

    fn respond_and_remember(&mut self, weights: &[f64], features: &[f64]) {
        let (actions, cells) = (self.action.len(), features.len() + self.action.len());
        let (direct, rest) = weights.split_at(actions * features.len());
        self.memory.resize(cells, 0.0);
        self.respond(direct, features);
        for (action, row) in self.action.iter_mut().zip(rest.chunks(cells)) {
            *action = (*action + dot(row, &self.memory)).clamp(-1.0, 1.0);
        }
        let uptake = 1.0 / (1.0 + (-rest[actions * cells]).exp() / UPTAKE_ODDS);
        for (cell, now) in self.memory.iter_mut().zip(features.iter().chain(&self.action)) {
            *cell += uptake * (now - *cell);
        }
    }
}
