//! The built-in scenarios of joint logs, against their real recordings.

use crate::common::{Lab, assert_has, find, number, shared};
use crate::rms;

const ENGINES: [&str; 10] = [
    "pgs",
    "admm",
    "convex",
    "compliant",
    "rapier",
    "rapier-f32",
    "rapier-impulse",
    "mujoco",
    "pybullet",
    "drake",
];

/// The error of `pgs` on the held-out runs. Every other engine is within 1% of it, or is one of
/// `refusing` and names its reason.
fn agreed_error(scenario: &str, metric: &str, refusing: &[(&str, &str)]) -> f64 {
    let arguments = format!("run {scenario} --runs held-out -e {}", ENGINES.join(","));
    let summary = Lab::with_recordings().summary(&arguments);
    let first = |engine: &str| summary.iter().find(|line| line["engine"] == engine).unwrap();
    let error = number(first("pgs"), metric);
    for line in ENGINES.map(first) {
        match refusing.iter().find(|own| own.0 == line["engine"]) {
            Some((_, reason)) => assert_has(&line["note"], &[reason]),
            None => assert!((number(line, metric) / error - 1.0).abs() < 0.01, "{line:?}"),
        }
    }
    error
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_kuka_needs_its_measured_torque_to_within_a_newton_metre() {
    let error = agreed_error("kuka-lwr4", "rms", &[("rapier-impulse", "by torque")]);
    assert!((error / 1.013 - 1.0).abs() < 0.003, "{error}");
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_pendulum_follows_its_recordings_with_the_authors_values() {
    let refusing = [("rapier-impulse", "armature")];
    assert!(agreed_error("double-pendulum", "rms", &refusing) < 0.055);
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_servo_is_held_out_by_its_gain() {
    assert!(agreed_error("servo-xl330", "mean", &[]) < 0.07);
    let lab = Lab::with_recordings();
    lab.ok("run servo-xl330 -e pgs --runs held-out --out out");
    assert_eq!(lab.csv("out/episodes.csv").iter().filter(|line| line["body"] == "all").count(), 4);
}

#[test]
#[ignore = "needs ../shared"]
fn hinged_boxes_are_scored_by_their_pose_and_their_hinge() {
    let summary = Lab::with_recordings().summary("run hinge-toss -e pgs --runs held-out");
    assert!((number(find(&summary, &["link"]), "mean_mm") - 68.0).abs() < 5.0);
    assert!((0.5..2.0).contains(&rms(&summary, &["position"])));
}

#[test]
#[ignore = "needs ../shared"]
fn every_data_set_is_fetched_at_once() {
    let lab = Lab::new();
    assert_has(&lab.fails(2, "run kuka-lwr4"), &["realgap data fetch kuka-lwr4"]);
    lab.ok(&format!("data fetch all --from '{}'", shared("data").display()));
    lab.ok("run kuka-lwr4 servo-xl330 double-pendulum hinge-toss cube-toss -e pgs --runs held-out");
}
