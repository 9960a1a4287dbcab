//! The scores of some engines on one scenario.

use std::collections::BTreeMap;

use realgap_model::{Error, Pose, Result, Values};
use serde::{Deserialize, Serialize};

use crate::{Identity, Replicates};

/// A pose for drawing: x, y, z in m, then a quaternion w, x, y, z.
pub type StoredPose = [f64; 7];

/// Rounds a pose to what a plot can show: 0.01 mm, and about 0.01°.
pub fn stored_pose(pose: &Pose) -> StoredPose {
    let (at, turn) = (pose.translation.vector.map(|x| (x * 1e5).round() / 1e5), pose.rotation);
    let [w, i, j, k] = [turn.w, turn.i, turn.j, turn.k].map(|x| (x * 1e4).round() / 1e4);
    [at.x, at.y, at.z, w, i, j, k]
}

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
    /// The closest first, then those without a score. In a sweep, by cell.
    pub rows: Vec<Row>,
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
    /// `all`, `fit` or `held-out`.
    pub selection: String,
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

/// The real motion of one body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyReference {
    /// Its name.
    pub name: String,
    /// The length, in m, of which errors are also given as a percentage.
    pub width: Option<f64>,
    /// How far one real run typically is from the mean of the others.
    pub floor_mm: Option<f64>,
    /// The same for orientation.
    pub floor_deg: Option<f64>,
    /// Recorded samples that were not used, by reason.
    pub left_out: BTreeMap<String, usize>,
    /// The mean pose at each time; `None` in a dropout. Over repeats, the rotation is from rest.
    pub poses: Vec<Option<StoredPose>>,
    /// The standard deviation over runs of x, y and z at each time, in m. Empty for one run.
    pub spread: Vec<[f64; 3]>,
}

/// How a rollout ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It ran to the end.
    Ok,
    /// It blew up.
    Diverged,
    /// The engine cannot represent the scene; the row's note says what.
    Unsupported,
    /// The engine crashed or hung; the row's note quotes it.
    Failed,
}

/// One engine with one set of parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The engine's name.
    pub engine: String,
    /// `nominal`, `calibrated`, a file's name, or a sweep cell's values.
    pub params: String,
    /// Its number in a sweep.
    pub cell: Option<usize>,
    /// How it ended.
    pub status: Status,
    /// When it diverged, in s.
    pub diverged_at: Option<f64>,
    /// Why it has no score, or what to bear in mind about it.
    pub note: Option<String>,
    /// Whether the parameters were fitted to some of the runs that it is scored against.
    pub fitted_on_reference: bool,
    /// The value of every parameter. In a sweep, of the varied ones.
    pub values: Values,
    /// Seconds of one core for each simulated second, in a single rollout. A timing.
    pub cost: Option<f64>,
    /// Solver iterations a step.
    pub iterations: Option<f64>,
    /// Solves that stopped short of their tolerance, for each step.
    pub unconverged: Option<f64>,
    /// One for each tracked body, if the status is `Ok`.
    pub scores: Vec<Score>,
    /// The 95% interval of how much larger its error is than that of the closest row with the
    /// same parameters, in mm.
    pub behind_best_mm: Option<[f64; 2]>,
    /// How its error varies over runs and perturbed starts, from which ties are decided.
    #[serde(default, skip_serializing_if = "Replicates::is_empty")]
    pub replicates: Replicates,
    /// Checks of the physics, on closed-form scenarios.
    pub audit: Option<Audit>,
    /// One for each tracked body, or none.
    pub series: Vec<Series>,
    /// For each figure, its pose in each frame of the replay, or in one if it never moves.
    /// Empty if there is no replay of this row.
    pub replay: Vec<Vec<StoredPose>>,
}

/// How far one body is from its reference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// How many samples were compared.
    pub samples: usize,
    /// The sum of the position error over them, in m.
    pub accumulated_m: f64,
    /// Its mean.
    pub mean_mm: f64,
    /// The 95% interval of the mean, which allows for run-to-run noise and for sensitivity.
    pub interval_mm: Option<[f64; 2]>,
    /// Its root mean square.
    pub rms_mm: f64,
    /// Its largest value.
    pub max_mm: f64,
    /// Its last value.
    pub final_mm: f64,
    /// The sum of the geodesic angle. Like the rest, `None` if orientation was not tracked.
    pub accumulated_deg: Option<f64>,
    /// Its mean.
    pub mean_deg: Option<f64>,
    /// Its root mean square.
    pub rms_deg: Option<f64>,
    /// Its largest value.
    pub max_deg: Option<f64>,
    /// Its last value.
    pub final_deg: Option<f64>,
    /// If the real body moves and the simulated one hardly does: how far each gets from its start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missed_mm: Option<[f64; 2]>,
}

/// What a rollout did to the laws of physics.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The deepest overlap. Like the next two, `None` if the engine does not expose its contacts.
    pub penetration_mm: Option<f64>,
    /// The widest gap across which a contact pushed while sliding.
    pub lift_mm: Option<f64>,
    /// The mean over steps of the worst violation of rigid Coulomb contact, in mm/s.
    pub residual_mm_per_s: Option<f64>,
    /// The energy at the end, less that of the closed form, in J.
    pub energy_drift_j: f64,
}

/// One simulated body at the scenario's `times`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Its poses, in the same convention as the reference's.
    pub poses: Vec<Option<StoredPose>>,
    /// Its position error.
    pub error_mm: Vec<Option<f64>>,
    /// Its orientation error.
    pub error_deg: Vec<Option<f64>>,
    /// The sum of its position error so far, over all samples, in m.
    pub accumulated_m: Vec<f64>,
}

/// A rigid piece of the replay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// The name of its body.
    pub name: String,
    /// If it is a tracked object, which: the real one is drawn with the same shapes.
    pub tracked: Option<usize>,
    /// Its shapes, each with its pose in the figure.
    pub props: Vec<(Prop, StoredPose)>,
}

/// A shape to draw. Lengths are in m.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prop {
    /// The plane z = 0.
    Plane,
    /// The convex hull of these few points, grown by this radius: one point for a sphere, two for
    /// a capsule, eight for a box.
    Hull(Vec<[f64; 3]>, f64),
}

impl Row {
    /// A row with nothing measured yet.
    pub fn new(engine: &str, params: &str) -> Self {
        Self {
            engine: engine.into(),
            params: params.into(),
            cell: None,
            status: Status::Ok,
            diverged_at: None,
            note: None,
            fitted_on_reference: false,
            values: Values::new(),
            cost: None,
            iterations: None,
            unconverged: None,
            scores: Vec::new(),
            behind_best_mm: None,
            replicates: Replicates::default(),
            audit: None,
            series: Vec::new(),
            replay: Vec::new(),
        }
    }

    /// What rows are ranked by: the mean position error in mm, averaged over the tracked bodies.
    pub fn error(&self) -> Option<f64> {
        let sum: f64 = self.scores.iter().map(|score| score.mean_mm).sum();
        (!self.scores.is_empty()).then(|| sum / self.scores.len() as f64)
    }

    /// The 95% interval of [`Self::error`].
    pub fn interval(&self) -> Option<[f64; 2]> {
        let end = |end: usize| {
            let sum: Option<f64> =
                self.scores.iter().map(|score| Some(score.interval_mm?[end])).sum();
            Some(sum? / self.scores.len() as f64)
        };
        let error = self.error()?;
        if self.replicates.runs.len() > 1 && self.scores.len() > 1 {
            return self.replicates.interval(error);
        }
        Some([end(0)?, end(1)?])
    }

    /// Adds a sentence to its note.
    pub fn add_note(&mut self, note: String) {
        self.note = Some(self.note.take().map_or(note.clone(), |first| format!("{first}; {note}")));
    }
}

impl ScenarioResult {
    /// Refuses results whose errors cannot be compared with these, and says why.
    pub(crate) fn require_same_reference(&self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&self.reference, &other.reference);
        let runs = |own: &Reference| format!("{} (`--runs {}`)", own.runs, own.selection);
        let mut differences = ours.identity.differences(&theirs.identity);
        let which_runs = format!("the runs, {} against {}", runs(ours), runs(theirs));
        let checks = [
            (ours.kind != theirs.kind || ours.trials != theirs.trials, "the kind of reference"),
            (runs(ours) != runs(theirs), &which_runs),
            (ours.checksum != theirs.checksum, "the recordings"),
            (ours.align != theirs.align, "the alignment"),
            (self.times != other.times, "the sample times"),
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
        let known: BTreeMap<_, _> =
            self.rows.iter().map(|row| (key(row), row.scores.clone())).collect();
        let mut added = Vec::new();
        for row in &other.rows {
            match known.get(&key(row)) {
                None => added.push(row.clone()),
                Some(scores) if *scores == row.scores => {}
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
        crate::add_new(&mut self.notes, other.notes);
        Ok(())
    }
}
