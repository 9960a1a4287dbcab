//! OptiTrack Motive CSV: a line of settings, then rows of type, name, ID, quantity and axis.

use realgap_model::{Result, Vector};

use super::clock::Clock;
use super::layout::{BodyColumns, Layout, Orientation};
use super::row::lenient_number;
use super::sheet::{Line, Sheet};
use crate::options::is_a_rate;
use crate::units::{self, Dimension};

/// The line of keys and values.
pub fn settings<'a>(sheet: &'a Sheet) -> Option<&'a Line> {
    sheet.preamble().iter().find(|line| line.says(0, "formatversion"))
}

pub fn layout(sheet: &Sheet) -> Result<Layout> {
    let settings = settings(sheet).ok_or_else(|| {
        sheet.source.fault("no Motive header; export with one, or give `columns`")
    })?;
    let setting = |key| {
        (0..settings.cells.len()).find(|&at| settings.says(at, key)).map(|at| settings.cell(at + 1))
    };
    let unit = setting("lengthunits").unwrap_or("m");
    let metres = units::size(unit, &[Dimension::Length])
        .map_err(|cause| sheet.fault(settings.number, cause))?;

    let at_axes = sheet.head.iter().position(|line| line.says(0, "frame"));
    let header = &sheet.head[..=at_axes.ok_or_else(|| {
        sheet.fault(settings.number, "the header is cut off before its `Frame` row")
    })?];
    let rigid = |line: &Line| {
        (0..line.cells.len()).filter(|&column| line.says(column, "rigidbody")).collect::<Vec<_>>()
    };
    let at_types =
        header.iter().position(|line| line.number > settings.number && !rigid(line).is_empty());
    let Some([types, names, .., quantities, axes]) = at_types.map(|at| &header[at..]) else {
        return Err(sheet.fault(
            settings.number,
            "the export has no rigid bodies; turn them on when exporting",
        ));
    };

    let body = |columns: &[usize]| {
        let name = names.cell(columns[0]);
        let of = |quantity: &'static str| {
            columns.iter().copied().filter(move |&column| quantities.says(column, quantity))
        };
        // Some files label the quaternion qX to qW.
        let axis_of = |column: usize| axes.cell(column).to_ascii_lowercase().pop();
        let find = |quantity, axis| {
            let column = of(quantity).find(|&column| axis_of(column) == Some(axis));
            column.ok_or_else(|| {
                sheet.fault(axes.number, format!("body `{name}` has no {quantity} {axis}"))
            })
        };
        let xyz = |quantity| {
            Result::<_>::Ok([find(quantity, 'x')?, find(quantity, 'y')?, find(quantity, 'z')?])
        };
        let orientation = if of("rotation").next().is_none() {
            Orientation::Absent
        } else if let ([x, y, z], Ok(w)) = (xyz("rotation")?, find("rotation", 'w')) {
            Orientation::Quaternion([w, x, y, z])
        } else {
            // Euler angles are in degrees, and their columns come in the order of the turns.
            let mut turns: Vec<_> =
                xyz("rotation")?.into_iter().zip([Vector::x(), Vector::y(), Vector::z()]).collect();
            turns.sort_by_key(|turn| turn.0);
            Orientation::Euler(
                [0, 1, 2].map(|n| turns[n].0),
                1f64.to_radians(),
                [0, 1, 2].map(|n| turns[n].1),
            )
        };
        Ok(BodyColumns { name: name.into(), position: xyz("position")?, metres, orientation })
    };
    let columns = rigid(types);
    Ok(Layout {
        first_line: axes.number + 1,
        widths: [columns.last().map_or(0, |last| last + 1), types.cells.len()],
        clock: Some(Clock { column: 1, ticks_per_second: 1, nanoseconds: None }),
        frame: Some((0, 0.0)),
        rate: setting("exportframerate").and_then(lenient_number).filter(|&rate| is_a_rate(rate)),
        bodies: columns
            .chunk_by(|&a, &b| names.cell(a) == names.cell(b))
            .map(body)
            .collect::<Result<_>>()?,
        ..Layout::default()
    })
}
