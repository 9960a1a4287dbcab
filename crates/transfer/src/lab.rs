//! All that a method may use freely: the simulator, the ranges, and policy search.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_model::{Result, Values};
use realgap_optimise::minimise;

use crate::numbers::{mean, random_for};
use crate::{Case, Policy, Ranges, Simulator};

/// The candidates in a generation of [`minimise`].
pub(crate) const POPULATION: usize = 16;
/// The first step of a search for weights that have not been trained.
pub(crate) const FIRST_STEP: f64 = 0.2;
/// The first step of a search from a trained policy.
pub(crate) const REFINING_STEP: f64 = 0.1;

/// How much is simulated. It never changes the number of target episodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// Generations in training a policy from scratch. Other searches take a share of it.
    pub generations: usize,
    /// Episodes that each candidate of a generation plays.
    pub cases: usize,
    /// Episodes that each policy is scored on.
    pub scoring: usize,
}

impl Effort {
    /// For figures to quote.
    pub const FULL: Self = Self { generations: 60, cases: 12, scoring: 100 };
    /// For a first look.
    pub const QUICK: Self = Self { generations: 18, cases: 4, scoring: 32 };
}

/// The simulator and what is known of reality, for one seed.
pub struct Lab<'a> {
    /// The source simulator.
    pub simulator: Simulator<'a>,
    /// Where reality's parameters are thought to lie.
    pub ranges: &'a Ranges,
    /// How much to simulate.
    pub effort: Effort,
    seed: u64,
    /// Weights by the bits of the width that they were trained at.
    randomised: RefCell<BTreeMap<u64, Vec<f64>>>,
}

/// CMA-ES on a loss whose episodes change with each generation. The luckiest point would say little,
/// so it gives the mean of the better half of the last generation.
pub(crate) fn search(
    start: &[f64],
    step: f64,
    generations: usize,
    random: &mut ChaCha8Rng,
    mut losses: impl FnMut(&[Vec<f64>], &mut ChaCha8Rng) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    let mut elite = start.to_vec();
    minimise(start, step, generations * POPULATION, random.random(), |points| {
        let losses = losses(points, random)?;
        let mut ranked = Vec::from_iter(points.iter().zip(&losses));
        ranked.sort_by(|a, b| a.1.total_cmp(b.1));
        ranked.truncate(points.len().div_ceil(2));
        elite = centroid(ranked.iter().map(|(point, _)| *point));
        Ok(losses)
    })?;
    Ok(elite)
}

pub(crate) fn centroid<'p>(points: impl Iterator<Item = &'p Vec<f64>> + Clone) -> Vec<f64> {
    let axes = points.clone().next().map_or(0, Vec::len);
    (0..axes).map(|axis| mean(points.clone().map(|point| point[axis]))).collect()
}

impl<'a> Lab<'a> {
    /// A lab in which nothing has been trained yet.
    pub fn new(simulator: Simulator<'a>, ranges: &'a Ranges, effort: Effort, seed: u64) -> Self {
        Self { simulator, ranges, effort, seed, randomised: RefCell::default() }
    }

    /// Random numbers for one purpose, so that no method's result depends on which others run.
    pub fn random(&self, purpose: &str) -> ChaCha8Rng {
        random_for(purpose, self.seed)
    }

    /// New cases for one generation, each in a world that `world` gives.
    pub fn cases(
        &self,
        random: &mut ChaCha8Rng,
        mut world: impl FnMut(&mut ChaCha8Rng) -> Values,
    ) -> Vec<(Values, Case)> {
        (0..self.effort.cases).map(|_| (world(random), Case::draw(random))).collect()
    }

    /// Searches from some weights, with a first step of some size, for the policy of a kind that
    /// costs least on average in the worlds that `world` gives.
    pub fn train_from(
        &self,
        kind: fn(Vec<f64>) -> Policy,
        (start, step): (&[f64], f64),
        generations: usize,
        random: &mut ChaCha8Rng,
        world: impl Fn(&mut ChaCha8Rng) -> Values,
    ) -> Result<Vec<f64>> {
        search(start, step, generations, random, |points, random| {
            let policies = Vec::from_iter(points.iter().cloned().map(kind));
            self.simulator.costs(&policies, &self.cases(random, &world))
        })
    }

    /// Trains a linear policy from the task's first weights, in the worlds that `world` gives.
    pub fn train(&self, world: impl Fn(&mut ChaCha8Rng) -> Values) -> Result<Vec<f64>> {
        let (start, mut random) = (self.simulator.task.first_weights(), self.random("training"));
        let generations = self.effort.generations;
        self.train_from(
            Policy::Linear,
            (&start.concat(), FIRST_STEP),
            generations,
            &mut random,
            world,
        )
    }

    /// The linear policy trained over the ranges stretched by `width`. It is trained once, and
    /// shared by the methods.
    pub fn randomised(&self, width: f64) -> Result<Vec<f64>> {
        if let Some(weights) = self.randomised.borrow().get(&width.to_bits()) {
            return Ok(weights.clone());
        }
        let weights = self.train(|random| self.ranges.draw(width, random))?;
        self.randomised.borrow_mut().insert(width.to_bits(), weights.clone());
        Ok(weights)
    }
}
