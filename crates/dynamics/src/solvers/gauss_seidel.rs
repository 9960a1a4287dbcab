//! Nonlinear Gauss–Seidel: each block in turn takes the impulse that its own law asks for, with
//! all the others held, until no velocity changes by more than the tolerance.
//!
//! Plain sweeps pass a load through a robot or down a stack very slowly. So each is followed by Newton
//! steps on the [active set](super::active_set), where the law is Coulomb's and the problem is small.
//! Failing that, each is followed by a step along the conjugate direction (Silcowitz-Hansen, Niebe and
//! Erleben 2010).

use super::shared::{Scratch, Stop, Tally};
use crate::math::{Vec3, vec3};
use crate::mechanism::Chunk;
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;

/// How many sweeps come before the conjugate steps: with Newton steps, and without.
const NEWTON_SWEEPS: usize = 10;
const PLAIN_SWEEPS: usize = 4;

/// The law of one contact.
pub trait ContactLaw<T: Real> {
    /// Whether it is rigid, with Coulomb's cone.
    fn is_coulomb(&self) -> bool {
        false
    }

    /// The block's new impulse, given its `velocity` under the present one.
    fn respond(&self, block: &Block<T>, gap: T, friction: T, velocity: Vec3<T>) -> Vec3<T>;
}

/// The normal impulse that would bring a block to its target, were it not bounded.
#[inline(always)]
pub fn rigid_normal<T: Real>(block: &Block<T>, velocity: T, mobility: T) -> T {
    block.impulse.z + (block.target - velocity) * mobility.recip()
}

/// How much v.z gains for each unit of normal impulse. While a contact slides its friction grows with
/// that impulse, and moves it along the normal too. Sweeps that leave this out can swing for ever.
#[inline(always)]
pub fn sliding_mobility<T: Real>(block: &Block<T>, friction: T) -> T {
    let Vec3 { x, y, z } = block.impulse;
    let slides = (friction * friction * z * z * 0.999).below(x * x + y * y) & z.positive();
    if !T::any(slides) {
        return block.normal_mobility;
    }
    let through_friction = (block.coupling[0] * x + block.coupling[1] * y) / z;
    block.normal_mobility
        + through_friction.clamp(z.zero(), friction * block.mobility()).only(slides)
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
    scratch: &mut Scratch<T>,
    tally: &mut Tally<T>,
) {
    let zero = tally.iterations.zero();
    let mut working = !zero.positive();
    let mut last_square = zero;
    let mut newton_sweeps = if law.is_coulomb() { NEWTON_SWEEPS } else { 0 };
    scratch.active_set.begin();
    for iteration in 0..stop.iterations {
        if (1..newton_sweeps).contains(&iteration) && !scratch.active_set.solve(problem, working) {
            newton_sweeps = iteration;
        }
        let Problem { blocks, segments, change, .. } = problem;
        let plain = PLAIN_SWEEPS.max(newton_sweeps);
        if iteration >= plain {
            last_square =
                leap(blocks, change, scratch, (iteration > plain).then_some(last_square), working);
        }
        // The square of the largest change of a velocity.
        let mut largest = zero;
        for block in blocks.iter_mut() {
            let (gap, friction) = match block.law {
                Constraint::Contact { gap, friction } => (gap, friction),
                Constraint::Joint { lowest, highest } => {
                    let velocity =
                        block.velocity(segments, change).z + block.compliance[0] * block.impulse.z;
                    let impulse =
                        rigid_normal(block, velocity, block.normal_mobility).clamp(lowest, highest);
                    let more = (impulse - block.impulse.z).only(working);
                    // Most rows stay at a bound, and the next need not wait for them.
                    if !T::any(more.abs().positive()) {
                        continue;
                    }
                    block.push(segments, vec3(zero, zero, more), change);
                    block.impulse.z = T::select(working, impulse, block.impulse.z);
                    let moved = more * block.mobility();
                    largest = (moved * moved).max(largest);
                    continue;
                }
            };
            let impulse = law.respond(block, gap, friction, block.velocity(segments, change));
            let impulse = Vec3::select(working, impulse, block.impulse);
            let more = impulse - block.impulse;
            if !T::any(more.taxicab().positive()) {
                continue;
            }
            block.push(segments, more, change);
            block.impulse = impulse;
            largest = (more.dot(more) * (block.mobility() * block.mobility())).max(largest);
        }
        tally.iterate(working);
        working = working & (largest - stop.tolerance * stop.tolerance).positive();
        if !T::any(working) {
            return;
        }
    }
    tally.give_up(working);
}

/// Goes on along the conjugate direction after a sweep, in the `working` lanes. Takes the squared
/// length of the sweep before, unless it is to begin anew, and gives that of this one.
#[inline(always)]
fn leap<T: Real>(
    blocks: &mut [Block<T>],
    change: &mut [Chunk<T>],
    scratch: &mut Scratch<T>,
    last_square: Option<T>,
    working: T::Mask,
) -> T {
    // For each impulse and each velocity: where the sweep began, and the direction.
    let (impulses, velocities) = (&mut scratch.blocks, &mut scratch.chunks);
    let zero = blocks[0].target.zero();
    let Some(last_square) = last_square else {
        impulses.clear();
        velocities.clear();
        for block in blocks.iter() {
            impulses.push([block.impulse, Vec3::repeat(zero)]);
        }
        for chunk in change.iter() {
            velocities.push([*chunk, [zero; 6]]);
        }
        return zero;
    };
    let mut square = zero;
    for (block, [before, _]) in blocks.iter().zip(impulses.iter()) {
        square += (block.impulse - *before).dot(block.impulse - *before) * block.mobility();
    }
    // A sweep that was longer than the last starts the direction again.
    let gains = working & square.below(last_square);
    let share = (square / last_square).only(gains);
    for (block, [before, direction]) in blocks.iter_mut().zip(impulses) {
        block.impulse += *direction * share;
        (*before, *direction) = (block.impulse, (block.impulse - *before).only(gains));
    }
    for (chunk, [before, direction]) in change.iter_mut().zip(velocities) {
        for k in 0..6 {
            chunk[k] += direction[k] * share;
            (before[k], direction[k]) = (chunk[k], (chunk[k] - before[k]).only(gains));
        }
    }
    square
}
