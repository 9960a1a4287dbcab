//! What writing a report does to its folder.

mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use common::*;
use realgap_model::Error;
use realgap_report::{check_writable, write};
use realgap_results::Results;

fn extras(names: &[&str]) -> Vec<(String, Vec<u8>)> {
    names.iter().map(|name| (name.to_string(), b"extra".to_vec())).collect()
}

/// Every file and folder below `folder`, with each file's content.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), fs::read(path).ok());
    }
    found
}

#[test]
fn a_new_report_removes_only_the_stale_files_of_the_old() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    let earlier = extras(&["trajectories/a.tum", "params.toml", "policies/p.json"]);
    write(&run("slide", "box"), &earlier, out).unwrap();
    fs::create_dir(out.join("progress")).unwrap();
    let own = ["plots/mine.svg", "trajectories/mine.tum", "progress/journal", "mine.csv"];
    own.iter().for_each(|name| fs::write(out.join(name), "mine").unwrap());
    write(&transfer(), &[], out).unwrap();
    for kept in own.iter().chain(&["params.toml", "policies/p.json", "transfer.csv"]) {
        assert!(out.join(kept).exists(), "{kept}");
    }
    for stale in ["trajectories/a.tum", "plots/slide_ranking.svg", "summary.csv"] {
        assert!(!out.join(stale).exists(), "{stale}");
    }
}

#[test]
fn redrawing_in_place_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    write(&run("slide", "box"), &extras(&["trajectories/a.tum"]), out).unwrap();
    let before = contents(out);
    write(&Results::load(out).unwrap(), &[], out).unwrap();
    assert!(contents(out) == before);
}

#[test]
fn a_failure_leaves_the_earlier_report_as_it_was() {
    let folder = written(&run("slide", "box"));
    let out = folder.path();
    fs::write(out.join("policies"), "a file where a folder is needed").unwrap();
    let before = contents(out);
    let failed = write(&transfer(), &extras(&["policies/p.json", "params.toml"]), out);
    assert!(matches!(failed, Err(Error::Failure(_))));
    assert!(contents(out) == before);
}

#[test]
fn extras_cannot_leave_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let absolute = folder.path().join("x");
    for name in ["../x", "plots/../../x", absolute.to_str().unwrap(), ""] {
        let refused = write(&transfer(), &extras(&[name]), &folder.path().join("out"));
        assert!(matches!(refused, Err(Error::Input(_))), "{name}");
    }
    assert!(contents(folder.path()).is_empty());
}

#[test]
fn the_check_leaves_nothing_and_refuses_a_file() {
    let folder = tempfile::tempdir().unwrap();
    check_writable(&folder.path().join("a/b"), &[]).unwrap();
    assert!(contents(folder.path()).is_empty());
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    for out in [file.join("below"), file] {
        assert!(matches!(check_writable(&out, &[]), Err(Error::Input(_))));
    }
}
