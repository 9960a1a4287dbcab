//! Each joint's command, measurement and simulation over time.

use itertools::Itertools;
use plotters::style::RGBColor;
use realgap_results::{JointReference, ScenarioResult};

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::{INK, Look, Palette};
use crate::document::Topic;
use crate::sections::{group_label, truth_name};

const MEASURED: Look = Look::plain(INK);
const COMMANDED: Look = Look::plain(RGBColor(0xb0, 0xb5, 0xbc));
/// A simulated curve runs off the axes if its largest error is this many times the measured range.
const WILD: f64 = 5.0;

/// A chart for each joint, with a panel for each quantity. Tied engines share the curve of the closest.
pub fn charts(topic: Topic, scenario: &ScenarioResult, palette: &Palette) -> Vec<Chart> {
    let groups = scenario.tie_groups();
    let timed = |values: &[Option<f64>]| {
        scenario
            .joint_times
            .iter()
            .zip(values)
            .map(|(time, value)| Some((*time, (*value)?)))
            .collect()
    };
    let of_joint = |name: &String| {
        let title = format!("{}, {name}: command, measurement and simulation", scenario.name);
        let mut chart = Chart::new(topic, &[&scenario.name, name, "joint"], title);
        if let (Some(first), true) = (scenario.episodes.first(), scenario.reference.trials) {
            chart.remarks.push(format!("Episode {first}, one of {}.", scenario.episodes.len()));
        }
        let is_own = |(_, own): &(usize, &JointReference)| own.joint.as_ref() == Some(name);
        for (place, (index, channel)) in
            scenario.joints.iter().enumerate().filter(is_own).with_position()
        {
            let mut marks = vec![
                Mark::Curve(timed(&channel.commanded), COMMANDED),
                Mark::Curve(timed(&channel.measured), MEASURED),
            ];
            if !channel.commanded.is_empty() {
                chart.key("command", Key::Line(COMMANDED));
            }
            chart.key(truth_name(&scenario.reference), Key::Line(MEASURED));
            let (low, high) =
                channel.measured.iter().flatten().minmax().into_option().unwrap_or((&0.0, &0.0));
            for group in groups.iter().rev() {
                let (Some(values), look) =
                    (group[0].joint_series.get(index), palette.row(scenario, group[0]))
                else {
                    continue;
                };
                let is_wild = groups[0][0].joint_scores[index].max.max(high - low) * WILD
                    < group[0].joint_scores[index].max;
                marks.push(if is_wild { Mark::Stray } else { Mark::Curve }(timed(values), look));
                chart.key(&group_label(group), Key::Line(look));
            }
            let is_last = matches!(place, itertools::Position::Last | itertools::Position::Only);
            let value = Axis::linear(format!("{} ({})", channel.quantity.name(), channel.unit))
                .at_least(1e-3);
            chart.panels.push(Panel::new(
                Axis::linear(if is_last { "time (s)" } else { "" }),
                value,
                160,
                marks,
            ));
        }
        chart
    };
    scenario.joints.iter().filter_map(|own| own.joint.as_ref()).unique().map(of_joint).collect()
}
