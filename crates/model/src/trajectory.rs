//! One body's poses over time.

use crate::{Pose, Rotation};

/// Times this close, in s, are the same instant.
pub const SAME_INSTANT: f64 = 1e-9;

/// One body's poses at strictly increasing times. Samples that were lost are simply absent.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// In s.
    pub times: Vec<f64>,
    /// `world_from_body` at each time.
    pub poses: Vec<Pose>,
    /// Two samples further apart than this, in s, have a dropout between them.
    pub max_gap: f64,
    /// False for a tracker that gives positions alone.
    pub has_orientation: bool,
}

impl Default for Trajectory {
    fn default() -> Self {
        Self { times: Vec::new(), poses: Vec::new(), max_gap: f64::INFINITY, has_orientation: true }
    }
}

impl FromIterator<(f64, Pose)> for Trajectory {
    fn from_iter<I: IntoIterator<Item = (f64, Pose)>>(samples: I) -> Self {
        let (times, poses) = samples.into_iter().unzip();
        Self { times, poses, ..Self::default() }
    }
}

impl Trajectory {
    /// Adds a sample after the last.
    pub fn push(&mut self, time: f64, pose: Pose) {
        self.times.push(time);
        self.poses.push(pose);
    }

    /// Each time with its pose.
    pub fn samples(&self) -> impl DoubleEndedIterator<Item = (f64, &Pose)> + ExactSizeIterator {
        self.times.iter().copied().zip(&self.poses)
    }

    /// The first and last time.
    pub fn span(&self) -> Option<[f64; 2]> {
        Some([*self.times.first()?, *self.times.last()?])
    }

    /// How many gaps are too long to be interpolated.
    pub fn long_gaps(&self) -> usize {
        self.times.windows(2).filter(|step| step[1] - step[0] > self.max_gap).count()
    }

    /// The pose at `time`, by linear interpolation and slerp. Never extrapolates, and never
    /// bridges a dropout.
    pub fn at(&self, time: f64) -> Option<Pose> {
        let after = self.times.partition_point(|&t| t < time - SAME_INSTANT);
        let (end_time, end) = (*self.times.get(after)?, &self.poses[after]);
        if end_time <= time + SAME_INSTANT {
            return Some(*end);
        }
        let before = after.checked_sub(1)?;
        let (step, start) = (end_time - self.times[before], &self.poses[before]);
        if step > self.max_gap {
            return None;
        }
        let fraction = 1.0 - (end_time - time) / step;
        let position = start.translation.vector.lerp(&end.translation.vector, fraction);
        let turn = (start.rotation.inverse() * end.rotation).scaled_axis();
        let rotation = start.rotation * Rotation::from_scaled_axis(turn * fraction);
        Some(Pose::from_parts(position.into(), rotation))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vector;

    #[test]
    fn interpolates_within_a_step_but_not_across_a_dropout_or_an_end() {
        let pose = |x: f64| Pose::new(Vector::x() * x, Vector::z() * x);
        let samples = [0.0, 1.0, 3.0].map(|t| (t, pose(t)));
        let path = Trajectory { max_gap: 1.5, ..samples.into_iter().collect() };
        let quarter = path.at(0.25).unwrap();
        assert!((quarter.translation.x - 0.25).abs() < 1e-12);
        assert!((quarter.rotation.angle() - 0.25).abs() < 1e-12);
        assert_eq!([-0.1, 2.0, 3.1].map(|t| path.at(t)), [None; 3]);
        assert_eq!(path.at(3.0), Some(pose(3.0)));
    }
}
