//! What a calibration gained, and how well it knows its parameters.

use itertools::{Itertools, iproduct};
use realgap_results::{Calibration, Fit, Fitted, Results, Row, ScenarioResult};

use super::wording::*;
use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{fixed, mean, mm, setting, significant, span};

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
    if calibration.fits.len() > 1 {
        leaderboard(results, calibration, &mut section);
    }
    let left_out = calibration.fits.iter().flat_map(|fit| {
        fit.left_out.iter().map(|left| {
            let shown = |error: Option<f64>| error.map_or("diverged".into(), mm);
            (Line::default().text("engine", &fit.engine).text("left out", &left.scenario))
                .text("body", &left.body)
                .number("nominal", "mm", shown(left.nominal_mm))
                .number("fitted to the others", "mm", shown(left.mean_mm))
        })
    });
    section.table("A motion that the fit has never seen: each scenario left out in turn", left_out);
    for fit in &calibration.fits {
        let [before, after] = fit.loss_mm.map(mm);
        let title = format!(
            "Parameters of {}: loss on the fit runs from {before} to {after} mm, in {} tries",
            fit.engine, fit.evaluations
        );
        section.table(&title, fit.parameters.iter().map(parameter));
    }
    section
}

fn row_of<'a>(scenario: &'a ScenarioResult, fit: &Fit, calibrated: bool) -> Option<&'a Row> {
    scenario.rows.iter().find(|row| row.engine == fit.engine && is_calibrated(row) == calibrated)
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

fn leaderboard(results: &Results, calibration: &Calibration, section: &mut Section) {
    let overall = |fit: &Fit| {
        mean(results.scenarios.iter().map(|scenario| row_of(scenario, fit, true)?.error_mm()))
    };
    let worst_last = |fit: &Fit| overall(fit).unwrap_or(f64::INFINITY);
    let fits = calibration.fits.iter().sorted_by(|a, b| worst_last(a).total_cmp(&worst_last(b)));
    let lines = fits.enumerate().map(|(place, fit)| {
        let line = (Line::default().number("#", "", (place + 1).to_string()))
            .text("engine", &fit.engine)
            .number("mean", "mm", overall(fit).map(mm));
        results.scenarios.iter().fold(line, |line, scenario| {
            let cell = row_of(scenario, fit, true).map(|row| standing(scenario, row));
            line.number(&scenario.name, "mm (behind the best)", cell)
        })
    });
    section.table("Leaderboard after calibration with equal budgets", lines);
    for scenario in &results.scenarios {
        let tied = scenario.rows.iter().filter(|row| is_calibrated(row) && row.ties_with_best());
        let tied = tied.map(|row| &row.engine).collect_vec();
        if tied.len() > 1 {
            let (name, tied) = (&scenario.name, listed(tied));
            section.note(format!("On {name}, {tied} cannot be told apart from the best."));
        }
    }
    section.note("Brackets hold the paired 95% interval of the distance behind the best row.");
}

fn standing(scenario: &ScenarioResult, row: &Row) -> String {
    let Some(error) = row.error_mm().map(mm) else { return failure(row) };
    match row.behind_best_mm {
        _ if std::ptr::eq(row, &scenario.rows[0]) => format!("{error} (best)"),
        Some(behind) => format!("{error} ({})", span(behind, |end| format!("{end:+.2}"))),
        None => error,
    }
}

fn parameter(fitted: &Fitted) -> Line {
    let trades = || format!("trades off with {}", listed(&fitted.trades_with));
    let warnings = [
        (fitted.cause == realgap_model::Cause::Command)
            .then(|| "a correction inferred from the recordings".to_owned()),
        fitted.no_effect.then(|| "has no effect here".into()),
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
