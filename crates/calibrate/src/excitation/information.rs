//! What the efforts along a motion would say of some parameters.

use std::collections::HashSet;

use nalgebra::DMatrix;
use realgap_model::{Registry, Result, Values, require};
use realgap_rollout::Experiment;
use realgap_scenarios::JointRanges;

use super::ExcitationPlan;
use super::limits::Demand;
use crate::FitSpec;
use crate::setting::heaviest_links;

/// The step of the finite differences, in standard deviations.
const STEP: f64 = 0.01;
/// What is determined unless the user or a fit says, besides the links' mass properties.
const USUAL: [&str; 3] = ["joint.*.armature", "joint.*.damping", "joint.*.friction"];

/// The parameters to be determined.
pub struct Unknowns {
    pub names: Vec<String>,
    /// For each, the experiment with it moved, and by how many of its present standard deviations.
    moved: Vec<(Experiment, f64)>,
    /// The square root of their present correlation matrix.
    root: DMatrix<f64>,
    /// Those that were asked for, but change no effort.
    pub idle: Vec<String>,
}

/// A parameter's name, and its value at a small step with the size of that. The step is up, or down
/// where a bound is in the way.
fn nudge(name: &str, at: impl Fn(f64) -> f64) -> (String, f64, f64) {
    let step = if at(2.0 * STEP) > at(STEP) { STEP } else { -STEP };
    (name.into(), at(step), step)
}

impl Unknowns {
    /// `probe` is a motion in which every parameter that can show does.
    pub fn new(
        plan: &ExcitationPlan,
        nominal: &Experiment,
        probe: &[Vec<[f64; 3]>],
    ) -> Result<Self> {
        let mut registry = Registry::default();
        registry.extend(plan.scenario.parameters(&plan.values));
        plan.fit.iter().try_for_each(|spec| spec.check(&registry))?;
        let fit = plan.start.filter(|own| !own.ranges.is_empty());
        let links = heaviest_links(&nominal.scene).into_iter().map(|name| format!("link.{name}.*"));
        let usual = USUAL
            .map(String::from)
            .into_iter()
            .chain(links)
            .filter(|_| plan.fit.is_empty() && fit.is_none());
        let specs = Vec::from_iter(plan.fit.iter().cloned().chain(usual.map(FitSpec::named)));
        let mut axes =
            specs.iter().map(|own| own.axes(&registry)).collect::<Result<Vec<_>>>()?.concat();
        let mut seen = HashSet::new();
        axes.retain(|own| seen.insert(own.parameter.name.clone()));
        let ranges = JointRanges::new(fit.map_or(&[], |own| &own.ranges), |name| {
            registry.find(name).is_some() && (plan.fit.is_empty() || seen.contains(name))
        })?;
        axes.retain(|axis| ranges.ranges().iter().all(|own| own.name != axis.parameter.name));

        let of_ranges = ranges.ranges().iter().map(|own| nudge(&own.name, |step| own.at(step)));
        let nudges: Vec<_> = of_ranges
            .chain(axes.iter().map(|own| nudge(&own.parameter.name, |step| own.at(step))))
            .collect();
        let moved = |(name, value, step): &(String, f64, f64)| {
            let values = Values::from_iter(
                plan.values.clone().into_iter().chain([(name.clone(), (*value).into())]),
            );
            (plan.scenario.experiment(&values), *step)
        };
        let (count, ranged) = (nudges.len(), ranges.ranges().len());
        let mut root = DMatrix::identity(count, count);
        root.view_mut((0, 0), (ranged, ranged)).copy_from(ranges.root());
        let all = Self {
            moved: nudges.iter().map(moved).collect(),
            names: nudges.into_iter().map(|own| own.0).collect(),
            root,
            idle: Vec::new(),
        };
        let slopes = all.slopes(plan, nominal, probe)?;
        let (acting, idle): (Vec<_>, Vec<_>) =
            (0..count).partition(|&own| slopes.column(own).amax() > 1e-9 * slopes.amax());
        require(
            !acting.is_empty(),
            "none of the parameters changes the effort that a motion needs; choose others with --fit",
        )?;
        let named = |some: &[usize]| Vec::from_iter(some.iter().map(|&own| all.names[own].clone()));
        let moved = acting.iter().map(|&own| all.moved[own].clone()).collect();
        Ok(Self {
            names: named(&acting),
            idle: named(&idle),
            root: all.root.select_rows(&acting),
            moved,
        })
    }

    /// The change of each joint's effort at each instant, for one deviation of each parameter.
    fn slopes(
        &self,
        plan: &ExcitationPlan,
        nominal: &Experiment,
        motion: &[Vec<[f64; 3]>],
    ) -> Result<DMatrix<f64>> {
        let efforts = |experiment: &Experiment| {
            let mut demand = Demand::new(plan, experiment)?;
            Ok(motion.iter().map(|own| demand.efforts(own)).collect::<Result<Vec<_>>>()?.concat())
        };
        let here: Vec<f64> = efforts(nominal)?;
        let mut slopes = DMatrix::zeros(here.len(), self.moved.len());
        for (mut column, (experiment, step)) in slopes.column_iter_mut().zip(&self.moved) {
            for (slope, (moved, here)) in
                column.iter_mut().zip(efforts(experiment)?.iter().zip(&here))
            {
                *slope = (moved - here) / step;
            }
        }
        Ok(slopes)
    }

    /// For the motion, given the noise of each joint's effort at each of its instants: the share of
    /// each parameter's standard deviation that would be left, and the information gained, in nats.
    pub fn forecast(
        &self,
        plan: &ExcitationPlan,
        nominal: &Experiment,
        motion: &[Vec<[f64; 3]>],
        noise: &[f64],
    ) -> Result<(Vec<f64>, f64)> {
        let mut slopes = self.slopes(plan, nominal, motion)? * &self.root;
        slopes.row_iter_mut().zip(noise.iter().cycle()).for_each(|(mut row, noise)| row /= *noise);
        let precision =
            slopes.transpose() * slopes + DMatrix::identity(self.root.ncols(), self.root.ncols());
        let Some(factor) = precision.cholesky() else {
            return Ok((vec![1.0; self.names.len()], 0.0));
        };
        let left = factor
            .l()
            .solve_lower_triangular(&self.root.transpose())
            .expect("the factor is regular");
        Ok((left.column_iter().map(|own| own.norm()).collect(), 0.5 * factor.ln_determinant()))
    }
}
