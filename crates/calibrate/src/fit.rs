//! One engine's fit, in two stages that share one budget.
//!
//! What moves the robot is fitted first, by least squares against the robot's channels. Engines agree
//! in free motion, so a fast *guide* engine does that stage for all, and an engine repeats it only
//! if it disagrees. The rest is then fitted by CMA-ES against every channel, in the engine itself.
//! A stage, or a whole fit, that ends worse than it began is discarded.

use realgap_engines::Engine;
use realgap_gap::Study;
use realgap_model::{Cause, Progress, Result, Values};
use realgap_optimise::{Memo, descend, minimise};
use realgap_results::EffectSearch;

use crate::Axis;
use crate::branches::Branches;
use crate::effects::Effect;
use crate::objective::Objective;
use crate::slopes::Smooth;
use crate::terms::{Scope, has_loose_channel};

/// A least-squares fit ends when an iteration gains less than this share of the loss.
pub const TOLERANCE: f64 = 0.001;
/// A parameter stays on its bound if the least step off it makes the loss this many times larger.
const JUMP: f64 = 1.25;
/// The size of CMA-ES's first steps, in deviations.
const FIRST_STEP: f64 = 0.7;
/// The least step off a bound, in deviations.
const LEAST_STEP: f64 = 0.002;
/// A polish that gains more than this share of the loss shows that the loss is smooth there.
const SMOOTH_GAIN: f64 = 0.01;

pub struct Fitter<'a> {
    pub engine: &'a dyn Engine,
    pub guide: &'a dyn Engine,
    /// What the robot's model may grow by.
    pub effects: &'a [&'static Effect],
    pub budget: usize,
    pub seed: u64,
    pub memo: &'a Memo,
    pub progress: &'a dyn Progress,
}

/// A finished stage.
pub struct Stage<'a> {
    pub objective: Objective<'a>,
    pub point: Vec<f64>,
    pub smooth: bool,
}

pub struct Solution<'a> {
    /// Those that improved on their start.
    pub stages: Vec<Stage<'a>>,
    pub values: Values,
    /// Parameter sets tried, in the engine and in the guide.
    pub evaluations: usize,
    /// Whether every search converged within the budget.
    pub converged: bool,
    /// The length of the windows that the robot was fitted in, if it needed any.
    pub window_s: Option<f64>,
    pub growth: Option<EffectSearch>,
}

fn start_of(axes: &[Axis]) -> Vec<f64> {
    axes.iter().map(Axis::start).collect()
}

/// Whether the loss may jump as an axis changes.
fn is_rough(axis: &Axis) -> bool {
    matches!(axis.parameter.cause, Cause::Contact | Cause::Numerics)
}

impl<'a> Fitter<'a> {
    /// Fits `axes`, starting from `base`. Without `with_objects` the second stage is left out.
    pub fn fit(
        &self,
        studies: &[&'a Study],
        axes: &[Axis],
        base: &Values,
        with_objects: bool,
    ) -> Result<Solution<'a>> {
        let mut solution = Solution {
            stages: Vec::new(),
            values: base.clone(),
            evaluations: 0,
            converged: true,
            window_s: None,
            growth: None,
        };
        let objective = |engine, studies: &[&'a Study], scope, base: &Values| {
            Objective::new(engine, studies, scope, base.clone(), self.progress)
        };
        let mut robot = objective(self.guide, studies, Scope::Robot, base);
        let moves_robot = if robot.terms.is_empty() {
            vec![false; axes.len()]
        } else if !studies.iter().any(|own| has_loose_channel(own)) && !axes.iter().any(is_rough) {
            vec![true; axes.len()]
        } else {
            let start = Axis::values(axes, &start_of(axes), base);
            self.screen(&robot, axes, &start, &mut solution)?
        };
        let (smooth, rough): (Vec<_>, Vec<_>) = (axes.iter().cloned().zip(moves_robot))
            .partition(|(axis, moves)| *moves && !is_rough(axis));
        // Scenarios of the robot alone count again only if contact can move the robot.
        let contact_moves_robot = rough.iter().any(|(_, moves)| *moves);
        let mut touched: Vec<_> =
            studies.iter().copied().filter(|own| has_loose_channel(own)).collect();
        let has_second_stage = contact_moves_robot || (with_objects && !touched.is_empty());
        if contact_moves_robot || touched.is_empty() {
            touched = studies.into();
        }
        robot.axes = smooth.into_iter().map(|(axis, _)| axis).collect();
        let reserve = if has_second_stage && !rough.is_empty() { self.budget / 3 } else { 0 };
        self.fit_robot(robot, reserve, &mut solution)?;
        if with_objects || contact_moves_robot {
            let mut objects = objective(self.engine, &touched, Scope::All, &solution.values);
            objects.axes = rough.into_iter().map(|(axis, _)| axis).collect();
            self.fit_objects(objects, &mut solution)?;
        }
        let scope = if with_objects { Scope::All } else { Scope::Robot };
        // Whole rollouts that stray with any values cannot tell whether a fit is better.
        if solution.window_s.is_none()
            && !self.improves(&objective(self.engine, studies, scope, base), &solution.values)?
        {
            (solution.stages, solution.values) = (Vec::new(), base.clone());
        }
        Ok(solution)
    }

    pub(crate) fn left(&self, solution: &Solution) -> usize {
        self.budget.saturating_sub(solution.evaluations)
    }

    fn fit_objects(&self, mut objective: Objective<'a>, solution: &mut Solution<'a>) -> Result<()> {
        if objective.axes.is_empty() {
            return Ok(());
        }
        let unfitted = self.misfit(&objective, &objective.base)?;
        // An engine may switch its method as soon as a parameter leaves zero, as Rapier can with
        // restitution. A search that starts just inside the bound would never find its way back.
        for axis in std::mem::take(&mut objective.axes) {
            if axis.began_on_bound() && self.left(solution) > 0 {
                let least = axis.inside_by(LEAST_STEP);
                let nudged =
                    Axis::values_at(std::slice::from_ref(&axis), &[least], &objective.base);
                solution.evaluations += 1;
                if self.misfit(&objective, &nudged)? > JUMP * unfitted {
                    continue;
                }
            }
            objective.axes.push(axis);
        }
        let start = objective.values(&start_of(&objective.axes));
        let mut matters = self.screen(&objective, &objective.axes, &start, solution)?.into_iter();
        let idle = Vec::from_iter(objective.axes.extract_if(.., |_| matters.next() == Some(false)));
        if objective.axes.is_empty() {
            return Ok(());
        }
        let Some(left) = self.left(solution).checked_sub(1) else {
            solution.converged = false;
            return Ok(());
        };
        // The last eighth of the budget polishes the best point, as far as the loss is smooth there.
        let losses = |points: &[Vec<f64>]| {
            let points =
                Vec::from_iter(points.iter().map(|own| Axis::all_bent(&objective.axes, own)));
            self.memo.recall(&(objective.key(), &points), || objective.losses(&points))
        };
        let mut best =
            minimise(&start_of(&objective.axes), FIRST_STEP, left - left / 8, self.seed, losses)?;
        best.point = Axis::all_bent(&objective.axes, &best.point);
        solution.evaluations += best.evaluations;
        // What had no effect at the start may have one now, such as a slope once the block slides.
        if !idle.is_empty() && 4 * idle.len() <= self.left(solution) {
            let matters =
                self.screen(&objective, &idle, &objective.values(&best.point), solution)?;
            for (axis, _) in idle.into_iter().zip(matters).filter(|(_, matters)| *matters) {
                best.point.push(axis.start());
                objective.axes.push(axis);
            }
        }
        let smooth = Smooth { objective: &objective, branches: &Branches::default() };
        let polished =
            descend(&smooth, (&best.point, best.loss), TOLERANCE, self.left(solution), self.memo)?;
        solution.evaluations += polished.evaluations;
        let is_smooth = polished.loss < (1.0 - SMOOTH_GAIN) * best.loss;
        solution.converged &= if is_smooth { polished.converged } else { best.converged };
        self.adopt(Stage { objective, point: polished.point, smooth: false }, solution)
    }

    /// Takes over a stage's values, unless they are no better than those it began with.
    pub(crate) fn adopt(&self, stage: Stage<'a>, solution: &mut Solution<'a>) -> Result<()> {
        let values = stage.objective.values(&stage.point);
        if self.improves(&stage.objective, &values)? {
            solution.values = values;
            solution.stages.push(stage);
        }
        Ok(())
    }

    fn improves(&self, objective: &Objective, values: &Values) -> Result<bool> {
        Ok(self.misfit(objective, values)? < self.misfit(objective, &objective.base)?)
    }

    fn misfit(&self, objective: &Objective, values: &Values) -> Result<f64> {
        let differences = || objective.differences(std::slice::from_ref(values));
        let work = || Ok(vec![objective.misfit(&differences()?[0])]);
        Ok(self.memo.recall(&("misfit", objective.key(), values), work)?[0])
    }

    /// Whether each axis moves the channels at `centre`. All are taken to, if finding out would use
    /// over half of what is left of the budget.
    fn screen(
        &self,
        objective: &Objective,
        axes: &[Axis],
        centre: &Values,
        solution: &mut Solution,
    ) -> Result<Vec<bool>> {
        if 4 * axes.len() > self.left(solution) {
            return Ok(vec![true; axes.len()]);
        }
        solution.evaluations += 2 * axes.len();
        let work = || Ok(objective.has_effects(axes, centre)?.into_iter().map(f64::from).collect());
        let effects = self.memo.recall(&("effects", objective.key(), axes, centre), work)?;
        Ok(effects.iter().map(|&effect| effect > 0.0).collect())
    }
}
