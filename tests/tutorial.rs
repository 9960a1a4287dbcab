//! Runs the commands of `docs/tutorial.md`, and holds the page to what they give.

mod common;

use common::{Lab, find, number};

const PAGE: &str = include_str!("../docs/tutorial.md");

/// The lines of the page's code blocks of one language.
fn lines_of(language: &str) -> impl Iterator<Item = &'static str> {
    let blocks = PAGE.split("```").skip(1).step_by(2);
    blocks
        .filter_map(move |block| block.strip_prefix(language))
        .flat_map(str::lines)
        .filter(|line| !line.is_empty())
}

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn the_tutorial_recovers_the_arm_that_made_its_recordings() {
    let (lab, mut printed) = (Lab::with_tutorial(), String::new());
    for line in lines_of("sh").filter(|line| *line != "cd docs/tutorial") {
        printed += &lab.ok(line.strip_prefix("realgap ").expect("a realgap command"));
    }
    for line in lines_of("text") {
        assert!(words(&printed).contains(&words(line)), "{line}\nis not in\n{printed}");
    }
    let scenario = lab.read("desk-arm/scenario.toml");
    assert!(lines_of("toml").all(|line| scenario.contains(line)), "{scenario}");

    // The truth is at the top of make_recordings.py.
    let fitted = lab.results("reports/calibrate").calibration.unwrap().fits.remove(0).parameters;
    for (name, truth, tolerance) in [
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
    ] {
        let found = fitted.iter().find(|parameter| parameter.name == name).unwrap().after;
        assert!((found - truth).abs() < tolerance, "{name} is {found}, not {truth}");
    }
    let held_out = lab.csv("reports/calibrate/summary.csv");
    assert!(number(find(&held_out, &["nominal"]), "mean_mm") > 30.0);
    assert!(number(find(&held_out, &["calibrated"]), "mean_mm") < 1.2);
    assert!(number(find(&lab.csv("reports/check/summary.csv"), &["rapier"]), "mean_mm") < 1.2);
    assert!(number(find(&lab.csv("reports/compare/summary.csv"), &["aligned"]), "mean_mm") < 0.6);
}
