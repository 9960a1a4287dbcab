use std::path::PathBuf;

use realgap::model::Result;
use realgap::results::Results;

use crate::cli::Console;

/// Merge saved results, such as the shards of a sweep, and draw their report again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap report shards/* --out merged")]
pub struct Report {
    /// Folders that hold a results.json
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the report
    #[arg(long, default_value = "reports/report", value_name = "DIR")]
    out: PathBuf,
}

impl Report {
    pub fn execute(self, console: &dyn Console) -> Result<()> {
        let mut merged = Results::load(&self.folders[0])?;
        for folder in &self.folders[1..] {
            merged
                .merge(Results::load(folder)?)
                .map_err(|error| error.within(format!("cannot merge {}", folder.display())))?;
        }
        console.publish(&merged, &[], &self.out)
    }
}
