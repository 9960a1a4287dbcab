//! A smooth motion from rest to rest, made of a few sines for each joint.
//!
//! ```text
//! q(t) = q₀ + s w(t) (c − q₀ + Σₖ aₖ sin ωₖt + bₖ cos ωₖt)
//! ```
//!
//! The window w rises from 0 to 1 and falls again. The sum is scaled to stay within the joint's
//! range, and s so that it stays within its speed.

use std::f64::consts::TAU;

/// How many frequencies each joint has.
const FREQUENCIES: usize = 6;
/// The numbers that describe one joint's motion: its centre, and two for each frequency.
pub const NUMBERS: usize = 1 + 2 * FREQUENCIES;
/// The window rises and falls over this share of the duration, but for at most so many s.
const RAMP: (f64, f64) = (0.15, 2.0);

/// Where a joint starts, and what it must keep within.
#[derive(Clone, Copy, Debug)]
pub struct JointRoom {
    pub start: f64,
    pub range: [f64; 2],
    pub max_speed: f64,
}

/// The terms of the motion at some times, each with its first and second derivative.
pub struct Basis {
    pub times: Vec<f64>,
    windows: Vec<[f64; 3]>,
    waves: Vec<[[f64; 3]; NUMBERS - 1]>,
}

/// One joint's motion.
#[derive(Clone)]
pub struct JointMotion {
    start: f64,
    /// s (c − q₀), and s times each aₖ and bₖ.
    offset: f64,
    amplitudes: [f64; NUMBERS - 1],
}

/// A rise from 0 to 1 whose speed and acceleration are 0 at both ends.
fn rise(x: f64, rate: f64) -> [f64; 3] {
    let x = x.clamp(0.0, 1.0);
    [
        x.powi(3) * (10.0 - 15.0 * x + 6.0 * x * x),
        30.0 * (x * (1.0 - x)).powi(2) * rate,
        60.0 * x * (1.0 - x) * (1.0 - 2.0 * x) * rate * rate,
    ]
}

impl Basis {
    /// The frequencies are spaced evenly in ratio, from one period in the `duration` up to `top` Hz.
    pub fn new(times: Vec<f64>, duration: f64, top: f64) -> Self {
        let (ramp, lowest) = ((RAMP.0 * duration).min(RAMP.1), duration.recip().min(top));
        let window = |&time: &f64| {
            if time < 0.5 * duration {
                rise(time / ramp, ramp.recip())
            } else {
                rise((duration - time) / ramp, -ramp.recip())
            }
        };
        let waves = |&time: &f64| {
            std::array::from_fn(|term| {
                let rate = TAU
                    * lowest
                    * (top / lowest).powf((term / 2) as f64 / (FREQUENCIES - 1) as f64);
                // Faster sines are smaller, so that each takes a like share of the speed limit.
                let (size, (sin, cos)) =
                    (TAU * lowest / rate, (rate * time + (term % 2) as f64 * TAU / 4.0).sin_cos());
                [size * sin, size * rate * cos, -size * rate * rate * sin]
            })
        };
        Self {
            windows: times.iter().map(window).collect(),
            waves: times.iter().map(waves).collect(),
            times,
        }
    }

    fn sum(&self, sample: usize, amplitudes: &[f64]) -> [f64; 3] {
        [0, 1, 2].map(|order| {
            self.waves[sample].iter().zip(amplitudes).map(|(wave, size)| wave[order] * size).sum()
        })
    }
}

impl JointMotion {
    /// The widest and fastest motion of the shape that `numbers` give, judged at the times of `basis`.
    pub fn new(numbers: &[f64], room: &JointRoom, basis: &Basis) -> Self {
        let ([low, high], samples) = (room.range, 0..basis.times.len());
        let centre = 0.5 * (low + high) + 0.4 * (high - low) * (0.5 * numbers[0]).tanh();
        let sums = samples.clone().map(|sample| basis.sum(sample, &numbers[1..])[0]);
        let overshoot = sums
            .map(|own| (own / (high - centre)).max(own / (low - centre)))
            .fold(f64::MIN_POSITIVE, f64::max);
        let wide = Self {
            start: room.start,
            offset: centre - room.start,
            amplitudes: std::array::from_fn(|k| numbers[1 + k] / overshoot),
        };
        let top_speed = samples.map(|sample| wide.at(basis, sample)[1].abs()).fold(0.0, f64::max);
        wide.scaled((room.max_speed / top_speed).min(1.0))
    }

    /// With this share of its distance from the start at every time.
    pub fn scaled(&self, share: f64) -> Self {
        Self {
            start: self.start,
            offset: share * self.offset,
            amplitudes: self.amplitudes.map(|own| share * own),
        }
    }

    /// Position, velocity and acceleration at a time of `basis`.
    pub fn at(&self, basis: &Basis, sample: usize) -> [f64; 3] {
        let ([w, dw, ddw], [sum, rate, curve]) =
            (basis.windows[sample], basis.sum(sample, &self.amplitudes));
        let away = self.offset + sum;
        [self.start + w * away, dw * away + w * rate, ddw * away + 2.0 * dw * rate + w * curve]
    }
}
