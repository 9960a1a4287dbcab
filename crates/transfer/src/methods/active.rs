//! Active learning (Marco et al. 2017): Bayesian optimisation of the target's cost, which chooses
//! each experiment and whether to run it in simulation or in the target.
//!
//! A Gaussian process needs few dimensions. So the search is around the randomised policy, along the
//! directions in which simulated worlds most disagree about how to improve it.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_model::{Result, Values};

use crate::numbers::mean;
use crate::two_sources::{Belief, Prior, Source};
use crate::{Case, Lab, Policy, Target, Trial};

/// The most directions searched.
const DIRECTIONS: usize = 3;
/// How far the search reaches along each, in units of the weights.
const REACH: f64 = 0.3;
/// The policies that it chooses among.
const POINTS: usize = 80;
/// How many of them are simulated first, to find the scale of the costs and their noise.
const PILOT: usize = 16;
/// How many simulated experiments are worth one target episode.
const TARGET_EFFORT: f64 = 10.0;
/// The least variance, which keeps the belief proper if the costs have none.
const MIN_VARIANCE: f64 = 1e-6;

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let (weights, mut random) = (DVector::from(lab.randomised(1.0)?), lab.random("active"));
    let directions = disputed_directions(lab, &weights, &mut random)?;
    let mut points = Vec::from_iter(
        (0..POINTS)
            .map(|_| DVector::from_fn(directions.ncols(), |_, _| random.random_range(-1.0..1.0))),
    );
    points[0].fill(0.0);
    let policies =
        Vec::from_iter(points.iter().map(|x| linear(&weights + &directions * x * REACH)));
    let mut belief = Belief::new(&points, prior(lab, &policies[..PILOT], &mut random)?);
    let mut simulations_left = 2 * lab.effort.generations;
    for stage in target.stages() {
        while target.spent() < stage {
            let sources = [Source::Target, Source::Simulation];
            let open = if simulations_left > 0 { &sources } else { &sources[..1] };
            let (source, point) = belief.next(open, &mut random)?;
            let policy = &policies[point..=point];
            let cost = match source {
                Source::Target => target.play(policy)?[0].cost,
                Source::Simulation => {
                    simulations_left -= 1;
                    lab.simulator.costs(policy, &random_worlds(lab, &mut random))?[0]
                }
            };
            belief.observe(source, point, cost);
        }
        target.submit(policies[belief.best()].clone());
    }
    Ok(())
}

fn linear(weights: DVector<f64>) -> Policy {
    Policy::Linear(weights.data.into())
}

fn random_worlds(lab: &Lab, random: &mut ChaCha8Rng) -> Vec<(Values, Case)> {
    lab.cases(random, |random| lab.ranges.draw(1.0, random))
}

/// The leading principal directions of the cost's gradients in worlds drawn from the ranges.
fn disputed_directions(
    lab: &Lab,
    weights: &DVector<f64>,
    random: &mut ChaCha8Rng,
) -> Result<DMatrix<f64>> {
    let count = weights.len();
    let nudged = Vec::from_iter((0..2 * count).map(|k| {
        let mut nudged = weights.clone();
        nudged[k / 2] += [REACH, -REACH][k % 2] / 3.0;
        linear(nudged)
    }));
    let mut scatter = DMatrix::zeros(count, count);
    for _ in 0..lab.effort.generations / 2 {
        let world = lab.ranges.draw(1.0, random);
        let cases = [(); 3].map(|()| (world.clone(), Case::draw(random)));
        let costs = lab.simulator.costs(&nudged, &cases)?;
        let gradient = DVector::from_fn(count, |k, _| costs[2 * k] - costs[2 * k + 1]);
        scatter.ger(1.0, &gradient, &gradient, 1.0);
    }
    let principal = scatter.svd(true, false).u.expect("it was asked for");
    Ok(principal.columns(0, DIRECTIONS.min(count)).into_owned())
}

/// Scales from simulation alone. The error term is taken to vary as much as the cost itself.
fn prior(lab: &Lab, pilot: &[Policy], random: &mut ChaCha8Rng) -> Result<Prior> {
    let variance = |values: &[f64]| {
        let centre = mean(values.iter().copied());
        mean(values.iter().map(|value| (value - centre).powi(2))).max(MIN_VARIANCE)
    };
    let (mut costs, mut starts_variances) = (Vec::new(), Vec::new());
    for policy in pilot {
        let world = lab.ranges.draw(1.0, random);
        let trials = (0..lab.effort.cases).map(|_| Trial::new(policy, &world, Case::draw(random)));
        let outcomes = lab.simulator.play(&Vec::from_iter(trials))?;
        let own = Vec::from_iter(outcomes.iter().map(|outcome| outcome.cost));
        starts_variances.push(variance(&own));
        costs.extend(own);
    }
    let means = lab.simulator.costs(pilot, &random_worlds(lab, random))?;
    Ok(Prior {
        mean: mean(means.iter().copied()),
        simulated_variance: variance(&means),
        error_variance: variance(&means),
        // A simulated experiment is a mean over worlds and starts; the target is one world.
        noise_variances: [variance(&costs) / lab.effort.cases as f64, mean(starts_variances)],
        efforts: [1.0, TARGET_EFFORT],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    #[test]
    fn finds_the_minimum_of_the_target_and_not_that_of_the_simulator() {
        let submitted = Toy::aiming(|w| w).try_method([-0.05, 0.05], 0.15, learn);
        assert_eq!(submitted[2].0, 20);
        assert_near(aims(&submitted)[2], 0.15, 0.02);
    }
}
