//! Which combinations of the links' mass properties some recordings determine: the base parameters.
//!
//! Parameters are taken one at a time, each time the one of which the recordings say most beyond
//! those already taken. The rest can then be told apart from these only by their priors, and are
//! regrouped with them (Gautier, J. Robotic Systems 1991).

use nalgebra::DMatrix;
use realgap_results::Combination;

use crate::Axis;
use crate::objective::PRIOR_WEIGHT;

/// A combination is determined if the recordings say this many times as much of it as the prior does.
/// That halves its standard deviation.
const MIN_INFORMATION: f64 = 3.0;
/// A term is left out if its prior deviation changes the sum by less than this share of the first's.
const MIN_TERM: f64 = 0.1;

/// `inverse` is that of the loss's curvature at `point`, and `covariance` that of the fit. Both are in
/// prior deviations.
pub fn combinations(
    axes: &[Axis],
    point: &[f64],
    inverse: &DMatrix<f64>,
    covariance: &DMatrix<f64>,
) -> Vec<Combination> {
    let links = Vec::from_iter(
        (0..axes.len()).filter(|&own| axes[own].parameter.name.starts_with("link.")),
    );
    let block = |matrix: &DMatrix<f64>| matrix.select_rows(&links).select_columns(&links);
    // What the recordings say of these once all other parameters have explained what they can.
    let Some(precision) =
        (block(inverse) * PRIOR_WEIGHT.powi(2)).try_inverse().filter(|_| !links.is_empty())
    else {
        return Vec::new();
    };
    let information = precision - DMatrix::identity(links.len(), links.len());
    let (mut rest, mut base) = (information.clone(), Vec::new());
    while let (next, most) = rest.diagonal().argmax()
        && most > MIN_INFORMATION
    {
        let column = rest.column(next).into_owned();
        rest.ger(-most.recip(), &column, &column, 1.0);
        base.push(next);
    }
    base.sort_unstable();
    let rows = information.select_rows(&base);
    let Some(factor) = rows.select_columns(&base).cholesky() else { return Vec::new() };
    let (regrouped, covariance) = (factor.solve(&rows), block(covariance));
    let slope = |own: usize| axes[links[own]].slope(point[links[own]]);
    let of_base = |(row, &first): (usize, &usize)| {
        let weights = regrouped.row(row).transpose();
        let others = (0..links.len()).filter(|&own| own != first && weights[own].abs() > MIN_TERM);
        let term = |own: usize| {
            (axes[links[own]].parameter.name.clone(), weights[own] * slope(first) / slope(own))
        };
        Combination {
            terms: [first].into_iter().chain(others).map(term).collect(),
            unit: axes[links[first]].parameter.unit.clone(),
            deviation: weights.dot(&(&covariance * &weights)).sqrt() * slope(first),
            prior_deviation: weights.norm() * slope(first),
        }
    };
    base.iter().enumerate().map(of_base).collect()
}
