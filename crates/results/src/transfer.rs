//! A comparison of sim-to-real methods. Another engine stands in for reality, so every success
//! rate here is sim-to-sim.

use serde::{Deserialize, Serialize};

/// One comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transfer {
    /// The task's name.
    pub task: String,
    /// The engine that policies are trained in.
    pub source_engine: String,
    /// The engine that stands in for reality.
    pub target_engine: String,
    /// Each method at each number of target episodes; the baselines are `none` and `oracle`.
    pub successes: Vec<Success>,
    /// Domain randomisation at each width of its ranges, 1 being the default.
    pub widths: Vec<(f64, Success)>,
    /// The one check against real recordings, if they are installed.
    pub coverage: Option<Coverage>,
    /// Sentences that a reader must see with the table.
    pub notes: Vec<String>,
}

/// How often a method's policy succeeds in the target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Success {
    /// The method.
    pub method: String,
    /// How many target episodes it had spent.
    pub real_episodes: usize,
    /// The success rate with each seed, from 0 to 1.
    pub by_seed: Vec<f64>,
    /// Their mean.
    pub success_rate: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
}

impl Success {
    /// Whether the seeds cannot tell it from the more successful `leader`, by a paired t interval.
    pub fn ties_with(&self, leader: &Self) -> bool {
        let deficits = leader.by_seed.iter().zip(&self.by_seed).map(|(best, own)| best - own);
        crate::mean_and_margin(&Vec::from_iter(deficits))
            .is_none_or(|(mean, margin)| mean <= margin)
    }
}

/// How often randomised simulations' region of resting positions holds the real one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// The scenario whose real trials were used.
    pub scenario: String,
    /// The share that the region claims to hold.
    pub claimed: f64,
    /// The number of held-out trials.
    pub trials: usize,
    /// How many of them it held.
    pub held: usize,
    /// The region's median radius.
    pub radius_mm: f64,
}
