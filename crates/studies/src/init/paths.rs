//! How a drafted scenario names its files.

use std::path::{Component, Path, PathBuf};

use glob::Pattern;
use realgap_model::{Error, Result};

/// `file` as seen from `folder`: relative if they are near each other, and else absolute.
pub fn seen_from(folder: &Path, file: &Path) -> Result<String> {
    let real = |folder: &Path| {
        Path::new(".").join(folder).canonicalize().map_err(|cause| Error::in_file(folder, cause))
    };
    let (from, to) = (real(folder)?, real(file.parent().unwrap_or(file))?);
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way =
        if shared > 2 { up.chain(to.components().skip(shared)).collect() } else { to.clone() };
    let path: PathBuf = way.join(file.file_name().unwrap_or_default());
    path.into_os_string().into_string().map_err(|_| Error::in_file(file, "its name is not UTF-8"))
}

/// A narrow glob that matches all these paths, of which there is at least one.
pub fn glob_of(paths: &[String]) -> String {
    let parts: Vec<Vec<&str>> = paths.iter().map(|path| path.split('/').collect()).collect();
    let of_part =
        |k: usize| wildcard(&Vec::from_iter(parts.iter().filter_map(|p| p.get(k).copied())));
    Vec::from_iter((0..parts[0].len()).map(of_part)).join("/")
}

/// What names share at each end, with `*` between. It takes whole numbers, so that later runs match.
fn wildcard(names: &[&str]) -> String {
    let first = names[0];
    if names.iter().all(|name| *name == first) {
        return Pattern::escape(first);
    }
    let cuts = |text: &'_ str| Vec::from_iter(text.char_indices().map(|c| c.0).chain([text.len()]));
    let mut heads = cuts(first).into_iter().rev().map(|cut| &first[..cut]);
    let head = heads.find(|head| names.iter().all(|name| name.starts_with(head))).unwrap_or("");
    let rest = &first[head.len()..];
    let ends_all = |tail: &&str| names.iter().all(|name| name[head.len()..].ends_with(tail));
    let tail = cuts(rest).into_iter().map(|cut| &rest[cut..]).find(ends_all).unwrap_or("");
    let (head, tail) =
        (head.trim_end_matches(char::is_numeric), tail.trim_start_matches(char::is_numeric));
    format!("{}*{}", Pattern::escape(head), Pattern::escape(tail))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_keeps_what_the_names_share_and_escapes_it() {
        let glob = |paths: [&str; 2]| glob_of(&paths.map(String::from));
        assert_eq!(glob(["a/take_01.csv", "a/take_02.csv"]), "a/take_*.csv");
        assert_eq!(glob(["[x]/é1/p.tum", "[x]/è1/p.tum"]), "[[]x[]]/*/p.tum");
        assert_eq!(glob(["run.csv", "run.2.csv"]), "run.*csv");
    }
}
