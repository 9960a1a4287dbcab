//! What a search found.

/// The best point that a search tried.
#[derive(Clone, Debug)]
pub struct Minimum {
    /// Its search coordinates.
    pub point: Vec<f64>,
    /// Its loss.
    pub loss: f64,
    /// How many points the search tried.
    pub evaluations: usize,
    /// Whether it had stopped gaining when it ended.
    pub converged: bool,
}
