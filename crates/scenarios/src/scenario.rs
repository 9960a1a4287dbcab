//! A scenario file, checked and with all that it names loaded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use realgap_formats::Robot;
use realgap_model::checksum::fingerprint;
use realgap_model::{
    Assignment, Binder, Error, Layout, Parameter, Quantity, Result, Timeline, Values, overridden,
    require,
};
use realgap_recordings::{JointLog, JointSignals};
use realgap_rollout::{CommandLog, Experiment, Program};

use crate::blueprint::Blueprint;
use crate::file::{LawName, RobotFile, ScenarioFile, Track, concave};
use crate::library::Library;
use crate::names::{find_by_name, require_distinct};
use crate::objects::Object;
use crate::probe;
use crate::program::Commands;
use crate::reference_file::{ReferenceFile, ReferenceMode};
use crate::robot::{Rig, RobotModel, ScenarioJoint};
use crate::source::Source;
use crate::toml_input::{parse_toml, read_text};

/// The most bodies in a scene.
const MAX_BODIES: usize = 2000;
/// The longest scenario, in s.
const MAX_DURATION: f64 = 1e5;
/// The most samples at which one channel of repeats is scored.
const MAX_SAMPLES: f64 = 1e7;

/// An experiment as its file describes it, before any parameter is chosen.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// Its name in results.
    pub name: String,
    /// One line on what happens.
    pub description: String,
    /// The file it came from, or its built-in name.
    pub path: PathBuf,
    /// How long it runs, in s. A trial also ends with its recording.
    pub duration: f64,
    /// The bodies that are scored.
    pub tracks: Vec<Track>,
    /// Its ground truth, if it names any.
    pub reference: Option<ReferenceFile>,
    /// Where the files of that are.
    pub source: Source,
    /// The parameters that `calibrate` fits unless told otherwise.
    pub fit: Vec<String>,
    /// Its own values of parameters, which users' values override.
    pub values: Values,
    /// The time on the command log's clock at which the scenario starts, in s.
    pub clock_origin: f64,
    /// Whether `calibrate` may correct a waypoint that the recordings contradict.
    pub infer_corrections: bool,
    /// Whether it is a model that was given in place of a scenario.
    pub is_probe: bool,
    /// A fingerprint of the file's text.
    text: String,
    /// Recordings that stand in for its own.
    given: Vec<PathBuf>,
    blueprint: Arc<Blueprint>,
    layout: Arc<Layout>,
}

/// What a built-in scenario says of itself, without any file that it names.
pub struct Outline {
    /// One line on what happens.
    pub description: String,
    /// Its ground truth.
    pub reference: ReferenceFile,
}

impl Library {
    /// A scenario by its built-in name or its path, if wanted with another robot model than it names.
    /// The path of a model gives a probe of it.
    pub fn scenario(&self, name_or_path: &str, model: Option<&Path>) -> Result<Scenario> {
        let path = Path::new(name_or_path);
        if probe::is_model(path) {
            require(model.is_none(), "--model goes with a scenario, and this is a model itself")?;
            return Scenario::load(probe::file(None), path, self, Some(path));
        }
        let looks_like_path = path.extension().is_some() || path.components().count() > 1;
        let text = match self.scenario_text(name_or_path) {
            Ok(text) => text.to_owned(),
            Err(_) if looks_like_path || path.is_file() => read_text(path)?,
            Err(unknown) => return Err(unknown),
        };
        Scenario::parse(&text, path, self, model)
    }

    /// The same, but a model in place of a scenario has its base fixed.
    pub fn scenario_on_fixed_base(
        &self,
        name_or_path: &str,
        model: Option<&Path>,
    ) -> Result<Scenario> {
        let path = Path::new(name_or_path);
        if probe::is_model(path) && model.is_none() {
            return Scenario::load(probe::file(Some(false)), path, self, Some(path));
        }
        self.scenario(name_or_path, model)
    }

    /// The outline of a built-in scenario, which needs no data set.
    pub fn outline(&self, name: &str) -> Result<Outline> {
        let file: ScenarioFile = parse_toml(self.scenario_text(name)?, name.as_ref())?;
        Ok(Outline { description: file.description, reference: file.reference.unwrap_or_default() })
    }
}

/// A model by its path, or as `builtin:NAME`, or as `dataset:PATH` within the scenario's data set.
fn load_robot(
    file: &RobotFile,
    folder: &Path,
    source: &Source,
    library: &Library,
) -> Result<Robot> {
    let (name, load) = (&file.model, |path: &Path| Robot::load_with(path, concave(file.decompose)));
    match name.split_once(':') {
        Some(("builtin", name)) => {
            Robot::parse(library.text(&format!("fixtures/{name}"))?, name.as_ref())
        }
        Some(("dataset", path)) => {
            require(
                source.dataset.is_some(),
                format!("the model `{name}` needs `dataset` in [reference]"),
            )?;
            let found = source.find(&glob::Pattern::escape(path))?;
            Ok(source.read(found.first().ok_or_else(|| source.not_installed())?, load)?.0)
        }
        _ => load(&folder.join(name)),
    }
}

/// The name and the body of each track.
fn tracked_bodies(file: &ScenarioFile, rig: Option<&Rig>) -> Result<Vec<(String, usize)>> {
    let links = rig.iter().flat_map(|rig| &rig.robot.bodies).map(|body| &body.name[..]);
    let names: Vec<&str> = links.chain(file.objects.iter().map(|own| &own.name[..])).collect();
    require(names.len() <= MAX_BODIES, format!("it has over {MAX_BODIES} bodies, the limit"))?;
    require_distinct("link or object", names.iter().copied())?;
    require(file.objects.iter().all(|own| own.name != "robot"), "no object may be named `robot`")?;
    require_distinct("track", file.tracks.iter().map(|track| &track.name[..]))?;
    require(
        file.tracks.iter().all(|own| own.width.is_none_or(|width| width > 0.0)),
        "a width must be positive",
    )?;
    let find = |track: &Track| {
        let body =
            find_by_name("link or object", track.body.as_ref().unwrap_or(&track.name), &names)?;
        Ok((track.name.clone(), body))
    };
    file.tracks.iter().map(find).collect()
}

/// The prefix of a frame's parameters.
fn frame_prefix(name: Option<&String>) -> String {
    name.map_or("frame".into(), |name| format!("frame.{name}"))
}

impl Scenario {
    /// Reads the text of a scenario file. Files that it names are looked for beside `path`.
    pub fn parse(text: &str, path: &Path, library: &Library, model: Option<&Path>) -> Result<Self> {
        let file: ScenarioFile = parse_toml(text, path)?;
        let scenario =
            Self::load(file, path, library, model).map_err(|e| e.within(path.display()))?;
        Ok(Self { text: fingerprint(&text), ..scenario })
    }

    fn load(
        mut file: ScenarioFile,
        path: &Path,
        library: &Library,
        model: Option<&Path>,
    ) -> Result<Self> {
        let (folder, rules) =
            (path.parent().unwrap_or(Path::new("")), file.reference.clone().unwrap_or_default());
        let source = Source::new(folder, rules.dataset.as_deref(), library)?;
        require(
            model.is_none() || file.robots.len() < 2,
            "--model cannot tell which of its robots to replace",
        )?;
        let mut values = Values::new();
        let set_up = |own: &RobotFile| {
            let robot = match model {
                Some(path) => Robot::load_with(path, concave(own.decompose))?,
                None => load_robot(own, folder, &source, library)?,
            };
            robot.mjcf.iter().for_each(|model| values = overridden(&model.values, &values));
            Rig::new(robot, own, !file.objects.is_empty(), file.robots.len() > 1)
        };
        let mut rig =
            Rig::joined(file.robots.iter().map(set_up).collect::<Result<_>>()?, &file.robots)?;
        let commands = file.controller.as_ref().map(|controller| {
            let rig = rig.as_mut().ok_or(Error::Input("[controller] needs a [robot]".into()))?;
            Commands::load(controller, folder, rig, &rules.map)
        });
        let mut commands = commands.transpose()?;
        if let Some(rig) = rig.as_mut().filter(|_| file.is_probe) {
            let own = probe::commands(rig);
            if let (Program::Swing(swings), None) = (&own.program, &rig.robot.mjcf) {
                rig.start = Some(swings.iter().map(|swing| swing[0]).collect());
            }
            (file.tracks, commands) = (probe::tracks(rig), Some(own));
            if file.tracks.is_empty() {
                return Err(Error::in_file(path, "nothing in it can move"));
            }
        }
        require(
            commands.as_ref().is_none_or(|own| own.law != LawName::Model)
                || !rules.joints.iter().flatten().any(|own| *own == Quantity::Effort),
            "efforts cannot be scored under law = \"model\"; the PD law takes its gains from the model",
        )?;
        let objects =
            file.objects.iter().map(|own| Object::load(own, folder)).collect::<Result<_>>()?;
        let tracks = tracked_bodies(&file, rig.as_ref())?;

        let has_recordings = rules.files.is_some();
        let has_own_commands =
            commands.as_ref().is_some_and(|own| matches!(own.program, Program::OfEachEpisode));
        require(
            has_recordings || !has_own_commands,
            "[controller] needs either `waypoints` or `log`, or recordings that hold the commands",
        )?;
        let has_joints = rig.as_ref().is_some_and(|rig| !rig.joints.is_empty());
        require(
            !tracks.is_empty() || (has_recordings && has_joints),
            "it needs a [[track]], or a robot and logs of its joints",
        )?;
        let duration = file.duration.or(commands.as_ref().and_then(Commands::logged_duration));
        let mut has_trials = false;
        if let Some(rules) = &mut file.reference {
            rules.kind = rules
                .kind
                .or((has_own_commands || tracks.is_empty()).then_some(ReferenceMode::Trials));
            rules.check()?;
            has_trials = rules.has_trials();
        }
        require(
            has_trials || !has_own_commands,
            "repeats share their commands, so [controller] needs `waypoints` or a `log`",
        )?;
        let duration = duration.or(has_trials.then_some(MAX_DURATION));
        let duration =
            duration.ok_or_else(|| Error::Input("it needs a `duration`, in s".into()))?;
        require(
            duration > 0.0 && duration <= MAX_DURATION,
            format!("duration is {duration}; it must be above 0 and at most {MAX_DURATION} s"),
        )?;
        require(
            has_trials || rules.rate * duration <= MAX_SAMPLES,
            format!("duration × rate is over the limit of {MAX_SAMPLES:e} samples"),
        )?;

        let of_groups = rules.groups.iter().filter_map(|group| group.frame.as_ref()).map(Some);
        let mut frames = Vec::new();
        for prefix in [rules.frame.as_ref()].into_iter().chain(of_groups).map(frame_prefix) {
            frames.extend(Some(prefix).filter(|own| !tracks.is_empty() && !frames.contains(own)));
        }
        let name = file
            .name
            .unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
        let blueprint = Blueprint { name: name.clone(), rig, commands, objects, tracks, frames };
        Ok(Self {
            name,
            description: file.description,
            path: path.to_owned(),
            duration,
            tracks: file.tracks,
            reference: file.reference,
            source,
            fit: file.fit,
            values: overridden(&values, &file.parameters.0),
            is_probe: file.is_probe,
            clock_origin: blueprint.commands.as_ref().map_or(0.0, |own| own.clock_origin),
            infer_corrections: file.controller.is_some_and(|own| own.infer_corrections),
            text: String::new(),
            given: Vec::new(),
            layout: Arc::new(Layout::of(|binder| blueprint.bind(binder, 0))),
            blueprint: Arc::new(blueprint),
        })
    }

    /// The files of its recordings, in natural order. None if their data set is not installed.
    pub fn recordings(&self) -> Result<Vec<PathBuf>> {
        match self.reference.as_ref().and_then(|rules| rules.files.as_ref()) {
            Some(files) if self.given.is_empty() => self.source.find(files),
            _ => Ok(self.given.clone()),
        }
    }

    /// Takes these files, folders or globs in place of its own ground truth. They are read by its rules.
    pub fn use_recordings(&mut self, given: &[PathBuf]) -> Result<()> {
        require(
            !self.is_probe,
            "a model alone has no commands to go with recordings; `realgap init` writes a scenario for both",
        )?;
        let rules = self.reference.get_or_insert_default();
        require(
            rules.logs.is_none(),
            "its recordings are paired with `logs`, so they cannot be replaced",
        )?;
        self.given = crate::source::files_among(given)?;
        (rules.files, rules.closed_form, rules.checkpoints) = (Some(String::new()), None, None);
        (rules.exclude, rules.published, self.source.dataset) = Default::default();
        rules.hold_out.retain(|own| !matches!(own, crate::Selector::Name(_)));
        Ok(())
    }

    /// The robot's joints that can move, in the order of [`Experiment::joints`].
    pub fn joints(&self) -> &[ScenarioJoint] {
        self.blueprint.rig.as_ref().map_or(&[], |rig| &rig.joints)
    }

    /// Its robots, as one model whose bodies are the first of the scene.
    pub fn robot(&self) -> Option<&Robot> {
        self.blueprint.rig.as_ref().map(|rig| &rig.robot)
    }

    /// The files of its robots.
    pub fn models(&self) -> &[RobotModel] {
        self.blueprint.rig.as_ref().map_or(&[], |rig| &rig.models)
    }

    /// How many of its joints a controller can drive. They come first.
    pub fn driven_joints(&self) -> usize {
        self.blueprint.rig.as_ref().map_or(0, |rig| rig.listed)
    }

    /// Whether it says where its robot starts.
    pub fn has_start(&self) -> bool {
        self.blueprint.rig.as_ref().is_some_and(|rig| rig.start.is_some())
    }

    /// The time on a recording's clock at which the scenario starts, given the recording's span.
    /// One that overlaps the commands is on their clock; any other starts with them.
    pub fn origin_in(&self, [first, last]: [f64; 2]) -> f64 {
        let (start, length) = (
            self.clock_origin,
            if self.duration < MAX_DURATION { self.duration } else { last - first },
        );
        if first < start + length && start < last { start } else { first }
    }

    /// Its commands, if it has a controller.
    pub fn program(&self) -> Option<&Program> {
        self.blueprint.commands.as_ref().map(|own| &own.program)
    }

    /// The commands in a run's own log, if that is where it takes them from. `signals` has an entry
    /// for each of its joints, and `times` are the log's on the run's clock.
    pub fn commands_in(
        &self,
        log: &JointLog,
        signals: &[JointSignals],
        times: &Timeline,
    ) -> Result<Option<CommandLog>> {
        let Blueprint { rig: Some(rig), commands: Some(commands), .. } = &*self.blueprint else {
            return Ok(None);
        };
        let read = || commands.of_log(log, &signals[..rig.listed], rig.driven(), times.clone());
        matches!(commands.program, Program::OfEachEpisode).then(read).transpose()
    }

    /// The scenario's own values, overridden by `chosen`. Choosing `friction` also overrides the
    /// more particular `friction.a.b`.
    pub fn values_with(&self, chosen: &Values) -> Values {
        overridden(&self.values, chosen)
    }

    /// Its parameters, each with the value that it has under `chosen` as its default.
    pub fn parameters(&self, chosen: &Values) -> Vec<Parameter> {
        let values = self.values_with(chosen);
        let mut binder = Binder::new(&values);
        self.blueprint.bind(&mut binder, 0);
        binder.into_declared()
    }

    /// The experiment with these values. One of the wrong kind becomes its [`Experiment::fault`].
    pub fn experiment(&self, chosen: &Values) -> Experiment {
        self.experiment_in(None, chosen)
    }

    /// The same as it is seen in the frame of a group of runs, by that frame's name.
    pub fn experiment_in(&self, frame: Option<&String>, chosen: &Values) -> Experiment {
        let values = self.values_with(chosen);
        let frame = frame
            .and_then(|_| self.blueprint.frames.iter().position(|own| *own == frame_prefix(frame)));
        match self.layout.assign(&values) {
            Ok(assignment) => self.assemble(&assignment, values, frame.unwrap_or(0)),
            Err(fault) => {
                let nominal =
                    self.layout.assign(&Values::new()).expect("no values are no wrong ones");
                Experiment { fault: Some(fault), ..self.assemble(&nominal, Values::new(), 0) }
            }
        }
    }

    /// `values` are for the engine's settings.
    fn assemble(&self, assignment: &Assignment, values: Values, frame: usize) -> Experiment {
        let rate = self.reference.as_ref().map_or(0.0, |rules| rules.rate);
        Experiment {
            duration: self.duration,
            sample_interval: rate.recip().min(Experiment::DEFAULT_SAMPLE_INTERVAL),
            values,
            ..self.blueprint.bind(&mut self.layout.binder(assignment), frame)
        }
    }

    /// A name and a fingerprint for each of its parts. None depends on where its files are.
    pub fn fingerprints(&self) -> [(&'static str, String); 3] {
        let Blueprint { rig, commands, .. } = &*self.blueprint;
        let ratings =
            rig.as_ref().map(|rig| (&rig.robot.ratings, realgap_model::flatten(&rig.robot.start)));
        let scene = self.experiment(&Values::new()).scene;
        let rules =
            (&scene.exclusions, Vec::from_iter(&scene.shape_pairs), &scene.gravity_compensation);
        [
            ("the scenario file", self.text.clone()),
            (
                "the model",
                fingerprint(&(
                    &scene.bodies,
                    &scene.tendons,
                    &scene.loops,
                    scene.fluid,
                    rules,
                    ratings,
                    &self.values,
                )),
            ),
            (
                "the commands",
                commands.as_ref().map_or(String::new(), |own| own.fingerprint.clone()),
            ),
        ]
    }

    /// The folder that the files it names are in.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}
