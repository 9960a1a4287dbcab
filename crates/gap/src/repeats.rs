//! Runs of one protocol, averaged into one reference.

use std::sync::OnceLock;

use rayon::prelude::*;
use realgap_model::{Error, Pose, Result, Trajectory, Vector};
use realgap_scenarios::{Align, ReferenceFile};

use crate::align::{Alignment, Sampled, mean_pose};
use crate::metrics::error;
use crate::recordings::Run;

/// How the runs scatter about their mean at one time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scatter {
    /// The standard deviation of x, y and z, in m.
    pub position: Vector,
    /// The root mean square angle from the mean rotation, in rad.
    pub angle: f64,
    /// The mean error of one run against the mean of the others, in m and rad.
    pub floor: (f64, f64),
}

/// Aligned runs and their mean.
pub struct Repeats {
    /// The scored times, in s.
    pub times: Vec<f64>,
    /// The mean over runs.
    pub mean: Sampled,
    /// Each run. Empty if only checkpoint figures are known.
    pub runs: Vec<Sampled>,
    /// For each track and time; `None` with fewer than two runs there.
    pub(crate) scatter: Vec<Vec<Option<Scatter>>>,
    /// For each track and time, [`Self::shifts`].
    resampled: OnceLock<Vec<Vec<[Vec<f32>; 3]>>>,
}

/// Lays all runs on one grid, which is the same whichever are later selected.
pub fn align_runs(
    runs: &[Run],
    reference: &ReferenceFile,
    align: Align,
    duration: f64,
) -> Result<(Vec<f64>, Vec<Sampled>)> {
    let mut aligned = Vec::new();
    let mut shortest = duration;
    for run in runs {
        let paths: Vec<Trajectory> =
            run.bodies.iter().map(|body| body.trajectory.clone()).collect();
        let [first, last] = paths[0].span().unwrap_or_default();
        let alignment =
            Alignment::of(&paths, reference.rest.map(|t| first + t), reference.onset_distance);
        let zero = if align == Align::None { Some(0.0) } else { alignment.onset };
        let zero = zero.ok_or_else(|| {
            let (name, distance) = (&run.bodies[0].name, reference.onset_distance);
            Error::in_file(&run.path, format!("`{name}` never moves {distance} m from rest, so it has no onset; check the units, lower onset_distance, or use align = \"none\""))
        })?;
        shortest = shortest.min(last - zero + 1.0 / reference.rate);
        aligned.push((paths, alignment, zero));
    }
    let covered = (shortest * reference.rate + 1e-6) as usize;
    let samples = reference.samples.filter(|_| align == Align::Onset).unwrap_or(covered);
    if samples == 0 {
        let rate = reference.rate;
        return Err(Error::Input(format!(
            "no sample at {rate} Hz lies within both its duration and every recording; check `duration` and `rate`"
        )));
    }
    let most = (duration * reference.rate) as usize + 1;
    let times: Vec<_> = (0..samples.min(most)).map(|k| k as f64 / reference.rate).collect();
    let sampled = aligned
        .iter()
        .map(|(paths, alignment, zero)| alignment.sample(paths, *zero, &times))
        .collect();
    Ok((times, sampled))
}

impl Repeats {
    pub(crate) fn from_figures(
        times: Vec<f64>,
        mean: Sampled,
        scatter: Vec<Vec<Option<Scatter>>>,
    ) -> Self {
        Self { times, mean, runs: Vec::new(), scatter, resampled: OnceLock::new() }
    }

    /// Averages some aligned runs, of which there is at least one.
    pub fn new(times: Vec<f64>, runs: Vec<Sampled>) -> Self {
        let at = |track: usize, sample: usize| {
            let poses: Vec<_> = runs.iter().filter_map(|run| run[track][sample]).collect();
            let mean = mean_pose(poses.iter());
            (mean, mean.filter(|_| poses.len() > 1).map(|mean| scatter(&poses, &mean)))
        };
        let of_track =
            |track| (0..times.len()).into_par_iter().map(|sample| at(track, sample)).unzip();
        let (mean, scatter) = (0..runs[0].len()).map(of_track).unzip();
        Self { runs, ..Self::from_figures(times, mean, scatter) }
    }

    /// A track's noise floor, in m and rad.
    pub fn floor(&self, track: usize) -> Option<(f64, f64)> {
        let floors = self.scatter[track].iter().flatten().map(|scatter| scatter.floor);
        let count = floors.clone().count() as f64;
        floors.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(|sum| (sum.0 / count, sum.1 / count))
    }

    /// The mean position error of a simulated track, in m, against the mean of each resample.
    pub(crate) fn resampled_errors(
        &self,
        track: usize,
        simulated: &[Option<Pose>],
        draws: &[Vec<f64>],
    ) -> Vec<f64> {
        let of_track =
            |track| (0..self.times.len()).map(|sample| self.shifts(track, sample, draws)).collect();
        let shifts =
            &self.resampled.get_or_init(|| (0..self.mean.len()).map(of_track).collect())[track];
        let (mut sums, mut count) = (vec![0.0; draws.len()], 0.0);
        for ((mean, simulated), [xs, ys, zs]) in self.mean[track].iter().zip(simulated).zip(shifts)
        {
            let (Some(mean), Some(simulated)) = (mean, simulated) else { continue };
            let [x, y, z]: [f32; 3] =
                (mean.translation.vector - simulated.translation.vector).cast().into();
            for (((sum, dx), dy), dz) in sums.iter_mut().zip(xs).zip(ys).zip(zs) {
                *sum += f64::from(((x + dx).powi(2) + (y + dy).powi(2) + (z + dz).powi(2)).sqrt());
            }
            count += 1.0;
        }
        sums.iter().map(|sum| sum / count).collect()
    }

    /// How far each resample's mean position is from that of all runs, in x, y and z.
    fn shifts(&self, track: usize, sample: usize, draws: &[Vec<f64>]) -> [Vec<f32>; 3] {
        let mean = self.mean[track][sample].unwrap_or_default().translation.vector;
        let offset = |run: &Sampled| {
            run[track][sample].map_or(Vector::zeros(), |pose| pose.translation.vector - mean)
        };
        let offsets: Vec<_> = self.runs.iter().map(offset).collect();
        let shift = |weights: &Vec<f64>| {
            offsets.iter().zip(weights).map(|(offset, weight)| offset * *weight).sum()
        };
        let shifts: Vec<Vector> = draws.iter().map(shift).collect();
        [0, 1, 2].map(|axis| shifts.iter().map(|shift| shift[axis] as f32).collect())
    }
}

fn scatter(poses: &[Pose], mean: &Pose) -> Scatter {
    let (count, mut sum) = (poses.len() as f64, Scatter::default());
    for pose in poses {
        let (distance, angle) = error(mean, pose);
        sum.position += (pose.translation.vector - mean.translation.vector).map(|x| x * x);
        sum.angle += angle * angle;
        sum.floor = (sum.floor.0 + distance, sum.floor.1 + angle);
    }
    // A run is n/(n − 1) times as far from the mean of the others as from the mean of all: exactly
    // in position, and in angle to third order.
    Scatter {
        position: (sum.position / (count - 1.0)).map(f64::sqrt),
        angle: (sum.angle / (count - 1.0)).sqrt(),
        floor: (sum.floor.0 / (count - 1.0), sum.floor.1 / (count - 1.0)),
    }
}
