//! The first stage of a fit: what moves the robot, by least squares against the robot's channels.

use std::borrow::Cow;

use realgap_model::{Result, Value, Values};
use realgap_optimise::descend;
use realgap_results::EffectSearch;

use crate::Axis;
use crate::branches::Branches;
use crate::fit::{Fitter, Solution, Stage, TOLERANCE};
use crate::growth::Search;
use crate::objective::{Objective, Part};
use crate::shooting::in_reach;
use crate::slopes::Smooth;

/// An engine whose robot is this near to the guide's, in noise scales, takes over the guide's fit.
const AGREEMENT: f64 = 0.3;
/// A search for effects simulates at most about this many steps of a joint for each set of values.
/// A step of a world costs as much as one of so many more joints.
const MAX_SEARCH_WORK: (f64, f64) = (400_000.0, 3.0);
/// It leaves this share of the budget for the last fit.
const POLISH_SHARE: f64 = 0.15;
/// Errors pile up if whole rollouts have this many times the loss of short ones.
const PILING_UP: f64 = 1.08;
/// The switch that makes joints stick alike whether or not they have effects.
const STICKING: &str = "actuator.sticking";

/// `whole`, with excerpts of logs that are too long to search. Also gives how much is left, in s.
fn abridged<'a>(whole: &Objective<'a>) -> (Objective<'a>, Option<f64>) {
    let work = |Part { study, .. }: &Part| {
        let (steps, joints) = (
            study.duration() / study.experiment(&whole.base).dt,
            study.scenario.joints().len() as f64,
        );
        if study.has_full_logs() && !study.reference.by_torque {
            steps * (joints + MAX_SEARCH_WORK.1)
        } else {
            0.0
        }
    };
    let share = MAX_SEARCH_WORK.0 / whole.parts.iter().map(work).sum::<f64>();
    if share >= 1.0 {
        return (whole.clone(), None);
    }
    let cut = |part: &Part<'a>| {
        if work(part) > 0.0 {
            Cow::Owned(part.study.excerpts(share * part.study.duration()))
        } else {
            part.study.clone()
        }
    };
    let abridged = whole.with_studies(whole.parts.iter().map(cut));
    let seconds = abridged.parts.iter().map(|part| part.study.duration()).sum();
    (abridged, Some(seconds))
}

impl<'a> Fitter<'a> {
    /// Leaves `reserve` tries of the budget unspent.
    pub(crate) fn fit_robot(
        &self,
        robot: Objective<'a>,
        reserve: usize,
        solution: &mut Solution<'a>,
    ) -> Result<()> {
        if robot.terms.is_empty() || (robot.axes.is_empty() && self.effects.is_empty()) {
            return Ok(());
        }
        let (whole, excerpt_s) =
            if self.effects.is_empty() { (robot, None) } else { abridged(&robot) };
        let mut stage = self.shoot(&whole, (whole.centre(), false), reserve, solution)?;
        if !self.effects.is_empty() {
            stage = self.grow(&whole, stage, reserve, solution)?;
            solution.growth.iter_mut().for_each(|own| own.excerpt_s = excerpt_s);
        }
        if self.guide.name() != self.engine.name() {
            let (values, guided) = (
                [stage.objective.values(&stage.point)],
                stage.objective.differences_at(&stage.point)?,
            );
            stage.objective.engine = self.engine;
            if stage.objective.distance(&guided, &stage.objective.differences(&values)?[0])
                < AGREEMENT
            {
                stage.objective.engine = self.guide;
            } else {
                stage.point = self.descend(&stage.objective, &stage.point, reserve, solution)?;
            }
        }
        self.adopt(stage, solution)
    }

    /// Grows a fitted model. If its errors pile up along a rollout, they say little about their cause,
    /// so it is first grown in windows of one swing of the joints.
    fn grow(
        &self,
        whole: &Objective<'a>,
        fitted: Stage<'a>,
        reserve: usize,
        solution: &mut Solution,
    ) -> Result<Stage<'a>> {
        let Stage { mut objective, point, .. } = fitted;
        objective.base.insert(STICKING.into(), Value::Switch(true));
        let budget =
            (self.left(solution).saturating_sub(reserve) as f64 * (1.0 - POLISH_SHARE)) as usize;
        let mut search =
            Search::new(objective.clone(), point.clone(), self.effects, budget, self.memo)?;
        let in_windows = objective.in_windows(search.swing_time());
        let [long, short] =
            [&objective, &in_windows].map(|own| own.losses(std::slice::from_ref(&point)));

        if long?[0] > PILING_UP * short?[0] {
            search.move_to(&in_windows)?;
            search.run()?;
            search.move_to(&objective)?;
        }
        search.run()?;
        search.prune()?;
        solution.evaluations += search.evaluations;
        solution.growth = Some(EffectSearch {
            folds: search.folds(),
            effects: search.verdicts(),
            excerpt_s: None,
        });
        let mut grown = whole.clone();
        (grown.axes, grown.base) = (search.model.objective.axes, search.model.objective.base);
        // A joint that has an effect sticks in that way anyhow, and the others are left to the engine.
        grown.base.remove(STICKING);
        grown.base.extend(whole.base.get(STICKING).map(|own| (STICKING.into(), own.clone())));
        self.shoot(&grown, (search.model.point, true), reserve, solution)
    }

    /// `base` with some of a finished stage's axes fitted again. It does not count against the budget.
    pub(crate) fn refit(
        &self,
        stage: &Stage,
        is_wanted: impl Fn(&Axis) -> bool,

        base: Values,
    ) -> Result<Values> {
        let mut objective = stage.objective.clone();
        let wanted = stage.objective.axes.iter().zip(&stage.point).filter(|own| is_wanted(own.0));
        let point: Vec<f64>;
        (objective.axes, point) = wanted.map(|(axis, &x)| (axis.clone(), x)).unzip();
        objective.base = base;

        if point.is_empty() {
            return Ok(objective.base);
        }
        let smooth = Smooth { objective: &objective, branches: &Branches::of(&objective) };
        let starts = [point, objective.centre()];
        let losses = objective.losses(&starts)?;
        let best = usize::from(losses[1] < losses[0]);
        Ok(objective.values(
            &descend(&smooth, (&starts[best], losses[best]), TOLERANCE, self.budget, self.memo)?
                .point,
        ))
    }

    /// Fits from a point, which may be that of an earlier fit. If that needs windows, they are
    /// lengthened for as long as the fit allows.
    fn shoot(
        &self,
        whole: &Objective<'a>,
        (mut point, is_fitted): (Vec<f64>, bool),
        reserve: usize,
        solution: &mut Solution,
    ) -> Result<Stage<'a>> {
        let ((mut objective, mut window), start) =
            (in_reach(whole, &point, is_fitted)?, point.clone());
        let began_in_windows = window.is_some();
        loop {
            point = self.descend(&objective, &point, reserve, solution)?;
            let longer = window.map(|_| in_reach(whole, &point, true)).transpose()?;
            match longer.filter(|(_, longer)| longer.is_none() || *longer > window) {
                Some(longer) => (objective, window) = longer,
                None => break,
            }
        }
        // Windows can also lead away from the best fit of whole rollouts.
        if began_in_windows && window.is_none() && solution.converged {
            let direct = self.descend(&objective, &start, reserve, solution)?;
            let losses = objective.losses(&[point.clone(), direct.clone()])?;
            (point, solution.converged) =
                if losses[1] < losses[0] { (direct, solution.converged) } else { (point, true) };
        }
        solution.window_s = window;
        Ok(Stage { objective, point, smooth: true })
    }

    fn descend(
        &self,
        objective: &Objective,
        start: &[f64],
        reserve: usize,
        solution: &mut Solution,
    ) -> Result<Vec<f64>> {
        let (smooth, budget) = (
            Smooth { objective, branches: &Branches::of(objective) },
            self.left(solution).saturating_sub(reserve),
        );
        let found = descend(&smooth, (start, f64::INFINITY), TOLERANCE, budget, self.memo)?;
        solution.evaluations += found.evaluations;
        solution.converged = found.converged;
        Ok(found.point)
    }
}
