//! Motors, on joints or on tendons, and whether they are at their effort limits.

use realgap_model::Drive;

use crate::elements::Motor;
use crate::real::Real;

/// A velocity motor is a damper this stiff, in N·m·s/rad, solved implicitly: rigid for any real
/// load, while an arm that is driven into the floor still has a solution.
const MOTOR_GAIN: f64 = 1e8;

/// What a motor carries over from step to step.
#[derive(Clone, Copy)]
pub struct MotorMemory<T> {
    /// −1 or 1 while it is at an effort limit, and otherwise 0.
    pub saturation: T,
    /// What it exerted in the last solve, in N·m or N.
    pub effort: T,
}

impl<T: Real> Motor<T> {
    /// The effort that it asks for if it ends the step at `velocity`. If that depends on the
    /// velocity, also by how much it falls for each unit of it.
    #[inline(always)]
    fn demand(&self, commands: &[T], position: T, velocity: T) -> (T, Option<T>) {
        let command = commands[self.command];
        match (self.drive, self.servo) {
            (Drive::Velocity, _) => {
                ((command - velocity) * MOTOR_GAIN, Some(command.constant(MOTOR_GAIN)))
            }
            (Drive::Effort, Some([stiffness, damping])) => {
                (command - stiffness * position - damping * velocity, Some(damping))
            }
            (Drive::Effort, None) => (command, None),
        }
    }

    /// Its effort at the `velocity` with which the step starts, and its drag on any change of that.
    #[inline(always)]
    pub fn load(
        &self,
        commands: &[T],
        memory: &[MotorMemory<T>],
        position: T,
        velocity: T,
    ) -> [T; 2] {
        let ((demand, gain), [low, high]) = (self.demand(commands, position, velocity), self.range);
        let Some(gain) = gain else { return [demand.clamp(low, high), demand.zero()] };
        let saturation = memory[self.command].saturation;
        let saturated = saturation.abs().positive();
        [
            T::select(saturated, T::select(saturation.positive(), high, low), demand),
            gain.only(!saturated),
        ]
    }

    /// Revises whether it is at an effort limit, given its velocity after a solve. Returns whether
    /// that changed in any lane.
    #[inline(always)]
    pub fn revise(
        &self,
        commands: &[T],
        memory: &mut [MotorMemory<T>],
        position: T,
        velocity: T,
    ) -> bool {
        let ((demand, gain), [low, high]) = (self.demand(commands, position, velocity), self.range);
        let MotorMemory { saturation, effort } = &mut memory[self.command];
        *effort = demand.clamp(low, high);
        if gain.is_none() {
            return false;
        }
        let (at_low, at_high) = ((-*saturation).positive(), saturation.positive());
        let saturates = !(at_low | at_high) & (demand.below(low) | high.below(demand));
        let releases = (at_low & low.below(demand)) | (at_high & demand.below(high));
        *saturation = T::select(saturates, (demand - *effort).sign(), saturation.only(!releases));
        T::any(saturates | releases)
    }
}
