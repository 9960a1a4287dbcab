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

/// Six entries of one row of a block's G. Those of a contact come in threes: x, y and z.
#[derive(Clone, Copy)]
pub struct Segment<T> {
    pub chunk: usize,
    pub row: Chunk<T>,
}

/// One of the six columns of a contact's three segments.
#[inline(always)]
pub fn column<T: Real>([x, y, z]: &[Segment<T>; 3], k: usize) -> Vec3<T> {
    vec3(x.row[k], y.row[k], z.row[k])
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
    /// How many rows its G has.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        if matches!(self.law, Constraint::Joint { .. }) { 1 } else { 3 }
    }

    /// Its own of all `segments`, a chunk at a time, if it has `N` rows.
    #[inline(always)]
    pub fn own<'a, const N: usize>(&self, segments: &'a [Segment<T>]) -> &'a [[Segment<T>; N]] {
        segments[self.segments.clone()].as_chunks().0
    }

    /// G u.
    #[inline(always)]
    pub fn velocity_change(&self, segments: &[Segment<T>], u: &[Chunk<T>]) -> Vec3<T> {
        let zero = self.target.zero();
        let [mut x, mut y, mut z] = [Sums::new(zero); 3];
        if self.rows() == 1 {
            for [own] in self.own(segments) {
                z.add(&own.row, &u[own.chunk]);
            }
            return vec3(zero, zero, z.total());
        }
        for own in self.own::<3>(segments) {
            let u = &u[own[0].chunk];
            x.add(&own[0].row, u);
            y.add(&own[1].row, u);
            z.add(&own[2].row, u);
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
        if self.rows() == 1 {
            for [own] in self.own(segments) {
                add_multiple(&mut u[own.chunk], &own.row, impulse.z);
            }
            return;
        }
        for own in self.own::<3>(segments) {
            let mut pushed = u[own[0].chunk];
            for (k, part) in pushed.iter_mut().enumerate() {
                *part += column(own, k).dot(impulse);
            }
            u[own[0].chunk] = pushed;
        }
    }

    /// Works out its mobilities from its G.
    #[inline(always)]
    pub fn weigh(&mut self, segments: &[Segment<T>]) {
        let zero = self.target.zero();
        // The floor keeps a direction in which nothing can move from dividing by zero.
        let least = zero.constant(1e-12);
        let mut sums = [Sums::new(zero); 6];
        if self.rows() == 1 {
            for [z] in self.own(segments) {
                sums[0].add(&z.row, &z.row);
            }
            self.normal_mobility = (sums[0].total() + self.compliance[0]).max(least);
            self.tangent_mobility = least;
            return;
        }
        for [x, y, z] in self.own(segments) {
            let pairs = [[x, x], [y, y], [x, y], [x, z], [y, z], [z, z]];
            for (sum, [a, b]) in sums.iter_mut().zip(pairs) {
                sum.add(&a.row, &b.row);
            }
        }
        self.normal_mobility = (sums[5].total() + self.compliance[0]).max(least);
        let (xx, yy, skew) = (sums[0].total(), sums[1].total(), sums[2].total());
        let (mean, uneven) = ((xx + yy) * 0.5, (xx - yy) * 0.5);
        self.tangent_mobility = (mean + (uneven * uneven + skew * skew).sqrt()).max(least);
        self.coupling = [sums[3].total(), sums[4].total()];
    }

    /// One figure for the block's inverse mass, in 1/kg.
    #[inline(always)]
    pub fn mobility(&self) -> T {
        self.normal_mobility.max(self.tangent_mobility)
    }
}

/// x ← x + factor × direction.
#[inline(always)]
pub fn add_multiple<T: Real, const N: usize>(x: &mut [T; N], direction: &[T; N], factor: T) {
    let mut sum = *x;
    for k in 0..N {
        sum[k] += direction[k] * factor;
    }
    *x = sum;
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
            block.push(&self.segments, block.impulse, &mut self.change);
        }
    }
}
