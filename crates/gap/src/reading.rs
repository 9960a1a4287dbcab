//! Reads a scenario's recordings as episodes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use realgap_model::{Error, Result, SAME_INSTANT, Timeline, Value, checksum, require};
use realgap_recordings::{JointLog, TrackedBody, read_bodies, read_log};
use realgap_rollout::Program;
use realgap_scenarios::{Align, ReferenceFile, Scenario, Scoring, Selector};

use crate::align::Rest;
use crate::episode::{Condition, Episode, TrackFacts};
use crate::logged::LoggedJoints;
use crate::measured::Measured;
use crate::selection::{as_meant, episode_names, is_named, selects, stray};

/// A file is read in one pass for every so many bytes, a few bodies at a time, to bound the memory.
const BYTES_A_PASS: u64 = 32 << 20;

/// A scenario's files, and how they are read.
pub(crate) struct Reader<'a> {
    scenario: &'a Scenario,
    rules: &'a ReferenceFile,
    /// Those of `hold_out`, and those of each group.
    hold_out: Vec<Selector>,
    groups: Vec<Vec<Selector>>,
}

/// Where a run's poses are sampled.
struct Grid {
    /// On the episode's clock.
    times: Timeline,
    /// The stamp of the pose file at which that clock reads 0.
    origin: f64,
    /// When the first body is first seen, on the file's clock.
    first_seen: f64,
    span: [f64; 2],
}

/// Reads the runs at `paths`, but for the excluded ones. They have no channels of joints yet.
pub(crate) fn read_runs(
    paths: &[PathBuf],
    scenario: &Scenario,
    rules: &ReferenceFile,
) -> Result<Vec<Episode>> {
    let names = episode_names(paths);
    let named = |name: &String| {
        Vec::from_iter((0..paths.len()).filter(|&k| is_named(&paths[k], &names[k], name)))
    };
    if let Some(name) = rules.exclude.iter().find(|name| named(name).is_empty()) {
        return Err(Error::unknown("recording to exclude", name, &names));
    }
    let excluded = Vec::from_iter(rules.exclude.iter().flat_map(named));
    let kept = Vec::from_iter((0..paths.len()).filter(|index| !excluded.contains(index)));
    require(!kept.is_empty(), "[reference] exclude leaves no recording")?;
    let logs = rules.logs.as_ref().map_or(Ok(paths.to_vec()), |logs| scenario.source.find(logs))?;
    let (files, count) = (paths.len(), logs.len());
    require(
        count == files,
        format!(
            "[reference] `files` matches {files} recordings and `logs` {count}; each needs its own"
        ),
    )?;

    let meant = |all: &Vec<Selector>| all.iter().map(|own| as_meant(own, paths, &names)).collect();
    let groups = rules.groups.iter().map(|group| meant(&group.runs)).collect();
    let reader = Reader { scenario, rules, hold_out: meant(&rules.hold_out), groups };
    let read = |&index: &usize| {
        let (mut run, selected) = reader.run(&paths[index], &logs[index], &names[index])?;
        run.held_out |= rules.hold_out.is_empty() && (index + 1) % rules.hold_out_every == 0;
        Ok((run, selected))
    };
    let runs: Vec<Result<_>> = kept.par_iter().map(read).collect();
    let (runs, selected): (Vec<_>, Vec<Vec<bool>>) = runs.into_iter().collect::<Result<_>>()?;
    for (index, (selector, purpose)) in reader.selectors().enumerate() {
        let is_of_excluded =
            |&k: &usize| selects(selector, &paths[k], &names[k], |_| Ok(f64::NAN)) == Ok(true);
        if !matches!(selector, Selector::After(_))
            && !selected.iter().any(|own| own[index])
            && !excluded.iter().any(is_of_excluded)
        {
            return Err(stray(selector, purpose, &names));
        }
    }
    Ok(runs)
}

impl Reader<'_> {
    /// Those of the groups, and then those of `hold_out`.
    fn selectors(&self) -> impl Iterator<Item = (&Selector, &'static str)> {
        let of_groups = self.groups.iter().flatten().map(|own| (own, "of a group"));
        of_groups.chain(self.hold_out.iter().map(|own| (own, "to hold out")))
    }

    fn has_own_commands(&self) -> bool {
        matches!(self.scenario.program(), Some(Program::OfEachEpisode))
    }

    fn needs_joints(&self) -> bool {
        let Self { scenario, rules, .. } = self;
        let is_asked =
            rules.joints.as_ref().is_some_and(|own| !own.is_empty()) || rules.logs.is_some();
        let is_implied = scenario.tracks.is_empty()
            || self.has_own_commands()
            || rules.score != Scoring::OpenLoop;
        !scenario.joints().is_empty() && (is_asked || is_implied)
    }

    fn needs_constants(&self) -> bool {
        let is_stated = |name: &String| {
            self.rules.groups.iter().any(|group| group.parameters.0.contains_key(name))
        };
        let is_constant =
            |own: &Selector| matches!(own, Selector::Value(name, _) if !is_stated(name));
        !self.rules.values.is_empty() || self.selectors().any(|(own, _)| is_constant(own))
    }

    /// Also gives whether each of [`Self::selectors`] stands for it.
    fn run(&self, path: &Path, log_path: &Path, name: &str) -> Result<(Episode, Vec<bool>)> {
        let Self { scenario, rules, .. } = self;
        let mut run = Episode { name: name.into(), path: path.into(), ..Episode::default() };
        // The read options describe `files`, and so a separate log has none.
        let options = if rules.logs.is_some() { Default::default() } else { rules.read.clone() };
        let read = || scenario.source.read(log_path, |path| read_log(path, &options, &rules.map));
        let (log, log_checksum) =
            (self.needs_joints() || self.needs_constants()).then(read).transpose()?.unzip();
        let within_log = |error: Error| error.within(log_path.display());
        let selected = self.set_condition(&mut run, log.as_ref()).map_err(within_log)?;

        let log = log.filter(|_| self.needs_joints());
        let log_span = log.as_ref().map(|log| log.times.span());
        let mut log_origin = log_span
            .map(|span| if self.has_own_commands() { span[0] } else { scenario.origin_in(span) });
        run.span = [f64::NEG_INFINITY, f64::INFINITY];
        if !scenario.tracks.is_empty() {
            let read = |path: &Path| self.read_poses(path, log_span.zip(log_origin), &mut run);
            let (shift, checksum) = scenario.source.read(path, read)?;
            (log_origin, run.checksum) = (log_origin.map(|origin| origin + shift), checksum);
        }
        run.checksum = match log_checksum {
            Some(own) if run.checksum.is_empty() || own == run.checksum => own,
            Some(own) => checksum::of_bytes(own + &run.checksum),
            None => run.checksum,
        };
        if let Some((log, origin)) = log.zip(log_origin) {
            let logged = LoggedJoints::new(&log, origin, scenario, rules).map_err(within_log)?;
            let [first, last] = logged.times.span();
            run.span = [run.span[0].max(first), run.span[1].min(last)];
            run.rate_hz = logged.times.median_step().map_or(0.0, f64::recip).max(run.rate_hz);
            run.log = Some(Arc::new(logged));
        }
        Ok((run, selected))
    }

    /// Gives a run its own values, its frame and its side of the split.
    fn set_condition(&self, run: &mut Episode, log: Option<&JointLog>) -> Result<Vec<bool>> {
        let constant = |name: &str| log.map_or(Ok(f64::NAN), |log| log.constant(name));
        let (mut condition, mut selected) = (Condition::default(), Vec::new());
        for (name, source) in &self.rules.values {
            condition.values.insert(
                name.clone(),
                (constant(&source.from)? * source.scale.unwrap_or(1.0)).into(),
            );
        }
        let mut select = |selectors: &[Selector], condition: &Condition| {
            let value_of = |name: &str| match condition.values.get(name).and_then(Value::number) {
                Some(value) => Ok(value),
                None if self.rules.groups.iter().any(|own| own.parameters.0.contains_key(name)) => {
                    Ok(f64::NAN)
                }
                None => constant(name),
            };
            let own: Vec<bool> = selectors
                .iter()
                .map(|own| selects(own, &run.path, &run.name, value_of))
                .collect::<Result<_>>()?;
            selected.extend(&own);
            Ok(own.contains(&true))
        };
        for (group, selectors) in self.rules.groups.iter().zip(&self.groups) {
            if select(selectors, &condition)? {
                condition.values.extend(group.parameters.0.clone());
                condition.frame = group.frame.clone().or(condition.frame);
            }
        }
        run.held_out = select(&self.hold_out, &condition)?;
        run.condition = condition;
        Ok(selected)
    }

    /// Gives a run a channel for each track. `log` is the span of its joint log and the stamp there
    /// at which the commands start. Gives how much later than that the run's clock reads 0.
    fn read_poses(
        &self,
        path: &Path,
        log: Option<([f64; 2], f64)>,
        run: &mut Episode,
    ) -> Result<f64> {
        let (tracks, rules) = (&self.scenario.tracks, self.rules);
        let size = path.metadata().map_or(0, |own| own.len());
        let together = tracks.len().div_ceil((size / BYTES_A_PASS).max(1) as usize);
        let mut placed: Option<(Grid, f64)> = None;
        for some in tracks.chunks(together) {
            let names = Vec::from_iter(
                some.iter().map(|track| track.recorded.as_deref().unwrap_or(&track.name)),
            );
            let recording = read_bodies(path, &rules.read, &names)?;
            let no_clock =
                || Error::in_file(path, "it has no times; give `rate` in [reference.read]");
            let rate_hz = recording.rate_hz.ok_or_else(no_clock)?;
            let is_alone =
                tracks.len() == 1 && recording.bodies.len() == 1 && tracks[0].recorded.is_none();
            let bodies = names.iter().map(|&name| recording.body((!is_alone).then_some(name)));
            let bodies: Vec<_> =
                bodies.collect::<Result<_>>().map_err(|error| error.within(path.display()))?;
            if placed.is_none() {
                run.rate_hz = rate_hz;
                placed =
                    Some(self.grid(&bodies, log).map_err(|error| error.within(path.display()))?);
            }
            let (grid, _) = placed.as_ref().expect("just set");
            run.span = grid.span;
            bodies.into_iter().for_each(|body| self.add_track(body, grid, run));
        }
        Ok(placed.map_or(0.0, |(_, shift)| shift))
    }

    /// A trial is sampled where its first body is, and a repeat at the scenario's rate from its onset.
    fn grid(&self, bodies: &[&TrackedBody], log: Option<([f64; 2], f64)>) -> Result<(Grid, f64)> {
        let (Self { scenario, rules, .. }, path) = (self, &bodies[0].trajectory);
        let [first_seen, last] = path.span().expect("a body has samples");
        let spans = bodies.iter().filter_map(|body| body.trajectory.span());
        let span = spans.fold([first_seen, last], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let start = match log {
            // Poses that overlap the log are on its clock. Any others start with it.
            Some(([from, until], origin)) if span[0] < until && from < span[1] => origin,
            Some(([from, _], origin)) => span[0] + origin - from,
            None if rules.has_trials() => first_seen,
            None => scenario.origin_in(span),
        };
        if rules.has_trials() {
            let times = Timeline { origin: start, ..path.times.iter().copied().collect() };
            return Ok((Grid { span: times.span(), times, origin: start, first_seen }, 0.0));
        }
        let (name, distance) = (&bodies[0].name, rules.onset_distance);
        let origin = match rules.align {
            Align::None => start,
            Align::Onset => Rest::of(path, rules.rest.map(|time| first_seen + time)).onset(path, distance).ok_or_else(|| {
                Error::Input(format!("`{name}` never moves {distance} m from rest, so it has no onset; check the units, lower onset_distance, or use align = \"none\""))
            })?,
        };
        let count = ((span[1] - origin + 1.0).min(scenario.duration) * rules.rate) as usize + 1;
        let times = (0..count).map(|k| k as f64 / rules.rate).collect();
        Ok((Grid { times, origin, first_seen, span: [0.0, last - origin] }, origin - start))
    }

    fn add_track(&self, body: &TrackedBody, grid: &Grid, run: &mut Episode) {
        let (path, times) = (&body.trajectory, &grid.times);
        let stamps = times.stamps.iter().map(|stamp| stamp + (grid.origin - times.origin));
        let rest = (!self.rules.has_trials())
            .then(|| Rest::of(path, self.rules.rest.map(|time| grid.first_seen + time)));
        let pose = |stamp: f64| {
            path.at(stamp).map(|pose| rest.as_ref().map_or(pose, |rest| rest.relative(pose)))
        };
        let velocity = |stamp: f64| {
            let row = path.times.partition_point(|&own| own < stamp - SAME_INSTANT);
            body.velocities.get(row).copied().filter(|own| {
                path.times[row] <= stamp + SAME_INSTANT
                    && own[0].sum().is_finite()
                    && own[1].sum().is_finite()
            })
        };
        let with_velocity =
            stamps.clone().take(if body.velocities.is_empty() { 0 } else { usize::MAX });
        run.channels.push(Measured::of_poses(times.clone(), stamps.map(pose)));
        run.tracks.push(TrackFacts {
            has_orientation: path.has_orientation,
            left_out: body.left_out.clone(),
            velocities: Arc::new(with_velocity.map(velocity).collect()),
        });
    }
}
