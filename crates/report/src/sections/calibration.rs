//! What a calibration gained, and how well it knows its parameters.

use itertools::{Itertools, iproduct};
use realgap_results::{Calibration, Fit, Fitted, Params, Results, Row, ScenarioResult, Standing};

use super::verdict::{by_measure, entries};
use super::wording::*;
use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{amount, fixed, hull, mm, range, setting, significant, span};

/// A longer table of parameters is not printed in the terminal.
const MAX_PRINTED_PARAMETERS: usize = 60;

pub fn section(results: &Results, calibration: &Calibration) -> Section {
    let mut section = Section::new(Topic::Calibration, "Calibration");
    section.text(format!(
        "Fitted to {}, with a budget of {} parameter sets for each engine.",
        listed(&calibration.scenarios),
        calibration.budget
    ));
    let references = results.scenarios.iter().map(|s| reference_sentence(&s.reference));
    references.unique().for_each(|sentence| section.text(sentence));
    let pairs = iproduct!(&calibration.fits, &results.scenarios);
    let lines = pairs.flat_map(|(fit, scenario)| before_and_after(fit, scenario));
    section.table("Mean error before and after the fit", lines);
    let pairs = iproduct!(&calibration.fits, &results.scenarios);
    section.table(
        "Error of the joints before and after the fit",
        pairs.flat_map(|(fit, own)| joints_before_and_after(fit, own)),
    );
    if calibration.fits.len() > 1 {
        by_measure(&results.scenarios.iter().collect_vec())
            .iter()
            .for_each(|alike| leaderboard(alike, &mut section));
    }
    let left_out =
        calibration.fits.iter().flat_map(|fit| fit.left_out.iter().map(move |left| (fit, left)));
    for unit in left_out.clone().map(|(_, left)| &left.unit).unique() {
        let lines = left_out.clone().filter(|(_, left)| left.unit == *unit).map(|(fit, left)| {
            let shown =
                |error: Option<f64>| error.map_or("diverged".into(), |error| amount(error, unit));
            (Line::default().text("engine", &fit.engine).text("left out", &left.scenario))
                .text("body", &left.body)
                .number("nominal", unit, shown(left.nominal))
                .number("fitted to the others", unit, shown(left.fitted))
        });
        section.table("A motion that the fit has never seen: refits from nominal values without that scenario", lines);
    }
    for fit in &calibration.fits {
        super::structure::tables(fit, &mut section);
        let [before, after] = fit.loss.map(|loss| significant(loss, 3));
        let ending = if fit.out_of_budget { ", not converged" } else { "" };
        let title = format!(
            "Parameters of {}: loss on the fit runs from {before} to {after}, in {} tries{ending}",
            fit.engine, fit.evaluations
        );
        if fit.parameters.len() > MAX_PRINTED_PARAMETERS {
            section.text(format!(
                "{title}. The report and params.toml list all {}.",
                fit.parameters.len()
            ));
            section.details(&title, fit.parameters.iter().map(parameter));
        } else {
            section.table(&title, fit.parameters.iter().map(parameter));
        }
    }
    section
}

/// Says which fits were cut short, and which found nothing better.
pub fn findings(calibration: &Calibration, answer: &mut Section) {
    let those = |test: fn(&Fit) -> bool| {
        Some(listed(calibration.fits.iter().filter(|fit| test(fit)).map(|fit| &fit.engine)))
            .filter(|own| !own.is_empty())
    };
    if let Some(engines) = those(|fit| fit.out_of_budget) {
        let text = format!(
            "the budget of {} ran out before the fit of {engines} converged. The values are the best so far, and have no intervals. Raise --budget.",
            calibration.budget
        );
        answer.finding("Not converged", text);
    }
    if let Some(engines) = those(|fit| fit.kept_start) {
        let text = format!(
            "the fit of {engines} found nothing better than its start, so the values are unchanged."
        );
        answer.finding("No gain", text);
    }
    calibration.fits.iter().take(1).for_each(|fit| super::structure::findings(fit, answer));
    if let [first, _, ..] = &calibration.fits[..] {
        answer.note(format!(
            "params.toml holds the fit of {}, whose loss on the fit runs is the least.",
            first.engine
        ));
    }
}

fn row_of<'a>(scenario: &'a ScenarioResult, fit: &Fit, calibrated: bool) -> Option<&'a Row> {
    scenario
        .rows
        .iter()
        .find(|row| row.engine == fit.engine && (row.params == Params::Calibrated) == calibrated)
}

fn before_and_after(fit: &Fit, scenario: &ScenarioResult) -> Vec<Line> {
    let [before, after] = [false, true].map(|calibrated| row_of(scenario, fit, calibrated));
    let lines = scenario.bodies.iter().enumerate().map(|(index, body)| {
        let error =
            |row: &Row| row.scores.get(index).map_or_else(|| failure(row), |s| mm(s.mean_mm));
        let angle = |row: &Row| Some(fixed(row.scores.get(index)?.mean_deg?, 2));
        let interval = after.and_then(|row| row.scores.get(index)?.interval_mm);
        (Line::default().text("engine", &fit.engine).text("scenario", &scenario.name))
            .text("body", &body.name)
            .number("before", "mm", before.map(error))
            .number("after", "mm", after.map(error))
            .number("95% interval", "mm", interval.map(|interval| span(interval, mm)))
            .number("noise floor", "mm", body.floor_mm.map(mm))
            .number("before", "deg", before.and_then(angle))
            .number("after", "deg", after.and_then(angle))
    });
    lines.collect()
}

fn joints_before_and_after(fit: &Fit, scenario: &ScenarioResult) -> Vec<Line> {
    let [before, after] = [false, true].map(|calibrated| row_of(scenario, fit, calibrated));
    let lines = scenario.joints.iter().enumerate().filter(|(_, own)| own.joint.is_none()).map(
        |(index, pooled)| {
            let shown = |error: f64| amount(error, &pooled.unit);
            let error = |row: &Row| {
                row.joint_scores.get(index).map_or_else(|| failure(row), |own| shown(own.error()))
            };
            let interval = after.and_then(|row| row.joint_scores.get(index)?.interval);
            (Line::default().text("engine", &fit.engine).text("scenario", &scenario.name))
                .text(
                    "error",
                    format!("{} {}, {}", pooled.metric.name(), pooled.quantity.name(), pooled.unit),
                )
                .number("before", "", before.map(error))
                .number("after", "", after.map(error))
                .number("95% interval", "", interval.map(|own| span(own, shown)))
                .number("noise floor", "", pooled.floor.map(shown))
        },
    );
    lines.collect()
}

fn leaderboard(scenarios: &[&ScenarioResult], section: &mut Section) {
    let (entries, measure) = (entries(scenarios, &Params::Calibrated), scenarios[0].measure());
    let (unit, shown) = (measure.unit, |error: f64| amount(error, measure.unit));
    let (tied, behind): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.deficit.standing() == Standing::Tied);
    let groups = [tied].into_iter().chain(behind.into_iter().map(|entry| vec![entry]));
    let lines = groups.filter(|group| !group.is_empty()).map(|group| {
        let behind = hull(
            group
                .iter()
                .filter(|own| own.deficit.mean > 0.0)
                .filter_map(|own| own.deficit.interval),
        );
        let line = (Line::default()
            .text("engine", group.iter().map(|own| own.engine).sorted().join(", ")))
        .number(measure.metric.name(), unit, range(group.iter().map(|own| own.error), shown))
        .number(
            "behind the closest",
            &format!("{unit}, paired 95%"),
            behind.map(|own| {
                span(own, |end| format!("{}{}", if end > 0.0 { "+" } else { "" }, fixed(end, 2)))
            }),
        );
        scenarios.iter().enumerate().fold(line, |line, (index, scenario)| {
            line.number(
                &scenario.name,
                unit,
                range(group.iter().filter_map(|own| own.rows[index].error()), shown),
            )
        })
    });
    section.table(
        "Leaderboard at equal budgets; engines that share a row cannot be told apart",
        lines,
    );
}

fn parameter(fitted: &Fitted) -> Line {
    let trades = || format!("trades off with {}", listed(&fitted.trades_with));
    let warnings = [
        (fitted.cause == realgap_model::Cause::Command)
            .then(|| "a correction inferred from the recordings".to_owned()),
        fitted.no_effect.then(|| "has no effect here".into()),
        (!fitted.no_effect && fitted.after == fitted.before).then(|| "left as it was".into()),
        fitted.at_bound.then(|| "sits at a bound".into()),
        (!fitted.trades_with.is_empty()).then(trades),
    ];
    // The value and its interval are given as finely as it is known.
    let width = fitted.interval.map(|[low, high]| high - low).filter(|w| (1e-6..1e4).contains(w));
    let show = |value: f64| match width {
        Some(width) => format!("{value:.0$}", (2.0 - width.log10().round()).max(0.0) as usize),
        None => significant(value, 4),
    };
    (Line::default().text("parameter", &fitted.name).text("unit", &fitted.unit))
        .number("before", "", setting(&fitted.before.into()))
        .number("after", "", show(fitted.after))
        .number("95% interval", "", fitted.interval.map(|i| span(i, show)))
        .text("bear in mind", warnings.into_iter().flatten().join("; "))
}
