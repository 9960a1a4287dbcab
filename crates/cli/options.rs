//! Arguments that several commands share.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};

use realgap::engines::{Catalogue, Engine, command_engine};
use realgap::gap::{Candidate, Chosen, ParamsSource, Selection, Study, hold_out};
use realgap::model::{Error, Result, Value, Values, require};
use realgap::recordings::ColumnMap;
use realgap::scenarios::{Align, Library, Scenario, Scoring};

/// The name that stands for other simulators' recorded runs.
pub const PUBLISHED: &str = "published";

pub fn name_and_text(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("it needs a name, `=` and a value")?;
    Ok((name.trim().into(), value.into()))
}

#[derive(Args)]
pub struct Workers {
    /// Register a simulator of your own as an engine (in the variable, separated by `;`)
    #[arg(long, value_name = "NAME=COMMAND", env = "REALGAP_WORKERS", value_delimiter = ';', value_parser = name_and_text)]
    worker: Vec<(String, String)>,
}

impl Workers {
    pub fn catalogue(&self) -> Result<Catalogue> {
        let mut catalogue = Catalogue::default();
        self.worker
            .iter()
            .try_for_each(|(name, command)| catalogue.add(command_engine(name, command)?))?;
        Ok(catalogue)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum AlignWord {
    /// Match the moments at which the first tracked body leaves rest
    Onset,
    /// Take the clocks as they are
    None,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ScoreWord {
    /// Simulate each episode from its first state to its end
    OpenLoop,
    /// Restart from the measured state in every window
    Windows,
    /// Compare the measured effort with the one that the measured motion needs
    Torque,
}

impl From<ScoreWord> for Scoring {
    fn from(word: ScoreWord) -> Self {
        [Self::OpenLoop, Self::Windows, Self::Torque][word as usize]
    }
}

#[derive(Args)]
pub struct Mappings {
    /// Say what a log's column is: JOINT.FIELD=COLUMN[,unit=deg][,sign=-1][,scale=X][,offset=X], or time=COLUMN. For all joints: '*.position=q{1}'
    #[arg(long, value_name = "KEY=COLUMN")]
    map: Vec<ColumnMap>,
}

impl Mappings {
    pub fn joined(&self) -> ColumnMap {
        let mut all = ColumnMap::default();
        self.map.iter().for_each(|own| all.extend(own.clone()));
        all
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Runs {
    All,
    Fit,
    HeldOut,
}

impl From<Runs> for Selection {
    fn from(runs: Runs) -> Self {
        Selection::ALL[runs as usize]
    }
}

/// What to simulate, and with which values.
#[derive(Args)]
pub struct Setup {
    /// An engine; repeat it or use commas for several (see `realgap list engines`)
    #[arg(short, long = "engine", value_name = "ENGINE", value_delimiter = ',')]
    engines: Vec<String>,
    /// Set a parameter (see `realgap list parameters`)
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_text)]
    set: Vec<(String, String)>,
    /// Where values come from: `nominal`, `calibrated` or a params.toml
    #[arg(long, value_name = "FILE")]
    params: Option<String>,
    /// How clocks are matched [default: as the scenario says]
    #[arg(long)]
    align: Option<AlignWord>,
    /// How episodes are scored [default: as the scenario says]
    #[arg(long)]
    score: Option<ScoreWord>,
    /// Score in windows of this length
    #[arg(long, value_name = "SECONDS")]
    window: Option<f64>,
    #[command(flatten)]
    mappings: Mappings,
    /// Hold out a scenario, recordings (a stem, file or glob), a value (kp=400) or a time ('time>60%'), in place of the usual split
    #[arg(long, value_name = "NAME")]
    hold_out: Vec<String>,
    /// Use this robot description in place of the scenario's
    #[arg(long, value_name = "FILE", visible_alias = "urdf")]
    model: Option<PathBuf>,
    /// Score against this recording, or a folder or glob of them, in place of the scenario's own; repeat it for more
    #[arg(long, value_name = "FILE")]
    recording: Vec<PathBuf>,
    /// The seed of all that is random
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    #[command(flatten)]
    workers: Workers,
}

/// A setup whose names have all been checked.
pub struct Checked {
    pub scenarios: Vec<Scenario>,
    pub engines: Vec<Arc<dyn Engine>>,
    /// The names given that start with `published`.
    pub published: Vec<String>,
    pub set: Values,
    pub chosen: Chosen,
    pub align: Option<Align>,
    names_held_out: bool,
}

fn distinct(names: &[impl AsRef<str>]) -> Vec<&str> {
    let mut seen = std::collections::BTreeSet::new();
    names.iter().map(AsRef::as_ref).filter(|name| seen.insert(*name)).collect()
}

impl Setup {
    pub fn names_params(&self) -> bool {
        self.params.is_some()
    }

    fn override_rules(&self, scenario: &mut Scenario) -> Result<()> {
        if !self.recording.is_empty() {
            scenario.use_recordings(&self.recording)?;
        }
        let score = self.score.map(Scoring::from).or(self.window.map(|_| Scoring::Windows));
        require(
            self.window.is_none() || score == Some(Scoring::Windows),
            "--window goes only with --score windows",
        )?;
        let Some(rules) = &mut scenario.reference else {
            return require(
                score.is_none(),
                "it has no recordings to score in windows or by torque",
            );
        };
        rules.score = score.unwrap_or(rules.score);
        rules.window = self.window.unwrap_or(rules.window);
        rules.map.extend(self.mappings.joined());
        rules.check()
    }

    /// `engines` and `params` are the command's defaults.
    pub fn check(
        &self,
        scenarios: &[String],
        engines: &[&str],
        params: ParamsSource,
        library: &Library,
    ) -> Result<Checked> {
        let catalogue = self.workers.catalogue()?;
        let names =
            if self.engines.is_empty() { engines.to_vec() } else { distinct(&self.engines) };
        let (published, live): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| name.split(':').next() == Some(PUBLISHED));
        let known = || catalogue.iter().map(|engine| engine.name()).chain([PUBLISHED]);
        let find =
            |name: &str| catalogue.get(name).map_err(|_| Error::unknown("engine", name, known()));
        let engines: Vec<_> = live.into_iter().map(find).collect::<Result<_>>()?;
        let load = |name: &str| library.scenario(name, self.model.as_deref());
        let mut scenarios: Vec<_> =
            distinct(scenarios).into_iter().map(load).collect::<Result<_>>()?;
        // Many models are called scene.xml, so several go by their folders too.
        let is_alone = scenarios.len() == 1;
        require(is_alone || self.recording.is_empty(), "--recording goes with one scenario")?;
        for probe in scenarios.iter_mut().filter(|own| own.is_probe && !is_alone) {
            if let Some(folder) = probe.folder().file_name() {
                probe.name = format!("{}-{}", folder.display(), probe.name);
            }
        }
        if distinct(&Vec::from_iter(scenarios.iter().map(|scenario| &scenario.name))).len()
            < scenarios.len()
        {
            return Err(Error::Input(
                "two scenarios have the same name; give one a `name` of its own".into(),
            ));
        }
        scenarios.iter_mut().try_for_each(|own| {
            self.override_rules(own).map_err(|error| error.within(own.path.display()))
        })?;
        hold_out(&mut scenarios, &self.hold_out)?;
        engines.iter().try_for_each(|engine| engine.version().map(drop))?;
        let set: Values =
            self.set.iter().map(|(name, text)| (name.clone(), Value::parse(text))).collect();
        let params = self.params.as_deref().map_or(params, ParamsSource::from);
        let chosen = Chosen::new(params, set.clone(), &scenarios, &engines, library)?;

        for scenario in &mut scenarios {
            let fitted =
                chosen.fits(scenario, &engines).flat_map(|file| file.fit_runs.clone()).collect();
            if let Some(rules) = &mut scenario.reference {
                rules.fitted_runs = fitted;
            }
        }
        Ok(Checked {
            chosen,
            names_held_out: !self.hold_out.is_empty(),
            published: published.into_iter().map(String::from).collect(),
            align: self.align.map(|word| [Align::Onset, Align::None][word as usize]),
            scenarios,
            engines,
            set,
        })
    }
}

impl Checked {
    /// Unless `runs` says otherwise, a scenario with a fitted row is scored on its held-out runs.
    pub fn studies(&self, library: &Library, runs: Option<Runs>, seed: u64) -> Result<Vec<Study>> {
        let load = |scenario: &Scenario| {
            let has_fit = self.chosen.fits(scenario, &self.engines).next().is_some();
            match runs {
                None if has_fit || self.names_held_out => {
                    Study::load_held_out(scenario, library, self.align, seed)
                }
                _ => Study::load(
                    scenario,
                    library,
                    self.align,
                    runs.map_or(Selection::All, Into::into),
                    seed,
                ),
            }
        };
        self.scenarios.iter().map(load).collect()
    }

    /// Each study with each of its candidates.
    pub fn lines<'a>(&self, studies: &'a [Study]) -> Result<Vec<(&'a Study, Candidate)>> {
        let mut lines = Vec::new();
        for study in studies {
            for engine in &self.engines {
                let candidates = self.chosen.candidates(study, engine)?;
                lines.extend(candidates.into_iter().map(|candidate| (study, candidate)));
            }
        }
        Ok(lines)
    }

    pub fn refuse_published(&self) -> Result<()> {
        let refusal =
            Error::Input("`published` stands for recorded runs, which have no parameters".into());
        if self.published.is_empty() { Ok(()) } else { Err(refusal) }
    }
}
