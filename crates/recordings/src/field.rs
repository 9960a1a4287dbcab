//! What a column of a log can say of a joint, and the words by which headings say it.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use realgap_model::Quantity;

use crate::units::{Dimension, plain};

const POSITION: [&str; 5] = ["position", "pos", "angle", "q", "positions"];
const VELOCITY: [&str; 6] = ["velocity", "vel", "speed", "qd", "dq", "velocities"];
const EFFORT: [&str; 7] = ["effort", "eff", "torque", "force", "tau", "efforts", "torques"];
const ACCELERATION: [&str; 6] = ["acceleration", "acc", "accel", "qdd", "ddq", "accelerations"];
const ENABLED: [&str; 5] = ["enabled", "enable", "commandenabled", "torqueenable", "torqueenabled"];
/// Words before or after a quantity that make it a measurement, or a command.
const MEASURED: [&str; 4] = ["", "measured", "meas", "actual"];
const COMMANDED: [&str; 10] = [
    "command",
    "commanded",
    "cmd",
    "desired",
    "des",
    "target",
    "goal",
    "setpoint",
    "reference",
    "ref",
];

/// What a column says of a joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// What the joint did.
    Measured(Quantity),
    /// Its measured acceleration.
    Acceleration,
    /// What it was told.
    Commanded(Quantity),
    /// Whether its torque is on: 0 is off.
    Enabled,
}

static BY_SPELLING: LazyLock<HashMap<String, Field>> = LazyLock::new(|| {
    let mut spellings = HashMap::new();
    for field in Field::ALL {
        let (words, marks): (&[&str], &[&str]) = match field {
            Field::Measured(quantity) => (words_of(quantity), &MEASURED),
            Field::Commanded(quantity) => (words_of(quantity), &COMMANDED),
            Field::Acceleration => (&ACCELERATION, &MEASURED),
            Field::Enabled => (&ENABLED, &[""]),
        };
        for (word, mark) in words.iter().flat_map(|word| marks.iter().map(move |mark| (word, mark)))
        {
            spellings
                .extend([format!("{word}{mark}"), format!("{mark}{word}")].map(|own| (own, field)));
        }
    }
    spellings
});

fn words_of(quantity: Quantity) -> &'static [&'static str] {
    [&POSITION[..], &VELOCITY, &EFFORT][quantity as usize]
}

impl Field {
    /// Each field.
    pub const ALL: [Self; 8] = [
        Self::Measured(Quantity::Position),
        Self::Measured(Quantity::Velocity),
        Self::Measured(Quantity::Effort),
        Self::Acceleration,
        Self::Commanded(Quantity::Position),
        Self::Commanded(Quantity::Velocity),
        Self::Commanded(Quantity::Effort),
        Self::Enabled,
    ];

    /// The field that some words stand for, such as `pos`, `goal_position` or `tau meas`.
    pub fn spelled(words: &str) -> Option<Self> {
        BY_SPELLING.get(&plain(words)).copied()
    }

    /// The field that a heading is of a joint. Both are [`plain`] names.
    pub(crate) fn of_heading(heading: &str, joint: &str) -> Option<Self> {
        let mut places = heading.match_indices(joint).map(|(at, _)| at);
        places.find_map(|at| {
            BY_SPELLING.get(&[&heading[..at], &heading[at + joint.len()..]].concat()).copied()
        })
    }

    pub(crate) fn index(self) -> usize {
        Self::ALL.iter().position(|own| *own == self).expect("every field is listed")
    }

    pub(crate) fn dimensions(self) -> &'static [Dimension] {
        match self {
            Self::Measured(quantity) | Self::Commanded(quantity) => match quantity {
                Quantity::Position => &[Dimension::Angle, Dimension::Length],
                Quantity::Velocity => &[Dimension::Speed],
                Quantity::Effort => &[Dimension::Effort],
            },
            Self::Acceleration => &[Dimension::Acceleration],
            Self::Enabled => &[],
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Measured(quantity) => f.write_str(quantity.name()),
            Self::Commanded(quantity) => write!(f, "command.{}", quantity.name()),
            Self::Acceleration => f.write_str("acceleration"),
            Self::Enabled => f.write_str("command.enabled"),
        }
    }
}

/// Whether a word of a topic's name says that it carries commands.
pub(crate) fn names_a_command(topic: &str) -> bool {
    let mut words = topic.split(|own: char| !own.is_alphanumeric()).map(str::to_lowercase);
    words.any(|word| {
        COMMANDED.contains(&word.trim_end_matches('s')) || COMMANDED.contains(&&word[..])
    })
}

/// The [`plain`] end of a heading of PlotJuggler's, such as `/joint_states/elbow/position`. It is marked
/// as a command if its topic is one.
pub(crate) fn without_topic(heading: &str) -> Option<String> {
    let (rest, field) = heading.strip_prefix('/')?.rsplit_once('/')?;
    let (topic, joint) = rest.rsplit_once('/')?;
    Some(plain(&[joint, if names_a_command(topic) { "command" } else { "" }, field].concat()))
}
