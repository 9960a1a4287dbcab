//! Runs a command of the command line within Python, and keeps its report.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use realgap::cli::Console;
use realgap::model::{Error, Interrupt, Progress, Result};
use realgap::results::Results;

use crate::errors::exception;
use crate::threads::{guarded, pool, watched};

type File = (String, Vec<u8>);

/// The present stage, and how many of its pieces are done of how many.
#[derive(Clone, Default)]
struct Stage(Arc<Mutex<(String, usize, usize)>>);

impl Progress for Stage {
    fn begin(&self, stage: &str, pieces: usize) {
        Interrupt::check();
        *self.0.lock().expect("an unpoisoned stage") = (stage.into(), 0, pieces);
    }

    fn advance(&self, pieces: usize) {
        Interrupt::check();
        self.0.lock().expect("an unpoisoned stage").1 += pieces;
    }
}

/// What a command found.
#[pyclass(frozen, module = "realgap._core")]
pub struct Report {
    results: Results,
    files: Vec<File>,
}

struct Captured {
    stage: Stage,
    /// Whether a report is also written to its folder.
    saves: bool,
    output: Mutex<(String, Option<Report>)>,
}

impl Console for Captured {
    fn progress(&self) -> Box<dyn Progress> {
        Box::new(self.stage.clone())
    }

    fn print(&self, text: &str) -> Result<()> {
        self.output.lock().expect("an unpoisoned output").0 += text;
        Ok(())
    }

    fn publish(&self, results: &Results, files: &[File], out: &Path) -> Result<()> {
        Interrupt::check();
        if self.saves {
            let remarks = realgap::report::write(results, files, out)?;
            remarks.iter().try_for_each(|remark| self.print(&format!("{remark}\n")))?;
        }
        let report = Report { results: results.clone(), files: files.into() };
        self.output.lock().expect("an unpoisoned output").1 = Some(report);
        Ok(())
    }
}

/// Gives what the command printed, and any report. `progress` is told of each change.
#[pyfunction]
pub fn execute(
    py: Python,
    words: Vec<OsString>,
    threads: Option<usize>,
    saves: bool,
    progress: Bound<PyAny>,
) -> PyResult<(String, Option<Report>)> {
    let (interrupt, stage, mut told) = (Interrupt::default(), Stage::default(), Default::default());
    let console = Captured { stage: stage.clone(), saves, output: Mutex::default() };
    let work = move || {
        realgap::cli::execute(&words, &console)?;
        Ok(console.output.into_inner().expect("an unpoisoned output"))
    };
    watched(py, (&*pool(threads, &interrupt)?, &interrupt), work, || {
        let now = stage.0.lock().expect("an unpoisoned stage").clone();
        if now != told {
            progress.call1((&now.0, now.1, now.2.max(now.1)))?;
            told = now;
        }
        Ok(())
    })
}

impl Report {
    fn detached<R: Send>(py: Python, work: impl FnOnce() -> Result<R> + Send) -> PyResult<R> {
        py.detach(|| guarded(work)).map_err(exception)
    }
}

#[pymethods]
impl Report {
    fn text(&self, py: Python) -> PyResult<String> {
        Self::detached(py, || Ok(realgap::report::terminal(&self.results)))
    }

    fn page(&self, py: Python) -> PyResult<String> {
        Self::detached(py, || realgap::report::page(&self.results))
    }

    fn json(&self, py: Python) -> PyResult<String> {
        let text = || serde_json::to_string(&self.results);
        Self::detached(py, || text().map_err(|cause| Error::Failure(cause.to_string())))
    }

    /// Its CSV files and all further files, by their paths in its folder.
    fn files(&self, py: Python) -> PyResult<Vec<File>> {
        Self::detached(py, || {
            Ok([realgap::report::sheets(&self.results)?, self.files.clone()].concat())
        })
    }

    /// Gives a sentence on any earlier files that are kept.
    fn save(&self, py: Python, out: PathBuf) -> PyResult<Vec<String>> {
        Self::detached(py, || realgap::report::write(&self.results, &self.files, &out))
    }
}
