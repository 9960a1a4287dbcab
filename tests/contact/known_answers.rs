//! The built-in contact scenarios against their closed forms.

use crate::ENGINES;
use crate::common::{Lab, assert_has, number};

/// The largest error of any track, in mm.
fn worst(arguments: &str, engine: &str) -> f64 {
    let summary = Lab::new().summary(&format!("run {arguments} -e {engine}"));
    summary.iter().map(|line| number(line, "max_mm")).fold(0.0, f64::max)
}

#[test]
fn every_engine_gets_each_contact_scenario_right() {
    for engine in ENGINES {
        // In mm. What moves may be a step's travel off, and `convex` also glides on what slides.
        let gliding = if engine == "convex" { 2.0 } else { 0.0 };
        for (scenario, allowed) in [
            ("grasp", 0.2),
            ("tower", 0.5),
            ("rest", 0.1),
            ("near-miss", 1e-6),
            ("seam", 1.0 + gliding),
            ("roll", 0.3 + gliding),
            ("push", 1.0),
            ("tumble", if engine == "rapier" { 5.0 } else { 0.1 }),
        ] {
            let error = worst(scenario, engine);
            assert!(error < allowed, "{engine} is {error} mm off in {scenario}");
        }
    }
}

#[test]
fn closed_forms_follow_rolling_friction_and_an_offset_centre_of_mass() {
    for (arguments, allowed) in [
        ("roll --set rolling_friction=5e-4", 0.5),
        ("rolling --set rolling_friction=5e-3", 1.0),
        ("tumble --set object.brick.com_y=0.01", 0.1),
    ] {
        let error = worst(arguments, "admm");
        assert!(error < allowed, "{arguments}: {error} mm");
    }
}

#[test]
fn a_closed_form_refuses_a_scene_that_it_does_not_describe() {
    for (arguments, cause) in [
        ("push --set friction.plate.robot=0.3", "no friction"),
        ("push --set actuator.latency=0.1", "no delay"),
        ("push --set friction_spread=1", "at its corners"),
        ("seam --set friction=0.05", "leaves the floor"),
        ("seam --set friction.block.second=0.5", "same friction"),
        ("seam --set object.second.z=0.001", "inside `second`"),
        ("near-miss --set object.ball.y=-0.001", "inside `post`"),
    ] {
        assert_has(&Lab::new().fails(2, &format!("run {arguments} -e pgs")), &[cause]);
    }
}
