//! Everything that one command found, and how two such findings are merged.

use std::collections::BTreeMap;
use std::path::Path;

use realgap_model::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::scenario::add_new;
use crate::{Bench, Calibration, Command, Correction, Diagnosis, ScenarioResult, Sweep, Transfer};

/// The version of `results.json` that this release writes.
pub const FORMAT: u32 = 1;

/// Everything that one command found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The version of this layout.
    pub format: u32,
    /// The version of realgap that wrote it.
    pub realgap: String,
    /// The command that found them.
    pub command: Command,
    /// The seed of all that is random.
    pub seed: u64,
    /// The version of each engine that took part.
    pub engines: BTreeMap<String, String>,
    /// Scores, by scenario.
    pub scenarios: Vec<ScenarioResult>,
    /// What each gap is made of, according to a calibration.
    pub diagnoses: Vec<Diagnosis>,
    /// Commands that calibrated rows use in place of the protocol's.
    pub corrections: Vec<Correction>,
    /// From `sweep`, whose cells are the rows.
    pub sweep: Option<Sweep>,
    /// From `calibrate`, whose rows are scored on held-out runs, before and after.
    pub calibration: Option<Calibration>,
    /// From `bench`.
    pub bench: Option<Bench>,
    /// From `transfer`.
    pub transfer: Option<Transfer>,
    /// Sentences about the whole command that a reader must see.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Results {
    /// Empty results of a command.
    pub fn new(command: Command, seed: u64) -> Self {
        Self {
            format: FORMAT,
            realgap: env!("CARGO_PKG_VERSION").into(),
            command,
            seed,
            engines: BTreeMap::new(),
            scenarios: Vec::new(),
            diagnoses: Vec::new(),
            corrections: Vec::new(),
            sweep: None,
            calibration: None,
            bench: None,
            transfer: None,
            notes: Vec::new(),
        }
    }

    /// Reads a `results.json`, given itself or its folder.
    pub fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = &if path.is_dir() { path.join("results.json") } else { path.to_owned() };
        let text = std::fs::read_to_string(path).map_err(|cause| Error::in_file(path, cause))?;
        let damaged = |cause| Error::in_file(path, cause);
        let Version { format } = serde_json::from_str(&text).map_err(damaged)?;
        if format != FORMAT {
            let cause = format!("its format is {format}, and this realgap reads {FORMAT}; upgrade");
            return Err(Error::in_file(path, cause));
        }
        serde_json::from_str(&text).map_err(damaged)
    }

    /// Adds the rows of other results: another shard of a sweep, or other engines or scenarios.
    /// Refuses rows that were scored against another reference, or that would replace others.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if self.sweep != other.sweep {
            let both = self.sweep.as_ref().zip(other.sweep.as_ref());
            let parts = both.map(|(ours, theirs)| ours.identity.differences(&theirs.identity));
            let parts = Vec::from_iter(parts.unwrap_or_default()).join("; ");
            let why = if parts.is_empty() { parts } else { format!(": they differ in {parts}") };
            return Err(Error::Input(format!("they are not shards of one sweep{why}")));
        }
        for scenario in other.scenarios {
            match self.scenarios.iter_mut().find(|known| known.name == scenario.name) {
                Some(known) => known.merge(scenario)?,
                None => self.scenarios.push(scenario),
            }
        }
        self.engines.extend(other.engines);
        add_new(&mut self.diagnoses, other.diagnoses);
        add_new(&mut self.corrections, other.corrections);
        add_new(&mut self.notes, other.notes);
        match (&mut self.calibration, other.calibration) {
            (Some(ours), Some(theirs))
                if (&ours.scenarios, ours.budget) == (&theirs.scenarios, theirs.budget) =>
            {
                add_new(&mut ours.fits, theirs.fits);
            }
            (ours, theirs) => keep_one(ours, theirs, "calibrations")?,
        }
        keep_one(&mut self.bench, other.bench, "benchmarks")?;
        keep_one(&mut self.transfer, other.transfer, "transfer studies")
    }
}

fn keep_one<T: PartialEq>(ours: &mut Option<T>, theirs: Option<T>, what: &str) -> Result<()> {
    if ours.is_some() && theirs.is_some() && *ours != theirs {
        return Err(Error::Input(format!("one report cannot hold two different {what}")));
    }
    *ours = ours.take().or(theirs);
    Ok(())
}
