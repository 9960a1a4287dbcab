//! The files that ship with a program, and the folder where data sets are installed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use realgap_model::{Error, Result};
use realgap_recordings::Dataset;

const SCENARIOS: &str = "fixtures/scenarios";
const DATASETS: &str = "mocap_data";

/// Built-in files by their path in the source tree, such as `fixtures/scenarios/slide.toml`.
#[derive(Clone, Debug, Default)]
pub struct Library {
    /// Their text.
    pub files: BTreeMap<String, &'static str>,
    /// The folder that holds a folder for each installed data set.
    pub data_dir: PathBuf,
}

impl Library {
    /// The name and text of each TOML file directly in a folder.
    pub fn toml_files<'a>(
        &'a self,
        folder: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'static str)> {
        self.files.iter().filter_map(move |(path, text)| {
            let name = path.strip_prefix(folder)?.strip_prefix('/')?.strip_suffix(".toml")?;
            (!name.contains('/')).then_some((name, *text))
        })
    }

    fn toml_file(&self, kind: &str, folder: &str, name: &str) -> Result<&'static str> {
        let names = self.toml_files(folder).map(|file| file.0);
        let found = self.toml_files(folder).find(|file| file.0 == name);
        found.map(|file| file.1).ok_or_else(|| Error::unknown(kind, name, names))
    }

    /// The text of a built-in file.
    pub fn text(&self, path: &str) -> Result<&'static str> {
        let missing = || Error::unknown("built-in file", path, self.files.keys());
        self.files.get(path).copied().ok_or_else(missing)
    }

    /// The names of the built-in scenarios.
    pub fn scenario_names(&self) -> impl Iterator<Item = &str> {
        self.toml_files(SCENARIOS).map(|file| file.0)
    }

    /// The file of a built-in scenario.
    pub fn scenario_text(&self, name: &str) -> Result<&'static str> {
        self.toml_file("scenario", SCENARIOS, name)
    }

    /// The names of the public data sets.
    pub fn dataset_names(&self) -> impl Iterator<Item = &str> {
        self.toml_files(DATASETS).map(|file| file.0)
    }

    /// The manifest of a public data set.
    pub fn dataset(&self, name: &str) -> Result<Dataset> {
        Dataset::parse(self.toml_file("data set", DATASETS, name)?)
    }
}
