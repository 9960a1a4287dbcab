//! A message's fields, decoded by its definition.
//!
//! ROS 1 packs them, least significant byte first. ROS 2's CDR has a head that gives the byte order,
//! and aligns each number to its own size.

use realgap_model::{Pose, Vector};

use super::definition::{Count, Definition, Encoding, Item};
use crate::arrays::{Element, Kind};
use crate::track::rotation_of;

const CUT_OFF: &str = "the message is cut off, or does not fit its definition";
/// The most fields that a message may have for each of its bytes. Only empty types can reach it.
const FIELDS_A_BYTE: usize = 32;

pub enum Value<'a> {
    /// A time or a duration is in s.
    Number(f64),
    Text(&'a str),
    /// A list of numbers, as it is stored.
    Numbers(Element, &'a [u8]),
    List(Vec<Value<'a>>),
    Message(&'a Definition, Vec<Value<'a>>),
}

struct Decoder<'a> {
    body: &'a [u8],
    at: usize,
    encoding: Encoding,
    is_big_endian: bool,
    fields_left: usize,
}

impl<'a> Decoder<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8], String> {
        let bytes = self.body.get(self.at..).and_then(|own| own.get(..length)).ok_or(CUT_OFF)?;
        self.at += length;
        Ok(bytes)
    }

    fn numbers(&mut self, element: Element, count: usize) -> Result<(Element, &'a [u8]), String> {
        if self.encoding == Encoding::Cdr && count > 0 {
            self.at = (self.at + element.size - 1) & !(element.size - 1);
        }
        let bytes = self.take(count.saturating_mul(element.size))?;
        Ok((Element { is_big_endian: self.is_big_endian, ..element }, bytes))
    }

    fn number(&mut self, kind: Kind, size: usize) -> Result<f64, String> {
        let (element, bytes) = self.numbers(Element { kind, size, is_big_endian: false }, 1)?;
        Ok(element.decode(bytes))
    }

    fn item(&mut self, item: &'a Item) -> Result<Value<'a>, String> {
        self.fields_left = self.fields_left.checked_sub(1).ok_or(CUT_OFF)?;
        Ok(match item {
            Item::Number(own) => Value::Number(self.number(own.kind, own.size)?),
            Item::Time => {
                Value::Number(self.number(Kind::Signed, 4)? + self.number(Kind::Signed, 4)? / 1e9)
            }
            Item::Text => {
                let length = self.number(Kind::Unsigned, 4)? as usize;
                let text = str::from_utf8(self.take(length)?).map_err(|_| "a text is not UTF-8")?;
                Value::Text(text.trim_end_matches('\0'))
            }
            Item::Message(inner) => self.message(inner)?,
        })
    }

    fn message(&mut self, definition: &'a Definition) -> Result<Value<'a>, String> {
        if definition.members.is_empty() && self.encoding == Encoding::Cdr {
            self.take(1)?;
        }
        let mut values = Vec::with_capacity(definition.members.len());
        for member in &definition.members {
            let count = match member.count {
                Count::One => {
                    values.push(self.item(&member.item)?);
                    continue;
                }
                Count::Fixed(count) => count,
                Count::Stated => self.number(Kind::Unsigned, 4)? as usize,
            };
            if let Item::Number(element) = member.item {
                let (element, bytes) = self.numbers(element, count)?;
                values.push(Value::Numbers(element, bytes));
                continue;
            }
            let mut items = Vec::with_capacity(count.min(256));
            for _ in 0..count {
                items.push(self.item(&member.item)?);
            }
            values.push(Value::List(items));
        }
        Ok(Value::Message(definition, values))
    }
}

impl<'a> Value<'a> {
    pub fn decode(
        definition: &'a Definition,
        encoding: Encoding,
        data: &'a [u8],
    ) -> Result<Self, String> {
        let (is_big_endian, body) = match (encoding, data) {
            (Encoding::Ros1, _) => (false, data),
            (Encoding::Cdr, [0, order @ (0 | 1), _, _, body @ ..]) => (*order == 0, body),
            _ => return Err("the message is not plain CDR".into()),
        };
        let fields_left = FIELDS_A_BYTE * (body.len() + 1);
        Decoder { body, at: 0, encoding, is_big_endian, fields_left }.message(definition)
    }

    /// The fields of a message, each with its name.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &Self)> {
        let (members, values) = match self {
            Self::Message(definition, values) => (&definition.members[..], &values[..]),
            _ => Default::default(),
        };
        members.iter().map(|own| &own.name[..]).zip(values)
    }

    /// The first field that has one of these names.
    pub fn get(&self, names: &[&str]) -> Option<&Self> {
        self.fields().find(|own| names.contains(&own.0)).map(|own| own.1)
    }

    /// The items of that field, if it is a list of texts or messages.
    pub fn list(&self, names: &[&str]) -> &[Self] {
        if let Some(Self::List(items)) = self.get(names) { items } else { &[] }
    }

    /// Its numbers, if it is a list of them.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        let list = if let Self::Numbers(own, bytes) = *self { Some((own, bytes)) } else { None };
        list.into_iter().flat_map(|(element, bytes)| {
            bytes.chunks_exact(element.size).map(move |own| element.decode(own))
        })
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }

    pub fn text(&self) -> Option<&'a str> {
        if let Self::Text(text) = *self { Some(text) } else { None }
    }

    /// The stamp in its header, in s, unless that was never set.
    pub fn stamp(&self) -> Option<f64> {
        self.get(&["header"])?.get(&["stamp"])?.number().filter(|&own| own != 0.0)
    }

    /// The pose that it is or that it has, with `metres` in one unit of position. NaN makes it a dropout.
    pub fn pose(&self, metres: f64) -> Option<Result<Option<Pose>, String>> {
        let Some(position) = self.get(&["position", "translation", "point"]) else {
            return self.get(&["pose", "transform"])?.pose(metres);
        };
        let part = |of: &Self, name| of.get(&[name])?.number();
        let position =
            Vector::new(part(position, "x")?, part(position, "y")?, part(position, "z")?) * metres;
        let turn = match self.get(&["orientation", "rotation"]) {
            Some(own) => [part(own, "w")?, part(own, "x")?, part(own, "y")?, part(own, "z")?],
            None => [1.0, 0.0, 0.0, 0.0],
        };
        if !position.iter().chain(&turn).all(|own| own.is_finite()) {
            return Some(Ok(None));
        }
        Some(rotation_of(turn).map(|rotation| Some(Pose::from_parts(position.into(), rotation))))
    }

    /// Visits each number within it, with its path after `path`, such as `/wrench/force/x` or `/data[2]`.
    pub fn each_number(
        &self,
        path: &mut String,
        visit: &mut impl FnMut(&str, f64) -> Result<(), String>,
    ) -> Result<(), String> {
        use std::fmt::Write;
        let length = path.len();
        let mut within = |step: std::fmt::Arguments, value: &Self| {
            path.truncate(length);
            _ = path.write_fmt(step);
            value.each_number(path, visit)
        };
        match self {
            Self::Number(number) => visit(path, *number),
            Self::Text(_) => Ok(()),
            Self::Numbers(..) => self
                .numbers()
                .enumerate()
                .try_for_each(|(index, own)| within(format_args!("[{index}]"), &Self::Number(own))),
            Self::List(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(index, own)| within(format_args!("[{index}]"), own)),
            Self::Message(..) => {
                let mut fields = self.fields().filter(|own| own.0 != "header");
                fields.try_for_each(|(name, own)| within(format_args!("/{name}"), own))
            }
        }
    }
}
