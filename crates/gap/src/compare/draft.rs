//! Drafts a scenario file from a URDF, recordings and a command log.

use std::io::Write;
use std::path::{Path, PathBuf};

use realgap_engines::Catalogue;
use realgap_mocap::{
    Format, Quantity, ReadOptions, Recording, TrackedBody, UpAxis, read_joint_log,
};
use realgap_model::{Error, Result, Robot, Trajectory, Values};
use realgap_scenarios::{Align, Commands, Library, Scenario, Template, roll_out};

use super::doubt::likely_cause;
use super::matching::{Match, STILL, best_match, is_named_after, time_at_rest};
use super::pairs::{Paths, span};
use super::paths::{glob_of, seen_from};
use super::reach;
use crate::recordings::{Source, clock_origin, stem};
use crate::{Selection, Study};

/// Recordings are on the log's clock if each follows the commands by a delay in this range, in s,
/// and by the same delay to within `SAME_DELAY`.
const DELAYS: std::ops::Range<f64> = -0.02..0.25;
const SAME_DELAY: f64 = 0.01;
/// A body that moves this many times the length of the robot is not in the unit that was assumed.
const FAR_BEYOND_REACH: f64 = 10.0;
/// Clocks and rest periods are judged from this many recordings.
const MOST_JUDGED: usize = 8;

/// What a user has, from which to draft a scenario.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The folder for `scenario.toml`.
    pub folder: PathBuf,
    /// The robot.
    pub urdf: PathBuf,
    /// Recordings of one motion, or folders or globs of them.
    pub recordings: Vec<PathBuf>,
    /// How to read them.
    pub read: ReadOptions,
    /// The log of what the robot was told.
    pub commands: Option<PathBuf>,
    /// What that log holds; by default the first of position, velocity and effort that it can.
    pub quantity: Option<Quantity>,
    /// The recorded body to score; by default the one that follows the robot best.
    pub body: Option<String>,
    /// The link that it is on; by default the one that it follows best.
    pub link: Option<String>,
}

/// A written scenario file.
pub struct Drafted {
    /// Where it is.
    pub path: PathBuf,
    /// What was guessed, and what to check.
    pub notes: Vec<String>,
}

impl Draft {
    /// Writes the scenario, once it is known to load. Never replaces a file.
    pub fn write(&self, library: &Library) -> Result<Drafted> {
        let path = self.folder.join("scenario.toml");
        if path.exists() {
            return Err(Error::in_file(
                &path,
                "it exists already; move it, or name another folder",
            ));
        }
        let is_new = !self.folder.exists();
        std::fs::create_dir_all(&self.folder).map_err(|e| Error::writing(&self.folder, e))?;
        let template = self.guess(&path, library).inspect_err(|_| {
            let _ = is_new.then(|| std::fs::remove_dir(&self.folder));
        })?;
        std::fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(template.to_string().as_bytes()))
            .map_err(|cause| Error::writing(&path, cause))?;
        Ok(Drafted { path, notes: template.notes })
    }

    fn guess(&self, path: &Path, library: &Library) -> Result<Template> {
        let robot = Robot::load(&self.urdf)?;
        let mut template = Template::of_robot(&robot, seen_from(&self.folder, &self.urdf)?);
        let folder = self.folder.canonicalize().map_err(|e| Error::in_file(&self.folder, e))?;
        template.name = folder.file_name().unwrap_or_default().to_string_lossy().into();
        let files = self.find_recordings(&mut template)?;
        let recordings = self.read_some(&files, &mut template)?;
        let bodies =
            self.candidate_bodies(&recordings[0]).map_err(|e| e.within(files[0].display()))?;
        let namesake = |body: &&TrackedBody| {
            let link = robot.bodies.iter().find(|link| is_named_after(&body.name, &link.name))?;
            Some((body.name.clone(), link.name.clone()))
        };
        (template.recorded, template.link) =
            bodies.iter().find_map(namesake).unwrap_or((bodies[0].name.clone(), template.link));
        template.link = self.link.clone().unwrap_or(template.link);
        let load =
            |template: &Template| Scenario::parse(&template.to_string(), path, library, None);
        if let Some(log) = &self.commands {
            let file = seen_from(&self.folder, log)?;
            let commands = Commands::guess(file, &read_joint_log(log)?, &robot, self.quantity);
            template.follow(commands.map_err(|error| error.within(log.display()))?);
            let scenario = load(&template)?;
            let links = self.link_paths(&scenario)?;
            let found = best_match(&bodies, &links);
            let furthest =
                links.iter().map(|link| &link.1).max_by(|a, b| reach(a).total_cmp(&reach(b)));
            let pair = found
                .as_ref()
                .map(|own| (own.body, own.path))
                .or(furthest.map(|path| (bodies[0], path)));
            let paths = pair.map(|(body, simulated)| Paths {
                real: &body.trajectory,
                simulated,
                offset: 0.0,
            });
            match (paths.and_then(|paths| likely_cause(paths, recordings[0].rate_hz)), found) {
                (Some(cause), _) => template.notes.push(format!(
                    "{} Until that is mended the track is a guess and no frames are set: remove this scenario and run `init` again.",
                    cause.explanation("--")
                )),
                (None, Some(found)) => adopt(&found, &recordings, &scenario, &mut template)?,
                (None, None) => template.notes.push(
                    "No recorded body moves as a link does under these commands, so the track is a guess and no frames are set. Check --units, --rate, --quantity and the start position.".into(),
                ),
            }
        } else {
            let [first, last] = span(&recordings[0].body(Some(&template.recorded))?.trajectory);
            let size: f64 = robot
                .bodies
                .iter()
                .map(|link| link.parent_from_body.translation.vector.norm())
                .sum();
            let travel = reach(&recordings[0].body(Some(&template.recorded))?.trajectory);
            if travel > FAR_BEYOND_REACH * size.max(0.1) {
                template.notes.push(format!(
                    "The recorded body moves {travel:.0} m, and the robot is {size:.2} m long. If the file is in mm, give --units mm."
                ));
            }
            let on_own_clock = 0.0 < first && first < last - first;
            template.duration = if on_own_clock { last } else { last - first }.max(0.1);
            template.notes.push(
                "Without --commands the robot holds still, and the gap means nothing until [controller] says what the real one was told.".into(),
            );
        }
        let names = recordings[0].bodies.iter().map(|body| body.name.clone());
        template.other_bodies = names.filter(|name| *name != template.recorded).collect();
        Study::load(&load(&template)?, library, None, Selection::All, 0)?;
        Ok(template)
    }

    /// The recordings in natural order. Gives the template a glob of exactly these.
    fn find_recordings(&self, template: &mut Template) -> Result<Vec<PathBuf>> {
        let mut names = Vec::new();
        for given in &self.recordings {
            if !given.is_dir() {
                let here = Source { folder: PathBuf::new(), dataset: None };
                let files = if given.exists() {
                    vec![given.clone()]
                } else {
                    here.find(&given.to_string_lossy())?
                };
                for file in files {
                    names.push(seen_from(&self.folder, &file)?);
                }
                continue;
            }
            let (count, inside) = (names.len(), Source { folder: given.clone(), dataset: None });
            for file in inside.find("[!.]*")?.iter().filter(|file| file.is_file()) {
                let name = seen_from(&self.folder, file)?;
                let is_input =
                    |input: &PathBuf| seen_from(&self.folder, input).is_ok_and(|n| n == name);
                if self.commands.iter().chain([&self.urdf]).any(is_input) {
                    continue;
                }
                match realgap_mocap::read(file, &self.read) {
                    Ok(_) => names.push(name),
                    Err(cause) => template.notes.push(format!("Not used: {cause}")),
                }
            }
            if names.len() == count {
                let causes = template.notes.last().map_or("", String::as_str);
                return Err(Error::in_file(given, format!("it holds no recording. {causes}")));
            }
        }
        if names.is_empty() {
            return Err(Error::Input("a scenario needs a recording".into()));
        }
        template.files = glob_of(&names);
        let wanted: Vec<_> = names.iter().map(|name| self.folder.join(name)).collect();
        let is_wanted = |file: &PathBuf| {
            wanted.iter().any(|other| other.canonicalize().ok() == file.canonicalize().ok())
        };
        let matched =
            Source { folder: self.folder.clone(), dataset: None }.find(&template.files)?;
        let (files, strays): (Vec<_>, Vec<_>) = matched.into_iter().partition(is_wanted);
        template.exclude = strays.iter().map(|file| stem(file)).collect();
        names.sort();
        names.dedup();
        if files.iter().filter(|file| !template.exclude.contains(&stem(file))).count() < names.len()
        {
            return Err(Error::Input(
                "no one glob matches just these recordings; put them in one folder".into(),
            ));
        }
        Ok(files)
    }

    /// Reads the first few recordings, and tells the template how.
    fn read_some(&self, files: &[PathBuf], template: &mut Template) -> Result<Vec<Recording>> {
        template.read = self.read.clone();
        let first = realgap_mocap::read(&files[0], &self.read)?;
        let rate = first
            .rate_hz
            .ok_or_else(|| Error::in_file(&files[0], "it has no times; give --rate"))?;
        template.rate = rate.round().clamp(1.0, 50.0);
        if first.format == Format::Motive {
            template.read.up.get_or_insert(UpAxis::Y);
        }
        files
            .iter()
            .take(MOST_JUDGED)
            .map(|file| realgap_mocap::read(file, &template.read))
            .collect()
    }

    /// The chosen body, or else all that are ever tracked, the furthest moving first.
    fn candidate_bodies<'a>(&self, recording: &'a Recording) -> Result<Vec<&'a TrackedBody>> {
        let mut bodies: Vec<_> =
            recording.bodies.iter().filter(|body| !body.trajectory.times.is_empty()).collect();
        if self.body.is_some() || bodies.is_empty() {
            let name = self.body.as_ref().unwrap_or(&recording.bodies[0].name);
            return Ok(vec![recording.body(Some(name))?]);
        }
        bodies.sort_by(|a, b| reach(&b.trajectory).total_cmp(&reach(&a.trajectory)));
        Ok(bodies)
    }

    /// The path under the commands of the chosen link, or else of every link that can move.
    fn link_paths(&self, scenario: &Scenario) -> Result<Vec<(String, Trajectory)>> {
        let mut experiment = scenario.experiment(&Values::new());
        let scene = &experiment.scene;
        if self.link.is_none() {
            experiment.tracked =
                (0..scene.bodies.len()).filter(|&b| scene.carrier(b).0.is_some()).collect();
        }
        let engine = Catalogue::default().get("pgs")?;
        let rollout = roll_out(&*engine, &mut [(&experiment).into()]).remove(0)?;
        let names = experiment.tracked.iter().map(|&body| scene.bodies[body].name.clone());
        Ok(names.zip(rollout.paths).collect())
    }
}

/// Gives the template the track, the frames and the alignment that follow from a match.
fn adopt(
    found: &Match,
    recordings: &[Recording],
    scenario: &Scenario,
    template: &mut Template,
) -> Result<()> {
    let (body, link, fit) = (&found.body.name, found.link, &found.fit);
    (template.recorded, template.link) = (body.clone(), link.into());
    template.frames = Some([fit.frames.world, fit.frames.marker]);
    template.notes.push(format!(
        "Body `{body}` follows link `{link}`, to {:.1} mm once the world frame and the marker are fitted.",
        fit.misfit * 1e3
    ));
    template.notes.extend(fit.caveat());
    let runs = recordings.iter().map(|recording| Ok(&recording.body(Some(body))?.trajectory));
    let runs: Vec<&Trajectory> = runs.collect::<Result<_>>()?;
    let delay = |run: &&Trajectory| Some(found.offset_of(run)? - clock_origin(scenario, span(run)));
    let delays: Vec<_> = runs.iter().filter_map(delay).collect();
    if delays.iter().all(|delay| DELAYS.contains(delay) && (delay - delays[0]).abs() < SAME_DELAY) {
        template.notes.push("The recordings are on the log's clock.".into());
        return Ok(());
    }
    let least = |figure: fn(&Trajectory) -> f64| {
        runs.iter().map(|run| figure(run)).fold(f64::INFINITY, f64::min)
    };
    template.align = Align::Onset;
    template.rest = (least(time_at_rest) / 2.0).min(1.0);
    template.onset_distance = (least(reach) / 4.0).clamp(STILL / 2.0, template.onset_distance);
    let caution = if template.rest < 0.05 {
        " That needs each to start at rest, and one may not."
    } else {
        ""
    };
    template.notes.push(format!(
        "The recordings have clocks of their own, so they are aligned at the onset of motion.{caution}"
    ));
    Ok(())
}
