//! Puts a report's files into their folder: all of them, or none.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use realgap_model::{Error, Result};

/// A path within the report's folder, and its content.
pub type File = (String, Vec<u8>);

/// Lists the files that the next report may remove, so that it never takes a user's own.
const MANIFEST: &str = ".realgap-files.json";
const TRAJECTORIES: &str = "trajectories/";

/// Checks that a report could be written to `out`, and leaves nothing behind.
pub fn check_writable(out: &Path) -> Result<()> {
    let existing = out.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    if !existing.is_dir() {
        return Err(Error::in_file(existing, "it is a file; give --out a folder"));
    }
    scratch_in(existing).map(drop).map_err(|cause| Error::writing(out, cause.kind()))
}

/// Replaces the report in `out` by `files`.
pub fn replace(out: &Path, files: &[&File], keep_trajectories: impl Fn() -> bool) -> Result<()> {
    if let Some((name, _)) = files.iter().find(|(name, _)| !stays_inside(name)) {
        return Err(Error::Input(format!("`{name}` is not a path within {}", out.display())));
    }
    check_writable(out)?;
    let written: BTreeSet<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
    let earlier = fs::read(out.join(MANIFEST)).unwrap_or_default();
    let earlier: Vec<String> = serde_json::from_slice(&earlier).unwrap_or_default();
    let keeps = earlier.iter().any(|name| name.starts_with(TRAJECTORIES)) && keep_trajectories();
    let (kept, stale): (Vec<&str>, Vec<&str>) = (earlier.iter().map(String::as_str))
        .filter(|name| goes_stale(name) && !written.contains(name) && out.join(name).is_file())
        .partition(|name| keeps && name.starts_with(TRAJECTORIES));
    let listed: BTreeSet<_> = written.iter().chain(&kept).filter(|name| goes_stale(name)).collect();
    let manifest = (MANIFEST.into(), serde_json::json!(listed).to_string().into_bytes());

    let mut changes = Changes::default();
    let moved = changes.swap(out, &[files, &[&manifest]].concat(), &stale);
    let mut emptied: Vec<_> = stale.iter().filter_map(|name| name.split_once('/')).collect();
    emptied.dedup_by_key(|(folder, _)| *folder);
    match moved {
        Ok(()) => remove_if_empty(emptied.iter().map(|(folder, _)| out.join(folder))),
        Err(_) => changes.undo(),
    }
    moved
}

fn stays_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|c| matches!(c, Component::Normal(_)))
}

/// Whether a file means nothing without its report. Fitted parameters and policies outlive it.
fn goes_stale(name: &str) -> bool {
    let sheet = name.ends_with(".csv") && !name.contains('/');
    stays_inside(name) && (sheet || name.starts_with("plots/") || name.starts_with(TRAJECTORIES))
}

fn scratch_in(folder: &Path) -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(".realgap-staging-").tempdir_in(folder)
}

fn remove_if_empty(folders: impl Iterator<Item = PathBuf>) {
    folders.for_each(|folder| drop(fs::remove_dir(folder)));
}

/// What has been done to the folder so far.
#[derive(Default)]
struct Changes {
    created: Vec<PathBuf>,
    moved: Vec<(PathBuf, PathBuf)>,
    /// Holds the new files until they move in, and the old ones once they have moved out.
    staging: Option<tempfile::TempDir>,
}

impl Changes {
    fn swap(&mut self, out: &Path, files: &[&File], stale: &[&str]) -> Result<()> {
        let failed = |name: &str, cause: io::Error| Error::writing(&out.join(name), cause);
        let staging = self.create(out).and_then(|()| scratch_in(out)).map_err(|e| failed("", e))?;
        let staging = self.staging.insert(staging).path().to_owned();
        let staged = |age: &str, number: usize| staging.join(format!("{age}-{number}"));
        for (number, (name, content)) in files.iter().enumerate() {
            fs::write(staged("new", number), content).map_err(|cause| failed(name, cause))?;
        }
        for (number, name) in stale.iter().enumerate() {
            self.rename(out.join(name), staged("stale", number)).map_err(|e| failed(name, e))?;
        }
        for (number, (name, _)) in files.iter().enumerate() {
            let place = out.join(name);
            self.create(place.parent().unwrap_or(out)).map_err(|cause| failed(name, cause))?;
            if place.is_file() {
                self.rename(place.clone(), staged("old", number)).map_err(|e| failed(name, e))?;
            }
            self.rename(staged("new", number), place).map_err(|cause| failed(name, cause))?;
        }
        Ok(())
    }

    fn create(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|path| !path.exists()).collect();
        self.created.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder)
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to).map(|()| self.moved.push((from, to)))
    }

    /// Puts back all that it can; the error that led here is the one to report.
    fn undo(self) {
        self.moved.iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
        drop(self.staging);
        remove_if_empty(self.created.into_iter().rev());
    }
}
