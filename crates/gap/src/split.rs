//! Which runs a fit may use, and which are held out to judge it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use glob::Pattern;
use realgap_model::{Error, Result};
use realgap_scenarios::{Cut, ReferenceFile, Scenario, Selector};

use crate::episode::{Episode, ids_overlap};
use crate::selection::{as_meant, episode_names, is_named};

/// The runs as they are fitted or held out: each whole, or in two parts if the split is by time.
/// Also gives a note if some run cannot be held out.
pub(crate) fn divide(
    runs: &[Episode],
    rules: &ReferenceFile,
) -> Result<(Vec<Episode>, Option<String>)> {
    let cut = rules
        .hold_out
        .iter()
        .find_map(|own| if let Selector::After(cut) = own { Some(*cut) } else { None });
    let mut parts = Vec::new();
    for run in runs {
        match cut.filter(|_| !run.held_out) {
            Some(cut) => parts.extend(halves(run, cut, rules.skip)?),
            None => parts.push(run.clone()),
        }
    }
    let note = keep_fitted_runs_in(&mut parts, rules);
    Ok((parts, note))
}

/// A run until just before the cut, and from the cut on. `skipped` s of its start are gone already.
fn halves(run: &Episode, cut: Cut, skipped: f64) -> Result<[Episode; 2]> {
    let [first, last] = run.span;
    let time = match cut {
        Cut::Seconds(seconds) => first - skipped + seconds,
        Cut::Percent(percent) => first + (last - first) * percent / 100.0,
    };
    let later = run.within([time, last]);
    let earlier = later.as_ref().and_then(|later| run.within([first, later.span[0] - 1e-6]));
    let too_short = || {
        let (selector, length) = (Selector::After(cut), last - first + skipped);
        Error::in_file(
            &run.path,
            format!("it lasts {length:.3} s, so `{selector}` leaves nothing on one side"),
        )
    };
    let at = time - first + skipped;
    let part = |own: Option<Episode>, word, held_out| {
        let name = format!("{} ({word} {at:.2} s)", run.name);
        Ok(Episode { name, held_out, is_part: true, ..own.ok_or_else(too_short)? })
    };
    Ok([part(earlier, "before", false)?, part(later, "from", true)?])
}

/// Makes sure that no held-out run has been fitted to, whatever its file is called. Gives a note
/// if that changes the split.
fn keep_fitted_runs_in(runs: &mut [Episode], rules: &ReferenceFile) -> Option<String> {
    let overlapping = |runs: &[Episode], ids: Vec<String>| {
        let mut by_file = HashMap::<&str, Vec<&str>>::new();
        ids.iter().for_each(|id| {
            by_file.entry(id.split(' ').next().unwrap_or_default()).or_default().push(id)
        });
        let overlaps = |run: &Episode| {
            by_file
                .get(&run.checksum[..16])
                .is_some_and(|ids| ids.iter().any(|id| ids_overlap(id, &run.id())))
        };
        let flags = Vec::from_iter(runs.iter().map(overlaps));
        let moved = runs.iter().zip(&flags).filter(|(run, flag)| run.held_out && **flag);
        let names = Vec::from_iter(moved.map(|(run, _)| &run.name[..])).join(", ");
        (!names.is_empty()).then_some((flags, names))
    };
    if let Some((were_fitted, names)) = overlapping(runs, rules.fitted_runs.clone()) {
        let by_position = rules.hold_out.is_empty();
        for (run, was_fitted) in runs.iter_mut().zip(were_fitted) {
            run.held_out = (run.held_out || by_position) && !was_fitted;
        }
        return Some(format!(
            "Not held out, because the values were fitted to the same recording: {names}."
        ));
    }
    let (are_copies, names) =
        overlapping(runs, runs.iter().filter(|run| !run.held_out).map(Episode::id).collect())?;
    runs.iter_mut().zip(are_copies).for_each(|(run, is_copy)| run.held_out &= !is_copy);
    Some(format!("Not held out, because a fit run has the same content: {names}."))
}

/// Holds out the scenarios, the recordings or the parts of them that `names` stand for. A scenario
/// of which none is named keeps its own split.
pub fn hold_out(scenarios: &mut [Scenario], names: &[String]) -> Result<()> {
    let (mut strays, mut known) = (BTreeSet::from_iter(names), Vec::new());
    let is_file = |path: &Path, name: &str| {
        Path::new(name).canonicalize().is_ok_and(|named| path.canonicalize().ok() == Some(named))
    };
    for scenario in scenarios.iter_mut().filter(|_| !names.is_empty()) {
        let paths = scenario.recordings()?;
        let Some(rules) = scenario.reference.as_mut().filter(|own| own.files.is_some()) else {
            continue;
        };
        let (episodes, mut chosen) = (episode_names(&paths), Vec::new());
        for name in names {
            let before = chosen.len();
            let whole = *name == scenario.name || is_file(&scenario.path, name);
            let named = paths
                .iter()
                .zip(&episodes)
                .filter(|(path, own)| whole || is_named(path, own, name) || is_file(path, name));
            chosen.extend(
                named.map(|(path, _)| Selector::Name(Pattern::escape(&path.to_string_lossy()))),
            );
            if chosen.len() == before {
                chosen.extend(
                    Some(as_meant(&name.parse()?, &paths, &episodes))
                        .filter(|own| !matches!(own, Selector::Name(_))),
                );
            }
            if chosen.len() > before {
                strays.remove(name);
            }
        }
        known.extend(episodes.into_iter().chain([scenario.name.clone()]));
        if !chosen.is_empty() {
            rules.hold_out = chosen;
            rules.check().map_err(|error| error.within(scenario.path.display()))?;
        }
    }
    let unknown =
        |name: &&String| Error::unknown("scenario or recording to hold out", name, &known);
    strays.first().map(unknown).map_or(Ok(()), Err)
}
