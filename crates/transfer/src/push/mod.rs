//! The task of pushing an object along the floor to a goal pose, with one point of a robot.

mod episodes;
mod features;
mod file;
mod hand;
mod table;
mod task;

pub use episodes::Episodes;
pub use file::TaskFile;
pub use task::Push;
