//! The time column of a table.

use super::row::{Row, lenient_number};
use super::sheet::Line;
use crate::units::{self, Dimension, plain};

/// Plain headings of a time column, the most trusted first. ROS's `%time` is when a message
/// arrived, so the stamp in its header comes before it.
const HEADINGS: [&str; 15] = [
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
    "datetime",
    "date",
];

/// A column of times.
#[derive(Clone, Copy)]
pub struct Clock {
    pub column: usize,
    pub ticks_per_second: i64,
    /// A column of nanoseconds to add to it, as in a ROS stamp.
    pub nanoseconds: Option<usize>,
}

/// The columns of whole seconds and of nanoseconds that make one time, such as `stamp.sec` and `stamp.nanosec`.
fn split_stamp(headings: &[String]) -> Option<[usize; 2]> {
    let names = Vec::from_iter(headings.iter().map(|heading| plain(heading)));
    let stem = |name: &'_ String, endings: &[&str]| {
        endings.iter().find_map(|own| name.strip_suffix(own).map(String::from))
    };
    names.iter().enumerate().find_map(|(fine, name)| {
        let own = stem(name, &["nanosec", "nanosecs", "nanoseconds", "nsec", "nsecs"])?;
        let is_whole =
            |other: &String| stem(other, &["sec", "secs", "seconds"]).as_ref() == Some(&own);
        let is_a_time = own.is_empty() || own.contains("stamp") || own.contains("time");
        Some([names.iter().position(is_whole).filter(|_| is_a_time)?, fine])
    })
}

/// A date and time, or a time of day, in s. One with no offset from UTC is taken as it stands.
pub fn moment(text: &str) -> Option<f64> {
    use jiff::civil::{DateTime, Time, date};
    if text.bytes().filter(|&own| own == b':').count() < 2 {
        return None;
    }
    let on_first_day = || text.parse().ok().map(|time: Time| date(1970, 1, 1).to_datetime(time));
    let civil = || {
        jiff::tz::Offset::UTC
            .to_timestamp(text.parse::<DateTime>().ok().or_else(on_first_day)?)
            .ok()
    };
    let moment: jiff::Timestamp = text.parse().ok().or_else(civil)?;
    Some(moment.as_second() as f64 + f64::from(moment.subsec_nanosecond()) / 1e9)
}

impl Clock {
    pub fn in_seconds(column: usize) -> Self {
        Self { column, ticks_per_second: 1, nanoseconds: None }
    }

    /// Whether a column is one of its own.
    pub fn has(self, column: usize) -> bool {
        self.column == column || self.nanoseconds == Some(column)
    }

    /// The time of a row that gives the number in each column, in s.
    pub fn of_numbers(self, row: impl Fn(usize) -> f64) -> f64 {
        row(self.column) / self.ticks_per_second as f64
            + self.nanoseconds.map_or(0.0, |own| row(own) / 1e9)
    }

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
        Self { ticks_per_second, ..Self::in_seconds(column) }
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
        ranked.into_iter().map(|(_, column)| column).chain(split_stamp(headings).map(|own| own[0]))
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
        if let Some([whole, fine]) = split_stamp(headings).filter(|own| own.contains(&column)) {
            return Ok(Some(Self { nanoseconds: Some(fine), ..Self::in_seconds(whole) }));
        }
        let usual = from_ros.then_some("ns").or(is_from_libfranka(headings).then_some("ms"));
        Ok(Some(match units::split_heading(&headings[column]).1.or(usual) {
            Some(unit) => Self {
                ticks_per_second: units::size(unit, &[Dimension::Time])?.recip().round() as i64,
                ..Self::in_seconds(column)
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
        let ticks = match row.number(self.column) {
            Ok(ticks) => ticks,
            Err(cause) if row.cell(self.column).contains(&b':') => {
                return moment(&row.text(self.column))
                    .ok_or(cause + ", nor a time such as 2025-01-31 10:00:00.250");
            }
            Err(cause) => return Err(cause),
        };
        let fine = self.nanoseconds.map_or(Ok(0.0), |own| row.number(own))?;
        match self.of_numbers(|column| if column == self.column { ticks } else { fine }) {
            time if time.is_nan() => {
                Err(format!("the time in column {} is empty or NaN", self.column + 1))
            }
            time => Ok(time),
        }
    }
}

/// Whether these are the headings of libfranka's log, whose times are in ms.
fn is_from_libfranka(headings: &[String]) -> bool {
    ["successrate", "stateq0"].iter().all(|known| headings.iter().any(|own| plain(own) == *known))
}

/// Whether these are the headings of `rostopic echo -p`.
pub fn is_from_ros(headings: &[String]) -> bool {
    headings.iter().any(|heading| heading.eq_ignore_ascii_case("%time"))
}
