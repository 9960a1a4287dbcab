//! Puts recordings and simulations on one clock and one grid of samples (Collins et al. 2019).

use nalgebra::Matrix4;
use realgap_model::{Pose, Rotation, Trajectory, Vector};

/// The mean position, and the rotation whose quaternion is the principal axis of theirs.
pub fn mean_pose<'a>(poses: impl Iterator<Item = &'a Pose>) -> Option<Pose> {
    let (mut count, mut position, mut scatter) = (0.0, Vector::zeros(), Matrix4::zeros());
    for pose in poses {
        count += 1.0;
        position += pose.translation.vector;
        scatter += pose.rotation.coords * pose.rotation.coords.transpose();
    }
    (count > 0.0).then(|| Pose::from_parts((position / count).into(), principal_rotation(scatter)))
}

/// Squaring a matrix eight times leaves its principal axis, the next being smaller to the 256th.
fn principal_rotation(mut scatter: Matrix4<f64>) -> Rotation {
    for _ in 0..8 {
        scatter /= scatter.trace();
        scatter *= scatter;
    }
    Rotation::new_normalize(scatter.column(scatter.diagonal().imax()).into_owned().into())
}

/// A body's pose at rest, and the first sample of its rest.
pub struct Rest {
    pub pose: Pose,
    first: usize,
}

impl Rest {
    /// The mean from `period[0]` to `period[1]`, or else the first sample after it. The path must
    /// not be empty.
    pub fn of(path: &Trajectory, period: [f64; 2]) -> Self {
        let first = path.times.partition_point(|&t| t < period[0] - 1e-9).min(path.times.len() - 1);
        let end = path.times.partition_point(|&t| t <= period[1] + 1e-9).max(first + 1);
        Self { pose: mean_pose(path.poses[first..end].iter()).expect("at least one sample"), first }
    }

    /// When the body first is `onset_distance` from rest, interpolated linearly.
    pub fn onset(&self, path: &Trajectory, onset_distance: f64) -> Option<f64> {
        let distance =
            |pose: &Pose| (pose.translation.vector - self.pose.translation.vector).norm();
        let mut before = None;
        path.samples().skip(self.first).find_map(|(time, pose)| {
            let distance = distance(pose);
            let earlier = before.replace((time, distance));
            let between =
                |(t, d): (f64, f64)| t + (time - t) * (onset_distance - d) / (distance - d);
            (distance >= onset_distance).then(|| earlier.map_or(time, between))
        })
    }

    /// The position as it is and the rotation from rest, R Rᵀ_rest, in which a marker's own turn drops out.
    pub fn relative(&self, pose: Pose) -> Pose {
        Pose { rotation: pose.rotation * self.pose.rotation.inverse(), ..pose }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_onset_is_interpolated_and_ignores_a_glitch_before_the_rest() {
        let x = |t: f64| if t < 0.15 { 0.03 } else { 0.1 * (t - 1.0).max(0.0) };
        let samples =
            (0..30).map(|k| f64::from(k) * 0.07).map(|t| (t, Pose::translation(x(t), 0.0, 0.0)));
        let path = samples.collect();
        let onset = Rest::of(&path, [0.2, 0.7]).onset(&path, 0.02).unwrap();
        assert!((onset - 1.2).abs() < 1e-12);
    }

    #[test]
    fn the_mean_rotation_does_not_depend_on_the_sign_of_a_quaternion() {
        let turn = |angle: f64| Pose::rotation(Vector::z() * angle);
        let mean = mean_pose([turn(3.0), turn(-3.1)].iter()).unwrap();
        assert!(mean.rotation.angle_to(&turn(std::f64::consts::PI - 0.05).rotation) < 1e-7);
    }
}
