use std::path::PathBuf;

use realgap::engines::Catalogue;
use realgap::gap::{Chosen, ParamsSource, Study};
use realgap::model::{Result, Values, overridden};
use realgap::scenarios::Library;
use realgap::studies::bench;

use crate::cli::Console;
use crate::cli::options::Setup;

const SCENARIOS: [&str; 3] = [PUSH, "cube-toss", "grasp"];
/// With nominal values the arm only grazes its cube, so every engine gets the fit of this one.
const PUSH: &str = "cube-push";
const PUSH_FITTED_BY: &str = "pgs";

/// Time the engines side by side on the same scenes
#[derive(clap::Args)]
#[command(
    after_help = "Without -e it times every engine that is installed. Errors are against held-out runs.\n\nExample:\n  realgap bench --out reports/bench"
)]
pub struct Bench {
    /// Built-in names, scenario files or models [default: cube-push as calibrated, cube-toss and grasp]
    #[arg(value_name = "SCENARIO")]
    scenarios: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// The folder for the report
    #[arg(long, default_value = "reports/bench", value_name = "DIR")]
    out: PathBuf,
}

impl Bench {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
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
        let mut lines = checked.lines(&studies)?;
        if self.scenarios.is_empty() && !self.setup.names_params() {
            let engines = [catalogue.get(PUSH_FITTED_BY)?];
            let (source, scenarios) = (ParamsSource::Calibrated, &checked.scenarios);
            let fits = Chosen::new(source, Values::new(), scenarios, &engines, library)?;
            for (study, own) in lines.iter_mut().filter(|line| line.0.scenario.name == PUSH) {
                own.values =
                    overridden(&fits.candidates(study, &engines[0])?[0].values, &own.values);
            }
        }
        let mut results = bench(&lines, &*console.progress())?;
        results.bench.iter_mut().for_each(|bench| bench.notes.append(&mut notes));
        console.publish(&results, &[], &self.out)
    }
}
