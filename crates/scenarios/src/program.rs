//! A scenario's commands: waypoints, one log for all runs, or each run's own.

use std::path::Path;
use std::sync::Arc;

use realgap_model::checksum::fingerprint;
use realgap_model::{Error, Quantity, Result, Signal, Timeline, require};
use realgap_recordings::{ColumnMap, Field, JointLog, JointSignals, ReadOptions, read_log};
use realgap_rollout::{BetweenRows, CommandLog, Program, Switch, Waypoint};

use crate::file::{ControllerFile, LawName};
use crate::robot::{Rig, ScenarioJoint};

/// A checked `[controller]` table.
#[derive(Clone, Debug)]
pub struct Commands {
    pub program: Program,
    pub law: LawName,
    pub between_rows: BetweenRows,
    pub off_at: Option<f64>,
    /// The time on a log's own clock at which it starts, in s.
    pub clock_origin: f64,
    pub fingerprint: String,
}

impl Commands {
    /// A log of positions says where the robot starts, unless the scenario does.
    pub fn load(
        file: &ControllerFile,
        folder: &Path,
        rig: &mut Rig,
        map: &ColumnMap,
    ) -> Result<Self> {
        let has_waypoints = !file.waypoints.is_empty();
        require(
            !(has_waypoints && file.log.is_some()),
            "[controller] needs either `waypoints` or `log`, not both",
        )?;
        require(
            file.off_at.is_none_or(|time| time >= 0.0),
            "[controller] off_at must not be negative",
        )?;
        let (law, between_rows) = match (&file.log, file.quantity) {
            (Some(_), Quantity::Effort) => (LawName::Effort, BetweenRows::Linear),
            (Some(_), _) => (LawName::Velocity, BetweenRows::Linear),
            (None, _) => {
                (if has_waypoints { LawName::Velocity } else { LawName::Pd }, BetweenRows::Hold)
            }
        };
        let mut commands = Self {
            program: Program::OfEachEpisode,
            law: file.law.unwrap_or(law),
            between_rows: file.between_rows.unwrap_or(between_rows),
            off_at: file.off_at,
            clock_origin: 0.0,
            fingerprint: String::new(),
        };
        require(
            commands.law != LawName::Model || (has_waypoints && rig.robot.mjcf.is_some()),
            "[controller] law = \"model\" needs `waypoints`, and one robot from an MJCF file",
        )?;
        if has_waypoints {
            require(
                commands.law != LawName::Effort,
                "[controller] waypoints are positions, which the effort law cannot follow",
            )?;
            let waypoints = waypoints(file, rig)?;
            (commands.fingerprint, commands.program) =
                (fingerprint(&waypoints), Program::Waypoints(waypoints));
        } else if let Some(path) = file.log.as_ref().map(|name| folder.join(name)) {
            let log = read_log(&path, &ReadOptions::default(), map)?;
            let shared = commands.of_command_file(&log, rig.driven(), file.quantity, map);
            let shared = shared.map_err(|error| error.within(path.display()))?;
            let first = |joint: &[Option<Signal>; 3]| Some(joint[0].as_ref()?.get(0));
            rig.start = rig.start.take().or_else(|| shared.joints.iter().map(first).collect());
            commands.fingerprint = realgap_recordings::checksum(&path)?;
            (commands.clock_origin, commands.program) =
                (shared.times.origin, Program::Log(Arc::new(shared)));
        }
        Ok(commands)
    }

    fn is_linear(&self) -> bool {
        self.between_rows == BetweenRows::Linear
    }

    /// How long its log is, if it has one for all runs.
    pub fn logged_duration(&self) -> Option<f64> {
        if let Program::Log(log) = &self.program { Some(log.times.span()[1]) } else { None }
    }

    /// The commands of a file that may hold nothing else, and whose headings then need not say so.
    fn of_command_file(
        &self,
        log: &JointLog,
        joints: &[ScenarioJoint],
        quantity: Quantity,
        map: &ColumnMap,
    ) -> Result<CommandLog> {
        let signals = log.joints(&Vec::from_iter(joints.iter().map(ScenarioJoint::names)), map)?;
        let times = Timeline { origin: log.times.stamps[0], ..log.times.clone() };
        if self.law == LawName::Pd && signals.iter().any(JointSignals::is_commanded) {
            return self.of_log(log, &signals, joints, times);
        }
        let of_joint = |(joint, own): (&ScenarioJoint, &JointSignals)| {
            let mut commanded = [const { None }; 3];
            commanded[quantity as usize] =
                Some(log.command(own, &joint.name, quantity, self.is_linear())?);
            Ok(commanded)
        };
        let commanded = joints.iter().zip(&signals).map(of_joint).collect::<Result<_>>()?;
        self.checked(commanded, switches(log, &signals, &times)?, joints, times)
    }

    /// The commands in a run's own log. `signals` are those of the driven `joints`.
    pub fn of_log(
        &self,
        log: &JointLog,
        signals: &[JointSignals],
        joints: &[ScenarioJoint],
        times: Timeline,
    ) -> Result<CommandLog> {
        if let (false, Some(first)) =
            (signals.iter().any(JointSignals::is_commanded), joints.first())
        {
            return Err(Error::Input(format!(
                "it has no commands, such as a column `{}.command.position`; name them in [reference.map], or give [controller] `waypoints` or a `log`",
                first.name
            )));
        }
        let of_joint = |own: &JointSignals| {
            let [position, velocity, effort] = Quantity::ALL
                .map(|quantity| log.complete(own, Field::Commanded(quantity), self.is_linear()));
            Ok([position?, velocity?, effort?])
        };
        let commanded = signals.iter().map(of_joint).collect::<Result<_>>()?;
        self.checked(commanded, switches(log, signals, &times)?, joints, times)
    }

    /// Refuses commands that the law would ignore.
    fn checked(
        &self,
        commanded: Vec<[Option<Signal>; 3]>,
        switches: Vec<Switch>,
        joints: &[ScenarioJoint],
        times: Timeline,
    ) -> Result<CommandLog> {
        for (joint, own) in joints.iter().zip(&commanded) {
            let [position, velocity, _] = own.each_ref().map(Option::is_some);
            let fault = match self.law {
                LawName::Velocity if !position && !velocity => {
                    "has no position or velocity commands for the velocity law"
                }
                LawName::Effort if position || velocity => {
                    "has position or velocity commands, which the effort law cannot follow"
                }
                _ => continue,
            };
            return Err(Error::Input(format!(
                "joint `{}` {fault}; set law = \"pd\" in [controller]",
                joint.name
            )));
        }
        Ok(CommandLog { times, joints: commanded, between_rows: self.between_rows, switches })
    }
}

fn switches(log: &JointLog, signals: &[JointSignals], times: &Timeline) -> Result<Vec<Switch>> {
    let mut switches = Vec::new();
    for (motor, own) in signals.iter().enumerate() {
        let Some(enabled) = log.complete(own, Field::Enabled, false)? else { continue };
        let mut was_on = true;
        // A log that was resampled has values between 0 and 1.
        for (row, is_on) in enabled.iter().map(|value| value > 0.5).enumerate() {
            if is_on != std::mem::replace(&mut was_on, is_on) {
                let time = if row == 0 { f64::NEG_INFINITY } else { times.get(row) };
                switches.push(Switch { time, motor, is_on });
            }
        }
    }
    switches.sort_by(|a, b| a.time.total_cmp(&b.time));
    Ok(switches)
}

fn waypoints(file: &ControllerFile, rig: &Rig) -> Result<Vec<Waypoint>> {
    let mut waypoints: Vec<Waypoint> = Vec::new();
    for (index, waypoint) in file.waypoints.iter().enumerate() {
        let place = format!("waypoint {}", index + 1);
        let in_order =
            waypoints.last().map_or(waypoint.time >= 0.0, |last| waypoint.time > last.time);
        require(in_order, format!("{place}: times must start at 0 or later, and increase"))?;
        let targets = match (&rig.robot.mjcf, file.law) {
            (Some(model), Some(LawName::Model)) => {
                let count = model.actuators.len();
                let controls = waypoint.position.clone().filter(|own| own.len() == count);
                controls.ok_or_else(|| {
                    Error::Input(format!(
                        "{place} needs a `position` with the controls of {count} actuators"
                    ))
                })?
            }
            _ => rig.positions(&place, &waypoint.position, &waypoint.degrees)?,
        };
        waypoints.push(Waypoint { time: waypoint.time, targets });
    }
    Ok(waypoints)
}
