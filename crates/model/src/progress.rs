//! How long work tells its caller how far it has come.

/// Told how much work there is, and of each piece as it ends.
pub trait Progress: Sync {
    /// A stage with this many pieces begins.
    fn begin(&self, _stage: &str, _pieces: usize) {}
    /// This many more are done.
    fn advance(&self, _pieces: usize) {}
}

/// Shows nothing.
impl Progress for () {}
