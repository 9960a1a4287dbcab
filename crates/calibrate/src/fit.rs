//! One engine's fit, in two stages.
//!
//! What moves the robot is fitted first, by least squares against the robot's tracks. Engines agree
//! in free motion, so a fast *guide* engine does that stage for all, and an engine repeats it only
//! if it disagrees. The rest is then fitted by CMA-ES against every track, in the engine itself.

use realgap_engines::Engine;
use realgap_gap::{Progress, Study};
use realgap_model::{Cause, Result, Values};

use crate::least_squares::descend;
use crate::memo::Memo;
use crate::objective::{Objective, Tracks, has_loose_track};
use crate::{Axis, minimise};

/// A parameter that moves the tracks by less than this, in mm for each deviation, has no effect.
pub const NO_EFFECT: f64 = 0.002;
/// An engine whose robot is this near to the guide's, in mm, takes over the guide's fit.
const AGREEMENT: f64 = 0.3;
/// A parameter stays on its bound if the least step off it makes the loss this many times larger.
const JUMP: f64 = 1.25;
/// The size of CMA-ES's first steps, in deviations.
const FIRST_STEP: f64 = 0.7;

pub struct Fitter<'a> {
    pub engine: &'a dyn Engine,
    pub guide: &'a dyn Engine,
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
    pub stages: Vec<Stage<'a>>,
    pub values: Values,
    /// Parameter sets tried in the engine itself.
    pub evaluations: usize,
    /// Those tried in the guide.
    pub guided: usize,
    /// Parameters that matter, but are best left as they were.
    pub kept: Vec<Axis>,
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
            guided: 0,
            kept: Vec::new(),
        };
        let mut robot =
            Objective::new(self.guide, studies, Tracks::Robot, base.clone(), self.progress);
        robot.axes = axes.to_vec();
        let moves_robot = self.effects(&robot)?;
        let (smooth, rough): (Vec<_>, Vec<_>) =
            (axes.iter().zip(moves_robot)).partition(|(axis, moves)| {
                *moves && !matches!(axis.parameter.cause, Cause::Contact | Cause::Numerics)
            });
        robot.axes = smooth.into_iter().map(|(axis, _)| axis.clone()).collect();
        if !robot.axes.is_empty() {
            let guided = descend(&robot, &robot.start(), self.budget, self.memo)?;
            let mut point = guided.point;
            solution.guided = guided.evaluations;
            if !self.agrees_with_guide(&mut robot, &point)? {
                robot.engine = self.engine;
                let refined = descend(&robot, &point, self.budget / 2, self.memo)?;
                (point, solution.evaluations) = (refined.point, refined.evaluations);
            }
            solution.values = robot.values(&point);
            solution.stages.push(Stage { objective: robot, point, smooth: true });
        }
        // Scenarios of the robot alone count again only if contact can move the robot.
        let all = rough.iter().any(|(_, moves)| *moves)
            || !studies.iter().any(|study| has_loose_track(study));
        let touched: Vec<_> =
            studies.iter().copied().filter(|study| all || has_loose_track(study)).collect();
        let mut objects = Objective::new(
            self.engine,
            &touched,
            Tracks::All,
            solution.values.clone(),
            self.progress,
        );
        objects.axes = rough.into_iter().map(|(axis, _)| axis.clone()).collect();
        if with_objects || all {
            self.fit_objects(objects, &mut solution)?;
        }
        Ok(solution)
    }

    fn fit_objects(&self, mut objective: Objective<'a>, solution: &mut Solution<'a>) -> Result<()> {
        if objective.axes.is_empty() {
            return Ok(());
        }
        let unfitted = self.misfit(&objective, objective.base.clone())?;
        // An engine may switch its method as soon as a parameter leaves zero, as Rapier does with
        // restitution. A search that starts just inside the bound would never find its way back.
        for axis in std::mem::take(&mut objective.axes) {
            let nudged =
                Axis::values(std::slice::from_ref(&axis), &[axis.start()], &objective.base);
            let jumps = axis.began_on_bound() && self.misfit(&objective, nudged)? > JUMP * unfitted;
            if jumps { &mut solution.kept } else { &mut objective.axes }.push(axis);
        }
        if 8 * objective.axes.len() <= self.budget {
            let mut matters = self.effects(&objective)?.into_iter();
            solution.evaluations += 2 * objective.axes.len();
            objective.axes.retain(|_| matters.next() == Some(true));
        }
        if objective.axes.is_empty() {
            return Ok(());
        }
        // The last eighth of the budget polishes the best point, as far as the loss is smooth there.
        let left = self.budget.saturating_sub(solution.evaluations + 1);
        let losses = |points: &[Vec<f64>]| {
            self.memo.recall(&(objective.key(), points), || objective.losses(points))
        };
        let best = minimise(&objective.start(), FIRST_STEP, left - left / 8, self.seed, losses)?;
        solution.evaluations += best.evaluations;
        let polished = descend(
            &objective,
            &best.point,
            self.budget.saturating_sub(solution.evaluations),
            self.memo,
        )?;
        solution.evaluations += polished.evaluations;
        if polished.loss.min(best.loss) > unfitted && objective.axes.iter().all(Axis::is_centred) {
            solution.kept.append(&mut objective.axes);
            return Ok(());
        }
        solution.values = objective.values(&polished.point);
        solution.stages.push(Stage { objective, point: polished.point, smooth: false });
        Ok(())
    }

    fn misfit(&self, objective: &Objective, values: Values) -> Result<f64> {
        let key = ("misfit", objective.key(), values.clone());
        let work = || Ok(vec![objective.misfit(&objective.differences(&[values])?[0])]);
        Ok(self.memo.recall(&key, work)?[0])
    }

    /// Whether each axis moves the objective's tracks at all.
    fn effects(&self, objective: &Objective) -> Result<Vec<bool>> {
        let distances = self.memo.recall(&("effects", objective.key()), || {
            let sides = objective.either_side(&objective.start(), 1.0)?;
            Ok(sides
                .chunks(2)
                .map(|sides| objective.distance(&sides[0], &sides[1]) / 2.0)
                .collect())
        })?;
        Ok(distances.iter().map(|&distance| distance > NO_EFFECT).collect())
    }

    fn agrees_with_guide(&self, robot: &mut Objective<'a>, point: &[f64]) -> Result<bool> {
        let values = [robot.values(point)];
        let guided = robot.differences(&values)?;
        robot.engine = self.engine;
        let own = robot.differences(&values)?;
        robot.engine = self.guide;
        Ok(robot.distance(&guided[0], &own[0]) < AGREEMENT)
    }
}
