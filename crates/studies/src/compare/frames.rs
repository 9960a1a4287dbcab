//! Fits the two fixed transforms in `real ≈ world · simulated · marker`.
//!
//! The world frame alone is the least-squares fit of the positions (Kabsch, Umeyama). With the
//! marker, Gauss–Newton fits positions and orientations together. A direction that the motion does
//! not excite is left out of each step and brought as near to the identity as it can be.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Matrix3, SMatrix, SVector};
use realgap_model::{Pose, Rotation, Vector};

use super::pairs::{Pair, Paths};

/// A turn of 1 rad weighs as much as a shift of this many m.
pub const LEVER: f64 = 0.1;
/// A direction is determined if a change along it moves the residuals by this share of its size:
/// 1 mm for a turn of 1 rad, or 1 mm for a marker offset of 0.1 m.
const MIN_SENSITIVITY: f64 = 0.01;
/// Pairs used to choose among the starts, and to finish the best.
const SEARCH_PAIRS: usize = 120;
const FINAL_PAIRS: usize = 5000;
const ITERATIONS: usize = 16;

/// The world's turn × `LEVER`, the marker's offset, and the marker's turn × `LEVER`, all in m.
/// The world's shift follows from them.
type Step = SVector<f64, 9>;
type Square = SMatrix<f64, 9, 9>;

/// Where the real file's frames are in the simulated file's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frames {
    /// `real_world_from_simulated_world`.
    pub world: Pose,
    /// `body_from_marker`.
    pub marker: Pose,
}

impl Frames {
    /// What the cameras would record of a simulated pose.
    pub fn apply(&self, simulated: &Pose) -> Pose {
        self.world * simulated * self.marker
    }

    /// How far they are from the identity, but for the world's shift.
    fn departure(&self) -> Step {
        let [world, marker] = [self.world, self.marker].map(|p| p.rotation.scaled_axis() * LEVER);
        Step::from_iterator(
            [world, self.marker.translation.vector, marker].iter().flatten().copied(),
        )
    }
}

/// Which transforms are fitted, and to what.
#[derive(Clone, Copy)]
pub struct Fitter {
    world: bool,
    marker_offset: bool,
    /// Orientations count only if the marker's turn is fitted.
    marker_turn: bool,
}

/// A finished fit.
pub struct FrameFit {
    pub frames: Frames,
    /// The root mean square residual, in m.
    pub misfit: f64,
    /// What the motion does not determine, in words.
    undetermined: Vec<String>,
}

impl FrameFit {
    /// A sentence on what the motion does not determine, if there is any such thing.
    pub fn caveat(&self) -> Option<String> {
        let parts = self.undetermined.join("; ");
        let sentence =
            format!("The motion cannot determine {parts}. That is kept as small as fits.");
        (!parts.is_empty()).then_some(sentence)
    }
}

impl Fitter {
    /// Fits the world and the marker as asked, as far as the files have orientations.
    pub fn new(paths: Paths, world: bool, marker: bool) -> Self {
        Self {
            world,
            marker_offset: marker && paths.simulated.has_orientation,
            marker_turn: marker && paths.have_orientation(),
        }
    }

    /// The best frames, or `None` if nothing overlaps.
    pub fn fit(self, paths: Paths) -> Option<FrameFit> {
        let pairs = paths.pairs_of(&paths.some_samples(FINAL_PAIRS));
        let mut frames = self.refine(self.search(paths)?, &pairs, ITERATIONS);
        let (_, unexcited) = self.step(&frames, &pairs);
        let undetermined = describe(&unexcited);
        if self.world && !self.marker_offset && undetermined.is_empty() {
            frames.world = fit_positions(paths.pairs());
        }
        Some(FrameFit { frames, misfit: self.misfit(&frames, &pairs), undetermined })
    }

    /// Rough frames: the best from each of a cube's 24 turns, and of equals the nearest to none.
    pub fn search(self, paths: Paths) -> Option<Frames> {
        let pairs = paths.pairs_of(&paths.some_samples(SEARCH_PAIRS));
        let [real, simulated] = *pairs.first()?;
        let from_start = |k: usize| {
            let (roll, pitch) = [(0, 0), (1, 0), (2, 0), (3, 0), (0, 1), (0, 3)][k / 4];
            let [roll, pitch, yaw] = [roll, pitch, k % 4].map(|n| n as f64 * FRAC_PI_2);
            let mut frames = Frames::default();
            frames.world.rotation = Rotation::from_euler_angles(roll, pitch, yaw);
            if self.marker_turn {
                frames.marker.rotation =
                    frames.apply(&simulated).rotation.inverse() * real.rotation;
            }
            let frames = self.refine(frames, &pairs, ITERATIONS);
            (self.misfit(&frames, &pairs), frames)
        };
        let fits: Vec<_> = (0..if self.world { 24 } else { 1 }).map(from_start).collect();
        let least = fits.iter().map(|fit| fit.0).fold(f64::INFINITY, f64::min);
        let equals = fits.iter().filter(|fit| fit.0 <= 1.05 * least + 1e-6).map(|fit| fit.1);
        equals.min_by(|a, b| a.departure().norm().total_cmp(&b.departure().norm()))
    }

    /// Improves frames. The last four iterations only reduce the residual.
    pub fn refine(self, mut frames: Frames, pairs: &[Pair], iterations: usize) -> Frames {
        self.centre(&mut frames, pairs);
        for left in (0..iterations).rev() {
            let (mut step, unexcited) = self.step(&frames, pairs);
            if left >= 4 {
                step -= unexcited * frames.departure();
            }
            let part = |k: usize| step.fixed_rows::<3>(3 * k).into_owned();
            let turn = |k: usize| Rotation::from_scaled_axis((part(k) / LEVER).cap_magnitude(1.0));
            frames.world.rotation = turn(0) * frames.world.rotation;
            frames.marker.translation.vector += part(1);
            frames.marker.rotation = turn(2) * frames.marker.rotation;
            self.centre(&mut frames, pairs);
            if step.norm() < 1e-10 {
                break;
            }
        }
        frames
    }

    /// The root mean square residual, in m.
    pub fn misfit(self, frames: &Frames, pairs: &[Pair]) -> f64 {
        let squares = pairs.iter().flat_map(|pair| self.residuals(frames, pair));
        (squares.map(|residual| residual.norm_squared()).sum::<f64>() / pairs.len() as f64).sqrt()
    }

    /// The misfit of a body that stays at the mean real pose: all that there is to explain, in m.
    pub fn spread(self, paths: Paths) -> f64 {
        let mut pairs = paths.pairs_of(&paths.some_samples(FINAL_PAIRS));
        let mean = realgap_gap::mean_pose(pairs.iter().map(|pair| &pair[0])).unwrap_or_default();
        pairs.iter_mut().for_each(|pair| pair[1] = mean);
        self.misfit(&Frames::default(), &pairs)
    }

    /// Real less simulated: position, and turn × `LEVER`, in the real world's axes.
    fn residuals(self, frames: &Frames, [real, simulated]: &Pair) -> [Vector; 2] {
        let seen = frames.apply(simulated);
        let turn = || (real.rotation * seen.rotation.inverse()).scaled_axis() * LEVER;
        let turn = if self.marker_turn { turn() } else { Vector::zeros() };
        [real.translation.vector - seen.translation.vector, turn]
    }

    /// Shifts the world so that the mean position residual is zero.
    fn centre(self, frames: &mut Frames, pairs: &[Pair]) {
        if self.world {
            let miss = |[real, simulated]: &Pair| {
                real.translation.vector - frames.apply(simulated).translation.vector
            };
            let mean = pairs.iter().map(miss).sum::<Vector>() / pairs.len() as f64;
            frames.world.translation.vector += mean;
        }
    }

    /// The Gauss–Newton step, and the projector onto the fitted directions that it leaves out.
    fn step(self, frames: &Frames, pairs: &[Pair]) -> (Step, Square) {
        let count = pairs.len() as f64;
        let body_axes = |pair: &Pair| {
            (frames.world.rotation * pair[1].rotation).to_rotation_matrix().into_inner()
        };
        let of_position = |pair: &Pair| {
            let mut slope = SMatrix::<f64, 3, 9>::zeros();
            let arm = frames.apply(&pair[1]).translation.vector / LEVER;
            slope.fixed_columns_mut::<3>(0).copy_from(&-arm.cross_matrix());
            slope.fixed_columns_mut::<3>(3).copy_from(&body_axes(pair));
            slope
        };
        let slopes: Vec<_> = pairs.iter().map(of_position).collect();
        // The world's shift takes up whatever all positions have in common.
        let shared = slopes.iter().sum::<SMatrix<f64, 3, 9>>() * (f64::from(self.world) / count);
        let (mut normal, mut gradient) = (Square::zeros(), Step::zeros());
        for (pair, slope) in pairs.iter().zip(slopes) {
            let mut of_turn = SMatrix::<f64, 3, 9>::zeros();
            of_turn.fixed_columns_mut::<3>(0).fill_with_identity();
            of_turn.fixed_columns_mut::<3>(6).copy_from(&body_axes(pair));
            let terms = [slope - shared, of_turn].into_iter().zip(self.residuals(frames, pair));
            for (slope, residual) in terms.take(1 + usize::from(self.marker_turn)) {
                normal += slope.tr_mul(&slope);
                gradient += slope.tr_mul(&residual);
            }
        }
        let fitted = [self.world, self.marker_offset, self.marker_turn];
        let free = Square::from_diagonal(&Step::from_fn(|k, _| f64::from(fitted[k / 3])));
        let normal = free * normal * free / count + (Square::identity() - free);
        let (mut step, mut unexcited) = (Step::zeros(), Square::zeros());
        let Some(eigen) = normal.try_symmetric_eigen(f64::EPSILON, 1000) else {
            return (step, free);
        };
        for (direction, value) in eigen.eigenvectors.column_iter().zip(&eigen.eigenvalues) {
            if *value > MIN_SENSITIVITY.powi(2) {
                step += direction * direction.dot(&(free * gradient)) / (value * count);
            } else {
                unexcited += direction * direction.transpose();
            }
        }
        (free * step, free * unexcited * free)
    }
}

/// The rigid transform that takes the simulated positions nearest to the real ones.
fn fit_positions(pairs: impl Iterator<Item = Pair>) -> Pose {
    // Welford's update, which stays exact far from the origin.
    let (mut count, mut means, mut covariance) = (0.0, [Vector::zeros(); 2], Matrix3::zeros());
    for pair in pairs {
        count += 1.0;
        let [real, simulated] = [0, 1].map(|k| pair[k].translation.vector - means[k]);
        covariance += real * simulated.transpose() * (1.0 - 1.0 / count);
        means = [means[0] + real / count, means[1] + simulated / count];
    }
    let svd = covariance.svd(true, true);
    let (mut u, v_t) = svd.u.zip(svd.v_t).expect("both were asked for");
    let handedness = (u * v_t).determinant().signum();
    u.column_mut(2).scale_mut(handedness);
    let turn = Rotation::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(u * v_t));
    Pose::from_parts((means[0] - turn * means[1]).into(), turn)
}

/// Names what a projector onto unexcited directions reaches of each of the three parts.
fn describe(unexcited: &Square) -> Vec<String> {
    let parts = [
        ("the world's turn", "about"),
        ("the marker's offset", "along"),
        ("the marker's turn", "about"),
    ];
    let of_part = |(k, (name, word)): (usize, (&str, &str))| {
        let eigen = unexcited.fixed_view::<3, 3>(3 * k, 3 * k).into_owned().symmetric_eigen();
        let axis = |column: usize| {
            let axis = eigen.eigenvectors.column(column);
            let axis =
                axis.map(|x| (x * axis[axis.iamax()].signum() * 100.0).round() / 100.0 + 0.0);
            format!("{word} ({}, {}, {})", axis.x, axis.y, axis.z)
        };
        match eigen.eigenvalues.iter().filter(|&&share| share > 0.01).count() {
            0 => None,
            1 => Some(format!("{name} {}", axis(eigen.eigenvalues.imax()))),
            2 => Some(format!("{name} other than {}", axis(eigen.eigenvalues.imin()))),
            _ => Some(name.into()),
        }
    };
    parts.into_iter().enumerate().filter_map(of_part).collect()
}
