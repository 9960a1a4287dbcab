//! Scores any trajectory file against any other, with no engine.

pub(crate) mod clock;
pub(crate) mod doubt;
mod estimate;
pub(crate) mod frames;
pub(crate) mod pairs;
mod rows;

use std::path::PathBuf;

use realgap_model::{Error, Result, Trajectory};
use realgap_recordings::{ReadOptions, TrackedBody};
use realgap_results::{
    Command, Identity, Reference, ReferenceKind, Results, ScenarioResult, Selection,
};

pub use estimate::Estimate;
use frames::{Fitter, Frames};
use pairs::{Paths, reach, span};
use rows::Reading;

/// An alignment is worse than none if its position error is this many times larger, and this many m.
const WORSE: (f64, f64) = (1.25, 1e-3);

/// One body of a trajectory file.
#[derive(Clone, Debug, Default)]
pub struct PoseFile {
    /// The file.
    pub path: PathBuf,
    /// The body, if the file has several.
    pub body: Option<String>,
    /// How to read it.
    pub read: ReadOptions,
}

/// Two files of one motion.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The reference. Errors are taken at its samples.
    pub real: PoseFile,
    /// What is judged. It is interpolated, but never across a long gap.
    pub simulated: PoseFile,
    /// The real clock less the simulated one, in s.
    pub offset: f64,
    /// What to estimate.
    pub estimate: Estimate,
}

impl PoseFile {
    /// The body and the file's rate. `side` is how flags name this file.
    fn load(&self, side: &str) -> Result<(TrackedBody, Option<f64>)> {
        let wanted = Vec::from_iter(self.body.as_deref());
        let recording = realgap_recordings::read_bodies(&self.path, &self.read, &wanted)?;
        // One name may be given for both files, of which one does not name its only body.
        let unnamed = matches!(&recording.bodies[..], [only] if only.name == "1");
        let (rate, name) = (recording.rate_hz, self.body.as_deref().filter(|_| !unnamed));
        let must_choose = name.is_none() && recording.bodies.len() > 1;
        let advice =
            if must_choose { format!(" with --body or --{side}-body") } else { String::new() };
        let body = recording.into_body(name);
        Ok((body.map_err(|cause| Error::in_file(&self.path, format!("{cause}{advice}")))?, rate))
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn range(&self, path: &Trajectory) -> String {
        let [first, last] = span(path);
        format!("{} runs from {first:.3} to {last:.3} s", self.path.display())
    }
}

impl Comparison {
    /// Scores the files as they are and, if anything is estimated, once more with the estimates.
    pub fn run(&self) -> Result<Results> {
        if !self.offset.is_finite() {
            return Err(Error::Input(format!("the offset cannot be {} s", self.offset)));
        }
        let (real, simulated) =
            rayon::join(|| self.real.load("real"), || self.simulated.load("sim"));
        let ((real, rate), (simulated, simulated_rate)) = (real?, simulated?);
        let mut notes = Vec::new();
        let no_times = |file: &PoseFile, side| {
            Error::in_file(&file.path, format!("it has no times; give --rate or --{side}-rate"))
        };
        match (rate, simulated_rate) {
            (None, None) => notes.push("Neither file has times, so a row counts as 1 s.".into()),
            (None, _) if real.frames > 1 => return Err(no_times(&self.real, "real")),
            (_, None) if simulated.frames > 1 => return Err(no_times(&self.simulated, "sim")),
            _ => {}
        }
        let paths =
            Paths { real: &real.trajectory, simulated: &simulated.trajectory, offset: self.offset };
        notes.push(format!("{}.", self.ranges(paths)));
        notes.extend(self.cautions(paths, &simulated));
        let mut readings = vec![Reading { name: "as recorded", paths, frames: Frames::default() }];
        let mut estimates = Vec::new();
        let aligned =
            (self.estimate != Estimate::default()).then(|| self.aligned(paths, &mut estimates));
        let (doubts, is_refused) = doubts(&readings[0], aligned.as_ref(), rate);
        if !is_refused {
            notes.append(&mut estimates);
            readings.extend(aligned);
        }
        if readings.iter().all(|reading| reading.paths.pairs().next().is_none()) {
            return Err(self.no_overlap(paths));
        }
        let mut scenario = ScenarioResult {
            name: self.real.name(),
            description: format!("{} against {}", self.simulated.name(), self.real.name()),
            reference: Reference {
                kind: ReferenceKind::Recordings,
                trials: false,
                window_s: None,
                by_torque: false,
                selection: Selection::All,
                runs: 1,
                align: "none".into(),
                rate_hz: rate.unwrap_or(1.0),
                checksum: Some(realgap_recordings::checksum(&self.real.path)?),
                credit: None,
                install: None,
                identity: (Identity::default().with("the read options", &self.real.read))
                    .with("the tracked bodies", &real.name),
            },
            times: Vec::new(),
            bodies: Vec::new(),
            joints: Vec::new(),
            joint_times: Vec::new(),
            episodes: Vec::new(),
            rows: Vec::new(),
            drifts: Vec::new(),
            replay_times: Vec::new(),
            figures: Vec::new(),
            notes,
        };
        rows::fill(&mut scenario, &real, &self.simulated.name(), &readings);
        Ok(Results {
            scenarios: vec![scenario],
            notes: doubts,
            ..Results::new(Command::Compare, 0)
        })
    }

    fn ranges(&self, paths: Paths) -> String {
        format!("{}, and {}", self.real.range(paths.real), self.simulated.range(paths.simulated))
    }

    fn no_overlap(&self, paths: Paths) -> Error {
        let advice = match clock::estimate(paths, self.estimate) {
            Some(fit) => {
                format!(
                    "The motions match with --offset {}; give that, or --estimate clock",
                    fit.offset
                )
            }
            None => format!(
                "The motions do not show the offset; --offset {} starts them together",
                paths.started_together().offset
            ),
        };
        Error::Input(format!("no sample can be compared: {}. {advice}", self.ranges(paths)))
    }

    /// What a reader should know of the files themselves.
    fn cautions(&self, paths: Paths, simulated: &TrackedBody) -> Vec<String> {
        let mut notes = Vec::new();
        if !simulated.left_out.is_empty() {
            let reasons = rows::reasons(&simulated.left_out);
            notes.push(format!("Left out of {}: {reasons}.", self.simulated.name()));
        }
        let files = [(&self.real, paths.real), (&self.simulated, paths.simulated)];
        if let Some((file, _)) = files.iter().find(|file| !file.1.has_orientation) {
            notes.push(format!(
                "{} has positions alone, so there is no orientation error.",
                file.name()
            ));
        }
        let [real, simulated] = [paths.real, paths.simulated].map(reach);
        if real.min(simulated) > 1e-3 && real.max(simulated) > 20.0 * real.min(simulated) {
            notes.push(format!(
                "The real body moves {real:.3} m from its start and the simulated one {simulated:.3} m; check --real-units and --sim-units."
            ));
        }
        notes
    }

    fn aligned<'a>(&self, mut paths: Paths<'a>, notes: &mut Vec<String>) -> Reading<'a> {
        let Estimate { clock, world, marker } = self.estimate;
        match clock.then(|| clock::estimate(paths, self.estimate)) {
            None => {}
            Some(Some(fit)) => {
                paths.offset = fit.offset;
                notes.push(format!("Clock: real time = simulated time {:+} s.", fit.offset));
                notes.extend(fit.rival.map(|rival| {
                    format!("The motion repeats, and {rival:+} s fits as well; --offset sets it.")
                }));
            }
            Some(None) => {
                let apart = paths.overlap().is_empty();
                paths = if apart { paths.started_together() } else { paths };
                let taken = if apart { "start together" } else { "keep their clocks" };
                notes.push(format!(
                    "The motion cannot determine the clock offset: it is still, steady, or not the same in both files. They {taken}."
                ));
            }
        }
        let fit = (world || marker).then(|| Fitter::new(paths, world, marker).fit(paths)).flatten();
        let frames = fit.as_ref().map(|fit| fit.frames).unwrap_or_default();
        if world {
            notes.push(format!("World: the simulated world is {}.", rows::placed(&frames.world)));
        }
        if marker && paths.simulated.has_orientation {
            notes.push(format!(
                "Marker: on the simulated body it is {}.",
                rows::placed(&frames.marker)
            ));
        }
        if marker && !paths.have_orientation() {
            let part = if paths.simulated.has_orientation { "turn" } else { "offset or turn" };
            notes.push(format!("Positions alone cannot determine the marker's {part}."));
        }
        notes.extend(fit.and_then(|fit| fit.caveat()));
        Reading { name: "aligned", paths, frames }
    }
}

/// What speaks against the files as read or against their alignment, and whether that alignment
/// is too doubtful to show.
fn doubts(recorded: &Reading, aligned: Option<&Reading>, rate: Option<f64>) -> (Vec<String>, bool) {
    let cause = doubt::likely_cause(recorded.paths, rate);
    let mut doubts = Vec::from_iter(cause.map(|cause| cause.explanation("--real-")));
    let Some(aligned) = aligned else { return (doubts, false) };
    let [before, after] = [recorded, aligned].map(Reading::rms_distance);
    let share = doubt::unexplained(
        aligned.paths,
        &aligned.frames,
        aligned.frames.marker.rotation.angle() > 0.0,
    );
    let is_worse = before.zip(after).filter(|(before, after)| *after > WORSE.0 * before + WORSE.1);
    let is_refused = is_worse.is_some() || (cause.is_some() && before.is_some());
    if let Some((before, after)) = is_worse {
        doubts.push(format!(
            "No alignment is shown, because the estimated one raises the RMS position error from {:.1} to {:.1} mm.",
            before * 1e3,
            after * 1e3
        ));
    } else if is_refused {
        doubts.push("No alignment is shown, because it would only hide that.".into());
    } else if share > doubt::POOR_MATCH
        && (aligned.frames != Frames::default() || aligned.paths.offset != recorded.paths.offset)
    {
        doubts.push(format!(
            "Doubt this alignment: it leaves {:.0}% of the motion unexplained, or puts the marker far from its body. Check that both files show one motion, and their units, rates, quaternion order and lost frames.",
            share * 100.0
        ));
    }
    (doubts, is_refused)
}
