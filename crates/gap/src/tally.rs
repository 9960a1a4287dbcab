//! Running sums of errors, and the figures made from them.

use realgap_results::{JointScore, Metric, PoseScore};

use crate::residual::Residual;

/// The sizes of some errors, summed up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub count: usize,
    pub sum: f64,
    squares: f64,
    max: f64,
    last: f64,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, size: f64) {
        self.merge(&Self { count: 1, sum: size, squares: size * size, max: size, last: size });
    }

    /// Adds errors that came later.
    #[inline]
    pub fn merge(&mut self, later: &Self) {
        self.count += later.count;
        self.sum += later.sum;
        self.squares += later.squares;
        self.max = self.max.max(later.max);
        self.last = if later.count > 0 { later.last } else { self.last };
    }

    /// `None` if it has no errors.
    pub fn figure(&self, metric: Metric) -> Option<f64> {
        (self.count > 0).then(|| [self.mean(), self.rms()][metric as usize])
    }

    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    fn rms(&self) -> f64 {
        (self.squares / self.count as f64).sqrt()
    }

    pub fn joint_score(&self, metric: Metric) -> Option<JointScore> {
        let (samples, max) = (self.count, self.max);
        (samples > 0).then(|| JointScore {
            samples,
            mean: self.mean(),
            rms: self.rms(),
            max,
            metric,
            interval: None,
        })
    }
}

/// The errors of one channel, in SI. A joint has no angles.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoseTally {
    pub(crate) distance: Tally,
    angle: Tally,
}

impl PoseTally {
    /// Adds one sample's error.
    #[inline]
    pub fn add(&mut self, residual: &Residual) {
        self.distance.add(residual.value.norm());
        self.angle.add(residual.turn.norm());
    }

    pub(crate) fn merge(&mut self, later: &Self) {
        self.distance.merge(&later.distance);
        self.angle.merge(&later.angle);
    }

    /// The sum of the distances so far, in m.
    pub fn accumulated(&self) -> f64 {
        self.distance.sum
    }

    /// A body's figures, or `None` if there are no errors.
    pub fn score(&self, has_orientation: bool) -> Option<PoseScore> {
        let Self { distance, angle } = self;
        let degrees = |angle: f64| has_orientation.then(|| angle.to_degrees());
        (distance.count > 0).then(|| PoseScore {
            samples: distance.count,
            accumulated_m: distance.sum,
            mean_mm: distance.mean() * 1e3,
            interval_mm: None,
            rms_mm: distance.rms() * 1e3,
            max_mm: distance.max * 1e3,
            final_mm: distance.last * 1e3,
            accumulated_deg: degrees(angle.sum),
            mean_deg: degrees(angle.mean()),
            rms_deg: degrees(angle.rms()),
            max_deg: degrees(angle.max),
            final_deg: degrees(angle.last),
            missed_mm: None,
        })
    }
}

/// Each figure's mean over episodes, but for `samples`, which is their total.
pub(crate) fn mean_joint_score(scores: &[JointScore]) -> JointScore {
    let mean = |figure: fn(&JointScore) -> f64| {
        scores.iter().map(figure).sum::<f64>() / scores.len() as f64
    };
    let samples = scores.iter().map(|score| score.samples).sum();
    JointScore {
        samples,
        mean: mean(|s| s.mean),
        rms: mean(|s| s.rms),
        max: mean(|s| s.max),
        ..scores[0]
    }
}

/// The same for a body.
pub(crate) fn mean_pose_score(scores: &[PoseScore]) -> PoseScore {
    let mean = |figure: fn(&PoseScore) -> f64| {
        scores.iter().map(figure).sum::<f64>() / scores.len() as f64
    };
    let mean_if_all = |figure: fn(&PoseScore) -> Option<f64>| {
        Some(scores.iter().map(figure).sum::<Option<f64>>()? / scores.len() as f64)
    };
    PoseScore {
        samples: scores.iter().map(|score| score.samples).sum(),
        accumulated_m: mean(|s| s.accumulated_m),
        mean_mm: mean(|s| s.mean_mm),
        interval_mm: None,
        rms_mm: mean(|s| s.rms_mm),
        max_mm: mean(|s| s.max_mm),
        final_mm: mean(|s| s.final_mm),
        accumulated_deg: mean_if_all(|s| s.accumulated_deg),
        mean_deg: mean_if_all(|s| s.mean_deg),
        rms_deg: mean_if_all(|s| s.rms_deg),
        max_deg: mean_if_all(|s| s.max_deg),
        final_deg: mean_if_all(|s| s.final_deg),
        missed_mm: None,
    }
}
