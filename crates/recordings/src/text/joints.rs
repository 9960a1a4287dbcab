//! Joint logs that are text: a table with a time column, or `rostopic echo -p` of a `JointState`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use realgap_model::{Quantity, Result};

use super::clock::Clock;
use super::named::{first_row, headings, is_units, named_by};
use super::row::{Row, lenient_number};
use super::sheet::{Line, Sheet};
use crate::joint_log::LogBuilder;
use crate::source::Source;
use crate::units::plain;
use crate::{ColumnMap, JointLog, ReadOptions};

/// The headings, the line that they are on, and the first row below them.
fn header<'a>(
    sheet: &'a Sheet,
    options: &ReadOptions,
    map: &ColumnMap,
) -> Result<(Vec<String>, usize, &'a Line)> {
    if let Some(columns) = &options.columns {
        let (mut headings, first) = named_by(sheet, columns, None)?;
        map.head_time(&mut headings).map_err(|cause| sheet.source.fault(cause))?;
        return Ok((headings, first.number, first));
    }
    let mut refusal = None;
    for line in sheet.preamble().iter().rev().filter(|line| !is_units(line)) {
        let mut headings = headings(sheet, line);
        if let Err(cause) = map.head_time(&mut headings) {
            refusal.get_or_insert(sheet.fault(line.number, cause));
        } else if headings.len() > 1
            && (options.rate.is_some() || Clock::candidates(&headings).next().is_some())
        {
            return Ok((headings, line.number, first_row(sheet, line)?));
        }
    }
    Err(refusal.unwrap_or_else(|| no_time(sheet)))
}

fn no_time(sheet: &Sheet) -> realgap_model::Error {
    sheet.source.fault("no time column with rows below it; a joint log needs headings such as time,joint1,joint2. Name another column with --map time=COLUMN, or give --rate")
}

/// What the lines above the headings state as `name = number` or `name: number`.
fn constants(sheet: &Sheet, header: usize) -> BTreeMap<String, f64> {
    let mut constants = BTreeMap::new();
    for line in sheet.preamble().iter().filter(|line| line.number < header) {
        let text = line.cells.join(" ").replace(['=', ':'], " = ").replace(['#', ';'], " ");
        for words in
            Vec::from_iter(text.split_whitespace()).windows(3).filter(|words| words[1] == "=")
        {
            let number =
                lenient_number(words[2].trim_end_matches(',')).filter(|own| own.is_finite());
            constants.extend(number.map(|number| (words[0].to_owned(), number)));
        }
    }
    constants
}

pub fn read_joints(source: &Source, options: &ReadOptions, map: &ColumnMap) -> Result<JointLog> {
    let sheet = Sheet::open(source)?;
    let (headings, header, first) = header(&sheet, options, map)?;
    let clock = Clock::find(&headings, |column| lenient_number(first.cell(column)));
    let clock = clock.map_err(|cause| sheet.fault(header, cause))?;
    if clock.is_none() && options.rate.is_none() {
        return Err(no_time(&sheet));
    }
    let messages = joint_state_columns(&headings);
    let holds_values = |&column: &usize| {
        let is_value = |cell: &str| lenient_number(cell).or(switch(cell.as_bytes())).is_some();
        let rows =
            sheet.head.iter().filter(|line| line.number >= first.number && !line.is_comment());
        let mut filled =
            rows.map(|line| line.cell(column)).filter(|own| !own.is_empty()).peekable();
        let is_numeric = filled.peek().is_none() || filled.any(is_value);
        messages.is_empty()
            && clock.is_none_or(|own| !own.has(column))
            && is_numeric
            && (options.columns.is_none() || !headings[column].is_empty())
    };
    let columns: Vec<usize> = (0..headings.len()).filter(holds_values).collect();
    let mut log = LogBuilder::with_columns(columns.iter().map(|&column| headings[column].clone()));
    log.constants = constants(&sheet, header);
    log.is_sparse = sheet.is_sparse(&headings, first, clock);
    let mut rows = 0;
    sheet.scan(first.number, |row: &mut Row| {
        if !row.is_comment() && !row.is_empty_from(0) {
            row.check_width(headings.len(), headings.len())?;
            log.start_row(match (options.rate, clock) {
                (None, Some(clock)) => clock.seconds(row)?,
                (rate, _) => f64::from(rows) / rate.unwrap_or(1.0),
            })?;
            rows += 1;
            for (index, &column) in columns.iter().enumerate() {
                if log.is_sparse && row.cell(column).is_empty() {
                    continue;
                }
                log.set(
                    index,
                    row.number(column).or_else(|cause| switch(row.cell(column)).ok_or(cause))?,
                );
            }
            for &(name, quantity, value) in &messages {
                log.set_joint(&row.text(name), quantity, row.number(value)?)?;
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(log.finish())
}

/// `true` as 1 and `false` as 0.
fn switch(cell: &[u8]) -> Option<f64> {
    ["false", "true"]
        .iter()
        .position(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
        .map(|value| value as f64)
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
            .filter_map(move |quantity| Some((name, quantity, find(quantity.name(), joint)?)))
    };
    joints.flat_map(of_joint).collect()
}
