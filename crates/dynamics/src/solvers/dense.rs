//! The linear system (1 + Σ Gᵢᵀ Kᵢ Gᵢ) x = b over an island's velocities, which both Newton's
//! method and ADMM solve. Its size does not grow with the number of contacts.

use crate::cholesky::{backward, factor, forward, triangle};
use crate::math::Mat3;
use crate::mechanism::Chunk;
use crate::problem::Segment;
use crate::real::Real;

/// Room is reserved for islands of up to this many chunks; a larger one grows it once.
const RESERVED_CHUNKS: usize = 128;

pub struct DenseSystem<T> {
    matrix: Vec<T>,
    /// b on entry to [`Self::solve`], and x on return.
    pub vector: Vec<Chunk<T>>,
}

impl<T: Real> DenseSystem<T> {
    pub fn with_capacity(chunks: usize) -> Self {
        let matrix = Vec::with_capacity(triangle(6 * chunks.min(RESERVED_CHUNKS)));
        Self { matrix, vector: Vec::with_capacity(chunks) }
    }

    #[inline(always)]
    pub fn set_vector(&mut self, vector: &[Chunk<T>]) {
        self.vector.clear();
        self.vector.extend_from_slice(vector);
    }

    #[inline(always)]
    pub fn set_identity(&mut self, zero: T, chunks: usize) {
        self.matrix.clear();
        self.matrix.resize(triangle(6 * chunks), zero);
        for row in 0..6 * chunks {
            self.matrix[triangle(row) + row] = zero.constant(1.0);
        }
    }

    /// Adds Gᵀ K G for one block's segments and a symmetric K.
    #[inline(always)]
    pub fn add(&mut self, segments: &[Segment<T>], weight: &Mat3<T>) {
        for rows in segments {
            for i in 0..6 {
                let weighted = weight.apply(rows.columns[i]);
                let row = &mut self.matrix[triangle(6 * rows.chunk + i)..];
                for other in segments {
                    let width = match other.chunk.cmp(&rows.chunk) {
                        std::cmp::Ordering::Less => 6,
                        std::cmp::Ordering::Equal => i + 1,
                        std::cmp::Ordering::Greater => continue,
                    };
                    for (entry, column) in
                        row[6 * other.chunk..][..width].iter_mut().zip(&other.columns)
                    {
                        *entry += weighted.dot(*column);
                    }
                }
            }
        }
    }

    #[inline(always)]
    pub fn factor(&mut self, chunks: usize) {
        factor(&mut self.matrix, 6 * chunks);
    }

    #[inline(always)]
    pub fn solve(&mut self) {
        forward(&self.matrix, self.vector.as_flattened_mut());
        backward(&self.matrix, self.vector.as_flattened_mut());
    }
}
