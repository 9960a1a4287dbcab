//! A study's logs cut up in another way, for fitting.

use realgap_scenarios::Scoring;

use crate::episode::Episode;
use crate::study::{Study, Truth};

/// An excerpt is about this long, in s, unless its episode is shorter.
const EXCERPT: f64 = 5.0;

impl Study {
    /// Whether it is of logs that have every joint's position, so that a rollout can start anywhere.
    pub fn has_full_logs(&self) -> bool {
        let is_full = |own: &Episode| {
            own.log.as_ref().is_some_and(|log| {
                !log.measured.is_empty() && log.measured.iter().all(|joint| joint[0].is_some())
            })
        };
        self.reference.trials && self.episodes().iter().all(is_full)
    }

    /// With each rollout restarted from the measured state every so many s.
    pub fn in_windows(&self, window: f64) -> Self {
        let mut study = self.clone();
        (study.rules.score, study.rules.window, study.reference.window_s) =
            (Scoring::Windows, window, Some(window));
        study.finished()
    }

    /// The length of all its episodes together, in s.
    pub fn duration(&self) -> f64 {
        self.episodes().iter().map(Episode::duration).sum()
    }

    /// With evenly spread excerpts of its episodes, which together last about so many s.
    pub fn excerpts(&self, seconds: f64) -> Self {
        let parts = |episode: &'_ Episode| {
            let count = (episode.duration() / EXCERPT).round().max(1.0);
            let edge = |part: f64| episode.span[0] + episode.duration() * part / count;
            Vec::from_iter(
                (0..count as usize).map(|part| [edge(part as f64), edge(part as f64 + 1.0)]),
            )
        };
        let spans = Vec::from_iter(
            self.episodes()
                .iter()
                .flat_map(|own| parts(own).into_iter().map(move |span| (own, span))),
        );
        let count =
            ((spans.len() as f64 * seconds / self.duration()).ceil() as usize).min(spans.len());
        let chosen = (0..count).map(|k| spans[(2 * k + 1) * spans.len() / (2 * count)]);
        let episodes = Vec::from_iter(chosen.filter_map(|(episode, span)| episode.within(span)));
        let mut study = self.clone();
        study.rules.start_at_rest &= spans.len() == self.episodes().len();
        (study.reference.runs, study.truth) = (episodes.len(), Truth::Trials(episodes));
        study.finished()
    }
}
