//! Finds and reads the recordings of a scenario.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use realgap_mocap::{ReadOptions, TrackedBody};
use realgap_model::{Error, Result, checksum};
use realgap_scenarios::{Library, ReferenceFile, Scenario};

use crate::split::held_out_by_rule;

/// One recording of a scenario.
pub struct Run {
    pub path: PathBuf,
    pub held_out: bool,
    pub rate_hz: f64,
    /// One for each track, with times in s from the scenario's start.
    pub bodies: Vec<TrackedBody>,
    checksum: String,
}

impl Run {
    /// What a fit records of it: the start of its file's SHA-256.
    pub fn id(&self) -> String {
        self.checksum[..16].into()
    }
}

/// A file's name without its folder and suffix.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// Where a scenario's files are: in a public data set, or beside the scenario.
#[derive(Clone, Debug)]
pub struct Source {
    pub folder: PathBuf,
    pub dataset: Option<realgap_mocap::Dataset>,
}

impl Source {
    pub fn of(scenario: &Scenario, reference: &ReferenceFile, library: &Library) -> Result<Self> {
        let dataset = reference.dataset.as_ref().map(|name| library.dataset(name)).transpose()?;
        let folder = dataset
            .as_ref()
            .map_or(scenario.folder().into(), |set| library.data_dir.join(&set.name));
        Ok(Self { folder, dataset })
    }

    pub fn install_command(&self) -> Option<String> {
        self.dataset.as_ref().map(|set| format!("realgap data fetch {}", set.name))
    }

    /// The error for a public data set that is needed and absent.
    pub fn not_installed(&self) -> Error {
        let (folder, command) = (self.folder.display(), self.install_command().unwrap_or_default());
        Error::Input(format!(
            "its recordings are not installed in {folder}; install them with `{command}`"
        ))
    }

    /// The files that match a glob, in natural order. Empty if their data set is not installed.
    pub fn find(&self, files: &str) -> Result<Vec<PathBuf>> {
        let bad_glob = |cause| Error::Input(format!("[reference] files = {files:?}: {cause}"));
        let mut paths: Vec<PathBuf> = if let Some(dataset) = &self.dataset {
            let pattern = glob::Pattern::new(files).map_err(bad_glob)?;
            let listed = dataset.files.iter().filter(|file| pattern.matches(&file.path));
            listed.map(|file| self.folder.join(&file.path)).collect()
        } else {
            let folder = PathBuf::from(glob::Pattern::escape(&self.folder.to_string_lossy()));
            let found = glob::glob(&folder.join(files).to_string_lossy()).map_err(bad_glob)?;
            found.collect::<Result<_, _>>().map_err(|cause| Error::Input(cause.to_string()))?
        };
        if paths.is_empty() {
            return Err(Error::Input(format!(
                "no file matches {}",
                self.folder.join(files).display()
            )));
        }
        if self.dataset.is_some() && !paths.iter().any(|path| path.exists()) {
            paths.clear();
        }
        paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
        Ok(paths)
    }

    /// Reads a file, and checks one of a public data set against its manifest.
    pub fn read(
        &self,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(realgap_mocap::Recording, String)> {
        let repair = |error: Error| match self.install_command() {
            Some(command) => Error::Input(format!("{error}; `{command}` repairs the data set")),
            None => error,
        };
        let recording = realgap_mocap::read(path, options).map_err(repair)?;
        let checksum = checksum::of_file(path).map_err(|cause| Error::in_file(path, cause))?;
        let mut listed = self.dataset.iter().flat_map(|set| &set.files);
        if listed.any(|file| path.ends_with(&file.path) && file.sha256 != checksum) {
            let frames = recording.bodies.first().map_or(0, |body| body.frames);
            return Err(repair(Error::in_file(
                path,
                format!("its {frames} rows differ from the published file"),
            )));
        }
        Ok((recording, checksum))
    }

    /// Reads the runs at `paths`, but for the excluded ones.
    pub fn runs(
        &self,
        paths: &[PathBuf],
        scenario: &Scenario,
        reference: &ReferenceFile,
    ) -> Result<Vec<Run>> {
        let stems: Vec<_> = paths.iter().map(|path| stem(path)).collect();
        let held_out = held_out_by_rule(paths, reference)?;
        if let Some(stray) =
            reference.exclude.iter().find(|name| !stems.is_empty() && !stems.contains(name))
        {
            return Err(Error::unknown("recording to exclude", stray, &stems));
        }
        if !stems.is_empty() && stems.iter().all(|stem| reference.exclude.contains(stem)) {
            return Err(Error::Input("[reference] exclude leaves no recording".into()));
        }
        let kept = paths
            .par_iter()
            .enumerate()
            .filter(|(index, _)| !reference.exclude.contains(&stems[*index]));
        let runs: Vec<_> = kept
            .map(|(index, path)| self.run(path, held_out[index], scenario, &reference.read))
            .collect();
        runs.into_iter().collect()
    }

    fn run(
        &self,
        path: &Path,
        held_out: bool,
        scenario: &Scenario,
        options: &ReadOptions,
    ) -> Result<Run> {
        let (recording, checksum) = self.read(path, options)?;
        let no_clock = || Error::in_file(path, "it has no times; give `rate` in [reference.read]");
        let rate_hz = recording.rate_hz.ok_or_else(no_clock)?;
        let alone = recording.bodies.len() == 1 && scenario.tracks.len() == 1;
        let mut bodies: Vec<TrackedBody> = (scenario.tracks.iter())
            .map(|track| {
                recording
                    .body(track.recorded.as_deref().or((!alone).then_some(&track.name)))
                    .cloned()
            })
            .collect::<Result<_>>()
            .map_err(|error| error.within(path.display()))?;
        let spans = bodies.iter().filter_map(|body| body.trajectory.span());
        let span = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let origin = clock_origin(scenario, span);
        bodies
            .iter_mut()
            .flat_map(|body| &mut body.trajectory.times)
            .for_each(|time| *time -= origin);
        Ok(Run { path: path.to_owned(), held_out, rate_hz, bodies, checksum })
    }
}

/// The time on a recording's clock at which the scenario starts, given the recording's span.
/// One that overlaps the commands is on their clock; any other starts with them.
pub fn clock_origin(scenario: &Scenario, [first, last]: [f64; 2]) -> f64 {
    let start = scenario.clock_origin;
    if first < start + scenario.duration && start < last { start } else { first }
}

/// One checksum for the content of some runs: that of the list `["first", "second"]` of theirs.
pub fn joint_checksum(runs: &[&Run]) -> String {
    let quoted = Vec::from_iter(runs.iter().map(|run| format!("\"{}\"", run.checksum)));
    checksum::of_bytes(format!("[{}]", quoted.join(", ")))
}
