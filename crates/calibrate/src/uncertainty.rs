//! How well a stage's parameters are known.
//!
//! Whole runs are drawn again with replacement, and the fit is redone on each draw by one
//! Gauss–Newton step from the optimum. What the recordings leave open is filled in by the prior,
//! so its spread is added. The intervals cover run-to-run noise, not faults of the model.
//!
//! Where trials are chaotic, as a tumbling body is, the slopes of single poses are mostly noise and
//! would pass for knowledge. The slopes and curvature of the loss itself are used then.

use nalgebra::{DMatrix, DVector};
use realgap_gap::{Truth, resamples};
use realgap_model::{Error, Result, Vector};
use realgap_results::Fitted;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Axis;
use crate::fit::{NO_EFFECT, Stage};
use crate::objective::{Objective, PRIOR_WEIGHT};

/// Two parameters trade off when their estimates correlate by more than this.
const TRADE_OFF: f64 = 0.9;

/// Poses are chaotic when their second difference is more than this share of their first.
const CHAOTIC: f64 = 0.25;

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

/// The 97.5% point of Student's t. A single run has no freedom, and gets no interval.
fn student_quantile(freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}

/// Each term's difference at the optimum, and with each axis moved down and up.
struct Probe<'a> {
    objective: &'a Objective<'a>,
    here: Vec<Vector>,
    sides: Vec<Vec<Vector>>,
    /// How far apart the two sides of each axis are, in deviations.
    widths: Vec<f64>,
}

/// The loss about the optimum: its curvature, and for each study each run's pull on each axis.
struct Quadratic {
    curvature: DMatrix<f64>,
    pulls: Vec<DMatrix<f64>>,
}

impl<'a> Probe<'a> {
    fn new(objective: &'a Objective, point: &[f64], step: f64) -> Result<Self> {
        let ends = objective.axes.iter().zip(point).map(|(axis, &x)| axis.around(x, step));
        Ok(Self {
            objective,
            here: objective.differences_at(&[point.into()])?.remove(0),
            sides: objective.either_side(point, step)?,
            widths: ends.map(|[low, high]| high - low).collect(),
        })
    }

    /// How far an axis moves the tracks, in mm for each deviation.
    fn effect(&self, axis: usize) -> f64 {
        self.objective.distance(&self.sides[2 * axis], &self.sides[2 * axis + 1])
            / self.widths[axis]
    }

    fn is_chaotic(&self) -> bool {
        let bends = |sides: &&[Vec<Vector>]| {
            let middle: Vec<_> =
                sides[0].iter().zip(&sides[1]).map(|(a, b)| (a + b) / 2.0).collect();
            self.objective.distance(&middle, &self.here)
                > CHAOTIC * self.objective.distance(&sides[0], &sides[1]) / 2.0
        };
        self.objective.studies.iter().all(|study| study.reference.trials)
            && 2 * self.sides.chunks(2).filter(bends).count() > self.widths.len()
    }

    /// H = Jᵀ W J, and each run's pull Jᵀ W (its own difference).
    fn gauss_newton(&self) -> Quadratic {
        let Self { objective, here, sides, widths } = self;
        let count = widths.len();
        let mut curvature = DMatrix::zeros(count, count);
        let mut pulls: Vec<_> = objective
            .studies
            .iter()
            .map(|study| DMatrix::zeros(count, study.reference.runs))
            .collect();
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
                    let poses =
                        repeats.runs.iter().enumerate().filter_map(|(run, poses)| {
                            Some((run, poses[term.track][term.sample]?))
                        });
                    poses.for_each(|(run, pose)| pull(run, -term.difference(&pose)));
                }
                _ => pull(term.case, here[index] * runs),
            }
        }
        Quadratic { curvature, pulls }
    }

    /// Gauss–Newton's correlations, with the second differences of the loss on the diagonal, and
    /// the first differences of each trial's loss as its pull.
    fn of_losses(&self, point: &[f64]) -> Result<Quadratic> {
        let (objective, Quadratic { mut curvature, mut pulls }) =
            (self.objective, self.gauss_newton());
        // The optimum was picked for its luck too, so the level is taken from points beside it.
        let beside = (1..=8).map(|k| {
            Vec::from_iter(
                point
                    .iter()
                    .enumerate()
                    .map(|(axis, x)| x + 0.05 * ((k * (axis + 2)) as f64).sin()),
            )
        });
        let beside = objective.differences_at(&Vec::from_iter(beside))?;
        let level =
            beside.iter().map(|differences| objective.misfit(differences)).sum::<f64>() / 8.0;
        pulls.iter_mut().for_each(|pulls| pulls.fill(0.0));
        for (axis, (sides, width)) in self.sides.chunks(2).zip(&self.widths).enumerate() {
            for (term, (low, high)) in objective.terms.iter().zip(sides[0].iter().zip(&sides[1])) {
                let pulls = &mut pulls[term.study];
                pulls[(axis, term.case)] +=
                    (term.loss(high) - term.loss(low)) * pulls.ncols() as f64 / width;
            }
            let bend = (objective.misfit(&sides[0]) + objective.misfit(&sides[1]) - 2.0 * level)
                * 4.0
                / (width * width);
            let shrink =
                (bend / curvature[(axis, axis)].max(f64::MIN_POSITIVE)).clamp(0.0, 1.0).sqrt();
            curvature.row_mut(axis).scale_mut(shrink);
            curvature.column_mut(axis).scale_mut(shrink);
        }
        Ok(Quadratic { curvature, pulls })
    }
}

pub fn describe(stage: &Stage, seed: u64) -> Result<Vec<Fitted>> {
    let Stage { objective, point, smooth } = stage;
    let (count, probe) =
        (point.len(), Probe::new(objective, point, if *smooth { 0.02 } else { 0.2 })?);
    let Quadratic { curvature, pulls } = if probe.is_chaotic() {
        Probe::new(objective, point, 1.0)?.of_losses(point)?
    } else {
        probe.gauss_newton()
    };
    let curvature = curvature + DMatrix::identity(count, count) * PRIOR_WEIGHT.powi(2);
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
        // However little the recordings say, the prior still does.
        let (x, half_width) =
            (point[index], squares[index].sqrt().min(1.96 + axis.bent(point[index]).abs()));
        let no_effect = probe.effect(index) < NO_EFFECT;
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
