//! A linear, logarithmic or named axis, as one plotters coordinate.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

use crate::names::{printable, shortened};
use crate::numbers::setting;

const MARGIN: f64 = 0.04;
const MAX_DECADES: f64 = 14.0;
const WIDE: f64 = 30.0;
const MAX_NAME_LENGTH: usize = 30;

#[derive(Clone, PartialEq)]
enum Scale {
    Linear,
    Log,
    /// The nth name is at n.
    Names(Vec<String>),
}

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    scale: Scale,
    /// What it spans; on a logarithmic axis, the exponents. Empty until it has been fitted.
    ends: [f64; 2],
    least_span: f64,
}

impl Axis {
    pub fn linear(label: impl AsRef<str>) -> Self {
        let (label, ends) = (printable(label.as_ref()), [f64::INFINITY, f64::NEG_INFINITY]);
        Self { label, scale: Scale::Linear, ends, least_span: 0.0 }
    }

    pub fn from_zero(label: impl AsRef<str>) -> Self {
        Self::linear(label).spanning([0.0; 2])
    }

    pub fn log(label: impl AsRef<str>) -> Self {
        Self { scale: Scale::Log, least_span: 0.3, ..Self::linear(label) }
    }

    /// Logarithmic if `values` differ by orders of magnitude, and otherwise from zero.
    pub fn suiting(label: impl AsRef<str>, values: impl Iterator<Item = f64>) -> Self {
        let wide = values.minmax().into_option().is_some_and(|(least, most)| most > WIDE * least);
        if wide { Self::log(label) } else { Self::from_zero(label) }
    }

    /// Names from left to right, or from the bottom up.
    pub fn names(label: &str, names: impl IntoIterator<Item = String>) -> Self {
        let names =
            names.into_iter().map(|n| shortened(&printable(&n), MAX_NAME_LENGTH)).collect_vec();
        let ends = [-0.5, names.len().max(1) as f64 - 0.5];
        Self { scale: Scale::Names(names), ends, ..Self::linear(label) }
    }

    /// Names from the top down.
    pub fn list(names: impl IntoIterator<Item = String>) -> Self {
        let axis = Self::names("", names);
        Self { ends: [axis.ends[1], axis.ends[0]], ..axis }
    }

    /// Spanning at least these values.
    pub fn spanning(self, ends: [f64; 2]) -> Self {
        Self { ends, ..self }
    }

    /// No shorter than this, so that rounding is not blown up into a shape.
    pub fn at_least(self, least_span: f64) -> Self {
        Self { least_span, ..self }
    }

    /// Widened to hold `values`, with a margin.
    pub fn fitted(&self, values: impl Iterator<Item = f64>) -> Self {
        if matches!(self.scale, Scale::Names(_)) {
            return self.clone();
        }
        let values = values.map(|value| self.warp(value)).filter(|value| value.is_finite());
        let [low, high] = values.fold(self.ends, |[low, high], v| [low.min(v), high.max(v)]);
        if low > high {
            // Nothing to show, or only zeros, which have no logarithm.
            return Self::linear(&self.label).spanning([-MARGIN, 1.0]);
        }
        let low = if self.scale == Scale::Log { low.max(high - MAX_DECADES) } else { low };
        let span = (high - low).max(self.least_span).max(high.abs() * 1e-3);
        let span = if span > 0.0 { span } else { 1.0 };
        let slack = span - (high - low);
        let below = if low == 0.0 && self.ends[0] == 0.0 { 0.0 } else { slack / 2.0 };
        let ends = [low - below - MARGIN * span, high + slack - below + MARGIN * span];
        Self { ends, ..self.clone() }
    }

    pub fn span(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    /// Widened about its middle to this span.
    pub fn widen(&mut self, span: f64) {
        let middle = self.ends[0] + self.span() / 2.0;
        self.ends = [middle - span / 2.0, middle + span / 2.0];
    }

    /// How far along the axis a value is, from 0 to 1 if it is on it.
    pub fn share(&self, value: f64) -> f64 {
        let share = (self.warp(value) - self.ends[0]) / self.span();
        if self.scale == Scale::Log { share.max(0.0) } else { share }
    }

    pub fn tick(&self, value: f64) -> String {
        match &self.scale {
            Scale::Names(names) => names.get(value.round() as usize).cloned().unwrap_or_default(),
            Scale::Linear if value.abs() < self.span() * 1e-9 => "0".into(),
            _ => setting(&value.into()),
        }
    }

    /// The characters in its longest name; `None` if it is numeric.
    pub fn longest_name(&self) -> Option<usize> {
        let Scale::Names(names) = &self.scale else { return None };
        names.iter().map(|name| name.chars().count()).max()
    }

    fn warp(&self, value: f64) -> f64 {
        if self.scale == Scale::Log { value.log10() } else { value }
    }

    fn log_ticks(&self, most: usize) -> Vec<f64> {
        let decades = self.ends[0].floor() as i32..=self.ends[1].ceil() as i32;
        let steps: &[f64] = match self.span() {
            ..0.7 => &[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0],
            ..2.5 => &[1.0, 2.0, 5.0],
            _ => &[1.0],
        };
        let ticks = decades.cartesian_product(steps).map(|(power, step)| step * 10_f64.powi(power));
        let ticks =
            ticks.filter(|t| (self.ends[0]..self.ends[1]).contains(&t.log10())).collect_vec();
        ticks.iter().copied().step_by(ticks.len().div_ceil(most + 1).max(1)).collect()
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (f64::from(to - from) * self.share(*value).clamp(0.0, 1.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        match (&self.scale, hint.max_num_points()) {
            (_, 0) => Vec::new(),
            (Scale::Linear, most) => RangedCoordf64::from(self.range()).key_points(most),
            (Scale::Log, most) => self.log_ticks(most),
            (Scale::Names(names), most) => {
                let every = names.len().div_ceil(most).max(1);
                (0..names.len()).step_by(every).map(|index| index as f64).collect()
            }
        }
    }

    fn range(&self) -> Range<f64> {
        let [low, high] =
            self.ends.map(|e| if self.scale == Scale::Log { 10_f64.powf(e) } else { e });
        low..high
    }
}
