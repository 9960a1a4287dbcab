//! The search for effects, on an arm whose effects are known.

use crate::arm::{ARMATURE, Arm, DAMPING, FRICTION, RATE, lab};
use crate::common::assert_has;
use crate::{fit_in, fitted, kept, pooled};

fn near(found: f64, exact: f64, share: f64) {
    assert!((found / exact - 1.0).abs() < share, "{found} is not {exact}");
}

#[test]
fn an_arm_without_effects_gets_none() {
    let lab = Arm(&[]).logged(0);
    assert_has(
        &lab.says("calibrate s.toml --out out"),
        &["cross-validation keeps none", "rejected"],
    );
    let fit = fit_in(&lab, "out");
    assert_eq!(fit.parameters.len(), 6);
    for (key, exact) in [("armature", ARMATURE), ("damping", DAMPING), ("friction", FRICTION)] {
        near(fitted(&fit, &format!("joint.elbow.{key}")), exact, 0.15);
    }
}

#[test]
fn a_delay_and_a_stribeck_effect_are_found_and_the_held_out_error_falls_to_the_noise() {
    let lab = Arm(&["delay", "stribeck"]).logged(1);
    let summary = lab.summary("calibrate s.toml");
    let fit = fit_in(&lab, "out");
    assert_eq!(kept(&fit), ["delay", "stribeck"]);
    near(fitted(&fit, "actuator.latency"), 0.015, 0.1);
    near(fitted(&fit, "joint.shoulder.stribeck"), 0.3, 0.15);
    near(fitted(&fit, "joint.shoulder.stribeck_speed"), 0.3, 0.2);
    near(pooled(&summary, "calibrated", "rms"), 5e-4, 0.2);
    assert!(lab.results("out").diagnoses[0].unexplained < 1e-3);
    let again = lab.summary("run s.toml -e pgs --params out/params.toml");
    near(crate::number(again.iter().rfind(|own| own["body"] == "all").unwrap(), "rms"), 5e-4, 0.2);
}

#[test]
fn only_the_named_effects_are_tried_and_a_list_to_fit_turns_the_search_off() {
    let lab = Arm(&["link-mass"]).logged(2);
    lab.ok("calibrate s.toml --effects link-mass,lag --out out");
    let fit = fit_in(&lab, "out");
    assert_eq!(
        (kept(&fit), fit.growth.as_ref().unwrap().effects.len()),
        (vec!["link-mass".into()], 2)
    );
    // In a plane, only the moment of the upper link's mass shows, together with the lower link's mass.
    let has = |names: &[&str]| {
        fit.combinations
            .iter()
            .any(|own| names.iter().all(|name| own.terms.iter().any(|term| term.0 == *name)))
    };
    assert!(has(&["link.upper.mass", "link.upper.com_z"]) && !has(&["link.upper.com_y"]));
    near(fitted(&fit, "link.lower.mass") * fitted(&fit, "link.lower.com_z"), -1.25 * 0.14, 0.02);

    lab.ok("calibrate s.toml --fit 'joint.*.friction' --out out");
    assert!(fit_in(&lab, "out").growth.is_none());
    assert_has(&lab.fails(2, "calibrate s.toml --effects stribek"), &["did you mean `stribeck`"]);
    assert_has(&lab.says("calibrate s.toml --budget 60 --out out"), &["The budget ran out before"]);
}

#[test]
fn a_single_sine_cannot_tell_a_cable_from_inertia() {
    let (lab, sine) =
        (lab("hold_out = ['time>70%']"), |row: usize| (row as f64 / RATE * 3.0).cos() * -0.4 + 0.4);
    lab.write(
        "logs/0.csv",
        Arm(&["cable"]).log(&Vec::from_iter((0..2000).map(|row| [sine(row); 2])), 5e-4, 0),
    );
    let said = lab.says("calibrate s.toml --effects cable,delay --out out");
    assert_has(&said, &["needs more than one frequency", "realgap excite"]);
}

/// Without feedback the arm is a double pendulum, whose whole swings no fit could follow.
#[test]
fn a_chaotic_swing_is_fitted_in_windows() {
    let lab = lab("");
    lab.write("arm.urdf", crate::arm::URDF.replace("revolute", "continuous"));
    lab.write("swing.toml", "duration = 20\n[robot]\nmodel = 'arm.urdf'\nstart = [2.6, 0.5]\n[[track]]\nname = 'lower'\n[parameters]\njoint.shoulder.damping = 0.001\njoint.elbow.damping = 0.0004\njoint.elbow.friction = 0\nintegrator = 'implicit'\n");
    let (library, engine) =
        (realgap::library(), realgap::engines::Catalogue::default().get("pgs").unwrap());
    let scenario = library.scenario(lab.path("swing.toml").to_str().unwrap(), None).unwrap();
    let mut experiment = scenario.experiment(&Default::default());
    (experiment.sensing, experiment.sample_interval) = (realgap::rollout::Sensing::Motion, 0.005);
    let frames =
        realgap::rollout::roll_out(&*engine, &mut [(&experiment).into()]).remove(0).unwrap().joints;
    let line = |(frame, time): (usize, &f64)| {
        let [[a, da, _], [b, db, _]] = frames.frame(frame) else { unreachable!() };
        format!("{time},{a},{b},{da},{db}\n")
    };
    lab.write(
        "logs/0.csv",
        format!(
            "time,shoulder.position,elbow.position,shoulder.velocity,elbow.velocity\n{}",
            String::from_iter(frames.times.iter().enumerate().map(line))
        ),
    );
    lab.write("s.toml", "[robot]\nmodel = 'arm.urdf'\n[parameters]\njoint.elbow.friction = 0\nintegrator = 'implicit'\n[reference]\nfiles = 'logs/*.csv'\n");
    assert_has(
        &lab.says("calibrate s.toml --fit 'joint.*.damping' --out out"),
        &["fitted in windows"],
    );
    let fit = fit_in(&lab, "out");
    near(fitted(&fit, "joint.shoulder.damping"), 0.001, 0.05);
    near(fitted(&fit, "joint.elbow.damping"), 0.0004, 0.05);
}

/// Set REALGAP_SEEDS to try more than one seed of each.
#[test]
#[ignore = "takes minutes"]
fn each_effect_is_found_and_few_searches_add_one_that_is_not_there() {
    let cases: [&[&str]; 18] = [
        &[],
        &["delay"],
        &["lag"],
        &["torque-gain"],
        &["bias"],
        &["cable"],
        &["stribeck"],
        &["dahl"],
        &["load-friction"],
        &["angle-friction"],
        &["direction-friction"],
        &["drag"],
        &["ripple"],
        &["voltage-limit"],
        &["link-mass"],
        &["backlash"],
        &["elasticity"],
        &["delay", "load-friction", "ripple"],
    ];
    let seeds: u64 = std::env::var("REALGAP_SEEDS").map_or(1, |own| own.parse().unwrap());
    let (mut missed, mut spurious) = (0, 0);
    for (seed, present) in (3000..).zip((0..seeds).flat_map(|_| cases)) {
        let lab = Arm(present).logged(seed);
        let error = pooled(&lab.summary("calibrate s.toml"), "calibrated", "rms");
        let found = kept(&fit_in(&lab, "out"));
        println!("{seed}: {present:?} gave {found:?}, {error:.5} rad");
        missed += usize::from(present.iter().any(|own| !found.contains(&own.to_string())));
        spurious += usize::from(found.iter().any(|own| !present.contains(&&own[..])));
    }
    let searches = seeds as usize * cases.len();
    println!("Of {searches} searches, {missed} missed an effect and {spurious} added one.");
    assert!(10 * missed < searches && 10 * spurious < searches);
}
