//! The comparison of sim-to-real methods, which is sim-to-sim but for one check.

use itertools::Itertools;
use realgap_results::{Coverage, Success, Transfer};

use crate::document::{Line, Section, Topic};
use crate::names::listed;
use crate::numbers::{counted, mm, percent, setting, span};

/// The policy trained in the nominal simulator, and the one trained in the target's own world.
pub const BASELINES: [&str; 2] = ["none", "oracle"];

pub fn section(transfer: &Transfer) -> Section {
    let mut section = Section::new(Topic::Transfer, "Transfer (sim-to-sim)");
    section.text(format!(
        "Task {}: policies are trained in {}, and {} with hidden parameters stands in for reality. \
         `none` is trained in the nominal simulator, and `oracle` in the target's own world.",
        transfer.task, transfer.source_engine, transfer.target_engine
    ));
    let leaders = leaders(transfer);
    let lines = final_successes(transfer).into_iter().map(|last| {
        let curve = transfer.successes.iter().filter(|point| point.method == last.method);
        let earlier = (curve.filter(|point| point.real_episodes < last.real_episodes))
            .map(|point| format!("{}: {}", point.real_episodes, percent(point.success_rate)))
            .join(", ");
        let line = Line::default().text("method", &last.method);
        with_rate(line.number("target", "episodes", last.real_episodes.to_string()), last)
            .number("gap", "recovered", recovered(transfer, last).map(percent))
            .text("with fewer episodes", earlier)
            .text("", if leaders.len() > 1 && leaders.contains(&last) { "tie" } else { "" })
    });
    section.table("Success in the target (sim-to-sim)", lines);
    let widths = transfer.widths.iter().map(|(width, success)| {
        with_rate(Line::default().number("width", "× default", setting(&(*width).into())), success)
    });
    section.table("Domain randomisation against the width of its ranges (sim-to-sim)", widths);
    if let Some(coverage) = &transfer.coverage {
        section.finding("Check on real recordings", covered(coverage));
    }
    transfer.notes.iter().for_each(|note| section.note(note));
    section
}

/// The methods that the seeds cannot tell from the most successful, which comes first.
fn leaders(transfer: &Transfer) -> Vec<&Success> {
    let methods =
        final_successes(transfer).into_iter().filter(|own| !BASELINES.contains(&&*own.method));
    let methods = methods.sorted_by(|a, b| b.success_rate.total_cmp(&a.success_rate)).collect_vec();
    methods.iter().copied().filter(|own| own.ties_with(methods[0])).collect()
}

/// Names the best method, or those that cannot be told apart, beside the baselines.
pub fn findings(transfer: &Transfer, answer: &mut Section) {
    let with_interval =
        |own: &Success| format!("{} ({})", percent(own.success_rate), span(own.interval, percent));
    if let leaders @ [best, ..] = &leaders(transfer)[..] {
        let claim = match leaders {
            [_] => format!("{} succeeds in the simulated target in", best.method),
            _ => format!(
                "{} cannot be told apart with {}. The highest success in the simulated target is that of {},",
                listed(leaders.iter().map(|own| &own.method).sorted()),
                counted(best.by_seed.len(), "seed"),
                best.method
            ),
        };
        let mut text = format!(
            "{claim} {} after {}",
            with_interval(best),
            counted(best.real_episodes, "target episode")
        );
        let is_its_start = |own: &&Success| own.method == best.method && own.real_episodes == 0;
        if let Some(start) =
            transfer.successes.iter().find(is_its_start).filter(|_| best.real_episodes > 0)
        {
            text += &format!(", and {} before any", with_interval(start));
        }
        for baseline in transfer.successes.iter().filter(|own| BASELINES.contains(&&*own.method)) {
            let tie = if baseline.method == BASELINES[0] && baseline.ties_with(best) {
                ", which cannot be told from it"
            } else {
                ""
            };
            text += &format!("; `{}` {}{tie}", baseline.method, with_interval(baseline));
        }
        answer.finding("Sim-to-sim", text + ".");
    }
    if let Some(coverage) = &transfer.coverage {
        answer.finding("Real", covered(coverage));
    }
}

/// Each method at its largest budget.
pub fn final_successes(transfer: &Transfer) -> Vec<&Success> {
    let methods = transfer.successes.iter().map(|success| &success.method).unique();
    let curve = |method| transfer.successes.iter().filter(move |point| &point.method == method);
    methods.filter_map(|method| curve(method).max_by_key(|point| point.real_episodes)).collect()
}

/// How much of the way from `none` to `oracle` a method gets.
fn recovered(transfer: &Transfer, success: &Success) -> Option<f64> {
    let rate = |method| Some(transfer.successes.iter().find(|s| s.method == method)?.success_rate);
    let [none, oracle] = BASELINES.map(rate);
    let (none, gap) = (none?, oracle? - none?);
    let method = !BASELINES.contains(&success.method.as_str());
    (method && gap > 0.0).then(|| (success.success_rate - none) / gap)
}

fn with_rate(line: Line, success: &Success) -> Line {
    line.number("success", "", percent(success.success_rate))
        .number("95% interval", "", span(success.interval, percent))
        .number("seeds", "", success.by_seed.len().to_string())
}

fn covered(coverage: &Coverage) -> String {
    let Coverage { scenario, trials, held, .. } = coverage;
    format!(
        "on {scenario}, the randomised simulations' {} region holds the real resting position in \
         {held} of {trials} held-out trials ({}). Its median radius is {} mm.",
        percent(coverage.claimed),
        percent(*held as f64 / (*trials).max(1) as f64),
        mm(coverage.radius_mm)
    )
}
