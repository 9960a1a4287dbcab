//! Grows a model one effect at a time, for as long as one helps in cross-validation.
//!
//! 1. Screen: find the slopes of every effect at the fit so far.
//! 2. From those, forecast what each would gain. Fit the most promising, and add the best if it helps.
//!    Slopes are used again for the next effect, and renewed only when none of them promises more.
//! 3. Prune: drop each effect whose gain in the finished model is small or uncertain. Only there is
//!    that clear, since in a poor model a true effect also moves errors from fold to fold.

mod bar;
mod forward;
mod model;
mod pruning;

use std::f64::consts::PI;

use realgap_model::Result;
use realgap_optimise::{Memo, descend};
use realgap_results::{TriedEffect, Verdict};

use crate::branches::Branches;
use crate::effects::Effect;
use crate::folds::{MAX_FOLDS, Validation};
use crate::objective::Objective;
use crate::proposal::Proposal;
use crate::setting::Setting;
use crate::slopes::Smooth;
use model::Model;

/// A fit during the search ends when an iteration gains less than this share of the loss.
const SEARCH_TOLERANCE: f64 = 0.01;
pub struct Search<'a, 'b> {
    effects: &'b [&'static Effect],
    /// One for each effect; `None` if the recordings cannot show it.
    tried: Vec<Option<TriedEffect>>,
    /// For each effect, what it promised when it last failed to help.
    broken: Vec<f64>,
    /// The effects in the model, in the order in which they were added, each with its proposal.
    kept: Vec<(usize, Proposal)>,
    pub model: Model<'a>,
    pub evaluations: usize,
    budget: usize,
    branches: Branches,
    setting: Setting,
    memo: &'b Memo,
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
            broken: vec![f64::MIN; effects.len()],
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
            self.broken.fill(f64::MIN);
        }
        Ok(())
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
}
