//! Grows a model one effect at a time, for as long as one helps in cross-validation.
//!
//! 1. Screen: find the slopes of every effect at the fit so far.
//! 2. From those, forecast what each would gain. Fit the most promising, and add the best if it helps.
//!    Slopes are used again for the next effect, and renewed only when none of them promises more.
//! 3. Prune: drop each effect whose gain in the finished model is small or uncertain. Only there is
//!    that clear, since in a poor model a true effect also moves errors from fold to fold.

use std::collections::HashSet;
use std::f64::consts::PI;

use nalgebra::DMatrix;
use rayon::prelude::*;
use realgap_gap::Study;
use realgap_model::{Result, Values, Vector};
use realgap_optimise::{Memo, descend};
use realgap_results::{TriedEffect, Verdict, student_t};

use crate::Axis;
use crate::branches::Branches;
use crate::effects::Effect;
use crate::folds::{Extension, Forecast, MAX_FOLDS, Validation, Validator};
use crate::objective::Objective;
use crate::proposal::Proposal;
use crate::setting::Setting;
use crate::slopes::{Linearised, Site, Smooth};

/// An effect of each stage is added if it removes this share of the loss. It stays if its gain is also
/// this share of the half-width of its 95% interval. Later effects are likelier to help by chance.
const MIN_GAINS: [(f64, f64); 3] = [(0.02, 0.0), (0.03, 0.8), (0.05, 1.0)];
/// It must also remove this many noise scales.
const MIN_LOSS: f64 = 0.05;
/// It is fitted if it promises this share of that.
const PROMISE: f64 = 0.7;
/// While a fit gains this share more or less than was forecast, the next effect is fitted too, up to
/// so many.
const SURPRISE: (f64, usize) = (0.3, 5);
/// A kept effect is tried without, unless its slopes say that it gains this many times what it must.
const DOUBT: f64 = 2.0;
/// A fit during the search ends when an iteration gains less than this share of the loss.
const SEARCH_TOLERANCE: f64 = 0.01;
/// An effect that is off starts this many deviations from that, where it has a slope.
const SEED: f64 = 0.1;

/// A fitted model, and how it does in cross-validation.
pub struct Model<'a> {
    pub objective: Objective<'a>,
    pub point: Vec<f64>,
    linearised: Linearised,
    validation: Validation,
    /// The same from its slopes, to set other forecasts against.
    forecast: Forecast,
}

/// A proposal with its slopes.
struct Screened {
    effect: usize,
    proposal: Proposal,
    /// Where its sizes start, and how that changes the differences.
    start: Vec<f64>,
    shift: Vec<Vector>,
    slopes: DMatrix<f64>,
}

pub struct Search<'a, 'b> {
    effects: &'b [&'static Effect],
    /// One for each effect; `None` if the recordings cannot show it.
    tried: Vec<Option<TriedEffect>>,
    /// The effects in the model, in the order in which they were added, each with its proposal.
    kept: Vec<(usize, Proposal)>,
    pub model: Model<'a>,
    pub evaluations: usize,
    budget: usize,
    branches: Branches,
    setting: Setting,
    memo: &'b Memo,
}

fn name_of(axis: &Axis) -> &str {
    &axis.parameter.name
}

fn bounds_of(axes: &[Axis]) -> Vec<[f64; 2]> {
    axes.iter().map(Axis::range).collect()
}

impl Effect {
    /// The least share of a loss that it must remove.
    fn min_gain(&self, loss: f64) -> f64 {
        MIN_GAINS[self.stage - 1].0.max(MIN_LOSS / loss)
    }

    /// Its gain, as a multiple of what it needs to stay in the model.
    fn merit(&self, with: &Validation, without: &Validation) -> f64 {
        let [gain, error] = with.gain_over(without);
        let doubt = MIN_GAINS[self.stage - 1].1 * student_t(with.folds().max(2) - 1) * error;
        gain / self.min_gain(without.loss()).max(doubt)
    }
}

impl<'a> Model<'a> {
    fn new(objective: Objective<'a>, point: Vec<f64>, branches: &Branches) -> Result<Self> {
        let linearised = Smooth { objective: &objective, branches }.linearise(&point)?;
        let validator = Validator::new(&objective, &linearised);
        let forecast = validator.validate(&point, &bounds_of(&objective.axes), None);
        let validation = validator.simulate(&forecast)?;
        Ok(Self { objective, point, linearised, validation, forecast })
    }

    fn studies(&self) -> Vec<&Study> {
        self.objective.parts.iter().map(|part| &*part.study).collect()
    }

    fn misfit(&self) -> f64 {
        self.objective.misfit(&self.linearised.here)
    }

    fn has(&self, axis: &Axis) -> bool {
        self.objective.axes.iter().any(|own| name_of(own) == name_of(axis))
    }
}

impl<'a, 'b> Search<'a, 'b> {
    /// A search that starts from a fitted model, and tries at most `budget` sets of values.
    pub fn new(
        objective: Objective<'a>,
        point: Vec<f64>,
        effects: &'b [&'static Effect],
        budget: usize,
        memo: &'b Memo,
    ) -> Result<Self> {
        let branches = Branches::of(&objective);
        let evaluations =
            Smooth { objective: &objective, branches: &branches }.cost(&objective.axes);
        let model = Model::new(objective, point, &branches)?;
        let setting = Setting::new(&model.studies(), &model.objective.base);
        Ok(Self {
            tried: vec![None; effects.len()],
            kept: Vec::new(),
            effects,
            model,
            evaluations,
            budget,
            branches,
            setting,
            memo,
        })
    }

    pub fn folds(&self) -> usize {
        self.model.validation.folds()
    }

    /// What came of each effect: first those that were kept, and then the others by their gain.
    pub fn verdicts(&self) -> Vec<TriedEffect> {
        let mut tried = Vec::from_iter(
            self.tried.iter().enumerate().filter_map(|(effect, own)| Some((effect, own.clone()?))),
        );
        let place =
            |effect: usize| self.kept.iter().position(|own| own.0 == effect).unwrap_or(usize::MAX);
        let gain = |own: &TriedEffect| own.gain.map_or(f64::MIN, |own| own[0]);
        tried.sort_by(|a, b| place(a.0).cmp(&place(b.0)).then(gain(&b.1).total_cmp(&gain(&a.1))));
        tried.into_iter().map(|own| own.1).collect()
    }

    fn record(&mut self, effect: usize, verdict: Verdict, both: Option<[&Validation; 2]>) {
        let Effect { name, summary, .. } = self.effects[effect];
        let gain = both.map(|[with, without]| with.gain_over(without));
        self.tried[effect] = Some(TriedEffect {
            name: name.to_string(),
            summary: summary.to_string(),
            verdict,
            gain,
        });
    }

    /// Takes `cost` from the budget, if it has that much.
    fn afford(&mut self, cost: usize) -> bool {
        let can = self.evaluations + cost <= self.budget;
        self.evaluations += if can { cost } else { 0 };
        can
    }

    /// The time of one swing of a typical joint, in s: half a period of a sine of its travel and speed.
    pub fn swing_time(&self) -> f64 {
        let times = self.setting.joints.iter().map(|own| (PI * own.travel / own.speed).ln());
        (times.sum::<f64>() / self.setting.joints.len() as f64).exp()
    }

    /// Goes on with the studies of `other`, and fits the model to those.
    pub fn move_to(&mut self, other: &Objective<'a>) -> Result<()> {
        let objective =
            self.model.objective.with_studies(other.parts.iter().map(|part| part.study.clone()));
        let starts = vec![self.model.point.clone(), objective.centre()];
        if let Some(model) = self.fit(objective, starts)? {
            self.model = model;
        }
        Ok(())
    }

    /// Grows the model, at once by the effects up to `first_stage`, and then stage by stage.
    pub fn run(&mut self, first_stage: usize) -> Result<()> {
        let mut stages = Vec::from_iter(self.effects.iter().map(|own| own.stage.max(first_stage)));
        stages.dedup();

        for stage in stages {
            while let Some(mut screened) = self.screen(stage)? {
                let known = self.kept.len();
                while self.add_one(&mut screened, self.kept.len() == known)? {}
                if self.kept.len() == known {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The slopes of each effect that the model lacks. `None` if the budget does not cover them.
    fn screen(&mut self, stage: usize) -> Result<Option<Vec<Screened>>> {
        let values = self.model.objective.values(&self.model.point);
        self.setting.move_to(&self.model.studies(), &values);
        self.setting.find_ripples(&self.model.objective, &self.model.linearised.here);
        let mut proposals = Vec::new();
        for effect in (0..self.effects.len()).filter(|&own| self.effects[own].stage <= stage) {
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

    /// The screened proposals by the share of the misfit that they promise to remove, the most first,
    /// and only the best of each effect.
    fn ranked(&self, screened: &[Screened]) -> Vec<(usize, f64, Forecast)> {
        let Model { objective, point, linearised, .. } = &self.model;
        let (validator, bounds) =
            (Validator::new(objective, linearised), bounds_of(&objective.axes));
        let without = self.model.forecast.misfit;
        let forecast = |(index, own): (usize, &Screened)| {
            let (point, bounds) = (
                [&point[..], &own.start].concat(),
                [bounds.clone(), bounds_of(&own.proposal.axes)].concat(),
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
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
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
            if std::env::var("TRACE").is_ok() {
                eprintln!(
                    "\n{} promise {promise:.3} gain {gain:.3} cv {:.1?} from {:.1?}",
                    self.effects[effect].name, model.validation, without
                );
            }
            if gain < least {
                done.push(effect);
            } else if best.as_ref().is_none_or(|own| gain > own.1) {
                best = Some((index, gain, model));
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
        screened.retain(|own| !done.contains(&own.effect) && agrees(&own.proposal));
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

    /// `None` if the budget does not cover two iterations.
    fn fit(
        &mut self,
        objective: Objective<'a>,
        starts: Vec<Vec<f64>>,
    ) -> Result<Option<Model<'a>>> {
        let cost = Smooth { objective: &objective, branches: &self.branches }.cost(&objective.axes);
        if self.evaluations + 4 * (cost + starts.len()) > self.budget
            || !self.afford(cost + starts.len() + MAX_FOLDS)
        {
            return Ok(None);
        }
        let losses = self.memo.recall(&(objective.key(), &starts), || objective.losses(&starts))?;
        let (loss, start) = losses
            .into_iter()
            .zip(starts)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there is a start");
        let smooth = Smooth { objective: &objective, branches: &self.branches };
        let found = descend(
            &smooth,
            (&start, loss),
            SEARCH_TOLERANCE,
            self.budget - self.evaluations,
            self.memo,
        )?;
        self.evaluations += found.evaluations;
        Model::new(objective, found.point, &self.branches).map(Some)
    }

    /// Whether each axis of the model is there for one kept effect alone, and what the slopes say of a
    /// fit without that effect.
    fn forecast_without(&self, validator: &Validator, place: usize) -> (Vec<bool>, Forecast) {
        let (Model { objective, point, .. }, proposal) = (&self.model, &self.kept[place].1);
        let is_among =
            |axis: &Axis, axes: &[Axis]| axes.iter().any(|own| name_of(own) == name_of(axis));
        let users = |axis: &Axis| {
            self.kept
                .iter()
                .filter(|own| is_among(axis, &own.1.axes) || is_among(axis, &own.1.shapes))
                .count()
        };
        let of_axis = |(axis, &here): (&Axis, &f64)| {
            let [low, high] = axis.range();
            match users(axis) {
                1 if is_among(axis, &proposal.shapes) => (true, [here; 2]),
                1 if is_among(axis, &proposal.axes) => (true, [axis.before().clamp(low, high); 2]),
                _ => (false, [low, high]),
            }
        };
        let (is_own, bounds): (_, Vec<_>) = objective.axes.iter().zip(point).map(of_axis).unzip();
        (is_own, validator.validate(point, &bounds, None))
    }

    /// Drops effects, the weakest first, for as long as the model does as well without one.
    pub fn prune(&mut self) -> Result<()> {
        let mut confirmed = Vec::new();
        loop {
            let (with, validator) = (
                self.model.validation.clone(),
                Validator::new(&self.model.objective, &self.model.linearised),
            );
            let doubt = |place: usize| {
                let (effect, (is_own, forecast)) =
                    (self.effects[self.kept[place].0], self.forecast_without(&validator, place));
                // Slopes say little about taking away all of a large effect.
                let is_large = self
                    .model
                    .objective
                    .axes
                    .iter()
                    .zip(&self.model.point)
                    .zip(&is_own)
                    .any(|((axis, here), own)| *own && (here - axis.before()).abs() > 3.0);
                let merit = effect.merit(&self.model.forecast.validation, &forecast.validation);
                (place, if is_large { merit.min(DOUBT) } else { merit }, is_own, forecast.point)
            };
            let doubts = (0..self.kept.len())
                .filter(|&place| !confirmed.contains(&self.kept[place].0))
                .map(doubt);
            let Some((place, _, is_own, reached)) =
                doubts.filter(|own| own.1 <= DOUBT).min_by(|a, b| a.1.total_cmp(&b.1))
            else {
                return Ok(());
            };
            let (effect, mut smaller) = (self.kept[place].0, self.model.objective.clone());
            let rest = |all: &[f64]| {
                Vec::from_iter(all.iter().zip(&is_own).filter(|own| !own.1).map(|own| *own.0))
            };
            let mut owned = is_own.iter();
            smaller.axes.retain(|_| owned.next() == Some(&false));
            let starts = vec![rest(&self.model.point), rest(&reached), smaller.centre()];
            let model = self.fit(smaller, starts)?;
            if let (Ok(_), Some(model)) = (std::env::var("TRACE"), &model) {
                eprintln!(
                    "\nPRUNE {} {:.3?} cv {:.1?} from {:.1?}",
                    self.effects[effect].name,
                    with.gain_over(&model.validation),
                    with,
                    model.validation
                );
            }
            match model.filter(|own| self.effects[effect].merit(&with, &own.validation) < 1.0) {
                Some(model) => {
                    self.record(effect, Verdict::Dropped, Some([&with, &model.validation]));
                    self.kept.remove(place);
                    self.model = model;
                }
                None => confirmed.push(effect),
            }
        }
    }
}
