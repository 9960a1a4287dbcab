//! Which runs a fit may use, and which are held out to judge it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::Pattern;
use realgap_model::{Error, Result};
use realgap_scenarios::{Library, ReferenceFile, Scenario};

use crate::recordings::{Run, Source, stem};

/// Which runs are scored against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every run.
    #[default]
    All,
    /// Those that calibration may use.
    Fit,
    /// Those that it never sees.
    HeldOut,
}

impl Selection {
    /// Each selection.
    pub const ALL: [Self; 3] = [Self::All, Self::Fit, Self::HeldOut];

    /// Its name on the command line and in results.
    pub fn name(self) -> &'static str {
        ["all", "fit", "held-out"][self as usize]
    }

    pub(crate) fn takes(self, run: &Run) -> bool {
        self == Self::All || run.held_out == (self == Self::HeldOut)
    }
}

/// Whether a stem, a file name, the end of a path or a glob of those stands for this file.
fn is_named(path: &Path, name: &str) -> bool {
    let tails = path.ancestors().filter_map(|folder| path.strip_prefix(folder).ok());
    let mut spellings = tails.map(|tail| tail.to_string_lossy().into_owned()).chain([stem(path)]);
    let pattern = Pattern::new(name).ok();
    spellings.any(|own| own == name || pattern.as_ref().is_some_and(|glob| glob.matches(&own)))
}

/// Whether the scenario holds out each of these files, which are in natural order.
pub(crate) fn held_out_by_rule(paths: &[PathBuf], rules: &ReferenceFile) -> Result<Vec<bool>> {
    let is_stray = |name: &&String| !paths.iter().any(|path| is_named(path, name));
    if let Some(stray) = rules.hold_out.iter().find(is_stray).filter(|_| !paths.is_empty()) {
        return Err(Error::unknown("recording to hold out", stray, paths.iter().map(|p| stem(p))));
    }
    let is_held_out = |(index, path): (usize, &PathBuf)| match &rules.hold_out[..] {
        [] => (index + 1) % rules.hold_out_every == 0,
        names => names.iter().any(|name| is_named(path, name)),
    };
    Ok(paths.iter().enumerate().map(is_held_out).collect())
}

/// Makes sure that no held-out run has been fitted to, whatever its file is called. Gives a note
/// if that changes the split.
pub(crate) fn keep_fitted_runs_in(runs: &mut [Run], rules: &ReferenceFile) -> Option<String> {
    let was_fitted = |run: &Run| rules.fitted_runs.iter().any(|own| *own == run.id());
    let moved = |runs: &[Run], is_in_fit: &dyn Fn(&Run) -> bool| {
        let moved = runs.iter().filter(|run| run.held_out && is_in_fit(run));
        Some(Vec::from_iter(moved.map(|run| stem(&run.path))).join(", ")).filter(|s| !s.is_empty())
    };
    if let Some(names) = moved(runs, &was_fitted) {
        let by_position = rules.hold_out.is_empty();
        for run in runs {
            run.held_out = (run.held_out || by_position) && !was_fitted(run);
        }
        return Some(format!(
            "Not held out, because the values were fitted to the same recording: {names}."
        ));
    }
    let in_fit: BTreeSet<String> = runs.iter().filter(|run| !run.held_out).map(Run::id).collect();
    let names = moved(runs, &|run| in_fit.contains(&run.id()))?;
    runs.iter_mut().for_each(|run| run.held_out &= !in_fit.contains(&run.id()));
    Some(format!("Not held out, because a fit run has the same content: {names}."))
}

/// Holds out the scenarios and the recordings that `names` stand for. A scenario of which none is
/// named keeps its own split.
pub fn hold_out(scenarios: &mut [Scenario], names: &[String], library: &Library) -> Result<()> {
    let (mut strays, mut known) = (BTreeSet::from_iter(names), Vec::new());
    for scenario in scenarios.iter_mut().filter(|_| !names.is_empty()) {
        let Some(rules @ ReferenceFile { files: Some(files), .. }) = &scenario.reference else {
            continue;
        };
        let paths = Source::of(scenario, rules, library)?.find(files)?;
        let is_file = |path: &Path, name: &str| {
            Path::new(name)
                .canonicalize()
                .is_ok_and(|named| path.canonicalize().ok() == Some(named))
        };
        let mut chosen = Vec::new();
        for name in names {
            let whole = *name == scenario.name || is_file(&scenario.path, name);
            let named =
                paths.iter().filter(|path| whole || is_named(path, name) || is_file(path, name));
            for path in named {
                chosen.push(Pattern::escape(&path.to_string_lossy()));
                strays.remove(name);
            }
        }
        known.extend(paths.iter().map(|path| stem(path)).chain([scenario.name.clone()]));
        if let Some(rules) = scenario.reference.as_mut().filter(|_| !chosen.is_empty()) {
            rules.hold_out = chosen;
        }
    }
    let unknown =
        |name: &&String| Error::unknown("scenario or recording to hold out", name, &known);
    strays.first().map(unknown).map_or(Ok(()), Err)
}
