//! Qualisys QTM 6D TSV. The header, and the frame and time columns, are each optional.

use realgap_model::Result;

use super::clock::Clock;
use super::layout::{BodyColumns, Layout, Orientation, consecutive};
use super::row::lenient_number;
use super::sheet::{Line, Sheet};
use crate::options::is_a_rate;

/// X Y Z in mm, three angles, a residual, the rotation column by column, and an empty cell. The
/// angles' convention is a project setting, so only the matrix is read.
const BLOCK: usize = 17;

pub fn has_header(sheet: &Sheet) -> bool {
    ["noofframes", "bodynames"].iter().any(|key| entry(sheet, key).is_some())
}

/// Whether the first row is made of blocks that end in an empty cell.
pub fn has_its_shape(sheet: &Sheet) -> bool {
    sheet.first_data().is_ok_and(|first| {
        blocks(first).is_some_and(|(lead, _)| {
            first.cells.get(lead + BLOCK - 1).is_some_and(String::is_empty)
        })
    })
}

pub fn layout(sheet: &Sheet) -> Result<Layout> {
    if let Some(line) = entry(sheet, "dataincluded").filter(|line| !line.says(1, "6d")) {
        return Err(sheet.fault(
            line.number,
            format!("this export holds {} data; export 6D rigid bodies", line.cell(1)),
        ));
    }
    let first = sheet.first_data()?;
    let (lead, count) = blocks(first).ok_or_else(|| {
        sheet.fault(
            first.number,
            format!(
                "{} cells are not whole Qualisys bodies of 16 values and an empty cell",
                first.cells.len()
            ),
        )
    })?;
    let names = entry(sheet, "bodynames");
    if let Some(names) = names.filter(|names| names.filled_width() != count + 1) {
        let cause = format!("{count} bodies, but BODY_NAMES has {}", names.filled_width() - 1);
        return Err(sheet.fault(first.number, cause));
    }
    let body = |index: usize| {
        let start = lead + BLOCK * index;
        BodyColumns {
            name: names
                .map_or_else(|| (index + 1).to_string(), |names| names.cell(index + 1).into()),
            position: consecutive(start),
            metres: 1e-3,
            orientation: Orientation::Matrix([0, 3, 6, 1, 4, 7, 2, 5, 8].map(|at| start + 7 + at)),
        }
    };
    Ok(Layout {
        first_line: sheet.preamble().last().map_or(1, |line| line.number + 1),
        widths: [lead + BLOCK * count - 1; 2],
        clock: (lead > 0).then_some(Clock { column: 1, ticks_per_second: 1, nanoseconds: None }),
        frame: (lead > 0).then_some((0, 1.0)),
        rate: entry(sheet, "frequency")
            .and_then(|line| lenient_number(line.cell(1)))
            .filter(|&rate| is_a_rate(rate)),
        stated_frames: entry(sheet, "noofframes").and_then(|line| line.cell(1).parse().ok()),
        bodies: (0..count).map(body).collect(),
        ..Layout::default()
    })
}

fn entry<'a>(sheet: &'a Sheet, key: &str) -> Option<&'a Line> {
    sheet.preamble().iter().find(|line| line.says(0, key))
}

/// The count of frame and time columns, and of bodies. Empty cells at the end may have been
/// trimmed or added.
fn blocks(row: &Line) -> Option<(usize, usize)> {
    let is_filled = |column| !row.cell(column).is_empty();
    let lead = if is_filled(BLOCK - 1) || (is_filled(0) && !is_filled(2)) { 2 } else { 0 };
    let count = (row.cells.len() + 1 - lead) / BLOCK;
    (count > 0 && row.filled_width() < lead + BLOCK * count).then_some((lead, count))
}
