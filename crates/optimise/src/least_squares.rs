//! Levenberg–Marquardt within bounds, for losses that are smooth in their parameters.
//!
//! Each iteration tries several dampings at once, since a batch of rollouts costs little more than
//! one. The problem supplies its own Gauss–Newton model, so it can use what it knows of its structure.

use realgap_model::Result;

use crate::memo::Memo;
use crate::{Minimum, Quadratic};

/// A loss with a Gauss–Newton model. Coordinates should be scaled so that a step of 1 is large but
/// plausible.
pub trait LeastSquares {
    /// All that its losses depend on, by which finished iterations are remembered.
    fn key(&self) -> impl serde::Serialize;

    /// The least and the greatest value of each coordinate.
    fn bounds(&self) -> Vec<[f64; 2]>;

    /// The loss at each point.
    fn losses(&self, points: &[Vec<f64>]) -> Result<Vec<f64>>;

    /// The loss at a point, and its model there.
    fn model(&self, point: &[f64]) -> Result<(f64, Quadratic)>;

    /// How many points it tries for that.
    fn model_cost(&self) -> usize;
}

/// The dampings (ν, μ) that are tried, the likeliest first. Each turns H into ν H + μ ‖g‖, which divides
/// the step by ν and keeps its length below 1 / μ. A ν below 1 suits a loss that is flatter than its model.
const DAMPINGS: [(f64, f64); 8] = [
    (1.0, 0.01),
    (0.4, 0.01),
    (0.15, 0.05),
    (2.0, 0.5),
    (1.0, 0.0),
    (1.0, 0.2),
    (8.0, 5.0),
    (50.0, 100.0),
];

/// Descends from `start`, whose loss may be infinite if it is not known, trying at most `budget`
/// points. It has converged when an iteration gains less than the share `min_gain` of the loss.
pub fn descend(
    problem: &impl LeastSquares,
    (start, loss): (&[f64], f64),
    min_gain: f64,
    budget: usize,
    memo: &Memo,
) -> Result<Minimum> {
    let mut best = Minimum { point: start.into(), loss, evaluations: 0, converged: false };
    while !best.converged && best.evaluations + problem.model_cost() < budget {
        let tries = (budget - best.evaluations - problem.model_cost()).min(DAMPINGS.len());
        let saved = memo.recall(&("descend", problem.key(), &best.point, tries), || {
            iterate(problem, &best.point, tries)
        })?;
        let (before, after, tried) = (saved[0], saved[1], saved[2] as usize);
        best = Minimum {
            point: saved[3..].into(),
            loss: after,
            evaluations: best.evaluations + problem.model_cost() + tried,
            converged: after >= before * (1.0 - min_gain)
                && (after < before || tried == DAMPINGS.len()),
        };
    }
    Ok(best)
}

/// One iteration: the loss before and after, how many steps it tried, and then the new point.
fn iterate(problem: &impl LeastSquares, point: &[f64], tries: usize) -> Result<Vec<f64>> {
    let ((before, model), bounds) = (problem.model(point)?, problem.bounds());
    let stepped = |&(relative, absolute): &(f64, f64)| {
        let mut damped = model.clone();
        damped.curvature *= relative;
        damped.curvature.set_diagonal(
            &damped.curvature.diagonal().add_scalar(absolute * model.gradient.norm()),
        );
        Vec::from_iter(point.iter().zip(&damped.minimum(point, &bounds)).map(|(x, step)| x + step))
    };
    let (mut best, mut tried) = ((before, point.to_vec()), 0);
    // With few coordinates, many tries would cost more than the model did.
    for dampings in DAMPINGS[..tries].chunks(problem.model_cost().max(4)) {
        let points = Vec::from_iter(dampings.iter().map(stepped));
        tried += points.len();
        for candidate in problem.losses(&points)?.into_iter().zip(points) {
            best = if candidate.0 < best.0 { candidate } else { best };
        }
        if best.0 < before {
            break;
        }
    }
    Ok([vec![before, best.0, tried as f64], best.1].concat())
}
