//! What a sweep varied, and which of its cells are worth their cost.

use realgap_model::Values;
use serde::{Deserialize, Serialize};

use crate::{Row, ScenarioResult};

/// Errors that differ by less than this share, or this many mm, are alike even without noise.
const ALIKE: (f64, f64) = (0.01, 0.001);

/// The plan of a sweep, which is the same in each of its shards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The names of the varied parameters.
    pub varied: Vec<String>,
    /// Whether the cells are a grid, and not a random sample.
    pub grid: bool,
    /// The values chosen for parameters that were not varied.
    pub fixed: Values,
    /// How many rows all shards have together, over all scenarios and engines.
    pub cells: usize,
    /// A hash of all that decides the cells' results.
    pub fingerprint: String,
}

fn cost_and_error(row: &Row) -> Option<(f64, f64, &Row)> {
    Some((row.cost?, row.error_mm()?, row))
}

impl ScenarioResult {
    /// The row with the least error.
    pub fn best(&self) -> Option<&Row> {
        let scored = self.rows.iter().filter_map(|row| Some((row.error_mm()?, row)));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    /// The rows that no other beats in both cost and error, the cheapest first.
    pub fn pareto_front(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().filter_map(cost_and_error).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        rows.dedup_by(|dearer, kept| dearer.1 >= kept.1);
        rows.into_iter().map(|(_, _, row)| row).collect()
    }

    /// The cheapest row whose error lies within the 95% interval of the best row's.
    pub fn cheapest_like_best(&self) -> Option<&Row> {
        let best = self.best()?;
        let upper = best.scores.iter().map(|s| s.interval_mm.map_or(s.mean_mm, |[_, high]| high));
        let upper = upper.sum::<f64>() / best.scores.len() as f64;
        let limit = upper.max(best.error_mm()? * (1.0 + ALIKE.0) + ALIKE.1);
        self.pareto_front().into_iter().find(|row| row.error_mm() <= Some(limit))
    }
}
