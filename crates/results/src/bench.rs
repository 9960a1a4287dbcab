//! Speeds, measured side by side.

use serde::{Deserialize, Serialize};

/// One run of the benchmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bench {
    /// The processor, and the instruction set that batches used.
    pub hardware: String,
    /// Each engine on each scenario, on one thread.
    pub speeds: Vec<Speed>,
    /// How speed changes with the size of the job.
    pub scaling: Vec<Scaling>,
    /// Sentences on the method, and on what was left out.
    pub notes: Vec<String>,
}

/// How worlds are stepped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// One at a time.
    Single,
    /// Several at once, in SIMD lanes.
    Batch,
}

/// The median speed of one engine on one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    /// The scenario.
    pub scenario: String,
    /// The engine.
    pub engine: String,
    /// How its worlds were stepped.
    pub mode: Mode,
    /// The step size, in s.
    pub dt: f64,
    /// Settings that differ from the engine's defaults, as `--set` takes them.
    pub settings: String,
    /// World-steps a second.
    pub steps_per_s: f64,
    /// That over MuJoCo's, if MuJoCo ran.
    pub times_mujoco: Option<f64>,
    /// The mean position error, averaged over the tracked bodies.
    pub mean_mm: Option<f64>,
    /// Their mean distance from the same engine's run at a tenth of the step.
    #[serde(default)]
    pub step_error_mm: Option<f64>,
    /// For another project's engine, what realgap adds to the time inside it, as a share of that.
    pub overhead: Option<f64>,
}

/// Speed against one measure of size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// `threads`, `joints`, `free bodies`, `duration (s)` or `worlds`.
    pub axis: String,
    /// The engine.
    pub engine: String,
    /// Each size, with world-steps a second.
    pub points: Vec<(f64, f64)>,
}
