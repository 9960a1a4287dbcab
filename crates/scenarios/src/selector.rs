//! Ways to name some of a scenario's runs, or a part of each.

use std::fmt;
use std::str::FromStr;

use realgap_model::{Error, Result};
use serde::Deserialize;

/// A time within a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// So many s after its first sample.
    Seconds(f64),
    /// After this percentage of its length.
    Percent(f64),
}

/// Some runs, or a part of each.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Selector {
    /// Those with this stem, file name or end of a path, which may be a glob.
    Name(String),
    /// `3..7`: those whose stem ends in a number from the first to the second.
    Numbers([u64; 2]),
    /// `kp=400`: those with this value of a constant of their file, or of a parameter of their own.
    Value(String, f64),
    /// `time>12` or `time>60%`: the rest of each run from then on.
    After(Cut),
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((_, time)) = text.split_once('>').filter(|own| own.0.trim() == "time") {
            let number = |text: &str| {
                text.trim().parse().ok().filter(|own: &f64| own.is_normal() && *own > 0.0)
            };
            let cut = match time.trim().strip_suffix('%') {
                Some(percent) => number(percent).filter(|own| *own < 100.0).map(Cut::Percent),
                None => number(time).map(Cut::Seconds),
            };
            let malformed =
                || Error::Input(format!("`{text}` is not time>SECONDS or time>PERCENT%"));
            return cut.map(Self::After).ok_or_else(malformed);
        }
        let numbers =
            text.split_once("..").and_then(|(a, b)| Some([a.parse().ok()?, b.parse().ok()?]));
        let value = text.split_once('=').and_then(|(name, own)| {
            Some(Self::Value(name.trim().into(), own.trim().parse().ok()?))
        });
        Ok(numbers.map(Self::Numbers).or(value).unwrap_or_else(|| Self::Name(text.into())))
    }
}

impl TryFrom<String> for Selector {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Numbers([first, last]) => write!(f, "{first}..{last}"),
            Self::Value(name, value) => write!(f, "{name}={value}"),
            Self::After(Cut::Seconds(time)) => write!(f, "time>{time}"),
            Self::After(Cut::Percent(share)) => write!(f, "time>{share}%"),
        }
    }
}
