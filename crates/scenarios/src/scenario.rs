//! A scenario file, checked and with all that it names loaded.

use std::path::{Path, PathBuf};

use realgap_model::checksum::fingerprint;
use realgap_model::{Binder, Error, Parameter, Result, Values};

use crate::controller::Program;
use crate::file::{ReferenceFile, ScenarioFile, Track};
use crate::objects::Object;
use crate::robot::{Arm, find_by_name};
use crate::toml_input::parse_toml;
use crate::{Experiment, Library};

/// The most bodies in a scene.
const MOST_BODIES: usize = 2000;
/// The longest scenario, in s.
const LONGEST: f64 = 1e5;
/// The most samples at which one track is scored.
const MOST_SAMPLES: f64 = 1e7;

/// An experiment as its file describes it, before any parameter is chosen.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// Its name in results.
    pub name: String,
    /// One line on what happens.
    pub description: String,
    /// The file it came from, or its built-in name.
    pub path: PathBuf,
    /// How long it runs, in s.
    pub duration: f64,
    /// The bodies that are scored.
    pub tracks: Vec<Track>,
    /// Its ground truth, if it names any.
    pub reference: Option<ReferenceFile>,
    /// The parameters that `calibrate` fits unless told otherwise.
    pub fit: Vec<String>,
    /// Its own values of parameters, which users' values override.
    pub values: Values,
    /// The time on the command log's clock at which the scenario starts, in s.
    pub clock_origin: f64,
    /// Whether `calibrate` may correct a waypoint that the recordings contradict.
    pub infer_corrections: bool,
    /// A fingerprint of the file's text.
    text: String,
    pub(crate) arm: Option<Arm>,
    pub(crate) objects: Vec<Object>,
    pub(crate) program: Option<Program>,
    pub(crate) tracked: Vec<usize>,
}

impl Scenario {
    /// Reads the text of a scenario file. Files that it names are looked for beside `path`.
    pub fn parse(text: &str, path: &Path, library: &Library, urdf: Option<&Path>) -> Result<Self> {
        let file: ScenarioFile = parse_toml(text, path)?;
        let scenario =
            Self::load(file, path, library, urdf).map_err(|e| e.within(path.display()))?;
        Ok(Self { text: fingerprint(&text), ..scenario })
    }

    fn load(
        file: ScenarioFile,
        path: &Path,
        library: &Library,
        urdf: Option<&Path>,
    ) -> Result<Self> {
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut arm = (file.robot.as_ref())
            .map(|robot| Arm::load(robot, folder, library, urdf))
            .transpose()?;
        let (program, clock_origin) = match (&file.controller, &mut arm) {
            (None, _) => (None, 0.0),
            (Some(_), None) => return Err(Error::Input("[controller] needs a [robot]".into())),
            (Some(controller), Some(arm)) => {
                let (program, clock_origin) = Program::load(controller, folder, arm)?;
                (Some(program), clock_origin)
            }
        };
        let objects: Vec<_> = file
            .objects
            .iter()
            .map(|object| Object::load(object, folder))
            .collect::<Result<_>>()?;
        let links = arm.iter().flat_map(|arm| &arm.robot.bodies).map(|body| &body.name[..]);
        let names: Vec<&str> = links.chain(file.objects.iter().map(|o| &o.name[..])).collect();
        require(
            names.len() <= MOST_BODIES,
            format!("it has over {MOST_BODIES} bodies, the limit"),
        )?;
        require_distinct("link or object", names.iter().copied())?;
        require(file.objects.iter().all(|o| o.name != "robot"), "no object may be named `robot`")?;
        require_distinct("track", file.tracks.iter().map(|track| &track.name[..]))?;
        require(!file.tracks.is_empty(), "it needs a [[track]]")?;
        require(
            file.tracks.iter().all(|t| t.width.is_none_or(|w| w > 0.0)),
            "a width must be positive",
        )?;
        let tracked = (file.tracks.iter())
            .map(|track| {
                find_by_name("link or object", track.body.as_ref().unwrap_or(&track.name), &names)
            })
            .collect::<Result<_>>()?;
        let duration = (file.duration.or(program.as_ref().and_then(Program::logged_duration)))
            .ok_or_else(|| Error::Input("it needs a `duration`, in s".into()))?;
        require(
            duration > 0.0 && duration <= LONGEST,
            format!("duration is {duration}; it must be above 0 and at most {LONGEST} s"),
        )?;
        file.reference.as_ref().map_or(Ok(()), check_reference)?;
        require(
            file.reference.as_ref().is_none_or(|rules| rules.rate * duration <= MOST_SAMPLES),
            format!("duration × rate is over the limit of {MOST_SAMPLES:e} samples"),
        )?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            name: file.name.unwrap_or_else(|| stem.into()),
            description: file.description,
            path: path.to_owned(),
            duration,
            tracks: file.tracks,
            reference: file.reference,
            fit: file.fit,
            values: file.parameters.0,
            clock_origin,
            infer_corrections: file.controller.is_some_and(|own| own.infer_corrections),
            text: String::new(),
            arm,
            objects,
            program,
            tracked,
        })
    }

    /// The scenario's own values, overridden by `chosen`. Choosing `friction` also overrides the
    /// more particular `friction.a.b`.
    pub fn values_with(&self, chosen: &Values) -> Values {
        realgap_model::overridden(&self.values, chosen)
    }

    /// Its parameters, each with the value that it has under `chosen` as its default.
    pub fn parameters(&self, chosen: &Values) -> Vec<Parameter> {
        let values = self.values_with(chosen);
        let mut binder = Binder::new(&values);
        Experiment::bind(self, &mut binder);
        binder.into_declared()
    }

    /// The experiment with these values, which a [`realgap_model::Registry`] has checked.
    pub fn experiment(&self, chosen: &Values) -> Experiment {
        let values = self.values_with(chosen);
        let experiment = Experiment::bind(self, &mut Binder::new(&values));
        Experiment { values, ..experiment }
    }

    /// A name and a fingerprint for each of its parts. None depends on where its files are.
    pub fn fingerprints(&self) -> [(&'static str, String); 3] {
        let ratings = self.arm.as_ref().map(|arm| &arm.robot.ratings);
        [
            ("the scenario file", self.text.clone()),
            ("the model", fingerprint(&(self.experiment(&Values::new()).scene.bodies, ratings))),
            ("the commands", fingerprint(&self.program.as_ref().map(Program::rows))),
        ]
    }

    /// The folder that the files it names are in.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

pub(crate) fn require(condition: bool, otherwise: impl Into<String>) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::Input(otherwise.into())) }
}

pub(crate) fn require_distinct<'a>(kind: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    let repeated = names.into_iter().find(|&name| !seen.insert(name));
    repeated.map_or(Ok(()), |name| Err(Error::Input(format!("the {kind} `{name}` is there twice"))))
}

fn check_reference(reference: &ReferenceFile) -> Result<()> {
    let [from, until] = reference.rest;
    let checks = [
        (
            reference.closed_form.is_some() != reference.files.is_some(),
            "needs either `files` or `closed_form`",
        ),
        (
            reference.rate > 0.0 && reference.rate <= 1e4,
            "rate must be above 0 and at most 10000 Hz",
        ),
        (reference.hold_out_every >= 2, "hold_out_every must be at least 2"),
        (reference.samples != Some(0), "samples must be at least 1"),
        (0.0 <= from && from <= until, "rest must be two times from 0, the earlier first"),
        (reference.onset_distance > 0.0, "onset_distance must be positive"),
    ];
    checks.iter().try_for_each(|(holds, rule)| require(*holds, format!("[reference] {rule}")))
}
