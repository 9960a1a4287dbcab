//! The commented scenario file that `realgap init` writes for motion capture.

use std::fmt::{self, Display, Formatter};

use realgap_formats::Robot;
use realgap_model::{Error, Joint, Pose, Quantity, Result, Signal, pose_values};
use realgap_recordings::{ColumnMap, Field, JointLog, ReadOptions};
use realgap_scenarios::{Align, ReferenceFile, leading_joints};

use super::columns::{LoggedJoint, mapped_joints, numbered_by_model, overrun};
use super::toml_text::{list, mappings, one_line, quoted, read_options};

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
    model: String,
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
    map: ColumnMap,
}

impl Commands {
    /// Finds the robot's joints in a log, with the `wanted` quantity or else the first that reads.
    pub fn guess(
        file: String,
        log: &JointLog,
        robot: &Robot,
        (wanted, map): (Option<Quantity>, &ColumnMap),
    ) -> Result<Self> {
        let (known, (logged, map)) = (leading_joints(robot), mapped_joints(log, robot, map)?);
        let map = numbered_by_model(&map, &logged, robot)?;
        let mut refusal = None;
        for quantity in Quantity::ALL.into_iter().filter(|&q| wanted.is_none_or(|only| only == q)) {
            let mut commanded = Vec::new();
            for joint in &logged {
                match log.command(&joint.signals, &joint.name, quantity, true) {
                    Ok(signal) => commanded.push((joint, signal)),
                    Err(error) if joint.signals.may_command(quantity) => {
                        refusal = refusal.or(Some(error));
                    }
                    Err(_) => {}
                }
            }
            if commanded.is_empty()
                || commanded.len()
                    < logged.iter().filter(|own| own.signals.may_command(quantity)).count()
            {
                continue;
            }
            let joints = Vec::from_iter(commanded.iter().map(|(joint, _)| joint.name.clone()));
            // A bare heading reads as any quantity, and then tells nothing of the start.
            let first_position = |(joint, signal): &(&LoggedJoint, Signal)| {
                let position = joint.signals.get(Field::Measured(Quantity::Position))?;
                (position.column != signal.column)
                    .then(|| position.get(0))
                    .filter(|own| own.is_finite())
            };
            let start: Option<Vec<f64>> = commanded.iter().map(first_position).collect();
            let in_urdf = commanded.iter().map(|(joint, _)| &robot.bodies[joint.body].joint);
            let cautions = match (quantity, &start) {
                (Quantity::Position, _) => in_urdf
                    .clone()
                    .zip(&commanded)
                    .filter_map(|(joint, own)| overrun(joint, &own.1))
                    .collect(),
                (_, None) => {
                    vec!["It does not say where they start, so check `start` in [robot].".into()]
                }
                _ => Vec::new(),
            };
            let start = start.unwrap_or_else(|| in_urdf.map(nearest_to_zero).collect());
            return Ok(Self { file, quantity, joints, start, cautions, map });
        }
        Err(refusal.unwrap_or_else(|| {
            let joints = list(known.iter().filter(|name| !name.is_empty()));
            let headings = list(log.headings());
            let what = wanted.map_or("value", Quantity::name);
            Error::Input(format!(
                "no column is a joint's {what}: it has {headings}, and the joints are {joints}; say which is which with --map"
            ))
        }))
    }
}

fn nearest_to_zero(joint: &Joint) -> f64 {
    joint.limits.map_or(0.0, |[low, high]| low.max(high.min(0.0)))
}

impl Template {
    /// A robot that holds still, scored at the link with the most joints above it.
    pub fn of_robot(robot: &Robot, model: String) -> Self {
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
            model,
            joints,
            start,
            link: last.map(|body| robot.bodies[body].name.clone()).unwrap_or_default(),
            notes: robot.problems.iter().map(|p| format!("In the model: {}.", p.message)).collect(),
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
            quantity.name()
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
        writeln!(f, "\n[robot]\nmodel = {}", quoted(&self.model))?;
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
        writeln!(f, "quantity = \"{}\" # position, velocity or effort", quantity.name())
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
        write!(f, "[reference.read]\n{}", read_options(&self.read)?)?;
        match self.commands.as_ref().filter(|own| !own.map.is_empty()) {
            Some(own) => write!(
                f,
                "\n# The columns of the command log.\n[reference.map]\n{}",
                mappings(&own.map)?
            ),
            None => Ok(()),
        }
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
