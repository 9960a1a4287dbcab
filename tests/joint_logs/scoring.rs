//! Open loop, windows and torque, and what is held out.

use crate::common::{assert_has, find, number};
use crate::{INERTIA, pushed, rms, table, wheel_lab};

#[test]
fn windows_restart_from_the_measured_state_so_a_drift_grows_with_the_horizon_alone() {
    // A motor that is 10% too strong gains t²/10 rad. Its RMS over T s is T² / (10 √5).
    let lab = wheel_lab("[parameters]\ndt = 0.0001\nactuator.strength = 1.1");
    lab.write("logs/a.csv", pushed(0.0, 0.0, 1.0));
    for (options, span) in
        [("", 2.0), ("--score windows", 0.5), ("--score windows --window 1", 1.0)]
    {
        let error = rms(&lab.summary(&format!("run s.toml -e pgs {options}")), &["position"]);
        let exact = span * span / 10.0 / 5.0_f64.sqrt();
        assert!((error / exact - 1.0).abs() < 0.03, "{options}: {error} for {exact}");
        assert_eq!(lab.read("out/report.html").contains("orizon"), span < 2.0, "{options}");
    }
}

#[test]
fn torque_is_scored_against_what_the_measured_motion_needs() {
    let lab = wheel_lab("score = 'torque'\nskip = 0.1\n[parameters]\njoint.axle.damping = 0.2");
    // The real wheel has twice that damping, so the error is 0.2 v.
    let row = |t: f64| {
        let rate = std::f64::consts::PI;
        let (sine, cosine) = (rate * t).sin_cos();
        vec![sine, -INERTIA * rate * rate * sine + 0.4 * rate * cosine]
    };
    lab.write("logs/a.csv", table("axle.position,axle.effort", 8.1, row));
    let summary = lab.summary("run s.toml -e pgs,rapier,rapier-impulse");
    let exact = 0.2 * std::f64::consts::PI / 2.0_f64.sqrt();
    for engine in ["pgs", "rapier"] {
        assert!((rms(&summary, &[engine]) / exact - 1.0).abs() < 0.01, "{engine}");
    }
    assert_has(&summary.last().unwrap()["note"], &["by torque"]);

    lab.write("logs/a.csv", pushed(0.0, 0.0, 1.0));
    assert_has(&lab.fails(2, "run s.toml"), &["a.csv", "axle.effort"]);
}

#[test]
fn one_log_is_split_by_time_and_the_fit_sees_only_its_first_part() {
    // The motor is 20% stronger than it should be for 2 s, and then pushes no more.
    let lab = wheel_lab("hold_out = ['time>50%']\n[parameters]\ndt = 0.0002");
    let row = |t: f64| vec![1.2 * t.min(2.0).powi(2) + 4.8 * (t - 2.0).max(0.0), 1.0];
    lab.write("logs/a.csv", table("axle.position,axle.command.effort", 4.0, row));
    lab.ok("calibrate s.toml --fit actuator.strength --out out");
    let fit = lab.results("out").calibration.unwrap().fits.remove(0);
    assert!((fit.parameters[0].after - 1.2).abs() < 2e-3, "{:?}", fit.parameters);
    let summary = lab.csv("out/summary.csv");
    assert!(rms(&summary, &["calibrated"]) > rms(&summary, &["nominal"]));
    assert_eq!(number(find(&summary, &["calibrated", "axle"]), "samples"), 201.0);
    assert_has(&lab.fails(2, "calibrate s.toml --hold-out 'time>9'"), &["a.csv", "4.000 s"]);
}

#[test]
fn the_effort_that_an_engine_applies_is_scored_and_is_held_to_its_limit() {
    let lab = wheel_lab("[parameters]\ndt = 0.0001\nactuator.max_effort = 0.5");
    let headings = "axle.position,axle.effort,axle.command.effort";
    lab.write("logs/a.csv", table(headings, 2.0, |t| vec![t * t / 2.0, 0.5, 3.0]));
    let summary = lab.summary("run s.toml -e pgs,convex,rapier");
    for engine in ["pgs", "convex", "rapier"] {
        assert!(rms(&summary, &[engine, "effort"]) < 1e-6, "{engine}");
        assert!(rms(&summary, &[engine, "position"]) < 1e-4, "{engine}");
    }
}
