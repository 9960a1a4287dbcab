//! Users' text within a scenario file.

use std::fmt;

use realgap_recordings::{ColumnMap, Mapping, ReadOptions};

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

pub fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    toml::Value::from(Vec::from_iter(names.into_iter().map(|name| name.as_ref().to_owned())))
        .to_string()
}

/// Text that cannot end the comment that it is in.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The lines of `[reference.read]`.
pub fn read_options(options: &ReadOptions) -> Result<String, fmt::Error> {
    let table = toml::Table::try_from(options).map_err(|_| fmt::Error)?;
    Ok(table.iter().map(|(key, value)| format!("{key} = {value}\n")).collect())
}

/// The lines of `[reference.map]`.
pub fn mappings(map: &ColumnMap) -> Result<String, fmt::Error> {
    let line = |(key, mapping): (&String, &Mapping)| {
        let is_plain = *mapping == Mapping::of(&mapping.column);
        let value = if is_plain {
            Ok(mapping.column.clone().into())
        } else {
            toml::Value::try_from(mapping)
        };
        Ok(format!("{} = {}\n", quoted(key), value.map_err(|_| fmt::Error)?))
    };
    map.iter().map(line).collect()
}
