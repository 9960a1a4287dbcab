//! Domain randomisation: train over worlds drawn from the ranges, at several widths, and select.
//!
//! With no target episode, the candidate of least cost on fresh simulated worlds is chosen. After
//! that, the candidates take turns in the target, and the worst drops out after each round.

use realgap_model::Result;

use crate::numbers::lowest;
use crate::{Lab, Policy, Target};

pub const NAME: &str = "randomisation";
/// By how much the ranges are stretched. At 0 only their centre is left.
pub const WIDTHS: [f64; 5] = [0.0, 1.0, 2.0, 4.0, 8.0];
/// The candidates are compared on this many generations' worth of fresh worlds.
const VALIDATION: usize = 8;

/// The policy trained at each width.
pub fn candidates(lab: &Lab) -> Result<Vec<Policy>> {
    WIDTHS.iter().map(|&width| lab.randomised(width).map(Policy::Linear)).collect()
}

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let (mut candidates, mut random) = (candidates(lab)?, lab.random(NAME));
    let fresh = (0..VALIDATION).flat_map(|_| lab.cases(&mut random, |r| lab.ranges.draw(1.0, r)));
    // The simulated cost counts as much as one target episode.
    let mut totals = lab.simulator.costs(&candidates, &Vec::from_iter(fresh))?;
    target.submit(candidates[lowest(totals.clone())].clone());
    for stage in target.stages() {
        while target.spent() + candidates.len() <= stage {
            let outcomes = target.play(&candidates)?;
            totals.iter_mut().zip(outcomes).for_each(|(total, outcome)| *total += outcome.cost);
            if candidates.len() > 2 {
                let worst = lowest(totals.iter().map(|total| -total));
                candidates.remove(worst);
                totals.remove(worst);
            }
        }
        target.submit(candidates[lowest(totals.clone())].clone());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::{Toy, aims, assert_near};

    /// With w uniform in ±0.1 × width, the best aim at w² is its mean, 0.01 width² / 3.
    #[test]
    fn each_width_learns_the_mean_over_its_worlds_and_the_target_selects_among_them() {
        let submitted = Toy::aiming(|w| w * w).try_method([-0.1, 0.1], 0.23, |lab, target| {
            for width in WIDTHS {
                let mean = 0.01 * width * width / 3.0;
                assert_near(lab.randomised(width)?[0], mean, 0.001 + 0.2 * mean);
            }
            learn(lab, target)
        });
        let aims = aims(&submitted);
        assert_near(aims[0], 0.01 / 3.0, 0.002);
        // The hidden mark, 0.053, lies outside the ranges, and nearest to the mean at width 4.
        assert_near(aims[aims.len() - 1], 0.16 / 3.0, 0.012);
    }
}
