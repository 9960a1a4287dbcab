//! Puts a report's files into their folder: all of them or none, and never over a user's own.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use realgap_model::{Error, Result, checksum};

use crate::manifest::{self, Manifest, Ownership};
use crate::names::listed;

/// A path within the report's folder, and its content.
pub type File = (String, Vec<u8>);

const TRAJECTORIES: &str = "trajectories/";
const STAGING_PREFIX: &str = ".realgap-staging-";

/// Checks, before any work, that a report and these further files could be written to `out`.
/// Leaves nothing behind.
pub fn check_writable(out: &Path, further: &[&str]) -> Result<()> {
    let existing = out.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    if !existing.is_dir() {
        return Err(Error::in_file(existing, "it is a file; give --out a folder"));
    }
    tempfile::tempfile_in(existing).map_err(|cause| Error::writing(out, cause.kind()))?;
    let names = ["report.html", "results.json"].iter().chain(further);
    Manifest::of(out).require_replaceable(out, names.copied())
}

/// Replaces the report in `out` by `files`. Gives a sentence on any earlier files that are kept.
pub fn replace(
    out: &Path,
    files: &[&File],
    keep_trajectories: impl Fn() -> bool,
) -> Result<Vec<String>> {
    if let Some((name, _)) = files.iter().find(|(name, _)| !stays_inside(name)) {
        return Err(Error::Input(format!("`{name}` is not a path within {}", out.display())));
    }
    check_writable(out, &[])?;
    let mut changes = Changes::default();
    let remarks = changes.replace(out, files, keep_trajectories);
    if remarks.is_err() {
        changes.undo();
    }
    remarks
}

fn stays_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|c| matches!(c, Component::Normal(_)))
}

/// Whether a file means nothing without its report. Fitted parameters and policies outlive it.
fn goes_stale(name: &str) -> bool {
    let sheet = name.ends_with(".csv") && !name.contains('/');
    sheet || name.starts_with("plots/") || name.starts_with(TRAJECTORIES)
}

fn remove_if_empty(folders: impl Iterator<Item = PathBuf>) {
    folders.for_each(|folder| drop(fs::remove_dir(folder)));
}

/// Waits until no other realgap is writing to the folder, and clears what a killed one left.
/// Gives the lock, if the file system has them.
fn lock(out: &Path) -> Option<fs::File> {
    let folder = fs::File::open(out).ok().filter(|folder| folder.lock().is_ok())?;
    let entries = fs::read_dir(out).into_iter().flatten().flatten();
    let abandoned =
        entries.filter(|own| own.file_name().to_string_lossy().starts_with(STAGING_PREFIX));
    abandoned.for_each(|own| drop(fs::remove_dir_all(own.path())));
    Some(folder)
}

/// What has been done to the folder so far.
#[derive(Default)]
struct Changes {
    created: Vec<PathBuf>,
    moved: Vec<(PathBuf, PathBuf)>,
    /// Holds the new files until they move in, and the old ones once they have moved out.
    staging: Option<tempfile::TempDir>,
    lock: Option<fs::File>,
}

impl Changes {
    fn replace(
        &mut self,
        out: &Path,
        files: &[&File],
        keep_trajectories: impl Fn() -> bool,
    ) -> Result<Vec<String>> {
        self.create(out).map_err(|cause| Error::writing(out, cause))?;
        self.lock = lock(out);
        let earlier = Manifest::of(out);
        let mut written: BTreeMap<String, Vec<String>> = files
            .iter()
            .map(|(name, bytes)| (name.clone(), vec![checksum::of_bytes(bytes)]))
            .collect();
        earlier.require_replaceable(out, written.keys().map(String::as_str))?;

        let mut others = earlier.names();
        others.retain(|name| stays_inside(name) && !written.contains_key(*name));
        let keeps = others.iter().any(|name| name.starts_with(TRAJECTORIES)) && keep_trajectories();
        let is = |name: &str, ownership| earlier.ownership(out, name) == ownership;
        let (stale, kept): (Vec<&str>, Vec<&str>) =
            (others.iter()).filter(|name| !is(name, Ownership::Absent)).partition(|name| {
                goes_stale(name)
                    && !(keeps && name.starts_with(TRAJECTORIES))
                    && !is(name, Ownership::Edited)
            });
        let mut remarks = Vec::new();
        if let Manifest::Names(_) = earlier {
            let names = written.keys().map(String::as_str).chain(stale.iter().copied());
            remarks.push(self.set_aside(out, names.filter(|name| is(name, Ownership::Unknown)))?);
        }
        let left = listed(kept.iter().filter(|name| !(keeps && name.starts_with(TRAJECTORIES))));
        remarks.extend((!left.is_empty()).then(|| {
            format!(
                "Kept in {} from an earlier command, and not part of this report: {left}.",
                out.display()
            )
        }));
        written.extend(
            kept.iter().filter_map(|&name| Some((name.into(), earlier.checksums(name)?.clone()))),
        );

        // A kill part-way leaves old and new files side by side, so at first the manifest has both.
        let mut both = written.clone();
        for (name, old) in
            earlier.names().into_iter().filter_map(|name| Some((name, earlier.checksums(name)?)))
        {
            both.entry(name.into()).or_default().extend_from_slice(old);
        }
        let [first, last] = [both, written].map(|files| {
            (
                manifest::NAME.into(),
                serde_json::json!(Manifest::Checksums(files)).to_string().into_bytes(),
            )
        });
        self.swap(out, &[&[&first], files, &[&last]].concat(), &stale)?;
        remove_if_empty(stale.iter().filter_map(|name| Some(out.join(name.split_once('/')?.0))));
        Ok(remarks)
    }

    /// Moves files that may have been edited into a new folder, and says so.
    fn set_aside<'a>(
        &mut self,
        out: &Path,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<String> {
        let mut folders = (1..).map(|number| out.join(format!("earlier-{number}")));
        let aside = folders.find(|folder| !folder.exists()).expect("there is no end of numbers");
        for name in names {
            self.rename(out.join(name), aside.join(name)).map_err(|e| Error::writing(&aside, e))?;
        }
        Ok(format!("The earlier report had no checksums, so it was moved to {}.", aside.display()))
    }

    fn swap(&mut self, out: &Path, files: &[&File], stale: &[&str]) -> Result<()> {
        let failed = |name: &str, cause: io::Error| Error::writing(&out.join(name), cause);
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(out);
        let staging = self.staging.insert(staging.map_err(|e| failed("", e))?).path().to_owned();
        let staged = |age: &str, number: usize| staging.join(format!("{age}-{number}"));
        for (number, (name, content)) in files.iter().enumerate() {
            fs::write(staged("new", number), content).map_err(|cause| failed(name, cause))?;
        }
        for (number, name) in stale.iter().enumerate().filter(|(_, name)| out.join(name).is_file())
        {
            self.rename(out.join(name), staged("stale", number)).map_err(|e| failed(name, e))?;
        }
        for (number, (name, _)) in files.iter().enumerate() {
            let place = out.join(name);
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
        self.create(to.parent().unwrap_or(&to))?;
        fs::rename(&from, &to).map(|()| self.moved.push((from, to)))
    }

    /// Puts back all that it can; the error that led here is the one to report.
    fn undo(self) {
        self.moved.iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
        drop(self.staging);
        remove_if_empty(self.created.into_iter().rev());
    }
}
