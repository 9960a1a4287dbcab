//! Judges whether an engine is wired up correctly, from its scores on closed-form scenarios.

use realgap_model::Vector;
use realgap_results::{ScenarioResult, Status};

/// A mean position error may be this many mm, plus this share of how far the body moves. That lets
/// soft contact and first-order steps pass, but not a wrong frame, unit, inertia or friction.
const ALLOWED: (f64, f64) = (2.0, 0.02);

/// What a body that should stay still may creep or sink, in mm. A wrong set-up lets it fall.
const ALLOWED_AT_REST: f64 = 10.0;

/// An engine's standing on one closed-form scenario.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Its mean error, and the most that is allowed, in mm.
    Scored(f64, f64),
    /// It refused the scenario, as an engine should when it cannot represent it.
    Refused(String),
    /// It diverged or broke down.
    Broken(String),
}

impl Verdict {
    /// The verdict on a result's first row.
    pub fn of(result: &ScenarioResult) -> Self {
        let row = &result.rows[0];
        let note = row.note.clone().unwrap_or_default();
        let places: Vec<_> = result.bodies[0]
            .poses
            .iter()
            .flatten()
            .map(|p| Vector::new(p[0], p[1], p[2]))
            .collect();
        let travel =
            places.iter().map(|place| (place - places[0]).norm() * 1e3).fold(0.0, f64::max);
        match row.error() {
            Some(error) if travel == 0.0 => Self::Scored(error, ALLOWED_AT_REST),
            Some(error) => Self::Scored(error, ALLOWED.0 + ALLOWED.1 * travel),
            None if row.status == Status::Diverged => Self::Broken("it diverged".into()),
            None if row.status == Status::Failed => Self::Broken(note),
            None => Self::Refused(note),
        }
    }

    /// Whether it shows a fault.
    pub fn fails(&self) -> bool {
        match self {
            Self::Scored(error, allowed) => error > allowed,
            Self::Refused(_) => false,
            Self::Broken(_) => true,
        }
    }
}
