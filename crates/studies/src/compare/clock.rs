//! Estimates the offset between two clocks from the motion itself.
//!
//! Speeds are the same in any world frame, so the peaks of their correlation are the candidates.
//! Each is then moved to where the poses agree best once the frames are fitted.

use rayon::prelude::*;
use realgap_model::{Trajectory, Vector};

use super::Estimate;
use super::frames::{Fitter, LEVER};
use super::pairs::{Paths, span};

/// The step of the coarse search, in s, unless the files are very short or very long.
const CELL: f64 = 0.05;
const FEWEST_CELLS: f64 = 200.0;
const MAX_CELLS: f64 = 65_536.0;
/// The cells looked at for each lag, and the pairs for each finer offset.
const PROBES: usize = 400;
const MAX_CANDIDATES: usize = 6;
/// Signals that agree less than this, on a scale to 1, are not of one motion.
const MIN_AGREEMENT: f64 = 0.4;
/// A signal that varies by less than this, in m or m/s, says nothing of time.
const FLAT: f64 = 1e-3;
/// Offsets are found to one part in this many of a second.
const TICKS_A_SECOND: f64 = 1e6;

/// An estimated clock offset.
#[derive(Clone, Copy)]
pub struct ClockFit {
    /// The real clock less the simulated one, in s.
    pub offset: f64,
    /// Another offset that fits as well, as in a motion that repeats.
    pub rival: Option<f64>,
    /// In m.
    misfit: f64,
}

/// What is compared in the coarse search.
#[derive(Clone, Copy, PartialEq)]
enum Signal {
    Speed,
    Position,
}

/// The offset, or `None` if the motion does not determine it. Unless the world frame is wanted
/// too, positions are tried too: they tell the time of a motion at steady speed.
pub fn estimate(paths: Paths, wanted: Estimate) -> Option<ClockFit> {
    let by_speed = best(paths, Signal::Speed, Fitter::new(paths, true, true));
    let by_position = (!wanted.world)
        .then(|| best(paths, Signal::Position, Fitter::new(paths, false, wanted.marker)));
    let holds =
        |fit: &ClockFit| by_speed.is_none_or(|other| fit.misfit <= 2.0 * other.misfit + FLAT);
    by_position.flatten().filter(holds).or(by_speed)
}

fn best(paths: Paths, signal: Signal, fitter: Fitter) -> Option<ClockFit> {
    let [real, simulated] = [paths.real, paths.simulated].map(|path| span(path)[1] - span(path)[0]);
    let cell = (real.min(simulated) / FEWEST_CELLS).min(CELL).max(real.max(simulated) / MAX_CELLS);
    let start = paths.started_together().offset;
    let lags = if cell > 0.0 { candidates(paths, signal, cell) } else { Vec::new() };
    let polish = |&lag: &isize| polish(paths.with_offset(start + lag as f64 * cell), cell, fitter);
    let mut fits: Vec<_> = lags.par_iter().filter_map(polish).collect();
    let least = fits.iter().map(|fit| fit.misfit).fold(f64::INFINITY, f64::min);
    fits.retain(|fit| fit.misfit <= 1.2 * least + 0.1 * FLAT);
    // Of equally good offsets, the one that compares the most samples.
    fits.sort_by_key(|fit| std::cmp::Reverse(paths.with_offset(fit.offset).overlap().len()));
    let chosen = *fits.first()?;
    let mut others = fits.iter().map(|fit| fit.offset);
    Some(ClockFit {
        rival: others.find(|other| (other - chosen.offset).abs() > 2.0 * cell),
        ..chosen
    })
}

/// A path's signal in each cell from its start; `None` in a long gap.
fn sampled(path: &Trajectory, signal: Signal, cell: f64, both_turn: bool) -> Vec<Option<Vector>> {
    let [first, last] = span(path);
    let in_cell = |k: usize| {
        let from = path.at(first + k as f64 * cell)?;
        if signal == Signal::Position {
            return Some(from.translation.vector - path.poses[0].translation.vector);
        }
        let step = realgap_gap::Residual::of_poses(&from, &path.at(first + (k + 2) as f64 * cell)?);
        let (shift, turn) = (step.value.norm(), step.turn.norm());
        // Without both orientations, a turn of one body may show as a shift of the other's marker.
        let turn = 3.0 * LEVER * turn;
        let [a, b] = if both_turn { [shift, turn] } else { [shift + turn, 0.0] };
        Some(Vector::new(a, b, 0.0) / (2.0 * cell))
    };
    (0..=((last - first) / cell) as usize).map(in_cell).collect()
}

/// The lags, in cells, at which the signals agree best while half the shorter one overlaps.
fn candidates(paths: Paths, signal: Signal, cell: f64) -> Vec<isize> {
    let [real, simulated] = [paths.real, paths.simulated]
        .map(|path| sampled(path, signal, cell, paths.have_orientation()));
    let origins =
        paths.real.poses[0].translation.vector - paths.simulated.poses[0].translation.vector;
    let half = (real.len().min(simulated.len()) / 2) as isize;
    let lags = half - simulated.len() as isize..real.len() as isize - half + 1;
    let at_lag = |lag: isize| {
        let both = real[lag.max(0) as usize..].iter().zip(&simulated[(-lag).max(0) as usize..]);
        let every = both.len().div_ceil(PROBES).max(1);
        let both = both.step_by(every).filter_map(|(a, b)| a.zip(*b));
        agreement(both, (signal == Signal::Position).then_some(origins))
    };
    let scores: Vec<f64> = lags.clone().into_par_iter().map(at_lag).collect();
    let floor = scores.iter().fold(MIN_AGREEMENT, |floor, score| floor.max(score - 0.2));
    let is_peak = |&k: &usize| {
        let around = &scores[k.saturating_sub(2)..scores.len().min(k + 3)];
        scores[k] >= floor && around.iter().all(|other| *other <= scores[k])
    };
    let mut peaks: Vec<_> = (0..scores.len()).filter(is_peak).collect();
    peaks.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut peaks: Vec<_> = peaks.iter().map(|&k| lags.start + k as isize).collect();
    // A motion that repeats has many equal peaks, so the one nearest a common start is kept too.
    let nearest = peaks.iter().copied().min_by_key(|lag| lag.abs());
    peaks.truncate(MAX_CANDIDATES);
    peaks.extend(nearest.filter(|lag| !peaks.contains(lag)));
    peaks
}

/// Pearson's correlation of two signals. Given the difference of their origins it is Lin's
/// concordance, which also counts a difference of their means.
fn agreement(both: impl Iterator<Item = (Vector, Vector)>, origins: Option<Vector>) -> f64 {
    let (mut count, mut sums, mut products) = (0.0, [Vector::zeros(); 2], Vector::zeros());
    for (a, b) in both {
        count += 1.0;
        sums = [sums[0] + a, sums[1] + b];
        products += Vector::new(a.dot(&a), b.dot(&b), a.dot(&b));
    }
    if count < 8.0 {
        return 0.0;
    }
    let [a, b] = sums.map(|sum| sum / count);
    let moments = products / count - Vector::new(a.dot(&a), b.dot(&b), a.dot(&b));
    let [first, second] = [moments.x, moments.y].map(|variance| variance + FLAT * FLAT);
    let scale = match origins {
        None => (first * second).sqrt(),
        Some(origins) => (first + second + (origins + a - b).norm_squared()) / 2.0,
    };
    moments.z / scale
}

/// Walks downhill from an offset in ever smaller steps, fitting the frames at each.
fn polish(paths: Paths, cell: f64, fitter: Fitter) -> Option<ClockFit> {
    let (samples, frames) = (paths.some_samples(PROBES), fitter.search(paths)?);
    let at = |offset: f64, frames| {
        let pairs = paths.with_offset(offset).pairs_of(&samples);
        (2 * pairs.len() > samples.len()).then(|| {
            let frames = fitter.refine(frames, &pairs, 2);
            (fitter.misfit(&frames, &pairs), offset, frames)
        })
    };
    let (mut best, mut step) = (at(paths.offset, frames)?, cell);
    for _ in 0..100 {
        let mut tried = [-step, step].into_iter().filter_map(|step| at(best.1 + step, best.2));
        match tried.find(|tried| tried.0 < best.0) {
            Some(better) => best = better,
            None if step * TICKS_A_SECOND < 0.2 => break,
            None => step /= 2.0,
        }
    }
    let offset = (best.1 * TICKS_A_SECOND).round() / TICKS_A_SECOND + 0.0;
    Some(ClockFit { offset, rival: None, misfit: best.0 })
}
