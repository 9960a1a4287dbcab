//! Which values each engine gets on each scenario: nominal, calibrated or from a file, with the
//! user's own on top.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use realgap_engines::{Catalogue, Engine};

use realgap_model::{Error, Registry, Result, Values, overridden};
use realgap_results::{Params, Results};
use realgap_scenarios::{JointRanges, Library, ParamsFile, Scenario, parse_toml};

use crate::run::Candidate;
use crate::study::Study;

const CALIBRATED: &str = "fixtures/calibrated";

/// Where parameter values come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParamsSource {
    /// The scenario as it is.
    Nominal,
    /// The built-in fit of each engine to each built-in scenario.
    Calibrated,
    /// Both of those, as far as there are fits.
    Both,
    /// A parameter file.
    File(PathBuf),
}

impl From<&str> for ParamsSource {
    fn from(text: &str) -> Self {
        match text {
            "nominal" => Self::Nominal,
            "calibrated" => Self::Calibrated,
            path => Self::File(path.into()),
        }
    }
}

/// Checked choices of values.
pub struct Chosen {
    /// The parameters of the scenarios and engines.
    pub registry: Registry,
    source: ParamsSource,
    files: Vec<ParamsFile>,
    set: Values,
    /// Values in a file that no scenario and no engine of this command has.
    unmatched: Vec<String>,
}

/// Refuses a setting of an engine that is not among those in the registry.
pub fn require_engine_of(name: &str, registry: &Registry) -> Result<()> {
    let catalogue = Catalogue::default();
    let owners =
        catalogue.iter().filter(|engine| engine.parameters().iter().any(|p| p.name == name));
    match &Vec::from_iter(owners.map(|engine| engine.name()))[..] {
        owners @ [first, ..] if registry.find(name).is_none() => Err(Error::Input(format!(
            "{name} is a setting of {}, and no such engine is being run; add -e {first}",
            owners.join(", ")
        ))),
        _ => Ok(()),
    }
}

impl Chosen {
    /// Checks `set`, the scenarios' own values and any file against these scenarios and engines.
    pub fn new(
        source: ParamsSource,
        set: Values,
        scenarios: &[Scenario],
        engines: &[Arc<dyn Engine>],
        library: &Library,
    ) -> Result<Self> {
        let mut registry = Registry::default();
        registry.extend(scenarios.iter().flat_map(|scenario| Study::parameters_of(scenario, &set)));
        registry.extend(engines.iter().flat_map(|engine| engine.parameters()));
        // Files may also hold settings of engines that are not run.
        let (mut wider, others) = (registry.clone(), Catalogue::default());
        wider.extend(others.iter().flat_map(|engine| engine.parameters()));
        for scenario in scenarios {
            wider.check(&scenario.values).map_err(|error| error.within(scenario.path.display()))?;
        }
        set.keys().try_for_each(|name| require_engine_of(name, &registry))?;
        registry.check(&set)?;
        let mut unmatched = Vec::new();
        let files = match &source {
            ParamsSource::Nominal => Vec::new(),
            ParamsSource::File(path) => {
                let file = ParamsFile::load(path)?;
                unmatched.extend(
                    file.values.0.keys().filter(|name| registry.find(name).is_none()).cloned(),
                );
                vec![
                    checked(file, scenarios, &wider)
                        .map_err(|error| error.within(path.display()))?,
                ]
            }
            _ => library
                .toml_files(CALIBRATED)
                .map(|(name, text)| parse_toml(text, Path::new(name)))
                .collect::<Result<_>>()?,
        };
        Ok(Self { registry, source, files, set, unmatched })
    }

    /// The file of the user's that values come from, if any.
    pub fn file(&self) -> Option<&ParamsFile> {
        self.files.first().filter(|_| matches!(self.source, ParamsSource::File(_)))
    }

    /// The ranges in the user's file, of those parameters that exist here and are `wanted`.
    pub fn ranges(&self, wanted: impl Fn(&str) -> bool) -> Result<JointRanges> {
        let (ParamsSource::File(path), Some(file)) = (&self.source, self.file()) else {
            return Err(Error::Input(
                "ranges come from a params.toml of your own; give one with --params".into(),
            ));
        };
        file.joint_ranges(&self.registry, wanted).map_err(|error| error.within(path.display()))
    }

    /// The fits that these engines get on a scenario.
    pub fn fits<'a>(
        &'a self,
        scenario: &'a Scenario,
        engines: &'a [Arc<dyn Engine>],
    ) -> impl Iterator<Item = &'a ParamsFile> {
        let files = engines.iter().filter_map(|engine| self.file_for(scenario, engine.name()));
        files.filter(|file| file.is_fit())
    }

    /// What a reader must know of the user's file.
    pub fn notes(&self) -> Vec<String> {
        let (ParamsSource::File(path), Some(file)) = (&self.source, self.file()) else {
            return Vec::new();
        };
        let (path, unmatched) = (path.display(), self.unmatched.join(", "));
        let notes = [
            (file.values.0.len() + self.unmatched.len() == 0, "holds no values, so its rows are nominal".into()),
            (
                !unmatched.is_empty(),
                format!("has values that match no parameter of these scenarios and engines, and are not used: {unmatched}"),
            ),
            (
                file.is_fit() && file.fit_runs.is_empty(),
                "does not record the runs that it was fitted to. Held-out runs are unseen only if no recording has been added or renamed since".into(),
            ),
        ];
        notes.iter().filter(|note| note.0).map(|note| format!("{path} {}.", note.1)).collect()
    }

    fn file_for(&self, scenario: &Scenario, engine: &str) -> Option<&ParamsFile> {
        let built_in = scenario.path.as_os_str() == &scenario.name[..];
        let fits = |file: &&ParamsFile| {
            built_in && file.engine == engine && file.scenarios.contains(&scenario.name)
        };
        self.files.iter().find(|file| matches!(self.source, ParamsSource::File(_)) || fits(file))
    }

    /// The values that an engine gets on a scenario, if it has only one row.
    pub fn values(&self, scenario: &Scenario, engine: &dyn Engine) -> Result<Values> {
        match self.file_for(scenario, engine.name()) {
            Some(file) => Ok(overridden(&file.values.0, &self.set)),
            None if self.source == ParamsSource::Nominal => Ok(self.set.clone()),
            None => Err(no_calibration(scenario, engine)),
        }
    }

    /// The rows that an engine gets in a study.
    pub fn candidates(&self, study: &Study, engine: &Arc<dyn Engine>) -> Result<Vec<Candidate>> {
        let scenario = &study.scenario;
        let nominal = matches!(self.source, ParamsSource::Nominal | ParamsSource::Both);
        let from_file = self.file_for(scenario, engine.name()).map(|file| Candidate {
            engine: engine.clone(),
            params: match &self.source {
                ParamsSource::File(path) if !file.is_fit() => {
                    Params::Other(path.file_name().unwrap_or_default().to_string_lossy().into())
                }
                _ => Params::Calibrated,
            },
            values: overridden(&file.values.0, &self.set),
            fitted_on_reference: study.was_seen_by(file),
        });
        if !nominal && from_file.is_none() {
            return Err(no_calibration(scenario, &**engine));
        }
        Ok(nominal
            .then(|| Candidate::nominal(engine.clone(), self.set.clone()))
            .into_iter()
            .chain(from_file)
            .collect())
    }

    /// Adds to results the corrections that their rows use, and the diagnoses that still apply.
    pub fn annotate(&self, results: &mut Results, scenarios: &[Scenario]) {
        results.notes.extend(self.notes());
        for (scenario, result) in scenarios.iter().zip(&results.scenarios) {
            let mut engines: Vec<&str> = Vec::new();
            for row in &result.rows {
                let Some(file) = self
                    .file_for(scenario, &row.engine)
                    .filter(|_| !engines.contains(&&row.engine[..]))
                else {
                    continue;
                };
                engines.push(&row.engine);
                for correction in
                    file.corrections.iter().filter(|correction| correction.scenario == result.name)
                {
                    if results
                        .corrections
                        .iter()
                        .all(|known| known.parameter != correction.parameter)
                    {
                        results.corrections.push(correction.clone());
                    }
                }
                let applies = |d: &&realgap_results::Diagnosis| {
                    (&d.scenario, &d.engine) == (&result.name, &row.engine)
                };
                results.diagnoses.extend(
                    file.diagnoses.iter().filter(applies).filter(|_| self.set.is_empty()).cloned(),
                );
            }
        }
    }
}

fn no_calibration(scenario: &Scenario, engine: &dyn Engine) -> Error {
    let (engine, scenario) = (engine.name(), scenario.path.display());
    Error::Input(format!(
        "there is no built-in calibration of {engine} for {scenario}; make one with `realgap calibrate {scenario} -e {engine}`"
    ))
}

/// A file that was fitted to other scenarios too may hold their parameters; any other unknown name
/// is a mistake.
fn checked(
    mut file: ParamsFile,
    scenarios: &[Scenario],
    registry: &Registry,
) -> Result<ParamsFile> {
    if file.scenarios.iter().any(|name| scenarios.iter().all(|scenario| scenario.name != *name)) {
        file.values.0.retain(|name, _| registry.find(name).is_some());
    }
    registry.check(&file.values.0).map(|()| file)
}
