//! How each engine looks, in every plot and in the replay. Shape backs up colour, for readers who
//! cannot tell two colours apart.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use plotters::style::RGBColor;
use realgap_results::{Params, Results, Row, ScenarioResult};

/// The colour-blind safe set of Okabe and Ito, then some of Paul Tol's muted set.
pub const COLOURS: [RGBColor; 11] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x33, 0x22, 0x88),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0x99, 0x99, 0x33),
    RGBColor(0x11, 0x77, 0x33),
    RGBColor(0xaa, 0x44, 0x99),
];
pub const INK: RGBColor = RGBColor(0x1b, 0x1f, 0x24);
pub const GREY: RGBColor = RGBColor(0x80, 0x86, 0x8e);

/// These look the same in every report. Other names take the colours that are left.
const ENGINES: [&str; 10] = [
    "rapier",
    "pgs",
    "admm",
    "convex",
    "compliant",
    "mujoco",
    "pybullet",
    "rapier-impulse",
    "rapier-f32",
    "drake",
];

/// SVG dash patterns, in pixels: solid first.
pub const DASHES: [&[u32]; 4] = [&[], &[6, 4], &[2, 3], &[9, 3, 2, 3]];

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub colour: RGBColor,
    /// An index into [`DASHES`]. The markers of a dashed look are hollow.
    pub dash: usize,
    /// Which marker it has, if any.
    pub shape: Option<usize>,
}

impl Look {
    /// A solid line without markers.
    pub const fn plain(colour: RGBColor) -> Self {
        Self { colour, dash: 0, shape: None }
    }

    /// The look of the nth of several things.
    pub fn nth(index: usize) -> Self {
        Self { shape: Some(index), ..Self::plain(COLOURS[index % COLOURS.len()]) }
    }

    pub const fn dashed(self, dash: usize) -> Self {
        Self { dash: dash % DASHES.len(), ..self }
    }
}

/// The look of each engine in one report.
pub struct Palette<'a>(BTreeMap<&'a str, usize>);

impl<'a> Palette<'a> {
    pub fn of(results: &'a Results) -> Self {
        let scored = results.scenarios.iter().flat_map(|s| &s.rows).map(|row| &*row.engine);
        let timed = results.bench.iter().flat_map(|bench| {
            bench.speeds.iter().map(|s| &*s.engine).chain(bench.scaling.iter().map(|s| &*s.engine))
        });
        let names: BTreeSet<&str> = scored.chain(timed).collect();
        let free = (0..).filter(|&index| ENGINES.get(index).is_none_or(|e| !names.contains(e)));
        let others = names.iter().copied().filter(|name| !ENGINES.contains(name));
        Self(others.zip(free).chain(ENGINES.into_iter().zip(0..)).collect())
    }

    pub fn engine(&self, name: &str) -> Look {
        Look::nth(self.0[name])
    }

    pub fn row(&self, scenario: &ScenarioResult, row: &Row) -> Look {
        let dash = parameter_sets(scenario).iter().position(|params| **params == row.params);
        self.engine(&row.engine).dashed(dash.unwrap_or(0))
    }
}

/// A scenario's sets of parameters in the order of their dashes. Nominal ones come last, so that
/// they are dashed beside calibrated ones, and solid when alone.
pub fn parameter_sets(scenario: &ScenarioResult) -> Vec<&Params> {
    let sets = scenario.rows.iter().map(|row| &row.params).unique();
    sets.sorted_by_key(|params| (**params == Params::Nominal, params.as_str())).collect()
}
