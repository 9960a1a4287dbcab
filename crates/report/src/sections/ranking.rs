//! The ranked table of one scenario.

use itertools::Itertools;
use realgap_results::{BodyReference, ReferenceKind, Row, ScenarioResult};

use super::wording::*;
use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{cost_ms, counted, fixed, significant, span};

pub fn section(index: usize, scenario: &ScenarioResult) -> Section {
    let mut section = introduction(index, scenario);
    let lines = scenario.rows.iter().enumerate().flat_map(|(place, row)| {
        let bodies = if row.scores.is_empty() { 1 } else { scenario.bodies.len() };
        (0..bodies).map(move |body| line(scenario, place, row, body))
    });
    section.table("", lines);
    let ties = scenario.rows.iter().skip(1).filter(|row| row.ties_with_best()).collect_vec();
    if !ties.is_empty() {
        let (best, ties) = (row_label(&scenario.rows[0]), listed(ties.into_iter().map(row_label)));
        section.note(format!("The recordings cannot tell {best} from {ties}."));
    }
    if scenario.rows.iter().any(|row| row.fitted_on_reference) {
        section.note(
            "* Fitted to some of the runs that it is scored against here; `--runs held-out` \
             scores it on the others alone.",
        );
    }
    for note in scenario.rows.iter().filter_map(|row| row.note.as_ref()).unique() {
        let rows = scenario.rows.iter().filter(|row| row.note.as_ref() == Some(note));
        section.note(format!("{}: {note}", listed(rows.map(row_label))));
    }
    small_print(scenario, &mut section);
    section
}

/// A scenario's section, up to its first table.
pub fn introduction(index: usize, scenario: &ScenarioResult) -> Section {
    let mut section = Section::new(Topic::Scenario(index), &scenario.name);
    section.text(&scenario.description);
    section.text(reference_sentence(&scenario.reference));
    section
}

/// Each body's samples and noise floor, and the scenario's own notes.
pub fn small_print(scenario: &ScenarioResult, section: &mut Section) {
    for (index, body) in scenario.bodies.iter().enumerate() {
        let used = scenario.best().and_then(|row| row.scores.get(index));
        let used = used.map(|score| format!("{} used", counted(score.samples, "sample")));
        let facts = [used, left_out(body), floor(body)].into_iter().flatten().join("; ");
        if !facts.is_empty() {
            section.note(format!("Body {}: {facts}.", body.name));
        }
    }
    if scenario.bodies.len() > 1 && scenario.best().is_some() {
        section.note("Rows are ranked by mean position error, averaged over the bodies.");
    }
    if scenario.reference.trials {
        section.note("Each figure is the mean over trials.");
    }
    scenario.notes.iter().for_each(|note| section.note(note));
}

fn left_out(body: &BodyReference) -> Option<String> {
    let reasons = body.left_out.iter().filter(|(_, count)| **count > 0);
    let reasons = reasons.map(|(reason, count)| format!("{count} ({reason})")).join(", ");
    (!reasons.is_empty()).then(|| format!("recorded samples left out: {reasons}"))
}

fn floor(body: &BodyReference) -> Option<String> {
    let angle = body.floor_deg.map_or(String::new(), |floor| format!(" and {}°", fixed(floor, 2)));
    Some(format!("noise floor {} mm{angle}", fixed(body.floor_mm?, 2)))
}

/// One body of one row. What belongs to the whole row is on its first line only.
fn line(scenario: &ScenarioResult, place: usize, row: &Row, body: usize) -> Line {
    let (score, first) = (row.scores.get(body), body == 0);
    let tracked = score.and(scenario.bodies.get(body));
    let kind = scenario.reference.kind;
    let show = |value: f64, decimals: usize| match kind {
        ReferenceKind::ClosedForm => significant(value, 3),
        _ => fixed(value, decimals),
    };
    let sum = if kind == ReferenceKind::Checkpoints { "checkpoint" } else { "accum." };
    let sum_unit = if kind == ReferenceKind::Checkpoints { "sum, m" } else { "m" };
    let named = tracked.filter(|_| scenario.bodies.len() > 1);
    let all_nominal = scenario.rows.iter().all(|row| row.params == NOMINAL);
    let share = tracked.zip(score).and_then(|(body, score)| percent_of_width(body, score));
    let audit = row.audit.filter(|_| first);
    let small = |value: f64| significant(value, 2);
    let outcome = match score {
        None => failure(row),
        Some(_) if !first || row.behind_best_mm.is_none() => String::new(),
        Some(_) if place == 0 => "best".into(),
        Some(_) => if row.ties_with_best() { "tie" } else { "" }.into(),
    };
    Line::default()
        .calibrated(is_calibrated(row))
        .number("#", "", score.filter(|_| first).map(|_| (place + 1).to_string()))
        .text("engine", if first { &row.engine } else { "" })
        .text("params", if first && !all_nominal { params_label(row) } else { String::new() })
        .text("body", named.map_or("", |body| &body.name))
        .number("mean", "mm", score.map(|s| show(s.mean_mm, 1)))
        .number(
            "95% interval",
            "mm",
            score.and_then(|s| s.interval_mm).map(|i| span(i, |end| show(end, 1))),
        )
        .number("mean", "% width", share.map(|share| show(share, 1)))
        .number(sum, sum_unit, score.map(|s| show(s.accumulated_m, 3)))
        .number("final", "mm", score.map(|s| show(s.final_mm, 1)))
        .number("mean", "deg", score.and_then(|s| s.mean_deg).map(|angle| show(angle, 2)))
        .number("cost", "ms/s", row.cost.filter(|_| first).map(cost_ms))
        .number("overlap", "mm", audit.and_then(|a| a.penetration_mm).map(small))
        .number("lift", "mm", audit.and_then(|a| a.lift_mm).map(small))
        .number("residual", "mm/s", audit.and_then(|a| a.residual_mm_per_s).map(small))
        .number("energy", "drift, J", audit.map(|a| small(a.energy_drift_j)))
        .text("", outcome)
}
