//! The errors that sum up a row: each tracked body's, and each quantity's over the joints pooled.

use realgap_results::{JointScore, Measure, Metric, PoseScore, ScenarioResult};

use crate::sections::error_label;

pub struct ErrorFigure {
    /// For an axis, such as `wrist: mean error (mm)`.
    pub label: String,
    pub floor: Option<f64>,
    place: Place,
}

enum Place {
    Body(usize),
    Joints(usize),
}

impl ErrorFigure {
    /// Its value and its interval among the scores of a row or of an episode.
    pub fn of(
        &self,
        poses: &[PoseScore],
        joints: &[JointScore],
    ) -> Option<(f64, Option<[f64; 2]>)> {
        match self.place {
            Place::Body(index) => poses.get(index).map(|own| (own.mean_mm, own.interval_mm)),
            Place::Joints(index) => joints.get(index).map(|own| (own.error(), own.interval)),
        }
    }
}

/// In the order of a row's horizon curves.
pub fn figures(scenario: &ScenarioResult) -> Vec<ErrorFigure> {
    let of_bodies = scenario.bodies.iter().enumerate().map(|(index, body)| ErrorFigure {
        label: format!(
            "{}: {}",
            body.name,
            error_label(Measure { metric: Metric::Mean, unit: "mm" })
        ),
        floor: body.floor_mm,
        place: Place::Body(index),
    });
    let pooled = scenario.joints.iter().enumerate().filter(|(_, own)| own.joint.is_none());
    let of_joints = pooled.map(|(index, own)| ErrorFigure {
        label: format!(
            "{}: {}",
            own.quantity.name(),
            error_label(Measure { metric: own.metric, unit: &own.unit })
        ),
        floor: own.floor,
        place: Place::Joints(index),
    });
    of_bodies.chain(of_joints).collect()
}
