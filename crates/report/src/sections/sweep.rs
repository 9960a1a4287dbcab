//! The few cells of a sweep that are worth printing.

use itertools::Itertools;
use realgap_results::{Results, Row, ScenarioResult, Status, Sweep};

use super::ranking::{introduction, small_print};
use super::wording::*;
use crate::document::{Line, Section};
use crate::numbers::{cost_ms, counted, mean, mm, setting, significant, span};

const TOP: usize = 10;
const MOST_OF_FRONT: usize = 20;
const MOST_REASONS: usize = 5;
/// With more varied parameters than this, they share one column.
const MOST_COLUMNS: usize = 3;

pub fn section(index: usize, scenario: &ScenarioResult, sweep: &Sweep) -> Section {
    let mut section = introduction(index, scenario);
    let with = |status| scenario.rows.iter().filter(move |row| row.status == status);
    section.text(format!(
        "{}: {} diverged, {} unsupported.",
        counted(scenario.rows.len(), "cell"),
        with(Status::Diverged).count(),
        with(Status::Unsupported).count()
    ));
    let scored = scenario.rows.iter().filter_map(|row| Some((row.error_mm()?, row)));
    let top = scored.k_smallest_by(TOP, |a, b| a.0.total_cmp(&b.0).then(a.1.cell.cmp(&b.1.cell)));
    section.table("The closest cells", top.map(|(_, row)| line(scenario, row, sweep)));
    let front = scenario.pareto_front();
    let every = front.len().div_ceil(MOST_OF_FRONT);
    let shown = front.iter().enumerate().filter(|(k, _)| k % every == 0 || k + 1 == front.len());
    let title = "The Pareto front: no other cell is both cheaper and closer";
    section.table(title, shown.map(|(_, row)| line(scenario, row, sweep)));
    if every > 1 {
        section.note(format!("The front has {} cells; sweep.csv marks them all.", front.len()));
    }
    if let Some(first) = with(Status::Diverged).next() {
        section.note(format!("For example, {} {}.", cell_label(first, sweep), failure(first)));
    }
    let reasons =
        with(Status::Unsupported).filter_map(|row| Some((&row.engine, row.note.as_ref()?)));
    for (engine, reason) in reasons.unique().take(MOST_REASONS) {
        section.note(format!("Unsupported in {engine}: {reason}"));
    }
    small_print(scenario, &mut section);
    section
}

/// Names each scenario's best cell and the cheapest like it, and counts the missing cells.
pub fn findings(results: &Results, sweep: &Sweep, answer: &mut Section) {
    let finished: usize = results.scenarios.iter().map(|scenario| scenario.rows.len()).sum();
    if finished < sweep.cells {
        let (missing, cells) = (sweep.cells - finished, sweep.cells);
        let advice = "Run the other shards, and merge them with `realgap report DIR…`";
        answer.finding("Incomplete", format!("{missing} of {cells} cells are missing. {advice}."));
    }
    let describe = |row: &Row| {
        let error = row.error_mm().map_or(String::new(), |error| significant(error, 3));
        let cost = row.cost.map_or(String::new(), |cost| format!(" at {} ms/s", cost_ms(cost)));
        format!("{}, {error} mm{cost}", cell_label(row, sweep))
    };
    for scenario in &results.scenarios {
        let Some(best) = scenario.best() else {
            answer.finding(&scenario.name, "no cell has a score.");
            continue;
        };
        let floor = floor_mm(scenario)
            .map_or(String::new(), |floor| format!(", against a noise floor of {} mm", mm(floor)));
        let cheapest = scenario.cheapest_like_best().map_or(String::new(), |row| {
            let which =
                if std::ptr::eq(row, best) { "that same one".into() } else { describe(row) };
            format!(" The cheapest setting that cannot be told from the best is {which}.")
        });
        answer.finding(&scenario.name, format!("the best is {}{floor}.{cheapest}", describe(best)));
    }
    if !sweep.fixed.is_empty() {
        let fixed = sweep.fixed.iter().map(|(name, value)| format!("{name}={}", setting(value)));
        answer.note(format!("In every cell: {}.", crate::names::listed(fixed)));
    }
}

fn settings(row: &Row, sweep: &Sweep) -> String {
    let chosen = |name| Some(format!("{name}={}", setting(row.values.get(name)?)));
    sweep.varied.iter().filter_map(chosen).join(" ")
}

fn cell_label(row: &Row, sweep: &Sweep) -> String {
    format!("{} with {}", row.engine, settings(row, sweep))
}

fn line(scenario: &ScenarioResult, row: &Row, sweep: &Sweep) -> Line {
    let mut line = Line::default().text("engine", &row.engine);
    if sweep.varied.len() > MOST_COLUMNS {
        line = line.text("settings", settings(row, sweep));
    } else {
        for name in &sweep.varied {
            line = line.number(name, "", row.values.get(name).map(setting));
        }
    }
    let alone = scenario.bodies.iter().zip(&row.scores).exactly_one().ok();
    let share = alone.and_then(|(body, score)| percent_of_width(body, score));
    let angle = mean(row.scores.iter().map(|score| score.mean_deg));
    let digits = |value| significant(value, 3);
    line.number("mean", "mm", row.error_mm().map(digits))
        .number(
            "95% interval",
            "mm",
            alone.and_then(|(_, s)| s.interval_mm).map(|i| span(i, digits)),
        )
        .number("mean", "% width", share.map(digits))
        .number("mean", "deg", angle.map(digits))
        .number("cost", "ms/s", row.cost.map(cost_ms))
}
