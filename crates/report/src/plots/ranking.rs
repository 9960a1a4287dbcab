//! Each row's mean error with its interval, beside the noise floor.

use realgap_results::{Row, ScenarioResult};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::figures::figures;
use super::look::{GREY, Look, Palette};
use super::motion::FLOOR;
use crate::document::Topic;
use crate::numbers::hull;
use crate::sections::{failure, folded_rows, group_label, params_label, reference_name};

pub fn chart(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Option<Chart> {
    scenario.best()?;
    let (name, kind) = (&scenario.name, scenario.reference.kind);
    let mut chart = Chart::new(topic, &[name, "ranking"], format!("{name}: ranking"));
    let fitted = scenario.rows.iter().any(|row| row.fitted_on_reference);
    let star = if fitted { " * Fitted to some of the same runs." } else { "" };
    chart.remarks.push(format!("Reference: {}.{star}", reference_name(kind)));
    let groups = folded_rows(scenario);
    let name = |group: &Vec<&Row>| match group.len() {
        1 => group_label(group),
        count => format!("{count} tied, {}", params_label(group[0])),
    };
    for group in groups.iter().filter(|group| group.len() > 1) {
        chart.remarks.push(format!("Tied: {}.", group_label(group)));
        group
            .iter()
            .for_each(|row| chart.key(&row.engine, Key::Marker(palette.engine(&row.engine))));
    }
    for figure in figures(scenario) {
        let mut marks = Vec::from_iter(figure.floor.map(|floor| Mark::Upright(floor, FLOOR)));
        if !marks.is_empty() {
            chart.key("noise floor", Key::Line(FLOOR));
        }
        for (place, group) in groups.iter().enumerate() {
            let (y, look) = (place as f64, palette.row(scenario, group[0]).dashed(0));
            let scores = group
                .iter()
                .filter_map(|row| Some((row, figure.of(&row.scores, &row.joint_scores)?)));
            if let Some(interval) = hull(scores.clone().filter_map(|own| own.1.1)) {
                let look = if group.len() > 1 { Look::plain(GREY) } else { look };
                marks.push(Mark::Line(interval.map(|end| (end, y)).into(), look));
                chart.key("95% interval", Key::Line(Look::plain(GREY)));
            }
            marks.extend(group[0].error().is_none().then(|| Mark::Aside(y, failure(group[0]))));
            marks.extend(
                scores
                    .map(|(row, own)| Mark::Markers(vec![(own.0, y)], palette.row(scenario, row))),
            );
        }
        let errors = scenario
            .rows
            .iter()
            .filter_map(|row| Some(figure.of(&row.scores, &row.joint_scores)?.0));
        let axis = Axis::suiting(&figure.label, errors);
        chart.panels.push(Panel::list(axis, groups.iter().map(name).collect(), marks));
    }
    Some(chart)
}
