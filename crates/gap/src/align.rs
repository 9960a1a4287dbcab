//! Puts recordings and simulations on one clock and one grid of samples (Collins et al. 2019).

use nalgebra::Matrix4;
use realgap_model::{Pose, Rotation, Trajectory, Vector};

/// For each track, its pose at each scored time; `None` where it has no sample.
pub type Sampled = Vec<Vec<Option<Pose>>>;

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

/// How one run's paths are laid on the grid.
pub struct Alignment {
    rests: Vec<Pose>,
    /// When the first track first is the onset distance from rest, on the run's clock.
    pub onset: Option<f64>,
}

impl Alignment {
    /// The rest pose is the mean from `rest[0]` to `rest[1]`, or else the first sample after it.
    /// The paths must not be empty.
    pub fn of(paths: &[Trajectory], rest: [f64; 2], onset_distance: f64) -> Self {
        let still = |path: &Trajectory| {
            let from =
                path.times.partition_point(|&t| t < rest[0] - 1e-9).min(path.times.len() - 1);
            from..path.times.partition_point(|&t| t <= rest[1] + 1e-9).max(from + 1)
        };
        let rests: Vec<_> =
            paths.iter().filter_map(|path| mean_pose(path.poses[still(path)].iter())).collect();
        let distances = (paths[0].samples().skip(still(&paths[0]).start)).map(|(time, pose)| {
            (time, (pose.translation.vector - rests[0].translation.vector).norm())
        });
        let mut before = None;
        let mut crossings = distances.filter_map(|(time, distance)| {
            let earlier = before.replace((time, distance));
            let between =
                |(t, d): (f64, f64)| t + (time - t) * (onset_distance - d) / (distance - d);
            (distance >= onset_distance).then(|| earlier.map_or(time, between))
        });
        Self { onset: crossings.next(), rests }
    }

    /// Positions as they are and rotations from rest, R(t) R_restᵀ, at `zero` plus each time.
    pub fn sample(&self, paths: &[Trajectory], zero: f64, times: &[f64]) -> Sampled {
        let of_track = |(path, rest): (&Trajectory, &Pose)| {
            let from_rest =
                |pose: Pose| Pose { rotation: pose.rotation * rest.rotation.inverse(), ..pose };
            times.iter().map(|time| path.at(zero + time).map(from_rest)).collect()
        };
        paths.iter().zip(&self.rests).map(of_track).collect()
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
        let onset = Alignment::of(&[samples.collect()], [0.2, 0.7], 0.02).onset.unwrap();
        assert!((onset - 1.2).abs() < 1e-12);
    }

    #[test]
    fn the_mean_rotation_does_not_depend_on_the_sign_of_a_quaternion() {
        let turn = |angle: f64| Pose::rotation(Vector::z() * angle);
        let mean = mean_pose([turn(3.0), turn(-3.1)].iter()).unwrap();
        assert!(mean.rotation.angle_to(&turn(std::f64::consts::PI - 0.05).rotation) < 1e-7);
    }
}
