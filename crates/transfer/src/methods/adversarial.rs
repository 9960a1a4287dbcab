//! Adversarial training: a zero-sum game in which the adversary picks the world.
//!
//! The two learn in turn. Every few generations of the policy's search, the adversary searches the
//! ranges for the world in which the present policy costs most. The policy trains against all its
//! picks so far (fictitious play), since against the last alone the two would chase each other.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use realgap_model::{Result, Values};

use crate::lab::{REFINING_STEP, centroid, search};
use crate::numbers::mean;
use crate::{Case, Lab, Policy, Target, Trial};

/// The policy's generations between two of the adversary's turns.
const POLICY_TURN: usize = 3;
/// The adversary's generations in a turn.
const ADVERSARY_TURN: usize = 3;
/// The starts from which it tries each world.
const STARTS: usize = 3;

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let (mut picks, mut generation) = (Vec::new(), 0);
    let (start, mut random) = (lab.randomised(0.0)?, lab.random("adversarial"));
    let generations = lab.effort.generations;
    let weights = search(&start, REFINING_STEP, generations, &mut random, |points, random| {
        if generation % POLICY_TURN == 0 {
            picks.push(worst_world(lab, &Policy::Linear(centroid(points.iter())), random)?);
        }
        generation += 1;
        let cases = lab.cases(random, |random| picks[random.random_range(0..picks.len())].clone());
        lab.simulator.costs(&Vec::from_iter(points.iter().cloned().map(Policy::Linear)), &cases)
    })?;
    target.submit(Policy::Linear(weights));
    Ok(())
}

/// The adversary's turn. Its loss is the policy's reward.
fn worst_world(lab: &Lab, policy: &Policy, random: &mut ChaCha8Rng) -> Result<Values> {
    let within_ranges = |point: &Vec<f64>| {
        lab.ranges.world(&Vec::from_iter(point.iter().map(|x| x.clamp(-1.0, 1.0))))
    };
    let point = search(&lab.ranges.centre(), 0.7, ADVERSARY_TURN, random, |points, random| {
        let cases = [(); STARTS].map(|()| Case::draw(random));
        let worlds = Vec::from_iter(points.iter().map(within_ranges));
        let trials = worlds.iter().flat_map(|world| cases.map(|c| Trial::new(policy, world, c)));
        let outcomes = lab.simulator.play(&Vec::from_iter(trials))?;
        Ok(outcomes.chunks(STARTS).map(|own| -mean(own.iter().map(|o| o.cost))).collect())
    })?;
    Ok(within_ranges(&point))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    /// For w from 0 to 1, the mark w³ has mean 1/4, but the worst miss is least when aiming at 1/2.
    #[test]
    fn finds_the_minimax_aim_where_randomisation_finds_the_mean() {
        let submitted = Toy::aiming(|w| w.powi(3)).try_method([0.0, 1.0], 0.0, |lab, target| {
            assert_near(lab.randomised(1.0)?[0], 0.25, 0.06);
            learn(lab, target)
        });
        assert_near(aims(&submitted)[0], 0.5, 0.09);
        assert_eq!(submitted[0].0, 0);
    }
}
