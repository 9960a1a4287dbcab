//! The number type of every kernel: one `f64`, or one for each of several worlds.
//!
//! Both round alike, and kernels choose with masks instead of branches, so a world's result does
//! not depend on its neighbours. Kernels are `#[inline(always)]` and entered through [`on_cpu`],
//! which is what lets the compiler use the instruction set that was found at run time.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Neg, Not, Sub, SubAssign};

use fearless_simd::{Simd, f64x8, mask64x8};

/// How many worlds a batch steps at once.
pub const LANES: usize = 8;

/// Evaluates an expression with the instruction set of the [`Real`] given first.
macro_rules! on_cpu {
    ($number:expr, $work:expr) => {
        $number.vectorized(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use on_cpu;

/// A real number in each lane. A value also proves that its instruction set is there, which is why
/// constants are made from another value.
pub trait Real:
    Copy
    + Send
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// True or false in each lane.
    type Mask: Copy
        + Send
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;
    const LANES: usize;

    fn constant(self, value: f64) -> Self;
    /// One value a lane; the last fills any lanes left over.
    fn load(self, values: &[f64]) -> Self;
    fn lanes(&self) -> &[f64];
    fn lanes_mut(&mut self) -> &mut [f64];
    /// False where either side is NaN.
    fn below(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, if_true: Self, if_false: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn vectorized<R>(self, work: impl FnOnce() -> R) -> R;

    #[inline(always)]
    fn zero(self) -> Self {
        self.constant(0.0)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        self.constant(1.0) / self
    }

    #[inline(always)]
    fn positive(self) -> Self::Mask {
        self.zero().below(self)
    }

    /// This value where the mask holds, and zero elsewhere.
    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        Self::select(mask, self, self.zero())
    }

    #[inline(always)]
    fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }

    /// At least `floor`, which makes a divisor safe.
    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(self.constant(floor))
    }

    /// −1 where negative, and 1 elsewhere.
    #[inline(always)]
    fn sign(self) -> Self {
        Self::select(self.below(self.zero()), self.constant(-1.0), self.constant(1.0))
    }

    /// Sine and cosine, to about 1e-15, from the Taylor series of half the reduced angle.
    #[inline(always)]
    fn sin_cos(self) -> (Self, Self) {
        // Adding and taking away 1.5·2⁵² rounds to a whole number.
        const ROUND: f64 = 6_755_399_441_055_744.0;
        const INVERSE_FACTORIALS: [f64; 22] = {
            let (mut table, mut n) = ([1.0; 22], 1);
            while n < 22 {
                table[n] = table[n - 1] / n as f64;
                n += 1;
            }
            table
        };
        let turns = (self * (1.0 / std::f64::consts::TAU) + ROUND) - ROUND;
        let half = self * 0.5 - turns * std::f64::consts::PI;
        let minus_square = -(half * half);
        let mut cos = self.constant(INVERSE_FACTORIALS[20]);
        let mut sin = self.constant(INVERSE_FACTORIALS[21]);
        for term in (0..10).rev() {
            cos = cos * minus_square + INVERSE_FACTORIALS[2 * term];
            sin = sin * minus_square + INVERSE_FACTORIALS[2 * term + 1];
        }
        sin = sin * half;
        (sin * cos * 2.0, sin * sin * -2.0 + 1.0)
    }

    /// Whether a mask is true in one lane. For code that takes a lane at a time.
    fn holds(mask: Self::Mask, lane: usize) -> bool;

    /// The lanes in which a mask is true.
    fn lanes_of(mask: Self::Mask) -> impl Iterator<Item = usize> {
        (0..Self::LANES).filter(move |&lane| Self::holds(mask, lane))
    }

    /// One value from each item, a lane each. For set-up, not for kernels.
    fn gather<I>(self, items: &[I], value: impl Fn(&I) -> f64) -> Self {
        let mut gathered = self;
        for (lane, slot) in gathered.lanes_mut().iter_mut().enumerate() {
            *slot = value(&items[lane.min(items.len() - 1)]);
        }
        gathered
    }
}

impl Real for f64 {
    type Mask = bool;
    const LANES: usize = 1;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        value
    }
    #[inline(always)]
    fn load(self, values: &[f64]) -> Self {
        values[0]
    }
    #[inline(always)]
    fn lanes(&self) -> &[f64] {
        std::slice::from_ref(self)
    }
    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }
    #[inline(always)]
    fn below(self, other: Self) -> bool {
        self < other
    }
    #[inline(always)]
    fn select(mask: bool, if_true: Self, if_false: Self) -> Self {
        if mask { if_true } else { if_false }
    }
    #[inline(always)]
    fn any(mask: bool) -> bool {
        mask
    }
    #[inline(always)]
    fn holds(mask: bool, _lane: usize) -> bool {
        mask
    }
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(self < other, self, other)
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(self > other, self, other)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        f64::abs(self)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
    #[inline(never)]
    fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
        // One world gains from AVX2 too, and rounds the same with it.
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = fearless_simd::Level::new().as_avx2() {
            return simd.vectorize(work);
        }
        work()
    }
}

mod simd {
    use fearless_simd::prelude::*;

    use super::{LANES, Simd, f64x8, mask64x8};

    impl<S: Simd> super::Real for f64x8<S> {
        type Mask = mask64x8<S>;
        const LANES: usize = LANES;

        #[inline(always)]
        fn constant(self, value: f64) -> Self {
            Self::splat(self.simd, value)
        }
        #[inline(always)]
        fn load(self, values: &[f64]) -> Self {
            if values.len() == LANES {
                return Self::from_slice(self.simd, values);
            }
            super::Real::gather(self, values, |value| *value)
        }
        #[inline(always)]
        fn lanes(&self) -> &[f64] {
            self.as_slice()
        }
        #[inline(always)]
        fn lanes_mut(&mut self) -> &mut [f64] {
            self.as_mut_slice()
        }
        #[inline(always)]
        fn below(self, other: Self) -> mask64x8<S> {
            self.simd_lt(other)
        }
        #[inline(always)]
        fn select(mask: mask64x8<S>, if_true: Self, if_false: Self) -> Self {
            mask.select(if_true, if_false)
        }
        #[inline(always)]
        fn any(mask: mask64x8<S>) -> bool {
            mask.any_true()
        }
        #[inline(always)]
        fn holds(mask: mask64x8<S>, lane: usize) -> bool {
            mask.to_bitmask() >> lane & 1 == 1
        }
        #[inline(always)]
        fn min(self, other: Self) -> Self {
            SimdBase::min(self, other)
        }
        #[inline(always)]
        fn max(self, other: Self) -> Self {
            SimdBase::max(self, other)
        }
        #[inline(always)]
        fn abs(self) -> Self {
            SimdBase::abs(self)
        }
        #[inline(always)]
        fn sqrt(self) -> Self {
            SimdFloat::sqrt(self)
        }
        #[inline(always)]
        fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
            self.simd.vectorize(work)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Real;

    #[test]
    fn sine_and_cosine_match_the_standard_library_over_several_turns() {
        for step in -4000..4000 {
            let angle = f64::from(step) * 0.005;
            let (sin, cos) = Real::sin_cos(angle);
            assert!((sin - angle.sin()).hypot(cos - angle.cos()) < 4e-15, "at {angle}");
        }
    }
}
