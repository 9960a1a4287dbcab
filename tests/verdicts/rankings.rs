//! No winner is named that the data cannot tell from the rest.

use crate::common::{Lab, assert_has, find, number};
use crate::desk_arm;

#[test]
fn the_default_run_ties_the_engines_within_each_set_of_parameters() {
    let lab = Lab::new();
    let printed = lab.says("run --out out");
    let all = "admm, compliant, convex, pgs and rapier cannot be told apart";
    assert_has(&printed, &[&format!("Uncalibrated: {all}"), &format!("Calibrated: {all}")]);
    assert_has(&printed, &["in cube-push, `cube` really moves 9", "is missed by admm, compliant"]);
    for scenario in &lab.results("out").scenarios[..2] {
        assert_eq!(Vec::from_iter(scenario.tie_groups().iter().map(Vec::len)), [5, 5]);
    }
    let plot = lab.read("out/plots/two-joint_wrist_error.svg");
    assert_has(&plot, &["admm, compliant, convex, pgs, rapier (calibrated)"]);
    let summary = lab.csv("out/summary.csv");
    let missed = |params| find(&summary, &["pgs", params, "cube"])["missed"].clone();
    assert_eq!([missed("nominal"), missed("calibrated")], ["true", "false"]);
}

#[test]
fn ties_survive_a_merge_and_hold_in_sweeps_and_calibrations() {
    let lab = desk_arm();
    lab.ok("run desk-arm/scenario.toml -e pgs --out a");
    lab.ok("run desk-arm/scenario.toml -e rapier --out b");
    assert_has(&lab.says("report a b"), &["Uncalibrated: pgs and rapier cannot be told apart"]);
    let sweep = lab.says("sweep desk-arm/scenario.toml -e pgs,admm --vary actuator.lag=0,0.06");
    assert_has(&sweep, &["2 cells, of admm and pgs, cannot be told apart", "admm, pgs 0.06 "]);
    let fit = lab.says("calibrate desk-arm/scenario.toml -e pgs,admm");
    assert_has(&fit, &["Calibrated: admm and pgs cannot be told apart"]);
}

#[test]
fn a_real_lead_is_named_with_those_left_out() {
    let printed = Lab::new().says("run slide bounce -e pgs,convex,compliant");
    assert_has(
        &printed,
        &["pgs (dt = 0.001 s) is closest", "Left out: compliant (unsupported in bounce)"],
    );
}

#[test]
fn noise_that_was_not_measured_is_not_zero() {
    let printed =
        crate::case("false-at-a-bound").says("calibrate scenario.toml --fit joint.hinge.damping");
    assert!(
        printed.contains("noise that was not measured") && !printed.contains("own noise"),
        "{printed}"
    );
}

#[test]
fn solves_that_did_not_converge_are_shown() {
    let lab = Lab::new();
    assert_has(&lab.says("run stack -e pgs --set pgs.iterations=1 --out out"), &["unconverged"]);
    assert!(number(&lab.csv("out/summary.csv")[0], "unconverged") > 0.5);
    lab.ok("sweep stack --vary pgs.iterations=1,2 --out sweep");
    assert!(number(&lab.csv("sweep/sweep.csv")[0], "unconverged") > 0.5);
}
