//! Fits never end worse than they began, keep to their budget, and say only what they know.

use realgap::results::Fit;

use crate::common::{Lab, assert_has};
use crate::{case, desk_arm, record};

fn fit(lab: &Lab, arguments: &str) -> Fit {
    lab.ok(&format!("calibrate {arguments} --out out"));
    lab.results("out").calibration.unwrap().fits.remove(0)
}

#[test]
fn a_small_pendulums_friction_and_damping_are_found_with_the_default_bounds() {
    for (name, parameter) in
        [("calibrate-worse-than-start", "friction"), ("false-at-a-bound", "damping")]
    {
        for options in [String::new(), format!("--set joint.hinge.{parameter}=0.0005")] {
            let fit =
                fit(&case(name), &format!("scenario.toml --fit joint.hinge.{parameter} {options}"));
            let found = &fit.parameters[0];
            assert!((found.after / 5e-4 - 1.0).abs() < 0.02 && !found.at_bound, "{fit:?}");
            assert!(fit.loss[1] <= fit.loss[0] && !fit.out_of_budget, "{fit:?}");
        }
    }
}

#[test]
fn joint_effects_are_found_together_on_robots_of_any_size() {
    let lab = case("false-at-a-bound");
    let scenario = lab.read("scenario.toml");
    for scale in [0.01, 1.0, 1000.0] {
        let urdf = format!("{scale}.urdf");
        let mut text = lab
            .read("pendulum.urdf")
            .replace("value=\"0.03\"", &format!("value=\"{}\"", 0.03 * scale));
        for moment in ["4e-4", "9e-4", "7e-4", "1e-4"] {
            text = text.replace(
                &format!("\"{moment}\""),
                &format!("\"{}\"", moment.parse::<f64>().unwrap() * scale),
            );
        }
        lab.write(&urdf, text);
        let truth = [("armature", 2e-4), ("damping", 3e-4), ("friction", 4e-4)]
            .map(|(key, own)| (key, own * scale));
        let set = truth.map(|(key, value)| format!("--set joint.hinge.{key}={value}")).join(" ");
        record(&lab, &scenario, &format!("--urdf {urdf} {set}"), &["swing.tum"]);
        let asked = truth.map(|(key, _)| format!("--fit joint.hinge.{key}")).join(" ");
        let fit = fit(&lab, &format!("scenario.toml --urdf {urdf} {asked}"));
        for (found, (_, value)) in fit.parameters.iter().zip(truth) {
            assert!((found.after / value - 1.0).abs() < 0.03, "at scale {scale}: {fit:?}");
        }
    }
}

#[test]
fn a_fit_that_cannot_improve_keeps_its_start() {
    let lab = case("calibrate-worse-than-start");
    let printed = lab.says("calibrate scenario.toml --fit joint.hinge.friction=0.1:0.2 --out out");
    assert_has(&printed, &["found nothing better"]);
    assert!(!lab.read("out/params.toml").contains("joint.hinge.friction\" ="));
    let fit = fit(&lab, "scenario.toml --fit joint.hinge.armature");
    assert!(fit.loss[1] <= fit.loss[0], "{fit:?}");
}

#[test]
fn a_fit_keeps_to_its_budget_and_has_no_intervals_if_that_runs_out() {
    let lab = desk_arm();
    for budget in [8, 40, 70, 800] {
        let printed =
            lab.says(&format!("calibrate desk-arm/scenario.toml --budget {budget} --out out"));
        let fit = lab.results("out").calibration.unwrap().fits.remove(0);
        let has_intervals = fit.parameters.iter().any(|own| own.interval.is_some());
        assert!(fit.evaluations <= budget && fit.loss[1] <= fit.loss[0], "{fit:?}");
        assert_eq!(
            [fit.out_of_budget, printed.contains("ran out"), !has_intervals],
            [budget < 800; 3]
        );
    }
}

const LONG_ROLL: &str = r#"
duration = 20
object = [
  { name = "table", shape = "plane" },
  { name = "ball", shape.sphere = { radius = 0.02 }, mass = 0.1, position = [0, 0, 0.02] },
]
track = [{ name = "ball" }]
parameters = { dt = 0.01 }
[reference]
files = "runs/*.tum"
align = "none"
"#;

/// A whole deviation of slope rolls the ball out of bounds on either side.
#[test]
fn a_parameter_whose_probes_both_diverge_is_not_said_to_have_no_effect() {
    let lab = Lab::new();
    lab.write("roll.toml", LONG_ROLL);
    record(&lab, LONG_ROLL, "--set gravity.slope_x=0.0002", &["runs/1.tum", "runs/2.tum"]);
    let found = fit(&lab, "roll.toml --fit gravity.slope_x --fit object.ball.mass").parameters;
    assert!(!found[0].no_effect && (found[0].after - 2e-4).abs() < 1e-5, "{found:?}");
    assert!(found[1].no_effect, "{found:?}");
}

#[test]
fn values_that_match_nothing_and_an_empty_file_are_named() {
    let lab = Lab::new();
    lab.write(
        "other.toml",
        "scenarios = [\"x\"]\n[values]\nfricton = 0.2\n\"joint.elbow.offset\" = 0.1",
    );
    lab.write("empty.toml", "");
    lab.write("quoted.toml", "[values]\ndt = \"0.002\"");
    assert_has(
        &lab.says("run slide -e pgs --params other.toml"),
        &["not used: fricton, joint.elbow.offset"],
    );
    assert_has(&lab.says("run slide -e pgs --params empty.toml"), &["holds no values"]);
    assert_has(&lab.fails(2, "run slide --params quoted.toml"), &["quoted text"]);
    assert_has(&lab.fails(2, "sweep slide --vary convex.stiffness=1e3,1e4"), &["add -e convex"]);
}

#[test]
fn an_export_moves_a_mimic_joint_with_its_leaders_offset() {
    let lab = case("export-mimic");
    lab.ok("calibrate s.toml --fit actuator.latency --budget 8 --out out");
    let robot = realgap::formats::Robot::load(&lab.path("out/model/s/robot.urdf")).unwrap();
    let mimic = robot.bodies.iter().find_map(|body| body.joint.mimic).unwrap();
    assert!((mimic.offset - 0.1).abs() < 1e-12, "{mimic:?}");
}
