//! The headline of one set of parameters: which engines are closest over some scenarios.

use itertools::Itertools;
use realgap_results::{Deficit, Measure, Params, Row, ScenarioResult, Standing};

use super::wording::*;
use crate::names::listed;
use crate::numbers::{amount, cost_ms, counted, mean, range, setting, significant};

/// An engine that has a score in every scenario.
pub struct Entry<'a> {
    pub engine: &'a str,
    /// The mean over scenarios.
    pub error: f64,
    /// How far it is behind the first entry.
    pub deficit: Deficit,
    /// One for each scenario.
    pub rows: Vec<&'a Row>,
}

impl Entry<'_> {
    fn cost(&self) -> Option<f64> {
        mean(self.rows.iter().map(|row| row.cost))
    }
}

fn row_of<'a>(scenario: &'a ScenarioResult, engine: &str, params: &Params) -> Option<&'a Row> {
    scenario.rows.iter().find(|row| row.engine == engine && row.params == *params)
}

fn engines<'a>(scenarios: &[&'a ScenarioResult]) -> Vec<&'a str> {
    scenarios.iter().flat_map(|own| &own.rows).map(|row| &*row.engine).sorted().dedup().collect()
}

/// The engines that have a score with these parameters in every scenario, the closest first.
pub fn entries<'a>(scenarios: &[&'a ScenarioResult], params: &Params) -> Vec<Entry<'a>> {
    let scored = engines(scenarios).into_iter().filter_map(|engine| {
        let rows: Vec<_> =
            scenarios.iter().map(|own| row_of(own, engine, params)).collect::<Option<_>>()?;
        Some((mean(rows.iter().map(|row| row.error()))?, engine, rows))
    });
    let scored = scored.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let entry = |(error, engine, rows): &(f64, &'a str, Vec<&'a Row>)| {
        let deficits = itertools::izip!(scenarios, rows, &scored[0].2)
            .filter_map(|(scenario, row, leader)| scenario.deficit(row, leader));
        Entry {
            engine,
            error: *error,
            deficit: Deficit::pooled(&deficits.collect_vec()),
            rows: rows.clone(),
        }
    };
    scored.iter().map(entry).collect()
}

/// The scenarios in groups whose errors have the same measure, and so can be averaged.
pub fn by_measure<'a>(scenarios: &[&'a ScenarioResult]) -> Vec<Vec<&'a ScenarioResult>> {
    let of_measure =
        |measure| scenarios.iter().copied().filter(|own| own.measure() == measure).collect();
    scenarios.iter().map(|own| own.measure()).unique().map(of_measure).collect()
}

/// Says which engines are closest, or that they cannot be told apart, and whom that leaves out.
pub fn verdict(all: &[&ScenarioResult], params: &Params, truth: &str) -> String {
    let rows = |scenario: &'_ ScenarioResult| {
        let own = scenario.rows.iter().filter(|row| row.params == *params);
        own.map(|row| row.error().is_some()).reduce(|a, b| a || b)
    };
    let [scenarios, unscored] = [true, false].map(|has_score| {
        all.iter().copied().filter(|own| rows(own) == Some(has_score)).collect_vec()
    });
    let entries = entries(&scenarios, params);
    let mut text = match &entries[..] {
        [] if scenarios.len() > 1 => "no engine has a score in every scenario.".into(),
        [] => "no engine has a score.".into(),
        _ => closest(&scenarios, &entries, truth),
    };
    let judged = if scenarios.is_empty() { &unscored } else { &scenarios };
    let absent =
        engines(judged).into_iter().filter(|own| entries.iter().all(|entry| entry.engine != *own));
    let reasons = absent.map(|engine| {
        let mut own =
            judged.iter().map(|scenario| (row_of(scenario, engine, params), &scenario.name));
        let reason = match own.find(|(row, _)| row.is_none_or(|row| row.error().is_none())) {
            Some((Some(row), name)) => format!("{} in {name}", status_name(row.status)),
            Some((None, name)) => format!("no {params} row in {name}"),
            None => String::new(),
        };
        (reason, engine)
    });
    let left_out = (reasons.sorted().chunk_by(|(reason, _)| reason.clone()).into_iter())
        .map(|(reason, engines)| format!("{} ({reason})", listed(engines.map(|own| own.1))))
        .chain(
            unscored
                .iter()
                .filter(|_| !scenarios.is_empty())
                .map(|own| format!("{} (no engine has a score)", own.name)),
        )
        .join("; ");
    if !left_out.is_empty() {
        text += &format!(" Left out: {left_out}.");
    }
    text
}

fn closest(scenarios: &[&ScenarioResult], entries: &[Entry], truth: &str) -> String {
    let Measure { metric, unit } = scenarios[0].measure();
    let shown = |error: f64| amount(error, unit);
    let (tied, behind): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.deficit.standing() == Standing::Tied);
    let is_tested = behind.iter().all(|entry| entry.deficit.standing() == Standing::Behind);
    let rows = tied.iter().flat_map(|entry| &entry.rows).collect_vec();
    let steps = rows.iter().map(|row| row.values.get("dt").map(setting)).all_equal_value();
    let step = steps.ok().flatten().map_or(String::new(), |dt| format!(" (dt = {dt} s)"));
    let names = listed(tied.iter().map(|entry| entry.engine).sorted());
    let claim = match (tied.len(), behind.len()) {
        (1, 0) => format!("{names}{step} misses {truth} by"),
        (1, _) if is_tested => format!("{names}{step} is closest to {truth}, with"),
        (1, _) => format!(
            "a single run cannot show which engine is closest to {truth}. On it, {names}{step} has"
        ),
        _ => format!("{names} cannot be told apart by {truth}{step}. They have"),
    };
    let errors = || tied.iter().map(|entry| entry.error);
    let star = if rows.iter().any(|row| row.fitted_on_reference) { "*" } else { "" };
    let place = match scenarios {
        [only] => format!("on {}", only.name),
        all => format!("over {}", counted(all.len(), "scenario")),
    };
    let mut text = format!(
        "{claim} {} of {} {unit}{star} {place}",
        an_error(metric),
        range(errors(), shown).unwrap_or_default()
    );
    if let Some(floor) =
        mean(scenarios.iter().map(|own| noise_floor(own))).filter(|floor| *floor > 0.0)
    {
        let times = range(errors(), |error| significant(error / floor, 2)).unwrap_or_default();
        text += &format!(", {times} times the noise floor of {} {unit}", shown(floor));
    }
    let costs = tied.iter().filter_map(|entry| Some((entry.cost()?, entry.engine)));
    if let Some((cost, engine)) = costs.min_by(|a, b| a.0.total_cmp(&b.0)) {
        let who =
            if tied.len() > 1 { format!("The cheapest of them, {engine},") } else { "It".into() };
        text += &format!(". {who} costs {} ms for each simulated second", cost_ms(cost));
    }
    if let Some(deficits) = range(behind.iter().map(|entry| entry.deficit.mean), shown) {
        let names = listed(behind.iter().map(|entry| entry.engine).sorted());
        let doubt = if is_tested { "" } else { ", which may be chance" };
        text += &format!(". Behind by {deficits} {unit}{doubt}: {names}");
    }
    text + "."
}
