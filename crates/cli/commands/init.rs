use std::path::PathBuf;

use realgap::gap::{Draft, Drafted};
use realgap::mocap::Quantity;
use realgap::model::Result;
use realgap::report::printable;
use realgap::scenarios::Library;

use super::inspect::Reading;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Logged {
    Position,
    Velocity,
    #[value(alias = "torque")]
    Effort,
}

/// Write a commented scenario file for your own robot and recordings
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  realgap init my-arm --urdf arm.urdf --recording takes --commands log.csv"
)]
pub struct Init {
    /// The folder for scenario.toml, which must not exist yet
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The robot
    #[arg(long, value_name = "FILE")]
    urdf: PathBuf,
    /// One or more recordings of the same motion, or a folder or glob of them
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    recording: Vec<PathBuf>,
    /// The log of joint commands [default: the robot holds still]
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    /// What the log holds [default: by its headings, or position]
    #[arg(long, requires = "commands")]
    quantity: Option<Logged>,
    /// The recorded body to score [default: the one that follows the robot best]
    #[arg(long, value_name = "NAME")]
    body: Option<String>,
    /// The link that it is on [default: the one that it follows best]
    #[arg(long, value_name = "NAME")]
    link: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Init {
    pub fn execute(self, library: &Library) -> Result<()> {
        let draft = Draft {
            folder: self.folder,
            urdf: self.urdf,
            recordings: self.recording,
            read: self.reading.into(),
            commands: self.commands,
            quantity: self.quantity.map(|word| Quantity::ALL[word as usize]),
            body: self.body,
            link: self.link,
        };
        let Drafted { path, notes } = draft.write(library)?;
        let notes: String = notes.iter().map(|note| printable(note) + "\n").collect();
        let path = path.to_string_lossy();
        let path = shlex::try_quote(&path).unwrap_or_default();
        super::print(&format!(
            "{notes}\nWrote {path}. Next:\n  realgap run {path}\n  realgap calibrate {path}\n"
        ))
    }
}
