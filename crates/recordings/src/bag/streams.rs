//! Numbers that arrive on several topics, each at its own times, and their merging into one log.

use std::collections::HashMap;

use realgap_model::{Column, Timeline};

use crate::JointLog;
use crate::joint_log::LogBuilder;
use crate::source::check_log_size;

/// The columns of one topic, with a row for each message in the order of arrival.
#[derive(Default)]
pub struct Stream {
    /// In s.
    pub times: Vec<f64>,
    pub columns: Vec<(String, Column)>,
    column_of: HashMap<String, usize>,
    /// The column after the one that was last set, which is most often the next.
    next: usize,
}

impl Stream {
    pub fn start_row(&mut self, time: f64) -> Result<(), String> {
        self.times.push(time);
        self.columns.iter_mut().for_each(|own| own.1.push(f64::NAN));
        self.next = 0;
        check_log_size(self.columns.len(), self.times.len())
    }

    /// Sets a value in the latest row, under the heading that two parts make.
    pub fn set(&mut self, [head, tail]: [&str; 2], value: f64) -> Result<(), String> {
        if self.columns.get(self.next).is_none_or(|own| own.0.strip_prefix(head) != Some(tail)) {
            let Self { times, columns, .. } = self;
            self.next =
                *self.column_of.entry([head, tail].concat()).or_insert_with_key(|heading| {
                    columns.push((
                        heading.clone(),
                        std::iter::repeat_n(f64::NAN, times.len()).collect(),
                    ));
                    columns.len() - 1
                });
            check_log_size(columns.len(), times.len())?;
        }
        *self.columns[self.next].1.last_mut().expect("a row has been started") = value;
        self.next += 1;
        Ok(())
    }
}

/// What trajectories command of one quantity of one joint: times and values, with lines between them.
#[derive(Default)]
pub struct Course(Vec<[f64; 2]>);

impl Course {
    fn at(&self, time: f64) -> f64 {
        let after = self.0.partition_point(|own| own[0] <= time);
        match (self.0[..after].last(), self.0.get(after)) {
            (Some([from, a]), Some([until, b])) => a + (b - a) * (time - from) / (until - from),
            (Some(own), None) => own[1],
            _ => f64::NAN,
        }
    }

    /// Drops all that was to come after this time, since a new trajectory takes over.
    pub fn cut(&mut self, time: f64) {
        let here = self.at(time);
        self.0.truncate(self.0.partition_point(|own| own[0] < time));
        self.0.extend(here.is_finite().then_some([time, here]));
    }

    pub fn push(&mut self, time: f64, value: f64) -> Result<(), String> {
        self.0.last().map_or(Ok(()), |last| crate::track::check_order(last[0], time))?;
        self.0.push([time, value]);
        check_log_size(2, self.0.len())
    }

    /// Begins it with this value, if it began later.
    pub fn begin_at(&mut self, time: f64, value: f64) {
        if value.is_finite() && self.0.first().is_some_and(|first| time < first[0]) {
            self.0.insert(0, [time, value]);
        }
    }

    pub fn shift(&mut self, by: f64) {
        self.0.iter_mut().for_each(|own| own[0] += by);
    }
}

/// One log with a row for each time of any stream within the `span`. A column is empty in the rows of
/// other topics. What came before the span stands in its first row.
pub fn merge(
    streams: Vec<Stream>,
    courses: Vec<(String, Course)>,
    span: [f64; 2],
) -> Result<JointLog, String> {
    let of_courses = courses.iter().flat_map(|own| own.1.0.iter().map(|knot| knot[0]));
    let all = streams.iter().flat_map(|own| own.times.iter().copied()).chain(of_courses);
    let mut times = Vec::from_iter(all.filter(|own| (span[0]..=span[1]).contains(own)));
    times.sort_by(f64::total_cmp);
    times.dedup();
    check_log_size(
        streams.iter().map(|own| own.columns.len()).sum::<usize>() + courses.len(),
        times.len(),
    )?;
    let mut log = JointLog { is_sparse: true, ..LogBuilder::default().finish() };
    for Stream { times: own_times, columns, .. } in streams {
        let mut order =
            Vec::from_iter((0..own_times.len()).filter(|&row| own_times[row] <= span[1]));
        order.sort_by(|&a, &b| own_times[a].total_cmp(&own_times[b]));
        for (heading, column) in columns {
            if own_times == times {
                log.columns.push((heading, column.into()));
                continue;
            }
            let mut rows = order.iter().peekable();
            let latest = |&time: &f64| {
                let due = std::iter::from_fn(|| rows.next_if(|&&row| own_times[row] <= time));
                due.map(|&row| column.get(row))
                    .filter(|own| !own.is_nan())
                    .last()
                    .unwrap_or(f64::NAN)
            };
            log.columns.push((heading, Column::from_iter(times.iter().map(latest)).into()));
        }
    }
    for (heading, course) in courses {
        log.columns
            .push((heading, Column::from_iter(times.iter().map(|&time| course.at(time))).into()));
    }
    log.times = Timeline { stamps: times.into(), origin: 0.0 };
    Ok(log)
}
