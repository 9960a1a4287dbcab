//! The ranked table of one scenario.

use itertools::Itertools;
use realgap_results::{BodyReference, Params, PoseScore, ReferenceKind, Row, ScenarioResult};

use super::joints;
use super::wording::*;
use crate::document::{Line, Section, Topic};

use crate::numbers::{cost_ms, counted, fixed, hull, mm, range, significant, span};

pub fn section(index: usize, scenario: &ScenarioResult) -> Section {
    let mut section = introduction(index, scenario);
    let groups = folded_rows(scenario);
    let ties = groups.iter().filter(|group| group.len() > 1).collect_vec();
    for group in &ties {
        section.text(format!("Cannot be told apart: {}.", group_label(group)));
    }
    section.table("", lines(scenario, &groups));
    super::drift::tables(scenario, &mut section);
    joints::tables(scenario, &groups, &mut section);
    if !ties.is_empty() {
        section.note("Tied engines share a row, which gives the range of their figures. summary.csv has each.");
        let singles = scenario.rows.iter().map(|row| vec![row]).collect_vec();
        section.details("Each engine on its own", lines(scenario, &singles));
        section.details(
            "The joints pooled, for each engine on its own",
            joints::pooled_lines(scenario, &singles),
        );
    }
    if scenario.rows.iter().any(|row| row.fitted_on_reference) {
        section
            .note("* Fitted to runs that it is scored against here, so its error is optimistic.");
    }
    for note in scenario.rows.iter().filter_map(|row| row.note.as_ref()).unique() {
        let rows = scenario.rows.iter().filter(|row| row.note.as_ref() == Some(note));
        section.note(format!("{}: {note}", listed_by_params(&rows.collect_vec())));
    }
    small_print(scenario, &mut section);
    section
}

/// A sentence on each body that moves in the reference, and hardly at all in some of these rows.
pub fn misses(scenario: &ScenarioResult, rows: &[&Row]) -> Vec<String> {
    let of_body = |(index, body): (usize, &BodyReference)| {
        let travel = |row: &Row| row.scores.get(index)?.missed_mm;
        let missing = rows.iter().copied().filter(|row| travel(row).is_some()).collect_vec();
        let [real, _] = travel(missing.first()?)?;
        let most = missing.iter().filter_map(|row| Some(travel(row)?[1])).fold(0.0, f64::max);
        Some(format!(
            "in {}, `{}` really moves {} mm, but is missed by {}, where it moves at most {:.1} mm.",
            scenario.name,
            body.name,
            mm(real),
            listed_by_params(&missing),
            most
        ))
    };
    scenario.bodies.iter().enumerate().filter_map(of_body).collect()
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
    joints::small_print(scenario, section);
    if scenario.bodies.len() + usize::from(!scenario.joints.is_empty()) > 1
        && !scenario.bodies.is_empty()
        && scenario.best().is_some()
    {
        section.note("Rows are ranked by mean position error, averaged over the bodies.");
    }
    if scenario.reference.kind == ReferenceKind::Recordings
        && scenario.reference.runs == 1
        && scenario.rows.len() > 1
    {
        section.note("One run does not show run-to-run noise, so no lead is tested against it.");
    }
    if scenario.reference.trials && scenario.reference.runs > 1 {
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

fn lines(scenario: &ScenarioResult, groups: &[Vec<&Row>]) -> Vec<Line> {
    let of_group = |group: &Vec<&Row>| {
        let bodies = if group[0].scores.is_empty() { 1 } else { scenario.bodies.len() };
        (0..bodies).map(|body| line(scenario, group, body)).collect_vec()
    };
    groups.iter().filter(|_| !scenario.bodies.is_empty()).flat_map(of_group).collect()
}

/// One body of some tied rows. What belongs to whole rows is on their first line only.
fn line(scenario: &ScenarioResult, group: &[&Row], body: usize) -> Line {
    let (row, first, kind) = (group[0], body == 0, scenario.reference.kind);
    let scores = group.iter().filter_map(|row| row.scores.get(body)).collect_vec();
    let tracked = scenario.bodies.get(body).filter(|_| !scores.is_empty());
    let show = |value: f64, decimals: usize| match kind {
        ReferenceKind::ClosedForm => significant(value, 3),
        _ => fixed(value, decimals),
    };
    let of_scores = |figure: &dyn Fn(&PoseScore) -> Option<f64>, decimals| {
        range(scores.iter().filter_map(|score| figure(score)), |value| show(value, decimals))
    };
    let of_rows = |figure: fn(&Row) -> Option<f64>, show: fn(f64) -> String| {
        range(group.iter().filter(|_| first).filter_map(|row| figure(row)), show)
    };
    let small = |value: f64| significant(value, 2);
    let (sum, sum_unit) =
        if kind == ReferenceKind::Checkpoints { ("checkpoint", "sum, m") } else { ("accum.", "m") };
    let all_nominal = scenario.rows.iter().all(|row| row.params == Params::Nominal);
    let interval = hull(scores.iter().filter_map(|score| score.interval_mm));
    let stalled = group.iter().any(|row| row.unconverged > Some(0.0));
    let outcome = match scores.iter().filter(|score| score.missed_mm.is_some()).count() {
        0 => failure(row),
        some if some < group.len() => format!("missed by {some}"),
        _ => "missed".into(),
    };
    Line::default()
        .calibrated(is_calibrated(row))
        .text("engine", if first { engines_of(group).join(", ") } else { String::new() })
        .text("params", if first && !all_nominal { params_label(row) } else { String::new() })
        .text("body", tracked.filter(|_| scenario.bodies.len() > 1).map_or("", |body| &body.name))
        .number("mean", "mm", of_scores(&|s| Some(s.mean_mm), 1))
        .number("95% interval", "mm", interval.map(|own| span(own, |end| show(end, 1))))
        .number("mean", "% width", of_scores(&|s| percent_of_width(tracked?, s), 1))
        .number(sum, sum_unit, of_scores(&|s| Some(s.accumulated_m), 3))
        .number("final", "mm", of_scores(&|s| Some(s.final_mm), 1))
        .number("mean", "deg", of_scores(&|s| s.mean_deg, 2))
        .number("cost", "ms/s", of_rows(|row| row.cost, cost_ms))
        .number(
            "unconverged",
            "% of steps",
            of_rows(|row| Some(row.unconverged? * 100.0), small).filter(|_| stalled),
        )
        .number("overlap", "mm", of_rows(|row| row.audit?.penetration_mm, small))
        .number("lift", "mm", of_rows(|row| row.audit?.lift_mm, small))
        .number("residual", "mm/s", of_rows(|row| row.audit?.residual_mm_per_s, small))
        .number("energy", "drift, J", of_rows(|row| Some(row.audit?.energy_drift_j), small))
        .text("", outcome)
}
