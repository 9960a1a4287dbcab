//! A Gaussian process over the cost of some points in two sources, and entropy search on it.
//!
//! ```text
//! target cost = simulated cost + error        k = k_simulated + [both in the target] × k_error
//! ```
//!
//! The points are fixed, so the belief is one joint normal, and an observation a rank-one update.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap_model::{Error, Result};

use crate::numbers::lowest;

/// How many cost functions are drawn from the belief to weigh experiments.
const DRAWS: usize = 400;
/// The length scale of both squared-exponential kernels.
const LENGTH: f64 = 0.8;
/// The share of the prior variance that is added to keep a covariance positive definite.
const JITTER: f64 = 1e-6;

/// Where an experiment is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Simulation,
    Target,
}

/// What is believed before any experiment. Pairs are by [`Source`].
pub struct Prior {
    pub mean: f64,
    pub simulated_variance: f64,
    pub error_variance: f64,
    pub noise_variances: [f64; 2],
    /// What an experiment costs.
    pub efforts: [f64; 2],
}

/// The belief about each point's simulated cost, and then each one's target cost.
pub struct Belief {
    prior: Prior,
    points: usize,
    mean: DVector<f64>,
    covariance: DMatrix<f64>,
}

impl Belief {
    pub fn new(points: &[DVector<f64>], prior: Prior) -> Self {
        let count = points.len();
        let covariance = DMatrix::from_fn(2 * count, 2 * count, |row, column| {
            let distance = points[row % count].metric_distance(&points[column % count]) / LENGTH;
            let error = if row.min(column) >= count { prior.error_variance } else { 0.0 };
            let jitter = if row == column { JITTER } else { 0.0 };
            (prior.simulated_variance + error) * ((-0.5 * distance * distance).exp() + jitter)
        });
        Self { mean: DVector::repeat(2 * count, prior.mean), points: count, covariance, prior }
    }

    fn index(&self, source: Source, point: usize) -> usize {
        source as usize * self.points + point
    }

    /// Takes in a cost that was measured.
    pub fn observe(&mut self, source: Source, point: usize, cost: f64) {
        let index = self.index(source, point);
        let link = self.covariance.column(index).into_owned();
        let variance = link[index] + self.prior.noise_variances[source as usize];
        self.mean.axpy((cost - self.mean[index]) / variance, &link, 1.0);
        self.covariance.ger(-1.0 / variance, &link, &link, 1.0);
    }

    /// The point of least expected cost in the target.
    pub fn best(&self) -> usize {
        lowest(self.mean.iter().skip(self.points).copied())
    }

    /// The experiment, in one of `sources`, that tells most for its effort about where the target's
    /// minimum x* is. Taking its result y as normal given x*, that information is
    ///
    /// ```text
    /// H(x*) − E H(x* | y)  =  H(y) − E H(y | x*)  ≈  ½ ln (Var y / E Var(y | x*))
    /// ```
    pub fn next(&self, sources: &[Source], random: &mut ChaCha8Rng) -> Result<(Source, usize)> {
        let indefinite = || Error::Failure("the costs give no valid Gaussian process".into());
        let root = self.covariance.clone().cholesky().ok_or_else(indefinite)?.unpack();
        let draws = root
            * DMatrix::from_fn(self.mean.len(), DRAWS, |_, _| {
                random.sample::<f64, _>(StandardNormal)
            });
        let mut by_minimum: BTreeMap<usize, (f64, DVector<f64>)> = BTreeMap::new();
        for draw in draws.column_iter() {
            let minimum = lowest(draw.iter().zip(&self.mean).skip(self.points).map(|(d, m)| d + m));
            let group = by_minimum.entry(minimum).or_insert((0.0, DVector::zeros(draw.len())));
            group.0 += 1.0;
            group.1 += draw;
        }
        let worth = |&(source, point): &(Source, usize)| {
            let (index, noise) =
                (self.index(source, point), self.prior.noise_variances[source as usize]);
            let squares = draws.row(index).norm_squared();
            let explained: f64 = by_minimum.values().map(|(n, sum)| sum[index].powi(2) / n).sum();
            let remaining = (squares - explained) / (DRAWS - by_minimum.len()) as f64;
            let information = 0.5 * ((squares / DRAWS as f64 + noise) / (remaining + noise)).ln();
            information / self.prior.efforts[source as usize]
        };
        let all = sources.iter().flat_map(|&source| (0..self.points).map(move |p| (source, p)));
        let experiments = Vec::from_iter(all);
        Ok(experiments[lowest(experiments.iter().map(|experiment| -worth(experiment)))])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers::random_for;
    use crate::toy::assert_near;

    fn belief(simulated_variance: f64, error_variance: f64) -> Belief {
        let points = [-3.0, 0.0, 3.0].map(|x| DVector::repeat(1, x));
        let (noise_variances, efforts) = ([0.01; 2], [1.0, 10.0]);
        let prior =
            Prior { mean: 0.0, simulated_variance, error_variance, noise_variances, efforts };
        Belief::new(&points, prior)
    }

    #[test]
    fn a_simulation_leaves_the_error_term_unknown() {
        let mut belief = belief(1.0, 0.25);
        belief.observe(Source::Simulation, 1, -2.0);
        let index = belief.index(Source::Target, 1);
        assert_near(belief.mean[index], -2.0 / 1.01, 1e-4);
        assert_near(belief.covariance[(index, index)], 0.25 + 0.01 / 1.01, 1e-4);
        assert_eq!(belief.best(), 1);
    }

    #[test]
    fn simulates_while_that_informs_and_then_pays_for_the_target() {
        let (mut belief, mut random) = (belief(1.0, 0.25), random_for("test", 0));
        let both = [Source::Simulation, Source::Target];
        assert_eq!(belief.next(&both, &mut random).unwrap().0, Source::Simulation);
        for (point, cost) in [(0, 0.0), (1, 0.0), (2, 9.0)].repeat(20) {
            belief.observe(Source::Simulation, point, cost);
        }
        let (source, point) = belief.next(&both, &mut random).unwrap();
        assert_eq!(source, Source::Target);
        assert_ne!(point, 2, "that point cannot be the minimum");
    }
}
