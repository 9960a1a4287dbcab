//! Joints' measurements and their errors. All are in the channel's own SI unit.

use realgap_model::Quantity;
use serde::{Deserialize, Serialize};

/// How errors over time become one figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// The mean of their sizes.
    Mean,
    /// Their root mean square.
    #[default]
    Rms,
}

impl Metric {
    /// Its name in a table.
    pub fn name(self) -> &'static str {
        ["mean", "RMS"][self as usize]
    }
}

/// What an error is a figure of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure<'a> {
    /// Mean or RMS.
    pub metric: Metric,
    /// Such as `mm` or `rad`.
    pub unit: &'a str,
}

/// One measured quantity of a joint, or of all joints pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointReference {
    /// The joint's name; `None` for the joints pooled.
    pub joint: Option<String>,
    /// What was measured.
    pub quantity: Quantity,
    /// Its unit.
    pub unit: String,
    /// The figure that has an interval, and by which rows are ranked.
    pub metric: Metric,
    /// That figure of one real run against the mean of the others, if the runs are repeats.
    pub floor: Option<f64>,
    /// How many recorded samples were empty.
    pub dropouts: usize,
    /// What was measured at each of the scenario's `joint_times`. Empty for the joints pooled.
    pub measured: Vec<Option<f64>>,
    /// What was commanded then. Empty if this quantity was not.
    pub commanded: Vec<Option<f64>>,
}

impl JointReference {
    /// The joint's name, or `all`.
    pub fn name(&self) -> &str {
        self.joint.as_deref().unwrap_or("all")
    }
}

/// How far one channel of a joint is from its reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointScore {
    /// How many samples were compared.
    pub samples: usize,
    /// The mean absolute error.
    pub mean: f64,
    /// The root mean square error.
    pub rms: f64,
    /// The largest error.
    pub max: f64,
    /// Which of the first two is its [`Self::error`].
    pub metric: Metric,
    /// The 95% interval of that.
    pub interval: Option<[f64; 2]>,
}

impl JointScore {
    /// The figure by which it is judged.
    pub fn error(&self) -> f64 {
        [self.mean, self.rms][self.metric as usize]
    }
}
