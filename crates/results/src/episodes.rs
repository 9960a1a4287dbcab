//! A row's errors run by run, and against the time since a restart.

use serde::{Deserialize, Serialize};

use crate::{JointScore, PoseScore};

/// One row against one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EpisodeScore {
    /// One for each tracked body, unless it diverged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<PoseScore>,
    /// One for each of the scenario's `joints`, unless it diverged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joint_scores: Vec<JointScore>,
    /// When it diverged, in s.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diverged_at: Option<f64>,
}

/// Errors against the time since the start of a window, over all windows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Horizon {
    /// In s.
    pub times: Vec<f64>,
    /// The error at those times: of each tracked body in mm, and then of each quantity of the joints pooled.
    pub errors: Vec<Vec<Option<f64>>>,
}

pub(crate) fn headline(poses: &[PoseScore], joints: &[JointScore]) -> Option<f64> {
    let sum: f64 = poses.iter().map(|score| score.mean_mm).sum();
    (!poses.is_empty()).then(|| sum / poses.len() as f64).or(joints.first().map(JointScore::error))
}

impl EpisodeScore {
    /// As [`crate::Row::error`].
    pub fn error(&self) -> Option<f64> {
        headline(&self.scores, &self.joint_scores)
    }
}
