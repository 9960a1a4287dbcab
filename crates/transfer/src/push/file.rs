//! A task file: a scenario file with a `[task]` table. `docs/transfer.md` describes it for users.

use std::path::Path;

use realgap_engines::Engine;
use realgap_gap::Study;
use realgap_gap::{Chosen, ParamsSource};
use realgap_model::{Error, Registry, Result, Values};
use realgap_scenarios::{Library, ParamsFile, Scenario, parse_toml, read_text};
use serde::Deserialize;

use super::table::{RealCheckTable, TaskTable};
use super::task::Push;
use crate::{GivenRange, Ranges, RealCheck};

const TASKS: &str = "fixtures/tasks";

#[derive(Deserialize)]
struct WithTask {
    task: TaskTable,
}

/// All that a task file describes.
pub struct TaskFile {
    /// The task.
    pub task: Push,
    /// Its parameters, at their nominal values.
    pub registry: Registry,
    /// The ranges around its calibration.
    pub ranges: Ranges,
    /// The check on real recordings that goes with it.
    pub real_check: Option<RealCheck>,
}

impl TaskFile {
    /// A task by its built-in name or its path.
    pub fn load(name_or_path: &str, library: &Library) -> Result<Self> {
        let path = Path::new(name_or_path);
        let text = match library.toml_files(TASKS).find(|file| file.0 == name_or_path) {
            Some((_, text)) => text.to_owned(),
            None if path.extension().is_some() || path.exists() => read_text(path)?,
            None => {
                let names = library.toml_files(TASKS).map(|file| file.0);
                return Err(Error::unknown("task", name_or_path, names));
            }
        };
        let scenarios = [Scenario::parse(&text, path, library, None)?];
        Chosen::new(ParamsSource::Nominal, Values::new(), &scenarios, &[], library)?;
        let ([scenario], WithTask { task }) = (scenarios, parse_toml(&text, path)?);
        Self::new(scenario, &task, library).map_err(|error| error.within(path.display()))
    }

    fn new(scenario: Scenario, table: &TaskTable, library: &Library) -> Result<Self> {
        let folder = &scenario.folder().to_owned();
        let task = Push::new(scenario, table.clone())?;
        let mut registry = Registry::default();
        registry.extend(task.parameters(&Values::new()));
        registry.iter().try_for_each(|parameter| parameter.check(&parameter.default))?;
        let calibrated = table.ranges.calibration(folder, library)?.values.0;
        let real_check = |check: &RealCheckTable| -> Result<_> {
            let built_in = library.scenario_text(&check.scenario).is_ok();
            let path = if built_in { Path::new("") } else { folder }.join(&check.scenario);
            let scenario = library.scenario(&path.to_string_lossy(), None)?;
            let calibration = check.ranges.calibration(folder, library)?;
            let parameters = Study::parameters_of(&scenario, &calibration.values.0);
            Ok(RealCheck { ranges: check.ranges.around(parameters)?, scenario, calibration })
        };
        Ok(Self {
            ranges: table.ranges.around(task.parameters(&calibrated))?,
            real_check: table.real_check.as_ref().map(real_check).transpose()?,
            registry,
            task,
        })
    }

    /// The file's ranges, with some given by hand in their place or beside them. Those may also be
    /// of the source engine's settings.
    pub fn ranges_with(&self, given: &[GivenRange], source: &dyn Engine) -> Result<Ranges> {
        self.ranges_from(None, given, source)
    }

    /// The same, with the ranges of the fit in a parameter file in place of the task's own.
    pub fn ranges_from(
        &self,
        fit: Option<&Path>,
        given: &[GivenRange],
        source: &dyn Engine,
    ) -> Result<Ranges> {
        let (mut ranges, mut registry) = (self.ranges.clone(), self.registry.clone());
        registry.extend(source.parameters());
        if let Some(path) = fit {
            let is_given = |name: &str| {
                given.iter().any(|own| {
                    name.strip_prefix(&own.name)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                })
            };
            ranges
                .set_from_fit(&ParamsFile::load(path)?, &registry, |name| !is_given(name))
                .map_err(|error| error.within(path.display()))?;
        }
        for range in given {
            ranges.set(registry.get(&range.name)?, range.ends)?;
        }
        Ok(ranges)
    }
}
