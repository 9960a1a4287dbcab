//! Nonlinear Gauss–Seidel: each block in turn takes the impulse that its own law asks for, with
//! all the others held, until no velocity changes by more than the tolerance.

use super::shared::{Stop, Tally};
use crate::math::{Vec3, vec3};
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;

/// The law of one contact.
pub trait ContactLaw<T: Real> {
    /// The block's new impulse, given its `velocity` under the present one.
    fn respond(&self, block: &Block<T>, gap: T, friction: T, velocity: Vec3<T>) -> Vec3<T>;
}

/// The normal impulse that would bring a block to its target, were it not bounded.
#[inline(always)]
pub fn rigid_normal<T: Real>(block: &Block<T>, velocity: Vec3<T>) -> T {
    block.impulse.z + (block.target - velocity.z) * block.normal_mobility.recip()
}

/// The sliding velocity once the normal impulse has become `normal`.
#[inline(always)]
pub fn sliding_after<T: Real>(block: &Block<T>, velocity: Vec3<T>, normal: T) -> [T; 2] {
    let more = normal - block.impulse.z;
    [velocity.x + block.coupling[0] * more, velocity.y + block.coupling[1] * more]
}

/// The impulse with its tangential part shortened to at most `limit`.
#[inline(always)]
pub fn within_disc<T: Real>(impulse: Vec3<T>, limit: T) -> Vec3<T> {
    let square = impulse.x * impulse.x + impulse.y * impulse.y;
    let slips = (limit * limit).below(square);
    if !T::any(slips) {
        return impulse;
    }
    let scale = T::select(slips, limit / square.sqrt(), limit.constant(1.0));
    vec3(impulse.x * scale, impulse.y * scale, impulse.z)
}

#[inline(always)]
pub fn sweep<T: Real>(
    problem: &mut Problem<T>,
    law: &impl ContactLaw<T>,
    stop: Stop,
    tally: &mut Tally<T>,
) {
    let Problem { blocks, segments, change, .. } = problem;
    let zero = tally.iterations.zero();
    let mut working = !zero.positive();
    for _ in 0..stop.iterations {
        let mut largest = zero;
        for block in blocks.iter_mut() {
            let (gap, friction) = match block.law {
                Constraint::Contact { gap, friction } => (gap, friction),
                Constraint::Joint { lowest, highest } => {
                    let velocity = block.row_velocity(segments, change)
                        + block.compliance[0] * block.impulse.z;
                    let impulse =
                        rigid_normal(block, vec3(zero, zero, velocity)).clamp(lowest, highest);
                    let more = (impulse - block.impulse.z).only(working);
                    block.push_row(segments, more, change);
                    block.impulse.z = T::select(working, impulse, block.impulse.z);
                    largest = (more.abs() * block.mobility()).max(largest);
                    continue;
                }
            };
            let impulse = law.respond(block, gap, friction, block.velocity(segments, change));
            let impulse = Vec3::select(working, impulse, block.impulse);
            let more = impulse - block.impulse;
            block.push(segments, more, change);
            block.impulse = impulse;
            largest = (more.taxicab() * block.mobility()).max(largest);
        }
        tally.iterate(working);
        working = working & (largest - stop.tolerance).positive();
        if !T::any(working) {
            return;
        }
    }
    tally.give_up(working);
}
