use std::path::PathBuf;

use realgap::engines::Catalogue;
use realgap::gap::ParamsSource;
use realgap::gap::Study;
use realgap::model::Result;
use realgap::scenarios::Library;
use realgap::studies::bench;

use crate::options::Setup;
use crate::progress::Bar;

const SCENARIOS: [&str; 2] = ["cube-push", "cube-toss"];

/// Time the engines side by side on the same scenes
#[derive(clap::Args)]
#[command(
    after_help = "Without -e it times every engine that is installed. Errors are against held-out runs.\n\nExample:\n  realgap bench --out reports/bench"
)]
pub struct Bench {
    /// Built-in names or scenario files [default: cube-push, and cube-toss if it is installed]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// The folder for the report
    #[arg(long, default_value = "reports/bench", value_name = "DIR")]
    out: PathBuf,
}

impl Bench {
    pub fn execute(self, library: &Library) -> Result<()> {
        let (catalogue, mut notes) = (Catalogue::default(), Vec::new());
        let mut left_out = |cause| notes.push(format!("Left out: {cause}"));
        let installed =
            catalogue.iter().filter(|engine| engine.version().map_err(&mut left_out).is_ok());
        let installed: Vec<_> = installed.map(|engine| engine.name()).collect();
        let names = if self.scenarios.is_empty() {
            SCENARIOS.map(String::from).into()
        } else {
            self.scenarios.clone()
        };
        let checked = self.setup.check(&names, &installed, ParamsSource::Nominal, library)?;
        checked.refuse_published()?;
        realgap::report::check_writable(&self.out, &[])?;
        let mut studies = Vec::new();
        for scenario in &checked.scenarios {
            match Study::load_held_out(scenario, library, checked.align, self.setup.seed) {
                Err(cause) if self.scenarios.is_empty() => left_out(cause),
                study => studies.push(study?),
            }
        }
        let mut results = bench(&checked.lines(&studies)?, &Bar::new())?;
        results.bench.iter_mut().for_each(|bench| bench.notes.append(&mut notes));
        super::publish(&results, &[], &self.out)
    }
}
