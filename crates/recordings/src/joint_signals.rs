//! Finds each joint's columns in a log, and converts them to SI.

use std::sync::Arc;

use realgap_model::{Column, Error, Quantity, Result, Signal};

use crate::field::without_topic;
use crate::mapping::find_heading;
use crate::units::{self, plain};
use crate::{ColumnMap, Field, JointLog, Mapping};

const UNITS_ADVICE: &str = "LeRobot does not state its units. Give --angles rad or --angles deg. For a joint in other units, such as -100 to 100, give its scale to rad or m with --map 'JOINT.position=COLUMN,scale=X,offset=Y', and the same for JOINT.command.position";

/// What a log has of one joint, in SI. Each signal comes with the place of its column.
#[derive(Clone, Debug, Default)]
pub struct JointSignals {
    fields: [Option<(usize, Signal)>; Field::ALL.len()],
    /// The column that is headed by the joint's name alone.
    bare: Option<usize>,
    /// Whether there is one, and the joint has no other.
    is_bare_alone: bool,
}

impl JointSignals {
    /// One field, if the log has it.
    pub fn get(&self, field: Field) -> Option<&Signal> {
        self.fields[field.index()].as_ref().map(|own| &own.1)
    }

    /// Whether the log has any command for the joint.
    pub fn is_commanded(&self) -> bool {
        Quantity::ALL.iter().any(|&quantity| self.get(Field::Commanded(quantity)).is_some())
    }

    /// Whether a file of commands alone has a column that [`JointLog::command`] would take.
    pub fn may_command(&self, quantity: Quantity) -> bool {
        let is_headed = [Field::Commanded(quantity), Field::Measured(quantity)]
            .iter()
            .any(|&own| self.get(own).is_some());
        is_headed || self.is_bare_alone
    }

    /// Whether the log has nothing of the joint's own.
    pub fn is_empty(&self) -> bool {
        self.bare.is_none()
            && Field::ALL.iter().all(|&field| field == Field::Enabled || self.get(field).is_none())
    }
}

impl JointLog {
    fn signal(
        &self,
        column: usize,
        field: Field,
        mapping: Option<&Mapping>,
    ) -> Result<(usize, Signal)> {
        let (heading, values) = &self.columns[column];
        let stated = units::split_heading(heading).1.filter(|_| field != Field::Enabled);
        let unit = mapping.and_then(|own| own.unit.as_deref()).or(stated);
        let is_motion = !matches!(
            field,
            Field::Enabled | Field::Measured(Quantity::Effort) | Field::Commanded(Quantity::Effort)
        );
        let size = match (unit, self.angles) {
            (Some(unit), _) => units::size(unit, field.dimensions()),
            _ if !is_motion || mapping.is_some_and(|own| own.scale != 1.0) => Ok(1.0),
            (None, Some(unit)) => Ok(unit.radians()),
            (None, None) if self.needs_units => Err(UNITS_ADVICE.into()),
            (None, None) => Ok(1.0),
        };
        let size = size.map_err(|cause| Error::Input(format!("column `{heading}`: {cause}")))?;
        let (scale, offset) = mapping.map_or((1.0, 0.0), |own| (own.sign * own.scale, own.offset));
        let is_command = matches!(field, Field::Commanded(_) | Field::Enabled);
        let values = if is_command { self.filled(column, false) } else { values.clone() };
        Ok((column, Signal { column: values, scale: size * scale, offset: size * offset }))
    }

    /// A column with a value in the rows of other topics too: its last, or one on the line to its next.
    /// Its first and last value hold beyond its ends.
    fn filled(&self, column: usize, is_linear: bool) -> Arc<Column> {
        let values = &self.columns[column].1;
        if !self.is_sparse || !values.iter().any(f64::is_nan) {
            return values.clone();
        }
        let times = self.times.stamps.iter().copied();
        let mut known = times.clone().zip(values.iter()).filter(|own| !own.1.is_nan()).peekable();
        let mut last = None;
        let at = |time: f64| {
            last = known.next_if(|own| own.0 <= time).or(last);
            match (last, known.peek()) {
                (Some((from, a)), Some((until, b))) if is_linear => {
                    a + (b - a) * (time - from) / (until - from)
                }
                (last, next) => last.or(next.copied()).map_or(f64::NAN, |own| own.1),
            }
        };
        Arc::new(times.map(at).collect())
    }

    /// The signals of each joint, given all the names by which it may go.
    ///
    /// `map` comes first. Any other heading is a joint's name with words for the field around it, or
    /// the bare name for its position. A robot with one joint may leave the name out.
    pub fn joints(&self, names: &[Vec<&str>], map: &ColumnMap) -> Result<Vec<JointSignals>> {
        let mut joints = vec![JointSignals::default(); names.len()];
        let mut is_mapped = vec![false; self.columns.len()];
        // Mappings of single joints come last, and so replace those of all.
        let (of_all, of_one): (Vec<_>, Vec<_>) = map.of_joints().partition(|own| own.0 == "*");
        for (name, field, mapping) in of_all.into_iter().chain(of_one) {
            let meant = Vec::from_iter(
                (0..names.len()).filter(|&k| name == "*" || names[k].contains(&name)),
            );
            let heading = |joint: usize| mapping.heading(names[joint][0], joint);
            let found = Vec::from_iter(
                meant
                    .iter()
                    .filter_map(|&k| Some((k, find_heading(self.headings(), &heading(k))?))),
            );
            match (meant.first(), found.is_empty()) {
                (None, _) => {
                    return Err(Error::unknown("joint in the column map", name, names.concat()));
                }
                (Some(&first), true) => {
                    return Err(Error::unknown("column", &heading(first), self.headings()));
                }
                _ => {}
            }
            for (joint, column) in found {
                joints[joint].fields[field.index()] =
                    Some(self.signal(column, field, Some(mapping))?);
                is_mapped[column] = true;
            }
        }
        let readings = |heading: &str| {
            let own = [heading, units::split_heading(heading).0].map(plain);
            Vec::from_iter(own.into_iter().chain(without_topic(heading)))
        };
        let unmapped =
            self.headings().map(readings).enumerate().filter(|(column, _)| !is_mapped[*column]);
        let unmapped = Vec::from_iter(unmapped);
        for (joint, own_names) in joints.iter_mut().zip(names) {
            let plain_names = Vec::from_iter(own_names.iter().map(|name| plain(name)));
            let mut found = [None; Field::ALL.len()];
            for (column, readings) in &unmapped {
                let named = |reading: &String| {
                    plain_names.iter().find_map(|name| Field::of_heading(reading, name))
                };
                let nameless = |reading: &String| {
                    Field::spelled(reading)
                        .filter(|field| names.len() == 1 || *field == Field::Enabled)
                };
                if readings.iter().any(|reading| plain_names.contains(reading)) {
                    joint.bare = Some(*column);
                } else if let Some(field) =
                    readings.iter().find_map(|own| named(own).or_else(|| nameless(own)))
                    && joint.get(field).is_none()
                    && let Some(first) = found[field.index()].replace(*column)
                {
                    let [first, second] = [first, *column].map(|own| &self.columns[own].0);
                    return Err(Error::Input(format!(
                        "columns `{first}` and `{second}` both fit joint `{}`; rename one, or say which with --map",
                        own_names[0]
                    )));
                }
            }
            for (field, column) in Field::ALL.into_iter().zip(found) {
                let Some(column) = column else { continue };
                joint.fields[field.index()] = Some(self.signal(column, field, None)?);
            }
            joint.is_bare_alone =
                joint.bare.is_some() && JointSignals { bare: None, ..joint.clone() }.is_empty();
            let position = Field::Measured(Quantity::Position);
            if let (None, Some(column)) = (joint.get(position), joint.bare) {
                // A unit that is not one of position shows that the column is some other quantity.
                joint.fields[position.index()] = self.signal(column, position, None).ok();
            }
        }
        Ok(joints)
    }

    /// A signal that has a value in every row, as a command must. `is_linear` says whether it runs
    /// straight from each of its own rows to the next, or else holds.
    pub fn complete(
        &self,
        joint: &JointSignals,
        field: Field,
        is_linear: bool,
    ) -> Result<Option<Signal>> {
        joint.fields[field.index()]
            .as_ref()
            .map(|own| self.without_gaps(own, is_linear))
            .transpose()
    }

    fn without_gaps(&self, (column, signal): &(usize, Signal), is_linear: bool) -> Result<Signal> {
        let heading = &self.columns[*column].0;
        let signal = Signal { column: self.filled(*column, is_linear), ..*signal };
        let gap = signal.iter().position(|value| !value.is_finite());
        match gap {
            Some(row) => Err(Error::Input(format!(
                "column `{heading}`: the value at {} s is empty or not a number",
                self.times.get(row)
            ))),
            None => Ok(signal),
        }
    }

    /// One quantity of a joint in a file that holds commands alone, so that its headings need not
    /// say so. The bare name stands for any quantity if it is the joint's only column.
    pub fn command(
        &self,
        joint: &JointSignals,
        name: &str,
        quantity: Quantity,
        is_linear: bool,
    ) -> Result<Signal> {
        let [commanded, measured] = [Field::Commanded(quantity), Field::Measured(quantity)];

        match (self.complete(joint, commanded, is_linear)?, joint.bare) {
            (Some(signal), _) => Ok(signal),
            (None, Some(column)) if joint.is_bare_alone => {
                self.without_gaps(&self.signal(column, measured, None)?, is_linear)
            }
            _ => self.complete(joint, measured, is_linear)?.ok_or_else(|| {
                Error::unknown("column", &format!("{name}.{measured}"), self.headings())
            }),
        }
    }
}
