//! The state at which a step's equations are written, and how fast a constraint may act there.

use crate::coordinates::Coordinates;
use crate::couplings::Stretch;
use crate::mechanism::{Chunk, Mechanism};
use crate::motors::MotorMemory;
use crate::real::Real;
use crate::smooth::Smooth;

/// The share of an overlap that a rigid constraint removes in one step.
pub const BAUMGARTE_FACTOR: f64 = 0.2;
/// The fastest, in m/s or rad/s, that an overlap is pushed out.
pub const MAX_DEPENETRATION_SPEED: f64 = 0.1;

/// The state at which the equations are written.
pub struct Stage<'a, T> {
    pub mechanism: &'a Mechanism<T>,
    pub smooth: &'a Smooth<T>,
    /// Where forces and Jacobians are evaluated.
    pub at: &'a Coordinates<T>,
    /// Velocities when the step began.
    pub start: &'a [Chunk<T>],
    /// How much of the step's change of velocity damping feels: 0 explicit, 1 fully implicit.
    pub implicitness: f64,
    pub commands: &'a [T],
    pub motors: &'a [MotorMemory<T>],
    pub tendons: &'a [Stretch<T>],
    /// The impulse of each row of a joint or a tendon in the last solve.
    pub impulses: &'a [T],
    /// For each velocity, the way in which its joint is taken to slide against dry friction, or 0.
    pub sliding: &'a [T],
}

/// The velocity that closes a gap in one step, or eases out of an overlap.
#[inline(always)]
pub fn closing_velocity<T: Real>(gap: T, dt: f64) -> T {
    let closing = gap * (-1.0 / dt);
    closing.min(closing.at_least(0.0) * BAUMGARTE_FACTOR).min(gap.constant(MAX_DEPENETRATION_SPEED))
}
