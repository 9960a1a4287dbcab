//! The stretches of an episode that are each simulated in one go.

use realgap_scenarios::{ReferenceFile, Scoring};

use crate::episode::Episode;

/// Torques are worked out for so many samples at a time, so that threads can share an episode.
const TORQUE_SAMPLES: usize = 1024;

/// A stretch of an episode. The sample at its start belongs to the one before, if there is one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub episode: usize,
    /// In s on the episode's clock.
    pub span: [f64; 2],
    pub is_first: bool,
}

/// Each episode whole, or cut into windows. A window ends at the first sample from which the next
/// can start, once it is as long as the rules ask.
pub(crate) fn segments(episodes: &[Episode], rules: &ReferenceFile) -> Vec<Segment> {
    let mut segments = Vec::new();
    for (index, episode) in episodes.iter().enumerate() {
        let (leading, mut start) = (&episode.channels[0], episode.span[0]);
        loop {
            let passed = leading.samples_until(start);
            let next = match rules.score {
                Scoring::OpenLoop => leading.len(),
                Scoring::Windows => {
                    leading.samples_until(start + rules.window * (1.0 - 1e-6)).max(passed)
                }
                Scoring::Torque => passed + TORQUE_SAMPLES,
            };
            let restart = (next..leading.len()).find(|&sample| episode.can_start_at(sample));
            let end = restart.map_or(episode.span[1], |sample| leading.time(sample));
            segments.push(Segment {
                episode: index,
                span: [start, end],
                is_first: start == episode.span[0],
            });
            if restart.is_none() {
                break;
            }
            start = end;
        }
    }
    segments
}
