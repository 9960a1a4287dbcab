//! What a user says that a log's columns are, where their headings do not.

use std::collections::BTreeMap;
use std::str::FromStr;

use realgap_model::{Error, Result, require};
use serde::{Deserialize, Serialize};

use crate::Field;
use crate::units::{self, Dimension, plain};

/// The key of the time column.
const TIME: &str = "time";

/// Where a value is found: value = sign × scale × the column + offset, in `unit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    /// Its heading. `{joint}` stands for the joint's name, and `{0}` or `{1}` for its number,
    /// counted from 0 or from 1.
    pub column: String,
    /// By default as the heading says, or SI.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// 1 or −1.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub sign: f64,
    /// A factor, such as a gear ratio or the size of an encoder count.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub scale: f64,
    /// What is added.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub offset: f64,
}

fn one() -> f64 {
    1.0
}

fn is_one(value: &f64) -> bool {
    *value == 1.0
}

fn is_zero(value: &f64) -> bool {
    *value == 0.0
}

impl Mapping {
    /// A column as it is.
    pub fn of(column: impl Into<String>) -> Self {
        Self { column: column.into(), unit: None, sign: 1.0, scale: 1.0, offset: 0.0 }
    }

    /// The heading that it means for a joint, whose number counts from 0.
    pub fn heading(&self, joint: &str, number: usize) -> String {
        let numbered = self.column.replace("{0}", &number.to_string());
        numbered.replace("{1}", &(number + 1).to_string()).replace("{joint}", joint)
    }
}

/// A [`Mapping`] for `time`, or for `JOINT.FIELD`, where JOINT may be `*` for all others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Table")]
pub struct ColumnMap(BTreeMap<String, Mapping>);

/// The joint and the field of a key.
fn split(key: &str) -> Option<(&str, Field)> {
    let mut fields = Field::ALL.into_iter().rev();
    fields.find_map(|field| Some((key.strip_suffix(&format!(".{field}"))?, field)))
}

impl ColumnMap {
    /// Adds a mapping, once its key and its unit are known to make sense.
    pub fn insert(&mut self, key: &str, mapping: Mapping) -> Result<()> {
        let dimensions = match split(key) {
            Some((_, field)) => field.dimensions(),
            None if key == TIME => &[Dimension::Time],
            None => {
                let joint = key.split('.').next().unwrap_or_default();
                let known = Field::ALL.map(|field| format!("{joint}.{field}"));
                return Err(Error::unknown(
                    "key of a column map",
                    key,
                    known.into_iter().chain([TIME.into()]),
                ));
            }
        };
        let Mapping { unit, sign, scale, offset, .. } = &mapping;
        if let Some(unit) = unit {
            require(!dimensions.is_empty(), format!("{key} has no unit"))?;
            units::size(unit, dimensions)
                .map_err(|cause| Error::Input(format!("{key}: {cause}")))?;
        }
        require(sign.abs() == 1.0, format!("{key}: sign must be 1 or -1"))?;
        require(
            scale.is_normal() && offset.is_finite(),
            format!("{key}: scale must not be 0, and both it and offset must be finite"),
        )?;
        require(
            key != TIME || (*sign, *scale, *offset) == (1.0, 1.0, 0.0),
            "time takes only a column and a unit",
        )?;
        require(self.0.insert(key.into(), mapping).is_none(), format!("{key} is mapped twice"))
    }

    /// Adds the mappings of another map, which replace its own.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Each key with its mapping.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Mapping)> {
        self.0.iter()
    }

    /// Whether it maps nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each mapping of a joint's field.
    pub fn of_joints(&self) -> impl Iterator<Item = (&str, Field, &Mapping)> {
        self.0.iter().filter_map(|(key, own)| split(key).map(|(joint, field)| (joint, field, own)))
    }

    /// Heads the mapped time column so that it is the most trusted one.
    pub(crate) fn head_time(&self, headings: &mut [String]) -> Result<()> {
        let Some(Mapping { column, unit, .. }) = self.0.get(TIME) else { return Ok(()) };
        let place = find_heading(headings.iter().map(String::as_str), column);
        let place = place.ok_or_else(|| Error::unknown("time column", column, &*headings))?;
        let unit = unit.as_deref().or(units::split_heading(&headings[place]).1);
        headings[place] = unit.map_or("mapped time".into(), |unit| format!("mapped time [{unit}]"));
        Ok(())
    }

    fn add_table(&mut self, prefix: &str, table: toml::Table) -> Result<()> {
        for (key, value) in table {
            let key = format!("{prefix}{key}");
            match value {
                toml::Value::String(column) => self.insert(&key, Mapping::of(column))?,
                toml::Value::Table(inner) if !inner.contains_key("column") => {
                    self.add_table(&format!("{key}."), inner)?
                }
                other => {
                    let fault = |cause: toml::de::Error| {
                        Error::Input(format!("{key}: {}", cause.message()))
                    };
                    self.insert(&key, other.try_into().map_err(fault)?)?
                }
            }
        }
        Ok(())
    }
}

/// The place of the heading that is `wanted`: exactly, or else but for its case, separators and unit.
pub(crate) fn find_heading<'a>(
    mut headings: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    let is_alike = |heading: &str| {
        [heading, units::split_heading(heading).0].map(plain).contains(&plain(wanted))
    };
    headings.clone().position(|heading| heading == wanted).or_else(|| headings.position(is_alike))
}

impl TryFrom<toml::Table> for ColumnMap {
    type Error = Error;

    fn try_from(table: toml::Table) -> Result<Self> {
        let mut map = Self::default();
        map.add_table("", table).map(|()| map)
    }
}

impl FromStr for ColumnMap {
    type Err = Error;

    /// Reads `KEY=COLUMN[,unit=UNIT][,sign=-1][,scale=X][,offset=X]`.
    fn from_str(text: &str) -> Result<Self> {
        let malformed = || {
            Error::Input(format!(
                "`{text}` is not JOINT.FIELD=COLUMN[,unit=UNIT][,sign=-1][,scale=X][,offset=X]"
            ))
        };
        let mut pairs = text.split(',').map(|pair| pair.split_once('=').ok_or_else(malformed));
        let (key, column) = pairs.next().ok_or_else(malformed)??;
        let mut mapping = Mapping::of(column.trim());
        for pair in pairs {
            let (option, value) = pair?;
            let number = || value.trim().parse().map_err(|_| malformed());
            match option.trim() {
                "unit" => mapping.unit = Some(value.trim().into()),
                "sign" => mapping.sign = number()?,
                "scale" => mapping.scale = number()?,
                "offset" => mapping.offset = number()?,
                other => {
                    return Err(Error::unknown(
                        "option",
                        other,
                        ["unit", "sign", "scale", "offset"],
                    ));
                }
            }
        }
        let mut map = Self::default();
        map.insert(key.trim(), mapping).map(|()| map)
    }
}
