//! The contact problem that every solver is given: one island, one step.
//!
//! With the effective mass A = L Lᵀ and the change of velocity written as u = Lᵀ Δv,
//!
//! ```text
//! u = u* + Σ Gᵢᵀ λᵢ        vᵢ = vᵢ⁰ + Gᵢ u        Gᵢ = Jᵢ L⁻ᵀ
//! ```
//!
//! where u* is the change without constraints, λᵢ a block's impulse (N·s) and vᵢ its velocity at
//! the end of the step. In a contact's frame x and y are tangent, and +z points from the first
//! body into the second, so that vᵢ.z > 0 parts them. A solver supplies the law between λᵢ and vᵢ.

use std::ops::Range;

use crate::math::Vec3;
use crate::mechanism::Chunk;
use crate::real::Real;

/// Six columns of a block's G.
#[derive(Clone, Copy)]
pub struct Segment<T> {
    pub chunk: usize,
    pub columns: [Vec3<T>; 6],
}

#[derive(Clone, Copy)]
pub enum Constraint<T> {
    /// Two surfaces this far apart, in m, with this coefficient of friction.
    Contact { gap: T, friction: T },
    /// A limit, dry friction, gearing or a row of a loop: z alone, with its impulse within these bounds.
    Joint { lowest: T, highest: T },
}

/// One constraint. In a lane where it does not apply, its G and its impulse are zero.
#[derive(Clone)]
pub struct Block<T> {
    pub law: Constraint<T>,
    pub segments: Range<usize>,
    /// v⁰. Under an explicit integrator, a contact's velocity at the stage being evaluated.
    pub start_velocity: Vec3<T>,
    /// The v.z that a rigid constraint asks for, in m/s.
    pub target: T,
    /// The part of `target` that is due to restitution; zero if none.
    pub rebound: T,
    /// By how much v.z falls short of `target` for each unit of impulse, and the same along the
    /// tangents. Zero if the solver's own law holds.
    pub compliance: [T; 2],
    /// Of G Gᵀ, in 1/kg: the zz entry plus the compliance, and the most along any tangent.
    pub normal_mobility: T,
    pub tangent_mobility: T,
    /// Of G Gᵀ: the xz and yz entries.
    pub coupling: [T; 2],
    /// The warm start on entry to a solver, and the answer on return.
    pub impulse: Vec3<T>,
}

pub struct Problem<T> {
    pub dt: f64,
    /// Whether contact forces are to be taken from the start velocity, without solving.
    pub explicit: bool,
    pub blocks: Vec<Block<T>>,
    pub segments: Vec<Segment<T>>,
    /// u*.
    pub free: Vec<Chunk<T>>,
    /// u, which a solver must leave in agreement with the impulses.
    pub change: Vec<Chunk<T>>,
}

impl<T: Real> Block<T> {
    /// G u.
    #[inline(always)]
    pub fn velocity_change(&self, segments: &[Segment<T>], u: &[Chunk<T>]) -> Vec3<T> {
        let mut sum = Vec3::repeat(self.target.zero());
        for Segment { chunk, columns: g } in &segments[self.segments.clone()] {
            let u = &u[*chunk];
            sum += (g[0] * u[0] + g[1] * u[1] + g[2] * u[2])
                + (g[3] * u[3] + g[4] * u[4] + g[5] * u[5]);
        }
        sum
    }

    /// v⁰ + G u.
    #[inline(always)]
    pub fn velocity(&self, segments: &[Segment<T>], u: &[Chunk<T>]) -> Vec3<T> {
        self.start_velocity + self.velocity_change(segments, u)
    }

    /// u ← u + Gᵀ impulse.
    #[inline(always)]
    pub fn push(&self, segments: &[Segment<T>], impulse: Vec3<T>, u: &mut [Chunk<T>]) {
        for segment in &segments[self.segments.clone()] {
            for (u, column) in u[segment.chunk].iter_mut().zip(&segment.columns) {
                *u += column.dot(impulse);
            }
        }
    }

    /// The z of [`Self::velocity`], at a third of the cost.
    #[inline(always)]
    pub fn row_velocity(&self, segments: &[Segment<T>], u: &[Chunk<T>]) -> T {
        let mut sum = self.target.zero();
        for Segment { chunk, columns: g } in &segments[self.segments.clone()] {
            let u = &u[*chunk];
            sum += (g[0].z * u[0] + g[1].z * u[1] + g[2].z * u[2])
                + (g[3].z * u[3] + g[4].z * u[4] + g[5].z * u[5]);
        }
        self.start_velocity.z + sum
    }

    /// [`Self::push`] for an impulse along z alone.
    #[inline(always)]
    pub fn push_row(&self, segments: &[Segment<T>], impulse: T, u: &mut [Chunk<T>]) {
        for segment in &segments[self.segments.clone()] {
            for (u, column) in u[segment.chunk].iter_mut().zip(&segment.columns) {
                *u += column.z * impulse;
            }
        }
    }

    /// One figure for the block's inverse mass, in 1/kg.
    #[inline(always)]
    pub fn mobility(&self) -> T {
        self.normal_mobility.max(self.tangent_mobility)
    }
}

/// The dot product of the z rows of two blocks of one tree.
#[inline(always)]
fn row_product<T: Real>(first: &[Segment<T>], second: &[Segment<T>]) -> T {
    let mut sum = first[0].columns[0].z.zero();
    for (first, second) in first.iter().zip(second) {
        for k in 0..6 {
            sum += first.columns[k].z * second.columns[k].z;
        }
    }
    sum
}

impl<T: Real> Problem<T> {
    /// Gram–Schmidt on the blocks from this one on, which must be unbounded rows of one tree. Sums of
    /// such rows hold exactly when the rows do.
    #[inline(always)]
    pub fn orthogonalise_from(&mut self, first: usize) {
        for index in first..self.blocks.len() {
            let (earlier, [block, ..]) = self.blocks.split_at_mut(index) else { break };
            let (before, own) = self.segments.split_at_mut(block.segments.start);
            let own = &mut own[..block.segments.len()];
            for other in &earlier[first..] {
                let theirs = &before[other.segments.clone()];
                let share = row_product(own, theirs) / other.normal_mobility;
                for (own, theirs) in own.iter_mut().zip(theirs) {
                    for k in 0..6 {
                        own.columns[k].z -= theirs.columns[k].z * share;
                    }
                }
                block.start_velocity.z -= other.start_velocity.z * share;
                block.target -= other.target * share;
            }
            block.normal_mobility = (row_product(own, own) + block.compliance[0]).at_least(1e-12);
        }
    }

    /// Sets u from the blocks' impulses.
    #[inline(always)]
    pub fn apply_impulses(&mut self) {
        self.change.clear();
        self.change.extend_from_slice(&self.free);
        for block in &self.blocks {
            block.push(&self.segments, block.impulse, &mut self.change);
        }
    }
}
