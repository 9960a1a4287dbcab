//! `realgap._core`: the commands and the batch, as the package in `python/realgap` calls them.

#![cfg(feature = "extension")]

mod batch;
mod command;
mod errors;
mod task;
mod threads;

#[pyo3::pymodule]
mod _core {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::batch::Worlds;
    #[pymodule_export]
    use crate::command::{Report, execute};
    #[pymodule_export]
    use crate::task::Episodes;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const PROTOCOL_SOURCE: &str = realgap::engines::PYTHON_PROTOCOL;

    /// Runs the command as a whole program, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| realgap::cli::main(words))
    }

    /// Whether a path is that of a robot model, and not of a scenario.
    #[pyfunction]
    fn is_model(path: std::path::PathBuf) -> bool {
        realgap::scenarios::is_model(&path)
    }

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        let interpreter: Option<OsString> =
            module.py().import("sys")?.getattr("executable")?.extract()?;
        interpreter
            .into_iter()
            .filter(|own| !own.is_empty())
            .for_each(realgap::engines::use_python);
        Ok(())
    }
}
