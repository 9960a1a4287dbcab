//! One recorded run: its commands, its own parameter values and its measured channels.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use realgap_model::{Values, Vector};
use realgap_rollout::CommandLog;

use crate::logged::LoggedJoints;
use crate::measured::Measured;

/// What an episode has of a tracked body besides its poses.
#[derive(Clone, Default)]
pub(crate) struct TrackFacts {
    pub has_orientation: bool,
    /// The recorded samples that were not used, by reason.
    pub left_out: BTreeMap<String, usize>,
    /// Its linear and angular velocity in each row, if the file gives them.
    pub velocities: Arc<Vec<Option<[Vector; 2]>>>,
}

/// What sets an episode's world apart from the others'.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Condition {
    pub values: Values,
    /// The name of the frame that it was recorded in, if it is not the scenario's.
    pub frame: Option<String>,
}

/// One run, or a part of one. Its clock is that of its commands; for repeats, that of their grid.
#[derive(Clone, Default)]
pub struct Episode {
    /// Its name in results.
    pub name: String,
    /// The times of its first and last sample, in s.
    pub span: [f64; 2],
    /// One for each channel of its study.
    pub channels: Vec<Measured>,
    pub(crate) path: PathBuf,
    pub(crate) checksum: String,
    /// Whether it is a part of its file.
    pub(crate) is_part: bool,
    pub(crate) held_out: bool,
    pub(crate) rate_hz: f64,
    pub(crate) tracks: Vec<TrackFacts>,
    pub(crate) log: Option<Arc<LoggedJoints>>,
    pub(crate) condition: Condition,
    /// The furthest that each tracked body gets from its first sample, in m.
    pub(crate) reach: Vec<f64>,
}

impl Episode {
    /// One that is no recording, but a formula's or a mean's poses of the tracked bodies.
    pub(crate) fn of_tracks(channels: Vec<Measured>) -> Self {
        let span = channels
            .first()
            .filter(|own| !own.is_empty())
            .map(|own| [own.time(0), own.time(own.len() - 1)]);
        let reach = channels.iter().map(Measured::reach).collect();
        Self { span: span.unwrap_or_default(), reach, channels, ..Self::default() }
    }

    /// What a fit records of it: the start of its file's SHA-256, and for a part its span.
    pub fn id(&self) -> String {
        let ([from, until], file) = (self.span, &self.checksum[..16]);
        if self.is_part { format!("{file} {from:.6} {until:.6}") } else { file.into() }
    }

    /// Its own commands.
    pub(crate) fn commands(&self) -> Option<&CommandLog> {
        self.log.as_ref()?.commands.as_ref()
    }

    /// How long it lasts, in s.
    pub fn duration(&self) -> f64 {
        self.span[1] - self.span[0]
    }

    /// Whether a simulation can start at a sample of its first channel. Every tracked body must be
    /// seen in that one and in the next.
    pub(crate) fn can_start_at(&self, sample: usize) -> bool {
        let is_seen = |own: &Measured| own.get(sample).is_some() && own.get(sample + 1).is_some();
        sample + 1 < self.channels[0].len()
            && self.channels[..self.tracks.len()].iter().all(is_seen)
    }

    /// Its part within `span`, from the first sample at which it can start. `None` if there is none.
    pub(crate) fn within(&self, span: [f64; 2]) -> Option<Self> {
        let cut = |span| Vec::from_iter(self.channels.iter().map(|own| own.within(span)));
        let mut part = Self { channels: cut(span), ..self.clone() };
        let leading = &part.channels[0];
        let first = (0..leading.len()).find(|&sample| part.can_start_at(sample))?;
        part.span = [leading.time(first), leading.time(leading.len() - 1)];
        part.channels = cut(part.span);
        part.reach = part.channels[..self.tracks.len()].iter().map(Measured::reach).collect();
        Some(part)
    }
}

/// Whether two of [`Episode::id`] have samples in common.
pub(crate) fn ids_overlap(a: &str, b: &str) -> bool {
    let [(file, from, until), (other, other_from, other_until)] = [a, b].map(|id| {
        let mut words = id.split(' ');
        let file = words.next();
        let mut time =
            |whole: f64| words.next().and_then(|word| word.parse().ok()).unwrap_or(whole);
        (file, time(f64::NEG_INFINITY), time(f64::INFINITY))
    });
    file == other && from < other_until && other_from < until
}
