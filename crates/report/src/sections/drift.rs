//! How far the engines drift from each other in a probe.

use itertools::Itertools;
use realgap_results::{Drift, PARTED, Parting, ScenarioResult};

use crate::document::{Line, Section};
use crate::numbers::{fixed, mm};

/// The drifts from the first engine, which is MuJoCo if that ran.
pub fn from_first(scenario: &ScenarioResult) -> impl Iterator<Item = &Drift> + Clone {
    scenario.drifts.iter().filter(|own| own.engines[0] == scenario.drifts[0].engines[0])
}

fn line(drift: &Drift) -> Line {
    let parting = |line: Line, what: &str, own: &Option<Parting>| {
        line.text(what, own.as_ref().map_or("none", |own| &own.name)).number(
            "at",
            "s",
            own.as_ref().map(|own| fixed(own.time, 2)),
        )
    };
    let line = Line::default()
        .text("from", &drift.engines[0])
        .text("engine", &drift.engines[1])
        .number("largest", "mm", mm(drift.largest_mm))
        .text("of body", &drift.furthest_body);
    parting(parting(line, "first body", &drift.first_body), "first joint", &drift.first_joint)
}

pub fn tables(scenario: &ScenarioResult, section: &mut Section) {
    if scenario.drifts.is_empty() {
        return;
    }
    section.table(
        "How far the engines drift apart, and what parts first",
        from_first(scenario).map(line),
    );
    section.details("Each two engines", scenario.drifts.iter().map(line));
    section.note(format!("A body has parted at {PARTED} mm, and a joint at {PARTED} mrad or mm. drift.csv has each two engines."));
}

pub fn findings(scenario: &ScenarioResult, answer: &mut Section) {
    let Some(first) = scenario.drifts.first().map(|own| &own.engines[0]) else { return };
    let (parted, together): (Vec<_>, Vec<_>) =
        from_first(scenario).partition(|own| own.first_body.is_some());
    let near = together.iter().map(|own| &own.engines[1]).join(", ");
    let far = parted
        .iter()
        .map(|own| format!("{} by {} mm", own.engines[1], mm(own.largest_mm)))
        .join(", ");
    let earliest = |of: fn(&Drift) -> Option<&Parting>, what: &str| {
        let (own, engine) = parted
            .iter()
            .filter_map(|own| Some((of(own)?, &own.engines[1])))
            .min_by(|a, b| a.0.time.total_cmp(&b.0.time))?;
        Some(format!(
            "The first {what} to part is `{}`, at {} s in {engine}.",
            own.name,
            fixed(own.time, 2)
        ))
    };
    let sentences = [
        (!near.is_empty()).then(|| format!("Within {PARTED} mm of {first}: {near}.")),
        (!far.is_empty()).then(|| format!("Drifting from {first}: {far}.")),
        earliest(|own| own.first_joint.as_ref(), "joint"),
        earliest(|own| own.first_body.as_ref(), "body"),
    ];
    answer.finding(
        &format!("Sim-to-sim, on {}", scenario.name),
        sentences.into_iter().flatten().join(" "),
    );
}
