//! Reads users' TOML files, with errors that give the line and the nearest valid key.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use realgap_model::{Error, Result, Value, Values};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

/// The largest TOML file that is read, in bytes.
const LARGEST_FILE: u64 = 64 << 20;

/// The text of a TOML file.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(LARGEST_FILE).read_to_string(&mut text))
        .map_err(|cause| Error::in_file(path, cause))?;
    if text.len() as u64 == LARGEST_FILE {
        return Err(Error::in_file(path, "it is over the limit of 64 MiB"));
    }
    Ok(text)
}

/// Parses a file of `format` 1, in which every number is finite.
pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    let at = |offset: usize, cause: &str| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::at_line(path, line, cause)
    };
    let explain = |error: toml::de::Error| {
        at(error.span().map_or(0, |span| span.start), &with_nearest_name(error.message()))
    };
    let table = DeTable::parse(text).map_err(explain)?;
    for (key, value) in table.get_ref() {
        let is_current = value.get_ref().as_integer().is_some_and(|number| number.as_str() == "1");
        if key.get_ref() == "format" && !is_current {
            return Err(at(
                key.span().start,
                "this realgap reads format = 1; is the file from a newer one?",
            ));
        }
        if let Some(offset) = first_not_finite(value) {
            return Err(at(offset, "a number here is not finite"));
        }
    }
    T::deserialize(toml::Deserializer::from(table)).map_err(explain)
}

fn first_not_finite(value: &toml::Spanned<DeValue>) -> Option<usize> {
    match value.get_ref() {
        DeValue::Float(number) if !number.as_str().parse().is_ok_and(f64::is_finite) => {
            Some(value.span().start)
        }
        DeValue::Array(items) => items.iter().find_map(first_not_finite),
        DeValue::Table(table) => table.values().find_map(first_not_finite),
        _ => None,
    }
}

/// serde says "unknown field `a`, expected one of `b`, `c`".
fn with_nearest_name(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "word",
        _ => return message.to_owned(),
    };
    Error::unknown(kind, names.next().unwrap_or_default(), names).to_string()
}

/// Parameter values, whose dotted names may be quoted keys or nested tables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, Nested>")]
pub struct FlatValues(pub Values);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a parameter takes a number, true, false or a quoted word")]
enum Nested {
    Value(Value),
    Table(FlatValues),
}

impl From<BTreeMap<String, Nested>> for FlatValues {
    fn from(table: BTreeMap<String, Nested>) -> Self {
        let mut values = Values::new();
        for (key, entry) in table {
            match entry {
                Nested::Value(value) => values.extend([(key, value)]),
                Nested::Table(inner) => {
                    values
                        .extend(inner.0.into_iter().map(|(name, v)| (format!("{key}.{name}"), v)));
                }
            }
        }
        Self(values)
    }
}
