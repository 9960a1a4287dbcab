//! Formats whose columns are fixed: TUM, EuRoC and KITTI. Each has one body, in metres.

use realgap_model::Result;

use super::clock::Clock;
use super::layout::{BodyColumns, Layout, Orientation};
use super::row::Separator;
use super::sheet::{Line, Sheet};
use crate::Format;
use crate::units::plain;

const NANOSECONDS: Clock = Clock { column: 0, ticks_per_second: 1_000_000_000, nanoseconds: None };

pub fn has_euroc_header(sheet: &Sheet) -> bool {
    sheet.preamble().iter().any(|line| {
        plain(line.cell(1)).starts_with("prsrx") && plain(line.cell(4)).starts_with("qrsw")
    })
}

/// The format of a file without a header, by its count of columns.
pub fn recognise(sheet: &Sheet) -> Result<Format> {
    let first = sheet.first_data()?;
    let in_nanoseconds =
        Clock::unlabelled(0, first).ticks_per_second == NANOSECONDS.ticks_per_second;
    // Headings that are not understood could put the columns in any order.
    let has_headings = sheet
        .preamble()
        .last()
        .is_some_and(|line| !line.is_comment() && line.filled_width() == first.filled_width());
    let cause = match first.filled_width() {
        _ if has_headings => {
            "the headings above name no position such as `x`, `y`, `z`; give `columns` or `format`"
                .into()
        }
        8 if in_nanoseconds && sheet.separator != Separator::Blanks => {
            "the quaternion could have w first or last; give `format` as `euroc` or `tum`".into()
        }
        8 => return Ok(Format::Tum),
        12 => return Ok(Format::Kitti),
        17 if in_nanoseconds => return Ok(Format::Euroc),
        width => format!(
            "{width} columns without headings fit no known format; name them with `columns`, such as time,x,y,z,qx,qy,qz,qw"
        ),
    };
    Err(sheet.fault(first.number, cause))
}

/// `t x y z qx qy qz qw`.
pub fn tum(sheet: &Sheet) -> Result<Layout> {
    let first = sheet.first_data()?;
    let clock = Some(Clock::unlabelled(0, first));
    Ok(Layout { clock, ..one_body(first, 8, [1, 2, 3], Orientation::Quaternion([7, 4, 5, 6])) })
}

/// `nanoseconds, x, y, z, qw, qx, qy, qz`, and perhaps more.
pub fn euroc(sheet: &Sheet) -> Result<Layout> {
    let body = one_body(sheet.first_data()?, 8, [1, 2, 3], Orientation::Quaternion([4, 5, 6, 7]));
    Ok(Layout { clock: Some(NANOSECONDS), ..body })
}

/// The matrix [R | t], row by row.
pub fn kitti(sheet: &Sheet) -> Result<Layout> {
    Ok(one_body(
        sheet.first_data()?,
        12,
        [3, 7, 11],
        Orientation::Matrix([0, 1, 2, 4, 5, 6, 8, 9, 10]),
    ))
}

fn one_body(
    first: &Line,
    least_width: usize,
    position: [usize; 3],
    orientation: Orientation,
) -> Layout {
    Layout {
        first_line: first.number,
        widths: [first.filled_width().max(least_width); 2],
        bodies: vec![BodyColumns { name: "1".into(), position, metres: 1.0, orientation }],
        ..Layout::default()
    }
}
