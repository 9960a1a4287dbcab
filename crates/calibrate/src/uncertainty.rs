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
use realgap_results::{Combination, Fitted, student_t};
use realgap_scenarios::FitRange;

use crate::Axis;
use crate::branches::Branches;
use crate::combinations::combinations;
use crate::fit::{Solution, Stage};
use crate::folds::stretch_of;
use crate::objective::{NO_EFFECT, Objective, PRIOR_WEIGHT, Part};
use crate::slopes::{Linearised, Smooth};
use crate::terms::weights;

/// A single log is taken as this many runs, each a stretch of it.
const STRETCHES: usize = 10;
/// Half the width of a normal distribution's 95% interval, in standard deviations.
const NORMAL_95: f64 = 1.96;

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

/// What is known of a fit's parameters.
#[derive(Default)]
pub struct Description {
    pub parameters: Vec<Fitted>,
    /// Of those that have an interval.
    pub ranges: Vec<FitRange>,
    pub combinations: Vec<Combination>,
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

/// H = Jᵀ W J, and each run's gradient Jᵀ W (its own difference).
fn gauss_newton(objective: &Objective, Linearised { here, slopes }: &Linearised) -> Quadratic {
    let (weights, rows, by_row) =
        (weights(&objective.terms, here), objective.rows(), slopes.transpose());
    let weighted = DMatrix::from_fn(rows.len(), slopes.ncols(), |row, axis| {
        weights[rows[row].0] * slopes[(row, axis)]
    });
    let of_part = |Part { study, terms, .. }: &Part| {
        let stretches =
            if study.has_full_logs() && study.reference.runs == 1 { STRETCHES } else { 1 };
        let mut by_run = DMatrix::zeros(slopes.ncols(), study.reference.runs * stretches);
        let runs = by_run.ncols() as f64;
        for (&(index, part), slopes) in
            rows.iter().zip(by_row.column_iter()).filter(|own| terms.contains(&own.0.0))
        {
            let term = &objective.terms[index];
            let mut add = |run: usize, difference: f64| {
                by_run.column_mut(run).axpy(weights[index] * difference, &slopes, 1.0)
            };
            if study.reference.trials {
                add(term.episode + stretch_of(study, term, stretches), here[index][part] * runs);
                continue;
            }
            for (run, own) in study.runs().iter().enumerate() {
                own.channels[term.channel]
                    .get(term.sample)
                    .inspect(|real| add(run, -term.difference(real)[part]));
            }
        }
        by_run
    };
    Quadratic {
        gradients: objective.parts.iter().map(of_part).collect(),
        curvature: &by_row * weighted,
    }
}

impl<'a> Probe<'a> {
    fn new(objective: &'a Objective, point: &[f64], step: f64) -> Result<Self> {
        let ends = objective.axes.iter().zip(point).map(|(axis, &x)| axis.around(x, step));
        Ok(Self {
            objective,
            here: objective.differences_at(point)?,
            sides: objective.either_side(point, step)?,
            widths: ends.map(|[low, high]| high - low).collect(),
        })
    }

    /// By central differences.
    fn linearised(&self) -> Linearised {
        let rows = self.objective.rows();
        let slope = |row: usize, axis: usize| {
            let (term, part) = rows[row];
            (self.sides[2 * axis + 1][term][part] - self.sides[2 * axis][term][part])
                / self.widths[axis]
        };
        Linearised {
            here: self.here.clone(),
            slopes: DMatrix::from_fn(rows.len(), self.widths.len(), slope),
        }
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

    /// Gauss–Newton's correlations, with the second differences of the loss on the diagonal, and
    /// the first differences of each trial's loss as its gradient.
    fn of_losses(&self, point: &[f64]) -> Result<Quadratic> {
        let (objective, Quadratic { mut curvature, mut gradients }) =
            (self.objective, gauss_newton(self.objective, &self.linearised()));
        // Selecting the best of many noisy losses biases it low, so the level is taken from points beside it.
        let beside = (1..=8).map(|k| {
            Vec::from_iter(
                point
                    .iter()
                    .enumerate()
                    .map(|(axis, x)| x + 0.05 * ((k * (axis + 2)) as f64).sin()),
            )
        });
        let beside =
            objective.differences(&Vec::from_iter(beside.map(|own| objective.values(&own))))?;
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
pub fn describe(axes: &[Axis], solution: &Solution, whole: &Objective) -> Result<Description> {
    let is_new = |axis: &&Axis| !axis.is_among(axes);
    let grown = solution.stages.iter().flat_map(|stage| &stage.objective.axes).filter(is_new);
    let axes = Vec::from_iter(axes.iter().chain(grown));
    let (mut fitted, mut all) =
        (Vec::from_iter(axes.iter().map(|own| untouched(own))), Description::default());
    for stage in &solution.stages {
        let Description { parameters, ranges, combinations } =
            describe_stage(stage, solution.converged)?;
        for own in parameters {
            let place = fitted.iter().position(|known| known.name == own.name);
            fitted[place.expect("a stage fits some of the axes")] = own;
        }
        // Each stage takes the one before as known, so their parameters do not correlate.
        let earlier = vec![0.0; all.ranges.len()];
        all.ranges.extend(ranges.into_iter().map(|own| FitRange {
            correlations: [&earlier[..], &own.correlations].concat(),
            ..own
        }));
        all.combinations.extend(combinations);
    }
    // Only a whole deviation either way, at the fitted values, shows that a parameter has no effect.
    let is_suspect = |k: &usize| {
        fitted[*k].no_effect
            || (fitted[*k].after == fitted[*k].before && fitted[*k].interval.is_none())
    };
    let suspects = Vec::from_iter((0..axes.len()).filter(is_suspect));
    let suspect_axes = Vec::from_iter(suspects.iter().map(|&k| axes[k].clone()));
    for (k, has_effect) in
        suspects.into_iter().zip(whole.has_effects(&suspect_axes, &solution.values)?)
    {
        fitted[k].no_effect = !has_effect;
        fitted[k].at_bound &= has_effect;
    }
    Ok(Description { parameters: fitted, ..all })
}

/// Whether each axis is close to a bound, and would do as well on it.
fn at_bounds(Stage { objective, point, .. }: &Stage, misfit: f64) -> Result<Vec<bool>> {
    let of_axis = |(axis, &x): (&Axis, &f64)| {
        let Some(bound) = axis.nearby_bound(x) else { return Ok(false) };
        let mut values = objective.values(point);
        let was_on_it =
            values.insert(axis.parameter.name.clone(), bound.into()) == Some(bound.into());
        Ok(was_on_it || objective.misfit(&objective.differences(&[values])?[0]) <= AS_WELL * misfit)
    };
    objective.axes.iter().zip(point).map(of_axis).collect()
}

/// The loss about a stage's optimum, and the slopes of its differences.
fn examine(Stage { objective, point, smooth }: &Stage) -> Result<(Quadratic, Linearised)> {
    if *smooth {
        let linearised =
            Smooth { objective, branches: &Branches::of(objective) }.linearise(point)?;
        return Ok((gauss_newton(objective, &linearised), linearised));
    }
    let probe = Probe::new(objective, point, 0.2)?;
    let linearised = probe.linearised();
    let quadratic = if probe.is_chaotic() {
        Probe::new(objective, point, 1.0)?.of_losses(point)?
    } else {
        gauss_newton(objective, &linearised)
    };
    Ok((quadratic, linearised))
}

fn describe_stage(stage: &Stage, converged: bool) -> Result<Description> {
    let (Stage { objective, point, .. }, (Quadratic { curvature, gradients }, linearised)) =
        (stage, examine(stage)?);
    let count = point.len();
    let inverse = (&curvature + DMatrix::identity(count, count) * PRIOR_WEIGHT.powi(2))
        .cholesky()
        .ok_or(Error::Failure("the fit's curvature is not finite".into()))?
        .inverse();
    // In deviations. Each scatter is widened so that a normal interval is Student's.
    let mut covariance = &inverse * &inverse * PRIOR_WEIGHT.powi(4);
    for gradients in gradients.iter().filter(|own| own.ncols() > 1) {
        let (runs, mut shifts) = (gradients.ncols() as f64, &inverse * gradients);
        let mean = shifts.column_mean();
        shifts.column_iter_mut().for_each(|mut own| own -= &mean);
        covariance +=
            &shifts * shifts.transpose() * (student_t(gradients.ncols() - 1) / NORMAL_95).powi(2)
                / (runs * (runs - 1.0));
    }
    let has_intervals = converged && gradients.iter().all(|gradients| gradients.ncols() > 1);
    let at_bounds = at_bounds(stage, objective.misfit(&linearised.here))?;
    let shares = DVector::from_iterator(
        linearised.slopes.nrows(),
        objective.rows().iter().map(|row| objective.terms[row.0].share),
    );
    let correlation = |matrix: &DMatrix<f64>, a: usize, b: usize| {
        matrix[(a, b)] / (matrix[(a, a)] * matrix[(b, b)]).sqrt()
    };
    let (mut description, mut ranged) = (Description::default(), Vec::new());
    for (index, (axis, &x)) in objective.axes.iter().zip(point).enumerate() {
        // However little the recordings say, the prior still does.
        let spread = covariance[(index, index)].sqrt().min(1.0 + x.abs() / NORMAL_95);
        let no_effect =
            linearised.slopes.column(index).map(|own| own * own).dot(&shares).sqrt() < NO_EFFECT;
        let partners = (0..count).filter(|&other| {
            other != index && correlation(&inverse, index, other).abs() > TRADE_OFF
        });
        let interval = (has_intervals && !no_effect)
            .then(|| axis.around(x, NORMAL_95 * spread).map(|end| axis.at(end)));
        if interval.is_some() {
            let rounded =
                |&other: &usize| (correlation(&covariance, index, other) * 1e6).round() / 1e6 + 0.0;
            description.ranges.push(axis.fit_range(
                x,
                spread,
                ranged.iter().map(rounded).collect(),
            ));
            ranged.push(index);
        }
        description.parameters.push(Fitted {
            after: axis.at(x),
            at_bound: at_bounds[index],
            trades_with: partners
                .map(|other| objective.axes[other].parameter.name.clone())
                .collect(),
            interval,
            no_effect,
            ..untouched(axis)
        });
    }
    if has_intervals {
        description.combinations = combinations(&objective.axes, point, &inverse, &covariance);
    }
    Ok(description)
}
