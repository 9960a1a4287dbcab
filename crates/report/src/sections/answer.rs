//! The answer: which engine is closest, by how much, at what cost, and what explains the rest.

use itertools::Itertools;
use realgap_results::{ReferenceKind, Results, Row, ScenarioResult};

use super::wording::*;
use super::{bench, diagnosis, sweep, transfer};
use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{cost_ms, counted, fixed, mean, mm, setting, significant};

pub fn answer(results: &Results) -> Section {
    let mut answer = Section::new(Topic::Answer, "The answer");
    match &results.sweep {
        Some(plan) => sweep::findings(results, plan, &mut answer),
        None if results.command == "compare" => comparison(results, &mut answer),
        None => closest(results, &mut answer),
    }
    results.bench.iter().for_each(|found| bench::findings(found, &mut answer));
    results.transfer.iter().for_each(|found| transfer::findings(found, &mut answer));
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
        for params in parameter_sets(scenarios) {
            let kind = match params {
                NOMINAL => "Uncalibrated".into(),
                "calibrated" => "Calibrated".into(),
                file => format!("With {file}"),
            };
            answer.finding(&kind, verdict(scenarios, params, truth));
        }
    }
    if let Some(causes) = diagnosis::overall(results) {
        answer.finding("What explains the gap", causes);
    }
    let all = [&real[..], &exact].concat();
    let winners = parameter_sets(&all).into_iter().cartesian_product(&all);
    let lines = winners.filter_map(|(params, scenario)| winner(scenario, params));
    if all.len() > 1 {
        answer.table("The closest engine in each scenario", lines);
    }
    if all.iter().flat_map(|scenario| &scenario.rows).any(|row| row.fitted_on_reference) {
        answer.note("* Scored against runs that include those it was fitted to.");
    }
    for install in installs.into_iter().flatten() {
        answer.note(format!("Scored against checkpoints. For the full recordings: `{install}`."));
    }
}

/// The labels of the rows' parameters, the nominal ones first.
fn parameter_sets<'a>(scenarios: &[&'a ScenarioResult]) -> Vec<&'a str> {
    let labels = scenarios.iter().flat_map(|s| &s.rows).map(|row| row.params.as_str()).unique();
    labels.sorted_by_key(|params| *params != NOMINAL).collect()
}

/// Names the engine with the least error over all the scenarios that have such rows.
fn verdict(scenarios: &[&ScenarioResult], params: &str, truth: &str) -> String {
    let scored = |row: &&Row| row.params == params && !row.scores.is_empty();
    let scenarios =
        scenarios.iter().filter(|s| s.rows.iter().any(|row| scored(&row))).collect_vec();
    let Some(first) = scenarios.first() else { return "no engine has a score.".into() };
    let entries = first.rows.iter().filter(scored).filter_map(|entrant| {
        let same = |row: &&Row| scored(row) && row.engine == entrant.engine;
        let rows: Vec<_> =
            scenarios.iter().map(|s| s.rows.iter().find(same)).collect::<Option<_>>()?;
        Some((mean(rows.iter().map(|row| row.error_mm()))?, rows))
    });
    let entries = entries.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let Some(((error, rows), others)) = entries.split_first() else {
        return "no engine has a score in every scenario.".into();
    };
    let steps = rows.iter().map(|row| row.values.get("dt").map(setting)).all_equal_value();
    let step = steps.ok().flatten().map_or(String::new(), |dt| format!(" (dt = {dt} s)"));
    let star = if rows.iter().any(|row| row.fitted_on_reference) { "*" } else { "" };
    let place = match &scenarios[..] {
        [only] => format!("on {}", only.name),
        all => format!("over {}", counted(all.len(), "scenario")),
    };
    let claim = match others {
        [] => format!("misses {truth} by"),
        _ => format!("is closest to {truth}, with"),
    };
    let mut text =
        format!("{}{step} {claim} a mean error of {} mm{star} {place}", rows[0].engine, mm(*error));
    if let Some(floor) = mean(scenarios.iter().map(|s| floor_mm(s))).filter(|floor| *floor > 0.0) {
        let times = significant(error / floor, 2);
        text += &format!(", {times} times the noise floor of {} mm", mm(floor));
    }
    if let Some(cost) = mean(rows.iter().map(|row| row.cost)) {
        text += &format!(". It costs {} ms for each simulated second", cost_ms(cost));
    }
    let (tied, behind): (Vec<_>, Vec<_>) = others
        .iter()
        .partition(|(_, theirs)| theirs.iter().chain(rows).all(|row| row.ties_with_best()));
    if !tied.is_empty() {
        text +=
            &format!(". It cannot be told from {}", listed(tied.iter().map(|t| &t.1[0].engine)));
    }
    if let Some((next, theirs)) = behind.first() {
        text += &format!(". Next is {}, {} mm behind", theirs[0].engine, mm(next - error));
    }
    if let [_, .., (last, theirs)] = &behind[..] {
        text += &format!(", and last is {}, {} mm behind", theirs[0].engine, mm(last - error));
    }
    text + "."
}

fn winner(scenario: &ScenarioResult, params: &str) -> Option<Line> {
    let row = scenario.rows.iter().find(|row| row.params == params && !row.scores.is_empty())?;
    let (error, floor) = (row.error_mm()?, floor_mm(scenario));
    let times = floor.filter(|floor| *floor > 0.0).map(|floor| significant(error / floor, 2));
    let tied =
        scenario.rows.iter().filter(|other| other.params == params && other.ties_with_best());
    let ties = tied.count().saturating_sub(1);
    let line = (Line::default().calibrated(is_calibrated(row)))
        .text("scenario", &scenario.name)
        .text("params", params_label(row))
        .text("engine", &row.engine)
        .number("mean", "mm", mm(error))
        .number("noise floor", "mm", floor.map(mm))
        .number("mean", "× floor", times)
        .number("cost", "ms/s", row.cost.map(cost_ms))
        .text("ties with", if ties > 0 { counted(ties, "other") } else { String::new() })
        .text("reference", reference_name(scenario.reference.kind));
    Some(line)
}

/// Explains the terms that these results use.
fn glossary(results: &Results, answer: &mut Section) {
    let mut bodies = results.scenarios.iter().flat_map(|scenario| &scenario.bodies);
    let rows = || results.scenarios.iter().flat_map(|scenario| &scenario.rows);
    let terms = [
        (
            bodies.any(|body| body.floor_mm.is_some()),
            "The noise floor is how far one real run typically is from the mean of the others; \
             errors are measured from the mean of the runs, so they can be smaller.",
        ),
        (
            rows().any(|row| row.cost.is_some()),
            "Cost, in ms/s, is the time of one core for each simulated second.",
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
