//! What a sweep varied, and which of its cells are worth their cost.

use realgap_model::Values;
use serde::{Deserialize, Serialize};

use crate::{Identity, Row, ScenarioResult};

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
    /// The same, part by part.
    #[serde(default, skip_serializing_if = "Identity::is_empty")]
    pub identity: Identity,
}

fn cost_and_error(row: &Row) -> Option<(f64, f64, &Row)> {
    Some((row.cost?, row.error()?, row))
}

impl ScenarioResult {
    /// The row with the least error.
    pub fn best(&self) -> Option<&Row> {
        let scored = self.rows.iter().filter_map(|row| Some((row.error()?, row)));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, row)| row)
    }

    /// The rows that no other beats in both cost and error, the cheapest first.
    pub fn pareto_front(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().filter_map(cost_and_error).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        rows.dedup_by(|dearer, kept| dearer.1 >= kept.1);
        rows.into_iter().map(|(_, _, row)| row).collect()
    }

    /// The rows that the data cannot tell from the best, which is among them.
    pub fn like_best(&self) -> Vec<&Row> {
        let best = self.best();
        self.rows.iter().filter(|row| best.is_some_and(|best| self.are_tied(row, best))).collect()
    }

    /// The cheapest of those.
    pub fn cheapest_like_best(&self) -> Option<&Row> {
        // Scoring by torque has no cost, and so all rows are as cheap.
        let rows = self
            .like_best()
            .into_iter()
            .filter_map(|row| Some((row.cost.unwrap_or(0.0), row.error()?, row)));
        rows.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(_, _, row)| row)
    }
}
