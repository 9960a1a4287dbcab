//! The error of each episode, and how the error grows within a window.

use itertools::Itertools;
use realgap_results::{Row, ScenarioResult};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::figures::{ErrorFigure, figures};
use super::look::Palette;
use crate::document::Topic;
use crate::sections::group_label;

/// With more episodes than this, they have no names, and are sorted by their error.
const MAX_NAMED_EPISODES: usize = 24;

pub fn episodes(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Option<Chart> {
    let (name, count) = (&scenario.name, scenario.episodes.len());
    let diverged = scenario.rows.iter().filter(|row| row.error().is_none()).map(|row| vec![row]);
    let groups = scenario
        .tie_groups()
        .into_iter()
        .chain(diverged)
        .filter(|own| own[0].episodes.len() == count)
        .collect_vec();
    let mut chart =
        Chart::new(topic, &[name, "episodes"], format!("{name}: the error of each episode"));
    let by_name = (0..count)
        .sorted_by(|&a, &b| natord::compare(&scenario.episodes[a], &scenario.episodes[b]))
        .collect_vec();
    let error = |figure: &ErrorFigure, row: &Row, episode: usize| {
        Some(figure.of(&row.episodes[episode].scores, &row.episodes[episode].joint_scores)?.0)
    };
    for figure in figures(scenario) {
        let mut marks = Vec::new();
        for group in groups.iter().rev() {
            let (look, errors) = (
                palette.row(scenario, group[0]),
                by_name.iter().map(|&k| error(&figure, group[0], k)),
            );
            if count <= MAX_NAMED_EPISODES {
                let points =
                    errors.enumerate().filter_map(|(place, own)| Some((own?, place as f64)));
                marks.push(Mark::Markers(points.collect(), look));
                chart.key(&group_label(group), Key::Marker(look));
            } else {
                let sorted = errors.flatten().sorted_by(f64::total_cmp).enumerate();
                marks.push(Mark::Curve(
                    sorted.map(|(place, own)| Some((place as f64 + 1.0, own))).collect(),
                    look,
                ));
                chart.key(&group_label(group), Key::Line(look));
            }
        }
        let axis = Axis::from_zero(&figure.label);
        chart.panels.push(match count {
            ..=MAX_NAMED_EPISODES => Panel::list(
                axis,
                by_name.iter().map(|&k| scenario.episodes[k].clone()).collect(),
                marks,
            ),
            _ => Panel::new(
                Axis::linear("episodes, from the smallest error to the largest"),
                axis,
                220,
                marks,
            ),
        });
    }
    chart
        .remarks
        .push("Tied engines are shown by the closest of them. episodes.csv has each.".into());
    (count > 0 && !groups.is_empty()).then_some(chart)
}

pub fn horizon(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Option<Chart> {
    let name = &scenario.name;
    let mut chart = Chart::new(topic, &[name, "horizon"], format!("{name}: error against horizon"));
    let groups = scenario.tie_groups();
    groups.first()?[0].horizon.as_ref()?;
    for (index, figure) in figures(scenario).into_iter().enumerate() {
        let mut marks = Vec::new();
        for (group, horizon) in
            groups.iter().rev().filter_map(|group| Some((group, group[0].horizon.as_ref()?)))
        {
            let points = horizon
                .times
                .iter()
                .zip(horizon.errors.get(index)?)
                .map(|(time, own)| Some((*time, (*own)?)));
            let look = palette.row(scenario, group[0]);
            marks.push(Mark::Curve(points.collect(), look));
            chart.key(&group_label(group), Key::Line(look));
        }
        chart.panels.push(Panel::new(
            Axis::from_zero("time since the restart (s)"),
            Axis::from_zero(figure.label),
            220,
            marks,
        ));
    }
    chart.remarks.push("Over all windows of all episodes.".into());
    Some(chart)
}
