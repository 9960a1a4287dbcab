//! `realgap calibrate` on synthetic recordings, whose true parameters are known.

mod common;

use std::fmt::Write;

use common::{Lab, find, number};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap::results::Fitted;

const ARM: &str = r#"
duration = 4.5
robot = { urdf = "builtin:mico2.urdf" }
controller.waypoints = [
  { time = 0, degrees = [20, -30, 20, 0, 0, 0] },
  { time = 2, degrees = [0, -50, 50, 0, 0, 0] },
]
track = [{ name = "wrist", body = "link_6" }]
parameters = { actuator.max_speed = 0.6, dt = 0.005 }
reference = { files = "runs/*.tum", align = "none" }
"#;

/// Writes `scenario` as s.toml, and noisy recordings of it with these true values. Each run has its
/// own small shift and its own delay, as real ones do, and white noise on top.
fn record(lab: &Lab, scenario: &str, truth: &[(&str, f64)], runs: usize, seed: u64) {
    lab.write("s.toml", scenario);
    let scenario = realgap::library().scenario(lab.path("s.toml").to_str().unwrap(), None).unwrap();
    let experiment = scenario
        .experiment(&truth.iter().map(|&(name, value)| (name.into(), value.into())).collect());
    let engine = realgap::engines::Catalogue::default().get("pgs").unwrap();
    let rollout =
        realgap::scenarios::roll_out(&*engine, &mut [(&experiment).into()]).remove(0).unwrap();
    let path = experiment.record(&rollout.paths).remove(0);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut noise = |size: f64| {
        realgap::model::Vector::from_fn(|_, _| size * random.sample::<f64, _>(StandardNormal))
    };
    for run in 0..runs {
        let (shift, delay, mut text) = (noise(5e-4), noise(2e-3).x, String::new());
        for (time, pose) in path.samples() {
            let pose = path.at(time - delay).unwrap_or(*pose);
            let at = pose.translation.vector + shift + noise(3e-4);
            let turn = realgap::model::Rotation::from_scaled_axis(noise(1e-3)) * pose.rotation;
            writeln!(
                text,
                "{time} {} {} {} {} {} {} {}",
                at.x, at.y, at.z, turn.i, turn.j, turn.k, turn.w
            )
            .unwrap();
        }
        lab.write(&format!("runs/{run}.tum"), text);
    }
}

fn fitted(lab: &Lab, arguments: &str) -> Vec<Fitted> {
    lab.ok(&format!("calibrate s.toml {arguments} --out out"));
    lab.results("out").calibration.unwrap().fits.remove(0).parameters
}

#[test]
fn known_parameters_are_recovered_and_the_intervals_cover_as_often_as_they_claim() {
    let truth = [
        ("actuator.latency", 0.04),
        ("controller.gain", 7.0),
        ("joint.joint_3.offset", 0.01),
        ("base.z", -0.004),
    ];
    let (lab, mut covered) = (Lab::new(), 0);
    for seed in 0..40 {
        record(&lab, ARM, &truth, 16, seed);
        let parameters = fitted(&lab, &truth.map(|(name, _)| format!("--fit {name}")).join(" "));
        for (fitted, (_, truth)) in parameters.iter().zip(truth) {
            let [low, high] = fitted.interval.unwrap();
            assert!((fitted.after / truth - 1.0).abs() < 0.25, "{fitted:?}");
            covered += usize::from((low..=high).contains(&truth));
        }
    }
    // 152 of 160 are expected, with a standard deviation of 2.8.
    println!("{covered} of 160 intervals hold the truth");
    assert!((144..=159).contains(&covered), "{covered} of 160");
}

#[test]
fn contact_parameters_are_recovered() {
    let lab = Lab::new();
    let bounce = lab
        .ok("show bounce")
        .replace("closed_form = \"bounce\"", "files = \"runs/*.tum\"\nalign = \"none\"");
    let thrown = bounce
        .replace("mass = 0.4", "mass = 0.4\nvelocity = [2, 0, 0]")
        .replace("restitution = 0.6", "restitution = 0.3\nfriction = 0.1");
    record(&lab, &thrown, &[("restitution", 0.45), ("friction", 0.06)], 6, 1);
    let parameters = fitted(&lab, "--fit restitution --fit friction --budget 400");
    assert!(
        (parameters[0].after - 0.45).abs() < 0.01 && (parameters[1].after - 0.06).abs() < 0.003,
        "{parameters:?}"
    );
}

#[test]
fn it_names_parameters_that_do_nothing_trade_off_or_end_at_a_bound() {
    let lab = Lab::new();
    record(&lab, ARM, &[("base.z", 0.01), ("actuator.lag", 0.08)], 4, 2);
    let parameters =
        fitted(&lab, "--fit friction --fit base.z --fit frame.z --fit actuator.lag=0:0.05");
    assert!(parameters[0].no_effect && parameters[0].after == parameters[0].before);
    assert_eq!(parameters[1].trades_with, ["frame.z"]);
    assert!(parameters[3].at_bound && !parameters[1].at_bound && !parameters[1].no_effect);
    assert!(lab.fails(2, "calibrate s.toml --fit actuator.latncy").contains("`actuator.latency`"));
    assert!(lab.fails(2, "calibrate s.toml --fit pgs.cone").contains("sweep it"));
    assert!(lab.fails(2, "calibrate cube-push").contains("realgap data fetch collins2019"));
}

#[test]
fn a_wrong_command_is_flagged_and_is_corrected_only_if_the_scenario_allows_it() {
    let lab = Lab::new();
    record(
        &lab,
        ARM,
        &[("correction.s.1.joint_2", 8_f64.to_radians()), ("actuator.latency", 0.02)],
        4,
        3,
    );
    assert!(lab.says("calibrate s.toml --out out").contains("Suspect command: from 0 s"));
    assert!(
        lab.results("out").corrections.is_empty()
            && !lab.read("out/params.toml").contains("correction")
    );
    lab.write("s.toml", format!("{ARM}controller.infer_corrections = true"));
    assert!(lab.ok("calibrate s.toml --out out").contains("Correction"));
    let results = lab.results("out");
    let [correction] = &results.corrections[..] else { panic!("{:?}", results.corrections) };
    assert!(
        correction.joint == "joint_2" && (correction.inferred + 22.0).abs() < 0.3,
        "{correction:?}"
    );
    let diagnosis = &results.diagnoses[0];
    let explained: f64 = diagnosis.shares.iter().map(|share| share.1).sum();
    assert!(
        (explained + diagnosis.noise.unwrap() + diagnosis.unexplained - diagnosis.gap).abs() < 1e-9
    );
    assert!(
        diagnosis.shares[0].0 == realgap::model::Cause::Command
            && diagnosis.shares[0].1 > 0.7 * diagnosis.gap
    );

    let held_out = lab.csv("out/summary.csv");
    lab.ok("run s.toml -e pgs --params out/params.toml --runs held-out --out again");
    assert_eq!(
        lab.csv("again/summary.csv")[0]["mean_mm"],
        find(&held_out, &["calibrated"])["mean_mm"]
    );
    lab.ok("inspect out/model/s/robot.urdf");
}

#[test]
fn a_note_is_printed_under_the_scenario_that_it_is_about() {
    let lab = Lab::new();
    record(&lab, ARM, &[], 2, 6);
    std::fs::rename(lab.path("runs"), lab.path("fine")).unwrap();
    lab.write("fine.toml", ARM.replace("runs/", "fine/"));
    record(&lab, ARM, &[("correction.s.1.joint_2", 8_f64.to_radians())], 2, 7);
    lab.ok("calibrate fine.toml s.toml --fit actuator.lag --no-left-out --out out");
    let notes = Vec::from_iter(lab.results("out").scenarios.iter().map(|own| own.notes.len()));
    assert_eq!(notes, [0, 1]);
}

#[test]
fn held_out_runs_have_no_say_in_the_fit() {
    let lab = Lab::new();
    record(&lab, ARM, &[("base.x", 0.01)], 4, 4);
    let honest = fitted(&lab, "--fit base.x");
    let (spoiled, fit_run) = (Lab::new(), lab.read("runs/0.tum"));
    record(&spoiled, ARM, &[("base.x", 0.03)], 4, 4);
    spoiled.write("runs/0.tum", fit_run);
    spoiled.write("runs/2.tum", lab.read("runs/2.tum"));
    assert_eq!(fitted(&spoiled, "--fit base.x"), honest);
    assert!(number(find(&spoiled.csv("out/summary.csv"), &["calibrated"]), "mean_mm") > 15.0);
}

#[test]
fn a_killed_fit_resumes_to_the_same_values_at_any_number_of_jobs() {
    let lab = Lab::new();
    record(&lab, ARM, &[("actuator.latency", 0.03)], 4, 5);
    let calibrate = "calibrate s.toml --set dt=0.0005 --budget 150";
    let journal = lab.kill_once_journalled(&format!("{calibrate} --jobs 1 --out out"), 2);
    lab.ok(&format!("{calibrate} --jobs 2 --out out"));
    lab.ok(&format!("{calibrate} --jobs 3 --out fresh"));
    assert!(lab.read("out/params.toml") == lab.read("fresh/params.toml") && !journal.exists());
}
