//! The tables of a scenario's joints.

use itertools::Itertools;
use realgap_results::{JointScore, Params, Row, ScenarioResult};

use super::wording::*;
use crate::document::{Line, Section};
use crate::names::listed;
use crate::numbers::{cost_ms, counted, hull, range, significant, span};

fn shown(value: f64) -> String {
    significant(value, 3)
}

/// The joints pooled for each group of tied rows, and then each joint.
pub fn tables(scenario: &ScenarioResult, groups: &[Vec<&Row>], section: &mut Section) {
    let has_several =
        scenario.joints.iter().filter_map(|own| own.joint.as_ref()).unique().count() > 1;
    section
        .table(if has_several { "The joints pooled" } else { "" }, pooled_lines(scenario, groups));
    if let Some(first) = scenario.joints.first().filter(|_| has_several) {
        let closest = groups
            .iter()
            .filter(|group| group[0].error().is_some())
            .unique_by(|group| &group[0].params);
        let title = format!("Each joint's {} error, in the closest engine", first.metric.name());
        section.table(&title, closest.flat_map(|group| joint_lines(scenario, group[0])));
    }
}

fn row_cells(scenario: &ScenarioResult, group: &[&Row], is_first: bool) -> Line {
    let all_nominal = scenario.rows.iter().all(|row| row.params == Params::Nominal);
    (Line::default().calibrated(is_calibrated(group[0])))
        .text("engine", if is_first { engines_of(group).join(", ") } else { String::new() })
        .text(
            "params",
            if is_first && !all_nominal { params_label(group[0]) } else { String::new() },
        )
}

/// A line for each group and quantity. If no body is tracked, it also has what belongs to whole rows.
pub fn pooled_lines(scenario: &ScenarioResult, groups: &[Vec<&Row>]) -> Vec<Line> {
    let mut lines = Vec::new();
    for group in groups {
        let (has_score, stands_alone) = (group[0].error().is_some(), scenario.bodies.is_empty());
        let pooled = scenario.joints.iter().enumerate().filter(|(_, own)| own.joint.is_none());
        for (index, channel) in
            pooled.take(if has_score { usize::MAX } else { stands_alone.into() })
        {
            let scores = group.iter().filter_map(|row| row.joint_scores.get(index)).collect_vec();
            let of_scores =
                |figure: fn(&JointScore) -> f64| range(scores.iter().map(|own| figure(own)), shown);
            let of_rows = |figure: fn(&Row) -> Option<f64>, show: fn(f64) -> String| {
                range(
                    group
                        .iter()
                        .filter(|_| index == 0 && stands_alone)
                        .filter_map(|row| figure(row)),
                    show,
                )
            };
            let unconverged = |row: &Row| Some(row.unconverged.filter(|own| *own > 0.0)? * 100.0);
            let interval =
                hull(scores.iter().filter_map(|own| own.interval)).map(|own| span(own, shown));
            let label = if has_score {
                format!("{}, {}", channel.quantity.name(), channel.unit)
            } else {
                String::new()
            };
            let line = (row_cells(scenario, group, index == 0).text("error of", label))
                .number("RMS", "", of_scores(|own| own.rms))
                .number("mean", "", of_scores(|own| own.mean))
                .number("95% interval", &format!("of the {}", channel.metric.name()), interval)
                .number("largest", "", of_scores(|own| own.max))
                .number("noise floor", "", channel.floor.filter(|_| has_score).map(shown))
                .number("cost", "ms/s", of_rows(|row| row.cost, cost_ms))
                .number(
                    "unconverged",
                    "% of steps",
                    of_rows(unconverged, |own| significant(own, 2)),
                );
            lines.push(line.text("", failure(group[0])));
        }
    }
    lines
}

/// A line for each joint of one row, with a column for each quantity.
fn joint_lines(scenario: &ScenarioResult, row: &Row) -> Vec<Line> {
    let names = scenario.joints.iter().filter_map(|own| own.joint.as_ref()).unique().enumerate();
    let line = |(place, name): (usize, &String)| {
        let line = row_cells(scenario, &[row], place == 0).text("joint", name);
        scenario.joints.iter().filter(|own| own.joint.is_none()).fold(line, |line, pooled| {
            let mut scores = scenario.joints.iter().zip(&row.joint_scores);
            let own = scores.find(|(own, _)| {
                own.quantity == pooled.quantity && own.joint.as_ref() == Some(name)
            });
            line.number(
                pooled.quantity.name(),
                &pooled.unit,
                own.map(|(_, score)| shown(score.error())),
            )
        })
    };
    names.map(line).collect()
}

/// How many samples were compared, and how many were empty.
pub fn small_print(scenario: &ScenarioResult, section: &mut Section) {
    let Some((first, score)) =
        scenario.joints.first().zip(scenario.best().and_then(|row| row.joint_scores.first()))
    else {
        return;
    };
    let (quantity, samples) = (first.quantity.name(), counted(score.samples, "sample"));
    let ranked = if scenario.bodies.is_empty() {
        format!(" Rows are ranked by its {} error.", first.metric.name())
    } else {
        String::new()
    };
    section.note(format!("Joint {quantity}: {samples} used.{ranked}"));
    let lacking = scenario.joints.iter().filter(|own| own.dropouts > 0);
    let lacking = listed(
        lacking.map(|own| format!("{} of {} {}", own.dropouts, own.name(), own.quantity.name())),
    );
    if !lacking.is_empty() {
        section.note(format!("Recorded samples that were empty: {lacking}."));
    }
}
