//! The stand-in for reality, behind a counter.

use rand_chacha::ChaCha8Rng;
use realgap_model::{Error, Result, Values};

use crate::numbers::random_for;
use crate::{Case, Outcome, Policy, Simulator, Trial};

/// A world whose engine and parameters a method cannot see, and of which it has a few episodes.
pub struct Target<'a> {
    simulator: Simulator<'a>,
    hidden: &'a Values,
    random: ChaCha8Rng,
    budget: usize,
    spent: usize,
    submitted: Vec<(usize, Policy)>,
}

impl<'a> Target<'a> {
    /// A target that will play `budget` episodes.
    pub fn new(simulator: Simulator<'a>, hidden: &'a Values, budget: usize, seed: u64) -> Self {
        let random = random_for("target", seed);
        Self { simulator, hidden, random, budget, spent: 0, submitted: Vec::new() }
    }

    /// The episodes played so far.
    pub fn spent(&self) -> usize {
        self.spent
    }

    /// The episodes that may still be played.
    pub fn left(&self) -> usize {
        self.budget - self.spent
    }

    /// A quarter, a half and the whole of the budget: when a method should submit a policy.
    pub fn stages(&self) -> [usize; 3] {
        [4, 2, 1].map(|share| self.budget.div_ceil(share))
    }

    /// Plays one episode with each policy, all from one new start, each with its own noise.
    pub fn play(&mut self, policies: &[Policy]) -> Result<Vec<Outcome>> {
        if policies.len() > self.left() {
            let budget = self.budget;
            return Err(Error::Failure(format!("it overspent its {budget} target episodes")));
        }
        self.spent += policies.len();
        let start = Case::draw(&mut self.random).start;
        let trials = policies.iter().map(|policy| {
            Trial::new(policy, self.hidden, Case { start, ..Case::draw(&mut self.random) })
        });
        self.simulator.play(&Vec::from_iter(trials))
    }

    /// Hands in a policy, to be scored as what the episodes spent so far have bought.
    pub fn submit(&mut self, policy: Policy) {
        self.submitted.pop_if(|last| last.0 == self.spent);
        self.submitted.push((self.spent, policy));
    }

    /// Each policy handed in, after the episodes spent by then.
    pub fn into_submitted(self) -> Vec<(usize, Policy)> {
        self.submitted
    }
}

#[cfg(test)]
mod tests {
    use crate::Policy;
    use crate::toy::Toy;

    #[test]
    fn counts_every_episode_and_refuses_one_too_many() {
        let submitted = Toy::aiming(|w| w).try_method([-1.0, 1.0], 0.5, |_, target| {
            let policies = vec![Policy::Linear(vec![0.0]); 7];
            assert_eq!(target.play(&policies)?[0].cost, 0.25);
            target.play(&policies)?;
            assert!(target.play(&policies).is_err());
            target.submit(policies[0].clone());
            Ok(())
        });
        assert_eq!(submitted[0].0, 14);
    }
}
