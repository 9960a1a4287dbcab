//! Finds the link that a recorded body rides on, and how their clocks and frames relate.

use rayon::prelude::*;
use realgap_model::Trajectory;
use realgap_recordings::TrackedBody;

use crate::compare::doubt::{POOR_MATCH, unexplained};
use crate::compare::frames::{Fitter, FrameFit};
use crate::compare::pairs::{Paths, reach, span};
use crate::compare::{Estimate, clock};

/// A body that stays within this distance of its start, in m, is at rest.
pub const STILL: f64 = 0.003;
/// A recording of under half the commands could match some part of them by chance. So a link
/// explains it only if it leaves less than this share of its motion unexplained.
const WORST_PARTIAL_MATCH: f64 = 0.02;

/// A recorded body with the link that it follows.
pub struct Match<'a> {
    pub body: &'a TrackedBody,
    pub link: &'a str,
    pub path: &'a Trajectory,
    pub fit: FrameFit,
    /// The misfit, as a share of the worst that counts as a match.
    badness: f64,
}

impl Match<'_> {
    /// The real clock less the simulated one, in s, for another recording of this body.
    pub fn offset_of(&self, real: &Trajectory) -> Option<f64> {
        clock::estimate(Paths { real, simulated: self.path, offset: 0.0 }, Estimate::ALL)
            .map(|fit| fit.offset)
    }
}

/// Whether a body's name in a recording, such as `arm:tool` or `base>tool`, is a link's.
pub fn is_named_after(body: &str, link: &str) -> bool {
    body.rsplit([':', '>']).next().is_some_and(|name| name.eq_ignore_ascii_case(link))
}

/// The body and link that agree best, unless none do.
pub fn best_match<'a>(
    bodies: &[&'a TrackedBody],
    links: &'a [(String, Trajectory)],
) -> Option<Match<'a>> {
    let moving = bodies.par_iter().filter(|body| reach(&body.trajectory) > STILL);
    let matches: Vec<_> = moving.filter_map(|body| best_link(body, links)).collect();
    let matches = matches.into_iter().filter(|found| found.badness < 1.0);
    matches.min_by(|a, b| a.badness.total_cmp(&b.badness))
}

fn best_link<'a>(body: &'a TrackedBody, links: &'a [(String, Trajectory)]) -> Option<Match<'a>> {
    let of_link = |(link, path): &'a (String, Trajectory)| {
        let paths = Paths { real: &body.trajectory, simulated: path, offset: 0.0 };
        let paths = paths.with_offset(clock::estimate(paths, Estimate::ALL)?.offset);
        let fitter = Fitter::new(paths, true, true);
        let fit = fitter.fit(paths)?;
        let (times, overlap) = (&paths.real.times, paths.overlap());
        let is_partial = 2.0 * (times[overlap.end - 1] - times[overlap.start]) < span(path)[1];
        let worst = if is_partial { WORST_PARTIAL_MATCH } else { POOR_MATCH };
        Some(Match {
            body,
            link,
            path,
            badness: unexplained(paths, &fit.frames, true) / worst,
            fit,
        })
    };
    let mut matches: Vec<_> = links.par_iter().filter_map(of_link).collect();
    let least = matches.iter().map(|found| found.fit.misfit).fold(f64::INFINITY, f64::min);
    matches.retain(|found| found.fit.misfit <= 1.05 * least + 1e-5);
    // Links that move as one fit equally well: take the body's namesake, or else the nearest.
    matches.into_iter().min_by_key(|found| {
        let distance_mm = found.fit.frames.marker.translation.vector.norm() * 1e3;
        (!is_named_after(&body.name, found.link), distance_mm as u64)
    })
}

/// How long a path stays at rest from its start, in s.
pub fn time_at_rest(path: &Trajectory) -> f64 {
    let start = path.poses[0].translation.vector;
    let resting = path.samples().take_while(|(_, p)| (p.translation.vector - start).norm() < STILL);
    resting.last().map_or(0.0, |(time, _)| time - span(path)[0])
}
