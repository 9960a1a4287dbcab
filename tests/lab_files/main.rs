//! Files as labs have them, through the real binary and against other readers.

#[path = "../common/mod.rs"]
mod common;
mod downloads;
mod references;
mod small_files;
