//! The commented scenario file that `realgap init` writes.

use std::fmt::{self, Display, Formatter};

use realgap_mocap::{JointLog, Quantity, ReadOptions};
use realgap_model::{Error, Joint, Pose, Result, Robot};

use crate::experiment::pose_values;
use crate::robot::{find_by_name, leading_joints};
use crate::{Align, ReferenceFile};

/// What is known of a user's experiment. It displays as a scenario file.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The scenario's name.
    pub name: String,
    /// What was guessed and what to check, for the head of the file.
    pub notes: Vec<String>,
    /// How long it runs without commands, in s.
    pub duration: f64,
    /// The link that is scored.
    pub link: String,
    /// Its body in the recordings.
    pub recorded: String,
    /// Their other bodies.
    pub other_bodies: Vec<String>,
    /// A glob of the recordings.
    pub files: String,
    /// The stems of other files that it matches.
    pub exclude: Vec<String>,
    /// How to read them.
    pub read: ReadOptions,
    /// How their clocks are matched.
    pub align: Align,
    /// Samples a second that are scored.
    pub rate: f64,
    /// For how long each recording is at rest from its start, in s.
    pub rest: f64,
    /// How far from rest the onset is, in m.
    pub onset_distance: f64,
    /// `mocap_from_world` and `link_from_marker`, if they are known.
    pub frames: Option<[Pose; 2]>,
    urdf: String,
    joints: Vec<String>,
    start: Vec<f64>,
    commands: Option<Commands>,
}

/// What a command log says to a robot.
#[derive(Clone, Debug)]
pub struct Commands {
    file: String,
    quantity: Quantity,
    /// The joints that it has, as it names them.
    joints: Vec<String>,
    /// Where they start.
    start: Vec<f64>,
    /// What to check.
    cautions: Vec<String>,
}

impl Commands {
    /// Finds the robot's joints in a log, with the `wanted` quantity or else the first that reads.
    pub fn guess(
        file: String,
        log: &JointLog,
        robot: &Robot,
        wanted: Option<Quantity>,
    ) -> Result<Self> {
        let known = leading_joints(robot);
        let mut refusal = None;
        for quantity in Quantity::ALL.into_iter().filter(|&q| wanted.is_none_or(|only| only == q)) {
            let (bodies, joints): (Vec<_>, Vec<_>) = logged_joints(log, &known, quantity).unzip();
            let Some(first) = joints.first() else { continue };
            let first_row = |quantity| -> Result<Vec<f64>> {
                joints.iter().map(|joint| Ok(log.column(joint, quantity)?[0])).collect()
            };
            if let Err(error) = first_row(quantity) {
                refusal.get_or_insert(error);
                continue;
            }
            // A bare heading reads as any quantity, and then tells nothing of the start.
            let has_positions =
                log.column(first, quantity) != log.column(first, Quantity::Position);
            let start = first_row(Quantity::Position).ok().filter(|_| has_positions);
            let in_urdf = bodies.iter().map(|&body| &robot.bodies[body].joint);
            let cautions = match (quantity, &start) {
                (Quantity::Position, _) => in_urdf
                    .clone()
                    .zip(&joints)
                    .filter_map(|(joint, name)| overrun(joint, &log.column(name, quantity).ok()?))
                    .collect(),
                (_, None) => {
                    vec!["It does not say where they start, so check `start` in [robot].".into()]
                }
                _ => Vec::new(),
            };
            let start = start.unwrap_or_else(|| in_urdf.map(nearest_to_zero).collect());
            return Ok(Self { file, quantity, joints, start, cautions });
        }
        Err(refusal.unwrap_or_else(|| {
            let joints = list(known.iter().filter(|name| !name.is_empty()));
            let headings = list(log.columns.iter().map(|column| &column.0));
            let what = wanted.map_or("value", word);
            Error::Input(format!(
                "no column is a joint's {what}: it has {headings}, and the joints are {joints}"
            ))
        }))
    }
}

/// A caution if logged positions go well beyond a joint's limits, as degrees read as rad do.
fn overrun(joint: &Joint, positions: &[f64]) -> Option<String> {
    let [low, high] = joint.limits?;
    let margin = 0.05 * (high - low);
    let stray = positions.iter().find(|x| !(low - margin..=high + margin).contains(x))?;
    Some(format!(
        "It takes `{0}` to {stray:.3}, beyond its limits. If it is not in SI, head the column like `{0} [deg]`.",
        joint.name
    ))
}

fn nearest_to_zero(joint: &Joint) -> f64 {
    joint.limits.map_or(0.0, |[low, high]| low.max(high.min(0.0)))
}

/// The body of each joint in a log, and its name there. That may lack a prefix, as in a scenario.
fn logged_joints(
    log: &JointLog,
    known: &[&str],
    quantity: Quantity,
) -> impl Iterator<Item = (usize, String)> {
    let logged_name = move |(body, name): (usize, &&str)| {
        let endings = name.match_indices('_').map(|(at, _)| &name[at + 1..]);
        let mut names = [*name].into_iter().chain(endings).filter(|name| !name.is_empty());
        let fits =
            |name: &&str| log.has(name, quantity) && find_by_name("", name, known) == Ok(body);
        names.find(fits).map(|name| (body, name.into()))
    };
    known.iter().enumerate().filter_map(logged_name)
}

impl Template {
    /// A robot that holds still, scored at the link with the most joints above it.
    pub fn of_robot(robot: &Robot, urdf: String) -> Self {
        let depth = |&body: &usize| {
            let chain = std::iter::successors(Some(body), |&body| robot.bodies[body].parent);
            chain.filter(|&body| robot.bodies[body].joint.kind.has_axis()).count()
        };
        let last = (0..robot.bodies.len()).max_by_key(depth);
        let joints = leading_joints(robot)
            .into_iter()
            .zip(&robot.bodies)
            .filter(|(name, _)| !name.is_empty());
        let (joints, start) =
            joints.map(|(name, body)| (name.to_owned(), nearest_to_zero(&body.joint))).unzip();
        Self {
            urdf,
            joints,
            start,
            link: last.map(|body| robot.bodies[body].name.clone()).unwrap_or_default(),
            notes: robot.problems.iter().map(|p| format!("In the URDF: {}.", p.message)).collect(),
            align: Align::None,
            onset_distance: ReferenceFile::default().onset_distance,
            ..Self::default()
        }
    }

    /// Has the robot follow a log.
    pub fn follow(&mut self, commands: Commands) {
        let (logged, all, quantity) = (commands.joints.len(), self.joints.len(), commands.quantity);
        let others = if logged < all { " The others are locked at 0." } else { "" };
        self.notes.push(format!(
            "The log gives the {} of {logged} of {all} joints.{others}",
            word(quantity)
        ));
        self.notes.extend_from_slice(&commands.cautions);
        self.start.clone_from(&commands.start);
        self.joints.clone_from(&commands.joints);
        self.commands = Some(commands);
    }

    fn write_head(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(
            f,
            "# A realgap scenario. Paths start from this file's folder, and units are SI."
        )?;
        self.notes.iter().try_for_each(|note| writeln!(f, "# - {}", one_line(note)))?;
        writeln!(f, "format = 1\nname = {}", quoted(&self.name))?;
        if self.commands.is_none() {
            writeln!(f, "duration = {:.3}", self.duration)?;
        }
        let drives: &[&str] = match self.commands.as_ref().map(|commands| commands.quantity) {
            None if self.joints.is_empty() => &[],
            None | Some(Quantity::Position) => {
                &["actuator.latency", "actuator.lag", "controller.gain", "joint.*.offset"]
            }
            Some(Quantity::Velocity) => {
                &["actuator.latency", "actuator.lag", "joint.*.scale", "joint.*.offset"]
            }
            Some(Quantity::Effort) => {
                &["actuator.latency", "joint.*.armature", "joint.*.damping", "joint.*.friction"]
            }
        };
        writeln!(
            f,
            "\n# What `calibrate` fits. `realgap list parameters FILE` lists all that it can."
        )?;
        let frames = ["frame.*", "marker.*.x", "marker.*.y", "marker.*.z"];
        writeln!(f, "fit = [")?;
        drives.iter().chain(&frames).try_for_each(|name| writeln!(f, "  {},", quoted(name)))?;
        writeln!(f, "]")
    }

    fn write_robot(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\n[robot]\nurdf = {}", quoted(&self.urdf))?;
        if self.joints.is_empty() {
            return Ok(());
        }
        writeln!(f, "# The driven joints. Any other is locked.\njoints = {}", list(&self.joints))?;
        let start = &self.start;
        let Some(Commands { file, quantity, .. }) = &self.commands else {
            writeln!(f, "start = {start:?}\n\n[controller]")?;
            writeln!(f, "# Give targets that hold from their time on, or in their place a log:")?;
            writeln!(f, "# log = \"commands.csv\"\n# quantity = \"position\"")?;
            return writeln!(f, "waypoints = [\n  {{ time = 0.0, position = {start:?} }},\n]");
        };
        if *quantity != Quantity::Position {
            writeln!(f, "start = {start:?} # in rad or m")?;
        }
        writeln!(f, "\n[controller]\nlog = {}", quoted(file))?;
        writeln!(f, "quantity = \"{}\" # position, velocity or effort", word(*quantity))
    }

    fn write_reference(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\n# What is scored: a link or an object, and its name in the recordings.")?;
        writeln!(
            f,
            "[[track]]\nname = {}\nrecorded = {}",
            quoted(&self.link),
            quoted(&self.recorded)
        )?;
        if !self.other_bodies.is_empty() {
            writeln!(f, "# The recordings also have {}.", one_line(&list(&self.other_bodies)))?;
        }
        writeln!(f, "\n# Objects that the robot touches go like this:")?;
        writeln!(f, "# [[object]]\n# name = \"table\"\n# shape = \"plane\"")?;
        writeln!(f, "\n[reference]\nfiles = {}", quoted(&self.files))?;
        if !self.exclude.is_empty() {
            writeln!(f, "exclude = {}", list(&self.exclude))?;
        }
        writeln!(f, "kind = \"repeats\" # averaged; \"trials\" are scored one by one")?;
        writeln!(
            f,
            "hold_out_every = 2 # every second run judges the fit, and takes no part in it"
        )?;
        writeln!(f, "rate = {} # samples a second that are scored", self.rate)?;
        if self.align == Align::Onset {
            writeln!(
                f,
                "align = \"onset\" # \"none\" if the recordings are on the commands' clock"
            )?;
            writeln!(
                f,
                "rest = [0, {:.2}] # when each is at rest, in s from its start",
                self.rest
            )?;
            writeln!(
                f,
                "onset_distance = {:.4} # from rest, at which motion has begun",
                self.onset_distance
            )?;
        } else {
            writeln!(f, "align = \"none\" # \"onset\" if each recording has a clock of its own")?;
        }
        writeln!(f, "\n# What the files do not say: format, units, up, rate or columns.")?;
        write!(f, "[reference.read]\n{}", toml::to_string(&self.read).map_err(|_| fmt::Error)?)
    }

    fn write_parameters(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\n[parameters]\ndt = 0.001")?;
        if !self.joints.is_empty() {
            writeln!(f, "controller.period = 0.01 # set it to the real controller's")?;
        }
        let [world, marker] = self.frames.unwrap_or_default();
        let of_marker = format!("marker.{}", quoted(&self.link));
        let poses = [
            ("Where the robot's base is in the recordings", "frame", world),
            ("Where the recorded body sits on its link", &of_marker[..], marker),
        ];
        let origin =
            if self.frames.is_some() { ", estimated from the first recording" } else { "" };
        for (what, prefix, pose) in poses {
            writeln!(f, "# {what}, in m and rad{origin}.")?;
            for (key, value) in pose_values(&pose) {
                writeln!(f, "{prefix}.{key} = {}", (value * 1e5).round() / 1e5 + 0.0)?;
            }
        }
        Ok(())
    }
}

impl Display for Template {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_head(f)?;
        self.write_robot(f)?;
        self.write_reference(f)?;
        self.write_parameters(f)
    }
}

fn word(quantity: Quantity) -> &'static str {
    quantity.words()[0]
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    toml::Value::from(Vec::from_iter(names.into_iter().map(|name| name.as_ref().to_owned())))
        .to_string()
}

/// Text that cannot end the comment that it is in.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
