//! One file for each command.

pub mod bench;
pub mod calibrate;
pub mod compare;
pub mod conform;
pub mod data;
pub mod excite;
pub mod init;
pub mod inspect;
pub mod list;
pub mod report;
pub mod run;
pub mod sweep;
pub mod transfer;

use std::io::{ErrorKind, Write};
use std::path::Path;

use realgap::model::{Error, Result};
use realgap::results::Results;

/// Writes to standard output. A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failure(cause.to_string()))
        }
        _ => Ok(()),
    }
}

/// Writes the report with these further files, and prints its tables.
fn publish(results: &Results, files: &[(String, Vec<u8>)], out: &Path) -> Result<()> {
    let remarks = realgap::report::write(results, files, out)?;
    let remarks: String = remarks.iter().map(|remark| format!("{remark}\n")).collect();
    let (tables, page) = (realgap::report::terminal(results), out.join("report.html"));
    print(&format!("{}\n\n{remarks}Report: {}\n", tables.trim_end(), page.display()))
}
