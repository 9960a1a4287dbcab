//! One engine's result with one set of parameters.

use realgap_model::Values;
use serde::{Deserialize, Serialize};

use crate::{EpisodeScore, Horizon, JointScore, Params, PoseScore, Replicates, Series, StoredPose};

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
    /// Where its values come from.
    pub params: Params,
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
    pub scores: Vec<PoseScore>,
    /// One for each of the scenario's `joints`, if the status is `Ok`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joint_scores: Vec<JointScore>,
    /// One for each of the scenario's `episodes`. Empty in a sweep.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub episodes: Vec<EpisodeScore>,
    /// How the error grows within a window.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub horizon: Option<Horizon>,
    /// The 95% interval of how much larger its error is than that of the closest row with the
    /// same parameters, in mm. `None` if no body is tracked.
    pub behind_best_mm: Option<[f64; 2]>,
    /// How its error varies over runs and perturbed starts, from which ties are decided.
    #[serde(default, skip_serializing_if = "Replicates::is_empty")]
    pub replicates: Replicates,
    /// Checks of the physics, on closed-form scenarios.
    pub audit: Option<Audit>,
    /// One for each tracked body, or none.
    pub series: Vec<Series>,
    /// Each of the scenario's `joints` at its `joint_times`. Empty for the joints pooled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joint_series: Vec<Vec<Option<f64>>>,
    /// For each figure, its pose in each frame of the replay, or in one if it never moves.
    /// Empty if there is no replay of this row.
    pub replay: Vec<Vec<StoredPose>>,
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

impl Row {
    /// A row with nothing measured yet.
    pub fn new(engine: &str, params: impl Into<Params>) -> Self {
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
            joint_scores: Vec::new(),
            episodes: Vec::new(),
            horizon: None,
            joint_series: Vec::new(),
            behind_best_mm: None,
            replicates: Replicates::default(),
            audit: None,
            series: Vec::new(),
            replay: Vec::new(),
        }
    }

    /// What rows are ranked by: the mean position error in mm, averaged over the tracked bodies.
    /// If there are none, the error of the joints pooled.
    pub fn error(&self) -> Option<f64> {
        crate::episodes::headline(&self.scores, &self.joint_scores)
    }

    /// The 95% interval of [`Self::error`].
    pub fn interval(&self) -> Option<[f64; 2]> {
        if self.scores.is_empty() {
            return self.joint_scores.first()?.interval;
        }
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
