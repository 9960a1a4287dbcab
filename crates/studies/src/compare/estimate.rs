//! What may be estimated in laying one path on another.

/// What is estimated before the errors are taken a second time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The offset between the two clocks.
    pub clock: bool,
    /// Where the simulated world is in the real one.
    pub world: bool,
    /// Where the real marker sits on the simulated body.
    pub marker: bool,
}

impl Estimate {
    /// All three.
    pub const ALL: Self = Self { clock: true, world: true, marker: true };
}
