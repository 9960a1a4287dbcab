//! Joint logs that are text: a table with a time column, or `rostopic echo -p` of a `JointState`.

use std::ops::ControlFlow;

use realgap_model::Result;

use super::clock::Clock;
use super::named::{first_row, headings};
use super::row::{Row, lenient_number};
use super::sheet::Sheet;
use crate::joint_log::JointStates;
use crate::source::Source;
use crate::units::plain;
use crate::{JointLog, Quantity};

pub fn read_joints(source: &Source) -> Result<JointLog> {
    let sheet = Sheet::open(source)?;
    let no_time = || {
        source.fault("no time column with rows below it; a joint log needs headings such as time,joint1,joint2")
    };
    let candidates = sheet.preamble().iter().rev().map(|line| (line, headings(&sheet, line)));
    let mut timed = candidates
        .filter(|(_, headings)| headings.len() > 1 && Clock::candidates(headings).next().is_some());
    let (header, headings) = timed.next().ok_or_else(no_time)?;
    let first = first_row(&sheet, header)?;
    let clock = Clock::find(&headings, first)
        .map_err(|cause| sheet.fault(header.number, cause))?
        .ok_or_else(no_time)?;

    let messages = joint_state_columns(&headings);
    let holds_values = |&column: &usize| {
        let is_value = |cell: &str| cell.is_empty() || lenient_number(cell).is_some();
        let is_numeric = sheet.head.iter().any(|line| {
            line.number >= first.number && !line.is_comment() && is_value(line.cell(column))
        });
        messages.is_empty() && column != clock.column && is_numeric
    };
    let columns: Vec<usize> = (0..headings.len()).filter(holds_values).collect();
    let mut states = JointStates::default();
    states.log.columns =
        columns.iter().map(|&column| (headings[column].clone(), Vec::new())).collect();
    sheet.scan(first.number, |row: &mut Row| {
        if !row.is_comment() && !row.is_empty_from(0) {
            row.check_width(headings.len(), headings.len())?;
            states.log.start_row(clock.seconds(row)?)?;
            for (index, &column) in columns.iter().enumerate() {
                states.log.set(index, row.number(column)?);
            }
            for &(name, quantity, value) in &messages {
                states.set(&row.text(name), quantity, row.number(value)?)?;
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(states.log)
}

/// Each pair of columns such as `field.name2` and `field.velocity2`, with its quantity.
fn joint_state_columns(headings: &[String]) -> Vec<(usize, Quantity, usize)> {
    let names: Vec<String> = headings.iter().map(|heading| plain(heading)).collect();
    let find = |field: &str, joint: usize| {
        let wanted = format!("field{field}{joint}");
        names.iter().position(|name| *name == wanted)
    };
    let joints = (0..).map_while(|joint| Some((joint, find("name", joint)?)));
    let of_joint = |(joint, name)| {
        Quantity::ALL
            .into_iter()
            .filter_map(move |quantity| Some((name, quantity, find(quantity.words()[0], joint)?)))
    };
    joints.flat_map(of_joint).collect()
}
