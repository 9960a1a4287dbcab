//! Recordings that are text. Each format only turns its header into a [`Layout`]; one loop then
//! reads the rows of them all.

mod angles;
mod clock;
mod fixed;
mod joints;
mod layout;
mod motive;
mod named;
mod poses;
mod qualisys;
mod row;
mod sheet;
mod trc;
mod vicon;

use realgap_model::{Error, Result};

use crate::source::Source;
use crate::{Format, ReadOptions, Recording};
use layout::Layout;
use sheet::Sheet;

pub use clock::Clock;
pub use joints::read_joints;
pub use named::{bodies, part};

pub fn read_poses(source: &Source, options: &ReadOptions, wanted: &[&str]) -> Result<Recording> {
    let sheet = Sheet::open(source)?;
    let format = match (options.format, &options.columns) {
        (Some(format), _) => format,
        (None, _) if trc::recognises(&sheet) => Format::Trc,
        (None, Some(_)) => Format::Csv,
        (None, None) => recognise(&sheet)?,
    };
    let mut layout: Layout = match format {
        Format::Qualisys => qualisys::layout(&sheet),
        Format::Motive => motive::layout(&sheet),
        Format::Vicon => vicon::layout(&sheet),
        Format::Tum => fixed::tum(&sheet),
        Format::Euroc => fixed::euroc(&sheet),
        Format::Kitti => fixed::kitti(&sheet),
        Format::Trc => trc::layout(&sheet, options),
        _ => named::layout(&sheet, options),
    }?;
    if layout.bodies.len() > 1 && !wanted.is_empty() {
        let names = Vec::from_iter(layout.bodies.iter().map(|body| &body.name));
        if let Some(stray) =
            wanted.iter().find(|own| !names.iter().any(|name| name.eq_ignore_ascii_case(own)))
        {
            return Err(Error::unknown("body", stray, names).within(source.path.display()));
        }
        layout.bodies.retain(|body| wanted.iter().any(|own| body.name.eq_ignore_ascii_case(own)));
    }
    poses::read(&sheet, format, &layout, options)
}

/// The format that the first lines show: by a vendor's header, by headings, or by their shape.
fn recognise(sheet: &Sheet) -> Result<Format> {
    if motive::settings(sheet).is_some() {
        Ok(Format::Motive)
    } else if vicon::recognises(sheet) {
        Ok(Format::Vicon)
    } else if qualisys::has_header(sheet) {
        Ok(Format::Qualisys)
    } else if fixed::has_euroc_header(sheet) {
        Ok(Format::Euroc)
    } else if let Some(format) = named::recognise(sheet) {
        Ok(format)
    } else if qualisys::has_its_shape(sheet) {
        Ok(Format::Qualisys)
    } else {
        fixed::recognise(sheet)
    }
}
