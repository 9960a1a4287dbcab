use realgap::gap::{Progress, checkpoints_csv};
use realgap::model::Result;
use realgap::scenarios::Library;

use super::list::columns;
use crate::cli::Console;
use crate::cli::progress::Bar;

/// Install and check the public recordings
#[derive(clap::Args)]
#[command(
    after_help = "Data sets live in $REALGAP_DATA, or in your data directory.\n\nExample:\n  realgap data fetch collins2019"
)]
pub struct Data {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Say which data sets are installed, checking every file
    #[command(after_help = "Example:\n  realgap data status")]
    Status,
    /// Download a data set, or repair it
    #[command(after_help = "Example:\n  realgap data fetch cube-toss")]
    Fetch {
        /// The data set, or `all`
        name: String,
        /// A folder or base URL to take it from, in place of its authors' repository
        #[arg(long, value_name = "DIR_OR_URL")]
        from: Option<String>,
    },
    /// Print a scenario's checkpoint figures, worked out from its recordings
    #[command(
        after_help = "Example:\n  realgap data checkpoints cube-push > mocap_data/checkpoints/cube-push.csv"
    )]
    Checkpoints {
        /// A built-in name or a scenario file
        scenario: String,
    },
}

impl Data {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        console.print(&match self.action {
            Action::Status => status(library)?,
            Action::Checkpoints { scenario } => {
                checkpoints_csv(&library.scenario(&scenario, None)?, library)?
            }
            Action::Fetch { name, from } => {
                let names =
                    if name == "all" { library.dataset_names().collect() } else { vec![&name[..]] };
                return names
                    .iter()
                    .try_for_each(|name| fetch(library, name, from.as_deref(), console));
            }
        })
    }
}

fn fetch(library: &Library, name: &str, from: Option<&str>, console: &dyn Console) -> Result<()> {
    let (dataset, bar) = (library.dataset(name)?, Bar::of_bytes());
    bar.begin(name, dataset.total_bytes() as usize);
    dataset.fetch(&library.data_dir, from, &|bytes| bar.advance(bytes as usize))?;
    drop(bar);
    let folder = library.data_dir.join(name);
    console.print(&format!("Installed {name} in {}\n{}\n", folder.display(), dataset.credit))
}

fn status(library: &Library) -> Result<String> {
    let mut rows = vec![["DATA SET", "SIZE", "CONTENT", "STATE"].map(String::from)];
    for name in library.dataset_names() {
        let dataset = library.dataset(name)?;
        let status = dataset.status(&library.data_dir);
        let state = match status.installed + status.damaged {
            _ if status.is_complete() => format!("installed, {} files checked", status.installed),
            0 => format!("not installed: realgap data fetch {name}"),
            _ => format!(
                "{} missing, {} damaged: realgap data fetch {name}",
                status.missing, status.damaged
            ),
        };
        rows.push([
            name.into(),
            format!("{:.0} MB", dataset.total_bytes() as f64 / 1e6),
            dataset.title,
            state,
        ]);
    }
    Ok(format!("In {}:\n{}", library.data_dir.display(), columns(&rows)))
}
