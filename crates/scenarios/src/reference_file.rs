//! The layout of a scenario's `[reference]` table.

use std::collections::BTreeMap;

use realgap_model::{Quantity, Result, require};
use realgap_recordings::{ColumnMap, ReadOptions};
use realgap_results::Metric;
use serde::{Deserialize, Serialize};

use crate::selector::Selector;
use crate::toml_input::{FlatValues, flattened};

/// A motion with a known answer. It applies to the first tracked body; all others stay still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Formula {
    /// A block on a plane, launched along its slope or on the level, under Coulomb friction.
    Slide,
    /// A sphere or a cylinder launched without spin along a level plane, which slips and then rolls.
    Roll,
    /// A sphere dropped on a level plane.
    Bounce,
    /// A body on one frictionless hinge, let go from rest.
    Pendulum,
    /// A body in free flight.
    Spin,
    /// A flat box that a smooth rod pushes slowly.
    Push,
    /// Nothing moves.
    Rest,
}

/// How the recordings of a scenario relate to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceMode {
    /// They repeat one protocol, and are averaged.
    #[default]
    Repeats,
    /// Each starts from its own measured state, and is scored alone.
    Trials,
}

/// How the clocks of recordings and simulations are matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Align {
    /// By when the first tracked body leaves its rest pose.
    #[default]
    Onset,
    /// They are taken as they are.
    None,
}

/// The `[reference]` table: the ground truth of a scenario.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ReferenceFile {
    /// A formula, in place of recordings.
    pub closed_form: Option<Formula>,
    /// Repeats or trials. By default trials if the runs have commands of their own or no body is
    /// tracked, and else repeats.
    pub kind: Option<ReferenceMode>,
    /// How trials are simulated.
    pub score: Scoring,
    /// The length of a window, in s.
    pub window: f64,
    /// The quantities of the joints that are scored. By default none if a body is tracked, and
    /// else all that the first file has.
    pub joints: Option<Vec<Quantity>>,
    /// The figure of the first of those by which rows are ranked, if no body is tracked.
    pub metric: Metric,
    /// How much of the start of each trial is left out, in s.
    pub skip: f64,
    /// Whether each trial starts at rest, whatever velocity was measured.
    pub start_at_rest: bool,
    /// A velocity or an acceleration that was not logged is fitted to the samples within this many s.
    pub smoothing: f64,
    /// A glob of joint logs, one for each of `files` and in the same order.
    pub logs: Option<String>,
    /// What the logs' columns are.
    pub map: ColumnMap,
    /// The parameters whose value each trial has in its file.
    #[serde(deserialize_with = "flattened")]
    pub values: BTreeMap<String, ValueSource>,
    /// Runs that differ from the others.
    #[serde(rename = "group")]
    pub groups: Vec<Group>,
    /// The public data set that the files are in; without one they are beside the scenario.
    pub dataset: Option<String>,
    /// A glob of the recordings.
    pub files: Option<String>,
    /// Runs to leave out, by stem, file name or glob. They still count when runs are split.
    pub exclude: Vec<String>,
    /// How to read them.
    pub read: ReadOptions,
    /// In file-name order, every n-th run is held out from fitting.
    pub hold_out_every: usize,
    /// The runs to hold out in place of every n-th.
    pub hold_out: Vec<Selector>,
    /// The checksums of runs that the values in use were fitted to. These are never held out.
    #[serde(skip)]
    pub fitted_runs: Vec<String>,
    /// The default alignment of repeats.
    pub align: Align,
    /// Samples a second at which repeats and closed forms are scored.
    pub rate: f64,
    /// How many samples follow the onset; by default as many as all runs have.
    pub samples: Option<usize>,
    /// When a recording is at rest, in s from its start.
    pub rest: [f64; 2],
    /// How far from rest the onset is, in m.
    pub onset_distance: f64,
    /// A name for the recordings' world frame, if it is not shared with other scenarios.
    pub frame: Option<String>,
    /// The built-in checkpoint figures to use while the data set is not installed.
    pub checkpoints: Option<String>,
    /// Other simulators' recorded runs of this scenario.
    pub published: Vec<PublishedRun>,
}

impl Default for ReferenceFile {
    fn default() -> Self {
        Self {
            closed_form: None,
            kind: None,
            score: Scoring::OpenLoop,
            window: 0.5,
            joints: None,
            metric: Metric::Rms,
            skip: 0.0,
            smoothing: 0.01,
            start_at_rest: false,
            logs: None,
            map: ColumnMap::default(),
            values: BTreeMap::new(),
            groups: Vec::new(),
            dataset: None,
            files: None,
            exclude: Vec::new(),
            read: ReadOptions::default(),
            hold_out_every: 2,
            hold_out: Vec::new(),
            fitted_runs: Vec::new(),
            align: Align::Onset,
            rate: 20.0,
            samples: None,
            rest: [0.0; 2],
            onset_distance: 0.02,
            frame: None,
            checkpoints: None,
            published: Vec::new(),
        }
    }
}

/// A simulator's recorded run: a table without a header, with a row for each scored sample, and in
/// it x, y, z and a quaternion for each body in turn.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedRun {
    /// The simulator.
    pub name: String,
    /// Its file, found as the recordings are.
    pub file: String,
    /// The bodies in it, by the names of their tracks.
    pub bodies: Vec<String>,
    /// Whether quaternions are w, x, y, z, and not x, y, z, w.
    #[serde(default)]
    pub w_first: bool,
}

/// How an episode is simulated for scoring.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scoring {
    /// From its first state to its end.
    #[default]
    OpenLoop,
    /// In short windows, each from the state that was measured at its start.
    Windows,
    /// Not at all: the effort that its measured motion needs is compared with the measured effort.
    Torque,
}

/// Where in its file an episode has its own value of a parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueSource {
    /// A constant of the file, or a column that never changes.
    pub from: String,
    /// The parameter is this many times that. By default 1.
    pub scale: Option<f64>,
}

/// Some runs that differ from the others, such as those of one day.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    /// Which runs.
    pub runs: Vec<Selector>,
    /// A name for their world frame, which then has parameters of its own.
    pub frame: Option<String>,
    /// Their own values of parameters.
    #[serde(default)]
    pub parameters: FlatValues,
}

impl ReferenceFile {
    /// Whether each run is simulated on its own.
    pub fn has_trials(&self) -> bool {
        self.kind == Some(ReferenceMode::Trials) || self.score != Scoring::OpenLoop
    }

    /// Refuses keys that contradict each other, and numbers out of their range.
    pub fn check(&self) -> Result<()> {
        let [from, until] = self.rest;
        let is_split_by_time = |own: &Selector| matches!(own, Selector::After(_));
        let time_splits = self.hold_out.iter().filter(|own| is_split_by_time(own)).count();
        let has_own_values = !self.values.is_empty() || !self.groups.is_empty();
        let checks = [
            (
                self.closed_form.is_some() != self.files.is_some(),
                "needs either `files` or `closed_form`",
            ),
            (
                self.files.is_some() || !self.has_trials(),
                "needs `files` for trials, windows or torque",
            ),
            (self.rate > 0.0 && self.rate <= 1e4, "rate must be above 0 and at most 10000 Hz"),
            (self.hold_out_every >= 2, "hold_out_every must be at least 2"),
            (self.samples != Some(0), "samples must be at least 1"),
            (0.0 <= from && from <= until, "rest must be two times from 0, the earlier first"),
            (self.onset_distance > 0.0, "onset_distance must be positive"),
            (self.window > 0.0 && self.window.is_finite(), "window must be positive"),
            (self.skip >= 0.0, "skip must not be negative"),
            ((0.0..=1.0).contains(&self.smoothing), "smoothing must be from 0 to 1 s"),
            (time_splits <= 1, "hold_out can have only one time"),
            (
                self.has_trials() || (time_splits == 0 && !has_own_values && self.skip == 0.0),
                "needs kind = \"trials\" for `values`, `group`, `skip` or a split by time, since repeats are simulated once",
            ),
            (
                !self.groups.iter().flat_map(|own| &own.runs).any(is_split_by_time),
                "a group is of whole runs, so it cannot name a time",
            ),
        ];
        checks.iter().try_for_each(|(holds, rule)| require(*holds, format!("[reference] {rule}")))
    }
}
