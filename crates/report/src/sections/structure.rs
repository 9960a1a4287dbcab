//! What a calibration found of a model's structure, and what of it the exported files hold.

use itertools::Itertools;
use realgap_results::{Combination, EffectSearch, Fit, TriedEffect, Verdict, WrittenBack};

use crate::document::{Line, Section};
use crate::names::listed;
use crate::numbers::{amount, fixed, significant};

fn named(growth: &EffectSearch, verdict: Verdict) -> Vec<&str> {
    growth.effects.iter().filter(|own| own.verdict == verdict).map(|own| &own.name[..]).collect()
}

/// Says which effects the robot has, and how good the exported model is.
pub fn findings(fit: &Fit, answer: &mut Section) {
    if let Some(growth) = fit.growth.as_ref().filter(|_| !fit.kept_start) {
        let (kept, untried) = (named(growth, Verdict::Kept), named(growth, Verdict::Untried));
        let found = if kept.is_empty() { "none".into() } else { listed(&kept) };
        let cut = if untried.is_empty() {
            String::new()
        } else {
            format!(" The budget ran out before {} were tried; raise --budget.", untried.len())
        };
        let confounded = named(growth, Verdict::Confounded);
        if !confounded.is_empty() {
            answer.note(format!("The joints move at one frequency, so {} cannot be told from other effects. `realgap excite` designs a richer motion.", listed(confounded)));
        }
        answer.finding(
            "Effects",
            format!("of {}, cross-validation keeps {found}.{cut}", growth.effects.len()),
        );
    }
    for WrittenBack { file, errors, .. } in &fit.written_back {
        let shown = errors.iter().filter_map(|own| {
            Some(format!("{} {} ({})", amount(own.exported?, &own.unit), own.unit, own.body))
        });
        let shown = shown.collect_vec();
        if !shown.is_empty() {
            answer.finding("Your model", format!("{file} has the fitted values that its format can hold. On its own it is off by {}.", listed(&shown)));
        }
    }
}

pub fn tables(fit: &Fit, section: &mut Section) {
    if let Some(window) = fit.window_s {
        section.text(format!(
            "Whole rollouts in {} stray from the logs, so it was fitted in windows of {} s that each start from the measured state.",
            fit.engine,
            significant(window, 2)
        ));
    }
    if let Some(EffectSearch { folds, effects, excerpt_s }) = &fit.growth {
        let title = format!(
            "Effects for {}: the share of the loss that each removes, cross-validated over {folds} folds of the fit runs",
            fit.engine
        );
        section.table(&title, effects.iter().map(effect));
        if let Some(seconds) = excerpt_s {
            section.note(format!("The logs are long, so the model was grown and fitted on evenly spread excerpts, {} s in all.", fixed(*seconds, 0)));
        }
    }
    let links = fit.parameters.iter().filter(|own| own.name.starts_with("link.")).count();
    if links > 0 && !fit.combinations.is_empty() {
        let title = format!(
            "The recordings determine {} combinations of the links' {links} mass properties",
            fit.combinations.len()
        );
        section.text(format!("{title}. The rest stays near the model's values."));
        section.details(&title, fit.combinations.iter().map(combination));
    }
    for WrittenBack { file, lost, errors, .. } in &fit.written_back {
        let lines = errors.iter().map(|own| {
            let shown = |error: Option<f64>| {
                error.map_or("diverged".into(), |error| amount(error, &own.unit))
            };
            (Line::default().text("error", format!("{}, {}", own.body, own.unit)))
                .number("before", "", shown(own.before))
                .number("the file alone", "", shown(own.exported))
                .number("the whole fit", "", shown(own.fitted))
        });
        section.table(&format!("Your model with the fit written in: {file}"), lines);
        if !lost.is_empty() {
            section.note(format!(
                "Its format cannot hold {}. Those are in params.toml. Where a law of friction is among them, the file has the dry and viscous friction that best stand in for it.",
                listed(lost)
            ));
        }
    }
}

fn effect(tried: &TriedEffect) -> Line {
    let verdict = match tried.verdict {
        Verdict::Kept => "kept",
        Verdict::Dropped => "added, then dropped",
        Verdict::Rejected => "rejected",
        Verdict::Confounded => "needs more than one frequency",
        Verdict::Untried => "not tried",
    };
    (Line::default().text("effect", &tried.name).text("what it is", &tried.summary))
        .number("gain", "%", tried.gain.map(|own| fixed(100.0 * own[0], 1)))
        .number("standard error", "%", tried.gain.map(|own| fixed(100.0 * own[1], 1)))
        .text("verdict", verdict)
}

fn combination(own: &Combination) -> Line {
    let term = |(name, factor): &(String, f64)| {
        format!(
            " {} {} {name}",
            if *factor < 0.0 { '−' } else { '+' },
            significant(factor.abs(), 2)
        )
    };
    let sum = own.terms[0].0.clone() + &own.terms[1..].iter().map(term).join("");
    (Line::default().text("combination", sum).text("unit", &own.unit))
        .number("deviation before", "", significant(own.prior_deviation, 2))
        .number("deviation after", "", significant(own.deviation, 2))
}
