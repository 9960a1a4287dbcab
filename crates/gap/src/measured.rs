//! The samples of one channel in one episode.

use std::ops::Range;
use std::sync::Arc;

use realgap_model::{Column, Pose, Signal, Timeline, Vector};

use crate::residual::Sample;

/// So many poses at the start of a channel are kept as they are.
const WHOLE_POSES: usize = 16_384;

/// Poses that take 24 bytes each once there are many: a position and a rotation vector.
#[derive(Default)]
pub(crate) struct PoseColumn {
    head: Vec<Option<Pose>>,
    tail: [Column; 6],
}

impl PoseColumn {
    pub fn push(&mut self, pose: Option<Pose>) {
        if self.head.len() < WHOLE_POSES {
            return self.head.push(pose);
        }
        let parts = pose.map(|pose| [pose.translation.vector, pose.rotation.scaled_axis()]);
        for (k, column) in self.tail.iter_mut().enumerate() {
            column.push(parts.map_or(f64::NAN, |parts| parts[k / 3][k % 3]));
        }
    }

    fn get(&self, row: usize) -> Option<Pose> {
        let Some(row) = row.checked_sub(WHOLE_POSES) else { return *self.head.get(row)? };
        let vector = |first: usize| Vector::from_fn(|k, _| self.tail[first + k].get(row));
        (row < self.tail[0].len() && !self.tail[0].get(row).is_nan())
            .then(|| Pose::new(vector(0), vector(3)))
    }
}

#[derive(Clone)]
enum Store {
    Poses(Arc<PoseColumn>),
    Joint(Signal),
}

/// One channel's samples. It is a view of shared columns, so it is cheap to copy and to cut.
#[derive(Clone)]
pub struct Measured {
    pub(crate) times: Timeline,
    /// The rows of `times` that it has. Its own samples are counted from the first of them.
    pub(crate) rows: Range<usize>,
    store: Store,
}

impl Measured {
    /// Poses at these times. There may be fewer of them than times.
    pub(crate) fn of_poses(times: Timeline, poses: impl Iterator<Item = Option<Pose>>) -> Self {
        let mut column = PoseColumn::default();
        poses.for_each(|pose| column.push(pose));
        Self::of_column(times, column)
    }

    pub(crate) fn of_column(times: Timeline, poses: PoseColumn) -> Self {
        Self { rows: 0..times.len(), times, store: Store::Poses(Arc::new(poses)) }
    }

    pub(crate) fn of_joint(times: Timeline, values: Signal) -> Self {
        Self { rows: 0..times.len(), times, store: Store::Joint(values) }
    }

    /// Other samples of the same kind, at the same times.
    pub(crate) fn with_samples(&self, samples: impl Iterator<Item = Option<Sample>>) -> Self {
        let times = self.times.clone();
        match self.store {
            Store::Poses(_) => Self::of_poses(times, samples.map(|own| own?.pose())),
            Store::Joint(_) => Self::of_joint(
                times,
                samples.map(|own| own.map_or(f64::NAN, |own| own.value().x)).collect(),
            ),
        }
    }

    /// How many samples it has, missing ones included.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The time of a sample, in s on its episode's clock.
    #[inline]
    pub fn time(&self, sample: usize) -> f64 {
        self.times.get(self.rows.start + sample)
    }

    /// A sample, unless it is missing.
    #[inline]
    pub fn get(&self, sample: usize) -> Option<Sample> {
        let row = self.rows.start + sample;
        match &self.store {
            Store::Poses(poses) => poses.get(row).map(Sample::Pose),
            Store::Joint(values) if row >= values.column.len() => None,
            Store::Joint(values) => {
                Some(values.get(row)).filter(|own| own.is_finite()).map(Sample::Joint)
            }
        }
    }

    /// The samples that are not missing.
    pub fn present(&self) -> impl DoubleEndedIterator<Item = Sample> + Clone {
        (0..self.len()).filter_map(|sample| self.get(sample))
    }

    /// How many of its samples come before a time or at it.
    pub fn samples_until(&self, time: f64) -> usize {
        self.times.rows_until(time).clamp(self.rows.start, self.rows.end) - self.rows.start
    }

    /// Its samples from the first time to the second, both included.
    pub(crate) fn within(&self, [from, until]: [f64; 2]) -> Self {
        let first = self.times.rows_before(from);
        Self { rows: first..self.times.rows_until(until).max(first), ..self.clone() }
    }

    /// The furthest that it gets from its first sample.
    pub(crate) fn reach(&self) -> f64 {
        let first = self.present().next().map_or(Vector::zeros(), |own| own.value());
        self.present().map(|own| (own.value() - first).norm()).fold(0.0, f64::max)
    }
}
