//! Drafts a scenario from motion capture and a command log.

use std::path::{Path, PathBuf};

use realgap_engines::Catalogue;
use realgap_formats::Robot;
use realgap_gap::{Selection, Study};
use realgap_model::{Error, Result, Trajectory, Values};
use realgap_recordings::{Format, ReadOptions, Recording, TrackedBody, UpAxis, read_log};
use realgap_scenarios::{Align, Library, Scenario, roll_out};

use super::draft::{Draft, Found};
use super::matching::{Match, STILL, best_match, is_named_after, time_at_rest};
use super::paths::seen_from;
use super::pose_template::{Commands, Template};
use crate::compare::doubt::likely_cause;
use crate::compare::pairs::{Paths, reach, span};

/// Recordings are on the log's clock if each follows the commands by a delay in this range, in s,
/// and by the same delay to within `SAME_DELAY`.
const DELAYS: std::ops::Range<f64> = -0.02..0.25;
const SAME_DELAY: f64 = 0.01;
/// A body that moves this many times the length of the robot is not in the unit that was assumed.
const FAR_BEYOND_REACH: f64 = 10.0;
/// Clocks and rest periods are judged from this many recordings.
const MAX_JUDGED: usize = 8;

impl Draft {
    pub(super) fn guess_from_poses(
        &self,
        robot: &Robot,
        path: &Path,
        library: &Library,
    ) -> Result<Template> {
        let mut template = Template::of_robot(robot, seen_from(&self.folder, &self.model)?);
        let Found { files, glob, exclude, notes } =
            self.find_recordings(|file| realgap_recordings::read(file, &self.read).map(drop))?;
        (template.name, template.files, template.exclude) = (self.name()?, glob, exclude);
        template.notes.extend(notes);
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
            let commands = Commands::guess(
                file,
                &read_log(log, &ReadOptions::default(), &self.map)?,
                robot,
                (self.quantity, &self.map),
            );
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

    /// Reads the first few recordings, and tells the template how.
    fn read_some(&self, files: &[PathBuf], template: &mut Template) -> Result<Vec<Recording>> {
        template.read = self.read.clone();
        let first = realgap_recordings::read(&files[0], &self.read)?;
        let rate = first
            .rate_hz
            .ok_or_else(|| Error::in_file(&files[0], "it has no times; give --rate"))?;
        template.rate = rate.round().clamp(1.0, 50.0);
        if first.format == Format::Motive {
            template.read.up.get_or_insert(UpAxis::Y);
        }
        files
            .iter()
            .take(MAX_JUDGED)
            .map(|file| realgap_recordings::read(file, &template.read))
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
    let delay = |run: &&Trajectory| Some(found.offset_of(run)? - scenario.origin_in(span(run)));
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
