//! Screens the effects that a model lacks, and adds those that help.

use std::collections::HashSet;

use nalgebra::DMatrix;
use rayon::prelude::*;
use realgap_model::{Result, Values, Vector};
use realgap_results::Verdict;

use super::Search;

use super::model::Model;
use crate::Axis;
use crate::folds::{Extension, Forecast, Validator};
use crate::proposal::Proposal;
use crate::slopes::{Site, Smooth};

/// An effect is fitted if it promises this share of the gain that it needs.
const PROMISE: f64 = 0.7;
/// An effect that did not help is fitted again only if it promises this many times as much as then.
const RENEWED_PROMISE: f64 = 1.3;
/// While a fit gains this share more or less than was forecast, the next effect is fitted too, up to
/// so many.
const SURPRISE: (f64, usize) = (0.3, 5);
/// An effect that is off starts this many deviations from that, where it has a slope.
const SEED: f64 = 0.1;

/// A proposal with its slopes.
struct Screened {
    effect: usize,
    proposal: Proposal,
    /// Where its sizes start, and how that changes the differences.
    start: Vec<f64>,
    shift: Vec<Vector>,
    slopes: DMatrix<f64>,
}

impl<'a> Search<'a, '_> {
    /// Adds effects for as long as one helps.
    pub fn run(&mut self) -> Result<()> {
        while let Some(mut screened) = self.screen()? {
            let known = self.kept.len();
            while self.add_one(&mut screened, self.kept.len() == known)? {}
            if self.kept.len() == known {
                return self.offer_shared(&screened);
            }
        }
        Ok(())
    }

    /// Adds the shared form of each effect that has a value for each joint, for pruning to choose between.
    fn offer_shared(&mut self, screened: &[Screened]) -> Result<()> {
        for own in screened {
            let is_wanted = |kept: &&(usize, Proposal)| {
                self.effects[kept.0].shared() == Some(self.effects[own.effect].name)
            };
            let Some(&(particular, _)) = self.kept.iter().find(is_wanted) else { continue };
            if let Some(model) = self.fit_with(own, [&self.model.point[..], &own.start].concat())? {
                let gain = self.tried[particular].as_ref().and_then(|own| own.gain);
                self.record(own.effect, Verdict::Kept, None);
                self.tried[own.effect].iter_mut().for_each(|own| own.gain = gain);
                self.kept.push((own.effect, own.proposal.clone()));
                self.model = model;
            }
        }
        Ok(())
    }

    /// The slopes of each effect that the model lacks. `None` if the budget does not cover them.
    fn screen(&mut self) -> Result<Option<Vec<Screened>>> {
        let values = self.model.objective.values(&self.model.point);
        self.setting.move_to(&self.model.studies(), &values);
        self.setting.find_ripples(&self.model.objective, &self.model.linearised.here);
        let mut proposals = Vec::new();
        for effect in 0..self.effects.len() {
            if self.kept.iter().any(|own| own.0 == effect) {
                continue;
            }
            if self.effects[effect].is_confounded(&self.setting) {
                self.record(effect, Verdict::Confounded, None);
            }
            for mut proposal in self.effects[effect].proposals(&self.setting)? {
                proposal.axes.retain(|axis| !self.model.has(axis));
                proposals.extend((!proposal.axes.is_empty()).then_some((effect, proposal)));
            }
        }
        for &(effect, _) in &proposals {
            if self.tried[effect].is_none() {
                self.record(effect, Verdict::Untried, None);
            }
        }
        let cost = proposals.iter().map(|own| 1 + self.branches.groups(&own.1.axes).len()).sum();
        if !self.afford(cost) {
            return Ok(None);
        }
        let prepare = |(_, proposal): &(usize, Proposal)| {
            let base =
                Values::from_iter(values.clone().into_iter().chain(proposal.presets.clone()));
            let start = Vec::from_iter(proposal.axes.iter().map(|axis| axis.inside_by(SEED)));
            (Axis::values_at(&proposal.shapes, &vec![0.0; proposal.shapes.len()], &base), start)
        };
        let starts = Vec::from_iter(proposals.iter().map(prepare));
        let sites = proposals.iter().zip(&starts).map(|((_, own), (base, point))| Site {
            axes: &own.axes,
            point,
            base,
        });
        let smooth = Smooth { objective: &self.model.objective, branches: &self.branches };
        let all = smooth.linearise_each(&Vec::from_iter(sites))?;
        let screened = proposals.into_iter().zip(starts).zip(all).map(
            |(((effect, proposal), (_, start)), own)| {
                let shift = own
                    .here
                    .iter()
                    .zip(&self.model.linearised.here)
                    .map(|(moved, here)| moved - here)
                    .collect();
                Screened { effect, proposal, start, shift, slopes: own.slopes }
            },
        );
        Ok(Some(screened.collect()))
    }

    /// The screened proposals with the share of the misfit that each promises to remove. Those that
    /// promise most for their rank come first, and only the best of each effect is given.
    fn ranked(&self, screened: &[Screened]) -> Vec<(usize, f64, Forecast)> {
        let Model { objective, point, linearised, .. } = &self.model;
        let (validator, bounds) =
            (Validator::new(objective, linearised), Axis::ranges(&objective.axes));
        let without = self.model.forecast.misfit;
        let forecast = |(index, own): (usize, &Screened)| {
            let (point, bounds) = (
                [&point[..], &own.start].concat(),
                [bounds.clone(), Axis::ranges(&own.proposal.axes)].concat(),
            );
            let forecast = validator.validate(
                &point,
                &bounds,
                Some(Extension { shift: &own.shift, slopes: &own.slopes }),
            );
            (index, 1.0 - forecast.misfit / without, forecast)
        };
        let (mut ranked, mut seen): (Vec<_>, _) =
            (screened.par_iter().enumerate().map(forecast).collect(), HashSet::new());
        let worth = |own: &(usize, f64, _)| {
            own.1 / self.effects[screened[own.0].effect].min_gain(f64::INFINITY)
        };
        ranked.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        ranked.retain(|own| seen.insert(screened[own.0].effect));
        ranked
    }

    /// Fits the most promising effects, and adds the best if it helps. With `fresh` slopes it goes on
    /// until one does. Takes those that are settled off the list.
    fn add_one(&mut self, screened: &mut Vec<Screened>, fresh: bool) -> Result<bool> {
        let (without, misfit) = (self.model.validation.clone(), self.model.misfit());
        let (mut done, mut best, mut is_surprised, mut fits) =
            (Vec::new(), None::<(usize, f64, Model)>, false, 0);
        for (index, promise, forecast) in self.ranked(screened) {
            let effect = screened[index].effect;
            let least = self.effects[effect].min_gain(without.loss());
            if (best.is_some() || (!fresh && fits > 0)) && (!is_surprised || fits >= SURPRISE.1) {
                break;
            }
            // One that has broken such a promise before is not fitted again.
            if self.broken[effect] * RENEWED_PROMISE > promise {
                continue;
            }
            if promise < PROMISE * least {
                self.record(
                    effect,
                    Verdict::Rejected,
                    Some([&forecast.validation, &self.model.forecast.validation.clone()]),
                );
                continue;
            }
            let Some(model) = self.fit_with(&screened[index], forecast.point)? else {
                self.record(effect, Verdict::Untried, None);
                continue;
            };
            (is_surprised, fits) = (
                is_surprised
                    || (1.0 - model.misfit() / misfit - promise).abs() > SURPRISE.0 * promise,
                fits + 1,
            );
            self.record(effect, Verdict::Rejected, Some([&model.validation, &without]));
            let gain = model.validation.gain_over(&without)[0];
            if gain < least {
                self.broken[effect] = promise;
                done.push(effect);
            } else if best.as_ref().is_none_or(|own| gain / least > own.1) {
                best = Some((index, gain / least, model));
            }
        }
        let has_grown = best.is_some();
        if let Some((index, _, model)) = best {
            let Screened { effect, proposal, .. } = &screened[index];
            self.record(*effect, Verdict::Kept, Some([&model.validation, &without]));
            self.kept.push((*effect, proposal.clone()));
            self.model = model;
            done.push(*effect);
        }
        // A proposal whose presets the model has since chosen otherwise must be screened again.
        let base = &self.model.objective.base;
        let agrees = |own: &Proposal| {
            own.presets
                .iter()
                .all(|(name, value)| base.get(name).is_none_or(|chosen| chosen == value))
        };
        screened.retain(|own| !(has_grown && done.contains(&own.effect)) && agrees(&own.proposal));
        Ok(has_grown)
    }

    /// The model with one more effect, fitted from the best of some points on the way to `reached`.
    fn fit_with(&mut self, screened: &Screened, reached: Vec<f64>) -> Result<Option<Model<'a>>> {
        let (Proposal { presets, axes, shapes }, mut objective) =
            (&screened.proposal, self.model.objective.clone());
        objective.base.extend(presets.clone());
        objective
            .axes
            .extend(axes.iter().chain(shapes.iter().filter(|own| !self.model.has(own))).cloned());
        let start = [&self.model.point[..], &screened.start].concat();
        let along = |share: f64| {
            let mut point = Vec::from_iter(
                start.iter().zip(&reached).map(|(from, to)| from + share * (to - from)),
            );
            point.resize(objective.axes.len(), 0.0);
            point
        };
        let starts = [0.0, 0.3, 0.6, 1.0].map(along);
        self.fit(objective, starts.into())
    }
}
