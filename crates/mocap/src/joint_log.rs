//! Joint positions, velocities and efforts over time.

use std::collections::HashMap;

use realgap_model::{Error, Result};

use crate::source::check_size;
use crate::track::check_order;
use crate::units::{self, Dimension, plain};

/// A log of joint values, as its file names and scales them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JointLog {
    /// In s on the file's own clock, strictly increasing.
    pub times: Vec<f64>,
    /// Each heading, with a value for each time. An empty cell is NaN.
    pub columns: Vec<(String, Vec<f64>)>,
}

/// What is logged of a joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    /// In rad or m.
    Position,
    /// In rad/s or m/s.
    Velocity,
    /// In N·m or N.
    Effort,
}

impl Quantity {
    /// Each quantity.
    pub const ALL: [Self; 3] = [Self::Position, Self::Velocity, Self::Effort];

    /// What headings call it; the first is ROS's word.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Position => &["position", "pos", "angle", "q"],
            Self::Velocity => &["velocity", "vel", "speed", "qd", "dq"],
            Self::Effort => &["effort", "eff", "torque", "force", "tau"],
        }
    }

    fn dimensions(self) -> &'static [Dimension] {
        match self {
            Self::Position => &[Dimension::Angle, Dimension::Length],
            Self::Velocity => &[Dimension::Speed],
            Self::Effort => &[Dimension::Effort],
        }
    }
}

impl JointLog {
    /// One quantity of one joint at each time, in SI.
    ///
    /// Its heading is the joint's name with a word for the quantity before or after it. The bare
    /// name stands for any quantity if it is the joint's only column, and otherwise for position.
    pub fn column(&self, joint: &str, quantity: Quantity) -> Result<Vec<f64>> {
        let (heading, unit, values) = match self.of_joint(joint, quantity)[..] {
            [only] => only,
            [] => {
                let wanted = format!("{joint}.{}", quantity.words()[0]);
                return Err(Error::unknown(
                    "column",
                    &wanted,
                    self.columns.iter().map(|column| &column.0),
                ));
            }
            [(first, ..), (second, ..), ..] => {
                return Err(Error::Input(format!(
                    "columns `{first}` and `{second}` both fit joint `{joint}`; rename one"
                )));
            }
        };
        let fault = |cause| Error::Input(format!("column `{heading}`: {cause}"));
        let size =
            unit.map_or(Ok(1.0), |unit| units::size(unit, quantity.dimensions())).map_err(fault)?;
        if let Some((time, _)) = self.times.iter().zip(values).find(|(_, value)| !value.is_finite())
        {
            return Err(fault(format!("the value at {time} s is empty or not a number")));
        }
        Ok(values.iter().map(|value| value * size).collect())
    }

    /// Whether any column is headed as this quantity of this joint.
    pub fn has(&self, joint: &str, quantity: Quantity) -> bool {
        !self.of_joint(joint, quantity).is_empty()
    }

    fn of_joint(&self, joint: &str, quantity: Quantity) -> Vec<(&str, Option<&str>, &[f64])> {
        let name = plain(joint);
        let marked = |quantity: Quantity| {
            let spellings = quantity
                .words()
                .iter()
                .flat_map(|word| [format!("{name}{word}"), format!("{word}{name}")]);
            self.headed(&spellings.collect::<Vec<_>>())
        };
        let mut found = marked(quantity);
        if found.is_empty()
            && (quantity == Quantity::Position
                || Quantity::ALL.iter().all(|&any| marked(any).is_empty()))
        {
            found = self.headed(std::slice::from_ref(&name));
        }
        found
    }

    /// Heading, unit and values of the columns that have one of these plain names.
    fn headed(&self, names: &[String]) -> Vec<(&str, Option<&str>, &[f64])> {
        let matching = self.columns.iter().filter_map(|(heading, values)| {
            let readings = [(heading.as_str(), None), units::split_heading(heading)];
            let (_, unit) =
                readings.into_iter().find(|reading| names.contains(&plain(reading.0)))?;
            Some((heading.as_str(), unit, &values[..]))
        });
        matching.collect()
    }

    /// Starts a row as a copy of the last. A repeated time starts none, so its last values win.
    pub(crate) fn start_row(&mut self, time: f64) -> Result<(), String> {
        if let Some(&last) = self.times.last() {
            check_order(last, time)?;
        }
        if self.times.last() != Some(&time) {
            self.times.push(time);
            for (_, values) in &mut self.columns {
                values.push(values.last().copied().unwrap_or(f64::NAN));
            }
        }
        check_size(self.columns.len(), self.columns.len() * self.times.len())
    }

    /// Sets a value in the latest row.
    pub(crate) fn set(&mut self, column: usize, value: f64) {
        self.columns[column].1[self.times.len() - 1] = value;
    }
}

/// A log made from ROS `JointState` messages, each of which may name other joints. A joint keeps
/// its value until a message names it again, and has its first value from the start.
#[derive(Default)]
pub(crate) struct JointStates {
    pub log: JointLog,
    column_of: HashMap<String, usize>,
}

impl JointStates {
    /// Sets a value in the latest row.
    pub fn set(&mut self, joint: &str, quantity: Quantity, value: f64) -> Result<(), String> {
        let JointLog { times, columns } = &mut self.log;
        let column = *self
            .column_of
            .entry(format!("{joint}.{}", quantity.words()[0]))
            .or_insert_with_key(|heading| {
                columns.push((heading.clone(), vec![value; times.len()]));
                columns.len() - 1
            });
        check_size(columns.len(), columns.len() * times.len())?;
        self.log.set(column, value);
        Ok(())
    }
}
