//! Runs the commands of the tutorials, and holds each page to what they give.

mod common;

use common::{Lab, find, number};

/// The lines of a page's code blocks of one language.
fn lines_of<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks
        .filter_map(move |block| block.strip_prefix(language))
        .flat_map(str::lines)
        .filter(|line| !line.is_empty())
}

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Runs a page's commands, which must print its `text` blocks.
fn follow(page: &str) -> Lab {
    let (lab, mut printed) = (Lab::with_files("../docs/tutorial"), String::new());
    for line in lines_of(page, "sh").filter(|line| *line != "cd docs/tutorial") {
        printed += &lab.ok(line.strip_prefix("realgap ").expect("a realgap command"));
    }
    for line in lines_of(page, "text") {
        assert!(words(&printed).contains(&words(line)), "{line}\nis not in\n{printed}");
    }
    lab
}

/// Each parameter must be fitted to its true value, within a tolerance.
fn assert_fitted(lab: &Lab, truths: &[(&str, f64, f64)]) {
    let fitted = lab.results("reports/calibrate").calibration.unwrap().fits.remove(0).parameters;
    for &(name, truth, tolerance) in truths {
        let found = fitted.iter().find(|parameter| parameter.name == name).unwrap().after;
        assert!((found - truth).abs() < tolerance, "{name} is {found}, not {truth}");
    }
}

#[test]
fn the_tutorial_of_joint_logs_recovers_the_arm_that_made_them() {
    let lab = follow(include_str!("../docs/joint-logs.md"));
    // The truth is at the top of make_logs.py.
    assert_fitted(
        &lab,
        &[
            ("actuator.latency", 0.02, 0.001),
            ("joint.shoulder.armature", 0.03, 0.001),
            ("joint.elbow.armature", 0.012, 0.001),
            ("joint.shoulder.friction", 0.35, 0.015),
            ("joint.elbow.friction", 0.15, 0.01),
        ],
    );
    let scenario = lab.read("two-link/scenario.toml");
    for (name, truth, tolerance) in [("shoulder.kp", 18.0, 0.3), ("elbow.kd", 0.3, 0.02)] {
        let key = format!("\"joint.{name}\" = ");
        let estimate = scenario.lines().find_map(|line| line.strip_prefix(&key)).unwrap();
        assert!((estimate.parse::<f64>().unwrap() - truth).abs() < tolerance, "{name}");
    }
    // The first line of a row is that of the positions of all joints.
    let error = |folder: &str, params: &str| {
        let summary = lab.csv(&format!("reports/{folder}/summary.csv"));
        number(summary.iter().find(|line| line["params"] == params).unwrap(), "rms")
    };
    assert!((error("run", "nominal") - 0.068).abs() < 0.001);
    assert!(error("windows", "nominal") < error("run", "nominal"));
    assert!(error("calibrate", "calibrated") < 0.0015);
}

#[test]
fn the_tutorial_recovers_the_arm_that_made_its_recordings() {
    let page = include_str!("../docs/tutorial.md");
    let lab = follow(page);
    let scenario = lab.read("desk-arm/scenario.toml");
    assert!(lines_of(page, "toml").all(|line| scenario.contains(line)), "{scenario}");

    // The truth is at the top of make_recordings.py.
    assert_fitted(
        &lab,
        &[
            ("actuator.latency", 0.04, 0.005),
            ("actuator.lag", 0.06, 0.005),
            ("controller.gain", 6.0, 0.2),
            ("joint.shoulder.offset", 0.02, 0.002),
            ("joint.elbow.offset", -0.03, 0.002),
            ("frame.x", 1.2, 0.001),
            ("frame.y", -0.4, 0.001),
            ("frame.z", 0.75, 0.001),
            ("marker.hand.x", 0.09, 0.001),
            ("marker.hand.y", 0.02, 0.001),
        ],
    );
    let held_out = lab.csv("reports/calibrate/summary.csv");
    assert!(number(find(&held_out, &["nominal"]), "mean_mm") > 30.0);
    assert!(number(find(&held_out, &["calibrated"]), "mean_mm") < 1.2);
    assert!(number(find(&lab.csv("reports/check/summary.csv"), &["rapier"]), "mean_mm") < 1.2);
    assert!(number(find(&lab.csv("reports/compare/summary.csv"), &["aligned"]), "mean_mm") < 0.6);
}
