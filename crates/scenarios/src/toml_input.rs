//! Reads users' TOML files, with errors that give the line and the nearest valid key.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use realgap_model::{Error, Result, Values};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use toml::de::{DeTable, DeValue};

/// The largest TOML file that is read, in bytes.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The text of a TOML file.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES).read_to_string(&mut text))
        .map_err(|cause| Error::in_file(path, cause))?;
    if text.len() as u64 == MAX_FILE_BYTES {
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
pub struct FlatValues(#[serde(deserialize_with = "flattened")] pub Values);

/// Reads a table whose dotted names may be quoted keys or nested tables.
pub fn flattened<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    input: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    let (mut flat, mut waiting) =
        (BTreeMap::new(), Vec::from_iter(toml::Table::deserialize(input)?));
    while let Some((name, entry)) = waiting.pop() {
        match (entry.clone().try_into(), entry) {
            (Ok(value), _) => flat.extend([(name, value)]),
            (_, toml::Value::Table(inner)) => {
                waiting.extend(inner.into_iter().map(|(key, own)| (format!("{name}.{key}"), own)));
            }
            (Err(cause), _) => {
                return Err(D::Error::custom(format!("`{name}`: {}", cause.message())));
            }
        }
    }
    Ok(flat)
}

/// Reads a table, or a list of tables.
pub fn one_or_many<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    use serde::de::{self, value};

    struct Tables<T>(std::marker::PhantomData<T>);

    impl<'de, T: serde::Deserialize<'de>> de::Visitor<'de> for Tables<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a table, or a list of tables")
        }

        fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
            T::deserialize(value::MapAccessDeserializer::new(table)).map(|one| vec![one])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
            serde::Deserialize::deserialize(value::SeqAccessDeserializer::new(list))
        }
    }
    input.deserialize_any(Tables(std::marker::PhantomData))
}
