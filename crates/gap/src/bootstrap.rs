//! Intervals by drawing whole runs again, with replacement. Samples within a run are not
//! independent, so nothing smaller is ever drawn.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// How many times the runs are drawn.
pub const RESAMPLES: usize = 400;

/// For each draw, each run's weight; they add up to 1. The same seed gives the same draws, which is
/// what pairs the intervals of different engines. Empty for fewer than two runs.
pub fn resamples(runs: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let draw = |_| {
        let mut weights = vec![0.0; runs];
        (0..runs).for_each(|_| weights[random.random_range(0..runs)] += 1.0 / runs as f64);
        weights
    };
    (0..if runs < 2 { 0 } else { RESAMPLES }).map(draw).collect()
}

/// The middle 95% of some values.
pub fn interval(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    let tail = sorted.len() / 40;
    Some([*sorted.get(tail)?, sorted[sorted.len() - 1 - tail]])
}
