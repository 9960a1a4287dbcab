//! Constraints along one direction of the joints: limits, dry friction and gearing.

use crate::elements::Limits;
use crate::mechanism::AxisJoint;
use crate::real::Real;
use crate::stage::{BAUMGARTE_FACTOR, Stage, closing_velocity};

/// A joint this near to its limit, in rad or m, and two steps' travel more, gets a constraint.
const LIMIT_MARGIN: f64 = 0.01;
/// A joint may stick if it could stop within this many steps, or is slower than this in rad/s or m/s.
const STEPS_TO_STOP: f64 = 2.0;
const SLOW: f64 = 1e-4;
/// The most rows of one joint: its limit, its dry friction and its gearing.
pub const JOINT_ROWS: usize = 3;

/// Some velocities, each with its weight in a row.
type Weights<T> = [Option<(usize, T)>; 3];

/// The law of a constraint along one direction: its impulse is within bounds, and between them its
/// velocity ends at `target`, less `compliance` times the impulse.
pub struct Row<T: Real> {
    pub active: T::Mask,
    /// 1, or −1 if it acts against the direction.
    pub sign: T,
    pub target: T,
    pub compliance: T,
    pub lowest: T,
    pub highest: T,
}

impl<T: Real> Row<T> {
    /// One that pulls an error back to 0, both ways.
    #[inline(always)]
    pub fn holding(error: T, dt: f64) -> Self {
        let (one, unbounded) = (error.constant(1.0), error.constant(f64::INFINITY));
        let target = error * (-BAUMGARTE_FACTOR / dt);
        Self {
            active: one.positive(),
            sign: one,
            target,
            compliance: error.zero(),
            lowest: -unbounded,
            highest: unbounded,
        }
    }

    /// Dry friction with at most this impulse, if that is above 0 in any lane.
    #[inline(always)]
    pub fn rubbing(impulse: T) -> Option<Self> {
        let active = impulse.positive();
        T::any(active).then_some(Self {
            active,
            lowest: -impulse,
            highest: impulse,
            ..Self::holding(impulse.zero(), 1.0)
        })
    }

    /// The nearer of two limits, if it can act in any lane.
    #[inline(always)]
    pub fn limiting(limits: &Limits<T>, position: T, velocity: T, dt: f64) -> Option<Self> {
        let (above_low, below_high) = (position - limits.range[0], limits.range[1] - position);
        let mut row = Self::holding(above_low, dt);
        if limits.is_held {
            return Some(row);
        }
        let gap = above_low.min(below_high);
        (row.sign, row.lowest) = ((below_high - above_low).sign(), gap.zero());
        row.active = gap.below(if limits.soft.is_some() {
            gap.zero()
        } else {
            velocity.abs() * (2.0 * dt) + LIMIT_MARGIN
        });
        if !T::any(row.active) {
            return None;
        }
        match &limits.soft {
            Some(soft) => {
                [row.target, row.compliance, _] = soft.response(gap, velocity * row.sign, dt)
            }
            None => row.target = closing_velocity(gap, dt),
        }
        Some(row)
    }
}

impl<T: Real> AxisJoint<T> {
    /// Its position. For a ball, its part of the rotation vector.
    #[inline(always)]
    pub fn position(&self, stage: &Stage<T>) -> T {
        match self.ball_axis {
            Some(axis) => stage.at.rotation_vector(self.position).array()[axis],
            None => stage.at.positions[self.position],
        }
    }

    /// The way it is expected to slide all through a step, 1 or −1, given its last `change` of
    /// velocity. Its dry friction is then a known effort, and needs no row. 0 if it may stick.
    #[inline(always)]
    pub fn expected_sliding(&self, velocity: T, change: T) -> T {
        let is_fast = (change.abs() * STEPS_TO_STOP + SLOW).below(velocity.abs());
        velocity.sign().only(is_fast & self.friction.positive())
    }

    /// Its limit (slot 0), dry friction (1) or gearing (2), if it applies in any lane, with the
    /// weight of each velocity in it.
    #[inline(always)]
    pub fn row(&self, stage: &Stage<T>, slot: usize, dt: f64) -> Option<(Row<T>, Weights<T>)> {
        let (zero, velocities) = (self.friction.zero(), &stage.start.as_flattened()[self.dof..]);
        let mut weights = [Some((self.dof, zero.constant(1.0))), None, None];
        let row = match (slot, self.ball_axis) {
            (0, None) => {
                Row::limiting(self.limits.as_ref()?, self.position(stage), velocities[0], dt)?
            }
            (0, Some(_)) => {
                let (limits, turn) =
                    (self.limits.as_ref()?, stage.at.rotation_vector(self.position));
                let (angle, mut rate) = (turn.norm(), zero);
                for (k, part) in
                    (turn * angle.at_least(1e-100).recip()).array().into_iter().enumerate()
                {
                    weights[k] = Some((self.dof + k, part));
                    rate += part * velocities[k];
                }
                Row::limiting(limits, angle, rate, dt)?
            }
            (1, _) => {
                let may_stick = !stage.sliding[self.dof].abs().positive();
                Row::rubbing((self.friction * dt).only(may_stick))?
            }
            _ => {
                let gearing = self.gearing.as_ref()?;
                let leader = &stage.mechanism.links[gearing.leader];
                let wanted =
                    stage.at.positions[leader.position] * gearing.multiplier + gearing.offset;
                weights[1] = Some((leader.dofs.start, -gearing.multiplier));
                Row::holding(self.position(stage) - wanted, dt)
            }
        };
        Some((row, weights))
    }
}
