//! Meta-learning by memory: a recurrent policy, trained over the ranges, infers its world from what
//! it has seen and done in the episode. Its weights do not change in the target.

use rand_chacha::ChaCha8Rng;
use realgap_model::Result;

use crate::lab::FIRST_STEP;
use crate::{Lab, Policy, Target};

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let ([features, actions], mut random) = (lab.simulator.shape(), lab.random("memory"));
    // It starts as the randomised policy, with a memory that is not yet heeded.
    let start =
        [lab.randomised(1.0)?, vec![0.0; Policy::memory_weights(features, actions)]].concat();
    let world = |random: &mut ChaCha8Rng| lab.ranges.draw(1.0, random);
    let generations = 2 * lab.effort.generations;
    let weights =
        lab.train_from(Policy::Recurrent, (&start, FIRST_STEP), generations, &mut random, world)?;
    target.submit(Policy::Recurrent(weights));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Agent;
    use crate::toy::{Toy, assert_near};

    fn recall(w: f64, agent: &mut Agent) -> f64 {
        agent.act(&[w]);
        agent.act(&[0.0]);
        agent.act(&[0.0])[0]
    }

    /// The world shows w once, and asks for it two ticks later. Without memory the answer is 0.
    #[test]
    fn recalls_what_the_world_showed_earlier_in_the_episode() {
        let toy = Toy::new(1, |w, _, agent| (recall(w, agent) - w).powi(2));
        let submitted = toy.try_method([-0.5, 0.5], 0.0, learn);
        for w in [-0.4, 0.1, 0.3] {
            assert_near(recall(w, &mut Agent::new(&submitted[0].1, 1, 0.0, 0)), w, 0.03);
        }
    }
}
