//! One body's frames as they are read, sorted into those to use and those to leave out.

use nalgebra::{Quaternion, Vector4};
use realgap_model::{Pose, Rotation, Trajectory, Vector};

use crate::{Format, Recording, TrackedBody, flips, zeros};

/// Samples further apart than this many median steps are never interpolated: four lost frames
/// are bridged, and five are not.
const MAX_GAP_STEPS: f64 = 5.5;

/// A body that is being read.
#[derive(Default)]
pub struct Track {
    pub name: String,
    pub frames: usize,
    /// For each sample, if the format has them.
    pub velocities: Vec<[Vector; 2]>,
    trajectory: Trajectory,
    /// Positions that came with a quaternion of zeros, while none has come with another.
    unturned: Trajectory,
    missing: usize,
    repeated: usize,
    last_time: Option<f64>,
    /// Between frames, lost ones too, so that a body that is seldom seen gets the right rate.
    steps: Vec<f64>,
}

impl Track {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a frame; a dropout has no pose. Of poses with one time, the first is kept.
    pub fn push(&mut self, time: f64, pose: Option<Pose>) -> Result<(), String> {
        if let Some(last) = self.last_time.replace(time) {
            check_order(last, time)?;
            self.steps.extend((time > last).then_some(time - last));
        }
        self.frames += 1;
        match pose {
            None => self.missing += 1,
            Some(Pose { translation, rotation }) if rotation.coords == Vector4::zeros() => {
                self.missing += 1;
                let is_new = translation.vector != Vector::zeros()
                    && self.unturned.times.last() != Some(&time);
                if is_new && self.trajectory.times.is_empty() {
                    self.unturned.push(time, translation.into());
                }
            }
            Some(_) if self.trajectory.times.last() == Some(&time) => self.repeated += 1,
            Some(pose) => self.trajectory.push(time, pose),
        }
        Ok(())
    }

    /// How many poses it has kept.
    pub fn samples(&self) -> usize {
        self.trajectory.times.len()
    }

    /// The median time between frames, in s.
    fn median_step(&mut self) -> Option<f64> {
        let middle = self.steps.len().checked_sub(1)? / 2;
        Some(*self.steps.select_nth_unstable_by(middle, f64::total_cmp).1)
    }

    /// The body, without its tracking flips and its lost frames.
    pub fn finish(mut self) -> Result<TrackedBody, String> {
        let step = self.median_step();
        // A tracker of positions alone may leave the quaternion at zero throughout.
        if self.trajectory.times.is_empty() {
            self.missing -= self.unturned.times.len();
            self.trajectory = std::mem::take(&mut self.unturned);
        }
        let Self { name, frames, mut velocities, mut trajectory, missing, repeated, .. } = self;
        if repeated > 9 * trajectory.times.len() {
            return Err(format!(
                "{repeated} of the {frames} frames of body `{name}` repeat the time before; the times have too few digits, so export them again or give `rate`"
            ));
        }
        trajectory.max_gap = step.map_or(f64::INFINITY, |step| MAX_GAP_STEPS * step);
        // A tracker of positions alone writes the identity throughout.
        trajectory.has_orientation =
            trajectory.poses.iter().any(|pose| pose.rotation.imag() != Vector::zeros());
        let mut leave_out = |find: &dyn Fn(&Trajectory) -> Vec<usize>| {
            let samples = find(&trajectory);
            remove(&mut trajectory.times, &samples);
            remove(&mut trajectory.poses, &samples);
            remove(&mut velocities, &samples);
            samples.len()
        };
        let reasons = [
            ("dropout", missing),
            ("repeated stamp", repeated),
            ("lost frame written as zeros", leave_out(&zeros::find)),
            ("tracking flip", step.map_or(0, |step| leave_out(&|path| flips::find(path, step)))),
        ];
        let left_out = reasons
            .iter()
            .filter(|reason| reason.1 > 0)
            .map(|&(why, count)| (why.into(), count))
            .collect();
        Ok(TrackedBody { name, trajectory, frames, missing, left_out, velocities })
    }
}

/// Where a recording's rate comes from.
pub enum Rate {
    Stated(f64),
    /// From the median step of the first body that has one.
    Measured,
    Unknown,
}

/// The recording that these tracks make.
pub fn recording(format: Format, rate: Rate, mut tracks: Vec<Track>) -> Result<Recording, String> {
    let rate_hz = match rate {
        Rate::Stated(rate) => Some(rate),
        Rate::Measured => tracks.iter_mut().find_map(Track::median_step).map(f64::recip),
        Rate::Unknown => None,
    };
    let bodies = tracks.into_iter().map(Track::finish).collect::<Result<_, _>>()?;
    Ok(Recording { format, rate_hz, bodies })
}

/// Refuses a time before the last.
pub fn check_order(last: f64, time: f64) -> Result<(), String> {
    if time < last {
        return Err(format!("time goes from {last} s back to {time} s; sort the rows by time"));
    }
    Ok(())
}

/// The rotation of a quaternion w, x, y, z that may be rounded. All zeros stays so, for
/// [`Track::push`] to judge.
pub fn rotation_of([w, x, y, z]: [f64; 4]) -> Result<Rotation, String> {
    let quaternion = Quaternion::new(w, x, y, z);
    match quaternion.norm() {
        0.0 => Ok(Rotation::new_unchecked(Quaternion::from(Vector4::zeros()))),
        length @ 0.5..=2.0 => Ok(Rotation::new_unchecked(quaternion / length)),
        length => Err(format!("the quaternion has length {length:.3}, so it is not a rotation")),
    }
}

/// Removes the items at the ascending `indices`, and gives back spare memory.
fn remove<T>(items: &mut Vec<T>, indices: &[usize]) {
    let (mut doomed, mut counter) = (indices.iter().copied().peekable(), 0..);
    if !indices.is_empty() {
        items.retain(|_| counter.next().and_then(|index| doomed.next_if_eq(&index)).is_none());
    }
    items.shrink_to_fit();
}
