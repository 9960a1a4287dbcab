//! The one loop over the rows of a text recording.

use std::collections::HashMap;
use std::ops::ControlFlow;

use realgap_model::Result;

use super::clock::Clock;
use super::layout::Layout;
use super::row::Row;
use super::sheet::Sheet;
use crate::source::check_size;
use crate::track::{self, Rate, Track};
use crate::{Format, ReadOptions, Recording};

pub fn read(
    sheet: &Sheet,
    format: Format,
    layout: &Layout,
    options: &ReadOptions,
) -> Result<Recording> {
    let rate = options.rate.or(layout.rate);
    let clock = layout.clock.filter(|_| options.rate.is_none());
    let time_of = |row: &Row, index: usize| match (clock, layout.frame) {
        (Some(clock), _) => clock.seconds(row),
        (None, Some((column, at_zero))) => {
            let frame = Clock::in_seconds(column).seconds(row)?;
            Ok((frame - at_zero) / rate.unwrap_or(1.0))
        }
        (None, None) => Ok(index as f64 / rate.unwrap_or(1.0)),
    };
    // With neither times nor frame numbers, a row of empty cells is a frame that was lost.
    let rows_keep_time = layout.clock.is_none() && layout.frame.is_none();

    let named = layout.bodies.iter().filter(|_| layout.label.is_none());
    let mut tracks: Vec<Track> = named.map(|body| Track::named(&body.name)).collect();
    let (mut track_of, mut samples) = (HashMap::new(), 0);
    let ([least, most], mut first_blank) = (layout.widths, None);
    sheet.scan(layout.first_line, |row| {
        if row.is_comment() || (row.is_empty_from(0) && !(rows_keep_time && row.width() >= least)) {
            return Ok(ControlFlow::Continue(()));
        }
        if layout.ends_at.iter().any(|title| row.cell(0).eq_ignore_ascii_case(title.as_bytes())) {
            return Ok(ControlFlow::Break(()));
        }
        row.check_width(least, most)?;
        if row.is_empty_from(0) {
            first_blank.get_or_insert(row.line);
        }
        let first_track = layout.label.map_or(0, |column| {
            *track_of.entry(row.text(column).into_owned()).or_insert_with_key(|name| {
                tracks.push(Track::named(if name.is_empty() { "1" } else { name }));
                tracks.len() - 1
            })
        });
        samples += layout.bodies.len();
        check_size(tracks.len(), samples)?;
        let time = time_of(row, tracks[first_track].frames)?;
        for (body, track) in layout.bodies.iter().zip(&mut tracks[first_track..]) {
            if layout.is_sparse && body.position.iter().all(|&own| row.cell(own).is_empty()) {
                continue;
            }
            track.push(
                time,
                body.pose(&|column| row.number(column), options.metres(body.metres))?,
            )?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if let Some((line, stated)) = first_blank.zip(layout.stated_frames)
        && tracks[0].frames > stated
    {
        let cause = format!(
            "with its empty rows the file has more than its stated {stated} frames; remove those that are not lost frames"
        );
        return Err(sheet.fault(line, cause));
    }
    let rate =
        rate.map_or(if clock.is_some() { Rate::Measured } else { Rate::Unknown }, Rate::Stated);
    track::recording(format, rate, tracks).map_err(|cause| sheet.source.fault(cause))
}
