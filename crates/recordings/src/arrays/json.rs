//! Logs in JSON: a list of rows, such as the `entries` of BAM's logs, or a list for each column.
//! Numbers beside those lists are the log's constants.

use std::collections::HashMap;
use std::io::Read;

use realgap_model::Column;
use serde_json::Value;

use super::table::{Fault, Table};
use crate::source::check_log_size;

/// The largest file, in MiB. It is held in memory whole, at about ten times its size.
const MAX_FILE_MIB: u64 = 128;

pub fn read(file: impl Read) -> Result<Table, Fault> {
    let mut text = String::new();
    if file.take(MAX_FILE_MIB << 20).read_to_string(&mut text)? as u64 == MAX_FILE_MIB << 20 {
        return Err(format!(
            "larger than the limit of {MAX_FILE_MIB} MiB for JSON; save it as CSV or NPZ"
        )
        .into());
    }
    let mut table = Table::default();
    add(&mut table, "", &serde_json::from_str(text.trim_start_matches('\u{feff}'))?)?;
    Ok(table)
}

fn joined(prefix: &str, key: &str) -> String {
    if prefix.is_empty() { key.into() } else { format!("{prefix}.{key}") }
}

/// Calls `found` with each number within `value`, and its name. True is 1, and false 0.
fn for_each_number(name: &str, value: &Value, found: &mut impl FnMut(&str, f64)) {
    match value {
        Value::Number(number) => found(name, number.as_f64().unwrap_or(f64::NAN)),
        Value::Bool(is_true) => found(name, f64::from(*is_true)),
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(k, item)| for_each_number(&format!("{name}[{k}]"), item, found));
        }
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, field)| for_each_number(&joined(name, key), field, found));
        }
        Value::Null | Value::String(_) => {}
    }
}

fn add(table: &mut Table, name: &str, value: &Value) -> Result<(), Fault> {
    let rows = match value {
        Value::Object(fields) => {
            return fields.iter().try_for_each(|(key, own)| add(table, &joined(name, key), own));
        }
        Value::Array(rows) => rows,
        _ => {
            for_each_number(name, value, &mut |name, number| {
                table.constants.extend([(name.into(), number)])
            });
            return Ok(());
        }
    };
    let (first, mut place_of) = (table.columns.len(), HashMap::<String, usize>::new());
    for (count, row) in rows.iter().enumerate() {
        // A field that a row lacks is NaN there.
        table.columns[first..].iter_mut().for_each(|column| column.push(f64::NAN));
        let mut size = Ok(());
        for_each_number(if row.is_object() { "" } else { name }, row, &mut |heading, number| {
            if !place_of.contains_key(heading) {
                size = check_log_size(table.columns.len() + 1, rows.len());
                if size.is_err() {
                    return;
                }
                place_of.insert(heading.into(), table.columns.len());
                table.headings.push(heading.into());
                table.columns.push(Column::from_iter(std::iter::repeat_n(f64::NAN, count + 1)));
            }
            *table.columns[place_of[heading]].last_mut().expect("a value for each row") = number;
        });
        size?;
    }
    Ok(())
}
