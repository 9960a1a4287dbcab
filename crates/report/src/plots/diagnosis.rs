//! Each gap as a bar, stacked by cause.

use itertools::Itertools;
use plotters::style::RGBColor;
use realgap_results::Results;

use super::axis::Axis;
use super::chart::{Chart, Key, Mark, Panel};
use super::look::{COLOURS, GREY, Look};
use crate::document::Topic;
use crate::names::listed;
use crate::sections::{cause_name, leading_diagnoses};

const UNEXPLAINED: RGBColor = RGBColor(0xcf, 0xd3, 0xd8);

pub fn chart(results: &Results) -> Option<Chart> {
    let all = leading_diagnoses(results);
    let mut chart = Chart::new(Topic::Diagnosis, &["diagnosis"], "Where the gap comes from");
    for unit in all.iter().map(|own| &own.unit).unique() {
        let diagnoses = all.iter().filter(|own| own.unit == *unit).collect_vec();
        let mut marks = Vec::new();
        for (place, diagnosis) in diagnoses.iter().enumerate() {
            let causes = diagnosis.shares.iter();
            let causes =
                causes.map(|&(cause, share)| (cause_name(cause), COLOURS[cause as usize], share));
            let noise = ("robot's own noise", GREY, diagnosis.noise.unwrap_or(0.0));
            let rest = ("unexplained", UNEXPLAINED, diagnosis.unexplained);
            let (y, mut left, mut right) = (place as f64, 0.0, 0.0);
            for (name, colour, share) in causes.chain([noise, rest]).filter(|part| part.2 != 0.0) {
                let end = if share < 0.0 { &mut left } else { &mut right };
                marks.push(Mark::Patch([(*end, y - 0.35), (*end + share, y + 0.35)], colour));
                *end += share;
                chart.key(name, Key::Patch(colour));
            }
        }
        marks.push(Mark::Upright(0.0, Look::plain(GREY)));
        let names = diagnoses.iter().map(|d| format!("{}, {}", d.scenario, d.body)).collect();
        let panel = Panel::list(
            Axis::from_zero(format!("error before calibration ({unit})")),
            names,
            marks,
        );
        chart.panels.push(Panel { height: panel.height * 3 / 2, ..panel });
    }
    chart.legend.sort_by_key(|(_, key)| matches!(key, Key::Patch(GREY | UNEXPLAINED)));
    let engines = listed(all.iter().map(|d| &d.engine).unique());
    chart.remarks.push(format!("For {engines}. A share left of zero makes the gap larger."));
    (!all.is_empty()).then_some(chart)
}
