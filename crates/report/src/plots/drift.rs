//! How far each engine of a probe is from the first, over time.

use realgap_results::ScenarioResult;

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::Palette;
use crate::document::Topic;
use crate::sections::from_first;

/// Smaller distances are drawn as this, in mm.
const LEAST: f64 = 1e-3;

pub fn chart(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Option<Chart> {
    let title = format!("{}: drift from {}", scenario.name, scenario.drifts.first()?.engines[0]);
    let (mut chart, mut marks) = (Chart::new(topic, &[&scenario.name, "drift"], title), Vec::new());
    chart.remarks.push("The distance of the furthest body. Sim-to-sim, not real.".into());
    for drift in from_first(scenario) {
        let look = palette.engine(&drift.engines[1]);
        marks.push(Mark::Curve(
            drift.curve.iter().map(|&[time, mm]| Some((time, mm.max(LEAST)))).collect(),
            look,
        ));
        chart.key(&drift.engines[1], Key::Line(look));
    }
    chart.panels.push(Panel::new(Axis::linear("time (s)"), Axis::log("distance (mm)"), 260, marks));
    Some(chart)
}
