//! CMA-ES, for losses that contact makes rough.

use cmaes::{CMAESOptions, DVector};
use realgap_model::{Error, Result};

/// A generation fills whole batches of this many worlds.
const BATCH: usize = 8;
/// A large budget buys larger generations, and no more than this many.
const MOST_GENERATIONS: usize = 200;

/// A search has converged if the last third of its generations, of which there must be this many,
/// gained less than this share of the loss.
const STALL: (usize, f64) = (6, 0.01);

/// The best point that a search tried.
#[derive(Clone, Debug)]
pub struct Minimum {
    /// Its search coordinates.
    pub point: Vec<f64>,
    /// Its loss.
    pub loss: f64,
    /// How many points the search tried.
    pub evaluations: usize,
    /// Whether it had stopped gaining when it ended.
    pub converged: bool,
}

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
        budget.div_ceil(MOST_GENERATIONS).max(2 * BATCH).next_multiple_of(BATCH).min(budget.max(4));
    let mut best = Minimum {
        point: start.into(),
        loss: losses(&[start.into()])?[0],
        evaluations: 1,
        converged: false,
    };
    let mut history = Vec::new();
    let mut known: Vec<f64> = Vec::new();
    while !start.is_empty() && known.len() + population <= budget {
        // The crate asks for one loss at a time. So its search is replayed from the same seed with
        // the losses known so far, and the points that it then asks for are the next generation.
        let (mut replayed, mut generation) = (known.iter(), Vec::new());
        let objective = |point: &DVector<f64>| {
            replayed.next().copied().unwrap_or_else(|| {
                generation.push(point.as_slice().to_vec());
                0.0
            })
        };
        let options = CMAESOptions::new(start.to_vec(), step)
            .population_size(population)
            .seed(seed)
            .tol_x(1e-4)
            .tol_fun(1e-7);
        let mut search = options
            .build(objective)
            .map_err(|cause| Error::Failure(format!("CMA-ES: {cause:?}")))?;
        while search.function_evals() <= known.len() && search.next().is_none() {}
        drop(search);
        if generation.is_empty() {
            return Ok(Minimum { converged: true, ..best });
        }
        for (point, loss) in generation.iter().zip(losses(&generation)?) {
            known.push(if loss.is_finite() { loss } else { f64::MAX });
            if loss < best.loss {
                (best.point, best.loss) = (point.clone(), loss);
            }
        }
        best.evaluations += generation.len();
        history.push(best.loss);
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
