//! The layout of a task file's `[task]` table.

use serde::Deserialize;

use crate::ranges::RangesFile;

/// Lengths are in m.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TaskTable {
    pub hand: String,
    pub tip: [f64; 3],
    pub hand_speed: f64,
    pub standoff: f64,
    pub scatter: [f64; 2],
    pub scatter_degrees: f64,
    pub goal: [f64; 2],
    pub goal_degrees: f64,
    pub tolerance: f64,
    pub tolerance_degrees: f64,
    pub sensor: SensorTable,
    pub ranges: RangesFile,
    pub real_check: Option<RealCheckTable>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SensorTable {
    pub delay: f64,
    pub noise: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RealCheckTable {
    pub scenario: String,
    pub ranges: RangesFile,
}
