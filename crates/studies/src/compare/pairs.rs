//! Pairs each real sample with the simulated pose of the same instant.

use std::collections::BTreeMap;
use std::ops::Range;

use realgap_model::{Pose, Trajectory};

/// A real pose and the simulated one of the same instant.
pub type Pair = [Pose; 2];

/// Two paths of one body, neither empty.
#[derive(Clone, Copy)]
pub struct Paths<'a> {
    pub real: &'a Trajectory,
    pub simulated: &'a Trajectory,
    /// The real clock less the simulated one, in s.
    pub offset: f64,
}

/// The first and last time of a path that is not empty.
pub fn span(path: &Trajectory) -> [f64; 2] {
    path.span().unwrap_or_default()
}

impl Paths<'_> {
    pub fn with_offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }

    /// The offset at which both start together.
    pub fn started_together(self) -> Self {
        self.with_offset(span(self.real)[0] - span(self.simulated)[0])
    }

    pub fn have_orientation(self) -> bool {
        self.real.has_orientation && self.simulated.has_orientation
    }

    /// The real samples that lie within the simulated time range.
    pub fn overlap(self) -> Range<usize> {
        let [first, last] = span(self.simulated);
        let is_paired = |time: f64| self.simulated.at(time - self.offset).is_some();
        let before = |&time: &f64| time - self.offset < first && !is_paired(time);
        let not_after = |&time: &f64| time - self.offset <= last || is_paired(time);
        self.real.times.partition_point(before)..self.real.times.partition_point(not_after)
    }

    /// The pair of one real sample, unless the simulation has no pose then.
    pub fn pair(self, sample: usize) -> Option<Pair> {
        Some([self.real.poses[sample], self.simulated.at(self.real.times[sample] - self.offset)?])
    }

    pub fn pairs(self) -> impl Iterator<Item = Pair> + Clone {
        self.overlap().filter_map(move |sample| self.pair(sample))
    }

    /// At most `count` real samples that have a pair, evenly spread.
    pub fn some_samples(self, count: usize) -> Vec<usize> {
        let paired = |sample: &usize| self.pair(*sample).is_some();
        let every = self.overlap().len().div_ceil(count).max(1);
        let first_paired = |from: usize| (from..self.overlap().end).take(every).find(paired);
        self.overlap().step_by(every).filter_map(first_paired).collect()
    }

    pub fn pairs_of(self, samples: &[usize]) -> Vec<Pair> {
        samples.iter().filter_map(|&sample| self.pair(sample)).collect()
    }

    /// Why the real samples other than the `compared` ones have no pair.
    pub fn unpaired(self, compared: usize) -> BTreeMap<String, usize> {
        let overlap = self.overlap();
        let reasons = [
            ("before the simulated file starts", overlap.start),
            ("after the simulated file ends", self.real.times.len() - overlap.end),
            ("in a long gap of the simulated file", overlap.len() - compared),
        ];
        reasons.iter().filter(|reason| reason.1 > 0).map(|&(why, n)| (why.into(), n)).collect()
    }
}

/// The furthest that a path gets from its start, in m.
pub fn reach(path: &Trajectory) -> f64 {
    let from_start = |pose: &realgap_model::Pose| {
        (pose.translation.vector - path.poses[0].translation.vector).norm()
    };
    path.poses.iter().map(from_start).fold(0.0, f64::max)
}
