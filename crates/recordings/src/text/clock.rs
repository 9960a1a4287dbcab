//! The time column of a table.

use super::row::{Row, lenient_number};
use super::sheet::Line;
use crate::units::{self, Dimension, plain};

/// Plain headings of a time column, the most trusted first. ROS's `%time` is when a message
/// arrived, so the stamp in its header comes before it.
const HEADINGS: [&str; 13] = [
    "mappedtime",
    "fieldheaderstamp",
    "fieldtransforms0headerstamp",
    "time",
    "timestamp",
    "times",
    "timestamps",
    "t",
    "stamp",
    "seconds",
    "timefromstart",
    "elapsedtime",
    "simtime",
];

/// A column of times.
#[derive(Clone, Copy)]
pub struct Clock {
    pub column: usize,
    pub ticks_per_second: i64,
}

impl Clock {
    /// A column with no stated unit: seconds, unless `first` can only be a Unix time in ms, µs or ns.
    pub fn unlabelled(column: usize, first: &Line) -> Self {
        Self::by_size(column, lenient_number(first.cell(column)))
    }

    fn by_size(column: usize, first: Option<f64>) -> Self {
        let ticks_per_second = match first {
            Some(1e17..) => 1_000_000_000,
            Some(1e14..) => 1_000_000,
            Some(1e11..) => 1_000,
            _ => 1,
        };
        Self { column, ticks_per_second }
    }

    /// The columns headed as times, the most trusted first.
    pub fn candidates(headings: &[String]) -> impl Iterator<Item = usize> + use<> {
        let rank = |heading| {
            let name = plain(units::split_heading(heading).0);
            HEADINGS.iter().position(|&known| known == name)
        };
        let mut ranked: Vec<_> = headings
            .iter()
            .zip(0..)
            .filter_map(|(heading, column)| Some((rank(heading)?, column)))
            .collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, column)| column)
    }

    /// The time column under `headings`, given the numbers of the `first` row.
    pub fn find(
        headings: &[String],
        first: impl Fn(usize) -> Option<f64>,
    ) -> Result<Option<Self>, String> {
        let from_ros = is_from_ros(headings);
        // A node that does not stamp its messages leaves zero there.
        let is_unset = |column: usize| {
            from_ros && !is_from_ros(&headings[column..=column]) && first(column) == Some(0.0)
        };
        let Some(column) = Self::candidates(headings).find(|&column| !is_unset(column)) else {
            return Ok(None);
        };
        Ok(Some(match units::split_heading(&headings[column]).1.or(from_ros.then_some("ns")) {
            Some(unit) => Self {
                column,
                ticks_per_second: units::size(unit, &[Dimension::Time])?.recip().round() as i64,
            },
            None => Self::by_size(column, first(column)),
        }))
    }

    /// The time of a row, in s.
    pub fn seconds(self, row: &Row) -> Result<f64, String> {
        if self.ticks_per_second > 1
            && let Ok(ticks) = row.text(self.column).parse()
        {
            return Ok(units::seconds(ticks, self.ticks_per_second));
        }
        match row.number(self.column)? {
            ticks if ticks.is_nan() => {
                Err(format!("the time in column {} is empty or NaN", self.column + 1))
            }
            ticks => Ok(ticks / self.ticks_per_second as f64),
        }
    }
}

/// Whether these are the headings of `rostopic echo -p`.
pub fn is_from_ros(headings: &[String]) -> bool {
    headings.iter().any(|heading| heading.eq_ignore_ascii_case("%time"))
}
