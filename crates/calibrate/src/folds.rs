//! Cross-validation within the fit runs.
//!
//! The fit without a fold is found by one Gauss–Newton step from the fit to all. The fold is then
//! simulated with it, or for a quick forecast predicted from the same slopes.

use nalgebra::{DMatrix, DVector};
use realgap_gap::Study;
use realgap_model::{Result, Vector};

use crate::objective::Objective;
use crate::slopes::{Linearised, prior_model};
use crate::terms::{Term, newton_weights};

/// With at least this many episodes, a fold is made of whole ones. With fewer, of stretches of time.
const MIN_EPISODES: usize = 4;
/// There are at most this many folds.
pub const MAX_FOLDS: usize = 10;

/// This share of the mean fold's loss is added to each, so that one with next to none counts little.
const FLOOR_SHARE: f64 = 0.05;

/// Which of `count` equal stretches of its episode a term is in.
pub fn stretch_of(study: &Study, term: &Term, count: usize) -> usize {
    let episode = &study.episodes()[term.episode];
    let elapsed = episode.channels[term.channel].time(term.sample) - episode.span[0];
    ((elapsed / episode.duration() * count as f64) as usize).min(count - 1)
}

/// The fold of each term.
fn folds_of(objective: &Objective) -> Vec<usize> {
    let episodes: usize = objective.parts.iter().map(|own| own.study.episodes().len()).sum();
    let stretches = if episodes < MIN_EPISODES { MAX_FOLDS / episodes } else { 1 };
    let (mut folds, mut earlier) = (Vec::new(), 0);
    for part in &objective.parts {
        let fold = |term: &Term| {
            ((earlier + term.episode) * stretches + stretch_of(&part.study, term, stretches))
                % MAX_FOLDS
        };
        folds.extend(objective.terms[part.terms.clone()].iter().map(fold));
        earlier += part.study.episodes().len();
    }
    folds
}

/// Each fold's part of a loss, when it is predicted by a fit to the others.
#[derive(Clone, Debug)]
pub struct Validation(Vec<f64>);

impl Validation {
    pub fn folds(&self) -> usize {
        self.0.len()
    }

    pub fn loss(&self) -> f64 {
        self.0.iter().sum()
    }

    /// The share of the loss of `other` that it removes, and the standard error of that. It is the
    /// geometric mean over the folds, so that one hard fold does not decide alone.
    pub fn gain_over(&self, other: &Self) -> [f64; 2] {
        let count = self.folds() as f64;
        let floor = FLOOR_SHARE * other.loss().max(f64::MIN_POSITIVE) / count;
        let ratios =
            self.0.iter().zip(&other.0).map(|(own, other)| ((own + floor) / (other + floor)).ln());
        let ratios = DVector::from_iterator(self.folds(), ratios);
        let left = ratios.mean().exp();
        [1.0 - left, left * (ratios.variance() / (count - 1.0).max(1.0)).sqrt()]
    }
}

/// One fold's rows of the slopes. They are scaled so that AᵀA is the curvature of its loss.
struct Fold {
    rows: Vec<usize>,
    /// Aᵀ.
    slopes: DMatrix<f64>,
    curvature: DMatrix<f64>,
}

/// A fit, ready to be cross-validated as it is or with more axes.
pub struct Validator<'a> {
    objective: &'a Objective<'a>,
    here: &'a [Vector],
    rows: Vec<(usize, usize)>,
    weights: Vec<[f64; 2]>,
    fold_of_term: Vec<usize>,
    folds: Vec<Fold>,
}

/// What the slopes say of a fit.
pub struct Forecast {
    pub validation: Validation,
    /// Where a fit to all folds would end, and its misfit there.
    pub point: Vec<f64>,
    pub misfit: f64,

    /// Where each fit without one fold would end.
    partial: Vec<Vec<f64>>,
}

/// What more axes add to a fit.
pub struct Extension<'a> {
    /// How the differences change when those axes are put at their start.
    pub shift: &'a [Vector],
    /// Their slopes there.
    pub slopes: &'a DMatrix<f64>,
}

impl<'a> Validator<'a> {
    pub fn new(objective: &'a Objective, linearised: &'a Linearised) -> Self {
        let (rows, fold_of_term) = (objective.rows(), folds_of(objective));
        let weights = newton_weights(&objective.terms, &linearised.here);
        let mut own = Self {
            objective,
            here: &linearised.here,
            rows,
            weights,
            fold_of_term,
            folds: Vec::new(),
        };
        for fold in 0..=own.fold_of_term.iter().copied().max().unwrap_or(0) {
            let rows = Vec::from_iter(
                (0..own.rows.len()).filter(|&row| own.fold_of_term[own.rows[row].0] == fold),
            );
            let scaled = own.scaled(&linearised.slopes, &rows);
            let slopes = scaled.transpose();
            own.folds.push(Fold { curvature: &slopes * scaled, slopes, rows });
        }
        own
    }

    fn root(&self, row: usize) -> f64 {
        self.weights[self.rows[row].0][1].sqrt()
    }

    fn scaled(&self, slopes: &DMatrix<f64>, rows: &[usize]) -> DMatrix<f64> {
        let roots = Vec::from_iter(rows.iter().map(|&row| self.root(row)));
        DMatrix::from_fn(rows.len(), slopes.ncols(), |row, axis| {
            roots[row] * slopes[(rows[row], axis)]
        })
    }

    /// Cross-validates with each axis free within its bounds, those of an extension last.
    pub fn validate(
        &self,
        point: &[f64],
        bounds: &[[f64; 2]],
        more: Option<Extension>,
    ) -> Forecast {
        let (own, none) = (self.objective.axes.len(), DMatrix::zeros(self.rows.len(), 0));
        let (added, extra) =
            more.as_ref().map_or((0, &none), |more| (more.slopes.ncols(), more.slopes));
        let shift = |term: usize| more.as_ref().map_or(Vector::zeros(), |more| more.shift[term]);
        let (mut whole, mut parts) = (prior_model(point), Vec::new());
        for fold in &self.folds {
            let pull = |&row: &usize| {
                let ((term, part), root) = (self.rows[row], self.root(row));
                self.weights[term][0] / root * self.here[term][part] + root * shift(term)[part]
            };
            let pulls = DVector::from_iterator(fold.rows.len(), fold.rows.iter().map(pull));
            let extra = self.scaled(extra, &fold.rows);
            let (across, mut curvature) = (
                &fold.slopes * &extra,
                fold.curvature.clone().resize(own + added, own + added, 0.0),
            );
            curvature.view_mut((0, own), (own, added)).copy_from(&across);
            curvature.view_mut((own, 0), (added, own)).copy_from(&across.transpose());
            curvature.view_mut((own, own), (added, added)).copy_from(&(extra.transpose() * &extra));
            let gradient = DVector::from_iterator(
                own + added,
                (&fold.slopes * &pulls).iter().chain(&extra.tr_mul(&pulls)).copied(),
            );
            whole.curvature += &curvature;
            whole.gradient += &gradient;
            parts.push((curvature, gradient, extra));
        }
        let mut predicted =
            Vec::from_iter(self.here.iter().enumerate().map(|(term, own)| own + shift(term)));
        let (mut fitted, step, mut partial) =
            (predicted.clone(), whole.minimum(point, bounds), Vec::new());
        let after = |step: &DVector<f64>| {
            Vec::from_iter(point.iter().zip(step).map(|(own, step)| own + step))
        };
        for (fold, (curvature, gradient, extra)) in self.folds.iter().zip(parts) {
            let mut others = whole.clone();
            others.curvature -= curvature;
            others.gradient -= gradient;
            let without = others.minimum(point, bounds);
            partial.push(after(&without));
            for (differences, step) in [(&mut predicted, &without), (&mut fitted, &step)] {
                let changes =
                    fold.slopes.tr_mul(&step.rows(0, own)) + &extra * step.rows(own, added);
                for (&row, change) in fold.rows.iter().zip(&changes) {
                    differences[self.rows[row].0][self.rows[row].1] += change / self.root(row);
                }
            }
        }
        Forecast {
            validation: Validation(self.fold_losses(&predicted)),
            point: after(&step),
            misfit: self.objective.misfit(&fitted),

            partial,
        }
    }

    fn fold_losses(&self, differences: &[Vector]) -> Vec<f64> {
        let mut losses = vec![0.0; self.folds.len()];
        self.objective
            .term_losses(differences)
            .zip(&self.fold_of_term)
            .for_each(|(loss, &fold)| losses[fold] += loss);
        losses
    }

    /// Simulates each fold with the fit to the others, given a forecast without an extension.
    pub fn simulate(&self, forecast: &Forecast) -> Result<Validation> {
        let all = self.objective.differences(&Vec::from_iter(
            forecast.partial.iter().map(|own| self.objective.values(own)),
        ))?;
        let left_out = self.fold_of_term.iter().enumerate().map(|(term, &fold)| all[fold][term]);
        Ok(Validation(self.fold_losses(&Vec::from_iter(left_out))))
    }
}
