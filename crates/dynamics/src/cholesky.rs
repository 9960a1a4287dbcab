//! A = L Lᵀ for a symmetric positive-definite 6×6 matrix, stored as the rows of the lower triangle.
//! The factor keeps the reciprocal of its diagonal, so solving needs no division.

use crate::mechanism::Chunk;
use crate::real::Real;

pub type Triangle<T> = [T; triangle(6)];

/// Where row `n` starts, which is also the storage that `n` rows need.
#[inline(always)]
pub const fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}

/// Replaces A by L.
#[inline(always)]
pub fn factor<T: Real>(matrix: &mut Triangle<T>) {
    for i in 0..6 {
        let (above, row) = matrix.split_at_mut(triangle(i));
        let row = &mut row[..=i];
        let mut pivot = row[i];
        for j in 0..i {
            let earlier = &above[triangle(j)..][..=j];
            let mut sum = row[j];
            for k in 0..j {
                sum -= row[k] * earlier[k];
            }
            row[j] = sum * earlier[j];
            pivot -= row[j] * row[j];
        }
        row[i] = pivot.sqrt().recip();
    }
}

/// x ← L⁻¹ x.
#[inline(always)]
pub fn forward<T: Real>(factor: &Triangle<T>, x: &mut Chunk<T>) {
    for i in 0..6 {
        let row = &factor[triangle(i)..][..=i];
        let mut sum = x[i];
        for k in 0..i {
            sum -= x[k] * row[k];
        }
        x[i] = sum * row[i];
    }
}

/// x ← L⁻ᵀ x.
#[inline(always)]
pub fn backward<T: Real>(factor: &Triangle<T>, x: &mut Chunk<T>) {
    for i in (0..6).rev() {
        let row = &factor[triangle(i)..][..=i];
        let solved = x[i] * row[i];
        x[i] = solved;
        for k in 0..i {
            x[k] -= solved * row[k];
        }
    }
}
