//! Runs of one protocol, averaged into one reference.

use rayon::prelude::*;
use realgap_model::{Error, Pose, Result, Trajectory, Vector};
use realgap_scenarios::{Align, ReferenceFile};

use crate::align::{Alignment, Sampled, mean_pose};
use crate::metrics::error;
use crate::recordings::{Run, stem};

/// A run that covers less than this share of what the longest does was cut short.
const FULL_LENGTH: f64 = 0.9;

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
}

/// Lays all runs on one grid, which is the same whichever are later selected. It ends with the
/// shortest run that is of full length, and `notes` names each run that ends well before that.
pub fn align_runs(
    runs: &[Run],
    reference: &ReferenceFile,
    align: Align,
    duration: f64,
    notes: &mut Vec<String>,
) -> Result<(Vec<f64>, Vec<Sampled>)> {
    let mut aligned = Vec::new();
    let mut lengths = Vec::new();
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
        lengths.push(duration.min(last - zero + 1.0 / reference.rate));
        aligned.push((paths, alignment, zero));
    }
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let full = lengths.iter().copied().filter(|&length| length >= FULL_LENGTH * longest);
    let shortest = full.fold(longest, f64::min);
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
    let scored = times.len() as f64 / reference.rate;
    for (run, length) in runs.iter().zip(lengths).filter(|(_, own)| *own < FULL_LENGTH * scored) {
        let (path, stem) = (run.path.file_name().unwrap_or_default().display(), stem(&run.path));
        notes.push(format!(
            "The take {path} is short: it covers {:.2} of the {scored:.2} s that are scored, and counts only there. If it was aborted, add \"{stem}\" to `exclude` in [reference].",
            length.max(0.0)
        ));
    }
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
        Self { times, mean, runs: Vec::new(), scatter }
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

    /// A simulated track's mean position error by each run, in m.
    ///
    /// A run's own miss is projected onto the direction in which the other runs say that the
    /// simulation is off. Its noise is independent of that direction, so noise alone averages to
    /// zero here, while it adds to the distance from the mean of all runs.
    pub(crate) fn errors_by_run(&self, track: usize, simulated: &[Option<Pose>]) -> Vec<f64> {
        let (mut sums, mut samples) = (vec![0.0; self.runs.len()], 0.0);
        let mut projected = Vec::new();
        for (sample, (mean, simulated)) in self.mean[track].iter().zip(simulated).enumerate() {
            let (Some(mean), Some(simulated)) = (mean, simulated) else { continue };
            let miss = |pose: &Pose| pose.translation.vector - simulated.translation.vector;
            let poses = self.runs.iter().map(|run| run[track][sample].as_ref());
            let present = poses.clone().flatten().count() as f64;
            let project = |pose: &Pose| {
                let of_others =
                    if present > 1.0 { miss(mean) * present - miss(pose) } else { miss(pose) };
                of_others.try_normalize(0.0).map_or(0.0, |direction| direction.dot(&miss(pose)))
            };
            projected.clear();
            projected.extend(poses.map(|pose| pose.map(project)));
            // Where some runs have no sample, each of the others has more say.
            let (level, say) =
                (projected.iter().flatten().sum::<f64>() / present, sums.len() as f64 / present);
            for (sum, own) in sums.iter_mut().zip(&projected) {
                *sum += own.map_or(level, |own| level + say * (own - level));
            }
            samples += 1.0;
        }
        sums.iter().map(|sum| sum / samples).collect()
    }

    /// The mean over time of the runs' standard deviation in position, in m.
    pub(crate) fn deviation(&self, track: usize) -> Option<f64> {
        let deviations =
            self.scatter[track].iter().flatten().map(|scatter| scatter.position.norm());
        let count = deviations.clone().count();
        (count > 0).then(|| deviations.sum::<f64>() / count as f64)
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
