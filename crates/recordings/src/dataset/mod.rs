//! Public data sets.

mod fetch;
mod manifest;
mod origin;

pub use manifest::{DataFile, Dataset, Status, data_dir};
