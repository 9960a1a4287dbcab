//! The scores of some engines on one scenario.

use std::collections::BTreeMap;

use realgap_model::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{
    BodyReference, Drift, Figure, Identity, JointReference, Measure, Metric, Row, Selection,
};

/// One scenario's ground truth, and how near each engine came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    /// Its name.
    pub name: String,
    /// One line on what happens in it.
    pub description: String,
    /// What the rows are scored against.
    pub reference: Reference,
    /// The times of every series, in s from the onset or from the start. May be thinned out.
    pub times: Vec<f64>,
    /// The tracked bodies.
    pub bodies: Vec<BodyReference>,
    /// The scored channels of the joints. For each quantity, the joints pooled come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joints: Vec<JointReference>,
    /// The times of the joints' curves, on the clock of `times`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joint_times: Vec<f64>,
    /// The name of each run. Curves show the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub episodes: Vec<String>,
    /// The closest first, then those without a score. In a sweep, by cell.
    pub rows: Vec<Row>,
    /// For a probe, each two engines that ran to the end.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drifts: Vec<Drift>,
    /// The times of the replay's frames, on the clock of `times`.
    pub replay_times: Vec<f64>,
    /// What the replay draws.
    pub figures: Vec<Figure>,
    /// Sentences that a reader must see with the table.
    pub notes: Vec<String>,
}

/// Where the right answer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReferenceKind {
    /// Motion capture, at the full rate.
    Recordings,
    /// Summary figures every half second. Sums over them are not comparable with any others.
    Checkpoints,
    /// A formula.
    ClosedForm,
    /// Nothing: the scenario was only simulated, and its rows have no scores.
    None,
}

/// A description of the ground truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// Its kind.
    pub kind: ReferenceKind,
    /// Whether each run is scored alone, from its own start. Every figure is then the mean over
    /// trials, and the series of poses show the first trial.
    pub trials: bool,
    /// The length of the windows in which trials are restarted from the measured state, in s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window_s: Option<f64>,
    /// Whether it is scored by the effort that the measured motion needs, with no rollout.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_torque: bool,
    /// Which runs.
    pub selection: Selection,
    /// How many runs that is.
    pub runs: usize,
    /// `onset` or `none`.
    pub align: String,
    /// Samples a second that are scored.
    pub rate_hz: f64,
    /// One SHA-256 over the recordings' files.
    pub checksum: Option<String>,
    /// Whose recordings they are.
    pub credit: Option<String>,
    /// The command that installs the recordings, if they are a public data set.
    pub install: Option<String>,
    /// All else that decides the right answer: read options, alignment rules and sample times.
    #[serde(default, skip_serializing_if = "Identity::is_empty")]
    pub identity: Identity,
}

impl ScenarioResult {
    /// What [`Row::error`] is here.
    pub fn measure(&self) -> Measure<'_> {
        match self.joints.first().filter(|_| self.bodies.is_empty()) {
            Some(pooled) => Measure { metric: pooled.metric, unit: &pooled.unit },
            None => Measure { metric: Metric::Mean, unit: "mm" },
        }
    }
    /// Refuses results whose errors cannot be compared with these, and says why.
    pub(crate) fn require_same_reference(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&self.reference, &other.reference);
        let runs = |own: &Reference| format!("{} (`--runs {}`)", own.runs, own.selection.name());
        let mut differences = ours.identity.differences(&theirs.identity);
        let which_runs = format!("the runs, {} against {}", runs(ours), runs(theirs));
        let checks = [
            (ours.kind != theirs.kind || ours.trials != theirs.trials, "the kind of reference"),
            (runs(ours) != runs(theirs), &which_runs),
            (ours.checksum != theirs.checksum, "the recordings"),
            (ours.align != theirs.align, "the alignment"),
            (
                (&self.times, &self.joint_times) != (&other.times, &other.joint_times),
                "the sample times",
            ),
        ];
        differences.extend(checks.iter().filter(|check| check.0).map(|check| check.1));
        if differences.is_empty() {
            return Ok(());
        }
        Err(Error::Input(format!(
            "`{}` was scored against different references, which differ in {}",
            self.name,
            Vec::from_iter(differences).join("; ")
        )))
    }

    pub(crate) fn merge(&mut self, other: Self) -> Result<()> {
        let refuse = |cause: String| Err(Error::Input(format!("`{}` {cause}", other.name)));
        self.require_same_reference(&other)?;
        let key = |row: &Row| (row.cell, row.engine.clone(), row.params.clone());
        let known: BTreeMap<_, _> = self
            .rows
            .iter()
            .map(|row| (key(row), (row.scores.clone(), row.joint_scores.clone())))
            .collect();
        let mut added = Vec::new();
        for row in &other.rows {
            match known.get(&key(row)) {
                None => added.push(row.clone()),
                Some((poses, joints)) if (poses, joints) == (&row.scores, &row.joint_scores) => {}
                Some(_) => {
                    return refuse(format!("has two results for {} ({})", row.engine, row.params));
                }
            }
        }
        if !added.is_empty() {
            self.rows.extend(added);
            self.rank();
        }
        if self.figures.is_empty() {
            (self.figures, self.replay_times) = (other.figures, other.replay_times);
        }
        add_new(&mut self.notes, other.notes);
        add_new(&mut self.drifts, other.drifts);
        Ok(())
    }
}

pub(crate) fn add_new<T: PartialEq>(ours: &mut Vec<T>, mut theirs: Vec<T>) {
    theirs.retain(|item| !ours.contains(item));
    ours.extend(theirs);
}
