//! How well a stage's parameters are known.
//!
//! Each run's gradient moves the optimum by one Gauss–Newton step, and the scatter of those
//! steps gives a Student t interval. What the recordings leave open is filled in by the prior, so
//! its spread is added. The intervals cover run-to-run noise, not faults of the model.
//!
//! Where trials are chaotic, as a tumbling body is, the slopes of single poses are mostly noise and
//! would pass for knowledge. The slopes and curvature of the loss itself are used then.

use nalgebra::{DMatrix, DVector};

use realgap_model::{Error, Result, Vector};
use realgap_optimise::WeightedSquares;
use realgap_results::{Fitted, student_t};

use crate::Axis;
use crate::fit::{Solution, Stage};
use crate::objective::{NO_EFFECT, Objective, PRIOR_WEIGHT, Part};

/// Two parameters trade off when their estimates correlate by more than this.
const TRADE_OFF: f64 = 0.9;

/// A loss of at most this many times the optimum is as good.
const AS_WELL: f64 = 1.002;

/// Poses are chaotic when their second difference is more than this share of their first.
const CHAOTIC: f64 = 0.25;

/// The report of an axis that was left at its value.
fn untouched(axis: &Axis) -> Fitted {
    let (parameter, before) =
        (&axis.parameter, axis.parameter.default.number().unwrap_or_default());
    Fitted {
        name: parameter.name.clone(),
        unit: parameter.unit.clone(),
        cause: parameter.cause,
        before,
        after: before,
        interval: None,
        no_effect: false,
        at_bound: axis.began_on_bound(),
        trades_with: Vec::new(),
    }
}

/// Each term's difference at the optimum, and with each axis moved down and up.
struct Probe<'a> {
    objective: &'a Objective<'a>,
    here: Vec<Vector>,
    sides: Vec<Vec<Vector>>,
    /// How far apart the two sides of each axis are, in deviations.
    widths: Vec<f64>,
}

/// The loss about the optimum: its curvature, and for each study each run's gradient.
struct Quadratic {
    curvature: DMatrix<f64>,
    gradients: Vec<DMatrix<f64>>,
}

impl<'a> Probe<'a> {
    fn new(objective: &'a Objective, point: &[f64], step: f64) -> Result<Self> {
        let ends = objective.axes.iter().zip(point).map(|(axis, &x)| axis.around(x, step));
        Ok(Self {
            objective,
            here: objective.misfits(&[point.into()])?.remove(0),
            sides: objective.either_side(point, step)?,
            widths: ends.map(|[low, high]| high - low).collect(),
        })
    }

    /// How far an axis moves the channels, in noise scales for each deviation.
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
        self.objective.parts.iter().all(|part| part.study.reference.trials)
            && 2 * self.sides.chunks(2).filter(bends).count() > self.widths.len()
    }

    /// H = Jᵀ W J, and each run's gradient Jᵀ W (its own difference).
    fn gauss_newton(&self) -> Quadratic {
        let Self { objective, here, sides, widths } = self;
        let count = widths.len();
        let mut curvature = DMatrix::zeros(count, count);
        let (weights, mut gradients) = (objective.weights(here), Vec::new());
        let mut slopes = DMatrix::zeros(count, 3);
        for Part { study, terms, .. } in &objective.parts {
            let (runs, by_run) =
                (study.runs(), gradients.push_mut(DMatrix::zeros(count, study.reference.runs)));
            for index in terms.clone() {
                let (term, weight) = (&objective.terms[index], weights[index]);
                for axis in 0..count {
                    let slope =
                        (sides[2 * axis + 1][index] - sides[2 * axis][index]) / widths[axis];
                    slopes.row_mut(axis).copy_from_slice(slope.as_slice());
                }
                let slopes = slopes.columns(0, term.dimension());
                slopes.column_iter().for_each(|own| curvature.ger(weight, &own, &own, 1.0));
                let mut add = |run: usize, difference: Vector| {
                    let difference =
                        DVector::from_row_slice(&difference.as_slice()[..term.dimension()]);
                    by_run.column_mut(run).gemv(weight, &slopes, &difference, 1.0);
                };
                if study.reference.trials {
                    add(term.episode, here[index] * runs.len() as f64);
                    continue;
                }
                for (run, own) in runs.iter().enumerate() {
                    own.channels[term.channel]
                        .get(term.sample)
                        .inspect(|real| add(run, -term.difference(real)));
                }
            }
        }
        Quadratic { curvature, gradients }
    }

    /// Gauss–Newton's correlations, with the second differences of the loss on the diagonal, and
    /// the first differences of each trial's loss as its gradient.
    fn of_losses(&self, point: &[f64]) -> Result<Quadratic> {
        let (objective, Quadratic { mut curvature, mut gradients }) =
            (self.objective, self.gauss_newton());
        // Selecting the best of many noisy losses biases it low, so the level is taken from points beside it.
        let beside = (1..=8).map(|k| {
            Vec::from_iter(
                point
                    .iter()
                    .enumerate()
                    .map(|(axis, x)| x + 0.05 * ((k * (axis + 2)) as f64).sin()),
            )
        });
        let beside = objective.misfits(&Vec::from_iter(beside))?;
        let level =
            beside.iter().map(|differences| objective.misfit(differences)).sum::<f64>() / 8.0;
        gradients.iter_mut().for_each(|gradients| gradients.fill(0.0));
        for (axis, (sides, width)) in self.sides.chunks(2).zip(&self.widths).enumerate() {
            let changes = objective.term_losses(&sides[1]).zip(objective.term_losses(&sides[0]));
            let mut changes = changes.map(|(high, low)| (high - low) / width);
            for (part, by_run) in objective.parts.iter().zip(&mut gradients) {
                for (term, change) in objective.terms[part.terms.clone()].iter().zip(&mut changes) {
                    by_run[(axis, term.episode)] += change * by_run.ncols() as f64;
                }
            }
            let bend = (objective.misfit(&sides[0]) + objective.misfit(&sides[1]) - 2.0 * level)
                * 4.0
                / (width * width);
            let shrink =
                (bend / curvature[(axis, axis)].max(f64::MIN_POSITIVE)).clamp(0.0, 1.0).sqrt();
            curvature.row_mut(axis).scale_mut(shrink);
            curvature.column_mut(axis).scale_mut(shrink);
        }
        Ok(Quadratic { curvature, gradients })
    }
}

/// The report of each axis. `whole` has every channel of every fitted scenario.
pub fn describe(axes: &[Axis], solution: &Solution, whole: &Objective) -> Result<Vec<Fitted>> {
    let mut fitted: Vec<_> = axes.iter().map(untouched).collect();
    for stage in &solution.stages {
        for own in describe_stage(stage, solution.converged)? {
            let place = fitted.iter().position(|known| known.name == own.name);
            fitted[place.expect("a stage fits some of the axes")] = own;
        }
    }
    // Only a whole deviation either way, at the fitted values, shows that a parameter has no effect.
    let is_suspect = |k: &usize| fitted[*k].no_effect || fitted[*k].after == fitted[*k].before;
    let suspects = Vec::from_iter((0..axes.len()).filter(is_suspect));
    let suspect_axes = Vec::from_iter(suspects.iter().map(|&k| axes[k].clone()));
    for (k, has_effect) in
        suspects.into_iter().zip(whole.has_effects(&suspect_axes, &solution.values)?)
    {
        fitted[k].no_effect = !has_effect;
        fitted[k].at_bound &= has_effect;
    }
    Ok(fitted)
}

/// Whether each axis is close to a bound, and would do as well on it.
fn at_bounds(Stage { objective, point, .. }: &Stage, misfit: f64) -> Result<Vec<bool>> {
    let of_axis = |(axis, &x): (&Axis, &f64)| {
        let Some(bound) = axis.nearby_bound(x) else { return Ok(false) };
        let mut values = objective.values(point);
        values.insert(axis.parameter.name.clone(), bound.into());
        Ok(objective.misfit(&objective.differences(&[values])?[0]) <= AS_WELL * misfit)
    };
    objective.axes.iter().zip(point).map(of_axis).collect()
}

fn describe_stage(stage: &Stage, converged: bool) -> Result<Vec<Fitted>> {
    let Stage { objective, point, smooth } = stage;
    let (count, probe) =
        (point.len(), Probe::new(objective, point, if *smooth { 0.02 } else { 0.2 })?);
    let Quadratic { curvature, gradients } = if probe.is_chaotic() {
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
    for gradients in &gradients {
        let (runs, shifts) = (gradients.ncols(), &inverse * gradients);
        squares += shifts.column_variance() * student_t(runs - 1).powi(2) / (runs as f64 - 1.0);
    }
    let has_intervals = converged && gradients.iter().all(|gradients| gradients.ncols() > 1);
    let at_bounds = at_bounds(stage, objective.misfit(&probe.here))?;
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
            interval: (has_intervals && !no_effect)
                .then(|| axis.around(x, half_width).map(|end| axis.unbent_value(end))),
            no_effect,
            at_bound: at_bounds[index],
            trades_with: partners
                .map(|other| objective.axes[other].parameter.name.clone())
                .collect(),
            ..untouched(axis)
        }
    };
    Ok(objective.axes.iter().enumerate().map(describe).collect())
}
