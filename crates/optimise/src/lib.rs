//! Optimisers that try many points at once, and the journal that lets killed work resume.

mod cmaes;
mod evolution;
mod journal;
mod least_squares;
mod memo;
mod minimum;
mod quadratic;

pub use cmaes::Cmaes;
pub use evolution::minimise;
pub use journal::Journal;
pub use least_squares::{LeastSquares, descend};
pub use memo::Memo;
pub use minimum::Minimum;
pub use quadratic::Quadratic;
