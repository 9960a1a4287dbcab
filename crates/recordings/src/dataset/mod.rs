//! Public data sets.

mod fetch;
mod manifest;
mod network;
mod origin;

pub use manifest::{DataFile, Dataset, Status, data_dir};
