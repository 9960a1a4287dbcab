//! TRC files of markers, as Motion Analysis and OpenSim write them.

use realgap_model::Result;

use super::clock::Clock;
use super::layout::{BodyColumns, Layout, Orientation, consecutive};
use super::row::lenient_number;
use super::sheet::Sheet;
use crate::ReadOptions;
use crate::options::is_a_rate;
use crate::units::{self, Dimension};

pub fn recognises(sheet: &Sheet) -> bool {
    sheet.head.iter().any(|line| line.says(0, "datarate"))
        && sheet.head.iter().any(|line| line.says(0, "frame"))
}

/// A line of keys and one of their values, then the markers' names, then their axes.
pub fn layout(sheet: &Sheet, options: &ReadOptions) -> Result<Layout> {
    let find = |word| {
        let line = sheet.head.iter().find(|line| line.says(0, word));
        line.ok_or_else(|| {
            sheet.source.fault("a TRC file needs the lines `DataRate …` and `Frame# Time …`")
        })
    };
    let (keys, names) = (find("datarate")?, find("frame")?);
    let (values, axes) = (sheet.below(keys)?, sheet.below(names)?);
    let value = |key| {
        values.cell((0..keys.cells.len()).find(|&own| keys.says(own, key)).unwrap_or(usize::MAX))
    };
    let metres = units::size(value("units"), &[Dimension::Length])
        .map_err(|cause| sheet.fault(values.number, cause))?;
    let markers = names.cells.iter().skip(2).filter(|own| !own.is_empty());
    let body = |(index, name): (usize, &String)| BodyColumns {
        name: name.clone(),
        position: consecutive(2 + 3 * index),
        metres,
        orientation: Orientation::Absent,
    };
    let mut bodies = Vec::from_iter(markers.enumerate().map(body));
    if bodies.is_empty()
        || lenient_number(value("nummarkers")).is_some_and(|own| own != bodies.len() as f64)
    {
        return Err(sheet.fault(
            names.number,
            format!("it names {} markers, and NumMarkers is {}", bodies.len(), value("nummarkers")),
        ));
    }
    let width = 2 + 3 * bodies.len();
    if let Some(columns) = &options.columns {
        let renamed =
            ReadOptions::headings(columns, &[], width).and_then(|own| super::bodies(&own, options));
        bodies = renamed.map_err(|cause| sheet.fault(names.number, cause))?;
        bodies.iter_mut().for_each(|own| own.metres = metres);
    }
    Ok(Layout {
        first_line: axes.number + 1,
        // Some writers leave out the empty cells at the end of a row.
        widths: [2, width],
        clock: Some(Clock::in_seconds(1)),
        frame: Some((0, 1.0)),
        rate: lenient_number(value("datarate")).filter(|&own| is_a_rate(own)),
        bodies,
        ..Layout::default()
    })
}
