//! What results say of where they came from.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A command that gives results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is the command of its name")]
pub enum Command {
    Run,
    Sweep,
    Calibrate,
    Compare,
    Bench,
    Transfer,
}

impl Command {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        ["run", "sweep", "calibrate", "compare", "bench", "transfer"][self as usize]
    }
}

/// Where a row's parameter values come from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Params {
    /// Nothing was fitted.
    Nominal,
    /// A fit started from them.
    Start,
    /// They were fitted.
    Calibrated,
    /// A file's name, a sweep cell's values, or a way of aligning two files.
    Other(String),
}

impl Params {
    /// As tables show it.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Nominal => "nominal",
            Self::Start => "start",
            Self::Calibrated => "calibrated",
            Self::Other(label) => label,
        }
    }
}

impl From<&str> for Params {
    fn from(label: &str) -> Self {
        let known =
            [Self::Nominal, Self::Start, Self::Calibrated].into_iter().find(|own| own == label);
        known.unwrap_or_else(|| Self::Other(label.into()))
    }
}

impl From<String> for Params {
    fn from(label: String) -> Self {
        label.as_str().into()
    }
}

impl From<Params> for String {
    fn from(params: Params) -> Self {
        params.as_str().into()
    }
}

impl PartialEq<str> for Params {
    fn eq(&self, label: &str) -> bool {
        self.as_str() == label
    }
}

impl PartialEq<&str> for Params {
    fn eq(&self, label: &&str) -> bool {
        self == *label
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Which runs are scored against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// Every run.
    #[default]
    All,
    /// Those that calibration may use.
    Fit,
    /// Those that it never sees.
    HeldOut,
}

impl Selection {
    /// Each selection.
    pub const ALL: [Self; 3] = [Self::All, Self::Fit, Self::HeldOut];

    /// Its name on the command line and in results.
    pub fn name(self) -> &'static str {
        ["all", "fit", "held-out"][self as usize]
    }
}
