use std::path::PathBuf;

use realgap::model::{Quantity, Result, require};
use realgap::report::printable;
use realgap::scenarios::Library;
use realgap::studies::{Draft, Drafted};

use super::inspect::Reading;
use crate::cli::Console;
use crate::cli::options::{Mappings, ScoreWord};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Logged {
    Position,
    Velocity,
    #[value(alias = "torque")]
    Effort,
}

/// Write a commented scenario file for your own robot and recordings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap init my-arm --model arm.urdf --recording logs")]
pub struct Init {
    /// The folder for scenario.toml, which must not exist yet
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The robot
    #[arg(long, value_name = "FILE", visible_alias = "urdf")]
    model: PathBuf,
    /// Logs of the joints, or motion capture of one motion; or a folder or glob of them
    #[arg(long, value_name = "FILE", required = true, num_args = 1..)]
    recording: Vec<PathBuf>,
    /// One log of joint commands for all recordings [default: each joint log has its own]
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
    /// Every joint's position gain, in N·m/rad [default: estimated from the logs]
    #[arg(long, value_name = "GAIN")]
    kp: Option<f64>,
    /// Every joint's velocity gain, in N·m·s/rad [default: estimated from the logs]
    #[arg(long, value_name = "GAIN")]
    kd: Option<f64>,
    /// How joint logs are scored [default: as suits their commands]
    #[arg(long)]
    score: Option<ScoreWord>,
    #[command(flatten)]
    mappings: Mappings,
    #[command(flatten)]
    reading: Reading,
}

impl Init {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        let is_a_gain = |gain: &f64| (0.0..=1e9).contains(gain);
        require(
            [self.kp, self.kd].iter().flatten().all(is_a_gain),
            "--kp and --kd take numbers from 0 to 1e9",
        )?;
        let draft = Draft {
            folder: self.folder,
            model: self.model,
            map: self.mappings.joined(),
            gains: [self.kp, self.kd],
            score: self.score.map(Into::into),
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
        console.print(&format!(
            "{notes}\nWrote {path}. Next:\n  realgap run {path}\n  realgap calibrate {path}\n"
        ))
    }
}
