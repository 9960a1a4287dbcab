//! How the differences change with each parameter, by forward differences.

use nalgebra::{DMatrix, DVector};
use realgap_model::{Result, Values, Vector};
use realgap_optimise::{LeastSquares, Quadratic};

use crate::Axis;
use crate::branches::Branches;
use crate::objective::{LOST, MAX_AT_ONCE, Objective, PRIOR_WEIGHT};
use crate::terms::newton_weights;

/// The step of the finite differences, in deviations.
const STEP: f64 = 0.02;

/// The differences at a point, and their slopes there.
pub struct Linearised {
    pub here: Vec<Vector>,
    /// A column for each axis, and a row for each part of each term's difference.
    pub slopes: DMatrix<f64>,
}

/// Some axes at a point, with the values of all else.
pub struct Site<'a> {
    pub axes: &'a [Axis],
    pub point: &'a [f64],
    pub base: &'a Values,
}

/// An objective, with what makes its slopes cheap.
#[derive(Clone, Copy)]
pub struct Smooth<'a> {
    pub objective: &'a Objective<'a>,
    pub branches: &'a Branches,
}

impl Objective<'_> {
    /// The term and the part of its difference that each row of the slopes is of.
    pub fn rows(&self) -> Vec<(usize, usize)> {
        let parts = self
            .terms
            .iter()
            .enumerate()
            .flat_map(|(index, term)| (0..term.dimension()).map(move |part| (index, part)));
        parts.collect()
    }
}

/// The priors' part of a loss about a point.
pub fn prior_model(point: &[f64]) -> Quadratic {
    let stiffness = 2.0 * PRIOR_WEIGHT * PRIOR_WEIGHT;
    Quadratic {
        curvature: DMatrix::identity(point.len(), point.len()) * stiffness,
        gradient: DVector::from_column_slice(point) * stiffness,
    }
}

impl Smooth<'_> {
    /// How many sets of values it takes to linearise in these axes.
    pub fn cost(&self, axes: &[Axis]) -> usize {
        1 + self.branches.groups(axes).len()
    }

    /// Linearises in the objective's own axes.
    pub fn linearise(&self, point: &[f64]) -> Result<Linearised> {
        let Objective { axes, base, .. } = self.objective;
        Ok(self.linearise_each(&[Site { axes, point, base }])?.remove(0))
    }

    /// Linearises at several sites, whose rollouts share batches. A step that makes the rollouts
    /// diverge gives no slope.
    pub fn linearise_each(&self, sites: &[Site]) -> Result<Vec<Linearised>> {
        let rows = self.objective.rows();
        let nudged = |site: &Site, axis: usize| {
            let (here, [down, up]) =
                (site.point[axis], site.axes[axis].around(site.point[axis], STEP));
            if up - here >= 0.5 * (here - down) { up } else { down }
        };
        let groups = |(index, site): (usize, &Site)| {
            [Vec::new()]
                .into_iter()
                .chain(self.branches.groups(site.axes))
                .map(move |group| (index, group))
        };
        let mut all = Vec::<Linearised>::new();
        for tries in Vec::from_iter(sites.iter().enumerate().flat_map(groups)).chunks(MAX_AT_ONCE) {
            let values = |(index, group): &(usize, Vec<usize>)| {
                let site = &sites[*index];
                let mut values = Axis::values_at(site.axes, site.point, site.base);
                group.iter().for_each(|&axis| site.axes[axis].set(&mut values, nudged(site, axis)));
                values
            };
            let differences =
                self.objective.differences(&Vec::from_iter(tries.iter().map(values)))?;
            for ((index, group), moved) in tries.iter().zip(differences) {
                let site = &sites[*index];
                if group.is_empty() {
                    all.push(Linearised {
                        here: moved,
                        slopes: DMatrix::zeros(rows.len(), site.axes.len()),
                    });
                    continue;
                }
                let Linearised { here, slopes } = &mut all[*index];
                for &axis in group {
                    let (step, branch) = (
                        nudged(site, axis) - site.point[axis],
                        self.branches.of_axis(&site.axes[axis]),
                    );
                    for (slope, &(term, part)) in slopes.column_mut(axis).iter_mut().zip(&rows) {
                        if self.branches.reaches(branch, term)
                            && moved[term].x != LOST
                            && here[term].x != LOST
                        {
                            *slope = (moved[term][part] - here[term][part]) / step;
                        }
                    }
                }
            }
        }
        Ok(all)
    }
}

impl LeastSquares for Smooth<'_> {
    fn key(&self) -> impl serde::Serialize {
        self.objective.key()
    }

    fn bounds(&self) -> Vec<[f64; 2]> {
        Axis::ranges(&self.objective.axes)
    }

    fn losses(&self, points: &[Vec<f64>]) -> Result<Vec<f64>> {
        self.objective.losses(points)
    }

    fn model(&self, point: &[f64]) -> Result<(f64, Quadratic)> {
        let (Linearised { here, mut slopes }, rows) =
            (self.linearise(point)?, self.objective.rows());
        let (weights, mut model) =
            (newton_weights(&self.objective.terms, &here), prior_model(point));
        let pulls = rows.iter().map(|&(term, part)| weights[term][0] * here[term][part]);
        model.gradient += slopes.tr_mul(&DVector::from_iterator(rows.len(), pulls));
        let roots =
            DVector::from_iterator(rows.len(), rows.iter().map(|row| weights[row.0][1].sqrt()));
        slopes.column_iter_mut().for_each(|mut own| own.component_mul_assign(&roots));
        model.curvature += slopes.transpose() * &slopes;
        Ok((self.objective.loss(point, &here), model))
    }

    fn model_cost(&self) -> usize {
        self.cost(&self.objective.axes)
    }
}
