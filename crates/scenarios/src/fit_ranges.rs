//! A fit's uncertainty, as ranges to draw worlds from.

use nalgebra::{DMatrix, DVector};
use realgap_model::{Result, Values, require};
use serde::{Deserialize, Serialize};

/// How one fitted parameter is distributed: normally about its value, or its logarithm so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FitRange {
    /// The parameter.
    pub name: String,
    /// Its fitted value.
    pub value: f64,
    /// Its standard deviation, or that of its natural logarithm.
    pub deviation: f64,
    /// Whether it is the logarithm's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logarithmic: bool,
    /// A draw beyond these is moved onto them.
    pub bounds: [f64; 2],
    /// With each range before it, in order. Those left out are 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub correlations: Vec<f64>,
}

/// Some ranges, ready to be drawn from together.
#[derive(Clone, Debug, Default, Serialize)]
pub struct JointRanges {
    ranges: Vec<FitRange>,
    /// The symmetric square root of their correlation matrix.
    root: DMatrix<f64>,
}

impl JointRanges {
    /// Those of a file's ranges that are `wanted`, with the correlations among them.
    pub fn new(ranges: &[FitRange], wanted: impl Fn(&str) -> bool) -> Result<Self> {
        for (place, FitRange { name, value, deviation, logarithmic, bounds, correlations }) in
            ranges.iter().enumerate()
        {
            let check =
                |is_sound, cause: &str| require(is_sound, format!("the range of {name} {cause}"));
            check(deviation.is_finite() && *deviation >= 0.0, "needs a deviation of 0 or more")?;
            check((bounds[0]..=bounds[1]).contains(value), "has a value outside its bounds")?;
            check(!logarithmic || *value > 0.0, "is logarithmic, so its value must be positive")?;
            check(
                correlations.len() <= place,
                "has more correlations than there are ranges before it",
            )?;
            check(correlations.iter().all(|own| own.abs() <= 1.0), "has a correlation beyond ±1")?;
        }
        let kept = Vec::from_iter((0..ranges.len()).filter(|&own| wanted(&ranges[own].name)));
        if kept.is_empty() {
            return Ok(Self::default());
        }
        let correlation = |a: usize, b: usize| {
            if a == b {
                1.0
            } else {
                ranges[a.max(b)].correlations.get(a.min(b)).copied().unwrap_or(0.0)
            }
        };
        let mut eigen =
            DMatrix::from_fn(kept.len(), kept.len(), |a, b| correlation(kept[a], kept[b]))
                .symmetric_eigen();
        require(
            eigen.eigenvalues.min() > -0.01,
            "the correlations of the ranges contradict each other",
        )?;
        eigen.eigenvalues.apply(|own| *own = own.max(0.0).sqrt());
        Ok(Self {
            root: eigen.recompose(),
            ranges: kept.iter().map(|&own| ranges[own].clone()).collect(),
        })
    }

    /// Its ranges.
    pub fn ranges(&self) -> &[FitRange] {
        &self.ranges
    }

    /// Takes independent steps of unit variance, one for each range, to the parameters' changes, in
    /// standard deviations.
    pub fn root(&self) -> &DMatrix<f64> {
        &self.root
    }

    /// The values at these steps.
    pub fn values(&self, steps: &[f64]) -> Values {
        let changes = &self.root * DVector::from_column_slice(steps);
        self.ranges
            .iter()
            .zip(&changes)
            .map(|(own, &change)| (own.name.clone(), own.at(change).into()))
            .collect()
    }
}

impl FitRange {
    /// The value so many standard deviations from the fitted one.
    pub fn at(&self, deviations: f64) -> f64 {
        let change = self.deviation * deviations;
        if self.logarithmic { self.value * change.exp() } else { self.value + change }
            .clamp(self.bounds[0], self.bounds[1])
    }
}
