//! A small linear system that need not be symmetric, solved by Gaussian elimination.
//!
//! Rows are not swapped, since that would differ from lane to lane.

use crate::problem::add_multiple;
use crate::real::Real;

/// Columns are worked on in groups of this many, so that one world too gains from SIMD.
pub const WIDTH: usize = 4;
pub type Group<T> = [T; WIDTH];

pub struct DenseSystem<T> {
    /// How many unknowns there are, and how many groups in a row.
    pub count: usize,
    pub groups: usize,
    /// By rows, each with its right-hand side after its last coefficient.
    pub entries: Vec<Group<T>>,
    pub solution: Vec<T>,
}

impl<T: Real> DenseSystem<T> {
    pub fn with_capacity(unknowns: usize) -> Self {
        let entries = Vec::with_capacity(unknowns * (unknowns / WIDTH + 1));
        Self { count: 0, groups: 0, entries, solution: Vec::with_capacity(unknowns) }
    }

    /// How many entries a row takes up.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.groups * WIDTH
    }

    #[inline(always)]
    pub fn resize(&mut self, count: usize, zero: T) {
        (self.count, self.groups) = (count, count / WIDTH + 1);
        self.entries.resize(count * self.groups, [zero; WIDTH]);
        self.solution.resize(count, zero);
    }

    /// Uses the entries up. An unknown with a pivot of zero is left at zero.
    #[inline(always)]
    pub fn solve(&mut self) {
        let Self { count, groups, .. } = *self;
        // A group of columns at a time, so that each later entry is read and written once for all of
        // them. Until an unknown is found, its place holds the inverse of its pivot.
        for first in (0..count).step_by(WIDTH) {
            let (group, end) = (first / WIDTH, count.min(first + WIDTH));
            let (block, later) =
                self.entries[first * groups..].split_at_mut((end - first) * groups);
            for k in 0..end - first {
                let (row, others) = block[k * groups..].split_at_mut(groups);
                let pivot = row[group][k];
                let inverse = pivot.recip().only(pivot.abs().positive());
                self.solution[first + k] = inverse;
                for other in others.chunks_exact_mut(groups) {
                    let share = -other[group][k] * inverse;
                    for (own, taken) in other[group..].iter_mut().zip(&row[group..]) {
                        add_multiple(own, taken, share);
                    }
                }
            }
            if later.is_empty() {
                break;
            }
            let rest = groups - group;
            let pivots = [0, 1, 2, 3].map(|k| &block[k * groups + group..][..rest]);
            let inverses = &self.solution[first..][..WIDTH];
            for other in later.chunks_exact_mut(groups) {
                let other = &mut other[group..][..rest];
                let mut shares = other[0];
                for k in 0..WIDTH {
                    shares[k] = -shares[k] * inverses[k];
                    for next in k + 1..WIDTH {
                        shares[next] += pivots[k][0][next] * shares[k];
                    }
                }
                for index in 1..rest {
                    let mut own = other[index];
                    for k in 0..WIDTH {
                        add_multiple(&mut own, &pivots[k][index], shares[k]);
                    }
                    other[index] = own;
                }
            }
        }
        for (number, row) in self.entries.chunks_exact(groups).enumerate().rev() {
            let row = row.as_flattened();
            let mut sum = row[count];
            for (entry, known) in
                row[number + 1..count].iter().zip(&self.solution[number + 1..]).rev()
            {
                sum -= *entry * *known;
            }
            self.solution[number] = self.solution[number] * sum;
        }
    }
}
