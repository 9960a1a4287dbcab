use std::path::PathBuf;

use realgap::gap::{ParamsSource, require_engine_of};
use realgap::model::Result;
use realgap::scenarios::Library;
use realgap::studies::{Cells, Shard, SweepPlan, Variation, sweep};

use crate::cli::Console;
use crate::cli::options::{Runs, Setup};

/// Try many parameter values, and weigh their error against their cost
#[derive(clap::Args)]
#[command(
    after_help = "Without -e it runs pgs. A killed sweep resumes when the same command is given again.\n\nExample:\n  realgap sweep slide -e pgs -e convex --vary dt=0.0002:0.005:6:log --vary friction=0.2,0.4"
)]
pub struct Sweep {
    /// Built-in names or scenario files
    #[arg(value_name = "SCENARIO", required = true)]
    scenarios: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// Values to try: NAME=a,b,c or NAME=LOW:HIGH[:COUNT][:log]
    #[arg(long, value_name = "NAME=VALUES", required_unless_present = "draws")]
    vary: Vec<Variation>,
    /// Try each combination in this many worlds, drawn from the ranges of the fit in --params
    #[arg(long, value_name = "N", requires = "params", value_parser = clap::value_parser!(u32).range(2..=100_000))]
    draws: Option<u32>,
    /// Draw this many random combinations in place of the whole grid
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Do only the I-th of N shares, counted from 1; `realgap report` merges them
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Which recorded runs to score against [default: held-out if any row is fitted, else all]
    #[arg(long)]
    runs: Option<Runs>,
    /// The folder for the report
    #[arg(long, default_value = "reports/sweep", value_name = "DIR")]
    out: PathBuf,
}

impl Sweep {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        let (seed, runs) = (self.setup.seed, self.runs);
        let checked =
            self.setup.check(&self.scenarios, &["pgs"], ParamsSource::Nominal, library)?;
        checked.refuse_published()?;
        for variation in &self.vary {
            require_engine_of(&variation.name, &checked.chosen.registry)?;
        }
        let is_open = |name: &str| {
            !checked.set.contains_key(name) && self.vary.iter().all(|own| own.name != name)
        };
        let ranges = self.draws.map(|_| checked.chosen.ranges(is_open)).transpose()?;
        let mut cells = Cells::new(self.vary, self.samples, seed, &checked.chosen.registry)?;
        let mut files = Vec::new();
        if let Some((ranges, draws)) = ranges.zip(self.draws) {
            cells = cells.with_draws(ranges, draws as usize, seed)?;
            files.push(realgap::report::draws_sheet(
                (1..=draws as usize).map(|draw| cells.drawn(draw)),
            )?);
        }
        realgap::report::check_writable(&self.out, &["summary.csv"])?;
        let studies = checked.studies(library, runs, seed)?;
        let lines = checked.lines(&studies)?;
        let plan = SweepPlan { lines, cells, fixed: checked.set.clone(), shard: self.shard, seed };
        let (mut results, journal) = sweep(&plan, &self.out, &*console.progress())?;
        checked.chosen.annotate(&mut results, &checked.scenarios);
        results.diagnoses.clear();
        console.publish(&results, &files, &self.out)?;
        journal.finish();
        Ok(())
    }
}
