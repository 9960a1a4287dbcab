//! How each body moved, and how its error grew.

use itertools::{Itertools, izip};
use plotters::style::RGBColor;
use realgap_results::{BodyReference, ReferenceKind, Row, ScenarioResult, Series, StoredPose};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel, Point};
use super::look::{GREY, INK, Look, Palette, parameter_sets};
use crate::document::Topic;
use crate::names::listed;
use crate::sections::{failure, group_label, row_label, truth_name};

const REAL: Look = Look::plain(INK);
pub const FLOOR: Look = Look::plain(INK).dashed(2);
/// A row runs off the axes if its largest error is this many times both the median row's and the
/// size of the real motion.
const WILD: f64 = 5.0;
/// Curves coincide if they are never further apart than this share of their largest error.
const COINCIDENT: f64 = 0.05;
const TIME: &str = "time (s)";

pub fn charts(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Vec<Chart> {
    let mut charts = Vec::new();
    for (index, body) in scenario.bodies.iter().enumerate() {
        let motion = Motion::new(topic, scenario, index, palette);
        if motion.traces.is_empty() {
            continue;
        }
        charts.push(motion.position());
        if motion.traces.iter().any(|trace| trace.series.error_mm.iter().any(Option::is_some)) {
            charts.extend([motion.error(), motion.accumulated()]);
        }
        let figures = &scenario.figures;
        if figures.is_empty() || figures.iter().any(|figure| figure.tracked == Some(index)) {
            charts.push(motion.path());
            let untracked = body.poses.iter().any(Option::is_some) && !motion.has_orientation();
            charts.extend((!untracked).then(|| motion.rotation()));
        }
    }
    charts
}

/// One body in all the rows that ran to the end.
struct Motion<'a> {
    topic: Topic,
    scenario: &'a ScenarioResult,
    body: &'a BodyReference,
    /// The closest last, so that it is drawn on top.
    traces: Vec<Trace<'a>>,
}

struct Trace<'a> {
    /// Its row first, then the tied rows whose curves would lie on top of its own.
    rows: Vec<&'a Row>,
    series: &'a Series,
    look: Look,
    wild: bool,
}

impl<'a> Motion<'a> {
    fn new(topic: Topic, scenario: &'a ScenarioResult, index: usize, palette: &Palette) -> Self {
        let body = &scenario.bodies[index];
        let largest = |row: &Row| row.scores.get(index).map(|score| score.max_mm);
        let errors =
            scenario.rows.iter().filter_map(largest).sorted_by(f64::total_cmp).collect_vec();
        let median = errors.get(errors.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        let travel = |axis: usize| {
            let ends = body.poses.iter().flatten().map(|pose| pose[axis] * 1e3).minmax();
            ends.into_option().map_or(0.0, |(low, high)| high - low)
        };
        let limit = WILD * (0..3).map(travel).fold(median.max(1.0), f64::max);
        let mut traces: Vec<Trace> = Vec::new();
        for row in &scenario.rows {
            let Some(series) = row.series.get(index) else { continue };
            let hides = |own: &&mut Trace| {
                let first = own.rows[0];
                first.params == row.params
                    && scenario.are_tied(row, first)
                    && coincide(own.series, series)
            };
            match traces.iter_mut().find(hides) {
                Some(trace) => trace.rows.push(row),
                None => {
                    let (look, wild) = (palette.row(scenario, row), largest(row) > Some(limit));
                    traces.push(Trace { rows: vec![row], series, look, wild });
                }
            }
        }
        traces.reverse();
        Self { topic, scenario, body, traces }
    }

    fn has_orientation(&self) -> bool {
        self.traces.iter().any(|trace| trace.series.error_deg.iter().any(Option::is_some))
    }

    /// A chart with the rows in its legend, and a word on those that it does not show whole.
    fn chart(&self, stem: &str, subject: &str) -> Chart {
        let (scenario, body) = (&self.scenario.name, &self.body.name);
        let title = format!("{scenario}, {body}: {subject}");
        let mut chart = Chart::new(self.topic, &[scenario, body, stem], title);
        let is_folded = self.traces.iter().any(|trace| trace.rows.len() > 1);
        for trace in self.traces.iter().sorted_by_key(|trace| trace.look.shape) {
            if is_folded {
                chart.key(&group_label(&trace.rows), Key::Line(trace.look));
            } else {
                chart.key(&trace.rows[0].engine, Key::Line(trace.look.dashed(0)));
            }
        }
        let sets = parameter_sets(self.scenario);
        for (dash, params) in sets.iter().enumerate().filter(|_| sets.len() > 1 && !is_folded) {
            chart.key(params.as_str(), Key::Line(Look::plain(GREY).dashed(dash)));
        }
        let failed = self.scenario.rows.iter().filter(|row| !failure(row).is_empty());
        let failed = listed(failed.map(|row| format!("{} ({})", row_label(row), failure(row))));
        let wild = listed(self.traces.iter().filter(|t| t.wild).map(|t| group_label(&t.rows)));
        let remarks = [("Not drawn", failed), ("Off the scale", wild)];
        let remarks = remarks.iter().filter(|(_, rows)| !rows.is_empty());
        chart.remarks.extend(remarks.map(|(why, rows)| format!("{why}: {rows}.")));
        chart
    }

    /// A chart that also shows the reference's own motion.
    fn chart_with_truth(&self, stem: &str, subject: &str) -> Chart {
        let mut chart = self.chart(stem, subject);
        if self.body.poses.iter().any(Option::is_some) {
            chart.key(truth_name(&self.scenario.reference), Key::Line(REAL));
        }
        if self.scenario.reference.trials {
            chart.remarks.push(format!("The first of {} trials.", self.scenario.reference.runs));
        }
        chart
    }

    fn curves(&self, points: impl Fn(&Series) -> Vec<Option<Point>>) -> Vec<Mark> {
        let curve = |trace: &Trace| {
            let kind = if trace.wild { Mark::Stray } else { Mark::Curve };
            kind(points(trace.series), trace.look)
        };
        self.traces.iter().map(curve).collect()
    }

    /// The reference's curve, then each row's.
    fn of_poses(&self, points: impl Fn(&[Option<StoredPose>]) -> Vec<Option<Point>>) -> Vec<Mark> {
        let real = Mark::Curve(points(&self.body.poses), REAL);
        [real].into_iter().chain(self.curves(|series| points(&series.poses))).collect()
    }

    fn timed(&self, values: impl Iterator<Item = Option<f64>>) -> Vec<Option<Point>> {
        self.scenario.times.iter().zip(values).map(|(time, value)| Some((*time, value?))).collect()
    }

    /// Errors against closed forms differ by orders of magnitude.
    fn error_axis(&self, label: &str) -> Axis {
        let exact = self.scenario.reference.kind == ReferenceKind::ClosedForm;
        if exact { Axis::log(label) } else { Axis::from_zero(label) }
    }

    fn position(&self) -> Chart {
        let mut chart = self.chart_with_truth("position", "position");
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let mut marks =
                self.of_poses(|poses| self.timed(poses.iter().map(|p| Some((*p)?[axis] * 1e3))));
            let edges = izip!(&self.scenario.times, &self.body.poses, &self.body.spread);
            let edges = edges.map(|(time, pose, spread)| {
                let mean = (*pose)?[axis];
                Some((
                    *time,
                    [-2.0, 2.0].map(|deviations| (mean + deviations * spread[axis]) * 1e3),
                ))
            });
            for stretch in edges.collect_vec().split(Option::is_none).filter(|s| !s.is_empty()) {
                marks.insert(0, Mark::Band(stretch.iter().flatten().copied().collect(), GREY));
                chart.key("± 2 s.d. of runs", Key::Patch(RGBColor(0xdf, 0xe1, 0xe3)));
            }
            let time = Axis::linear(if axis == 2 { TIME } else { "" });
            chart.panels.push(Panel::new(
                time,
                Axis::linear(format!("{name} (mm)")).at_least(1.0),
                125,
                marks,
            ));
        }
        chart
    }

    fn error(&self) -> Chart {
        let mut chart = self.chart("error", "error");
        let mut panel = |label, time, floor: Option<f64>, errors: fn(&Series) -> &[Option<f64>]| {
            let mut marks = self.curves(|series| self.timed(errors(series).iter().copied()));
            if let Some(floor) = floor {
                marks.push(Mark::Level(floor, FLOOR));
                chart.key("noise floor", Key::Line(FLOOR));
            }
            chart.panels.push(Panel::new(Axis::linear(time), self.error_axis(label), 198, marks));
        };
        let turns = self.has_orientation();
        panel("position error (mm)", if turns { "" } else { TIME }, self.body.floor_mm, |s| {
            &s.error_mm
        });
        if turns {
            panel("orientation error (°)", TIME, self.body.floor_deg, |series| &series.error_deg);
        }
        if self.scenario.reference.trials {
            chart.remarks.push("The mean over trials.".into());
        }
        chart
    }

    fn accumulated(&self) -> Chart {
        let mut chart = self.chart("accumulated", "accumulated error");
        let mut label = "accumulated error (m)";
        if self.scenario.reference.kind == ReferenceKind::Checkpoints {
            chart.remarks.push("Not comparable with sums over the full recordings.".into());
            label = "sum over checkpoints (m)";
        }
        let marks =
            self.curves(|series| self.timed(series.accumulated_m.iter().copied().map(Some)));
        chart.panels.push(Panel::new(Axis::linear(TIME), self.error_axis(label), 240, marks));
        chart
    }

    fn path(&self) -> Chart {
        let mut chart = self.chart_with_truth("path", "path from above");
        let from_above = |pose: &Option<StoredPose>| pose.map(|[x, y, ..]| (x * 1e3, y * 1e3));
        let mut marks = self.of_poses(|poses| poses.iter().map(from_above).collect());
        for mark in &mut marks {
            if let Mark::Curve(_, look) = mark {
                look.shape = None;
            }
        }
        let ends = self.traces.iter().filter(|trace| !trace.wild).map(|trace| {
            let end = trace.series.poses.iter().rev().find_map(from_above);
            Mark::Markers(Vec::from_iter(end), trace.look)
        });
        marks.extend(ends);
        chart.remarks.push("Each engine's marker is where its path ends.".into());
        let start = Look { colour: INK, ..Look::nth(0).dashed(1) };
        if let Some(point) = self.body.poses.iter().find_map(from_above) {
            marks.push(Mark::Markers(vec![point], start));
            chart.key("start", Key::Marker(start));
        }
        let [x, y] = ["x (mm)", "y (mm)"].map(|label| Axis::linear(label).at_least(1.0));
        chart.panels.push(Panel { to_scale: true, ..Panel::new(x, y, 240, marks) });
        chart
    }

    fn rotation(&self) -> Chart {
        let mut chart = self.chart_with_truth("rotation", "rotation");
        let marks = self.of_poses(|poses| {
            let first = poses.iter().flatten().next();
            self.timed(poses.iter().map(|pose| Some(angle_between(first?, pose.as_ref()?))))
        });
        let angle = Axis::from_zero("angle from the start (°)").at_least(1.0);
        chart.panels.push(Panel::new(Axis::linear(TIME), angle, 240, marks));
        chart
    }
}

/// Whether two bodies' error curves are too alike to be seen apart.
fn coincide(a: &Series, b: &Series) -> bool {
    [(&a.error_mm, &b.error_mm), (&a.error_deg, &b.error_deg)].into_iter().all(|(a, b)| {
        let largest = a.iter().flatten().copied().fold(0.0, f64::max);
        a.iter()
            .zip(b)
            .filter_map(|(a, b)| a.zip(*b))
            .all(|(a, b)| (a - b).abs() <= COINCIDENT * largest)
    })
}

/// In degrees. Chords keep small angles exact, where an arc cosine would blow up the rounding.
fn angle_between(a: &StoredPose, b: &StoredPose) -> f64 {
    let chord = |sign: f64| (3..7).map(|k| (a[k] + sign * b[k]).powi(2)).sum::<f64>().sqrt();
    let (minus, plus) = (chord(-1.0), chord(1.0));
    4.0 * minus.min(plus).atan2(minus.max(plus)).to_degrees()
}
