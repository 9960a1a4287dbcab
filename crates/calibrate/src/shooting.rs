//! Multiple shooting. A rollout that has strayed from its log can lead a fit into a false minimum, so
//! it is first cut into windows that each start from the measured state. It stays so only if it is
//! also too sensitive to its parameters to have slopes.

use std::borrow::Cow;

use realgap_gap::Study;
use realgap_model::{Channel, Quantity, Result, Vector};

use crate::objective::{LOST, Objective, Part};

/// A rollout has strayed if its joints are further than this from the log, in noise scales. That is
/// a quarter of their standard deviation.
const STRAYED: f64 = 125.0;
/// It is too sensitive if the second difference over these steps of all parameters, in deviations,
/// is this large, in noise scales.
const SENSITIVE: (f64, f64) = (0.005, 25.0);
/// A window has at least this many samples.
const MIN_SAMPLES: f64 = 20.0;
/// Each window that is tried is this many times shorter than the last.
const SHORTENING: f64 = 3.0;

fn can_restart(part: &Part) -> bool {
    part.study.has_full_logs() && !part.study.reference.by_torque
}

/// Whether the RMS of some differences of the joints' positions is above a limit in any episode.
fn exceeds(objective: &Objective, differences: &[Vector], limit: f64) -> bool {
    objective.parts.iter().filter(|part| can_restart(part)).any(|part| {
        let mut sums = vec![[0.0; 2]; part.study.episodes().len()];
        for (term, difference) in
            objective.terms[part.terms.clone()].iter().zip(&differences[part.terms.clone()])
        {
            if let Channel::Joint(_, Quantity::Position) = part.study.channels[term.channel].channel
            {
                sums[term.episode][0] += difference.norm_squared();
                sums[term.episode][1] += 1.0;
            }
        }
        sums.iter().any(|[squares, count]| *squares > count * limit * limit)
    })
}

/// Whether the rollouts at a point need shorter windows. Those of a fitted model do only if they are
/// sensitive too, since its error is otherwise one that the fit should see.
fn is_out_of_reach(objective: &Objective, point: &[f64], is_fitted: bool) -> Result<bool> {
    let nudged = |steps: f64| {
        let moved = objective.axes.iter().zip(point).map(|(axis, &x)| {
            let [down, up] = axis.around(x, 2.0 * SENSITIVE.0);
            x + 0.5 * steps * (if up - x >= x - down { up } else { down } - x)
        });
        objective.values(&Vec::from_iter(moved))
    };
    let all =
        objective.differences(&[0.0, 1.0, 2.0].map(nudged)[..if is_fitted { 3 } else { 1 }])?;
    let bend = |term: usize| all[0][term] - 2.0 * all[1][term] + all[2][term];
    Ok(exceeds(objective, &all[0], STRAYED)
        && (!is_fitted
            || all[0].iter().any(|own| own.x == LOST)
            || exceeds(objective, &Vec::from_iter((0..all[0].len()).map(bend)), SENSITIVE.1)))
}

/// `whole` with the longest windows that suit the rollouts at a point, and the length of those in s.
/// That is `None` if they need no more restarts than they have.
pub fn in_reach<'a>(
    whole: &Objective<'a>,
    point: &[f64],
    is_fitted: bool,
) -> Result<(Objective<'a>, Option<f64>)> {
    let (mut objective, mut window) = (whole.clone(), None);
    let studies = || whole.parts.iter().filter(|part| can_restart(part)).map(|part| &part.study);
    let longest = |study: &Cow<Study>| {
        study.reference.window_s.unwrap_or_else(|| {
            study.episodes().iter().map(|own| own.duration()).fold(0.0, f64::max)
        })
    };
    let mut next = studies().map(longest).fold(0.0, f64::max) / SHORTENING;
    let shortest = studies()
        .map(|study| MIN_SAMPLES / study.reference.rate_hz)
        .fold(f64::MIN_POSITIVE, f64::max);
    while next >= shortest && is_out_of_reach(&objective, point, is_fitted)? {
        (objective, window) = (whole.in_windows(next), Some(next));
        next /= SHORTENING;
    }
    Ok((objective, window))
}

impl<'a> Objective<'a> {
    /// With every rollout that can be restarted from its log restarted every so many s.
    pub fn in_windows(&self, window: f64) -> Self {
        let is_longer = |part: &Part| {
            can_restart(part) && part.study.reference.window_s.is_none_or(|own| own > window)
        };
        let cut = |part: &Part<'a>| {
            if is_longer(part) {
                Cow::Owned(part.study.in_windows(window))
            } else {
                part.study.clone()
            }
        };
        self.with_studies(self.parts.iter().map(cut))
    }
}
