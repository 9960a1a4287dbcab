//! A log as its file has it: named columns of numbers over time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use realgap_model::{Column, Error, Quantity, Result, Timeline};

use crate::mapping::find_heading;
use crate::source::check_log_size;
use crate::track::check_order;

/// A log of joint values, as its file names and scales them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JointLog {
    /// In s on the file's own clock, strictly increasing.
    pub times: Timeline,
    /// Each heading, with a value for each time. An empty cell is NaN.
    pub columns: Vec<(String, Arc<Column>)>,
    /// The numbers that the file states once, such as a gain or a payload.
    pub constants: BTreeMap<String, f64>,
    /// Whether topics fill different rows. A command then holds through the rows in which it is empty.
    pub is_sparse: bool,
    /// The unit of positions, speeds and accelerations whose columns state none.
    pub angles: Option<crate::AngleUnit>,
    /// Whether that cannot be taken to be SI, since its format has no usual unit.
    pub needs_units: bool,
}

impl JointLog {
    /// Its headings.
    pub fn headings(&self) -> impl Iterator<Item = &str> + Clone {
        self.columns.iter().map(|column| &column.0[..])
    }

    /// A number that the file states once, or a column that never changes.
    pub fn constant(&self, name: &str) -> Result<f64> {
        let stated = self.constants.keys().map(String::as_str);
        if let Some(place) = find_heading(stated.clone(), name) {
            return Ok(*self.constants.values().nth(place).expect("a place among the keys"));
        }
        let place = find_heading(self.headings(), name);
        let place = place.ok_or_else(|| {
            Error::unknown("constant or column", name, stated.chain(self.headings()))
        })?;
        let mut values = self.columns[place].1.iter().filter(|value| value.is_finite());
        let first = values.next().filter(|&first| values.all(|value| value == first));
        first.ok_or_else(|| {
            Error::Input(format!("column `{name}` does not hold one value throughout"))
        })
    }
}

/// A log that is being read.
#[derive(Default)]
pub(crate) struct LogBuilder {
    times: Vec<f64>,
    columns: Vec<(String, Column)>,
    pub constants: BTreeMap<String, f64>,
    pub is_sparse: bool,
    column_of: HashMap<String, usize>,
}

impl LogBuilder {
    pub fn with_columns(headings: impl Iterator<Item = String>) -> Self {
        Self { columns: headings.map(|own| (own, Column::default())).collect(), ..Self::default() }
    }

    /// Starts a row as a copy of the last, or empty if the log is sparse. A repeated time starts none, so its last values win.
    pub fn start_row(&mut self, time: f64) -> Result<(), String> {
        if let Some(&last) = self.times.last() {
            check_order(last, time)?;
        }
        if self.times.last() != Some(&time) {
            self.times.push(time);
            for (_, values) in &mut self.columns {
                let last =
                    values.last_mut().filter(|_| !self.is_sparse).map_or(f64::NAN, |last| *last);
                values.push(last);
            }
        }
        check_log_size(self.columns.len(), self.times.len())
    }

    /// Sets a value in the latest row.
    pub fn set(&mut self, column: usize, value: f64) {
        *self.columns[column].1.last_mut().expect("a row has been started") = value;
    }

    /// Sets a value from a ROS `JointState`, each of which may name other joints. A joint keeps its
    /// value until a message names it again, and has its first value from the start.
    pub fn set_joint(&mut self, joint: &str, quantity: Quantity, value: f64) -> Result<(), String> {
        let Self { times, columns, column_of, .. } = self;
        let column = *column_of.entry(format!("{joint}.{}", quantity.name())).or_insert_with_key(
            |heading| {
                columns.push((heading.clone(), std::iter::repeat_n(value, times.len()).collect()));
                columns.len() - 1
            },
        );
        check_log_size(columns.len(), times.len())?;
        self.set(column, value);
        Ok(())
    }

    pub fn finish(mut self) -> JointLog {
        self.times.shrink_to_fit();
        JointLog {
            times: Timeline { stamps: Arc::new(self.times), origin: 0.0 },
            columns: self.columns.into_iter().map(|(name, own)| (name, Arc::new(own))).collect(),
            constants: self.constants,
            is_sparse: self.is_sparse,
            ..JointLog::default()
        }
    }
}
