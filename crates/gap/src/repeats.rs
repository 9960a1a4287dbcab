//! Runs of one protocol, averaged into one reference.

use rayon::prelude::*;
use realgap_model::{Error, Result, Timeline, Vector};
use realgap_results::Metric;
use realgap_scenarios::{Align, ReferenceFile};

use crate::align::mean_pose;
use crate::episode::Episode;
use crate::measured::Measured;
use crate::residual::{Residual, Sample};

/// A run that covers less than this share of what the longest does was cut short.
const FULL_LENGTH: f64 = 0.9;

/// How the runs scatter about their mean at one time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scatter {
    /// The standard deviation of x, y and z in m, or in x that of a joint's value.
    pub position: Vector,
    /// The root mean square angle from the mean rotation, in rad.
    pub angle: f64,
    /// The mean error of one run against the mean of the others, in m and rad.
    pub floor: (f64, f64),
}

/// Aligned runs and their mean.
#[derive(Clone)]
pub struct Repeats {
    /// The mean over runs.
    pub mean: Episode,
    /// Each run. Empty if only checkpoint figures are known.
    pub runs: Vec<Episode>,
    /// For each channel and time; `None` with fewer than two runs there. Empty for a single run.
    pub(crate) scatter: Vec<Vec<Option<Scatter>>>,
}

/// Gives all runs one grid, which is the same whichever are later selected. It ends with the
/// shortest run that is of full length. Gives a note on each run that ends well before that.
pub(crate) fn share_grid(
    runs: &mut [Episode],
    rules: &ReferenceFile,
    duration: f64,
) -> Result<Vec<String>> {
    let rate = rules.rate;
    let lengths = Vec::from_iter(runs.iter().map(|run| duration.min(run.span[1] + 1.0 / rate)));
    let longest = lengths.iter().copied().fold(0.0, f64::max);
    let full = lengths.iter().copied().filter(|&length| length >= FULL_LENGTH * longest);
    let covered = (full.fold(longest, f64::min) * rate + 1e-6) as usize;
    let samples = rules.samples.filter(|_| rules.align == Align::Onset).unwrap_or(covered);
    if samples == 0 {
        return Err(Error::Input(format!(
            "no sample at {rate} Hz lies within both its duration and every recording; check `duration` and `rate`"
        )));
    }
    let times = Timeline::from_iter(
        (0..samples.min((duration * rate) as usize + 1)).map(|k| k as f64 / rate),
    );
    let (scored, mut notes) = (times.len() as f64 / rate, Vec::new());
    for (run, length) in runs.iter_mut().zip(lengths) {
        run.span = times.span();
        run.channels
            .iter_mut()
            .for_each(|own| (own.times, own.rows) = (times.clone(), 0..times.len()));
        if length < FULL_LENGTH * scored {
            let (path, name) = (run.path.file_name().unwrap_or_default().display(), &run.name);
            notes.push(format!(
                "The take {path} is short: it covers {:.2} of the {scored:.2} s that are scored, and counts only there. If it was aborted, add \"{name}\" to `exclude` in [reference].",
                length.max(0.0)
            ));
        }
    }
    Ok(notes)
}

fn mean_sample(samples: &[Sample]) -> Option<Sample> {
    match samples.first()? {
        Sample::Pose(_) => {
            mean_pose(Vec::from_iter(samples.iter().filter_map(|own| own.pose())).iter())
                .map(Sample::Pose)
        }
        Sample::Joint(_) => Some(Sample::Joint(
            samples.iter().map(|own| own.value().x).sum::<f64>() / samples.len() as f64,
        )),
    }
}

impl Repeats {
    /// Averages some runs on one grid, of which there is at least one.
    pub(crate) fn new(runs: Vec<Episode>) -> Self {
        let of_channel = |(channel, first): (usize, &Measured)| {
            if runs.len() == 1 {
                return (first.clone(), Vec::new());
            }
            let at = |sample: usize| {
                let samples =
                    Vec::from_iter(runs.iter().filter_map(|run| run.channels[channel].get(sample)));
                let mean = mean_sample(&samples);
                (mean, mean.filter(|_| samples.len() > 1).map(|mean| scatter(&samples, &mean)))
            };
            let (means, scatter): (Vec<_>, _) = (0..first.len()).into_par_iter().map(at).unzip();
            (first.with_samples(means.into_iter()), scatter)
        };
        let (channels, scatter) = runs[0].channels.iter().enumerate().map(of_channel).unzip();
        Self { mean: Episode::of_tracks(channels), runs, scatter }
    }

    fn mean_scatter(&self, channel: usize, figure: impl Fn(&Scatter) -> f64) -> Option<f64> {
        let figures = self.scatter[channel].iter().flatten().map(figure);
        let (sum, count) = figures.fold((0.0, 0.0), |(sum, count), own| (sum + own, count + 1.0));
        (count > 0.0).then_some(sum / count)
    }

    /// A channel's noise floor in SI: the error of one run against the mean of the others.
    pub fn floor(&self, channel: usize, metric: Metric) -> Option<f64> {
        let runs = self.runs.len() as f64;
        match metric {
            Metric::Mean => self.mean_scatter(channel, |own| own.floor.0),
            Metric::Rms => self
                .mean_scatter(channel, |own| own.position.norm_squared() * runs / (runs - 1.0))
                .map(f64::sqrt),
        }
    }

    /// The same of a track's orientation, in rad.
    pub(crate) fn angle_floor(&self, track: usize) -> Option<f64> {
        self.mean_scatter(track, |own| own.floor.1)
    }

    /// The mean over time of the runs' standard deviation in position, in m.
    pub(crate) fn deviation(&self, track: usize) -> Option<f64> {
        self.mean_scatter(track, |own| own.position.norm())
    }

    /// Adds one sample's position error by each run to `sums`, in m.
    ///
    /// A run's own miss is projected onto the direction in which the other runs say that the
    /// simulation is off. Its noise is independent of that direction, so noise alone averages to
    /// zero here, while it adds to the distance from the mean of all runs.
    pub(crate) fn add_errors_by_run(
        &self,
        track: usize,
        sample: usize,
        simulated: &Sample,
        sums: &mut [f64],
    ) {
        let miss =
            |run: &Episode| Some(run.channels[track].get(sample)?.value() - simulated.value());
        let misses = Vec::from_iter(self.runs.iter().map(miss));
        let (total, present) =
            (misses.iter().flatten().sum::<Vector>(), misses.iter().flatten().count() as f64);
        let project = |miss: &Vector| {
            let of_others = if present > 1.0 { total - miss } else { *miss };
            of_others.try_normalize(0.0).map_or(0.0, |direction| direction.dot(miss))
        };
        let projected = Vec::from_iter(misses.iter().map(|miss| miss.as_ref().map(project)));
        // Where some runs have no sample, each of the others has more say.
        let (level, say) =
            (projected.iter().flatten().sum::<f64>() / present, sums.len() as f64 / present);
        for (sum, own) in sums.iter_mut().zip(projected) {
            *sum += own.map_or(level, |own| level + say * (own - level));
        }
    }
}

fn scatter(samples: &[Sample], mean: &Sample) -> Scatter {
    let (count, mut sum) = (samples.len() as f64, Scatter::default());
    for sample in samples {
        let Residual { value, turn } = Residual::between(mean, sample);
        sum.position += value.map(|x| x * x);
        sum.angle += turn.norm_squared();
        sum.floor = (sum.floor.0 + value.norm(), sum.floor.1 + turn.norm());
    }
    // A run is n/(n − 1) times as far from the mean of the others as from the mean of all: exactly
    // in position, and in angle to third order.
    Scatter {
        position: (sum.position / (count - 1.0)).map(f64::sqrt),
        angle: (sum.angle / (count - 1.0)).sqrt(),
        floor: (sum.floor.0 / (count - 1.0), sum.floor.1 / (count - 1.0)),
    }
}
