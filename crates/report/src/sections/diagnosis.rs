//! What each gap is made of, in plain words.

use itertools::Itertools;
use realgap_results::{Correction, Diagnosis, Results};

use super::wording::cause_name;
use crate::document::{Section, Topic};
use crate::names::listed;
use crate::numbers::{amount, mm, percent};

/// A cause that explains less than this share of a gap is not named.
const NEGLIGIBLE: f64 = 0.02;

/// Ends a sentence on what is unexplained.
const UNMEASURED: &str = ", including run-to-run noise that was not measured";

pub fn section(results: &Results) -> Option<Section> {
    let mut section = Section::new(Topic::Diagnosis, "Where the gap comes from");
    for diagnosis in leading_diagnoses(results) {
        let Diagnosis { scenario, body, engine, .. } = diagnosis;
        section.finding(&format!("{scenario}, {body} ({engine})"), in_words(diagnosis));
    }
    for correction in &results.corrections {
        section.finding("Correction inferred from the recordings", corrected(correction));
    }
    (!section.blocks.is_empty()).then_some(section)
}

/// For each scenario and body, the diagnosis of the engine that ranks highest there.
pub fn leading_diagnoses(results: &Results) -> Vec<&Diagnosis> {
    let place = |diagnosis: &&Diagnosis| {
        let scenario = results.scenarios.iter().find(|s| s.name == diagnosis.scenario);
        let place = scenario.and_then(|s| s.rows.iter().position(|r| r.engine == diagnosis.engine));
        place.unwrap_or(usize::MAX)
    };
    let gaps = results.diagnoses.iter().map(|d| (&d.scenario, &d.body)).unique();
    let of_gap = |gap| results.diagnoses.iter().filter(move |d| (&d.scenario, &d.body) == gap);
    gaps.filter_map(|gap| of_gap(gap).min_by_key(place)).collect()
}

/// One sentence over all the gaps, for the answer.
pub fn overall(results: &Results) -> Option<String> {
    let mut all = leading_diagnoses(results);
    // Only errors of one unit can be added.
    let unit = &all.first()?.unit;
    all.retain(|own| own.unit == *unit);
    let total: f64 = all.iter().map(|d| d.gap).sum();
    let share = |part: f64| percent(part / total);
    let shares = all.iter().flat_map(|d| &d.shares);
    let causes = shares.map(|&(cause, part)| (cause_name(cause), part)).into_grouping_map().sum();
    let causes = (causes.into_iter().filter(|(_, part)| *part > NEGLIGIBLE * total))
        .sorted_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)))
        .map(|(cause, part)| format!("{cause} ({})", share(part)));
    let noise = all.iter().filter_map(|d| d.measured_noise()).reduce(|a, b| a + b);
    let noise = noise.map(|noise| format!("the robot's own noise ({})", share(noise)));
    let rest = share(all.iter().map(|d| d.unexplained).sum());
    let parts = listed(causes.chain(noise));
    let caveat = if all.iter().any(|d| d.measured_noise().is_none()) { UNMEASURED } else { "" };
    (total > 0.0 && !parts.is_empty()).then(|| {
        format!("the error before the fit comes from {parts}; {rest} is unexplained{caveat}.")
    })
}

fn in_words(diagnosis: &Diagnosis) -> String {
    let shown = |error: f64| format!("{} {}", amount(error, &diagnosis.unit), diagnosis.unit);
    let shares = diagnosis.shares.iter().sorted_by(|a, b| b.1.total_cmp(&a.1));
    let (gains, losses): (Vec<_>, Vec<_>) = shares
        .filter(|(_, share)| share.abs() > NEGLIGIBLE * diagnosis.gap)
        .partition(|(_, share)| *share > 0.0);
    let named = |shares: Vec<&(_, f64)>| {
        listed(
            shares
                .iter()
                .map(|(cause, share)| format!("{} ({})", cause_name(*cause), shown(share.abs()))),
        )
    };
    let mut text = format!(
        "the gap is {} before calibration, on the runs that judge the fit.",
        shown(diagnosis.gap)
    );
    if !gains.is_empty() {
        text += &format!(" It comes from {}.", named(gains));
    }
    if !losses.is_empty() {
        text += &format!(" Changing {} makes it larger here.", named(losses));
    }
    let rest = shown(diagnosis.unexplained);
    text + &match diagnosis.measured_noise().map(shown) {
        Some(noise) => {
            format!(" The robot's own noise accounts for {noise}, and {rest} is unexplained.")
        }
        None => format!(" {rest} is unexplained{UNMEASURED}."),
    }
}

fn corrected(correction: &Correction) -> String {
    let Correction { scenario, parameter, from, until, joint, unit, published, inferred, .. } =
        correction;
    let unit = if unit == "°" { unit.clone() } else { format!(" {unit}") };
    format!(
        "in {scenario}, from {from:.1} s to {until:.1} s, the real robot settles {} mm from its \
         commanded pose. A target of {inferred:.1}{unit} for {joint}, not the protocol's \
         {published:.1}{unit}, would leave {} mm. Only calibrated rows use it, as `{parameter}`; \
         the scenario keeps its protocol.",
        mm(correction.miss_mm),
        mm(correction.remaining_mm)
    )
}
