//! A scenario together with its ground truth.

use std::collections::BTreeMap;

use realgap_model::{Binder, Error, Parameter, Result, Values};
use realgap_results::{Reference, ReferenceKind};
use realgap_scenarios::{Align, Experiment, Law, Library, ReferenceFile, ReferenceMode, Scenario};

use crate::recordings::{Run, Source, checksum};
use crate::repeats::{Repeats, align_runs};
use crate::trials::{Trial, bind_start_frames};
use crate::{checkpoints, resamples};

/// Which runs are scored against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// What a simulation is scored against.
pub enum Truth {
    /// The mean of some runs, or checkpoint figures of it.
    Repeats(Repeats),
    /// Runs that are scored one by one, the shortest first so that batches end together.
    Trials(Vec<Trial>),
    /// A formula.
    ClosedForm(Law),
    /// Nothing: the scenario is only simulated.
    None,
}

/// A scenario with its ground truth.
pub struct Study {
    /// The scenario.
    pub scenario: Scenario,
    /// Its ground truth.
    pub truth: Truth,
    /// A description of that.
    pub reference: Reference,
    /// For each track, whether its orientation was recorded.
    pub has_orientation: Vec<bool>,
    pub(crate) rules: ReferenceFile,
    pub(crate) source: Source,
    /// For each track, the recorded samples that were not used, by reason.
    pub(crate) left_out: Vec<BTreeMap<String, usize>>,
    /// Each run's weight in each resample.
    pub(crate) draws: Vec<Vec<f64>>,
    pub(crate) rate_hz: f64,
}

impl Study {
    /// Loads a scenario's ground truth. `align` overrides the scenario's own, and `seed` decides
    /// the resampling.
    pub fn load(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        selection: Selection,
        seed: u64,
    ) -> Result<Self> {
        Self::load_each(scenario, library, align, [selection], seed)
            .map(|mut studies| studies.remove(0))
    }

    /// One study for each selection, from one reading of the files.
    pub fn load_each(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        selections: impl IntoIterator<Item = Selection>,
        seed: u64,
    ) -> Result<Vec<Self>> {
        let load = || {
            let mut rules = scenario.reference.clone().unwrap_or_default();
            let averaged = rules.files.is_some() && rules.kind == ReferenceMode::Repeats;
            rules.align = if averaged { align.unwrap_or(rules.align) } else { Align::None };
            let source = Source::of(scenario, &rules, library)?;
            let paths = rules.files.as_ref().map_or(Ok(Vec::new()), |files| source.find(files))?;
            let runs = source.runs(&paths, scenario, &rules)?;
            let with_truth = |selection| {
                let mut study = Self::without_truth(scenario, &rules, &source, selection);
                match (&rules.files, &rules.checkpoints) {
                    (None, _) => {}
                    _ if !paths.is_empty() => study.take_runs(&runs, selection, seed)?,
                    (_, Some(name)) => study.take_checkpoints(name, library)?,
                    _ => return Err(source.not_installed()),
                }
                Ok(study)
            };
            selections.into_iter().map(with_truth).collect::<Result<Vec<_>>>()
        };
        load().map_err(|error| error.within(scenario.path.display()))
    }

    fn without_truth(
        scenario: &Scenario,
        rules: &ReferenceFile,
        source: &Source,
        selection: Selection,
    ) -> Self {
        Self {
            scenario: scenario.clone(),
            truth: rules.closed_form.map_or(Truth::None, Truth::ClosedForm),
            reference: Reference {
                kind: rules.closed_form.map_or(ReferenceKind::None, |_| ReferenceKind::ClosedForm),
                trials: rules.kind == ReferenceMode::Trials,
                selection: selection.name().into(),
                runs: 0,
                align: if rules.align == Align::Onset { "onset" } else { "none" }.into(),
                rate_hz: rules.rate,
                checksum: None,
                credit: source.dataset.as_ref().map(|set| set.credit.clone()),
                install: source.install_command(),
            },
            has_orientation: vec![true; scenario.tracks.len()],
            rules: rules.clone(),
            source: source.clone(),
            left_out: vec![BTreeMap::new(); scenario.tracks.len()],
            draws: Vec::new(),
            rate_hz: 0.0,
        }
    }

    fn take_checkpoints(&mut self, name: &str, library: &Library) -> Result<()> {
        let Reference { align, selection, .. } = &self.reference;
        let (figures, runs) = checkpoints::load(name, &self.scenario, library, align, selection)?;
        self.truth = Truth::Repeats(figures);
        (self.reference.kind, self.reference.runs) = (ReferenceKind::Checkpoints, runs);
        self.reference.rate_hz = checkpoints::RATE;
        Ok(())
    }

    fn take_runs(&mut self, all: &[Run], selection: Selection, seed: u64) -> Result<()> {
        let selected = |run: &Run| {
            selection == Selection::All || run.held_out == (selection == Selection::HeldOut)
        };
        let runs: Vec<_> = all.iter().filter(|run| selected(run)).collect();
        if runs.is_empty() {
            let (name, count, every) = (selection.name(), all.len(), self.rules.hold_out_every);
            return Err(Error::Input(format!(
                "it has no {name} run: there are {count}, and one in {every} is held out"
            )));
        }
        for (track, body) in runs.iter().flat_map(|run| run.bodies.iter().enumerate()) {
            self.has_orientation[track] &= body.trajectory.has_orientation;
            for (reason, samples) in &body.left_out {
                *self.left_out[track].entry(reason.clone()).or_default() += samples;
            }
        }
        self.truth = if self.reference.trials {
            let trials = runs.iter().map(|run| Trial::new(run, self.scenario.duration));
            let mut trials: Vec<_> = trials.collect::<Result<_>>()?;
            trials.sort_by_key(|trial| trial.times.len());
            self.rate_hz = runs[0].rate_hz;
            self.reference.rate_hz = self.rate_hz;
            Truth::Trials(trials)
        } else {
            let (times, sampled) =
                align_runs(all, &self.rules, self.rules.align, self.scenario.duration)?;
            let kept = sampled.into_iter().zip(all).filter(|(_, run)| selected(run));
            Truth::Repeats(Repeats::new(times, kept.map(|(sampled, _)| sampled).collect()))
        };
        (self.reference.kind, self.reference.runs) = (ReferenceKind::Recordings, runs.len());
        self.reference.checksum = Some(checksum(&runs));
        self.draws = resamples(runs.len(), seed);
        Ok(())
    }

    /// Refuses a study that has only checkpoint figures, a formula or nothing to go by.
    pub fn require_recordings(&self) -> Result<()> {
        let error = match self.reference.kind {
            ReferenceKind::Recordings => return Ok(()),
            ReferenceKind::Checkpoints => self.source.not_installed(),
            _ => Error::Input("it has no recordings".into()),
        };
        Err(error.within(self.scenario.path.display()))
    }

    /// Its parameters, each with the value that it has under `chosen` as its default.
    pub fn parameters(&self, chosen: &Values) -> Vec<Parameter> {
        Self::parameters_of(&self.scenario, chosen)
    }

    /// The same for a scenario whose ground truth has not been loaded.
    pub fn parameters_of(scenario: &Scenario, chosen: &Values) -> Vec<Parameter> {
        let values = scenario.values_with(chosen);
        let mut binder = Binder::new(&values);
        if scenario.reference.as_ref().is_some_and(|rules| rules.kind == ReferenceMode::Trials) {
            bind_start_frames(&mut binder);
        }
        [scenario.parameters(chosen), binder.into_declared()].concat()
    }

    /// The experiment with these checked values, recording as often as the ground truth needs.
    pub fn experiment(&self, chosen: &Values) -> Experiment {
        let mut experiment = self.scenario.experiment(chosen);
        if self.reference.trials {
            experiment.sample_interval = 1.0 / self.rate_hz;
        }
        experiment
    }

    /// A hash of the scenario and its ground truth.
    pub fn fingerprint(&self) -> String {
        crate::fingerprint(&(&self.scenario, &self.reference))
    }
}
