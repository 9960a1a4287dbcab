//! What the robot is told to do: a program, and the loop that follows it.

use std::path::Path;
use std::sync::Arc;

use realgap_mocap::{Quantity, read_joint_log};
use realgap_model::{Binder, Cause, Drive, Error, Parameter, Result, Spread, Trajectory};

use crate::actuator::{Actuator, Encoder};
use crate::file::{ControllerFile, Logged};
use crate::robot::Arm;
use crate::scenario::require;

/// A waypoint's time counts as reached this much early, in s, so that rounding cannot delay it.
const ON_TIME: f64 = 1e-9;
/// With more waypoints than this, they have no corrections as parameters.
const MOST_CORRECTED_WAYPOINTS: usize = 64;

/// Joint targets that hold from some time on.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Waypoint {
    /// On the controller's clock, in s.
    pub time: f64,
    /// For each driven joint, in rad or m.
    pub targets: Vec<f64>,
}

/// The commands of a scenario.
#[derive(Clone, Debug)]
pub enum Program {
    /// Targets that change in steps.
    Waypoints(Vec<Waypoint>),
    /// A log, interpolated linearly and held at its ends.
    Log(Quantity, Arc<[Waypoint]>),
}

/// What a controller knows at one of its ticks.
#[derive(Clone, Copy, Debug)]
pub struct Observation<'a> {
    /// On the controller's clock, in s.
    pub time: f64,
    /// What each driven joint's encoder reads.
    pub joints: &'a [f64],
    /// The path so far of each tracked body.
    pub paths: &'a [Trajectory],
}

/// A controller. Its commands pass through the scenario's actuator model.
pub trait Policy {
    /// Sets a velocity, or for effort-driven joints an effort, for each driven joint.
    fn command(&mut self, observation: &Observation, commands: &mut [f64]);
}

/// The controller and the actuators of an experiment.
#[derive(Clone, Debug)]
pub struct Control {
    /// The commands, with any corrections.
    pub program: Program,
    /// The scenario's name for each driven joint.
    pub joint_names: Vec<String>,
    pub(crate) gain: f64,
    pub(crate) period: f64,
    pub(crate) clock_rate: f64,
    pub(crate) actuator: Actuator,
}

impl Program {
    /// Also gives the time on a log's own clock at which it starts. A log of positions says where
    /// the arm starts, unless the scenario does.
    pub(crate) fn load(file: &ControllerFile, folder: &Path, arm: &mut Arm) -> Result<(Self, f64)> {
        require(
            file.log.is_some() == file.waypoints.is_empty(),
            "[controller] needs either `waypoints` or `log`",
        )?;
        let Some(log) = &file.log else {
            let mut waypoints: Vec<Waypoint> = Vec::new();
            for (index, waypoint) in file.waypoints.iter().enumerate() {
                let place = format!("waypoint {}", index + 1);
                let in_order =
                    waypoints.last().map_or(waypoint.time >= 0.0, |last| waypoint.time > last.time);
                require(
                    in_order,
                    format!("{place}: times must start at 0 or later, and increase"),
                )?;
                let targets = arm.positions(&place, &waypoint.position, &waypoint.degrees)?;
                waypoints.push(Waypoint { time: waypoint.time, targets });
            }
            return Ok((Self::Waypoints(waypoints), 0.0));
        };
        let path = folder.join(log);
        let log = read_joint_log(&path)?;
        let quantity = match file.quantity {
            Logged::Position => Quantity::Position,
            Logged::Velocity => Quantity::Velocity,
            Logged::Effort => Quantity::Effort,
        };
        let column = |(name, body): &(String, usize), quantity| {
            let in_urdf = &arm.robot.bodies[*body].joint.name;
            let found = log.column(in_urdf, quantity).or_else(|_| log.column(name, quantity));
            found.map_err(|cause| Error::in_file(&path, cause))
        };
        let columns: Vec<_> =
            arm.joints.iter().map(|joint| column(joint, quantity)).collect::<Result<_>>()?;
        let row = |(row, time): (usize, &f64)| Waypoint {
            time: time - log.times[0],
            targets: columns.iter().map(|column| column[row]).collect(),
        };
        let rows: Arc<[_]> = log.times.iter().enumerate().map(row).collect();
        if quantity == Quantity::Position {
            arm.start.get_or_insert_with(|| rows[0].targets.clone());
        }
        Ok((Self::Log(quantity, rows), log.times[0]))
    }

    pub(crate) fn rows(&self) -> &[Waypoint] {
        match self {
            Self::Waypoints(rows) => rows,
            Self::Log(_, rows) => rows,
        }
    }

    pub(crate) fn drive(&self) -> Drive {
        if matches!(self, Self::Log(Quantity::Effort, _)) { Drive::Effort } else { Drive::Velocity }
    }

    pub(crate) fn logged_duration(&self) -> Option<f64> {
        let Self::Log(_, rows) = self else { return None };
        rows.last().map(|row| row.time)
    }
}

impl Control {
    pub(crate) fn bind(
        binder: &mut Binder,
        scenario: &str,
        arm: &Arm,
        program: &Program,
        encoders: Vec<Encoder>,
    ) -> Self {
        let mut bind = |name: &str, default, bounds, unit, help, cause, spread| {
            binder.real(Parameter::real(name, default, bounds, unit).help(help).fits(cause, spread))
        };
        let gain = bind(
            "controller.gain",
            10.0,
            [0.0, 1e4],
            "1/s",
            "speed asked for each unit of position error",
            Cause::Actuator,
            Spread::Times(1.5),
        );
        let period = bind(
            "controller.period",
            0.01,
            [1e-5, 10.0],
            "s",
            "time between commands",
            Cause::Timing,
            Spread::Times(1.5),
        );
        let clock_rate = bind(
            "controller.clock_rate",
            1.0,
            [0.5, 2.0],
            "",
            "its seconds for each true second",
            Cause::Timing,
            Spread::Plus(0.01),
        );
        let joint_names: Vec<_> = arm.joints.iter().map(|joint| joint.0.clone()).collect();
        let mut program = program.clone();
        if let Program::Waypoints(waypoints) = &mut program
            && waypoints.len() <= MOST_CORRECTED_WAYPOINTS
        {
            for (index, waypoint) in waypoints.iter_mut().enumerate() {
                for (joint, target) in waypoint.targets.iter_mut().enumerate() {
                    let name = Self::correction_name(scenario, index, &joint_names[joint]);
                    let (unit, spread) = if arm.turns(joint) { ("rad", 0.1) } else { ("m", 0.02) };
                    *target += bind(
                        &name,
                        0.0,
                        [-7.0, 7.0],
                        unit,
                        "added to the protocol's target",
                        Cause::Command,
                        Spread::Plus(spread),
                    );
                }
            }
        }
        Self {
            actuator: Actuator::bind(binder, program.drive(), encoders),
            program,
            joint_names,
            gain,
            period,
            clock_rate,
        }
    }

    /// The parameter that corrects one joint's target at a waypoint, counted from 0.
    pub fn correction_name(scenario: &str, waypoint: usize, joint: &str) -> String {
        format!("correction.{scenario}.{}.{joint}", waypoint + 1)
    }

    /// A joint's true position when its encoder gives this reading.
    pub fn true_position(&self, joint: usize, reading: f64) -> f64 {
        self.actuator.encoders[joint].position(reading)
    }

    /// The scenario's own controller: velocity = the program's velocity + gain × position error.
    pub(crate) fn follow(&self, observation: &Observation, commands: &mut [f64]) {
        let rows = self.program.rows();
        let reached = rows.partition_point(|row| row.time <= observation.time + ON_TIME);
        let Some(row) = rows[..reached].last() else { return commands.fill(0.0) };
        for (joint, (command, reading)) in commands.iter_mut().zip(observation.joints).enumerate() {
            let Program::Log(quantity, _) = &self.program else {
                *command = self.gain * (row.targets[joint] - reading);
                continue;
            };
            let now = logged_at(rows, joint, observation.time);
            let next = logged_at(rows, joint, observation.time + self.period);
            // A command is held for a period, so it aims at that period's mean.
            *command = match quantity {
                Quantity::Position => (next - now) / self.period + self.gain * (now - reading),
                Quantity::Velocity | Quantity::Effort => 0.5 * (now + next),
            };
        }
    }
}

fn logged_at(rows: &[Waypoint], joint: usize, time: f64) -> f64 {
    let after = rows.partition_point(|row| row.time <= time).max(1);
    let before = &rows[after - 1];
    rows.get(after).map_or(before.targets[joint], |after| {
        let fraction = (time - before.time) / (after.time - before.time);
        before.targets[joint] + fraction * (after.targets[joint] - before.targets[joint])
    })
}
