//! The markers of a C3D file, from any of its three kinds of processor. Analog channels are skipped.
//!
//! The file is made of blocks of 512 bytes: a header, then parameters in groups, then the frames.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};

use realgap_model::{Pose, Result};

use crate::arrays::{Element, Kind};
use crate::options::is_a_rate;
use crate::source::{Source, check_size};
use crate::track::{self, Rate, Track};
use crate::units::{self, Dimension};
use crate::{Format, ReadOptions, Recording};

const BLOCK: usize = 512;
const DAMAGED: &str = "the C3D file is damaged or cut off";
const DEC: u8 = 85;
const MIPS: u8 = 86;

/// Whether these are the first bytes of a C3D file, which are not those of any text.
pub fn recognises(magic: &[u8]) -> bool {
    matches!(magic, [1..=8, 0x50, ..])
}

/// How numbers are stored: 84 for Intel, or [`DEC`] or [`MIPS`].
#[derive(Clone, Copy)]
struct Processor(u8);

impl Processor {
    fn whole(self, kind: Kind, bytes: &[u8]) -> f64 {
        Element { kind, size: 2, is_big_endian: self.0 == MIPS }.decode(bytes)
    }

    /// DEC's floats have their halves swapped, and are four times as large.
    fn float(self, bytes: &[u8]) -> f64 {
        let element = Element { kind: Kind::Float, size: 4, is_big_endian: self.0 == MIPS };
        match self.0 {
            DEC => element.decode(&[bytes[2], bytes[3], bytes[0], bytes[1]]) / 4.0,
            _ => element.decode(bytes),
        }
    }
}

struct Parameter<'a> {
    /// The size of an element in bytes, or −1 for text.
    kind: i8,
    /// The first of its dimensions: for text, the length of one entry.
    width: usize,
    data: &'a [u8],
}

impl Parameter<'_> {
    fn texts(&self) -> impl Iterator<Item = String> {
        let entries = self.data.chunks(self.width.max(1)).filter(|_| self.kind == -1);
        entries.map(|own| String::from_utf8_lossy(own).trim_matches([' ', '\0']).into())
    }

    /// Whole numbers are two bytes each, the least significant first.
    fn count(&self, processor: Processor) -> Option<usize> {
        let words = self.data.as_chunks::<2>().0.iter().take(2).rev();
        match self.kind {
            2 => words
                .map(|own| processor.whole(Kind::Unsigned, own) as usize)
                .reduce(|high, low| high << 16 | low),
            4 => Some(processor.float(self.data.get(..4)?) as usize),
            _ => None,
        }
    }
}

/// Each parameter, by `GROUP:NAME`. `None` if one runs past the end.
fn parameters(mut rest: &[u8], processor: Processor) -> Option<HashMap<String, Parameter<'_>>> {
    let (mut groups, mut found) = (HashMap::new(), Vec::new());
    while let [length @ 1..=255, id, after @ ..] = rest {
        let (name, after) =
            after.split_at_checked(usize::from(length.cast_signed().unsigned_abs()))?;
        let (name, next) = (
            String::from_utf8_lossy(name).to_uppercase(),
            processor.whole(Kind::Unsigned, after.get(..2)?) as usize,
        );
        if id.cast_signed() < 0 {
            groups.insert(id.cast_signed().unsigned_abs(), name);
        } else {
            let [kind, rank, after @ ..] = &after[2..] else { return None };
            let (sizes, after) = after.split_at_checked(usize::from(*rank))?;
            let kind = kind.cast_signed();
            let bytes = sizes.iter().try_fold(usize::from(kind.unsigned_abs()), |all, &own| {
                all.checked_mul(own.into())
            })?;
            let width = sizes.first().map_or(1, |&own| own.into());
            found.push((*id, name, Parameter { kind, width, data: after.get(..bytes)? }));
        }
        rest = after.get(next..).filter(|_| next > 0).unwrap_or_default();
    }
    Some(
        found
            .into_iter()
            .filter_map(|(id, name, own)| Some((format!("{}:{name}", groups.get(&id)?), own)))
            .collect(),
    )
}

pub fn read(source: &Source, options: &ReadOptions) -> Result<Recording> {
    read_frames(source.reader()?, options).map_err(|cause| source.fault(cause))
}

fn read_frames(mut file: impl Read + Seek, options: &ReadOptions) -> Result<Recording, String> {
    let mut head = Vec::new();
    (&mut file)
        .take(2 * 256 * BLOCK as u64)
        .read_to_end(&mut head)
        .map_err(|cause| cause.to_string())?;
    let section =
        head.first().and_then(|&own| head.get(usize::from(own).checked_sub(1)? * BLOCK..));
    let Some([_, _, blocks, kind @ 84..=86, section @ ..]) =
        section.filter(|_| head.len() >= BLOCK)
    else {
        return Err(DAMAGED.into());
    };
    let processor = Processor(*kind);
    let section = &section[..section.len().min(usize::from(*blocks) * BLOCK)];
    let parameters = parameters(section, processor).ok_or(DAMAGED)?;
    let word = |number: usize| processor.whole(Kind::Unsigned, &head[2 * (number - 1)..]) as usize;
    let (markers, analog, data_start) = (word(2), word(3), word(9));
    let (scale, stated_rate) = (processor.float(&head[12..]), processor.float(&head[20..]));
    let rate = options.rate.unwrap_or(stated_rate);
    if !is_a_rate(rate) || !scale.is_normal() || markers == 0 {
        return Err("the C3D file has no markers, or its header is damaged".into());
    }
    // The header's frame numbers stop at 65,535.
    let count = |name: &str| parameters.get(name)?.count(processor);
    let (mut first, mut frames) = (word(4), (word(5) + 1).saturating_sub(word(4)));
    if word(5) == usize::from(u16::MAX) {
        first = count("TRIAL:ACTUAL_START_FIELD").unwrap_or(first);
        let by_trial = count("TRIAL:ACTUAL_END_FIELD")
            .map(|last| last.saturating_add(1).saturating_sub(first));
        frames = by_trial
            .or(count("POINT:LONG_FRAMES"))
            .or(count("POINT:FRAMES"))
            .unwrap_or(0)
            .max(frames);
    }
    check_size(markers, markers.saturating_mul(frames))?;

    let texts = |name: String| parameters.get(&name).map(|own| Vec::from_iter(own.texts()));
    let more = (2..).map_while(|number| texts(format!("POINT:LABELS{number}")));
    let mut labels = texts("POINT:LABELS".into()).into_iter().chain(more).flatten();
    let name =
        |number: usize| labels.next().filter(|own| !own.is_empty()).unwrap_or(number.to_string());
    let mut tracks = Vec::from_iter((1..=markers).map(name).map(Track::named));
    let metres = match (options.units, texts("POINT:UNITS".into()).unwrap_or_default().concat()) {
        (Some(units), _) => units.metres(),
        (None, unit) if unit.is_empty() => {
            return Err("it does not state its unit of length; give `units`".into());
        }
        (None, unit) => units::size(&unit, &[Dimension::Length])?,
    };

    // A negative scale says that the numbers are floats.
    let size = if scale < 0.0 { 4 } else { 2 };
    let number = |bytes: &[u8]| {
        if scale < 0.0 {
            processor.float(bytes)
        } else {
            processor.whole(Kind::Signed, bytes) * scale
        }
    };
    let mut frame = vec![0; (4 * markers + analog) * size];
    file.seek(SeekFrom::Start((data_start.checked_sub(1).ok_or(DAMAGED)? * BLOCK) as u64))
        .map_err(|_| DAMAGED)?;
    for index in 0..frames {
        file.read_exact(&mut frame)
            .map_err(|_| format!("{DAMAGED}: it ends in frame {} of {frames}", index + 1))?;
        let time = (first.saturating_sub(1) as f64 + index as f64) / rate;
        for (track, bytes) in tracks.iter_mut().zip(frame.chunks(4 * size)) {
            let [x, y, z, residual] = [0, 1, 2, 3].map(|k| number(&bytes[k * size..]));
            let is_seen = residual >= 0.0 && (x + y + z).is_finite();
            track.push(
                time,
                is_seen.then(|| Pose::translation(x * metres, y * metres, z * metres)),
            )?;
        }
    }
    track::recording(Format::C3d, Rate::Stated(rate), tracks)
}
