use realgap::gap::{Candidate, Entrant, Selection, Study, run};
use realgap::model::{Error, Result, Values};
use realgap::scenarios::Library;
use realgap::studies::Verdict;

use super::list::columns;
use crate::cli::Console;
use crate::cli::options::Workers;

/// Check an engine, such as a simulator of your own, against the closed-form scenarios
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap conform mysim --worker 'mysim=python3 mysim.py'")]
pub struct Conform {
    /// The engine
    engine: String,
    #[command(flatten)]
    workers: Workers,
}

impl Conform {
    pub fn execute(self, library: &Library, console: &dyn Console) -> Result<()> {
        let candidate =
            Candidate::nominal(self.workers.catalogue()?.get(&self.engine)?, Values::new());
        let mut studies = Vec::new();
        for name in library.scenario_names() {
            if library.outline(name)?.reference.closed_form.is_some() {
                let scenario = library.scenario(name, None)?;
                studies.push(Study::load(&scenario, library, None, Selection::All, 0)?);
            }
        }
        let work: Vec<_> =
            studies.iter().map(|study| (study, vec![Entrant::Live(candidate.clone())])).collect();
        let results = run(&work, 0, &*console.progress())?.results;
        let verdicts: Vec<_> = results.scenarios.iter().map(Verdict::of).collect();
        let rows = results.scenarios.iter().zip(&verdicts).map(|(result, verdict)| {
            let (word, detail) = match verdict {
                Verdict::Scored(error, allowed) => {
                    ("pass", format!("mean error {error:.3} mm; {allowed:.1} mm allowed"))
                }
                Verdict::Refused(cause) | Verdict::Broken(cause) => ("refused", cause.clone()),
            };
            [result.name.clone(), if verdict.fails() { "FAIL" } else { word }.into(), detail]
        });
        console.print(&columns(&Vec::from_iter(rows)))?;
        match verdicts.iter().filter(|verdict| verdict.fails()).count() {
            0 if verdicts.iter().any(|verdict| matches!(verdict, Verdict::Scored(..))) => Ok(()),
            0 => Err(Error::Failure(format!("{} refused every scenario", self.engine))),
            failed => Err(Error::Failure(format!(
                "{} failed {failed} of {} scenarios",
                self.engine,
                verdicts.len()
            ))),
        }
    }
}
