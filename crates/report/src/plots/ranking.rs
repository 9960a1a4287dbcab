//! Each row's mean error with its interval, beside the noise floor.

use realgap_results::ScenarioResult;

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::{GREY, Look, Palette};
use super::motion::FLOOR;
use crate::document::Topic;
use crate::sections::{failure, reference_name, row_label};

pub fn chart(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Option<Chart> {
    scenario.best()?;
    let (name, kind) = (&scenario.name, scenario.reference.kind);
    let mut chart = Chart::new(topic, &[name, "ranking"], format!("{name}: ranking"));
    let fitted = scenario.rows.iter().any(|row| row.fitted_on_reference);
    let star = if fitted { " * Fitted to some of the same runs." } else { "" };
    chart.remarks.push(format!("Reference: {}.{star}", reference_name(kind)));
    for (index, body) in scenario.bodies.iter().enumerate() {
        let mut marks = Vec::from_iter(body.floor_mm.map(|floor| Mark::Upright(floor, FLOOR)));
        if !marks.is_empty() {
            chart.key("noise floor", Key::Line(FLOOR));
        }
        for (place, row) in scenario.rows.iter().enumerate() {
            let (y, look) = (place as f64, palette.row(scenario, row));
            let Some(score) = row.scores.get(index) else {
                marks.push(Mark::Aside(y, failure(row)));
                continue;
            };
            if let Some(interval) = score.interval_mm {
                marks.push(Mark::Line(interval.map(|end| (end, y)).into(), look.dashed(0)));
                chart.key("95% interval", Key::Line(Look::plain(GREY)));
            }
            marks.push(Mark::Markers(vec![(score.mean_mm, y)], look));
        }
        let errors = scenario.rows.iter().filter_map(|row| Some(row.scores.get(index)?.mean_mm));
        let axis = Axis::suiting(format!("{}: mean error (mm)", body.name), errors);
        chart.panels.push(Panel::list(axis, scenario.rows.iter().map(row_label).collect(), marks));
    }
    Some(chart)
}
