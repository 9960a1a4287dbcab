//! The G of one block on one tree, while it is being worked out.

use crate::math::{Column, Vec3};
use crate::problem::Segment;
use crate::real::Real;

/// Zero between blocks. A block keeps only the chunks that it has touched.
pub struct Columns<T> {
    values: Vec<Vec3<T>>,
    touched: Vec<bool>,
}

impl<T: Real> Columns<T> {
    pub fn new(zero: T, chunks: usize) -> Self {
        Self { values: vec![Vec3::repeat(zero); 6 * chunks], touched: vec![false; chunks] }
    }

    /// The column of a velocity, counted from the first of its tree.
    #[inline(always)]
    pub fn of(&mut self, dof: usize) -> &mut Vec3<T> {
        self.touched[dof / 6] = true;
        &mut self.values[dof]
    }

    /// All the columns of a tree with so many velocities.
    #[inline(always)]
    pub fn all(&mut self, dofs: usize) -> &mut [Vec3<T>] {
        self.touched[..dofs.div_ceil(6)].fill(true);
        &mut self.values[..dofs]
    }

    /// Moves them to the end of `segments`, for a tree whose chunks begin at `first`.
    #[inline(always)]
    pub fn hand_over(&mut self, first: usize, segments: &mut Vec<Segment<T>>) {
        let (chunks, _) = self.values.as_chunks_mut::<6>();
        for (offset, (columns, touched)) in chunks.iter_mut().zip(&mut self.touched).enumerate() {
            if std::mem::take(touched) {
                segments.push(Segment { chunk: first + offset, columns: *columns });
                *columns = [Vec3::repeat(columns[0].x.zero()); 6];
            }
        }
    }
}

/// What a tendon's damping adds to the factor of its tree.
///
/// It adds k j jᵀ to A, with j the tendon's gradient. With g = √k L⁻¹ j, that multiplies L by the
/// root of 1 + g gᵀ, whose inverse is 1 − α g gᵀ.
pub struct Damper<T> {
    pub is_on: bool,
    /// g.
    pub direction: Vec<T>,
    /// α.
    share: T,
}

impl<T: Real> Damper<T> {
    pub fn new(zero: T, dofs: usize) -> Self {
        Self { is_on: false, direction: vec![zero; dofs], share: zero }
    }

    /// Works out α once `direction` is set.
    #[inline(always)]
    pub fn finish(&mut self) {
        let mut square = self.share.constant(1.0);
        for part in &self.direction {
            square += *part * *part;
        }
        self.share = (square + square.sqrt()).recip();
    }

    /// x ← (1 − α g gᵀ) x.
    #[inline(always)]
    pub fn apply<V: Column<T>>(&self, x: &mut [V]) {
        if !self.is_on {
            return;
        }
        let mut along = x[0] * self.direction[0];
        for (own, part) in x.iter().zip(&self.direction).skip(1) {
            along += *own * *part;
        }
        along = along * self.share;
        for (own, part) in x.iter_mut().zip(&self.direction) {
            *own -= along * *part;
        }
    }
}
