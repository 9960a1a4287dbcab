//! Plays many episodes of a task in one engine, on all threads.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Result, Values};

use crate::numbers::{mean, random_for};
use crate::{Agent, Episode, Policy, Step, Task};

/// Episodes that a thread takes at once. It is fixed, so that the worlds that share SIMD lanes do
/// not depend on the number of threads.
const TOGETHER: usize = 16;

/// A task in an engine.
#[derive(Clone, Copy)]
pub struct Simulator<'a> {
    /// The task.
    pub task: &'a dyn Task,
    /// The engine.
    pub engine: &'a dyn Engine,
}

/// The seeds of an episode; see [`Episode`].
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Of its start.
    pub start: u64,
    /// Of its noise.
    pub noise: u64,
}

/// An episode to play.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// What acts.
    pub policy: &'a Policy,
    /// The world's parameters.
    pub world: &'a Values,
    /// Its start and noise.
    pub case: Case,
    /// The most noise that is added to an action.
    pub exploration: f64,
}

/// What came of an episode.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its cost.
    pub cost: f64,
    /// Whether the task was done.
    pub success: bool,
    /// The seed of its start.
    pub start: u64,
    log: Vec<f64>,
    shape: [usize; 2],
}

impl Case {
    /// A new start and new noise.
    pub fn draw(random: &mut ChaCha8Rng) -> Self {
        Self { start: random.random(), noise: random.random() }
    }
}

impl<'a> Trial<'a> {
    /// A trial without exploration.
    pub fn new(policy: &'a Policy, world: &'a Values, case: Case) -> Self {
        Self { policy, world, case, exploration: 0.0 }
    }
}

impl Outcome {
    /// What the agent saw and did at each tick.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let [features, actions] = self.shape;
        let ticks = self.log.chunks(features + actions).map(move |tick| tick.split_at(features));
        ticks.map(|(features, action)| Step { features, action })
    }
}

impl Simulator<'_> {
    /// The task's numbers of features and of actions.
    pub fn shape(&self) -> [usize; 2] {
        let weights = self.task.first_weights();
        [weights[0].len(), weights.len()]
    }

    /// Plays the trials. It is fastest if those in one world are neighbours.
    pub fn play(&self, trials: &[Trial]) -> Result<Vec<Outcome>> {
        let shape = self.shape();
        let play_together = |trials: &[Trial]| {
            let mut episodes = Vec::from_iter(trials.iter().map(|trial| Episode {
                world: trial.world,
                start: trial.case.start,
                noise: trial.case.noise,
                agent: Agent::new(trial.policy, shape[1], trial.exploration, trial.case.noise),
            }));
            let scores = self.task.play(self.engine, &mut episodes)?;
            Ok(Vec::from_iter(scores.into_iter().zip(episodes).map(|(score, episode)| Outcome {
                cost: score.cost,
                success: score.success,
                start: episode.start,
                log: episode.agent.log,
                shape,
            })))
        };
        let done: Vec<_> = trials.par_chunks(TOGETHER).map(play_together).collect::<Result<_>>()?;
        Ok(done.into_iter().flatten().collect())
    }

    /// Each policy's mean cost over the same worlds and cases.
    pub fn costs(&self, policies: &[Policy], cases: &[(Values, Case)]) -> Result<Vec<f64>> {
        let trials = cases.iter().flat_map(|(world, case)| {
            policies.iter().map(move |policy| Trial::new(policy, world, *case))
        });
        let outcomes = self.play(&Vec::from_iter(trials))?;
        let own = |first: usize| outcomes[first..].iter().step_by(policies.len());
        Ok((0..policies.len()).map(|first| mean(own(first).map(|outcome| outcome.cost))).collect())
    }

    /// How often a policy succeeds in a world. The episodes are drawn from `seed`, the same for
    /// every policy, and apart from all that training sees.
    pub fn success_rate(
        &self,
        policy: &Policy,
        world: &Values,
        episodes: usize,
        seed: u64,
    ) -> Result<f64> {
        let mut random = random_for("scoring", seed);
        let trials = (0..episodes).map(|_| Trial::new(policy, world, Case::draw(&mut random)));
        let outcomes = self.play(&Vec::from_iter(trials))?;
        Ok(mean(outcomes.iter().map(|outcome| f64::from(outcome.success))))
    }
}
