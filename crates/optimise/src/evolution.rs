//! A search by CMA-ES within a budget, for losses that contact makes rough.

use realgap_model::Result;

use crate::{Cmaes, Minimum};

/// A generation fills whole batches of this many worlds.
const BATCH: usize = 8;
/// A large budget buys larger generations, and no more than this many.
const MAX_GENERATIONS: usize = 200;

/// It has converged once its steps are this small.
const MIN_STEP: f64 = 1e-4;

/// A search has also converged if the last third of its generations, of which there must be this many,
/// gained less than this share of the loss.
const STALL: (usize, f64) = (6, 0.01);

/// Minimises a loss from `start`, with first steps of size `step`, trying at most `budget` points
/// besides it. `losses` is given a whole generation at once, so that it can simulate them together.
pub fn minimise(
    start: &[f64],
    step: f64,
    budget: usize,
    seed: u64,
    mut losses: impl FnMut(&[Vec<f64>]) -> Result<Vec<f64>>,
) -> Result<Minimum> {
    let population =
        budget.div_ceil(MAX_GENERATIONS).max(2 * BATCH).next_multiple_of(BATCH).min(budget.max(4));
    let mut best = Minimum {
        point: start.into(),
        loss: losses(&[start.into()])?[0],
        evaluations: 1,
        converged: false,
    };
    let (mut search, mut history) = (Cmaes::new(start, step, population, seed), Vec::new());
    while !start.is_empty() && best.evaluations + population <= budget + 1 {
        let generation = search.ask();
        let losses = losses(&generation)?;
        search.tell(&losses);
        best.evaluations += population;
        for (point, loss) in generation.into_iter().zip(losses) {
            if loss < best.loss {
                (best.point, best.loss) = (point, loss);
            }
        }
        history.push(best.loss);
        if search.largest_step() < MIN_STEP {
            return Ok(Minimum { converged: true, ..best });
        }
    }
    best.converged = history.len() >= STALL.0
        && history[2 * history.len() / 3 - 1] - best.loss <= STALL.1 * best.loss.abs();
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_bottom_of_a_curved_valley_in_whole_generations() {
        let mut sizes = Vec::new();
        let valley = |p: &Vec<f64>| 100.0 * (p[1] - p[0] * p[0]).powi(2) + (1.0 - p[0]).powi(2);
        let best = minimise(&[-1.0, 1.0], 0.5, 1600, 3, |points| {
            sizes.push(points.len());
            Ok(points.iter().map(valley).collect())
        });
        let best = best.unwrap();
        assert!(best.point.iter().all(|x| (x - 1.0).abs() < 1e-2), "{best:?}");
        assert!(sizes[1..].iter().all(|&size| size == 16) && best.evaluations <= 1601);
    }
}
