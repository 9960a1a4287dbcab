//! `params.toml`: fitted values, with what they were fitted to.

use std::path::Path;

use realgap_model::{Error, Registry, Result, require};
use realgap_results::{Correction, Diagnosis};
use serde::{Deserialize, Serialize};

use crate::fit_ranges::{FitRange, JointRanges};
use crate::toml_input::{FlatValues, parse_toml, read_text};

/// The content of a parameter file. One written by hand needs only `[values]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ParamsFile {
    /// The version of this layout: 1.
    pub format: u32,
    /// The command that makes it again.
    pub command: String,
    /// The engine that it was fitted with.
    pub engine: String,
    /// The scenarios whose fit runs it was fitted to.
    pub scenarios: Vec<String>,
    /// The first 16 digits of the SHA-256 of each of those runs, and for a part of one its times.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fit_runs: Vec<String>,
    /// The values.
    pub values: FlatValues,
    /// The commands that those values correct.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<Correction>,
    /// What they say the gaps are made of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnoses: Vec<Diagnosis>,
    /// How well the fitted values are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<FitRange>,
}

impl ParamsFile {
    /// Reads a parameter file.
    pub fn load(path: &Path) -> Result<Self> {
        parse_toml(&read_text(path)?, path)
    }

    /// Whether its values were fitted, and not written by hand.
    pub fn is_fit(&self) -> bool {
        !self.scenarios.is_empty() || !self.fit_runs.is_empty()
    }

    /// Its ranges of those parameters that are in a registry and `wanted`. There must be some.
    pub fn joint_ranges(
        &self,
        registry: &Registry,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<JointRanges> {
        require(
            !self.ranges.is_empty(),
            "it has no ranges; `calibrate` writes them when its fit has intervals",
        )?;
        let ranges =
            JointRanges::new(&self.ranges, |name| registry.find(name).is_some() && wanted(name))?;
        require(
            !ranges.ranges().is_empty(),
            "none of its ranges is of a parameter that can vary here",
        )?;
        for range in ranges.ranges() {
            range
                .bounds
                .iter()
                .try_for_each(|&end| registry.get(&range.name)?.check(&end.into()))?;
        }
        Ok(ranges)
    }

    /// The text of the file.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|cause| Error::Failure(cause.to_string()))
    }
}
