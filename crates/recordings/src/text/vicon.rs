//! Vicon Tracker and Nexus CSV: sections that start with a title, a rate, names, axes and units.

use std::ops::Range;

use realgap_model::Result;

use super::layout::{BodyColumns, Layout, Orientation};
use super::row::lenient_number;
use super::sheet::{Line, Sheet, stop_if};
use crate::options::is_a_rate;
use crate::units::{self, Dimension};

/// The titles of all sections.
const SECTIONS: [&str; 8] = [
    "Objects",
    "Segments",
    "Trajectories",
    "Devices",
    "Joints",
    "Model Outputs",
    "Events",
    "Gait Cycle Parameters",
];

pub fn recognises(sheet: &Sheet) -> bool {
    sheet.head.iter().any(|line| line.says(0, "frame") && line.says(1, "subframe"))
}

/// The section of rigid bodies or, failing that, of single markers.
pub fn layout(sheet: &Sheet) -> Result<Layout> {
    let (mut of_bodies, mut of_markers) = (None, None);
    sheet.scan(1, |row| {
        let is = |title: &str| row.cell(0).eq_ignore_ascii_case(title.as_bytes());
        of_bodies = (is("Objects") || is("Segments")).then_some(row.line);
        of_markers = of_markers.or(is("Trajectories").then_some(row.line));
        Ok(stop_if(of_bodies.is_some()))
    })?;
    let title = of_bodies
        .or(of_markers)
        .ok_or_else(|| sheet.source.fault("no Objects, Segments or Trajectories section"))?;
    let [rate, names, axes, units] = &sheet.lines(title + 1, 4)?[..] else {
        return Err(sheet.fault(title, "the header of this section is cut off"));
    };
    let rate = lenient_number(rate.cell(0)).filter(|&rate| is_a_rate(rate)).ok_or_else(|| {
        sheet.fault(rate.number, format!("`{}` is not a rate in Hz", rate.cell(0)))
    })?;

    let width = axes.filled_width();
    let starts: Vec<usize> =
        (2..width).filter(|&column| !names.cell(column).is_empty()).chain([width]).collect();
    let mut bodies = Vec::new();
    for block in starts.windows(2) {
        bodies.extend(
            body(names.cell(block[0]), block[0]..block[1], axes, units)
                .map_err(|cause| sheet.fault(units.number, cause))?,
        );
    }
    if bodies.is_empty() {
        return Err(sheet.fault(axes.number, "no body has the columns TX, TY and TZ"));
    }
    Ok(Layout {
        first_line: units.number + 1,
        ends_at: &SECTIONS,
        widths: [width; 2],
        frame: Some((0, 1.0)),
        rate: Some(rate),
        bodies,
        ..Layout::default()
    })
}

/// The body in a block of columns, if that has a position. RX RY RZ alone is a rotation vector.
fn body(
    heading: &str,
    block: Range<usize>,
    axes: &Line,
    units: &Line,
) -> Result<Option<BodyColumns>, String> {
    let find = |label: &str| block.clone().find(|&column| axes.says(column, label));
    let three = |[x, y, z]: [&str; 3]| Some([find(x)?, find(y)?, find(z)?]);
    let Some(position) = three(["tx", "ty", "tz"]).or_else(|| three(["x", "y", "z"])) else {
        return Ok(None);
    };
    let prefix = "Global Angle";
    let name = heading
        .split_at_checked(prefix.len())
        .filter(|parts| parts.0.eq_ignore_ascii_case(prefix))
        .map_or(heading, |parts| parts.1.trim());
    let (kind, name) =
        name.strip_prefix('(').and_then(|rest| rest.split_once(')')).unwrap_or(("", name));
    let orientation = match (three(["rx", "ry", "rz"]), find("rw")) {
        (None, _) if ["rx", "ry", "rz"].map(find) == [None; 3] => Orientation::Absent,
        (None, _) => return Err(format!("`{heading}` lacks one of RX, RY and RZ")),
        (Some([x, y, z]), Some(w)) => Orientation::Quaternion([w, x, y, z]),
        _ if kind.to_lowercase().contains("euler") => {
            return Err(format!(
                "`{heading}` has Euler angles; export helical angles or quaternions"
            ));
        }
        (Some(turn), None) => Orientation::RotationVector(
            turn,
            units::size(units.cell(turn[0]), &[Dimension::Angle])?,
        ),
    };
    let metres = units::size(units.cell(position[0]), &[Dimension::Length])?;
    Ok(Some(BodyColumns { name: name.trim().into(), position, metres, orientation }))
}
