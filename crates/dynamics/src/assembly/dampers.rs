//! Dampers between the joints of a tree: those of its tendons, and the very stiff ones that close its loops.
//!
//! One with the gradient j and the gain k adds k j jᵀ to the effective mass. With g = √k L⁻¹ j, that
//! multiplies L by the root of 1 + g gᵀ, whose inverse is 1 − α g gᵀ. So they are exact, and leave
//! nothing for a solver to do.

use std::ops::Range;

use crate::mechanism::Chunk;
use crate::problem::dot;
use crate::real::Real;

pub struct Dampers<T> {
    /// α of each, and where its g is.
    all: Vec<(T, Range<usize>)>,
    directions: Vec<Chunk<T>>,
    of_tree: Vec<Range<usize>>,
}

impl<T: Real> Dampers<T> {
    pub fn with_capacity(trees: usize, dampers: usize, chunks: usize) -> Self {
        Self {
            all: Vec::with_capacity(dampers),
            directions: Vec::with_capacity(dampers * chunks),
            of_tree: vec![0..0; trees],
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.all.clear();
        self.directions.clear();
    }

    /// Begins the list of a tree.
    #[inline(always)]
    pub fn open(&mut self, tree: usize) {
        self.of_tree[tree] = self.all.len()..self.all.len();
    }

    /// How many chunks a tree has, or 0 if it has no damper.
    #[inline(always)]
    pub fn chunks(&self, tree: usize) -> usize {
        self.all[self.of_tree[tree].clone()].first().map_or(0, |own| own.1.len())
    }

    /// Adds one to the tree that was opened last, and to its u*. `row` is L⁻¹ j of the bare tree, and is
    /// used up. The damper aims at a `change` of its velocity.
    #[inline(always)]
    pub fn add(
        &mut self,
        tree: usize,
        row: &mut [Chunk<T>],
        (gain, change): (T, T),
        free: &mut [Chunk<T>],
    ) {
        self.forward(tree, row);
        let (root, first) = (gain.sqrt(), self.directions.len());
        row.as_flattened_mut().iter_mut().for_each(|part| *part = *part * root);
        let square = dot(row, row) + 1.0;
        let share = (square + square.sqrt()).recip();
        let along = root * change / square.sqrt() - dot(row, free) * share;
        add_multiple(free, row, along);
        self.directions.extend_from_slice(row);
        self.all.push((share, first..self.directions.len()));
        self.of_tree[tree].end += 1;
    }

    /// Their part of x ← L⁻¹ x.
    #[inline(always)]
    pub fn forward(&self, tree: usize, x: &mut [Chunk<T>]) {
        for damper in &self.all[self.of_tree[tree].clone()] {
            self.apply(damper, x);
        }
    }

    /// Their part of x ← L⁻ᵀ x.
    #[inline(always)]
    pub fn backward(&self, tree: usize, x: &mut [Chunk<T>]) {
        for damper in self.all[self.of_tree[tree].clone()].iter().rev() {
            self.apply(damper, x);
        }
    }

    #[inline(always)]
    fn apply(&self, (share, place): &(T, Range<usize>), x: &mut [Chunk<T>]) {
        let direction = &self.directions[place.clone()];
        add_multiple(x, direction, -dot(direction, x) * *share);
    }
}

#[inline(always)]
fn add_multiple<T: Real>(x: &mut [Chunk<T>], direction: &[Chunk<T>], factor: T) {
    for (own, direction) in x.iter_mut().zip(direction) {
        let mut sum = *own;
        for k in 0..6 {
            sum[k] += direction[k] * factor;
        }
        *own = sum;
    }
}
