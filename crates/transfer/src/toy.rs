//! Tasks with one action and one parameter, `w`, whose best policy can be worked out by hand.

use realgap_engines::{Catalogue, Engine};
use realgap_model::{Parameter, Result, Values};

use crate::{
    Agent, Effort, Episode, Lab, Policy, Ranges, Relation, Score, Simulator, Target, Task,
};

type Play = dyn Fn(f64, u64, &mut Agent) -> f64 + Sync;

pub struct Toy {
    pub features: usize,
    pub relations: Vec<Relation>,
    /// The cost, given `w` and the start. Below 0.01 is a success.
    pub play: Box<Play>,
}

impl Task for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn first_weights(&self) -> Vec<Vec<f64>> {
        vec![vec![0.0; self.features]]
    }

    fn relations(&self) -> Vec<Relation> {
        self.relations.clone()
    }

    fn play(&self, _: &dyn Engine, episodes: &mut [Episode]) -> Result<Vec<Score>> {
        let score = |episode: &mut Episode| {
            let w = episode.world["w"].number().unwrap();
            let cost = (self.play)(w, episode.start, &mut episode.agent);
            Score { cost, success: cost < 0.01 }
        };
        Ok(episodes.iter_mut().map(score).collect())
    }
}

impl Toy {
    pub fn new(
        features: usize,
        play: impl Fn(f64, u64, &mut Agent) -> f64 + Sync + 'static,
    ) -> Self {
        Self { features, relations: Vec::new(), play: Box::new(play) }
    }

    /// One blind shot, which costs its squared distance from `mark(w)`. The action is the weight.
    pub fn aiming(mark: fn(f64) -> f64) -> Self {
        Self::new(1, move |w, _, agent| (agent.act(&[1.0])[0] - mark(w)).powi(2))
    }

    /// What a method submits, given a range of `w` and 20 episodes at its hidden value.
    pub fn try_method(
        &self,
        range: [f64; 2],
        hidden: f64,
        method: impl FnOnce(&Lab, &mut Target) -> Result<()>,
    ) -> Vec<(usize, Policy)> {
        let engine = Catalogue::default().get("pgs").unwrap();
        let simulator = Simulator { task: self, engine: &*engine };
        let mut ranges = Ranges::default();
        ranges.set(&Parameter::real("w", 0.0, [-100.0, 100.0], ""), range).unwrap();
        let hidden = Values::from([("w".into(), hidden.into())]);
        let mut target = Target::new(simulator, &hidden, 20, 1);
        let effort = Effort { generations: 60, cases: 64, scoring: 0 };
        method(&Lab::new(simulator, &ranges, effort, 1), &mut target).unwrap();
        target.into_submitted()
    }
}

/// The action of each submitted policy when its one feature is 1.
pub fn aims(submitted: &[(usize, Policy)]) -> Vec<f64> {
    submitted.iter().map(|(_, policy)| Agent::new(policy, 1, 0.0, 0).act(&[1.0])[0]).collect()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() < tolerance, "{found} is not {expected} ± {tolerance}");
}
