//! A convex quadratic, and its minimum within bounds.

use nalgebra::{DMatrix, DVector};

/// The active set is revised at most this often. The step is within its bounds after any number.
const MAX_REVISIONS: usize = 30;

/// The change of a loss with a step δ: gᵀ δ + ½ δᵀ H δ.
#[derive(Clone, Debug)]
pub struct Quadratic {
    /// H, which is positive definite.
    pub curvature: DMatrix<f64>,
    /// g.
    pub gradient: DVector<f64>,
}

impl Quadratic {
    /// The best step from `point` that keeps each coordinate within its bounds, by an active-set
    /// method. It is zero if the quadratic is not finite.
    pub fn minimum(&self, point: &[f64], bounds: &[[f64; 2]]) -> DVector<f64> {
        let count = point.len();
        let room =
            Vec::from_iter(point.iter().zip(bounds).map(|(x, ends)| ends.map(|end| end - x)));
        let mut step = DVector::from_fn(count, |k, _| 0_f64.clamp(room[k][0], room[k][1]));
        let presses = |k: usize, step: f64, slope: f64| {
            (step <= room[k][0] && slope >= 0.0) || (step >= room[k][1] && slope <= 0.0)
        };
        let mut is_held = Vec::from_iter(
            (0..count).map(|k| room[k][0] == room[k][1] || presses(k, step[k], self.gradient[k])),
        );
        for _ in 0..MAX_REVISIONS {
            let free = Vec::from_iter((0..count).filter(|&k| !is_held[k]));
            let slopes = &self.gradient + &self.curvature * &step;
            let Some(factor) = self.curvature.select_rows(&free).select_columns(&free).cholesky()
            else {
                break;
            };
            let mut has_hit = false;
            for (&k, change) in free.iter().zip(&factor.solve(&slopes.select_rows(&free))) {
                let wanted = step[k] - change;
                step[k] = wanted.clamp(room[k][0], room[k][1]);
                is_held[k] = step[k] != wanted;
                has_hit |= is_held[k];
            }
            if has_hit {
                continue;
            }
            let slopes = &self.gradient + &self.curvature * &step;
            let still_held =
                Vec::from_iter((0..count).map(|k| is_held[k] && presses(k, step[k], slopes[k])));
            if still_held == is_held {
                break;
            }
            is_held = still_held;
        }
        if step.iter().all(|own| own.is_finite()) { step } else { DVector::zeros(count) }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{dmatrix, dvector};

    use super::*;

    #[test]
    fn a_coordinate_that_hits_its_bound_leaves_the_rest_to_the_other() {
        // Without bounds the step is (2, −1). With y held at 0, x = 3 / 2.
        let quadratic =
            Quadratic { curvature: dmatrix![2.0, 1.0; 1.0, 2.0], gradient: dvector![-3.0, 0.0] };
        let free = quadratic.minimum(&[0.0; 2], &[[-9.0, 9.0]; 2]);
        assert!((free - dvector![2.0, -1.0]).norm() < 1e-12);
        let held = quadratic.minimum(&[0.0, 0.5], &[[-9.0, 9.0], [0.5, 9.0]]);
        assert!((held - dvector![1.5, 0.0]).norm() < 1e-12);
    }
}
