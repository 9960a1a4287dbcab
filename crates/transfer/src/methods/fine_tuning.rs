//! Transfer learning, one way: the randomised policy goes on learning in the target, by gradient
//! steps at a fixed rate. Nothing flows back to the simulator.

use realgap_model::Result;

use crate::gradient::{RATE, adapt};
use crate::{Lab, Target};

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    adapt(lab.randomised(1.0)?, RATE, target, &mut lab.random("fine-tuning"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    /// On the cost k (a − w)², a gradient step leaves 1 − 2 k × rate of the error: here a half.
    #[test]
    fn each_step_in_the_target_halves_the_error() {
        let toy = Toy::new(1, |w, _, agent| (agent.act(&[1.0])[0] - w).powi(2) / (4.0 * RATE));
        let submitted = toy.try_method([-0.001, 0.001], 0.8, learn);
        assert_eq!(Vec::from_iter(submitted.iter().map(|step| step.0)), [0, 10, 20]);
        for (aim, expected) in aims(&submitted).into_iter().zip([0.0, 0.4, 0.6]) {
            assert_near(aim, expected, 0.002);
        }
    }
}
