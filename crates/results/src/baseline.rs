//! Compares results with earlier ones, for a lab's continuous integration.

use std::fmt;

use realgap_model::{Error, Result};

use crate::{Results, Row, ScenarioResult};

/// How much an error may grow: by this share of itself, or by this many mm or degrees if more.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// A share, such as 0.05.
    pub relative: f64,
    /// In mm for position, degrees for orientation, and thousandths of its SI unit for a joint.
    pub absolute: f64,
}

/// A gap that has grown past the tolerance.
#[derive(Clone, Debug, PartialEq)]
pub struct Growth {
    place: String,
    change: String,
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.change)
    }
}

impl Results {
    /// The gaps that have grown since `baseline`, among the rows that both have.
    /// Refuses a baseline with no such row, or one scored against another reference.
    pub fn grown_since(&self, baseline: &Self, tolerance: Tolerance) -> Result<Vec<Growth>> {
        let (mut grown, mut compared) = (Vec::new(), 0);
        for now in &self.scenarios {
            let Some(then) = baseline.scenarios.iter().find(|s| s.name == now.name) else {
                continue;
            };
            then.require_same_reference(now)?;
            for row in &now.rows {
                let same = |old: &&Row| (&old.engine, &old.params) == (&row.engine, &row.params);
                if let Some(old) = then.rows.iter().find(same) {
                    compared += 1;
                    grown.extend(growth((now, row), (then, old), tolerance));
                }
            }
        }
        if compared == 0 {
            return Err(Error::Input(
                "it has no scenario and engine in common with this run".into(),
            ));
        }
        Ok(grown)
    }
}

fn growth(
    (now, row): (&ScenarioResult, &Row),
    (then, old): (&ScenarioResult, &Row),
    tolerance: Tolerance,
) -> Vec<Growth> {
    let place = format!("{}, {} ({})", now.name, row.engine, row.params);
    if row.error().is_none() && old.error().is_some() {
        let change = format!("it had a score, and is now {:?}", row.status).to_lowercase();
        return vec![Growth { place, change }];
    }
    let mut grown = Vec::new();
    for (body, score) in now.bodies.iter().zip(&row.scores) {
        let Some((_, old)) = then.bodies.iter().zip(&old.scores).find(|(b, _)| b.name == body.name)
        else {
            continue;
        };
        let errors =
            [(Some((old.mean_mm, score.mean_mm)), " mm"), (old.mean_deg.zip(score.mean_deg), "°")];
        for (before, after, unit) in
            errors.iter().filter_map(|(e, unit)| e.map(|e| (e.0, e.1, unit)))
        {
            if after - before > (before * tolerance.relative).max(tolerance.absolute) {
                let change = format!("mean error grew from {before:.2}{unit} to {after:.2}{unit}");
                grown.push(Growth { place: format!("{place}, {}", body.name), change });
            }
        }
    }
    for ((channel, score), old) in now.joints.iter().zip(&row.joint_scores).zip(&old.joint_scores) {
        let (before, after, unit) = (old.error(), score.error(), &channel.unit);
        if after - before > (before * tolerance.relative).max(tolerance.absolute / 1e3) {
            let change = format!(
                "{} error grew from {before:.4} {unit} to {after:.4} {unit}",
                score.metric.name()
            );
            grown.push(Growth {
                place: format!("{place}, {} {}", channel.name(), channel.quantity.name()),
                change,
            });
        }
    }
    grown
}
