//! How much an effect must gain to count.

use realgap_results::student_t;

use crate::effects::Effect;
use crate::folds::Validation;

/// An effect of each rank is added if it removes this share of the loss. It stays if its gain is also
/// this share of the half-width of its 95% interval. Higher ranks are likelier to help by chance. The
/// lowest are so common that they get the benefit of the doubt.
const MIN_GAINS: [(f64, f64); 3] = [(0.02, -0.35), (0.03, 0.8), (0.05, 1.0)];
/// A gain of this many times one fold's share of the loss is enough, however uncertain. An effect that
/// acts only now and then, such as a limit, gains much in a few folds and nothing in the rest.
const AMPLE_FOLDS: f64 = 1.5;
/// It must also remove this many noise scales. That is so little that a true effect can still come
/// in beside one that imitates it.
const MIN_LOSS: f64 = 0.002;
/// To stay, it must change the channels by this many noise scales.
pub const MIN_CHANGE: f64 = 0.2;

impl Effect {
    /// The least share of a loss that it must remove.
    pub(super) fn min_gain(&self, loss: f64) -> f64 {
        MIN_GAINS[self.rank - 1].0.max(MIN_LOSS / loss)
    }

    /// Its gain, as a multiple of the least that is both large and certain enough.
    pub(super) fn merit(&self, with: &Validation, without: &Validation) -> f64 {
        let [gain, error] = with.gain_over(without);
        let doubt = MIN_GAINS[self.rank - 1].1 * student_t(with.folds().max(2) - 1) * error;
        let doubt = doubt.min(AMPLE_FOLDS / with.folds() as f64);
        (gain - doubt.min(0.0)) / self.min_gain(without.loss()).max(doubt)
    }
}
