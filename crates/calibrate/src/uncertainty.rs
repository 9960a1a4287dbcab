//! How well a stage's parameters are known.
//!
//! Whole runs are drawn again with replacement, and the fit is redone on each draw by one
//! Gauss–Newton step from the optimum. What the recordings leave open is filled in by the prior,
//! so its spread is added. The intervals cover run-to-run noise, not faults of the model.

use nalgebra::{DMatrix, DVector};
use realgap_gap::{Truth, resamples};
use realgap_model::{Error, Result, Vector};
use realgap_results::Fitted;

use crate::Axis;
use crate::fit::{NO_EFFECT, Stage};
use crate::objective::PRIOR_WEIGHT;

/// Two parameters trade off when their estimates correlate by more than this.
const TRADE_OFF: f64 = 0.9;

/// The report of an axis that was left at its value because it has no effect.
pub fn untouched(axis: &Axis) -> Fitted {
    let (parameter, before) =
        (&axis.parameter, axis.parameter.default.number().unwrap_or_default());
    Fitted {
        name: parameter.name.clone(),
        unit: parameter.unit.clone(),
        cause: parameter.cause,
        before,
        after: before,
        interval: None,
        no_effect: true,
        at_bound: false,
        trades_with: Vec::new(),
    }
}

/// The 97.5% point of Student's t, by its series in 1/ν (Abramowitz and Stegun 26.7.5).
fn student_quantile(freedom: f64) -> f64 {
    [1.59, 2.556, 2.823, 2.372, 1.96].iter().fold(0.0, |sum, term| sum / freedom + term)
}

pub fn describe(stage: &Stage, seed: u64) -> Result<Vec<Fitted>> {
    let Stage { objective, point, smooth } = stage;
    let (count, step) = (point.len(), if *smooth { 0.02 } else { 0.2 });
    let here = objective.differences(&[objective.values(point)])?.remove(0);
    let sides = objective.either_side(point, step)?;
    let widths: Vec<_> = (objective.axes.iter().zip(point))
        .map(|(axis, &x)| axis.around(x, step))
        .map(|[low, high]| high - low)
        .collect();
    // H = Jᵀ W J + prior, and each run's pull Jᵀ W (its own difference).
    let mut curvature = DMatrix::identity(count, count) * PRIOR_WEIGHT.powi(2);
    let mut pulls: Vec<_> =
        objective.studies.iter().map(|study| DMatrix::zeros(count, study.reference.runs)).collect();
    for (index, term) in objective.terms.iter().enumerate() {
        let slope = |axis: usize, k: usize| {
            (sides[2 * axis + 1][index][k] - sides[2 * axis][index][k]) / widths[axis]
        };
        let (slopes, weight) = (DMatrix::from_fn(count, 3, slope), term.weight(&here[index]));
        curvature.gemm(weight, &slopes, &slopes.transpose(), 1.0);
        let pulls = &mut pulls[term.study];
        let runs = pulls.ncols() as f64;
        let mut pull = |run: usize, difference: Vector| {
            pulls.column_mut(run).gemv(
                weight,
                &slopes,
                &DVector::from_row_slice(difference.as_slice()),
                1.0,
            );
        };
        match &objective.studies[term.study].truth {
            Truth::Repeats(repeats) => {
                let poses = repeats
                    .runs
                    .iter()
                    .enumerate()
                    .filter_map(|(run, poses)| Some((run, poses[term.track][term.sample]?)));
                poses.for_each(|(run, pose)| pull(run, -term.difference(&pose)));
            }
            _ => pull(term.case, here[index] * runs),
        }
    }
    let inverse = curvature
        .cholesky()
        .ok_or(Error::Failure("the fit's curvature is not finite".into()))?
        .inverse();
    let mut squares = (&inverse * PRIOR_WEIGHT.powi(2) * 1.96).map(|x| x * x).column_sum();
    for (study, pulls) in pulls.iter().enumerate() {
        let (runs, shifts) = (pulls.ncols() as f64, &inverse * pulls);
        let draws = resamples(pulls.ncols(), seed.wrapping_add(study as u64));
        // Resampling few runs understates their spread, and Student's t makes up for knowing it poorly.
        let widen = student_quantile(runs - 1.0).powi(2) * runs / (runs - 1.0) / draws.len() as f64;
        for weights in &draws {
            squares += (&shifts * DVector::from_row_slice(weights).add_scalar(-1.0 / runs))
                .map(|x| x * x * widen);
        }
    }
    let repeated = pulls.iter().all(|pulls| pulls.ncols() > 1);
    let describe = |(index, axis): (usize, &Axis)| {
        let (x, half_width) = (point[index], squares[index].sqrt());
        let no_effect = objective.distance(&sides[2 * index], &sides[2 * index + 1])
            / widths[index]
            < NO_EFFECT;
        let correlation = |other: usize| {
            inverse[(index, other)] / (inverse[(index, index)] * inverse[(other, other)]).sqrt()
        };
        let partners =
            (0..count).filter(|&other| other != index && correlation(other).abs() > TRADE_OFF);
        Fitted {
            after: axis.value(x),
            interval: (repeated && !no_effect)
                .then(|| axis.around(x, half_width).map(|end| axis.unbent_value(end))),
            no_effect,
            at_bound: axis.at_bound(x),
            trades_with: partners
                .map(|other| objective.axes[other].parameter.name.clone())
                .collect(),
            ..untouched(axis)
        }
    };
    Ok(objective.axes.iter().enumerate().map(describe).collect())
}
