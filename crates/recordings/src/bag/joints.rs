//! The joints in a bag, and the fields of other topics that are asked for.
//!
//! A message with a list of names is about joints. Its columns are `JOINT.position`,
//! `JOINT.command.position` and so on. Any other number is headed `/TOPIC/FIELD`.

use std::collections::BTreeMap;
use std::path::Path;

use realgap_model::{Error, Result};

use super::definition::{Count, Definition, Item};
use super::message::Value;
use super::storage::{self, Topic};
use super::streams::{Course, Stream, merge};
use crate::field::names_a_command;
use crate::{ColumnMap, JointLog, ReadOptions};

const NAMES: [&str; 2] = ["name", "joint_names"];
/// For each quantity: what its list is called, and the end of its heading as a measurement and as a command.
const LISTS: [([&str; 2], [&str; 2]); 3] = [
    (["position", "positions"], [".position", ".command.position"]),
    (["velocity", "velocities"], [".velocity", ".command.velocity"]),
    (["effort", "efforts"], [".effort", ".command.effort"]),
];
/// Header stamps that are further than this from the recorder's clock, in s, are on another.
const SAME_CLOCK: f64 = 1.0;

/// What a topic of joints holds. Where several have the same column, the earliest kind is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    /// `/joint_states`.
    Main,
    States,
    /// What a controller aims at and what it measures.
    Controller,
    Commands,
    Trajectories,
}

fn role(topic: &str, definition: &Definition) -> Option<Role> {
    let has = |names: &[&str]| names.iter().any(|own| definition.member(own).is_some());
    let names = NAMES.iter().find_map(|own| definition.member(own))?;
    if !matches!(names.item, Item::Text) || names.count == Count::One {
        return None;
    }
    let has_lists = LISTS.iter().any(|own| has(&own.0));
    match topic {
        _ if has(&["points"]) => Some(Role::Trajectories),
        _ if has(&["reference", "desired"]) => Some(Role::Controller),
        _ if !has_lists => None,
        "/joint_states" => Some(Role::Main),
        _ => Some(if names_a_command(topic) { Role::Commands } else { Role::States }),
    }
}

/// What has been read of one topic.
#[derive(Default)]
struct Read {
    role: Option<Role>,
    stream: Stream,
    /// By heading, each with the time at which its first trajectory began.
    courses: BTreeMap<String, (f64, Course)>,
    /// How far its first stamp was ahead of the recorder's clock, if it has stamps.
    lead: Option<f64>,
}

/// Visits each value in the lists of a state or a point, with its joint and the end of its heading.
fn each_value(
    names: &[Value],
    point: &Value,
    is_command: bool,
    mut visit: impl FnMut([&str; 2], f64) -> Result<(), String>,
) -> Result<(), String> {
    for (lists, endings) in &LISTS {
        let Some(list) = point.get(lists) else { continue };
        for (index, value) in list.numbers().enumerate() {
            let name = names.get(index).and_then(Value::text).ok_or("more values than names")?;
            visit([name, endings[usize::from(is_command)]], value)?;
        }
    }
    Ok(())
}

impl Read {
    /// `has_fields` says whether all its numbers are wanted under their own names.
    fn add(
        &mut self,
        topic: &str,
        log_time: f64,
        message: &Value,
        has_fields: bool,
    ) -> Result<(), String> {
        let (stamp, names) = (message.stamp(), message.list(&NAMES));
        if self.role == Some(Role::Trajectories) {
            return self.add_trajectory(stamp, log_time, message);
        }
        if self.stream.times.is_empty() {
            self.lead = stamp.map(|own| own - log_time);
        }
        let stream = &mut self.stream;
        stream.start_row(stamp.unwrap_or(log_time + self.lead.unwrap_or(0.0)))?;
        let mut set = |heading: [&str; 2], value| stream.set(heading, value);
        match self.role {
            Some(Role::Controller) => {
                for (parts, is_command) in
                    [(["feedback", "actual"], false), (["reference", "desired"], true)]
                {
                    let filled = message.fields().find(|own| {
                        parts.contains(&own.0)
                            && LISTS.iter().any(|list| {
                                own.1.get(&list.0).is_some_and(|own| own.numbers().next().is_some())
                            })
                    });
                    filled.map_or(Ok(()), |own| each_value(names, own.1, is_command, &mut set))?;
                }
            }
            Some(role) => each_value(names, message, role == Role::Commands, &mut set)?,
            None => {}
        }
        if has_fields {
            message.each_number(&mut topic.into(), &mut |path, value| set([path, ""], value))?;
        }
        Ok(())
    }

    /// A trajectory begins at its stamp, or without one when it is recorded.
    fn add_trajectory(
        &mut self,
        stamp: Option<f64>,
        log_time: f64,
        message: &Value,
    ) -> Result<(), String> {
        if self.courses.is_empty() {
            self.lead = stamp.map(|own| own - log_time);
        }
        let start = stamp.unwrap_or(log_time + self.lead.unwrap_or(0.0));
        self.courses.values_mut().for_each(|own| own.1.cut(start));
        for point in message.list(&["points"]) {
            let time =
                start + point.get(&["time_from_start"]).and_then(Value::number).unwrap_or(0.0);
            each_value(message.list(&NAMES), point, true, |heading, value| {
                self.courses
                    .entry(heading.concat())
                    .or_insert((start, Course::default()))
                    .1
                    .push(time, value)
            })?;
        }
        Ok(())
    }

    fn headings(&self) -> impl Iterator<Item = &String> {
        self.stream.columns.iter().map(|own| &own.0).chain(self.courses.keys())
    }

    /// A column's value in the last row up to a time that has one, or else in its first.
    fn value_near(&self, heading: &str, time: f64) -> Option<f64> {
        let column = &self.stream.columns.iter().find(|own| own.0 == heading)?.1;
        let mut known =
            self.stream.times.iter().zip(column.iter()).filter(|own| !own.1.is_nan()).peekable();
        let first = known.peek()?.1;
        Some(known.take_while(|own| *own.0 <= time).last().map_or(first, |own| own.1))
    }
}

/// Keeps each column only in the topic that has the best claim to it.
fn settle_claims(topics: &mut [(String, Read)]) -> Result<(), String> {
    let mut owners: BTreeMap<String, (&str, Option<Role>)> = BTreeMap::new();
    for (topic, read) in topics.iter_mut() {
        for heading in read.headings() {
            let (owner, role) = *owners.entry(heading.clone()).or_insert((topic, read.role));
            if owner != topic && role == read.role {
                return Err(format!(
                    "{owner} and {topic} both have `{heading}`; choose the topics to read with `topics`"
                ));
            }
        }
        read.stream.columns.retain(|own| owners[&own.0].0 == topic);
        read.courses.retain(|heading, _| owners[heading].0 == topic);
    }
    Ok(())
}

fn assemble(mut topics: Vec<(String, Read)>) -> Result<JointLog, String> {
    topics.sort_by_key(|own| (own.1.role.is_none(), own.1.role));
    settle_claims(&mut topics)?;
    let mut reads = Vec::from_iter(
        topics.into_iter().map(|own| own.1).filter(|own| own.headings().next().is_some()),
    );
    // Messages with no stamp are put on the clock of the first topic, which is a simulator's in some bags.
    let lead =
        reads.first().and_then(|own| own.lead).filter(|own| own.abs() > SAME_CLOCK).unwrap_or(0.0);
    for read in reads.iter_mut().filter(|own| own.lead.is_none()) {
        read.stream.times.iter_mut().for_each(|own| *own += lead);
        for (start, course) in read.courses.values_mut() {
            *start += lead;
            course.shift(lead);
        }
    }
    let mut courses = Vec::new();
    for index in 0..reads.len() {
        for (heading, (start, mut course)) in std::mem::take(&mut reads[index].courses) {
            // The first trajectory sets out from where the joint is, and at rest.
            let measured = reads
                .iter()
                .find_map(|own| own.value_near(&heading.replace(".command.", "."), start));
            course.begin_at(
                start,
                if heading.ends_with("position") { measured.unwrap_or(f64::NAN) } else { 0.0 },
            );
            courses.push((heading, course));
        }
    }
    let mut span = [f64::MIN, f64::MAX];
    if let Some(times) = reads.first().map(|own| &own.stream.times).filter(|own| !own.is_empty()) {
        span = times
            .iter()
            .fold([f64::MAX, f64::MIN], |[first, last], &own| [first.min(own), last.max(own)]);
    }
    merge(reads.into_iter().map(|own| own.stream).collect(), courses, span)
}

/// The joints on all topics, or on those in `topics`. Also each number of a topic that is in `topics`
/// and not about joints, or that `map` names a column of.
pub fn read_joints(path: &Path, options: &ReadOptions, map: &ColumnMap) -> Result<JointLog> {
    let is_mapped = |topic: &str| {
        map.iter()
            .any(|own| own.1.column.strip_prefix(topic).is_some_and(|rest| rest.starts_with('/')))
    };
    let role_of = |topic: &Topic| role(&topic.name, topic.definition.as_ref().ok()?);
    let wants = |topic: &Topic| {
        let is_chosen = options
            .topics
            .as_ref()
            .map_or(role_of(topic).is_some(), |own| own.contains(&topic.name));
        is_chosen || is_mapped(&topic.name)
    };
    let mut topics: Vec<(String, Read, bool)> = Vec::new();
    let (_, kinds) = storage::for_each(path, &wants, &mut |topic, time, message| {
        let index = topics.iter().position(|own| own.0 == topic.name).unwrap_or_else(|| {
            let role = role_of(topic);
            topics.push((
                topic.name.clone(),
                Read { role, ..Read::default() },
                role.is_none() || is_mapped(&topic.name),
            ));
            topics.len() - 1
        });
        let (name, read, has_fields) = &mut topics[index];
        read.add(name, time, message, *has_fields)
    })?;
    super::check_options(path, options, &kinds)?;
    let log = assemble(topics.into_iter().map(|own| (own.0, own.1)).collect())
        .map_err(|cause| Error::in_file(path, cause))?;
    if log.columns.is_empty() { Err(super::lacks(path, "joint values", &kinds)) } else { Ok(log) }
}
