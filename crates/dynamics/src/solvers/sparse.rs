//! The linear system (1 + Σ Gᵢᵀ Kᵢ Gᵢ) x = b over an island's velocities, which both Newton's
//! method and ADMM solve, by a sparse Cholesky factor of 6×6 blocks.
//!
//! Sparse libraries take plain numbers and allocate for each new pattern. Here an entry is a SIMD
//! vector of worlds, and the pattern changes at every step.

use super::elimination::Elimination;
use crate::cholesky::{Triangle, backward, factor, forward, triangle};
use crate::math::Mat3;
use crate::mechanism::Chunk;
use crate::problem::{Block, Problem, Segment};
use crate::real::Real;

/// By rows.
type Square<T> = [Chunk<T>; 6];

pub struct SparseSystem<T> {
    elimination: Elimination,
    /// The lower triangle of the block on the diagonal, at each place in the order of elimination.
    diagonal: Vec<Triangle<T>>,
    /// The blocks under them, column by column.
    below: Vec<Square<T>>,
    /// b on entry to [`Self::solve`], and x on return.
    pub vector: Vec<Chunk<T>>,
}

#[inline(always)]
fn dot<T: Real>(a: &Chunk<T>, b: &Chunk<T>) -> T {
    (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) + (a[3] * b[3] + a[4] * b[4] + a[5] * b[5])
}

/// The product of a row of numbers and one column of some segments.
#[inline(always)]
fn times_column<T: Real, const N: usize>(row: &[T; N], segments: &[Segment<T>; N], k: usize) -> T {
    let mut sum = row[0] * segments[0].row[k];
    for axis in 1..N {
        sum += row[axis] * segments[axis].row[k];
    }
    sum
}

/// row ← row − weights × square.
#[inline(always)]
fn take_product<T: Real>(row: &mut Chunk<T>, weights: &Chunk<T>, square: &Square<T>) {
    let mut rest = *row;
    for (weight, theirs) in weights.iter().zip(square) {
        for k in 0..6 {
            rest[k] -= *weight * theirs[k];
        }
    }
    *row = rest;
}

impl<T: Real> SparseSystem<T> {
    /// With room for the fill of a few neighbours each. A denser island grows it once.
    pub fn with_capacity(chunks: usize) -> Self {
        let elimination = Elimination::with_capacity(chunks);
        Self {
            diagonal: Vec::with_capacity(chunks),
            below: Vec::with_capacity(elimination.rows.capacity()),
            vector: Vec::with_capacity(chunks),
            elimination,
        }
    }

    /// Lays the system out for a problem's blocks.
    #[inline(always)]
    pub fn plan(&mut self, problem: &Problem<T>) {
        self.elimination.plan(problem);
    }

    #[inline(always)]
    pub fn set_vector(&mut self, vector: &[Chunk<T>]) {
        self.vector.clear();
        self.vector.extend_from_slice(vector);
    }

    #[inline(always)]
    pub fn set_identity(&mut self, zero: T) {
        let mut identity = [zero; triangle(6)];
        for row in 0..6 {
            identity[triangle(row) + row] = zero.constant(1.0);
        }
        self.diagonal.clear();
        self.diagonal.resize(self.elimination.order.len(), identity);
        self.below.clear();
        self.below.resize(self.elimination.rows.len(), [[zero; 6]; 6]);
    }

    /// Adds Gᵀ K G for one block and a symmetric K.
    #[inline(always)]
    pub fn add(&mut self, block: &Block<T>, segments: &[Segment<T>], weight: &Mat3<T>) {
        if block.rows() > 1 {
            let rows = [weight.x.array(), weight.y.array(), weight.z.array()];
            self.add_rows(block.own(segments), &rows);
        } else if T::any(weight.z.z.positive()) {
            self.add_rows(block.own(segments), &[[weight.z.z]]);
        }
    }

    #[inline(always)]
    fn add_rows<const N: usize>(&mut self, segments: &[[Segment<T>; N]], weight: &[[T; N]; N]) {
        let places = &self.elimination.places;
        for own in segments {
            let (place, mut weighted) = (places[own[0].chunk], [weight[0]; 6]);
            for (i, column) in weighted.iter_mut().enumerate() {
                for (part, row) in column.iter_mut().zip(weight) {
                    *part = times_column(row, own, i);
                }
                for k in 0..=i {
                    self.diagonal[place][triangle(i) + k] += times_column(column, own, k);
                }
            }
            for other in segments.iter().filter(|other| places[other[0].chunk] < place) {
                let square = &mut self.below[self.elimination.block(place, places[other[0].chunk])];
                for i in 0..6 {
                    for (k, own) in square[i].iter_mut().enumerate() {
                        *own += times_column(&weighted[i], other, k);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn factor(&mut self) {
        let Elimination { rows, starts, .. } = &self.elimination;
        for column in 0..self.diagonal.len() {
            factor(&mut self.diagonal[column]);
            let (first, end) = (starts[column], starts[column + 1]);
            let (done, later) = self.below.split_at_mut(end);
            let (squares, places) = (&mut done[first..], &rows[first..end]);
            for row in squares.as_flattened_mut() {
                forward(&self.diagonal[column], row);
            }
            for (index, (square, &place)) in squares.iter().zip(places).enumerate() {
                let mut turned = *square;
                for i in 0..6 {
                    for (own, row) in turned[i].iter_mut().zip(square) {
                        *own = row[i];
                    }
                    for k in 0..=i {
                        self.diagonal[place][triangle(i) + k] -= dot(&square[i], &square[k]);
                    }
                }
                let mut target = starts[place];
                for (lower, &row) in squares.iter().zip(places).skip(index + 1) {
                    while rows[target] != row {
                        target += 1;
                    }
                    for (own, weights) in later[target - end].iter_mut().zip(lower) {
                        take_product(own, weights, &turned);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn solve(&mut self) {
        let Elimination { order, rows, starts, .. } = &self.elimination;
        for (column, &chunk) in order.iter().enumerate() {
            forward(&self.diagonal[column], &mut self.vector[chunk]);
            let solved = self.vector[chunk];
            for block in starts[column]..starts[column + 1] {
                for (own, row) in self.vector[order[rows[block]]].iter_mut().zip(&self.below[block])
                {
                    *own -= dot(row, &solved);
                }
            }
        }
        for (column, &chunk) in order.iter().enumerate().rev() {
            let mut own = self.vector[chunk];
            for block in starts[column]..starts[column + 1] {
                take_product(&mut own, &self.vector[order[rows[block]]], &self.below[block]);
            }
            backward(&self.diagonal[column], &mut own);
            self.vector[chunk] = own;
        }
    }
}
