//! A = L Lᵀ for small symmetric positive-definite matrices, stored as the rows of the lower
//! triangle. The factor keeps the reciprocal of its diagonal, so solving needs no division.

use std::ops::{Mul, SubAssign};

use crate::real::Real;

/// Where row `n` starts, which is also the storage that `n` rows need.
#[inline(always)]
pub const fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}

/// Runs `$body` with `$n` known to be 6 when it is, the size of a free body and of most arms, so
/// that the compiler unrolls that case.
macro_rules! unrolled_for_six {
    ($n:ident, $body:block) => {
        if $n == 6 {
            let $n = 6;
            $body
        } else {
            $body
        }
    };
}

/// Replaces A by L.
#[inline(always)]
pub fn factor<T: Real>(matrix: &mut [T], n: usize) {
    unrolled_for_six!(n, {
        let matrix = &mut matrix[..triangle(n)];
        for i in 0..n {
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
    });
}

/// x ← L⁻¹ x, for one right-hand side or three.
#[inline(always)]
pub fn forward<T: Real, V: Copy + SubAssign + Mul<T, Output = V>>(factor: &[T], x: &mut [V]) {
    let n = x.len();
    unrolled_for_six!(n, {
        let factor = &factor[..triangle(n)];
        for i in 0..n {
            let row = &factor[triangle(i)..][..=i];
            let mut sum = x[i];
            for k in 0..i {
                sum -= x[k] * row[k];
            }
            x[i] = sum * row[i];
        }
    });
}

/// x ← L⁻ᵀ x.
#[inline(always)]
pub fn backward<T: Real>(factor: &[T], x: &mut [T]) {
    let n = x.len();
    unrolled_for_six!(n, {
        let factor = &factor[..triangle(n)];
        for i in (0..n).rev() {
            let row = &factor[triangle(i)..][..=i];
            let solved = x[i] * row[i];
            x[i] = solved;
            for k in 0..i {
                x[k] -= solved * row[k];
            }
        }
    });
}
