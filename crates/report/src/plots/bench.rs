//! Speed with its error beside it, and speed against the size of the job.

use itertools::Itertools;
use realgap_results::{Bench, Mode, Speed};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::Palette;
use crate::document::Topic;
use crate::numbers::mm;

const SPEED: &str = "thousand steps a second";

pub fn charts(bench: &Bench, palette: &Palette) -> Vec<Chart> {
    let scenarios = bench.speeds.iter().map(|speed| &speed.scenario).unique();
    let axes = bench.scaling.iter().map(|curve| &curve.axis).unique();
    let speeds = scenarios.map(|scenario| speeds(bench, scenario, palette));
    speeds.chain(axes.map(|axis| scaling(bench, axis, palette))).collect()
}

fn speeds(bench: &Bench, scenario: &str, palette: &Palette) -> Chart {
    let title = format!("{scenario}: speed on one thread");
    let mut chart = Chart::new(Topic::Bench, &[scenario, "speed"], title);
    chart.remarks.push("Beside each engine is its mean error.".into());
    let speeds = bench.speeds.iter().filter(|speed| speed.scenario == scenario);
    let speeds = speeds.sorted_by(|a, b| b.steps_per_s.total_cmp(&a.steps_per_s)).collect_vec();
    let bar = |(place, speed): (usize, &&Speed)| {
        let corners = [(0.0, place as f64 - 0.35), (speed.steps_per_s / 1e3, place as f64 + 0.35)];
        Mark::Patch(corners, palette.engine(&speed.engine).colour)
    };
    let name = |speed: &&Speed| {
        let mode = if speed.mode == Mode::Batch { " batch" } else { "" };
        let error = speed.mean_mm.map_or(String::new(), |error| format!(", {} mm", mm(error)));
        format!("{}{mode}{error}", speed.engine)
    };
    let (names, bars) = (speeds.iter().map(name), speeds.iter().enumerate().map(bar));
    let axis = Axis::from_zero(SPEED);
    chart.panels.push(Panel::list(axis, names.collect(), bars.collect()));
    chart
}

fn scaling(bench: &Bench, axis: &str, palette: &Palette) -> Chart {
    let words = axis.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).join("-");
    let mut chart = Chart::new(Topic::Bench, &["scaling", &words], format!("Speed against {axis}"));
    let mut marks = Vec::new();
    for curve in bench.scaling.iter().filter(|curve| curve.axis == axis) {
        let look = palette.engine(&curve.engine);
        let points = curve.points.iter().map(|(size, speed)| (*size, speed / 1e3)).collect_vec();
        marks.extend([Mark::Line(points.clone(), look), Mark::Markers(points, look)]);
        chart.key(&curve.engine, Key::Line(look));
    }
    let speeds = marks.iter().flat_map(Mark::extent).map(|point| point.1);
    let speed = Axis::suiting(SPEED, speeds);
    chart.panels.push(Panel::new(Axis::log(axis), speed, 240, marks));
    chart
}
