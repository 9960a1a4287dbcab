//! A scenario together with its ground truth.

use std::collections::BTreeMap;

use realgap_model::{Binder, Error, Parameter, Result, Values};
use realgap_results::{Identity, Reference, ReferenceKind};
use realgap_scenarios::{Align, Experiment, Law, Library, ReferenceFile, ReferenceMode, Scenario};

use crate::checkpoints;
use crate::recordings::{Run, Source, joint_checksum};
use crate::repeats::{Repeats, align_runs};
use crate::split::{Selection, keep_fitted_runs_in};
use crate::trials::{Trial, bind_start_frames};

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
    /// Which of its runs it scores against.
    pub selection: Selection,
    /// The start of the SHA-256 of each of those runs.
    pub run_ids: Vec<String>,
    /// What a reader should know of its recordings.
    pub notes: Vec<String>,
    pub(crate) rules: ReferenceFile,
    pub(crate) source: Source,
    /// For each track, the recorded samples that were not used, by reason.
    pub(crate) left_out: Vec<BTreeMap<String, usize>>,
    pub(crate) seed: u64,
}

impl Study {
    /// Loads a scenario's ground truth. `align` overrides the scenario's own, and `seed` decides
    /// the perturbed starts.
    pub fn load(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        selection: Selection,
        seed: u64,
    ) -> Result<Self> {
        let [study] = Self::load_each(scenario, library, align, [selection], seed)?;
        study.ok_or_else(|| {
            let cause = format!(
                "it has no {} run; add recordings, or see `hold_out` in [reference]",
                selection.name()
            );
            Error::in_file(&scenario.path, cause)
        })
    }

    /// Loads the held-out runs, or every run if none is held out.
    pub fn load_held_out(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        seed: u64,
    ) -> Result<Self> {
        let [held_out] = Self::load_each(scenario, library, align, [Selection::HeldOut], seed)?;
        held_out.map_or_else(|| Self::load(scenario, library, align, Selection::All, seed), Ok)
    }

    /// One study for each selection that has any run, from one reading of the files.
    pub fn load_each<const N: usize>(
        scenario: &Scenario,
        library: &Library,
        align: Option<Align>,
        selections: [Selection; N],
        seed: u64,
    ) -> Result<[Option<Self>; N]> {
        let load = || {
            let mut rules = scenario.reference.clone().unwrap_or_default();
            let averaged = rules.files.is_some() && rules.kind == ReferenceMode::Repeats;
            rules.align = if averaged { align.unwrap_or(rules.align) } else { Align::None };
            let source = Source::of(scenario, &rules, library)?;
            let paths = rules.files.as_ref().map_or(Ok(Vec::new()), |files| source.find(files))?;
            let mut runs = source.runs(&paths, scenario, &rules)?;
            let moved = keep_fitted_runs_in(&mut runs, &rules);
            let mut studies = [const { None }; N];
            for (slot, selection) in studies.iter_mut().zip(selections) {
                let mut study = Self::without_truth(scenario, &rules, &source, selection, seed);
                match (&rules.files, &rules.checkpoints) {
                    (None, _) => {}
                    _ if runs.iter().any(|run| selection.takes(run)) => study.take_runs(&runs)?,
                    _ if !paths.is_empty() => continue,
                    (_, Some(name)) if rules.hold_out.is_empty() => {
                        study.take_checkpoints(name, library)?
                    }
                    _ => return Err(source.not_installed()),
                }
                let is_split = selection != Selection::All || !rules.fitted_runs.is_empty();
                study.notes.extend(moved.clone().filter(|_| is_split));
                study.reference.identity = study.rules_of_scoring();
                *slot = Some(study);
            }
            Ok(studies)
        };
        load().map_err(|error| error.within(scenario.path.display()))
    }

    /// What decides the right answer, besides the content of the runs.
    fn rules_of_scoring(&self) -> Identity {
        let (rules, tracks) = (&self.rules, self.scenario.tracks.iter());
        let onset = (rules.align == Align::Onset).then_some(rules.onset_distance);
        let bodies = Vec::from_iter(tracks.map(|track| (&track.name, &track.recorded)));
        let times = Vec::from_iter((0..self.recorded().len().max(1)).map(|case| self.times(case)));
        (Identity::default().with("the read options", &rules.read))
            .with("the tracked bodies", &bodies)
            .with("the alignment", &(onset, rules.rest, self.scenario.clock_origin))
            .with("the sample times", &times)
    }

    fn without_truth(
        scenario: &Scenario,
        rules: &ReferenceFile,
        source: &Source,
        selection: Selection,
        seed: u64,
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
                identity: Identity::default(),
            },
            has_orientation: vec![true; scenario.tracks.len()],
            rules: rules.clone(),
            source: source.clone(),
            left_out: vec![BTreeMap::new(); scenario.tracks.len()],
            selection,
            run_ids: Vec::new(),
            notes: Vec::new(),
            seed,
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

    fn take_runs(&mut self, all: &[Run]) -> Result<()> {
        let selection = self.selection;
        let runs: Vec<_> = all.iter().filter(|run| selection.takes(run)).collect();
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
            self.reference.rate_hz = runs.iter().map(|run| run.rate_hz).fold(0.0, f64::max);
            Truth::Trials(trials)
        } else {
            let (times, sampled) = align_runs(
                all,
                &self.rules,
                self.rules.align,
                self.scenario.duration,
                &mut self.notes,
            )?;
            let kept = sampled.into_iter().zip(all).filter(|(_, run)| selection.takes(run));
            Truth::Repeats(Repeats::new(times, kept.map(|(sampled, _)| sampled).collect()))
        };
        (self.reference.kind, self.reference.runs) = (ReferenceKind::Recordings, runs.len());
        self.reference.checksum = Some(joint_checksum(&runs));
        self.run_ids = runs.iter().map(|run| run.id()).collect();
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
            experiment.sample_interval = 1.0 / self.reference.rate_hz;
        }
        experiment
    }

    /// All that its scores depend on, besides the engine and the values.
    pub fn identity(&self) -> Identity {
        let Reference { kind, checksum, selection, identity, .. } = &self.reference;
        let of_runs = identity.clone().with("the recordings", &(kind, checksum, selection));
        let parts = self.scenario.fingerprints();
        parts.iter().fold(of_runs, |identity, (name, own)| identity.with(*name, own))
    }
}
