//! Calibrating actuators: the search for effects, the fit written back, its ranges, and `excite`.

mod arm;
#[path = "../common/mod.rs"]
mod common;
mod data_sets;
mod excitation;
mod ranges;
mod search;
mod write_back;

use realgap::results::{Fit, Verdict};

use common::{Lab, Line, number};

/// The first fit of the calibration in a folder.
fn fit_in(lab: &Lab, folder: &str) -> Fit {
    lab.results(folder).calibration.unwrap().fits.remove(0)
}

/// The effects that it kept, in alphabetical order.
fn kept(fit: &Fit) -> Vec<String> {
    let effects =
        fit.growth.iter().flat_map(|own| &own.effects).filter(|own| own.verdict == Verdict::Kept);
    let mut names = Vec::from_iter(effects.map(|own| own.name.clone()));
    names.sort();
    names
}

fn fitted(fit: &Fit, name: &str) -> f64 {
    fit.parameters
        .iter()
        .find(|own| own.name == name)
        .unwrap_or_else(|| panic!("{name} was not fitted"))
        .after
}

/// A figure of the first channel that is pooled over the joints, in the last row that has it.
fn pooled(summary: &[Line], params: &str, metric: &str) -> f64 {
    number(
        summary.iter().find(|line| line["body"] == "all" && line["params"] == params).unwrap(),
        metric,
    )
}
