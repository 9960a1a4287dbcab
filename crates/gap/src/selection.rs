//! Which runs a name, a range of numbers or a value stands for.

use std::path::{Component, Path, PathBuf};

use glob::Pattern;
use realgap_model::{Error, Result};
use realgap_scenarios::{Selector, stem};

/// A short name for each file: its stem if those differ, and else as much of its path as differs.
pub(crate) fn episode_names(paths: &[PathBuf]) -> Vec<String> {
    let stems = Vec::from_iter(paths.iter().map(|path| stem(path)));
    if std::collections::BTreeSet::from_iter(&stems).len() == stems.len() {
        return stems;
    }
    let parts = Vec::from_iter(paths.iter().map(|path| Vec::from_iter(path.components())));
    let is_shared = |part: &Component| parts.iter().all(|other| other.contains(part));
    let name = |own: &Vec<Component>| {
        let differing = own.iter().filter(|part| !is_shared(part));
        Vec::from_iter(differing.map(|part| part.as_os_str().to_string_lossy())).join("/")
    };
    parts.iter().map(name).collect()
}

/// Whether its name in results, its stem, its file name, the end of its path, or a glob of one of
/// those stands for a file.
pub(crate) fn is_named(path: &Path, episode: &str, name: &str) -> bool {
    let tails = path.ancestors().filter_map(|folder| path.strip_prefix(folder).ok()).chain([path]);
    let mut spellings =
        tails.map(|tail| tail.to_string_lossy().into_owned()).chain([stem(path), episode.into()]);
    let pattern = Pattern::new(name).ok();
    spellings.any(|own| own == name || pattern.as_ref().is_some_and(|glob| glob.matches(&own)))
}

/// The selector, or its text as a name if a file has that name.
pub(crate) fn as_meant(selector: &Selector, paths: &[PathBuf], names: &[String]) -> Selector {
    let text = selector.to_string();
    let is_a_name = paths.iter().zip(names).any(|(path, name)| is_named(path, name, &text));
    if is_a_name { Selector::Name(text) } else { selector.clone() }
}

/// Whether a selector stands for a whole file. `value_of` gives that file's constants.
pub(crate) fn selects(
    selector: &Selector,
    path: &Path,
    episode: &str,
    value_of: impl FnOnce(&str) -> Result<f64>,
) -> Result<bool> {
    Ok(match selector {
        Selector::Name(name) => is_named(path, episode, name),
        Selector::Numbers([first, last]) => {
            let digits = &episode[episode.trim_end_matches(|c: char| c.is_ascii_digit()).len()..];
            digits.parse().is_ok_and(|number| (first..=last).contains(&&number))
        }
        // Single precision keeps seven digits.
        Selector::Value(name, wanted) => (value_of(name)? - wanted).abs() <= 1e-6 * wanted.abs(),
        Selector::After(_) => false,
    })
}

/// The error for a selector that stands for no run.
pub(crate) fn stray(selector: &Selector, purpose: &str, names: &[String]) -> Error {
    match selector {
        Selector::Name(name) => Error::unknown(&format!("recording {purpose}"), name, names),
        _ => Error::Input(format!("no recording {purpose} matches `{selector}`")),
    }
}
