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

use crate::math::{Vec3, vec3};
use crate::mechanism::Chunk;
use crate::real::Real;

/// Six columns of a block's G.
#[derive(Clone, Copy)]
pub struct Segment<T> {
    pub chunk: usize,
    /// Its rows x, y and z.
    pub rows: [Chunk<T>; 3],
}

impl<T: Real> Segment<T> {
    #[inline(always)]
    pub fn from_columns(chunk: usize, columns: &[Vec3<T>; 6]) -> Self {
        let mut rows = [[columns[0].x; 6]; 3];
        for (k, column) in columns.iter().enumerate() {
            [rows[0][k], rows[1][k], rows[2][k]] = column.array();
        }
        Self { chunk, rows }
    }

    #[inline(always)]
    pub fn column(&self, k: usize) -> Vec3<T> {
        vec3(self.rows[0][k], self.rows[1][k], self.rows[2][k])
    }
}

/// A dot product that is added up side by side, so that one world too gains from SIMD.
#[derive(Clone, Copy)]
pub struct Sums<T>(Chunk<T>);

impl<T: Real> Sums<T> {
    #[inline(always)]
    pub fn new(zero: T) -> Self {
        Self([zero; 6])
    }

    #[inline(always)]
    pub fn add(&mut self, a: &Chunk<T>, b: &Chunk<T>) {
        for k in 0..6 {
            self.0[k] += a[k] * b[k];
        }
    }

    #[inline(always)]
    pub fn total(&self) -> T {
        let s = self.0;
        (s[0] + s[2] + s[4]) + (s[1] + s[3] + s[5])
    }
}

#[derive(Clone, Copy)]
pub enum Constraint<T> {
    /// Two surfaces this far apart, in m, with this coefficient of friction.
    Contact { gap: T, friction: T },
    /// A limit, dry friction or gearing: z alone, with its impulse within these bounds.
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
        let [mut x, mut y, mut z] = [Sums::new(self.target.zero()); 3];
        for Segment { chunk, rows } in &segments[self.segments.clone()] {
            let u = &u[*chunk];
            x.add(&rows[0], u);
            y.add(&rows[1], u);
            z.add(&rows[2], u);
        }
        vec3(x.total(), y.total(), z.total())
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
            let mut pushed = u[segment.chunk];
            for (k, own) in pushed.iter_mut().enumerate() {
                *own += segment.column(k).dot(impulse);
            }
            u[segment.chunk] = pushed;
        }
    }

    /// The z of [`Self::velocity`], at a third of the cost.
    #[inline(always)]
    pub fn row_velocity(&self, segments: &[Segment<T>], u: &[Chunk<T>]) -> T {
        let mut sum = Sums::new(self.target.zero());
        for Segment { chunk, rows } in &segments[self.segments.clone()] {
            sum.add(&rows[2], &u[*chunk]);
        }
        self.start_velocity.z + sum.total()
    }

    /// [`Self::push`] for an impulse along z alone.
    #[inline(always)]
    pub fn push_row(&self, segments: &[Segment<T>], impulse: T, u: &mut [Chunk<T>]) {
        for segment in &segments[self.segments.clone()] {
            let mut pushed = u[segment.chunk];
            for (own, part) in pushed.iter_mut().zip(segment.rows[2]) {
                *own += part * impulse;
            }
            u[segment.chunk] = pushed;
        }
    }

    /// One figure for the block's inverse mass, in 1/kg.
    #[inline(always)]
    pub fn mobility(&self) -> T {
        self.normal_mobility.max(self.tangent_mobility)
    }
}

#[inline(always)]
pub fn dot<T: Real>(a: &[Chunk<T>], b: &[Chunk<T>]) -> T {
    let mut sum = Sums::new(a[0][0].zero());
    for (a, b) in a.iter().zip(b) {
        sum.add(a, b);
    }
    sum.total()
}

impl<T: Real> Problem<T> {
    /// Sets u from the blocks' impulses.
    #[inline(always)]
    pub fn apply_impulses(&mut self) {
        self.change.clear();
        self.change.extend_from_slice(&self.free);
        for block in &self.blocks {
            match block.law {
                Constraint::Contact { .. } => {
                    block.push(&self.segments, block.impulse, &mut self.change)
                }
                Constraint::Joint { .. } => {
                    block.push_row(&self.segments, block.impulse.z, &mut self.change)
                }
            }
        }
    }
}
