//! Finds the likely cause when two paths do not match: units, frame rate or quaternion order.
//!
//! Each guess is applied to the real path. It is the cause if the paths then match far better.

use nalgebra::Quaternion;
use rayon::prelude::*;
use realgap_model::{Pose, Rotation, Trajectory};

use super::frames::{Fitter, Frames};
use super::pairs::{Paths, reach, span};
use super::{Estimate, clock};

/// Paths match if less than this share of the real motion is unexplained.
const GOOD_MATCH: f64 = 0.05;
/// An alignment that leaves more than this share unexplained is doubtful.
pub const POOR_MATCH: f64 = 0.3;
/// A guess is the cause if it divides what is unexplained by this.
const CLEAR_GAIN: f64 = 4.0;
/// No marker is further from its body than this, in m, and this many times the body's own reach.
const MAX_MARKER_OFFSET: (f64, f64) = (1.0, 3.0);
/// Guesses are tried on about this many samples.
const MAX_SAMPLES: usize = 4000;
const UNITS: [(&str, f64); 3] = [("mm", 1e-3), ("cm", 1e-2), ("in", 0.0254)];
/// Frame rates that trackers and simulators commonly use, in Hz.
const RATES: [f64; 16] =
    [10., 15., 20., 24., 25., 30., 50., 60., 90., 100., 120., 200., 240., 250., 500., 1000.];

/// A way in which a file may have been misread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misreading {
    /// The real file is in this unit, of so many m.
    RealUnit(&'static str, f64),
    /// The simulated file is.
    SimulatedUnit(&'static str, f64),
    /// The real file's rate as read, and its true rate, in Hz.
    Rate(f64, f64),
    /// The quaternion's parts are this many places to the left of where they were read.
    QuaternionOrder(usize),
}

impl Misreading {
    /// The real path as it would match the simulated one.
    fn undone(self, real: &Trajectory) -> Trajectory {
        let mut path = real.clone();
        let mut change = |change: &dyn Fn(&mut Pose)| path.poses.iter_mut().for_each(change);
        match self {
            Self::RealUnit(_, size) => change(&|pose| pose.translation.vector *= size),
            Self::SimulatedUnit(_, size) => change(&|pose| pose.translation.vector /= size),
            Self::QuaternionOrder(places) => change(&|pose| {
                let mut parts: [f64; 4] = pose.rotation.coords.into();
                parts.rotate_left(places);
                pose.rotation = Rotation::new_unchecked(Quaternion::from(parts));
            }),
            Self::Rate(read, actual) => {
                path.times
                    .iter_mut()
                    .chain([&mut path.max_gap])
                    .for_each(|time| *time *= read / actual);
            }
        }
        path
    }

    /// What went wrong and how to mend it. `real` starts the flags of the real file.
    pub fn explanation(self, real: &str) -> String {
        match self {
            Self::RealUnit(unit, _) => {
                format!("The recording's positions seem to be in {unit}: the motions match with {real}units {unit}.")
            }
            Self::SimulatedUnit(unit, size) if real == "--" => format!(
                "The recorded motion is {:.0} times too small, as if m were read as {unit}; check --units.",
                1.0 / size
            ),
            Self::SimulatedUnit(unit, _) => {
                format!("The simulated positions seem to be in {unit}: the motions match with --sim-units {unit}.")
            }
            Self::Rate(read, actual) => format!(
                "The frame rate seems wrong: the motions match if the recording ran at {actual:.4} Hz and not {read:.4}. Check {real}rate."
            ).replace(".0000", ""),
            Self::QuaternionOrder(_) => format!(
                "The quaternions seem to be in another order: the motions match if one file has w first and the other w last. Name the columns with {real}columns, such as time,x,y,z,qw,qx,qy,qz."
            ),
        }
    }
}

/// The share of the real motion that these frames leave unexplained; 1 if they cannot be right.
pub fn unexplained(paths: Paths, frames: &Frames, with_orientation: bool) -> f64 {
    let (judge, pairs) = (
        Fitter::new(paths, true, with_orientation),
        paths.pairs_of(&paths.some_samples(MAX_SAMPLES)),
    );
    let farthest = MAX_MARKER_OFFSET.0.max(MAX_MARKER_OFFSET.1 * reach(paths.simulated));
    let share = judge.misfit(frames, &pairs) / judge.spread(paths);
    if share.is_nan() || frames.marker.translation.vector.norm() > farthest {
        1.0
    } else {
        share.min(1.0)
    }
}

/// The same once the clock and both frames are estimated.
fn unexplained_when_aligned(paths: Paths) -> f64 {
    let aligned =
        clock::estimate(paths, Estimate::ALL).map_or(paths, |fit| paths.with_offset(fit.offset));
    Fitter::new(aligned, true, true)
        .fit(aligned)
        .map_or(1.0, |fit| unexplained(aligned, &fit.frames, true))
}

fn thinned(path: &Trajectory) -> Trajectory {
    let every = path.times.len().div_ceil(MAX_SAMPLES);
    let samples = path.samples().step_by(every).map(|(time, pose)| (time, *pose));
    Trajectory {
        max_gap: path.max_gap * every as f64,
        has_orientation: path.has_orientation,
        ..samples.collect()
    }
}

/// The misreading that explains why the paths do not match, if one does. `rate` is the real file's.
pub fn likely_cause(paths: Paths, rate: Option<f64>) -> Option<Misreading> {
    let [real, simulated] = [paths.real, paths.simulated].map(thinned);
    let paths = Paths { real: &real, simulated: &simulated, ..paths };
    let best_of = |guesses: &[Misreading], now: f64, judge: &(dyn Fn(Paths) -> f64 + Sync)| {
        let tried = guesses
            .par_iter()
            .map(|guess| (judge(Paths { real: &guess.undone(&real), ..paths }), *guess));
        let (share, guess) = tried.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (now > GOOD_MATCH && share < POOR_MATCH.min(now / CLEAR_GAIN)).then_some(guess)
    };
    let ratio = reach(&real) / reach(&simulated);
    let is_about = |factor: f64| (0.2..5.0).contains(&factor);
    let mut guesses = Vec::new();
    for (unit, size) in UNITS {
        guesses.extend(is_about(ratio * size).then_some(Misreading::RealUnit(unit, size)));
        guesses.extend(is_about(ratio / size).then_some(Misreading::SimulatedUnit(unit, size)));
    }
    if paths.have_orientation() {
        guesses.extend([1, 3].map(Misreading::QuaternionOrder));
    }
    if let Some(read) = rate {
        let length = |path| span(path)[1] - span(path)[0];
        let same_length = (read * length(&real) / length(&simulated)).round();
        let rates = RATES.into_iter().chain([same_length]);
        let rates = rates
            .filter(|own| (0.09..11.0).contains(&(own / read)) && (own / read - 1.0).abs() > 0.02);
        guesses.extend(rates.map(|actual| Misreading::Rate(read, actual)));
    }
    let as_recorded = |paths: Paths| unexplained(paths, &Frames::default(), true);
    best_of(&guesses, as_recorded(paths), &as_recorded).or_else(|| {
        let aligned = Some(unexplained_when_aligned(paths)).filter(|share| *share > GOOD_MATCH)?;
        best_of(&guesses, aligned, &unexplained_when_aligned)
    })
}
