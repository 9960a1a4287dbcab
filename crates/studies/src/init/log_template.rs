//! The commented scenario file that `realgap init` writes for joint logs.

use std::fmt::{self, Display, Formatter};

use realgap_gap::rounded;
use realgap_model::Quantity;
use realgap_recordings::{ColumnMap, ReadOptions};
use realgap_scenarios::Scoring;

use super::toml_text::{list, mappings, one_line, quoted, read_options};

/// A single log is fitted up to this share of its length, and held out from there.
pub const SINGLE_LOG_FIT_PERCENT: usize = 70;

/// A first value of a joint's kp or kd.
#[derive(Clone, Debug)]
pub struct Gain {
    pub joint: String,
    pub key: &'static str,
    pub value: f64,
    /// What the first log states under that key. Each log's gain is then in proportion to its own.
    pub stated: Option<f64>,
}

impl Gain {
    pub fn name(&self) -> String {
        format!("joint.{}.{}", self.joint, self.key)
    }
}

/// What is known of a user's logs. It displays as a scenario file.
pub struct LogTemplate {
    pub name: String,
    /// What was guessed and what to check, for the head of the file.
    pub notes: Vec<String>,
    pub model: String,
    pub joints: Vec<String>,
    pub is_driven: bool,
    /// Whether a floating base is to be fixed.
    pub holds_base: bool,
    /// A log of commands for all runs, and what it holds.
    pub commands: Option<(String, Quantity)>,
    /// Each tracked link, and its name in the recordings.
    pub tracks: Vec<[String; 2]>,
    /// What was measured.
    pub quantities: Vec<Quantity>,
    pub files: String,
    pub exclude: Vec<String>,
    pub is_single: bool,
    pub read: ReadOptions,
    pub map: ColumnMap,
    /// The names of the numbers that the first log states.
    pub constants: Vec<String>,
    pub score: Scoring,
    pub gains: Vec<Gain>,
}

impl LogTemplate {
    fn write_controller(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\n[controller]")?;
        if let Some((file, quantity)) = &self.commands {
            return writeln!(
                f,
                "log = {}\nquantity = \"{}\" # position, velocity or effort",
                quoted(file),
                quantity.name()
            );
        }
        writeln!(
            f,
            "# Each log brings its own commands, to effort = kp (q* − q) + kd (v* − v) + effort*."
        )?;
        writeln!(
            f,
            "law = \"pd\"\nbetween_rows = \"hold\" # \"linear\" if the rows are samples of smooth commands"
        )
    }

    fn write_reference(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\n[reference]\nfiles = {}\nkind = \"trials\"", quoted(&self.files))?;
        if !self.exclude.is_empty() {
            writeln!(f, "exclude = {}", list(&self.exclude))?;
        }
        let quantities = list(self.quantities.iter().map(|own| own.name()));
        writeln!(f, "joints = {quantities} # what is scored; rows are ranked by the first")?;
        let score = toml::Value::try_from(self.score).map_err(|_| fmt::Error)?;
        writeln!(
            f,
            "score = {score} # \"open-loop\", \"windows\" or \"torque\"\nwindow = 0.5 # the length of a window, in s"
        )?;
        if self.is_single {
            writeln!(
                f,
                "hold_out = [\"time>{SINGLE_LOG_FIT_PERCENT}%\"] # this part judges the fit, and takes no part in it"
            )?;
        } else {
            writeln!(
                f,
                "hold_out_every = 2 # every second log judges the fit; or hold_out = [\"NAME\", \"kp=400\"]"
            )?;
        }
        let read = read_options(&self.read)?;
        if !read.is_empty() {
            write!(f, "\n[reference.read]\n{read}")?;
        }
        writeln!(
            f,
            "\n# Columns that are not headed like JOINT.position or JOINT.command.position:"
        )?;
        writeln!(
            f,
            "# \"JOINT.position\" = {{ column = \"enc3\", unit = \"deg\", sign = -1, offset = 90 }}\n[reference.map]"
        )?;
        f.write_str(&mappings(&self.map)?)
    }

    fn write_values(&self, f: &mut Formatter) -> fmt::Result {
        if !self.constants.is_empty() || self.gains.iter().any(|own| own.stated.is_some()) {
            writeln!(
                f,
                "\n# Parameters that each log states for itself. The first states {}.",
                one_line(&list(&self.constants))
            )?;
            writeln!(f, "# \"payload.mass\" = {{ from = \"mass\" }}\n[reference.values]")?;
        }
        for (gain, stated) in self.gains.iter().filter_map(|own| Some((own, own.stated?))) {
            writeln!(
                f,
                "{} = {{ from = \"{}\", scale = {:?} }}",
                quoted(&gain.name()),
                gain.key,
                rounded(gain.value / stated)
            )?;
        }
        writeln!(f, "\n[parameters]\ndt = 0.001")?;
        let mut shared = self.gains.iter().filter(|own| own.stated.is_none());
        shared.try_for_each(|gain| {
            writeln!(f, "{} = {:?}", quoted(&gain.name()), rounded(gain.value))
        })
    }
}

impl Display for LogTemplate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(
            f,
            "# A realgap scenario. Paths start from this file's folder, and units are SI."
        )?;
        self.notes.iter().try_for_each(|note| writeln!(f, "# - {}", one_line(note)))?;
        writeln!(f, "format = 1\nname = {}", quoted(&self.name))?;
        writeln!(
            f,
            "\n# Without a list, `calibrate` fits the joints' losses, and adds the effects that help."
        )?;
        writeln!(
            f,
            "# `realgap list parameters FILE` shows all that it can.\n# fit = [\"actuator.latency\", \"joint.*.friction\"]"
        )?;
        writeln!(f, "\n[robot]\nmodel = {}", quoted(&self.model))?;
        writeln!(
            f,
            "# The joints that move. Any other is locked, unless an MJCF file has it as passive.\njoints = {}",
            list(&self.joints)
        )?;
        if self.holds_base {
            writeln!(f, "floating = false")?;
        }
        if self.is_driven {
            self.write_controller(f)?;
        }
        for [link, recorded] in &self.tracks {
            writeln!(f, "\n[[track]]\nname = {}\nrecorded = {}", quoted(link), quoted(recorded))?;
        }
        self.write_reference(f)?;
        self.write_values(f)
    }
}
