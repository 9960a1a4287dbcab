//! The fields of a ROS 2 message in CDR, where each number is aligned to its own size.

use realgap_model::{Pose, Vector};

use crate::track::rotation_of;

const CUT_OFF: &str = "the message is cut off";

/// A place in a message.
pub struct Cdr<'a> {
    body: &'a [u8],
    at: usize,
    is_big_endian: bool,
}

impl<'a> Cdr<'a> {
    pub fn new(data: &'a [u8]) -> Result<Self, String> {
        match data {
            [0, order @ (0 | 1), _, _, body @ ..] => {
                Ok(Self { body, at: 0, is_big_endian: *order == 0 })
            }
            _ => Err("the message is not plain CDR".into()),
        }
    }

    /// The next number's bytes, the least significant first.
    fn number<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let start = self.at.next_multiple_of(N);
        let mut bytes: [u8; N] =
            *self.body.get(start..).and_then(<[u8]>::first_chunk).ok_or(CUT_OFF)?;
        self.at = start + N;
        if self.is_big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    /// The length of a sequence.
    pub fn count(&mut self) -> Result<usize, String> {
        Ok(u32::from_le_bytes(self.number()?) as usize)
    }

    pub fn double(&mut self) -> Result<f64, String> {
        Ok(f64::from_le_bytes(self.number()?))
    }

    pub fn string(&mut self) -> Result<&'a str, String> {
        let length = self.count()?;
        let bytes = self.body[self.at..].get(..length).ok_or(CUT_OFF)?;
        self.at += length;
        Ok(str::from_utf8(bytes).map_err(|_| "a name is not UTF-8")?.trim_end_matches('\0'))
    }

    /// The stamp in s, or `log_time` if it was never set, and the frame of a `std_msgs/Header`.
    pub fn header(&mut self, log_time: f64) -> Result<(f64, &'a str), String> {
        let (seconds, nanoseconds) =
            (i32::from_le_bytes(self.number()?), u32::from_le_bytes(self.number()?));
        let stamp = f64::from(seconds) + f64::from(nanoseconds) / 1e9;
        Ok((if stamp == 0.0 { log_time } else { stamp }, self.string()?))
    }

    /// A position and perhaps a quaternion x, y, z, w. NaN or a zero quaternion is a dropout.
    pub fn pose(&mut self, metres: f64, has_orientation: bool) -> Result<Option<Pose>, String> {
        let mut values = [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
        for value in &mut values[..if has_orientation { 7 } else { 3 }] {
            *value = self.double()?;
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Ok(None);
        }
        let [x, y, z, qx, qy, qz, qw] = values;
        let position = Vector::new(x, y, z) * metres;
        Ok(rotation_of([qw, qx, qy, qz])?
            .map(|rotation| Pose::from_parts(position.into(), rotation)))
    }
}
