//! Tables whose headings say what each column is: plain ones, and `rostopic echo -p`.

use realgap_model::Result;

use super::angles;
use super::clock::{Clock, is_from_ros};
use super::layout::{BodyColumns, Layout, Orientation};
use super::row::{Separator, lenient_number};
use super::sheet::{Line, Sheet};
use crate::units::{self, Dimension, plain};
use crate::{Format, ReadOptions};

/// The parts of a pose, in the order of a [`Group`]'s columns.
const PARTS: [&str; 7] = ["x", "y", "z", "qw", "qx", "qy", "qz"];
/// Words before an axis letter that make it a position, a quaternion, or no part of a pose.
const POSITION_WORDS: [&str; 7] = ["p", "t", "pos", "position", "trans", "translation", "location"];
const QUATERNION_WORDS: [&str; 7] =
    ["q", "quat", "quaternion", "ori", "orientation", "rot", "rotation"];
const OTHER_WORDS: [&str; 16] = [
    "spin",
    "v",
    "w",
    "vel",
    "velocity",
    "linear",
    "angular",
    "omega",
    "acc",
    "accel",
    "acceleration",
    "gyro",
    "mag",
    "force",
    "torque",
    "euler",
];
pub const SEPARATORS: [char; 6] = ['.', '_', ' ', ':', '/', '-'];

/// The columns found so far for one body.
struct Group<'a> {
    name: &'a str,
    columns: [Option<usize>; 7],
}

/// The format of a file that has headings.
pub fn recognise(sheet: &Sheet) -> Option<Format> {
    let (line, headings) = header(sheet)?;

    let parts = headings.iter().map(|heading| part(heading).map(|(_, part)| part));
    if is_from_ros(&headings) {
        Some(Format::Rostopic)
    } else if line.is_comment()
        && Clock::candidates(&headings).eq([0])
        && parts.skip(1).eq([0, 1, 2, 4, 5, 6, 3].map(Some))
    {
        Some(Format::Tum)
    } else {
        Some(Format::Csv)
    }
}

/// The layout by the file's headings, or by `columns` in their place.
pub fn layout(sheet: &Sheet, options: &ReadOptions) -> Result<Layout> {
    let (first, headings, place) = match (&options.columns, header(sheet)) {
        (Some(columns), header) => {
            let (headings, first) = named_by(sheet, columns, header)?;
            (first, headings, first)
        }
        (None, Some((line, headings))) => (first_row(sheet, line)?, headings, line),
        (None, None) => {
            return Err(sheet
                .source
                .fault("no heading names a position such as `x`, `y`, `z`; give `columns`"));
        }
    };
    let fault = |cause| sheet.fault(place.number, cause);
    let names: Vec<String> = headings.iter().map(|heading| plain(heading)).collect();
    let mut bodies = bodies(&headings, options).map_err(fault)?;
    if is_from_ros(&headings) && bodies.len() == 1 {
        bodies[0].name = "1".into();
    }
    let is_label = |name: &String| {
        ["body", "rigidbody"].contains(&&name[..]) || name.ends_with("childframeid")
    };
    let clock =
        Clock::find(&headings, |column| lenient_number(first.cell(column))).map_err(fault)?;
    Ok(Layout {
        first_line: first.number,
        widths: [headings.len(); 2],
        is_sparse: sheet.is_sparse(&headings, first, clock),
        clock,
        frame: names
            .iter()
            .position(|name| name == "frame")
            .filter(|&column| first.cell(column).parse::<u64>().is_ok())
            .map(|column| (column, 0.0)),
        label: names.iter().position(is_label).filter(|_| bodies.len() == 1),
        bodies,
        ..Layout::default()
    })
}

/// The headings that `columns` gives, and the first row below the file's own `header`, if it has one.
pub fn named_by<'s>(
    sheet: &'s Sheet,
    columns: &[String],
    header: Option<(&'s Line, Vec<String>)>,
) -> Result<(Vec<String>, &'s Line)> {
    let first =
        header.as_ref().map_or_else(|| sheet.first_data(), |own| first_row(sheet, own.0))?;
    let above = || sheet.preamble().last().map(|line| headings(sheet, line));
    let own = header.map(|own| own.1).or_else(above).unwrap_or_default();
    let widest = sheet
        .head
        .iter()
        .filter(|line| line.number >= first.number && !line.is_comment())
        .map(Line::filled_width)
        .max();
    let width = widest.unwrap_or(0).max(columns.len().max(own.len()).min(first.cells.len()));
    let named = ReadOptions::headings(columns, &own, width)
        .map_err(|cause| sheet.fault(first.number, cause))?;
    Ok((named, first))
}

/// The cells of a line as headings: without a comment mark, and with a unit beside its name.
pub fn headings(sheet: &Sheet, line: &Line) -> Vec<String> {
    let mut headings: Vec<String> = Vec::new();
    for cell in &line.cells[..line.filled_width()] {
        match headings.last_mut() {
            None if sheet.separator == Separator::Blanks && ["#", "%"].contains(&cell.as_str()) => {
            }
            Some(name) if sheet.separator == Separator::Blanks && cell.starts_with(['[', '(']) => {
                *name += cell
            }
            _ => headings.push(cell.clone()),
        }
    }
    if let Some(units) = units_below(sheet, line) {
        for (heading, unit) in headings.iter_mut().zip(&units.cells) {
            let unit = bare(unit);
            if !unit.is_empty() && units::split_heading(heading).1.is_none() {
                *heading += &format!(" [{unit}]");
            }
        }
    }
    headings
}

/// The first row below a line of headings and its units.
pub fn first_row<'a>(sheet: &'a Sheet, header: &Line) -> Result<&'a Line> {
    sheet.below(units_below(sheet, header).unwrap_or(header))
}

/// The line below the headings, if it is a row of units.
fn units_below<'a>(sheet: &'a Sheet, header: &Line) -> Option<&'a Line> {
    sheet.below(header).ok().filter(|line| is_units(line))
}

pub fn is_units(line: &Line) -> bool {
    line.cells.iter().all(|cell| bare(cell).is_empty() || units::lookup(bare(cell)).is_some())
}

/// A unit without its brackets; empty for a dash.
fn bare(unit: &str) -> &str {
    unit.trim_matches(['[', ']', '(', ')', '-'])
}

/// The line of headings. A comment counts only if it names as many columns as there are.
fn header<'a>(sheet: &'a Sheet) -> Option<(&'a Line, Vec<String>)> {
    sheet.preamble().iter().rev().map(|line| (line, headings(sheet, line))).find(
        |(line, headings)| {
            let fits = || {
                first_row(sheet, line).is_ok_and(|first| {
                    (first.filled_width()..=first.cells.len()).contains(&headings.len())
                })
            };
            let parts = headings.iter().filter_map(|heading| part(heading)).count();
            parts >= 2 && (!line.is_comment() || fits())
        },
    )
}

/// The body that a heading names, and the index in [`PARTS`] of its part.
pub fn part(heading: &str) -> Option<(&str, usize)> {
    let name = units::split_heading(heading).0;
    if let Some((body, axis @ 0..3)) = angles::of_tool(name) {
        return Some((body, axis));
    }
    let axis = "wxyz".find(name.chars().next_back()?.to_ascii_lowercase())?;
    let before_axis = &name[..name.len() - 1];
    let stem = before_axis.trim_end_matches(SEPARATORS);
    let (body, word) = stem.rsplit_once(SEPARATORS).unwrap_or(("", stem));
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let axis_stands_alone = stem.is_empty() || stem.len() < before_axis.len();
    if is_among(&QUATERNION_WORDS) {
        Some((body.trim_end_matches(SEPARATORS), 3 + axis))
    } else if is_among(&POSITION_WORDS) {
        Some((body.trim_end_matches(SEPARATORS), axis.checked_sub(1)?))
    } else if axis_stands_alone && !is_among(&OTHER_WORDS) {
        // Beside `a_w`, the columns `a_x` to `a_z` are no position; claiming it has them refused.
        Some((stem, axis.checked_sub(1).or((!stem.is_empty()).then_some(3))?))
    } else {
        None
    }
}

/// The bodies whose poses these headings describe.
pub fn bodies(headings: &[String], options: &ReadOptions) -> Result<Vec<BodyColumns>, String> {
    let mut groups: Vec<Group> = Vec::new();
    for (column, heading) in headings.iter().enumerate() {
        let Some((name, part)) = part(heading) else { continue };
        let index = groups
            .iter()
            .position(|group| group.name.eq_ignore_ascii_case(name))
            .unwrap_or_else(|| {
                groups.push(Group { name, columns: [None; 7] });
                groups.len() - 1
            });
        crate::source::check_size(groups.len(), 0)?;
        if let Some(first) = groups[index].columns[part].replace(column) {
            return Err(format!(
                "columns {} and {} are both `{heading}`; name them with `columns`",
                first + 1,
                column + 1
            ));
        }
    }
    // A lone heading such as `scale_x` is no body.
    groups.retain(|group| group.columns.iter().flatten().count() > 1);
    if groups.is_empty() {
        return Err("no columns are named as a position, such as `x`, `y`, `z`".into());
    }
    groups.iter().map(|group| group.body(headings, options)).collect()
}

impl Group<'_> {
    fn body(&self, headings: &[String], options: &ReadOptions) -> Result<BodyColumns, String> {
        let name = if self.name.is_empty() { "1" } else { self.name };
        let column = |part: usize| {
            self.columns[part].ok_or_else(|| {
                format!(
                    "body `{name}` has no column `{}`; name the columns with `columns`",
                    PARTS[part]
                )
            })
        };
        let position = [column(0)?, column(1)?, column(2)?];
        let orientation = match self.columns[3..] {
            [None, None, None, None] => angles::orientation(self.name, headings, None, options)?,
            [None, Some(x), Some(y), Some(z)] if options.euler.is_some() => {
                angles::orientation(self.name, headings, Some([x, y, z]), options)?
            }
            _ => Orientation::Quaternion([column(3)?, column(4)?, column(5)?, column(6)?]),
        };
        let stated =
            position.iter().filter_map(|&column| units::split_heading(&headings[column]).1);
        let sizes = stated
            .map(|unit| units::size(unit, &[Dimension::Length]))
            .collect::<Result<Vec<_>, _>>()?;
        if sizes.iter().any(|&size| size != sizes[0]) {
            return Err(format!("x, y and z of body `{name}` have different units"));
        }
        Ok(BodyColumns {
            name: name.into(),
            position,
            metres: sizes.first().copied().unwrap_or(1.0),
            orientation,
        })
    }
}
