//! Policy files.

use std::path::Path;

use realgap_model::{Error, Result, Values};
use realgap_scenarios::read_text;
use serde::{Deserialize, Serialize};

use crate::{Policy, Simulator};

/// The version of the layout that this release writes.
pub(crate) const FORMAT: u32 = 1;

/// A trained policy, with all that is needed to score it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPolicy {
    /// The version of this layout.
    pub format: u32,
    /// The task's name.
    pub task: String,
    /// The method that made it.
    pub method: String,
    /// The seed that it was made and scored with.
    pub seed: u64,
    /// The target episodes that it took.
    pub real_episodes: usize,
    /// How many episodes it was scored on.
    pub scoring_episodes: usize,
    /// The parameters of that seed's target, which the method never saw.
    pub hidden: Values,
    /// The policy.
    pub policy: Policy,
}

impl SavedPolicy {
    /// Reads a policy file.
    pub fn load(path: &Path) -> Result<Self> {
        let saved: Self = serde_json::from_str(&read_text(path)?)
            .map_err(|cause| Error::in_file(path, format!("it is not a policy file: {cause}")))?;
        if saved.format != FORMAT {
            let cause = format!("its format is {}, and this realgap reads {FORMAT}", saved.format);
            return Err(Error::in_file(path, cause));
        }
        if !(1..=1_000_000).contains(&saved.scoring_episodes) {
            return Err(Error::in_file(path, "scoring_episodes must be from 1 to a million"));
        }
        Ok(saved)
    }

    /// Its files, by their paths in a report's folder: itself, and any rules in words.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let stem = format!("policies/{}-seed{}", self.method, self.seed);
        let json = serde_json::to_vec(self).expect("it is plain data");
        let mut files = vec![(format!("{stem}.json"), json)];
        if let Policy::Relational(rules) = &self.policy {
            files.push((format!("{stem}.txt"), (rules.sentences().join("\n") + "\n").into()));
        }
        files
    }

    /// How often it succeeds in a world, on the episodes that it was first scored on.
    pub fn success_rate(&self, simulator: Simulator, world: &Values) -> Result<f64> {
        let ([features, actions], task) = (simulator.shape(), simulator.task.name());
        if self.task != task {
            let own = &self.task;
            return Err(Error::Input(format!("it is for the task {own}, not {task}; give --task")));
        }
        if !self.policy.fits(features, actions) {
            return Err(Error::Input(format!(
                "it does not fit the task's {features} features and {actions} actions"
            )));
        }
        simulator.success_rate(&self.policy, world, self.scoring_episodes, self.seed)
    }
}
