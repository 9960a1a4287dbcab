use std::path::PathBuf;

use realgap::mocap::{Format, LengthUnit, ReadOptions, Recording, TrackedBody, UpAxis};
use realgap::model::{Body, Error, JointKind, Rating, Result, Robot};
use realgap::report::printable;
use serde_json::json;

use super::list::columns;

/// What a recording does not say itself.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading recordings")]
pub struct Reading {
    /// qualisys, motive, vicon, tum, euroc, kitti, rostopic, mcap, csv or pt [default: by content]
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
    /// A name for each column of a table, such as time,x,y,z
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,
}

impl From<Reading> for ReadOptions {
    fn from(Reading { format, units, up, rate, columns }: Reading) -> Self {
        Self { format, units, up, rate, columns }
    }
}

/// Show what is understood of a recording or a URDF
#[derive(clap::Args)]
#[command(after_help = "Example:\n  realgap inspect take.csv --json")]
pub struct Inspect {
    /// A recording, or a robot whose name ends in .urdf, .xml or .xacro
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Inspect {
    pub fn execute(self) -> Result<()> {
        let ending = self.file.extension().unwrap_or_default();
        let (json, text) =
            if ["urdf", "xml", "xacro"].iter().any(|e| ending.eq_ignore_ascii_case(e)) {
                let robot = Robot::load(&self.file)?;
                (serde_json::to_string_pretty(&robot_json(&robot)), robot_text(&robot))
            } else {
                let recording = realgap::mocap::read(&self.file, &self.reading.into())?;
                let summary = realgap::mocap::inspect(&recording);
                (serde_json::to_string_pretty(&summary), recording_text(&recording))
            };
        let json = json.map_err(|cause| Error::Failure(cause.to_string()))?;
        super::print(&if self.json { json + "\n" } else { text })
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
    let rate =
        recording.rate_hz.map_or("no times (give --rate)".into(), |hz| format!("{hz:.1} Hz"));
    format!("Format {}, {rate}\n\n{}", recording.format, columns(&Vec::from_iter(rows)))
}

fn joints(robot: &Robot) -> impl Iterator<Item = (&Body, &Rating, &'static str)> {
    robot.bodies.iter().zip(&robot.ratings).filter_map(|(body, rating)| {
        let kind = match body.joint.kind {
            JointKind::Fixed => return None,
            JointKind::Revolute(_) => "revolute",
            JointKind::Prismatic(_) => "prismatic",
            JointKind::Free => "floating",
        };
        Some((body, rating, kind))
    })
}

fn leader<'a>(robot: &'a Robot, body: &Body) -> Option<&'a str> {
    body.joint.mimic.map(|mimic| &robot.bodies[mimic.leader].joint.name[..])
}

fn robot_json(robot: &Robot) -> serde_json::Value {
    let joints = joints(robot).map(|(body, rating, kind)| {
        json!({
            "name": body.joint.name,
            "kind": kind,
            "link": body.name,
            "limits": body.joint.limits,
            "max_effort": rating.max_effort,
            "max_speed": rating.max_speed,
            "mimics": leader(robot, body),
        })
    });
    json!({
        "name": robot.name,
        "links": robot.bodies.len(),
        "movable_joints": robot.movable_joints(),
        "total_mass_kg": robot.total_mass(),
        "joints": Vec::from_iter(joints),
        "problems": Vec::from_iter(robot.problems.iter().map(|problem| &problem.message)),
        "can_run": !robot.problems.iter().any(|problem| problem.stops_a_run),
    })
}

fn robot_text(robot: &Robot) -> String {
    let row = |(body, rating, kind): (&Body, &Rating, &str)| {
        let (length, effort) = if kind == "prismatic" { ("m", "N") } else { ("rad", "N·m") };
        let none = || "none".to_owned();
        [
            printable(&body.joint.name),
            leader(robot, body).map_or(kind.into(), |name| format!("mimics {}", printable(name))),
            printable(&body.name),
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
        robot.bodies.len(),
        robot.movable_joints(),
        robot.total_mass(),
        columns(&Vec::from_iter([heading].into_iter().chain(joints(robot).map(row)))),
    );
    for problem in &robot.problems {
        let weight = if problem.stops_a_run { "Stops a run" } else { "Warning" };
        text += &format!("{weight}: {}\n", printable(&problem.message));
    }
    text + if robot.problems.is_empty() { "No problems.\n" } else { "" }
}
