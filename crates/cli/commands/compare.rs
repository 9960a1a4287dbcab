use std::path::PathBuf;

use realgap::model::Result;
use realgap::recordings::{Euler, Format, LengthUnit, ReadOptions, UpAxis};
use realgap::report::check_writable;
use realgap::studies::{Comparison, Estimate, PoseFile};

use super::inspect::Reading;
use crate::cli::Console;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Unknown {
    /// The offset between the clocks
    Clock,
    /// Where the simulated world is in the real one
    World,
    /// Where the real marker sits on the simulated body
    Marker,
    /// All three
    All,
}

/// The flags that apply to one of the two files, and override those for both.
macro_rules! one_file {
    ($name:ident, $side:literal, $heading:literal) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = $heading)]
        struct $name {
            /// As --body
            #[arg(id = concat!($side, "-body"), long = concat!($side, "-body"), value_name = "NAME")]
            body: Option<String>,
            /// As --format
            #[arg(id = concat!($side, "-format"), long = concat!($side, "-format"), value_name = "FORMAT")]
            format: Option<Format>,
            /// As --units
            #[arg(id = concat!($side, "-units"), long = concat!($side, "-units"), value_name = "UNIT")]
            units: Option<LengthUnit>,
            /// As --up
            #[arg(id = concat!($side, "-up"), long = concat!($side, "-up"), value_name = "AXIS", allow_hyphen_values = true)]
            up: Option<UpAxis>,
            /// As --rate
            #[arg(id = concat!($side, "-rate"), long = concat!($side, "-rate"), value_name = "HZ")]
            rate: Option<f64>,
            /// As --columns
            #[arg(id = concat!($side, "-columns"), long = concat!($side, "-columns"), value_name = "NAMES", value_delimiter = ',')]
            columns: Option<Vec<String>>,
            /// As --euler
            #[arg(id = concat!($side, "-euler"), long = concat!($side, "-euler"), value_name = "CONVENTION")]
            euler: Option<Euler>,
        }

        impl $name {
            fn over(self, both: PoseFile) -> PoseFile {
                let read = ReadOptions {
                    format: self.format.or(both.read.format),
                    units: self.units.or(both.read.units),
                    up: self.up.or(both.read.up),
                    rate: self.rate.or(both.read.rate),
                    columns: self.columns.or(both.read.columns),
                    euler: self.euler.or(both.read.euler),
                    angles: both.read.angles,
                    topics: both.read.topics,
                    rigid_bodies: both.read.rigid_bodies,
                };
                PoseFile { path: both.path, body: self.body.or(both.body), read }
            }
        }
    };
}

one_file!(RealFlags, "real", "The real file alone");
one_file!(SimFlags, "sim", "The simulated file alone");

/// Score one trajectory file against another, from any simulator or tracker
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  realgap compare take.csv sim.tum --body tool --real-up y --estimate all"
)]
pub struct Compare {
    /// The reference; errors are taken at its samples
    real_file: PathBuf,
    /// The trajectory to judge
    sim_file: PathBuf,
    /// Also score with these estimated; separate several by commas
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    estimate: Vec<Unknown>,
    /// The real clock less the simulated one
    #[arg(long, default_value_t = 0.0, value_name = "SECONDS", allow_negative_numbers = true)]
    offset: f64,
    /// The body, in files that have several
    #[arg(long, value_name = "NAME")]
    body: Option<String>,
    /// The folder for the report
    #[arg(long, default_value = "reports/compare", value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    both: Reading,
    #[command(flatten)]
    real: RealFlags,
    #[command(flatten)]
    sim: SimFlags,
}

impl Compare {
    pub fn execute(self, console: &dyn Console) -> Result<()> {
        check_writable(&self.out, &["summary.csv"])?;
        let read = ReadOptions::from(self.both);
        let file = |path| PoseFile { path, body: self.body.clone(), read: read.clone() };
        let [clock, world, marker] = [Unknown::Clock, Unknown::World, Unknown::Marker]
            .map(|one| self.estimate.contains(&one) || self.estimate.contains(&Unknown::All));
        let comparison = Comparison {
            real: self.real.over(file(self.real_file)),
            simulated: self.sim.over(file(self.sim_file)),
            offset: self.offset,
            estimate: Estimate { clock, world, marker },
        };
        console.publish(&comparison.run()?, &[], &self.out)
    }
}
