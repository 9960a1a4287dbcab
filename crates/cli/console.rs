//! Where a command's output goes.

use std::io::{ErrorKind, Write};
use std::path::Path;

use realgap::model::{Error, Progress, Result};
use realgap::results::Results;

use super::progress::Bar;

/// Takes all that a command shows or reports.
pub trait Console {
    /// What is told how far one piece of work has come.
    fn progress(&self) -> Box<dyn Progress>;

    /// Shows text.
    fn print(&self, text: &str) -> Result<()>;

    /// Takes a report for the folder `out`, with further files by their paths within it.
    fn publish(&self, results: &Results, files: &[(String, Vec<u8>)], out: &Path) -> Result<()>;
}

/// Standard output, a bar on standard error, and reports on disk.
pub struct Terminal;

impl Console for Terminal {
    fn progress(&self) -> Box<dyn Progress> {
        Box::new(Bar::new())
    }

    /// A reader that has gone, as `head` does, is no error.
    fn print(&self, text: &str) -> Result<()> {
        let mut output = std::io::stdout();
        match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::Failure(cause.to_string()))
            }
            _ => Ok(()),
        }
    }

    fn publish(&self, results: &Results, files: &[(String, Vec<u8>)], out: &Path) -> Result<()> {
        let remarks = realgap::report::write(results, files, out)?;
        let remarks: String = remarks.iter().map(|remark| format!("{remark}\n")).collect();
        let (tables, page) = (realgap::report::terminal(results), out.join("report.html"));
        self.print(&format!("{}\n\n{remarks}Report: {}\n", tables.trim_end(), page.display()))
    }
}
