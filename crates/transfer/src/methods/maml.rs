//! Model-agnostic meta-learning: weights and a rate from which one gradient step does well.
//!
//! ```text
//! inner, in each world:  θ′ = θ − rate × gradient of its cost at θ, from a few episodes
//! outer:                 minimise over θ and the rate the mean over worlds of the cost at θ′
//! ```
//!
//! Contact gives no derivatives, so the outer update is evolutionary. It sees the whole inner step,
//! and so is not the first-order approximation. In the target, the inner step alone is taken.

use rand_chacha::ChaCha8Rng;
use realgap_model::Result;

use crate::gradient::{PAIRS, Probes, RATE, adapt};
use crate::lab::{REFINING_STEP, search};
use crate::numbers::mean;
use crate::{Case, Lab, Policy, Target, Trial};

/// The episodes that judge an adapted policy in its world.
const QUERIES: usize = 2;

/// A point of the outer search is the weights and then the rate's coordinate, a step of which
/// changes the rate by a factor of e.
fn weights_and_rate(point: &[f64]) -> (&[f64], f64) {
    let (weights, rate) = point.split_at(point.len() - 1);
    (weights, RATE * (rate[0] / REFINING_STEP).exp())
}

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let (start, mut random) = ([lab.randomised(1.0)?, vec![0.0]].concat(), lab.random("maml"));
    let generations = lab.effort.generations / 3;
    let point = search(&start, REFINING_STEP, generations, &mut random, |points, random| {
        adapted_costs(lab, points, random)
    })?;
    let (weights, rate) = weights_and_rate(&point);
    adapt(weights.to_vec(), rate, target, &mut random)
}

/// Each point's mean cost after an inner step, over the same new worlds.
fn adapted_costs(lab: &Lab, points: &[Vec<f64>], random: &mut ChaCha8Rng) -> Result<Vec<f64>> {
    let learners = Vec::from_iter(points.iter().map(|point| weights_and_rate(point)));
    let mut by_world = Vec::new();
    for _ in 0..lab.effort.cases {
        let (world, probes) =
            (lab.ranges.draw(1.0, random), Probes::draw(learners[0].0.len(), random));
        // As in the target, a pair shares its start and not its noise.
        let cases = [(); PAIRS].map(|()| {
            let first = Case::draw(random);
            [first, Case { start: first.start, ..Case::draw(random) }]
        });
        let pairs = Vec::from_iter(learners.iter().flat_map(|learner| probes.around(learner.0)));
        let trials = (pairs.as_flattened().iter().zip(cases.as_flattened().iter().cycle()))
            .map(|(policy, case)| Trial::new(policy, &world, *case));
        let outcomes = lab.simulator.play(&Vec::from_iter(trials))?;
        let costs = Vec::from_iter(outcomes.iter().map(|outcome| outcome.cost));
        let adapted = (learners.iter().zip(costs.chunks(2 * PAIRS)))
            .map(|(&(weights, rate), costs)| Policy::Linear(probes.step(weights, costs, rate)));
        let queries = [(); QUERIES].map(|()| (world.clone(), Case::draw(random)));
        by_world.push(lab.simulator.costs(&Vec::from_iter(adapted), &queries)?);
    }
    Ok((0..points.len()).map(|point| mean(by_world.iter().map(|costs| costs[point]))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    /// The mark is 0.6 in two worlds of three and 0 in the third, and the cost is proportional to the
    /// miss. The best fixed aim is the median, 0.6. But a gradient step has one length whatever the
    /// miss, so it reaches both marks only from halfway, and only if that length is 0.3.
    #[test]
    fn learns_the_start_and_the_rate_from_which_one_step_reaches_every_world() {
        let toy = Toy::new(1, |w, _, agent| {
            (agent.act(&[1.0])[0] - if w > 0.0 { 0.6 } else { 0.0 }).abs() * 0.1 / RATE
        });
        for (hidden, mark) in [(1.0, 0.6), (-1.0, 0.0)] {
            let submitted = toy.try_method([-1.0, 2.0], hidden, |lab, target| {
                assert_near(lab.randomised(1.0)?[0], 0.6, 0.01);
                learn(lab, target)
            });
            assert_near(aims(&submitted)[0], 0.3, 0.03);
            assert_near(aims(&submitted)[1], mark, 0.03);
        }
    }
}
