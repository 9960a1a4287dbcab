//! A scenario together with its ground truth.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use realgap_model::{
    Binder, Channel, Error, Parameter, Quantity, Registry, Result, Timeline, Values, checksum,
};
use realgap_results::{Identity, Reference, ReferenceKind, Selection};
use realgap_scenarios::{Align, Formula, Library, ParamsFile, ReferenceFile, Scenario, Scoring};

use crate::channels::{ErrorFigure, ScoredChannel, add_joint_channels, describe, joint_channels};
use crate::checkpoints;
use crate::episode::{Condition, Episode, ids_overlap};
use crate::flight::Flights;
use crate::measured::Measured;
use crate::reading::read_runs;
use crate::repeats::{Repeats, share_grid};
use crate::segments::{Segment, segments};
use crate::split::divide;
use crate::start::bind_trials;

/// What a simulation is scored against.
#[derive(Clone)]
pub enum Truth {
    /// The mean of some runs, or checkpoint figures of it.
    Repeats(Repeats),
    /// Runs that are scored one by one, the shortest first so that batches end together.
    Trials(Vec<Episode>),
    /// A formula, and the times at which it is scored.
    ClosedForm(Formula, Episode),
    /// Nothing: the scenario is only simulated, and shown at the times of this empty episode.
    None(Episode),
}

/// A scenario with its ground truth.
#[derive(Clone)]
pub struct Study {
    /// The scenario.
    pub scenario: Scenario,
    /// Its ground truth.
    pub truth: Truth,
    /// A description of that.
    pub reference: Reference,
    /// What is scored: the tracks, and then the joints by quantity.
    pub channels: Vec<ScoredChannel>,
    /// The errors that sum up a simulation.
    pub figures: Vec<ErrorFigure>,
    /// What a reader should know of its recordings.
    pub notes: Vec<String>,
    pub(crate) rules: ReferenceFile,
    pub(crate) segments: Vec<Segment>,
    /// The different worlds of its episodes, and the number of each episode's.
    pub(crate) conditions: Vec<Condition>,
    pub(crate) condition_of: Vec<usize>,
    pub(crate) seed: u64,
    /// The flights that have been fitted, by the most frames that they may have.
    pub(crate) flights: Arc<Mutex<BTreeMap<usize, Flights>>>,
}

/// All of a scenario's runs, before any are selected.
#[derive(Default)]
struct Recorded {
    whole: Vec<Episode>,
    /// The same as they are fitted or held out.
    divided: Vec<Episode>,
    joints: Vec<(usize, Quantity)>,
    notes: Vec<String>,
    /// On runs that cannot be held out.
    split_note: Option<String>,
}

impl Recorded {
    /// Nothing if the scenario has no files, or its data set is not installed.
    fn read(scenario: &Scenario, rules: &ReferenceFile) -> Result<Self> {
        let paths = scenario.recordings()?;
        if paths.is_empty() {
            return Ok(Self::default());
        }
        let mut whole = read_runs(&paths, scenario, rules)?;
        let (joints, mut notes) = (joint_channels(&whole[0], scenario, rules)?, Vec::new());
        let mut registry = Registry::default();
        registry.extend(Study::parameters_of(scenario, &Values::new()));
        for run in &mut whole {
            registry
                .check(&run.condition.values)
                .map_err(|error| error.within(run.path.display()))?;
            add_joint_channels(run, &joints, scenario, rules)?;
            if rules.score == Scoring::Torque {
                run.channels.drain(..std::mem::take(&mut run.tracks).len());
            }
            if rules.has_trials() {
                let first = run.span[0].max(0.0) + rules.skip;
                let kept = run.within([first, run.span[1].min(first + scenario.duration)]);
                let cause = "a trial needs two samples in a row with every track, after `skip` and while its commands last";
                *run = kept.ok_or_else(|| Error::in_file(&run.path, cause))?;
            }
        }
        if !rules.has_trials() {
            notes = share_grid(&mut whole, rules, scenario.duration)?;
        }
        if scenario.program().is_none()
            && rules.score != Scoring::Torque
            && whole[0].log.as_ref().is_some_and(|log| log.has_commands)
        {
            notes.push(
                "The logs have commands, but without a [controller] the joints swing freely."
                    .into(),
            );
        }
        let (divided, split_note) = divide(&whole, rules)?;
        Ok(Self { whole, divided, joints, notes, split_note })
    }

    fn select(&self, selection: Selection) -> Vec<Episode> {
        let takes = |run: &&Episode| run.held_out == (selection == Selection::HeldOut);
        match selection {
            Selection::All => self.whole.clone(),
            _ => self.divided.iter().filter(takes).cloned().collect(),
        }
    }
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
            let has_onset =
                rules.files.is_some() && !rules.has_trials() && !scenario.tracks.is_empty();
            rules.align = if has_onset { align.unwrap_or(rules.align) } else { Align::None };
            let recorded = Recorded::read(scenario, &rules)?;
            let mut studies = [const { None }; N];
            for (slot, selection) in studies.iter_mut().zip(selections) {
                let (mut study, runs) = (
                    Self::without_truth(scenario, &rules, selection, seed),
                    recorded.select(selection),
                );
                match (&rules.files, &rules.checkpoints) {
                    (None, _) => {}
                    _ if !runs.is_empty() => study.take_runs(runs, &recorded),
                    _ if !recorded.whole.is_empty() => continue,
                    (_, Some(name)) if rules.hold_out.is_empty() && !rules.has_trials() => {
                        study.take_checkpoints(name, library)?
                    }
                    _ => return Err(scenario.source.not_installed()),
                }
                *slot = Some(study.finished());
            }
            Ok(studies)
        };
        load().map_err(|error| error.within(scenario.path.display()))
    }

    fn without_truth(
        scenario: &Scenario,
        rules: &ReferenceFile,
        selection: Selection,
        seed: u64,
    ) -> Self {
        let count = if rules.files.is_some() {
            0
        } else {
            (scenario.duration * rules.rate + 1e-6) as usize + 1
        };
        let times = Timeline::from_iter((0..count).map(|k| k as f64 / rules.rate));
        let empty = Episode::of_tracks(vec![
            Measured::of_poses(times, std::iter::empty());
            scenario.tracks.len()
        ]);
        let (channels, figures) = describe(&[], &[], scenario, rules);
        Self {
            scenario: scenario.clone(),
            truth: match rules.closed_form {
                Some(formula) => Truth::ClosedForm(formula, empty),
                None => Truth::None(empty),
            },
            reference: Reference {
                kind: rules.closed_form.map_or(ReferenceKind::None, |_| ReferenceKind::ClosedForm),
                trials: rules.has_trials(),
                window_s: (rules.score == Scoring::Windows).then_some(rules.window),
                by_torque: rules.score == Scoring::Torque,
                selection,
                runs: 0,
                align: if rules.align == Align::Onset { "onset" } else { "none" }.into(),
                rate_hz: rules.rate,
                checksum: None,
                credit: scenario.source.dataset.as_ref().map(|set| set.credit.clone()),
                install: scenario.source.install_command(),
                identity: Identity::default(),
            },
            rules: rules.clone(),
            notes: Vec::new(),
            segments: Vec::new(),
            conditions: Vec::new(),
            condition_of: Vec::new(),
            channels,
            figures,
            seed,
            flights: Arc::default(),
        }
    }

    fn take_checkpoints(&mut self, name: &str, library: &Library) -> Result<()> {
        let Reference { align, selection, .. } = &self.reference;
        let (figures, runs) = checkpoints::load(name, &self.scenario, library, align, *selection)?;
        self.truth = Truth::Repeats(figures);
        (self.reference.kind, self.reference.runs) = (ReferenceKind::Checkpoints, runs);
        self.reference.rate_hz = checkpoints::RATE;
        Ok(())
    }

    fn take_runs(&mut self, mut runs: Vec<Episode>, recorded: &Recorded) {
        (self.channels, self.figures) =
            describe(&recorded.joints, &runs, &self.scenario, &self.rules);
        (self.reference.kind, self.reference.runs) = (ReferenceKind::Recordings, runs.len());
        // One checksum for all: that of the list ["first", "second"] of theirs.
        let quoted = Vec::from_iter(runs.iter().map(|run| format!("\"{}\"", run.checksum)));
        self.reference.checksum = Some(checksum::of_bytes(format!("[{}]", quoted.join(", "))));
        let is_split =
            self.reference.selection != Selection::All || !self.rules.fitted_runs.is_empty();
        self.notes = recorded
            .notes
            .iter()
            .chain(recorded.split_note.iter().filter(|_| is_split))
            .cloned()
            .collect();
        self.truth = if self.reference.trials {
            runs.sort_by_key(|run| run.channels[0].len());
            self.reference.rate_hz = runs.iter().map(|run| run.rate_hz).fold(0.0, f64::max);
            Truth::Trials(runs)
        } else {
            Truth::Repeats(Repeats::new(runs))
        };
    }

    /// With all that follows from its episodes.
    pub(crate) fn finished(mut self) -> Self {
        self.flights = Arc::default();
        self.segments = segments(self.episodes(), &self.rules);
        let (mut conditions, mut condition_of) = (Vec::<Condition>::new(), Vec::new());
        for Episode { condition, .. } in self.episodes() {
            let known = conditions.iter().position(|own| own == condition);
            condition_of.push(known.unwrap_or(conditions.len()));
            conditions.extend(known.is_none().then(|| condition.clone()));
        }
        (self.conditions, self.condition_of) = (conditions, condition_of);

        let (rules, tracks) = (&self.rules, self.scenario.tracks.iter());
        let onset = (rules.align == Align::Onset).then_some(rules.onset_distance);
        let bodies = Vec::from_iter(tracks.map(|track| (&track.name, &track.recorded)));
        let joint = |own: &ScoredChannel| match own.channel {
            Channel::Joint(joint, quantity) => {
                Some((&self.scenario.joints()[joint].name, quantity, rules.metric))
            }
            Channel::Pose(_) => None,
        };
        let times =
            Vec::from_iter(self.episodes().iter().map(|own| (own.span, own.channels[0].len())));
        self.reference.identity = (Identity::default()
            .with("the read options", &(&rules.read, &rules.map)))
        .with("the tracked bodies", &bodies)
        .with("the scored joints", &Vec::from_iter(self.channels.iter().filter_map(joint)))
        .with("the alignment", &(onset, rules.rest, self.scenario.clock_origin))
        .with(
            "the way of scoring",
            &(rules.score, self.reference.window_s, rules.start_at_rest, rules.smoothing),
        )
        .with("the sample times", &times);
        self
    }

    /// What is simulated, each on its own: every trial, or else one episode.
    pub fn episodes(&self) -> &[Episode] {
        match &self.truth {
            Truth::Trials(trials) => trials,
            Truth::Repeats(Repeats { mean: only, .. })
            | Truth::ClosedForm(_, only)
            | Truth::None(only) => std::slice::from_ref(only),
        }
    }

    /// The recorded runs. Empty if there are none, or only checkpoint figures of them.
    pub fn runs(&self) -> &[Episode] {
        match &self.truth {
            Truth::Trials(runs) | Truth::Repeats(Repeats { runs, .. }) => runs,
            Truth::ClosedForm(..) | Truth::None(_) => &[],
        }
    }

    /// The runs and their mean, if they are repeats.
    pub fn repeats(&self) -> Option<&Repeats> {
        if let Truth::Repeats(repeats) = &self.truth { Some(repeats) } else { None }
    }

    /// The names of the parameters of which some episode has a value of its own.
    pub fn episode_parameters(&self) -> impl Iterator<Item = &String> {
        self.conditions.iter().flat_map(|own| own.values.keys())
    }

    /// Whether a file's values were, or may have been, fitted to any run that this scores against.
    pub fn was_seen_by(&self, file: &ParamsFile) -> bool {
        self.runs()
            .iter()
            .map(Episode::id)
            .any(|id| file.fit_runs.iter().any(|own| ids_overlap(own, &id)))
            || (file.scenarios.contains(&self.scenario.name)
                && self.reference.selection != Selection::HeldOut)
    }

    /// Refuses a study that has only checkpoint figures, a formula or nothing to go by.
    pub fn require_recordings(&self) -> Result<()> {
        let error = match self.reference.kind {
            ReferenceKind::Recordings => return Ok(()),
            ReferenceKind::Checkpoints => self.scenario.source.not_installed(),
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
        if !scenario.tracks.is_empty()
            && scenario.reference.as_ref().is_some_and(ReferenceFile::has_trials)
        {
            bind_trials(&mut binder);
        }
        [scenario.parameters(chosen), binder.into_declared()].concat()
    }

    /// All that its scores depend on, besides the engine and the values.
    pub fn identity(&self) -> Identity {
        let Reference { kind, checksum, selection, identity, .. } = &self.reference;
        let of_runs = identity.clone().with("the recordings", &(kind, checksum, selection));
        let parts = self.scenario.fingerprints();
        parts.iter().fold(of_runs, |identity, (name, own)| identity.with(*name, own))
    }
}
