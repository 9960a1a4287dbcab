//! What acts on joints alone: motors, limits, dry friction and gearing.

use realgap_model::Drive;

use crate::assembly::{RECOVERY, Stage, closing_velocity};
use crate::mechanism::AxisJoint;
use crate::real::Real;

/// A velocity motor is a damper this stiff, in N·m·s/rad, solved implicitly: rigid for any real
/// load, while an arm that is driven into the floor still has a solution.
pub const MOTOR_GAIN: f64 = 1e8;
/// A joint this near to its limit, in rad or m, and two steps' travel more, gets a constraint.
const LIMIT_MARGIN: f64 = 0.01;

/// What a joint carries over from step to step.
#[derive(Clone, Copy)]
pub struct JointMemory<T> {
    /// −1 or 1 while its motor is at its effort limit, and otherwise 0.
    pub saturation: T,
    /// Of its limit, its dry friction and its gearing.
    pub impulses: [T; 3],
}

/// Revises whether a motor is at its effort limit, given its joint's velocity after a solve.
/// Returns the lanes in which that changed.
#[inline(always)]
pub fn revise_saturation<T: Real>(
    joint: &AxisJoint<T>,
    commands: &[T],
    velocity: T,
    saturation: &mut T,
) -> T::Mask {
    let Some(motor) = joint.motor.as_ref().filter(|motor| motor.drive == Drive::Velocity) else {
        return velocity.zero().positive();
    };
    let demand = (commands[motor.command] - velocity) * MOTOR_GAIN;
    let saturated = saturation.abs().positive();
    let saturates = !saturated & motor.max_effort.below(demand.abs());
    let releases = saturated & (*saturation * demand).below(motor.max_effort);
    *saturation = T::select(saturates, demand.sign(), saturation.only(!releases));
    saturates | releases
}

/// A constraint on joints alone.
pub struct JointRow<T: Real> {
    pub active: T::Mask,
    pub weights: [(usize, T); 2],
    pub target: T,
    pub lowest: T,
    pub highest: T,
}

impl<T: Real> JointRow<T> {
    /// The joint's limit (slot 0), dry friction (1) or gearing (2), if it applies in any lane.
    #[inline(always)]
    pub fn new(stage: &Stage<T>, joint: &AxisJoint<T>, slot: usize, dt: f64) -> Option<Self> {
        let position = stage.at.positions[joint.position];
        let (zero, one) = (position.zero(), position.constant(1.0));
        let unbounded = position.constant(f64::INFINITY);
        let mut row = Self {
            active: one.positive(),
            weights: [(joint.dof, one), (joint.dof, zero)],
            target: zero,
            lowest: -unbounded,
            highest: unbounded,
        };
        match slot {
            0 => {
                let [low, high] = joint.limits?;
                let (above_low, below_high) = (position - low, high - position);
                let gap = above_low.min(below_high);
                let travel = stage.start.as_flattened()[joint.dof].abs() * (2.0 * dt);
                row.active = gap.below(travel + LIMIT_MARGIN);
                row.weights[0].1 = (below_high - above_low).sign();
                (row.target, row.lowest) = (closing_velocity(gap, dt), zero);
            }
            1 => {
                row.active = joint.friction.positive();
                (row.lowest, row.highest) = (joint.friction * -dt, joint.friction * dt);
            }
            _ => {
                let gearing = joint.gearing.as_ref()?;
                let leader = &stage.mechanism.links[gearing.leader];
                let wanted =
                    stage.at.positions[leader.position] * gearing.multiplier + gearing.offset;
                row.weights[1] = (leader.dofs.start, -gearing.multiplier);
                row.target = (wanted - position) * (RECOVERY / dt);
            }
        }
        T::any(row.active).then_some(row)
    }
}
