//! Levenberg–Marquardt, for losses that are smooth in their parameters.
//!
//! The loss need not be a plain sum of squares; a mean distance is not. So the search goes in rounds, each a plain
//! least-squares problem whose weights are those at the point where the round begins.

use std::cell::{Cell, OnceCell, RefCell};

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};
use realgap_model::{Error, Result};

use crate::Minimum;
use crate::memo::Memo;
/// A loss that is a weighted sum of squares, whose weights may depend on the misfits themselves.
/// Coordinates should be scaled so that a step of 1 is large but plausible.
pub trait WeightedSquares {
    /// How far a model is from its data at one point.
    type Misfit;

    /// All that its losses depend on, by which finished rounds are remembered.
    fn key(&self) -> impl serde::Serialize;

    /// The misfit at each point.
    fn misfits(&self, points: &[Vec<f64>]) -> Result<Vec<Self::Misfit>>;

    /// The loss at a point that has this misfit.
    fn loss(&self, point: &[f64], misfit: &Self::Misfit) -> f64;

    /// The weight of each term at this misfit.
    fn weights(&self, misfit: &Self::Misfit) -> Vec<f64>;

    /// The numbers whose squares add up to the loss, given the square root of each term's weight.
    fn residuals(&self, point: &[f64], misfit: &Self::Misfit, scales: &[f64]) -> Vec<f64>;
}

/// The step of the finite differences.
const STEP: f64 = 0.01;
/// After this many iterations the weights are renewed, and progress is saved.
const ITERATIONS_A_ROUND: usize = 2;
/// It stops when a round gains less than this share of the loss.
const MIN_GAIN: f64 = 0.002;

/// One round. The solver ends when it is refused a residual or a Jacobian.
struct Round<'a, P> {
    objective: &'a P,
    point: DVector<f64>,
    budget: usize,
    iterations: Cell<usize>,
    out_of_budget: Cell<bool>,
    /// The square root of each term's weight.
    scales: OnceCell<Vec<f64>>,
    /// The residuals at `point`.
    latest: RefCell<Vec<f64>>,
    best: RefCell<Minimum>,
    error: RefCell<Option<Error>>,
}

impl<P: WeightedSquares> Round<'_, P> {
    fn evaluate(&self, points: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
        let mut best = self.best.borrow_mut();
        if best.evaluations + points.len() > self.budget {
            self.out_of_budget.set(true);
            return None;
        }
        best.evaluations += points.len();
        let objective = self.objective;
        let all =
            objective.misfits(points).map_err(|error| self.error.replace(Some(error))).ok()?;
        let scales = self
            .scales
            .get_or_init(|| objective.weights(&all[0]).into_iter().map(f64::sqrt).collect());
        let of_point = |(point, misfit): (&Vec<f64>, P::Misfit)| {
            let loss = objective.loss(point, &misfit);
            if loss < best.loss {
                (best.point, best.loss) = (point.clone(), loss);
            }
            objective.residuals(point, &misfit, scales)
        };
        Some(points.iter().zip(all).map(of_point).collect())
    }
}

impl<P: WeightedSquares> LeastSquaresProblem<f64, Dyn, Dyn> for Round<'_, P> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, point: &DVector<f64>) {
        self.point.clone_from(point);
    }

    fn params(&self) -> DVector<f64> {
        self.point.clone()
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        let residuals = self.evaluate(&[self.point.as_slice().to_vec()])?.remove(0);
        self.latest.replace(residuals.clone());
        Some(residuals.into())
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        if self.iterations.replace(self.iterations.get() + 1) == ITERATIONS_A_ROUND {
            return None;
        }
        let nudged = |axis: usize| {
            let mut point = self.point.as_slice().to_vec();
            point[axis] += STEP;
            point
        };
        let (columns, here) = (
            self.evaluate(&Vec::from_iter((0..self.point.len()).map(nudged)))?,
            self.latest.borrow(),
        );
        Some(DMatrix::from_fn(here.len(), columns.len(), |row, axis| {
            (columns[axis][row] - here[row]) / STEP
        }))
    }
}

/// Descends from `start`, whose loss may be infinite if it is not known, trying at most `budget`
/// points.
pub fn descend(
    objective: &impl WeightedSquares,
    (start, loss): (&[f64], f64),
    budget: usize,
    memo: &Memo,
) -> Result<Minimum> {
    let mut best = Minimum { point: start.into(), loss, evaluations: 0, converged: false };
    while !best.converged && best.evaluations + start.len() + 2 <= budget {
        let left = budget - best.evaluations;
        let saved = memo.recall(&("descend", objective.key(), &best.point, left), || {
            let round = Round {
                objective,
                point: best.point.clone().into(),
                budget: left,
                iterations: Cell::new(0),
                out_of_budget: Cell::new(false),
                scales: OnceCell::new(),
                latest: RefCell::default(),
                best: RefCell::new(Minimum { evaluations: 0, loss: f64::INFINITY, ..best.clone() }),
                error: RefCell::default(),
            };
            // Axes are already scaled alike, and the first step is kept to a length of about 2.
            let first_step = 2.0 / round.point.norm().max(0.5);
            let solver = LevenbergMarquardt::new()
                .with_scale_diag(false)
                .with_stepbound(first_step)
                .with_tol(1e-5);
            let (round, _) = solver.minimize(round);
            let Minimum { point, loss, evaluations, .. } = round.best.into_inner();
            let figures = vec![loss, evaluations as f64, round.out_of_budget.get().into()];
            round.error.into_inner().map_or(Ok([figures, point].concat()), Err)
        })?;
        let (loss, evaluations, was_cut_short) = (saved[0], saved[1] as usize, saved[2] > 0.0);
        best = Minimum {
            point: saved[3..].into(),
            loss,
            evaluations: best.evaluations + evaluations,
            converged: !was_cut_short && loss >= best.loss * (1.0 - MIN_GAIN),
        };
    }
    Ok(best)
}
