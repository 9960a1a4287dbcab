use std::path::{Path, PathBuf};

use realgap::formats::{Rating, Robot, Severity};
use realgap::model::{Body, Column, Error, JointKind, Result};
use realgap::recordings::{
    AngleUnit, ColumnMap, Euler, Format, JointLog, LengthUnit, ReadOptions, Recording, TrackedBody,
    UpAxis,
};
use realgap::report::printable;
use serde_json::json;

use super::list::columns;
use crate::cli::Console;
use crate::cli::options::name_and_text;

/// What a recording does not say itself.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading recordings")]
pub struct Reading {
    /// qualisys, motive, vicon, c3d, trc, tum, euroc, kitti, rostopic, bag, db3, mcap, csv, parquet, pt, npz or json [default: by content]
    #[arg(long)]
    format: Option<Format>,
    /// The unit of positions: m, cm, mm or in [default: as the file says, or m]
    #[arg(long, value_name = "UNIT")]
    units: Option<LengthUnit>,
    /// The axis to turn into z: x, y, z, -x, -y or -z
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true)]
    up: Option<UpAxis>,
    /// Frames a second, in place of the file's times
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// A name for each column of a table, such as time,_,x,y,z; or only those wanted, as time=stamp,x=4
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// What a table's roll, pitch and yaw are: rpy, intrinsic-zyx, extrinsic-xyz and so on, or rotation-vector
    #[arg(long, value_name = "CONVENTION")]
    euler: Option<Euler>,
    /// The unit of Euler angles and of joints whose columns state none: rad or deg
    #[arg(long, value_name = "UNIT")]
    angles: Option<AngleUnit>,
    /// The topics of a bag to read [default: those of poses and of joints]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    topics: Option<Vec<String>>,
    /// Fit a body to three or more markers; repeat it for more bodies
    #[arg(long, value_name = "NAME=A,B,C", value_parser = name_and_text)]
    rigid_body: Vec<(String, String)>,
}

impl From<Reading> for ReadOptions {
    fn from(reading: Reading) -> Self {
        let Reading { format, units, up, rate, columns, euler, angles, topics, rigid_body } =
            reading;
        let markers = |(name, list): (String, String)| {
            (name, list.split(',').map(|own| own.trim().into()).collect())
        };
        let rigid_bodies = rigid_body.into_iter().map(markers).collect();
        Self { format, units, up, rate, columns, euler, angles, topics, rigid_bodies }
    }
}

/// Show what is understood of a recording, a log or a model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap inspect take.csv --json")]
pub struct Inspect {
    /// A recording, a log, or a URDF or MJCF model whose name ends in .urdf, .xml or .mjcf; or the folder of a bag or of a LeRobot data set
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Inspect {
    pub fn execute(self, console: &dyn Console) -> Result<()> {
        let (json, text) = if realgap::scenarios::is_model(&self.file) {
            let robot = Robot::load(&self.file)?;
            (serde_json::to_string_pretty(&robot_json(&robot)), robot_text(&robot))
        } else {
            describe_recording(&self.file, &self.reading.into())?
        };
        let json = json.map_err(|cause| Error::Failure(cause.to_string()))?;
        console.print(&if self.json { json + "\n" } else { text })
    }
}

/// As JSON and as text. A file may hold both poses and joints, and a data set shows its first episode.
fn describe_recording(
    given: &Path,
    options: &ReadOptions,
) -> Result<(serde_json::Result<String>, String)> {
    let episodes = realgap::recordings::episodes(given)?;
    let file = episodes.first().map_or(given, PathBuf::as_path);
    let log = || realgap::recordings::read_log(file, options, &ColumnMap::default());
    let holds_nothing = |cause: &Error| {
        let signs = [": it holds no ", "name no position", "no time column"];
        signs.iter().any(|own| cause.to_string().contains(own))
    };
    match realgap::recordings::read(file, options) {
        Ok(recording) => {
            let mut text = recording_text(&recording);
            if let Some(Ok(log)) =
                [Format::Mcap, Format::Bag, Format::Db3].contains(&recording.format).then(log)
            {
                text += &format!("\n{}", log_text(&log));
            }
            Ok((serde_json::to_string_pretty(&realgap::recordings::inspect(&recording)), text))
        }
        Err(_) if file != given => {
            let (log, count) = (log()?, episodes.len());
            let (mut json, text) = (log_json(&log), log_text(&log));
            json["episodes"] = count.into();
            Ok((
                serde_json::to_string_pretty(&json),
                format!("A LeRobot data set of {count} episodes. The first:\n{text}"),
            ))
        }
        // A table that names poses and fails to give them is damaged, and no log.
        Err(cause) => {
            let log = match log() {
                Err(own) if holds_nothing(&cause) && !holds_nothing(&own) => return Err(own),
                log => log.ok().filter(|own| {
                    !own.columns.is_empty() && (options.topics.is_some() || !own.names_poses())
                }),
            };
            log.map(|log| (serde_json::to_string_pretty(&log_json(&log)), log_text(&log)))
                .ok_or(cause)
        }
    }
}

/// A rate in Hz. One too low for a robot suggests that the times are not in s.
fn rate_text(hz: f64) -> String {
    if hz > 0.0 && hz < 1.0 {
        format!(
            "{hz:.3} Hz. If its times are in ms, head their column `time [ms]`, in the file or with --columns"
        )
    } else {
        format!("{hz:.1} Hz")
    }
}

fn recording_text(recording: &Recording) -> String {
    let row = |body: &TrackedBody| {
        let path = &body.trajectory;
        let first = path.poses.first().map(|pose| pose.translation.vector);
        let reasons = body.left_out.iter().map(|(reason, count)| format!("{count} ({reason})"));
        let tracked = if path.has_orientation { "pose" } else { "position" };
        [
            printable(&body.name),
            first.map_or("never", |_| tracked).into(),
            format!("{} of {}", path.times.len(), body.frames),
            path.span().map_or(String::new(), |[from, to]| format!("{from:.3} to {to:.3}")),
            path.long_gaps().to_string(),
            first.map_or(String::new(), |at| format!("{:.4} {:.4} {:.4}", at.x, at.y, at.z)),
            Vec::from_iter(reasons).join(", "),
        ]
    };
    let heading =
        ["BODY", "TRACKED", "FRAMES USED", "TIME, s", "LONG GAPS", "FIRST POSITION, m", "LEFT OUT"];
    let rows = [heading.map(String::from)].into_iter().chain(recording.bodies.iter().map(row));
    let rate = recording.rate_hz.map_or("no times (give --rate)".into(), rate_text);
    format!("Format {}, {rate}\n\n{}", recording.format, columns(&Vec::from_iter(rows)))
}

/// The least and the greatest value, and how many are empty.
fn extent(column: &Column) -> ([f64; 2], usize) {
    column.iter().fold(([f64::NAN; 2], 0), |([low, high], empty), own| {
        ([low.min(own), high.max(own)], empty + usize::from(own.is_nan()))
    })
}

fn log_json(log: &JointLog) -> serde_json::Value {
    let columns = log.columns.iter().map(|(name, column)| {
        let (range, empty) = extent(column);
        json!({ "name": name, "range": range, "empty": empty })
    });
    json!({
        "rows": log.times.len(),
        "span_s": log.times.span(),
        "rate_hz": log.times.median_step().map(f64::recip),
        "columns": Vec::from_iter(columns),
        "constants": log.constants,
    })
}

fn log_text(log: &JointLog) -> String {
    let rows = log.columns.iter().map(|(name, column)| {
        let ([low, high], empty) = extent(column);
        [printable(name), format!("{low:.4}"), format!("{high:.4}"), empty.to_string()]
    });
    let table = columns(&Vec::from_iter(
        [["COLUMN", "LEAST", "GREATEST", "EMPTY"].map(String::from)].into_iter().chain(rows),
    ));
    let constants: String = log
        .constants
        .iter()
        .map(|(name, value)| format!("{} = {value}\n", printable(name)))
        .collect();
    let ([first, last], rate) = (log.times.span(), log.times.median_step().map_or(0.0, f64::recip));
    let head = format!(
        "A log of {} rows from {first:.3} to {last:.3} s, at {}",
        log.times.len(),
        rate_text(rate)
    );
    format!("{}\n", format!("{head}\n\n{table}\n{constants}").trim_end())
}

/// Each joint's body, the name of the link that it moves, its rating and its kind.
fn joints(robot: &Robot) -> impl Iterator<Item = (&Body, &str, &Rating, &'static str)> {
    robot.bodies.iter().zip(&robot.ratings).enumerate().filter_map(|(index, (body, rating))| {
        let kind = match body.joint.kind {
            JointKind::Fixed => return None,
            JointKind::Revolute(_) => "revolute",
            JointKind::Prismatic(_) => "prismatic",
            JointKind::Ball => "ball",
            JointKind::Free => "floating",
        };
        let link = *robot.links.iter().find(|&&link| link >= index)?;
        Some((body, &robot.bodies[link].name[..], rating, kind))
    })
}

fn leader<'a>(robot: &'a Robot, body: &Body) -> Option<&'a str> {
    body.joint.mimic.map(|mimic| &robot.bodies[mimic.leader].joint.name[..])
}

fn robot_json(robot: &Robot) -> serde_json::Value {
    let joints = joints(robot).map(|(body, link, rating, kind)| {
        json!({
            "name": body.joint.name,
            "kind": kind,
            "link": link,
            "limits": body.joint.limits,
            "max_effort": rating.max_effort,
            "max_speed": rating.max_speed,
            "mimics": leader(robot, body),
        })
    });
    json!({
        "name": robot.name,
        "links": robot.links.len(),
        "movable_joints": robot.movable_joints(),
        "degrees_of_freedom": robot.freedoms(),
        "actuators": robot.mjcf.as_ref().map_or(0, |own| own.actuators.len()),
        "total_mass_kg": robot.total_mass(),
        "joints": Vec::from_iter(joints),
        "problems": Vec::from_iter(robot.problems.iter().map(|problem| &problem.message)),
        "can_run": !robot.problems.iter().any(|problem| problem.severity == Severity::StopsARun),
        "can_touch": robot.problems.iter().all(|problem| problem.severity == Severity::Warning),
    })
}

fn robot_text(robot: &Robot) -> String {
    let row = |(body, link, rating, kind): (&Body, &str, &Rating, &str)| {
        let (length, effort) = if kind == "prismatic" { ("m", "N") } else { ("rad", "N·m") };
        let none = || "none".to_owned();
        [
            printable(&body.joint.name),
            leader(robot, body).map_or(kind.into(), |name| format!("mimics {}", printable(name))),
            printable(link),
            body.joint
                .limits
                .map_or_else(none, |[low, high]| format!("{low:.3} to {high:.3} {length}")),
            rating.max_effort.map_or_else(none, |most| format!("{most} {effort}")),
            rating.max_speed.map_or_else(none, |most| format!("{most} {length}/s")),
        ]
    };
    let heading = ["JOINT", "KIND", "MOVES", "LIMITS", "EFFORT", "SPEED"].map(String::from);
    let mut text = format!(
        "Robot {}: {} links, {} movable joints, {:.3} kg\n\n{}\n",
        printable(&robot.name),
        robot.links.len(),
        robot.movable_joints(),
        robot.total_mass(),
        columns(&Vec::from_iter([heading].into_iter().chain(joints(robot).map(row)))),
    );
    for problem in &robot.problems {
        let weight = match problem.severity {
            Severity::Warning => "Warning",
            Severity::StopsContact => "Stops a run with contact",
            Severity::StopsARun => "Stops a run",
        };
        text += &format!("{weight}: {}\n", printable(&problem.message));
    }
    text + if robot.problems.is_empty() { "No problems.\n" } else { "" }
}
