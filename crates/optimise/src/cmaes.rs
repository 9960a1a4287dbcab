//! The covariance matrix adaptation evolution strategy, with active updates and the default
//! settings of Hansen, "The CMA Evolution Strategy: A Tutorial" (2016).
//!
//! It is asked for a whole generation and then told its losses, so that the caller can simulate a
//! generation in one batch.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// No direction's variance falls below this share of the largest.
const MIN_VARIANCE_RATIO: f64 = 1e-14;

/// The constants of a search, by the paper's names.
struct Rates {
    /// For each rank, the best first. The worse half are negative.
    weights: Vec<f64>,
    mu_eff: f64,
    c_sigma: f64,
    d_sigma: f64,
    c_c: f64,
    c_1: f64,
    c_mu: f64,
}

impl Rates {
    fn new(n: f64, population: usize) -> Self {
        let raw = (1..=population).map(|rank| ((population + 1) as f64 / 2.0 / rank as f64).ln());
        let [(gain, mu_eff), (loss, mu_eff_negative)] = [1.0, -1.0].map(|sign: f64| {
            let part = raw.clone().map(|weight| (sign * weight).max(0.0));
            let sum: f64 = part.clone().sum();
            (sum, sum * sum / part.map(|weight| weight * weight).sum::<f64>())
        });
        let c_sigma = (mu_eff + 2.0) / (n + mu_eff + 5.0);
        let c_1 = 2.0 / ((n + 1.3).powi(2) + mu_eff);
        let c_mu = (2.0 * (0.25 + mu_eff + 1.0 / mu_eff - 2.0) / ((n + 2.0).powi(2) + mu_eff))
            .min(1.0 - c_1);
        // The last of these bounds keeps the covariance positive definite.
        let negative_sum = (1.0 + c_1 / c_mu)
            .min(1.0 + 2.0 * mu_eff_negative / (mu_eff + 2.0))
            .min((1.0 - c_1 - c_mu) / (n * c_mu));
        Self {
            weights: raw
                .map(|w| if w > 0.0 { w / gain } else { w * negative_sum / loss })
                .collect(),
            d_sigma: 1.0 + 2.0 * (((mu_eff - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0) + c_sigma,
            c_c: (4.0 + mu_eff / n) / (n + 4.0 + 2.0 * mu_eff / n),
            mu_eff,
            c_sigma,
            c_1,
            c_mu,
        }
    }
}

/// A search in progress.
pub struct Cmaes {
    rates: Rates,
    mean: DVector<f64>,
    sigma: f64,
    covariance: DMatrix<f64>,
    /// The evolution paths of the step size and of the covariance.
    path_sigma: DVector<f64>,
    path_c: DVector<f64>,
    generations: i32,
    /// Each point of the generation asked for: z ~ N(0, I), and y = C^½ z.
    draws: Vec<[DVector<f64>; 2]>,
    random: ChaCha8Rng,
}

impl Cmaes {
    /// A search around `start`, with first steps of size `step` and at least four points a generation.
    pub fn new(start: &[f64], step: f64, population: usize, seed: u64) -> Self {
        let n = start.len();
        Self {
            rates: Rates::new(n as f64, population),
            mean: DVector::from_row_slice(start),
            sigma: step,
            covariance: DMatrix::identity(n, n),
            path_sigma: DVector::zeros(n),
            path_c: DVector::zeros(n),
            generations: 0,
            draws: Vec::new(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    /// The largest standard deviation of any coordinate.
    pub fn largest_step(&self) -> f64 {
        self.sigma * self.covariance.diagonal().max().sqrt()
    }

    /// The points of the next generation.
    pub fn ask(&mut self) -> Vec<Vec<f64>> {
        let mut eigen = self.covariance.clone().symmetric_eigen();
        let floor = MIN_VARIANCE_RATIO * eigen.eigenvalues.max();
        eigen.eigenvalues.apply(|variance| *variance = variance.max(floor).sqrt());
        let root = eigen.recompose();
        let draw = |_| {
            let z = DVector::from_fn(root.nrows(), |_, _| self.random.sample(StandardNormal));
            let y = &root * &z;
            [z, y]
        };
        self.draws = (0..self.rates.weights.len()).map(draw).collect();
        self.draws.iter().map(|[_, y]| (&self.mean + y * self.sigma).data.into()).collect()
    }

    /// Learns from the losses of the generation last asked for. NaN counts as the worst.
    pub fn tell(&mut self, losses: &[f64]) {
        let Rates { ref weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu } = self.rates;
        let mut ranked =
            Vec::from_iter(losses.iter().map(|loss| loss.min(f64::MAX)).zip(&self.draws));
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ranked = weights.iter().zip(ranked.iter().map(|own| own.1));
        let [z_mean, y_mean] = [0, 1].map(|k| {
            ranked.clone().map(|(weight, draw)| &draw[k] * weight.max(0.0)).sum::<DVector<f64>>()
        });
        self.mean += &y_mean * self.sigma;
        self.generations += 1;

        // The step grows if its path is longer than that of a random walk.
        let n = self.mean.len() as f64;
        let random_walk = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));
        self.path_sigma.axpy((c_sigma * (2.0 - c_sigma) * mu_eff).sqrt(), &z_mean, 1.0 - c_sigma);
        let length = self.path_sigma.norm() / random_walk;
        self.sigma *= (c_sigma / d_sigma * (length - 1.0)).min(1.0).exp();

        // While the step is growing fast, the covariance's path waits.
        let warmed_up = (1.0 - (1.0 - c_sigma).powi(2 * self.generations)).sqrt();
        let is_steady = f64::from(length / warmed_up < 1.4 + 2.0 / (n + 1.0));
        self.path_c.axpy(is_steady * (c_c * (2.0 - c_c) * mu_eff).sqrt(), &y_mean, 1.0 - c_c);
        let kept = 1.0 + c_1 * ((1.0 - is_steady) * c_c * (2.0 - c_c) - 1.0)
            - c_mu * weights.iter().sum::<f64>();
        self.covariance.ger(c_1, &self.path_c, &self.path_c, kept);
        for (&weight, [z, y]) in ranked {
            let weight = if weight < 0.0 { weight * n / z.norm_squared() } else { weight };
            self.covariance.ger(c_mu * weight, y, y, 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn learns_an_ellipsoid_whose_curvatures_differ_a_million_times() {
        // An ellipsoid in 10 dimensions takes CMA-ES about 4,000 evaluations to reach 10⁻⁹.
        let loss = |x: &Vec<f64>| -> f64 {
            x.iter().enumerate().map(|(k, x)| 1e6_f64.powf(k as f64 / 9.0) * x * x).sum()
        };
        let mut search = Cmaes::new(&[1.0; 10], 0.5, 10, 1);
        for _ in 0..500 {
            let losses = Vec::from_iter(search.ask().iter().map(loss));
            search.tell(&losses);
        }
        assert!(loss(&search.mean.data.into()) < 1e-9);
    }
}
