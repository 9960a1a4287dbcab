//! Tables, figures and the HTML page of realgap, drawn from saved [`Results`] alone.

mod document;
mod folder;
mod manifest;
mod names;
mod numbers;
mod page;
mod plots;
mod replay;
mod sections;
mod sheets;
mod text;

use std::path::Path;

use realgap_model::{Error, Result};
use realgap_results::Results;

pub use folder::check_writable;
pub use names::{file_stem, printable};
pub use sheets::draws_sheet;

/// The tables of some results as plain text, about 110 columns wide. The answer comes last.
pub fn terminal(results: &Results) -> String {
    let mut sections = sections::details(results);
    sections.push(sections::answer(results));
    text::render(&sections)
}

/// The CSV files of some results, each with its name.
pub fn sheets(results: &Results) -> Result<Vec<(String, Vec<u8>)>> {
    sheets::all(results).map_err(|cause| Error::Failure(cause.to_string()))
}

/// The page of some results, which needs no other file.
pub fn page(results: &Results) -> Result<String> {
    let plots = plots::all(results).map_err(|cause| Error::Failure(cause.to_string()))?;
    Ok(page::render(results, &plots))
}

/// Writes `results.json`, `report.html`, `plots/*.svg` and the CSV files into `out`, with the
/// `extras`, each of which is a path within `out` and its content.
///
/// A failure leaves `out` as it was. Plots, CSV files and trajectories that an earlier report
/// wrote there are removed once they are stale. A file that realgap did not write, or that has been
/// edited since, is never replaced or removed. Gives a sentence on any earlier files that are kept.
pub fn write(results: &Results, extras: &[(String, Vec<u8>)], out: &Path) -> Result<Vec<String>> {
    let failed = |cause: &dyn std::fmt::Display| Error::writing(out, cause);
    let mut files = sheets::all(results).map_err(|cause| failed(&cause))?;
    let plots = plots::all(results).map_err(|cause| failed(&cause))?;
    files.push(("report.html".into(), page::render(results, &plots).into()));
    files.extend(plots.into_iter().map(|plot| (plot.path, plot.svg.into())));
    files.push(("results.json".into(), serde_json::to_vec(results).map_err(|e| failed(&e))?));
    let keep_trajectories = || extras.is_empty() && redraws(results, out);
    folder::replace(out, &files.iter().chain(extras).collect::<Vec<_>>(), keep_trajectories)
}

/// Whether `results` hold every row of the report in `out`, so that its trajectories are theirs.
fn redraws(results: &Results, out: &Path) -> bool {
    let holds = |then: &realgap_results::ScenarioResult| {
        let now = results.scenarios.iter().filter(|now| now.name == then.name);
        then.rows.iter().all(|old| {
            let mut rows = now.clone().flat_map(|now| &now.rows);
            rows.any(|new| {
                (&new.engine, &new.params, &new.scores, &new.joint_scores)
                    == (&old.engine, &old.params, &old.scores, &old.joint_scores)
            })
        })
    };
    Results::load(out).is_ok_and(|earlier| earlier.scenarios.iter().all(holds))
}
