//! A sweep's error against cost, against two parameters, and against the step size.

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::style::colors::colormaps::ViridisRGB;
use plotters::style::{RGBColor, WHITE};
use realgap_model::Value;
use realgap_results::{Row, ScenarioResult, Sweep};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::{GREY, INK, Look, Palette};
use super::motion::FLOOR;
use crate::document::Topic;
use crate::numbers::{setting, significant};
use crate::sections::{error_label, noise_floor};

const NO_SCORE: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);
/// A parameter with more values than this is binned.
const MAX_LEVELS: usize = 32;
const MAX_MARKERS: usize = 300;
const MAX_CURVES: usize = 24;

pub fn charts(
    topic: Topic,
    scenario: &ScenarioResult,
    sweep: &Sweep,
    palette: &Palette,
) -> Vec<Chart> {
    if scenario.best().is_none() {
        return Vec::new();
    }
    let engines = scenario.rows.iter().map(|row| &*row.engine).unique().collect_vec();
    let cells = Cells { topic, scenario, sweep, palette, engines };
    let mut charts = vec![cells.against_cost()];
    charts.extend(sweep.varied.iter().filter_map(|name| cells.against(name)));
    charts.extend(cells.engines.iter().filter_map(|engine| cells.heat_map(engine)));
    charts
}

struct Cells<'a> {
    topic: Topic,
    scenario: &'a ScenarioResult,
    sweep: &'a Sweep,
    palette: &'a Palette<'a>,
    engines: Vec<&'a str>,
}

impl Cells<'_> {
    fn of(&self, engine: &str) -> impl Iterator<Item = &Row> + Clone {
        self.scenario.rows.iter().filter(move |row| row.engine == engine)
    }

    fn chart(&self, stem: &[&str], subject: &str) -> Chart {
        let name = &self.scenario.name;
        Chart::new(self.topic, &[&[name.as_str()], stem].concat(), format!("{name}: {subject}"))
    }

    /// Adds the one panel of error against `x`, with the noise floor.
    fn with_errors(&self, mut chart: Chart, x: Axis, mut marks: Vec<Mark>) -> Chart {
        if let Some(floor) = noise_floor(self.scenario) {
            marks.push(Mark::Level(floor, FLOOR));
            chart.key("noise floor", Key::Line(FLOOR));
        }
        chart.panels.push(Panel::new(
            x,
            Axis::log(error_label(self.scenario.measure())),
            280,
            marks,
        ));
        chart
    }

    fn against_cost(&self) -> Chart {
        let mut chart = self.chart(&["pareto"], "error against cost");
        let point = |row: &Row| Some((row.cost? * 1e3, row.error()?));
        let mut marks = Vec::new();
        for engine in &self.engines {
            let look = self.palette.engine(engine);
            let points = self.of(engine).filter_map(point).collect();
            marks.push(if self.scenario.rows.len() > MAX_MARKERS {
                Mark::Cloud(points, look.colour)
            } else {
                Mark::Markers(points, look.dashed(1))
            });
            chart.key(engine, Key::Marker(look));
        }
        let front = self.scenario.pareto_front();
        let corners = front.iter().filter_map(|row| point(row)).collect_vec();
        let steps = corners.iter().tuple_windows().flat_map(|(a, b)| [(b.0, a.1), *b]);
        marks.push(Mark::Line(
            corners.iter().copied().take(1).chain(steps).collect(),
            Look::plain(GREY),
        ));
        chart.key("Pareto front", Key::Line(Look::plain(GREY)));
        for (row, corner) in front.iter().zip(corners) {
            marks.push(Mark::Markers(vec![corner], self.palette.engine(&row.engine)));
        }
        if let Some((cost, _)) = self.scenario.cheapest_like_best().and_then(point) {
            let look = Look::plain(GREY).dashed(1);
            marks.insert(0, Mark::Upright(cost, look));
            chart.key("cheapest like the best", Key::Line(look));
        }
        self.with_errors(chart, Axis::log("cost (ms for each simulated second)"), marks)
    }

    /// Error against the step size, or against a number that is varied alone. Each engine has a
    /// curve for each choice of words, such as an integrator.
    fn against(&self, name: &str) -> Option<Chart> {
        let levels = Levels::of(name, self.scenario, MAX_LEVELS)?;
        let mut chart = match name {
            "dt" => self.chart(&["convergence"], "convergence against the step size"),
            _ if self.sweep.varied.len() == 1 => {
                self.chart(&["curve"], &format!("error against {name}"))
            }
            _ => return None,
        };
        let (mut marks, mut merged) = (Vec::new(), false);
        for engine in &self.engines {
            let mut curves = BTreeMap::<String, BTreeMap<usize, (f64, f64)>>::new();
            for row in self.of(engine) {
                let (Some(level), Some(error)) = (levels.level(row), row.error()) else {
                    continue;
                };
                let words = row.values.iter().filter(|(_, value)| value.number().is_none());
                let words = words.map(|(name, value)| format!(" {name}={value}")).join("");
                let point = (row.values[name].number()?, error);
                curves
                    .entry(words)
                    .or_default()
                    .entry(level)
                    .and_modify(|least| {
                        (*least, merged) = (if error < least.1 { point } else { *least }, true);
                    })
                    .or_insert(point);
            }
            for (variant, (words, curve)) in
                curves.into_iter().enumerate().take(MAX_CURVES / self.engines.len().min(MAX_CURVES))
            {
                let look = self.palette.engine(engine);
                let look =
                    Look { shape: look.shape.map(|shape| shape + variant), ..look.dashed(variant) };
                let points = curve.into_values().collect_vec();
                marks.extend([Mark::Line(points.clone(), look), Mark::Markers(points, look)]);
                chart.key(&format!("{engine}{words}"), Key::Line(look));
            }
        }
        chart.remarks.extend(merged.then(|| "Each point is the closest of several cells.".into()));
        let x = if name == "dt" { Axis::log("dt (s)") } else { Axis::linear(name) };
        (!marks.is_empty()).then(|| self.with_errors(chart, x, marks))
    }

    /// The least error at each pair of values of the first two parameters that this engine has.
    fn heat_map(&self, engine: &str) -> Option<Chart> {
        let count = self.of(engine).count();
        let most = if self.sweep.grid { MAX_LEVELS } else { (count / 3).isqrt().clamp(2, 16) };
        let own = self
            .sweep
            .varied
            .iter()
            .filter(|name| self.of(engine).any(|r| r.values.contains_key(*name)));
        let (x, y) = own.filter_map(|name| Levels::of(name, self.scenario, most)).next_tuple()?;
        let mut tiles = BTreeMap::<_, Option<f64>>::new();
        for row in self.of(engine) {
            let tile = tiles.entry((x.level(row)?, y.level(row)?)).or_default();
            *tile = tile.iter().copied().chain(row.error()).reduce(f64::min);
        }
        let mut chart = self.chart(
            &[engine, "heat-map"],
            &format!("{} of {engine}", error_label(self.scenario.measure())),
        );
        chart.remarks.extend(
            (tiles.len() < count).then(|| "Each tile shows the closest of its cells.".into()),
        );

        // Shades follow rank, so that a few wild cells cannot wash out the rest.
        let errors = tiles.values().flatten().copied().sorted_by(f64::total_cmp).collect_vec();
        let last = errors.len().checked_sub(1)?;
        let rank = |error: f64| errors.partition_point(|e| *e < error) as f64 / last.max(1) as f64;
        let shade = |error: f64| ViridisRGB::get_color(1.0 - rank(error));
        for error in (0..=4).map(|quarter| errors[quarter * last / 4]) {
            chart.key(&significant(error, 3), Key::Patch(shade(error)));
        }
        let mut marks = Vec::new();
        for ((column, line), error) in tiles {
            let (at_x, at_y) = (column as f64, line as f64);
            let corners = [-0.5, 0.5].map(|half| (at_x + half, at_y + half));
            marks.push(Mark::Patch(corners, error.map_or(NO_SCORE, shade)));
            let ink = if error.is_some_and(|error| rank(error) > 0.45) { WHITE } else { INK };
            match error {
                None => chart.key("no score", Key::Patch(NO_SCORE)),
                Some(error) if x.firsts.len() <= 8 && y.firsts.len() <= 16 => {
                    marks.push(Mark::Label((at_x, at_y), significant(error, 3), ink));
                }
                Some(_) => {}
            }
        }
        chart.panels.push(Panel::new(x.axis(), y.axis(), 280, marks));
        Some(chart)
    }
}

/// The values that a parameter took, in order; if there are many, in bins of as many each.
struct Levels<'a> {
    name: &'a str,
    /// The first value of each level.
    firsts: Vec<&'a Value>,
    binned: bool,
}

impl<'a> Levels<'a> {
    /// `None` unless it took several values.
    fn of(name: &'a str, scenario: &'a ScenarioResult, most: usize) -> Option<Self> {
        let values = scenario.rows.iter().filter_map(|row| row.values.get(name));
        let values = values.sorted_by(|a, b| order(a, b)).dedup().collect_vec();
        let numeric = values.get(1)?.number().is_some();
        let every = if numeric { values.len().div_ceil(most) } else { 1 };
        Some(Self { name, firsts: values.into_iter().step_by(every).collect(), binned: every > 1 })
    }

    fn level(&self, row: &Row) -> Option<usize> {
        let value = row.values.get(self.name)?;
        self.firsts.partition_point(|first| order(first, value).is_le()).checked_sub(1)
    }

    fn axis(&self) -> Axis {
        let tick = |value: &&Value| match value.number() {
            Some(number) if setting(value).len() > 6 => significant(number, 3),
            _ => setting(value),
        };
        let label = format!("{}{}", self.name, if self.binned { " (start of bin)" } else { "" });
        Axis::names(&label, self.firsts.iter().map(tick))
    }
}

fn order(a: &Value, b: &Value) -> std::cmp::Ordering {
    match (a.number(), b.number()) {
        (None, None) => a.to_string().cmp(&b.to_string()),
        (a, b) => a.unwrap_or(f64::INFINITY).total_cmp(&b.unwrap_or(f64::INFINITY)),
    }
}
