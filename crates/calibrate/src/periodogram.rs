//! Finds the order n of a ripple: the wave sin nq that is strongest in a fit's differences.

use std::f64::consts::TAU;

/// The fewest and the most periods within a joint's range of motion that are looked for, in quarters.
const QUARTERS: [usize; 2] = [6, 160];

/// One joint's differences along its position.
pub struct Periodogram {
    /// Each position, whether the joint moves forwards there, and the difference, with a mean of 0 and
    /// a mean square of 1.
    samples: Vec<(f64, bool, f64)>,
    range: f64,
}

impl Periodogram {
    /// Each sample is a position, a velocity and a difference.
    pub fn new(samples: &[[f64; 3]]) -> Self {
        let (positions, count) = (|| samples.iter().map(|own| own[0]), samples.len() as f64);
        let mean = samples.iter().map(|own| own[2]).sum::<f64>() / count;
        let spread = (samples.iter().map(|own| (own[2] - mean).powi(2)).sum::<f64>() / count)
            .sqrt()
            .max(f64::MIN_POSITIVE);
        Self {
            samples: samples
                .iter()
                .map(|own| (own[0], own[1] > 0.0, (own[2] - mean) / spread))
                .collect(),
            range: positions().fold(f64::MIN, f64::max) - positions().fold(f64::MAX, f64::min),
        }
    }

    /// The two directions count apart, since a joint's response lags along its path. It is weighted by
    /// the order, since any smooth error has much power at low ones.
    fn power(&self, order: f64) -> f64 {
        let mut sums = [[0.0; 2]; 2];
        for &(position, is_forwards, difference) in &self.samples {
            let ((sin, cos), sums) =
                ((order * position).sin_cos(), &mut sums[usize::from(is_forwards)]);
            sums[0] += difference * sin;
            sums[1] += difference * cos;
        }
        order * sums.as_flattened().iter().map(|own| own * own).sum::<f64>()
    }
}

/// The order with the most power over some joints. `None` if they do not move.
pub fn strongest_order(joints: &[Periodogram]) -> Option<f64> {
    let range = joints.iter().map(|own| own.range).reduce(f64::max).filter(|own| *own > 1e-3)?;
    let orders = (QUARTERS[0]..=QUARTERS[1]).map(|quarters| 0.25 * quarters as f64 * TAU / range);
    let powers =
        orders.map(|order| (joints.iter().map(|own| own.power(order)).sum::<f64>(), order));
    powers.max_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1)
}
