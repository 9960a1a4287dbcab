//! Drops the effects that a finished model does as well without.

use realgap_model::Result;
use realgap_results::Verdict;

use super::Search;

use super::bar::MIN_CHANGE;
use super::model::Model;
use crate::Axis;
use crate::folds::{Forecast, Validator};

/// The model without one of its effects.
struct Smaller<'a> {
    effect: usize,
    model: Model<'a>,
    /// The effect's gain, and how much it changes the channels, each as a multiple of what it needs.
    merits: [f64; 2],
}

impl<'a> Search<'a, '_> {
    /// Whether each axis of the model is there for one kept effect alone, and what the slopes say of a
    /// fit without that effect.
    fn forecast_without(&self, effect: usize) -> (Vec<bool>, Forecast) {
        let Model { objective, point, linearised, .. } = &self.model;
        let of_axis = |(axis, &here): (&Axis, &f64)| {
            let ([low, high], mut users) = (
                axis.range(),
                self.kept
                    .iter()
                    .filter(|own| axis.is_among(&own.1.axes) || axis.is_among(&own.1.shapes)),
            );
            match (users.next(), users.next()) {
                (Some((user, proposal)), None) if *user == effect => (
                    true,
                    [if axis.is_among(&proposal.shapes) {
                        here
                    } else {
                        axis.before().clamp(low, high)
                    }; 2],
                ),
                _ => (false, [low, high]),
            }
        };
        let (is_own, bounds): (_, Vec<_>) = objective.axes.iter().zip(point).map(of_axis).unzip();
        (is_own, Validator::new(objective, linearised).validate(point, &bounds, None))
    }

    /// The model fitted without an effect. `None` if the budget is spent.
    fn without(&mut self, effect: usize) -> Result<Option<Smaller<'a>>> {
        let ((is_own, forecast), Model { objective, point, .. }) =
            (self.forecast_without(effect), &self.model);
        let rest = |all: &[f64]| {
            Vec::from_iter(all.iter().zip(&is_own).filter(|own| !own.1).map(|own| *own.0))
        };
        let (mut smaller, mut owned) = (objective.clone(), is_own.iter());
        smaller.axes.retain(|_| owned.next() == Some(&false));
        let starts = vec![rest(point), rest(&forecast.point), smaller.centre()];
        Ok(self.fit(smaller, starts)?.map(|model| {
            let change =
                model.objective.distance(&model.linearised.here, &self.model.linearised.here);
            Smaller {
                merits: [
                    self.effects[effect].merit(&self.model.validation, &model.validation),
                    change / MIN_CHANGE,
                ],
                effect,
                model,
            }
        }))
    }

    fn drop_effect(&mut self, Smaller { effect, model, .. }: Smaller<'a>) {
        let with = std::mem::replace(&mut self.model, model).validation;
        self.record(effect, Verdict::Dropped, Some([&with, &self.model.validation.clone()]));
        self.kept.retain(|own| own.0 != effect);
    }

    /// Drops effects for as long as the model does as well without one. Of two that can stand in for
    /// each other, the one of higher rank goes first, and else the weaker.
    pub fn prune(&mut self) -> Result<()> {
        let mut open = Vec::from_iter(self.kept.iter().map(|own| own.0));
        while !open.is_empty() {
            let all: Vec<_> =
                open.iter().map(|&effect| self.without(effect)).collect::<Result<_>>()?;
            let mut needless = Vec::from_iter(
                all.into_iter().flatten().filter(|own| own.merits[0].min(own.merits[1]) < 1.0),
            );
            let idle_rank =
                |own: &Smaller| if own.merits[0] < 1.0 { self.effects[own.effect].rank } else { 0 };
            needless.sort_by(|a, b| {
                idle_rank(a).cmp(&idle_rank(b)).then(b.merits[0].total_cmp(&a.merits[0]))
            });
            needless.pop().into_iter().for_each(|own| self.drop_effect(own));
            open = needless.iter().map(|own| own.effect).collect();
        }
        self.drop_delays_within_a_step()
    }

    /// The integrator runs half a step ahead, so a delay or a lag of less than a step may be its error
    /// alone. These go last, since until then they keep other effects from standing in for it.
    fn drop_delays_within_a_step(&mut self) -> Result<()> {
        for (effect, proposal) in self.kept.clone() {
            let values = self.model.objective.values(&self.model.point);
            let dt = self.model.studies()[0].experiment(&values).dt;
            let is_short = |axis: &Axis| {
                axis.parameter.unit == "s" && values[&axis.parameter.name].number() < Some(dt)
            };
            if proposal.axes.iter().all(is_short)
                && let Some(smaller) = self.without(effect)?
            {
                self.drop_effect(smaller);
            }
        }
        Ok(())
    }
}
