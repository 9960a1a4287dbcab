//! Users' text within a scenario file.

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
