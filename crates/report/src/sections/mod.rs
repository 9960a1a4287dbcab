//! What a report says, one file for each kind of result.

mod answer;
mod bench;
mod calibration;
mod diagnosis;
mod drift;
mod joints;
mod ranking;
mod structure;
mod sweep;
mod transfer;
mod verdict;
mod wording;

use realgap_results::Results;

pub use answer::answer;
pub use diagnosis::leading_diagnoses;
pub use drift::from_first;
pub use transfer::{BASELINES, final_successes};
pub use wording::*;

use crate::document::Section;

/// Every section but the answer.
pub fn details(results: &Results) -> Vec<Section> {
    let scenarios = results.scenarios.iter().enumerate();
    let scenarios = scenarios.map(|(index, scenario)| match &results.sweep {
        Some(plan) => sweep::section(index, scenario, plan),
        None => ranking::section(index, scenario),
    });
    (scenarios.chain(results.calibration.iter().map(|found| calibration::section(results, found))))
        .chain(diagnosis::section(results))
        .chain(results.bench.iter().map(bench::section))
        .chain(results.transfer.iter().map(transfer::section))
        .collect()
}
