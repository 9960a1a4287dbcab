//! Transfer learning, both ways: target episodes recalibrate the simulator, the policy is trained
//! again in that, and the new policy gathers the next episodes.
//!
//! A recalibration plays every target episode again in simulation, with the same policy and start
//! but its own noise, and fits the parameters so that the agent sees the same features.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_model::Result;
use realgap_optimise::minimise;

use crate::lab::{POPULATION, REFINING_STEP};
use crate::numbers::mean;
use crate::{Case, Lab, Outcome, Policy, Target, Trial};

/// A difference in a feature that is about as large as noise and the engines' own differences.
const TYPICAL_MISS: f64 = 0.1;
/// What a parameter at the end of its range adds to the loss, which sums over episodes.
const PRIOR_WEIGHT: f64 = 0.02;
/// The width of the ranges around the fit that the policy is trained over.
const DOUBT: f64 = 0.25;

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let mut random = lab.random("both-ways");
    let (mut weights, mut fit) = (lab.randomised(1.0)?, lab.ranges.centre());
    let mut evidence = Vec::new();
    target.submit(Policy::Linear(weights.clone()));
    for stage in target.stages() {
        while target.spent() < stage {
            let policy = [Policy::Linear(weights.clone())];
            let outcomes = target.play(&policy)?;
            evidence.extend(policy.into_iter().zip(outcomes));
        }
        fit = recalibrate(lab, &evidence, &fit, &mut random)?;
        let near_fit = |random: &mut ChaCha8Rng| lab.ranges.draw_around(&fit, DOUBT, random);
        let generations = lab.effort.generations / 2;
        let start = (&weights[..], REFINING_STEP);
        weights = lab.train_from(Policy::Linear, start, generations, &mut random, near_fit)?;
        target.submit(Policy::Linear(weights.clone()));
    }
    Ok(())
}

/// The point of the ranges that best explains some target episodes.
fn recalibrate(
    lab: &Lab,
    evidence: &[(Policy, Outcome)],
    start: &[f64],
    random: &mut ChaCha8Rng,
) -> Result<Vec<f64>> {
    let (noise, budget) = (random.random::<u64>(), POPULATION * lab.effort.generations / 2);
    let best = minimise(start, 0.4, budget, random.random(), |points| {
        let worlds = Vec::from_iter(points.iter().map(|point| lab.ranges.world(point)));
        let replays = worlds.iter().flat_map(|world| {
            evidence.iter().map(move |(policy, seen)| {
                Trial::new(policy, world, Case { start: seen.start, noise: noise ^ seen.start })
            })
        });
        let replayed = lab.simulator.play(&Vec::from_iter(replays))?;
        let loss = |(point, replayed): (&Vec<f64>, &[Outcome])| {
            let misfits =
                evidence.iter().zip(replayed).map(|((_, seen), again)| misfit(seen, again));
            misfits.sum::<f64>() + PRIOR_WEIGHT * point.iter().map(|x| x * x).sum::<f64>()
        };
        Ok(points.iter().zip(replayed.chunks(evidence.len())).map(loss).collect())
    })?;
    Ok(best.point)
}

/// Cauchy's loss, so that an episode in which a contact went the other way cannot rule the fit.
fn misfit(seen: &Outcome, replayed: &Outcome) -> f64 {
    let steps = seen.steps().zip(replayed.steps());
    let features = steps.flat_map(|(a, b)| a.features.iter().zip(b.features));
    mean(features.map(|(a, b)| ((a - b) / TYPICAL_MISS).powi(2).ln_1p()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    /// The agent shoots blind and only then sees its miss, so only a recalibration can use that.
    #[test]
    fn target_episodes_reveal_the_hidden_parameter_and_the_policy_follows() {
        let toy = Toy::new(1, |w, _, agent| {
            let miss = agent.act(&[1.0])[0] - w;
            agent.act(&[miss]);
            miss * miss
        });
        let submitted = toy.try_method([-0.5, 0.5], 0.7, learn);
        assert_eq!(Vec::from_iter(submitted.iter().map(|stage| stage.0)), [0, 5, 10, 20]);
        assert_near(aims(&submitted)[0], 0.0, 0.08);
        assert_near(aims(&submitted)[3], 0.7, 0.02);
    }
}
