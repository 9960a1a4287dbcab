//! Fitted parameters, how well they are known, and what they say about the gap.

use realgap_model::Cause;
use serde::{Deserialize, Serialize};

/// Some engines, each fitted to the same runs with the same budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The scenarios that were fitted together.
    pub scenarios: Vec<String>,
    /// The most parameter sets that each engine's fit could try.
    pub budget: usize,
    /// One for each engine.
    pub fits: Vec<Fit>,
}

/// One engine's fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    /// The engine's name.
    pub engine: String,
    /// How many parameter sets it tried, with those of the first stage that all engines share.
    pub evaluations: usize,
    /// Whether the budget ran out before the search converged. There are then no intervals.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub out_of_budget: bool,
    /// Whether the search found nothing better than its start, which is therefore kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept_start: bool,
    /// The loss on the fit runs before and after, in mm.
    pub loss_mm: [f64; 2],
    /// What was fitted.
    pub parameters: Vec<Fitted>,
    /// How it does on a motion that it has never seen.
    pub left_out: Vec<LeftOut>,
}

/// One fitted parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitted {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: String,
    /// What it mends.
    pub cause: Cause,
    /// Its value before the fit.
    pub before: f64,
    /// Its fitted value.
    pub after: f64,
    /// Its 95% interval; `None` with a single run, with no effect, or if the fit did not converge.
    pub interval: Option<[f64; 2]>,
    /// Whether these recordings do not depend on it.
    pub no_effect: bool,
    /// Whether it ended at one of its bounds.
    pub at_bound: bool,
    /// Parameters that can make up for a change in it.
    pub trades_with: Vec<String>,
}

/// A body's held-out error when its scenario took no part in the fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// The scenario.
    pub scenario: String,
    /// The body.
    pub body: String,
    /// Its mean error with nothing fitted; `None` if that diverged.
    pub nominal_mm: Option<f64>,
    /// Its mean error after a fit to the other scenarios alone; `None` if that diverged.
    pub mean_mm: Option<f64>,
}

/// What one body's gap is made of. The shares, the noise and the rest add up to `gap_mm`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The engine that was fitted.
    pub engine: String,
    /// The scenario.
    pub scenario: String,
    /// The body.
    pub body: String,
    /// The mean error on held-out runs before the fit.
    pub gap_mm: f64,
    /// How much of it each cause explains, averaged over the orders in which causes can be mended.
    /// `Cause::Numerics` is what halving the step size gains. A share can be negative.
    pub shares_mm: Vec<(Cause, f64)>,
    /// The part of what is left that the robot's own scatter accounts for. Only repeats measure it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub noise_mm: Option<f64>,
    /// The rest.
    pub unexplained_mm: f64,
}

impl Diagnosis {
    /// The noise, if it was measured. Files may also say "not measured" with a zero.
    pub fn measured_noise(&self) -> Option<f64> {
        self.noise_mm.filter(|&noise| noise > 0.0)
    }
}

/// A stretch in which the real robot settles away from its commanded pose, and the command that
/// would explain it. It is an inference from the recordings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// The scenario.
    pub scenario: String,
    /// The parameter that holds the correction.
    pub parameter: String,
    /// When the waypoint applies, in s.
    pub from: f64,
    /// When the next takes over, in s.
    pub until: f64,
    /// The joint.
    pub joint: String,
    /// `°` or `mm`.
    pub unit: String,
    /// The protocol's target.
    pub published: f64,
    /// The target that fits.
    pub inferred: f64,
    /// How far the robot settles from where the protocol puts it.
    pub miss_mm: f64,
    /// How far from where the inferred target puts it.
    pub remaining_mm: f64,
}
