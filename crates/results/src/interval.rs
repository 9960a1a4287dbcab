//! 95% intervals of an error, from how it varies over recorded runs and over perturbed starts.
//!
//! Samples within a run are not independent, so the run is the unit, and Student's t allows for
//! having few of them.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// How many perturbed starts a rollout gets once it has proved sensitive to them.
pub const SENSITIVE_STARTS: usize = 8;
/// More runs than this are stored as this many groups, which widens a paired interval by under 6%.
const MAX_GROUPS: usize = 24;

/// The 97.5% point of Student's t with so many degrees of freedom; infinite with none.
pub fn student_t(freedom: usize) -> f64 {
    fn quantile(freedom: usize) -> f64 {
        StudentsT::new(0.0, 1.0, freedom as f64).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
    }
    static FIRST: LazyLock<[f64; MAX_GROUPS]> = LazyLock::new(|| std::array::from_fn(quantile));
    FIRST.get(freedom).copied().unwrap_or_else(|| quantile(freedom))
}

/// The mean of independent values, and half the width of its 95% interval. `None` for under two.
pub fn mean_and_margin(values: &[f64]) -> Option<(f64, f64)> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (values.len() > 1).then(|| (mean, student_t(values.len() - 1) * (variance / count).sqrt()))
}

/// What an error would have been with other runs, or from a slightly different start.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replicates {
    /// The error by each recorded run, or group of runs. Their mean may be below the error: an
    /// error against the mean of noisy runs is biased high, and these values are biased low.
    pub runs: Vec<f64>,
    /// How much the error changes from each perturbed start; `None` where that rollout diverged.
    pub starts: Vec<Option<f64>>,
}

impl Replicates {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.starts.is_empty()
    }

    /// The 95% interval of `error`; `None` if nothing is known of how it varies.
    pub fn interval(&self, error: f64) -> Option<[f64; 2]> {
        let [low, high] = interval(error, &self.runs, start_margin(&self.starts))?;
        Some([low.max(0.0), high])
    }

    /// The paired 95% interval of `difference`, which is this error less that of `other`.
    pub(crate) fn paired_interval(&self, other: &Self, difference: f64) -> Option<[f64; 2]> {
        let runs: Vec<_> = self.runs.iter().zip(&other.runs).map(|(a, b)| a - b).collect();
        let margin = if self.starts.len() == other.starts.len() {
            let starts = self.starts.iter().zip(&other.starts).map(|(a, b)| Some((*a)? - (*b)?));
            start_margin(&Vec::from_iter(starts))
        } else {
            [self, other].iter().filter_map(|own| start_margin(&own.starts)).reduce(f64::hypot)
        };
        interval(difference, &runs, margin)
    }

    /// The replicates of the mean of several errors.
    pub fn mean_of(all: &[Self]) -> Self {
        let (Some(first), count) = (all.first(), all.len() as f64) else { return Self::default() };
        let run = |run: usize| all.iter().map(|own| own.runs[run]).sum::<f64>() / count;
        let start = |start: usize| {
            Some(all.iter().map(|own| own.starts[start]).sum::<Option<f64>>()? / count)
        };
        Self {
            runs: (0..first.runs.len()).map(run).collect(),
            starts: (0..first.starts.len()).map(start).collect(),
        }
    }

    /// In the size for storing: at most `MAX_GROUPS` values of seven digits, with the same mean
    /// and the same expected standard error.
    pub fn compact(mut self) -> Self {
        let count = self.runs.len();
        if count > MAX_GROUPS {
            let mean = self.runs.iter().sum::<f64>() / count as f64;
            let group = |first: usize| {
                let excess: f64 =
                    self.runs[first..].iter().step_by(MAX_GROUPS).map(|x| x - mean).sum();
                mean + excess * MAX_GROUPS as f64 / count as f64
            };
            self.runs = (0..MAX_GROUPS).map(group).collect();
        }
        for value in self.runs.iter_mut().chain(self.starts.iter_mut().flatten()) {
            *value = format!("{value:.6e}").parse().unwrap_or(*value);
        }
        self
    }
}

/// Reaches from the lower to the higher of `estimate` and the runs' mean, and a margin beyond.
fn interval(estimate: f64, runs: &[f64], start_margin: Option<f64>) -> Option<[f64; 2]> {
    let (mean, run_margin) = mean_and_margin(runs).unzip();
    let (mean, margin) =
        (mean.unwrap_or(estimate), run_margin.into_iter().chain(start_margin).reduce(f64::hypot)?);
    Some([mean.min(estimate) - margin, mean.max(estimate) + margin])
}

/// How far the error from the true start may be from that of the stated one. A smooth response is
/// bounded by its largest change. A sensitive one is a random draw, and gets a prediction interval.
fn start_margin(starts: &[Option<f64>]) -> Option<f64> {
    let changes = starts.iter().flatten();
    let (largest, count) =
        (changes.clone().map(|x| x.abs()).reduce(f64::max)?, changes.clone().count());
    let rms = (changes.map(|x| x * x).sum::<f64>() / count as f64).sqrt();
    Some(if starts.len() < SENSITIVE_STARTS {
        largest
    } else {
        largest.max(student_t(count) * rms)
    })
}
