//! The one interface between a task and every method.

use realgap_engines::Engine;
use realgap_model::{Result, Values};

use crate::{Agent, Relation};

/// Something to learn to do, in worlds that differ in their parameters.
///
/// Features should be of about unit size. Actions lie between −1 and 1.
pub trait Task: Sync {
    /// Its name in results.
    fn name(&self) -> &str;

    /// The linear policy that training starts from: for each action, a weight for each feature.
    fn first_weights(&self) -> Vec<Vec<f64>>;

    /// The qualitative relations that the relational method may use.
    fn relations(&self) -> Vec<Relation>;

    /// Plays the episodes on this thread, asking each one's agent for its actions. Neighbours often
    /// have the same world.
    fn play(&self, engine: &dyn Engine, episodes: &mut [Episode]) -> Result<Vec<Score>>;
}

/// One attempt at a task.
pub struct Episode<'a> {
    /// The world's parameters; any other is nominal.
    pub world: &'a Values,
    /// The seed of what an experimenter sets up and so knows, such as the start.
    pub start: u64,
    /// The seed of what nobody knows, such as sensor noise.
    pub noise: u64,
    /// Turns features into actions.
    pub agent: Agent<'a>,
}

/// How well an episode went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// What training minimises. Finite, and of about unit size for a near miss.
    pub cost: f64,
    /// Whether the task was done.
    pub success: bool,
}
