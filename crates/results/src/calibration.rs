//! Fitted parameters, how well they are known, and what they say about the gap.

use realgap_model::Cause;
use serde::{Deserialize, Serialize};

fn mm() -> String {
    "mm".into()
}

fn is_mm(unit: &str) -> bool {
    unit == "mm"
}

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
    /// The loss on the fit runs before and after. Each error counts in units of its channel's scale.
    #[serde(rename = "loss_mm")]
    pub loss: [f64; 2],
    /// What was fitted.
    pub parameters: Vec<Fitted>,
    /// How it does on a motion that it has never seen.
    pub left_out: Vec<LeftOut>,
    /// If whole rollouts strayed too far to be fitted, how often they were restarted, in s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window_s: Option<f64>,
    /// The search for the model's structure, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub growth: Option<EffectSearch>,
    /// What the recordings determine of the links' mass properties, if those were fitted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub combinations: Vec<Combination>,
    /// The user's own model files with the values written in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written_back: Vec<WrittenBack>,
}

/// How a model was grown from the simplest one. Its errors are cross-validated within the fit runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EffectSearch {
    /// Into how many folds the fit runs were divided.
    pub folds: usize,
    /// Those that were kept, in the order in which they were added, and then the others.
    pub effects: Vec<TriedEffect>,
    /// If the logs were too long to search whole, how much of them was used, in s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt_s: Option<f64>,
}

/// What one effect did for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriedEffect {
    /// The name that `--effects` takes.
    pub name: String,
    /// A few words on it.
    pub summary: String,
    /// What came of it.
    pub verdict: Verdict,
    /// The share of the cross-validated loss that it removed, and the standard error of that. For a
    /// kept effect that is when it was added; for another, when it was last tried.
    pub gain: Option<[f64; 2]>,
}

/// What came of an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It is in the model.
    Kept,
    /// It helped at first, but in the finished model its gain is small or uncertain.
    Dropped,
    /// It did not help enough.
    Rejected,
    /// The logs have one frequency, in which it cannot be told from other effects.
    Confounded,
    /// The budget ran out before its turn.
    Untried,
}

/// A sum of mass properties that the recordings determine, although they may not determine its terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Combination {
    /// Each parameter with its factor, for small changes about the fit. The first has the factor 1.
    pub terms: Vec<(String, f64)>,
    /// The unit of the first.
    pub unit: String,
    /// The sum's standard deviation after the fit.
    pub deviation: f64,
    /// And before it.
    pub prior_deviation: f64,
}

/// A copy of a user's model with fitted values in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WrittenBack {
    /// The scenario whose model it is.
    pub scenario: String,
    /// Its path within the report's folder.
    pub file: String,
    /// The fitted parameters that its format cannot hold.
    pub lost: Vec<String>,
    /// The errors of the file alone, on the runs that judge the fit.
    pub errors: Vec<FileError>,
}

/// One error figure of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileError {
    /// The body, or a quantity of the joints.
    pub body: String,
    /// The unit of its figures.
    pub unit: String,
    /// Before the fit.
    pub before: Option<f64>,
    /// Of the file; `None` if it diverged.
    pub exported: Option<f64>,
    /// Of the whole fit.
    pub fitted: Option<f64>,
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
    /// The body, or a quantity of the joints.
    pub body: String,
    /// The unit of its figures, whose stored names end in `_mm` whatever it is.
    #[serde(default = "mm", skip_serializing_if = "is_mm")]
    pub unit: String,
    /// Its error with nothing fitted; `None` if that diverged.
    #[serde(rename = "nominal_mm")]
    pub nominal: Option<f64>,
    /// Its error after a fit to the other scenarios alone; `None` if that diverged.
    #[serde(rename = "mean_mm")]
    pub fitted: Option<f64>,
}

/// What one body's gap is made of. The shares, the noise and the rest add up to `gap`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The engine that was fitted.
    pub engine: String,
    /// The scenario.
    pub scenario: String,
    /// The body, or a quantity of the joints.
    pub body: String,
    /// The unit of its figures, whose stored names end in `_mm` whatever it is.
    #[serde(default = "mm", skip_serializing_if = "is_mm")]
    pub unit: String,
    /// The error on held-out runs before the fit.
    #[serde(rename = "gap_mm")]
    pub gap: f64,
    /// How much of it each cause explains, averaged over the orders in which causes can be mended.
    /// `Cause::Numerics` is what halving the step size gains. A share can be negative.
    #[serde(rename = "shares_mm")]
    pub shares: Vec<(Cause, f64)>,
    /// The part of what is left that the robot's own scatter accounts for. Only repeats measure it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "noise_mm")]
    pub noise: Option<f64>,
    /// The rest.
    #[serde(rename = "unexplained_mm")]
    pub unexplained: f64,
}

impl Diagnosis {
    /// The noise, if it was measured. Files may also say "not measured" with a zero.
    pub fn measured_noise(&self) -> Option<f64> {
        self.noise.filter(|&noise| noise > 0.0)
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
