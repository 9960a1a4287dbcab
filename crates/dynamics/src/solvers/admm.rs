//! Rigid contact with nothing relaxed: Signorini's condition, Coulomb's cone and maximum
//! dissipation, by the alternating direction method of multipliers (after Carpentier, Le Lidec
//! and Montaut 2024).
//!
//! ```text
//! K ∋ λ ⊥ σ ∈ K*        σ = v − target + μ ‖vₜ‖ n        K = {‖λₜ‖ ≤ μ λₙ}
//! ```
//!
//! De Saxcé's term μ‖vₜ‖ is what keeps a sliding body on the surface. Each iteration solves all
//! contacts together without their cones, then projects each onto its own, so a high mass ratio
//! costs little more than an even one.

use realgap_model::{Binder, Parameter};

use super::shared::{Scratch, Stop, Tally};
use crate::math::{Mat3, Vec3, vec3};
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;

/// The penalty is reconsidered after this many iterations, and moved if one residual is this many
/// times the other.
const ADAPT_EVERY: usize = 6;
const IMBALANCE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Admm {
    stop: Stop,
    penalty: f64,
}

/// The nearest impulse that the block's law allows, under the penalty `rho`.
#[inline(always)]
fn project<T: Real>(block: &Block<T>, impulse: Vec3<T>, rho: T) -> Vec3<T> {
    let zero = impulse.z.zero();
    match block.law {
        Constraint::Joint { lowest, highest } => vec3(
            zero,
            zero,
            (impulse.z * (rho / (rho + block.compliance[0]))).clamp(lowest, highest),
        ),
        Constraint::Contact { friction, .. } => {
            let tangential = impulse.tangential();
            let inside = tangential.below(friction * impulse.z);
            let normal =
                (impulse.z + friction * tangential).at_least(0.0) / (friction * friction + 1.0);
            let scale = friction * normal / tangential.at_least(1e-100);
            Vec3::select(inside, impulse, vec3(impulse.x * scale, impulse.y * scale, normal))
        }
    }
}

/// σ − v, along the normal.
#[inline(always)]
fn shift<T: Real>(block: &Block<T>, velocity: Vec3<T>) -> Vec3<T> {
    let zero = block.target.zero();
    match block.law {
        Constraint::Contact { friction, .. } => {
            vec3(zero, zero, friction * velocity.tangential() - block.target)
        }
        Constraint::Joint { .. } => vec3(zero, zero, -block.target),
    }
}

impl Admm {
    pub fn read(binder: &mut Binder) -> Self {
        let penalty = Parameter::real("admm.penalty", 0.3, [1e-6, 1e3], "")
            .help("ρ at the start of a step, relative to each contact's inverse mass");
        Self { stop: Stop::read(binder, "admm", 200, 1e-6, "m/s"), penalty: binder.real(penalty) }
    }

    #[inline(always)]
    pub fn solve<T: Real>(
        &self,
        problem: &mut Problem<T>,
        scratch: &mut Scratch<T>,
        tally: &mut Tally<T>,
    ) {
        scratch.system.plan(problem);
        let Problem { blocks, segments, free, change, .. } = problem;
        let Scratch { system, blocks: duals, .. } = scratch;
        let zero = tally.iterations.zero();
        let mut penalty = zero.constant(self.penalty);
        // The warm start may already be the answer. If not, its residual gives the first duals.
        let mut residual = zero;
        duals.clear();
        for block in blocks.iter() {
            let velocity = block.velocity(segments, change);
            let (rho, shift) = (penalty * block.mobility(), shift(block, velocity));
            let miss = project(block, block.impulse - (velocity + shift) * rho.recip(), rho)
                - block.impulse;
            duals.push([velocity + shift + miss * rho, shift]);
            residual = (miss.norm() * block.mobility()).max(residual);
        }
        let mut working = (residual - self.stop.tolerance).positive();
        let mut stale = true;
        for iteration in 1..=self.stop.iterations {
            if !T::any(working) {
                break;
            }
            tally.iterate(working);
            if std::mem::take(&mut stale) {
                system.set_identity(zero);
                for block in blocks.iter() {
                    let weight = Mat3::diagonal(Vec3::repeat((penalty * block.mobility()).recip()));
                    system.add(block, segments, &weight);
                }
                system.factor();
            }
            // The coneless impulse is x = λ + (dual − σ)/ρ, with σ taken under x itself.
            system.set_vector(free);
            for (block, [dual, shift]) in blocks.iter().zip(duals.iter()) {
                let pull =
                    (*dual - *shift - block.start_velocity) * (penalty * block.mobility()).recip();
                block.push(segments, block.impulse + pull, &mut system.vector);
            }
            system.solve();
            let (mut primal, mut drift) = (zero, zero);
            for (block, [dual, old_shift]) in blocks.iter_mut().zip(duals.iter_mut()) {
                let rho = penalty * block.mobility();
                let velocity = block.velocity(segments, &system.vector);
                let sigma = velocity + *old_shift;
                let impulse = project(block, block.impulse - sigma * rho.recip(), rho);
                let moved = (impulse - block.impulse) * rho;
                let new_shift = shift(block, velocity);
                primal = (sigma + moved - *dual).norm().max(primal);
                drift = (moved.norm() + (new_shift.z - old_shift.z).abs()).max(drift);
                (*dual, *old_shift) = (sigma + moved, new_shift);
                block.impulse = Vec3::select(working, impulse, block.impulse);
            }
            primal = primal / penalty;
            working = working & (primal.max(drift) - self.stop.tolerance).positive();
            if iteration % ADAPT_EVERY == 0 {
                let (raise, lower) =
                    ((drift * IMBALANCE).below(primal), (primal * IMBALANCE).below(drift));
                let adapted = T::select(
                    raise,
                    penalty * 3.0,
                    T::select(lower, penalty * (1.0 / 3.0), penalty),
                );
                penalty = adapted.clamp(zero.constant(1e-8), zero.constant(1e4));
                stale = T::any((raise | lower) & working);
            }
        }
        tally.give_up(working);
        problem.apply_impulses();
    }
}
