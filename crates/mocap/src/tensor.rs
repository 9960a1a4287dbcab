//! A PyTorch `.pt` file of one body's states: a zip with one member of little-endian doubles.
//! Its pickle is never run.

use std::io::Read;

use realgap_model::{Pose, Result, Vector};

use crate::source::{Source, check_size};
use crate::track::{self, Rate, Track};
use crate::{Format, ReadOptions, Recording};

/// Quaternion w, x, y, z; position; spin in the body frame; linear velocity in the world frame.
const FRAME_BYTES: usize = 13 * 8;

pub fn read(source: &Source, options: &ReadOptions) -> Result<Recording> {
    let bytes = storage(source.reader()?).map_err(|cause| source.fault(cause))?;
    let metres = options.metres(1.0);
    let mut track = Track::named("1");
    for (index, frame) in bytes.as_chunks::<FRAME_BYTES>().0.iter().enumerate() {
        let fault = |cause| source.fault(format!("frame {}: {cause}", index + 1));
        let values: [f64; 13] =
            std::array::from_fn(|at| f64::from_le_bytes(frame.as_chunks().0[at]));
        if !values.iter().all(|value| value.is_finite()) {
            return Err(fault("a value is not a finite number".into()));
        }
        let vector = |at: usize| Vector::from_column_slice(&values[at..at + 3]);
        let rotation = track::rotation_of(std::array::from_fn(|at| values[at])).map_err(fault)?;
        let pose = rotation.map(|rotation| Pose::from_parts((vector(4) * metres).into(), rotation));
        track.push(index as f64 / options.rate.unwrap_or(1.0), pose).map_err(fault)?;
        track
            .velocities
            .extend(rotation.map(|rotation| [vector(10) * metres, rotation * vector(7)]));
    }
    let rate = options.rate.map_or(Rate::Unknown, Rate::Stated);
    track::recording(Format::Pt, rate, vec![track]).map_err(|cause| source.fault(cause))
}

/// The bytes of the archive's one tensor.
fn storage(file: impl Read + std::io::Seek) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut archive = zip::ZipArchive::new(file)
        .map_err(|cause| format!("the zip is damaged or cut off: {cause}"))?;
    let is_tensor = |name: &str| name.contains("/data/") && !name.ends_with('/');
    let tensors: Vec<usize> = (0..archive.len())
        .filter(|&index| {
            archive
                .name_for_index(index)
                .is_some_and(|name| name.is_ok_and(|name| is_tensor(&name)))
        })
        .collect();
    let [tensor] = tensors[..] else {
        return Err("a zip that is not a `.pt` file of one tensor; unpack an archive, and save a spreadsheet as CSV".into());
    };
    let member = archive.by_index(tensor)?;
    let (size, mut bytes) = (member.size(), Vec::new());
    check_size(1, size as usize / FRAME_BYTES)?;
    member.take(size + 1).read_to_end(&mut bytes)?;
    if bytes.len() % FRAME_BYTES != 0 {
        return Err("the tensor is not made of frames of 13 doubles".into());
    }
    Ok(bytes)
}
