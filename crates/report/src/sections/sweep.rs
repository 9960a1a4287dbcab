//! The few cells of a sweep that are worth printing.

use itertools::Itertools;
use realgap_results::{Results, Row, ScenarioResult, Status, Sweep};

use super::ranking::{introduction, misses, small_print};
use super::wording::*;
use crate::document::{Line, Section};
use crate::names::listed;
use crate::numbers::{amount, cost_ms, counted, hull, mean, range, setting, significant, span};

const TOP: usize = 10;
const MAX_FRONT_POINTS: usize = 20;
const MAX_REASONS: usize = 5;
/// With more varied parameters than this, they share one column.
const MAX_COLUMNS: usize = 3;

pub fn section(index: usize, scenario: &ScenarioResult, sweep: &Sweep) -> Section {
    let mut section = introduction(index, scenario);
    let with = |status| scenario.rows.iter().filter(move |row| row.status == status);
    section.text(format!("{}: {}.", counted(scenario.rows.len(), "cell"), unscored(scenario)));
    let groups = scenario.tie_groups();
    let top = groups.iter().take(TOP).map(|group| line(scenario, group, sweep));
    section.table("The closest cells; engines that share a row cannot be told apart", top);
    let front = scenario.pareto_front();
    let every = front.len().div_ceil(MAX_FRONT_POINTS);
    let shown = front.iter().enumerate().filter(|(k, _)| k % every == 0 || k + 1 == front.len());
    let title = "The Pareto front: no other cell is both cheaper and closer";
    section.table(title, shown.map(|(_, row)| line(scenario, &[row], sweep)));
    if every > 1 {
        section.note(format!("The front has {} cells; sweep.csv marks them all.", front.len()));
    }
    if let Some(first) = with(Status::Diverged).next() {
        section.note(format!("For example, {} {}.", cell_label(first, sweep), failure(first)));
    }
    let refused = with(Status::Unsupported).chain(with(Status::Failed));
    let reasons =
        refused.filter_map(|row| Some((&row.engine, status_name(row.status), row.note.as_ref()?)));
    for (engine, status, reason) in reasons.unique().take(MAX_REASONS) {
        section.note(format!("{engine}, {status}: {reason}"));
    }
    small_print(scenario, &mut section);
    section
}

/// How many cells have no score, by reason.
fn unscored(scenario: &ScenarioResult) -> String {
    let count = |status| scenario.rows.iter().filter(|row| row.status == status).count();
    let reasons = [Status::Diverged, Status::Unsupported, Status::Failed].into_iter();
    let reasons = reasons
        .filter(|&own| count(own) > 0)
        .map(|own| format!("{} {}", count(own), status_name(own)));
    Some(listed(reasons)).filter(|text| !text.is_empty()).unwrap_or("all have a score".into())
}

/// Names each scenario's best cell and the cheapest like it, and counts the missing cells.
pub fn findings(results: &Results, sweep: &Sweep, answer: &mut Section) {
    let finished: usize = results.scenarios.iter().map(|scenario| scenario.rows.len()).sum();
    if finished < sweep.cells {
        let (missing, cells) = (sweep.cells - finished, sweep.cells);
        let advice = "Run the other shards, and merge them with `realgap report DIR…`";
        answer.finding("Incomplete", format!("{missing} of {cells} cells are missing. {advice}."));
    }
    for scenario in &results.scenarios {
        let (metric, unit) = (scenario.measure().metric.name(), scenario.measure().unit);
        let describe = |row: &Row| {
            let error = row.error().map_or(String::new(), |error| significant(error, 3));
            let cost = row.cost.map_or(String::new(), |cost| format!(" at {} ms/s", cost_ms(cost)));
            format!("{}, {error} {unit}{cost}", cell_label(row, sweep))
        };
        let Some(best) = scenario.best() else {
            answer.finding(&scenario.name, "no cell has a score.");
            continue;
        };
        let floor = noise_floor(scenario).map_or(String::new(), |floor| {
            format!(", against a noise floor of {} {unit}", amount(floor, unit))
        });
        let tied = scenario.like_best();
        let mut text = match scenario.cheapest_like_best().filter(|_| tied.len() > 1) {
            Some(cheapest) => format!(
                "{} cells, of {}, cannot be told apart. Their {metric} error is {} {unit}{floor}. The cheapest of them is {}.",
                tied.len(),
                listed(engines_of(&tied)),
                range(tied.iter().filter_map(|row| row.error()), |error| significant(error, 3))
                    .unwrap_or_default(),
                describe(cheapest)
            ),
            None if scenario.reference.runs == 1 => {
                format!(
                    "on its single run, the closest is {}. That lead may be chance.",
                    describe(best)
                )
            }
            None => {
                format!("the best is {}{floor}. No cheaper setting is as close.", describe(best))
            }
        };
        if scenario.rows.iter().any(|row| row.status != Status::Ok) {
            text += &format!(" Left out: {}.", unscored(scenario));
        }
        answer.finding(&scenario.name, text);
        misses(scenario, &[best]).iter().for_each(|miss| answer.finding("Missed", miss));
    }
    if results.scenarios.iter().flat_map(|own| &own.rows).any(|row| row.fitted_on_reference) {
        answer.note("The fixed values were fitted to runs that they are scored against here.");
    }
    if !sweep.fixed.is_empty() {
        let fixed = sweep.fixed.iter().map(|(name, value)| format!("{name}={}", setting(value)));
        answer.note(format!("In every cell: {}.", listed(fixed)));
    }
}

fn settings(row: &Row, sweep: &Sweep) -> String {
    let chosen = |name| Some(format!("{name}={}", setting(row.values.get(name)?)));
    sweep.varied.iter().filter_map(chosen).join(" ")
}

fn cell_label(row: &Row, sweep: &Sweep) -> String {
    format!("{} with {}", row.engine, settings(row, sweep))
}

/// One cell, or the same cell in several tied engines.
fn line(scenario: &ScenarioResult, group: &[&Row], sweep: &Sweep) -> Line {
    let (row, mut line) = (group[0], Line::default().text("engine", engines_of(group).join(", ")));
    if sweep.varied.len() > MAX_COLUMNS {
        line = line.text("settings", settings(row, sweep));
    } else {
        for name in &sweep.varied {
            line = line.number(name, "", row.values.get(name).map(setting));
        }
    }
    let digits = |value| significant(value, 3);
    let of_rows = |figure: &dyn Fn(&Row) -> Option<f64>| {
        range(group.iter().filter_map(|row| figure(row)), digits)
    };
    let share = |row: &Row| {
        let (body, score) = scenario.bodies.iter().zip(&row.scores).exactly_one().ok()?;
        percent_of_width(body, score)
    };
    let interval = hull(group.iter().filter_map(|row| row.interval()));
    let measure = scenario.measure();
    line.number(measure.metric.name(), measure.unit, of_rows(&Row::error))
        .number("95% interval", measure.unit, interval.map(|own| span(own, digits)))
        .number("mean", "% width", of_rows(&share))
        .number("mean", "deg", of_rows(&|row| mean(row.scores.iter().map(|score| score.mean_deg))))
        .number("cost", "ms/s", of_rows(&|row| Some(row.cost? * 1e3)))
        .number(
            "unconverged",
            "% of steps",
            of_rows(&|row| Some(row.unconverged.filter(|own| *own > 0.0)? * 100.0)),
        )
}
