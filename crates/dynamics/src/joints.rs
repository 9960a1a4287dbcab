//! What acts on joints alone: motors, limits, dry friction and gearing.

use realgap_model::Drive;

use crate::mechanism::{AxisJoint, JointMotor};
use crate::real::Real;
use crate::stage::{BAUMGARTE_FACTOR, Stage, closing_velocity};

/// A velocity motor is a damper this stiff, in N·m·s/rad, solved implicitly: rigid for any real
/// load, while an arm that is driven into the floor still has a solution.
const MOTOR_GAIN: f64 = 1e8;
/// A joint this near to its limit, in rad or m, and two steps' travel more, gets a constraint.
const LIMIT_MARGIN: f64 = 0.01;

/// What a joint carries over from step to step.
#[derive(Clone, Copy)]
pub struct JointMemory<T> {
    /// −1 or 1 while its motor is at its effort limit, and otherwise 0.
    pub saturation: T,
    /// Of its limit, its dry friction and its gearing.
    pub impulses: [T; 3],
    /// What its motor exerted in the last solve, in N·m or N.
    pub effort: T,
}

impl<T: Real> JointMemory<T> {
    pub fn new(zero: T) -> Self {
        Self { saturation: zero, impulses: [zero; 3], effort: zero }
    }
}

/// The effort that a motor asks for if its joint ends the step at `velocity`. If that depends on
/// the velocity, also by how much it falls for each unit of it.
#[inline(always)]
pub fn motor_demand<T: Real>(
    stage: &Stage<T>,
    joint: &AxisJoint<T>,
    motor: &JointMotor<T>,
    velocity: T,
) -> (T, Option<T>) {
    let command = stage.commands[motor.command];
    match (motor.drive, motor.servo) {
        (Drive::Velocity, _) => {
            ((command - velocity) * MOTOR_GAIN, Some(command.constant(MOTOR_GAIN)))
        }
        (Drive::Effort, Some([stiffness, damping])) => {
            let position = stage.at.positions[joint.position];
            (command - stiffness * position - damping * velocity, Some(damping))
        }
        (Drive::Effort, None) => (command, None),
    }
}

/// Revises whether a motor is at its effort limit, given its joint's velocity after a solve.
/// Returns the lanes in which that changed.
#[inline(always)]
pub fn revise_saturation<T: Real>(
    stage: &Stage<T>,
    joint: &AxisJoint<T>,
    velocity: T,
    memory: &mut JointMemory<T>,
) -> T::Mask {
    let no_lane = velocity.zero().positive();
    let Some(motor) = &joint.motor else { return no_lane };
    let (demand, gain) = motor_demand(stage, joint, motor, velocity);
    memory.effort = demand.clamp(-motor.max_effort, motor.max_effort);
    if gain.is_none() {
        return no_lane;
    }
    let saturation = &mut memory.saturation;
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
                row.target = (wanted - position) * (BAUMGARTE_FACTOR / dt);
            }
        }
        T::any(row.active).then_some(row)
    }
}
