//! The answer: which engine is closest, by how much, at what cost, and what explains the rest.

use itertools::Itertools;
use realgap_results::{Command, Measure, Params, ReferenceKind, Results, ScenarioResult};

use super::verdict::{by_measure, verdict};
use super::wording::*;
use super::{bench, calibration, diagnosis, drift, ranking, sweep, transfer};
use crate::document::{Line, Section, Topic};
use crate::numbers::{amount, cost_ms, fixed, mm, range, significant};

pub fn answer(results: &Results) -> Section {
    let mut answer = Section::new(Topic::Answer, "The answer");
    match &results.sweep {
        Some(plan) => sweep::findings(results, plan, &mut answer),
        None if results.command == Command::Compare => comparison(results, &mut answer),
        None => closest(results, &mut answer),
    }
    results.scenarios.iter().for_each(|scenario| drift::findings(scenario, &mut answer));
    results.calibration.iter().for_each(|found| calibration::findings(found, &mut answer));
    results.bench.iter().for_each(|found| bench::findings(found, &mut answer));
    results.transfer.iter().for_each(|found| transfer::findings(found, &mut answer));
    results.notes.iter().for_each(|note| answer.text(note));
    glossary(results, &mut answer);
    answer
}

fn comparison(results: &Results, answer: &mut Section) {
    let rows = results.scenarios.iter().flat_map(|scenario| &scenario.rows);
    // "as recorded" comes before "aligned", whichever is closer.
    for row in rows.sorted_by(|a, b| b.params.cmp(&a.params)) {
        for score in &row.scores {
            let [mean, rms, max] = [score.mean_mm, score.rms_mm, score.max_mm].map(mm);
            let angle = score.mean_deg.map_or(String::new(), |angle| {
                format!(", and {}° in orientation", fixed(angle, 2))
            });
            let text = format!("the mean error is {mean} mm (RMS {rms}, largest {max}){angle}.");
            answer.finding(&format!("With the files {}", row.params), text);
        }
    }
}

fn closest(results: &Results, answer: &mut Section) {
    let scored = results.scenarios.iter().filter(|s| s.reference.kind != ReferenceKind::None);
    let (exact, real): (Vec<_>, Vec<_>) =
        scored.partition(|scenario| scenario.reference.kind == ReferenceKind::ClosedForm);
    let summarised = real.iter().filter(|s| s.reference.kind == ReferenceKind::Checkpoints);
    let installs = summarised.map(|s| s.reference.install.as_deref()).unique().collect_vec();
    let recordings =
        if installs.is_empty() { "the recordings" } else { "the recordings' checkpoints" };
    for (scenarios, truth) in [(&real, recordings), (&exact, "the closed forms")] {
        for alike in by_measure(scenarios) {
            for params in parameter_sets(&alike) {
                let kind = match params {
                    Params::Nominal => "Uncalibrated".into(),
                    Params::Calibrated => "Calibrated".into(),
                    Params::Start => "At the start of the fit".into(),
                    Params::Other(file) => format!("With {file}"),
                };
                answer.finding(&kind, verdict(&alike, params, truth));
            }
        }
    }
    for scenario in &results.scenarios {
        let misses = ranking::misses(scenario, &scenario.rows.iter().collect_vec());
        misses.iter().for_each(|miss| answer.finding("Missed", miss));
    }
    if let Some(causes) = diagnosis::overall(results) {
        answer.finding("What explains the gap", causes);
    }
    let all = [&real[..], &exact].concat();
    for alike in by_measure(&all).iter().filter(|_| all.len() > 1) {
        let winners = parameter_sets(alike).into_iter().cartesian_product(alike);
        let lines = winners.filter_map(|(params, scenario)| closest_in(scenario, params));
        answer.table(
            "The closest in each scenario; engines that share a row cannot be told apart",
            lines,
        );
    }
    if all.iter().flat_map(|scenario| &scenario.rows).any(|row| row.fitted_on_reference) {
        answer.note("* Scored against runs that include those it was fitted to.");
    }
    for install in installs.into_iter().flatten() {
        answer.note(format!("Scored against checkpoints. For the full recordings: `{install}`."));
    }
}

/// The labels of the rows' parameters, the nominal ones first.
fn parameter_sets<'a>(scenarios: &[&'a ScenarioResult]) -> Vec<&'a Params> {
    let labels = scenarios.iter().flat_map(|s| &s.rows).map(|row| &row.params).unique();
    labels.sorted_by_key(|params| **params != Params::Nominal).collect()
}

fn closest_in(scenario: &ScenarioResult, params: &Params) -> Option<Line> {
    let group = scenario.tie_groups().into_iter().find(|group| group[0].params == *params)?;
    let (errors, floor) = (group.iter().filter_map(|row| row.error()), noise_floor(scenario));
    let Measure { metric, unit } = scenario.measure();
    let times = floor
        .filter(|floor| *floor > 0.0)
        .and_then(|floor| range(errors.clone(), |error| significant(error / floor, 2)));
    let line = (Line::default().calibrated(is_calibrated(group[0])))
        .text("scenario", &scenario.name)
        .text("params", params_label(group[0]))
        .text("engine", engines_of(&group).join(", "))
        .number(metric.name(), unit, range(errors, |error| amount(error, unit)))
        .number("noise floor", unit, floor.map(|floor| amount(floor, unit)))
        .number(metric.name(), "× floor", times)
        .number("cost", "ms/s", range(group.iter().filter_map(|row| row.cost), cost_ms))
        .text("reference", reference_name(scenario.reference.kind));
    Some(line)
}

/// Explains the terms that these results use.
fn glossary(results: &Results, answer: &mut Section) {
    let rows = || results.scenarios.iter().flat_map(|scenario| &scenario.rows);
    let terms = [
        (
            results.scenarios.iter().any(|scenario| noise_floor(scenario).is_some()),
            "The noise floor is how far one real run typically is from the mean of the others; \
             errors are measured from the mean of the runs, so they can be smaller.",
        ),
        (
            rows().any(|row| row.cost.is_some()),
            "Cost, in ms/s, is the time of one core for each simulated second.",
        ),
        (
            rows().any(|row| row.unconverged > Some(0.0)),
            "An unconverged step is one in which the solver stopped at its iteration limit.",
        ),
        (
            rows().any(|row| row.audit.is_some()),
            "Overlap is the deepest penetration, lift the widest gap across which a sliding \
             contact pushed, and residual the mean violation of rigid Coulomb contact.",
        ),
    ];
    if terms.iter().any(|(used, _)| *used) {
        answer.note(terms.iter().filter(|(used, _)| *used).map(|(_, meaning)| meaning).join(" "));
    }
}
