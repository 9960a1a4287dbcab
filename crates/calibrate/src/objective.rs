//! The loss of a fit in one engine: its terms' misfit, and what the priors add.

use std::borrow::Cow;
use std::ops::Range;

use realgap_engines::Engine;
use realgap_gap::{Detail, Sample, Simulated, Study};
use realgap_model::{Error, Progress, Result, Values, Vector};

use crate::Axis;
use crate::terms::{Scope, Term, strides, terms_of, weights};

/// Being one deviation from the prior's mean costs the square of this.
pub const PRIOR_WEIGHT: f64 = 0.08;
/// The error, in noise scales, of every sample of a rollout that diverged or was refused.
pub const LOST: f64 = 1e4;
/// A parameter that moves the channels by fewer noise scales than this for each deviation has no effect.
pub const NO_EFFECT: f64 = 0.002;
/// The most sets of values whose rollouts are held in memory together.
pub const MAX_AT_ONCE: usize = 32;

/// A study that has terms in an objective.
#[derive(Clone)]
pub struct Part<'a> {
    pub study: Cow<'a, Study>,
    pub terms: Range<usize>,
    strides: Vec<usize>,
}

/// A point has, for each axis, its deviations from its prior's mean.
#[derive(Clone)]
pub struct Objective<'a> {
    pub engine: &'a dyn Engine,
    pub parts: Vec<Part<'a>>,
    pub axes: Vec<Axis>,
    /// The values of all that is not fitted.
    pub base: Values,
    pub terms: Vec<Term>,
    scope: Scope,
    progress: &'a dyn Progress,
}

impl Part<'_> {
    /// Each term's simulated sample. `None` throughout if the simulation diverged.
    fn samples(
        &self,
        terms: &[Term],
        simulated: Option<&Simulated>,
    ) -> impl Iterator<Item = Option<Sample>> {
        let sound = simulated.filter(|own| own.diverged_at().is_none());
        terms.iter().map(move |term| {
            sound?.episodes[term.episode]
                .sample(term.channel, term.sample / self.strides[term.channel])
        })
    }
}

impl<'a> Objective<'a> {
    pub fn new(
        engine: &'a dyn Engine,
        studies: &[&'a Study],
        scope: Scope,
        base: Values,
        progress: &'a dyn Progress,
    ) -> Self {
        let empty = Self {
            engine,
            parts: Vec::new(),
            axes: Vec::new(),
            base,
            terms: Vec::new(),
            scope,
            progress,
        };
        empty.with_studies(studies.iter().map(|&own| Cow::Borrowed(own)))
    }

    /// The same over other studies.
    pub fn with_studies(&self, studies: impl Iterator<Item = Cow<'a, Study>>) -> Self {
        let (mut parts, mut terms, mut figures) = (Vec::new(), Vec::new(), 0);
        for study in studies {
            let (own, count) = terms_of(&study, self.scope);
            if !own.is_empty() {
                parts.push(Part {
                    terms: terms.len()..terms.len() + own.len(),
                    strides: strides(&study),
                    study,
                });
            }
            terms.extend(own);
            figures += count;
        }
        terms.iter_mut().for_each(|term| term.share /= figures as f64);
        Self { parts, terms, axes: self.axes.clone(), base: self.base.clone(), ..*self }
    }

    /// All that its losses depend on. The studies' content is left out, since a journal is for one.
    pub fn key(&self) -> impl serde::Serialize {
        let studies =
            self.parts.iter().map(|own| (&own.study.scenario.name, own.study.reference.window_s));
        (self.engine.name(), Vec::from_iter(studies), self.terms.len(), &self.axes, &self.base)
    }

    pub fn values(&self, point: &[f64]) -> Values {
        Axis::values_at(&self.axes, point, &self.base)
    }

    /// The point of the priors' means.
    pub fn centre(&self) -> Vec<f64> {
        vec![0.0; self.axes.len()]
    }

    /// Each term's difference at a point.
    pub fn differences_at(&self, point: &[f64]) -> Result<Vec<Vector>> {
        Ok(self.differences(&[self.values(point)])?.remove(0))
    }

    /// For each set of values, each term's difference.
    pub fn differences(&self, sets: &[Values]) -> Result<Vec<Vec<Vector>>> {
        let mut all = Vec::with_capacity(sets.len());
        for sets in sets.chunks(MAX_AT_ONCE) {
            let mut differences = vec![Vec::with_capacity(self.terms.len()); sets.len()];
            for part in &self.parts {
                let (terms, setups) =
                    (&self.terms[part.terms.clone()], sets.iter().map(|own| part.study.setup(own)));
                let simulated = part.study.simulate(
                    self.engine,
                    &Vec::from_iter(setups),
                    Detail::Samples(&part.strides),
                );
                for (differences, simulated) in differences.iter_mut().zip(simulated) {
                    let simulated = match simulated {
                        Err(Error::Unsupported(_)) => None,
                        simulated => Some(simulated?),
                    };
                    let samples = part.samples(terms, simulated.as_ref()).zip(terms);
                    differences.extend(samples.map(|(own, term)| {
                        own.map_or(Vector::x() * LOST, |own| term.difference(&own))
                    }));
                }
            }
            self.progress.advance(sets.len());
            all.extend(differences);
        }
        Ok(all)
    }

    /// Each term's part of the loss.
    pub fn term_losses(&self, differences: &[Vector]) -> impl Iterator<Item = f64> {
        weights(&self.terms, differences)
            .into_iter()
            .zip(differences)
            .map(|(weight, own)| weight * own.norm_squared())
    }

    /// The loss of some differences, without the prior's part.
    pub fn misfit(&self, differences: &[Vector]) -> f64 {
        self.term_losses(differences).sum()
    }

    /// The loss at a point that has these differences.
    pub fn loss(&self, point: &[f64], differences: &[Vector]) -> f64 {
        self.misfit(differences) + point.iter().map(|own| (PRIOR_WEIGHT * own).powi(2)).sum::<f64>()
    }

    pub fn losses(&self, points: &[Vec<f64>]) -> Result<Vec<f64>> {
        let mut losses = Vec::new();
        for points in points.chunks(MAX_AT_ONCE) {
            let differences =
                self.differences(&Vec::from_iter(points.iter().map(|own| self.values(own))))?;
            losses.extend(points.iter().zip(differences).map(|(point, d)| self.loss(point, &d)));
        }
        Ok(losses)
    }

    /// Each term's differences with one axis at a time moved `step` deviations down and up.
    pub fn either_side(&self, point: &[f64], step: f64) -> Result<Vec<Vec<Vector>>> {
        let mut sets = Vec::new();
        for (axis, &x) in self.axes.iter().zip(point) {
            for moved in axis.around(x, step) {
                let mut values = self.values(point);
                axis.set(&mut values, moved);
                sets.push(values);
            }
        }
        self.differences(&sets)
    }

    /// Whether moving each axis one deviation either way from `centre` moves the channels at all.
    /// Where `centre` itself diverges, nothing shows that an axis does not.
    pub fn has_effects(&self, axes: &[Axis], centre: &Values) -> Result<Vec<bool>> {
        let here = self.differences(std::slice::from_ref(centre))?.remove(0);
        let is_lost = here.iter().any(|difference| difference.x == LOST);
        let moved = |axis: &Axis| {
            axis.around(axis.start(), 1.0).map(|side| {
                let mut values = centre.clone();
                axis.set(&mut values, side);
                values
            })
        };
        let mut effects = Vec::new();
        for axes in axes.chunks(MAX_AT_ONCE / 2) {
            let sides = self.differences(&Vec::from_iter(axes.iter().flat_map(moved)))?;
            let moves = |side: &Vec<Vector>| is_lost || self.distance(side, &here) > NO_EFFECT;
            effects.extend(sides.chunks(2).map(|sides| sides.iter().any(moves)));
        }
        Ok(effects)
    }

    /// The root mean square distance between two sets of differences, in noise scales.
    pub fn distance(&self, a: &[Vector], b: &[Vector]) -> f64 {
        let squares = self
            .terms
            .iter()
            .zip(a.iter().zip(b))
            .map(|(term, (a, b))| term.share * (a - b).norm_squared());
        squares.sum::<f64>().sqrt()
    }
}
