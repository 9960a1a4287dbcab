//! Long logs in little memory: columns of numbers, and the times of their rows.

use std::sync::Arc;

use crate::trajectory::SAME_INSTANT;

/// So many values at the start of a column are kept exactly.
const EXACT_VALUES: usize = 16_384;
const BLOCK_VALUES: usize = 1024;

/// Numbers that take four bytes each once there are many. NaN stands for a missing one.
///
/// Beyond the first 16,384, a block of 1,024 keeps one value and each other's difference from it in
/// single precision. That rounds by under 10⁻⁷ of how much the column changes within the block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    head: Vec<f64>,
    blocks: Vec<(f64, Box<[f32]>)>,
    tail: Vec<f64>,
}

impl Column {
    /// How many values it has.
    pub fn len(&self) -> usize {
        self.head.len() + self.blocks.len() * BLOCK_VALUES + self.tail.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }

    /// Adds a value at the end.
    pub fn push(&mut self, value: f64) {
        if self.head.len() < EXACT_VALUES {
            return self.head.push(value);
        }
        if self.tail.len() == BLOCK_VALUES {
            let base = self.tail.iter().copied().find(|x| x.is_finite()).unwrap_or(0.0);
            self.blocks.push((base, self.tail.drain(..).map(|x| (x - base) as f32).collect()));
        }
        self.tail.push(value);
    }

    /// The last value, which is always exact.
    pub fn last_mut(&mut self) -> Option<&mut f64> {
        self.tail.last_mut().or(self.head.last_mut())
    }

    /// The value in a row.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        let Some(beyond) = row.checked_sub(EXACT_VALUES) else { return self.head[row] };
        match self.blocks.get(beyond / BLOCK_VALUES) {
            Some((base, differences)) => base + f64::from(differences[beyond % BLOCK_VALUES]),
            None => self.tail[beyond - self.blocks.len() * BLOCK_VALUES],
        }
    }

    /// Each value in turn.
    pub fn iter(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut column = Self::default();
        values.into_iter().for_each(|value| column.push(value));
        column
    }
}

/// A shared column, converted as it is read: scale × the stored value + offset.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// The values as stored.
    pub column: Arc<Column>,
    /// The size in SI of one of its units, with its sign.
    pub scale: f64,
    /// In SI.
    pub offset: f64,
}

impl FromIterator<f64> for Signal {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self { column: Arc::new(values.into_iter().collect()), scale: 1.0, offset: 0.0 }
    }
}

impl Signal {
    /// The value in a row.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        self.scale * self.column.get(row) + self.offset
    }

    /// The value at a place that [`Timeline::locate`] gave.
    #[inline]
    pub fn between(&self, (row, fraction): (usize, f64)) -> f64 {
        let before = self.get(row);
        if fraction > 0.0 { before + fraction * (self.get(row + 1) - before) } else { before }
    }

    /// Each value in turn.
    pub fn iter(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.column.len()).map(|row| self.get(row))
    }
}

/// The increasing times of some rows, shared between all that were logged together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timeline {
    /// In s, on the file's clock.
    pub stamps: Arc<Vec<f64>>,
    /// The stamp that counts as time 0.
    pub origin: f64,
}

impl FromIterator<f64> for Timeline {
    fn from_iter<I: IntoIterator<Item = f64>>(times: I) -> Self {
        Self { stamps: Arc::new(times.into_iter().collect()), origin: 0.0 }
    }
}

impl Timeline {
    /// How many rows there are.
    pub fn len(&self) -> usize {
        self.stamps.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty()
    }

    /// The time of a row, in s.
    #[inline]
    pub fn get(&self, row: usize) -> f64 {
        self.stamps[row] - self.origin
    }

    /// The times of the first and the last row.
    pub fn span(&self) -> [f64; 2] {
        [self.get(0), self.get(self.len() - 1)]
    }

    /// How many rows come before `time`.
    pub fn rows_before(&self, time: f64) -> usize {
        self.stamps.partition_point(|stamp| stamp - self.origin < time - SAME_INSTANT)
    }

    /// How many rows come before `time` or at it.
    pub fn rows_until(&self, time: f64) -> usize {
        self.stamps.partition_point(|stamp| stamp - self.origin <= time + SAME_INSTANT)
    }

    /// The last row at or before `time`, and the fraction of the way to the next. Beyond either
    /// end, the row at that end.
    pub fn locate(&self, time: f64) -> (usize, f64) {
        let after = self.stamps.partition_point(|stamp| stamp - self.origin <= time);
        if after == 0 || after == self.len() {
            return (after.saturating_sub(1), 0.0);
        }
        let before = self.get(after - 1);
        (after - 1, (time - before) / (self.get(after) - before))
    }

    /// The median time from one row to the next, in s, judged from up to 10,000 of them.
    pub fn median_step(&self) -> Option<f64> {
        let pairs = self.stamps.windows(2).step_by(self.len().div_ceil(10_000).max(1));
        let mut steps = Vec::from_iter(pairs.map(|pair| pair[1] - pair[0]));
        let middle = steps.len().checked_sub(1)? / 2;
        Some(*steps.select_nth_unstable_by(middle, f64::total_cmp).1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_column_far_from_zero_keeps_its_small_changes_and_its_gaps() {
        let value =
            |row: usize| if row.is_multiple_of(1024) { f64::NAN } else { 1e6 + (row as f64).sin() };
        let column = Column::from_iter((0..40_000).map(value));
        assert_eq!(column.len(), 40_000);
        for (row, stored) in column.iter().enumerate() {
            let allowed = if row < EXACT_VALUES { 0.0 } else { 2e-7 };
            assert!(
                (stored - value(row)).abs() <= allowed
                    || (stored.is_nan() && row.is_multiple_of(1024))
            );
        }
    }
}
