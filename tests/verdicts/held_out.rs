//! A fitted row is never scored on what it was fitted to.

use realgap::calibrate::ParamsFile;

use crate::common::{Lab, assert_has, find, number};
use crate::desk_arm;

const RUN: &str = "run desk-arm/scenario.toml -e pgs --params fit/params.toml";

#[test]
fn with_a_fitted_row_every_row_is_scored_on_held_out_runs() {
    let lab = Lab::new();
    let runs =
        |arguments| Vec::from_iter(lab.summary(arguments).iter().map(|line| line["runs"].clone()));
    assert_eq!(runs("run single-joint -e pgs"), ["held-out"; 2]);
    assert_eq!(runs("sweep single-joint --params calibrated --vary dt=0.002"), ["held-out"]);
    assert_eq!(runs("run single-joint -e pgs --params nominal"), ["all"]);
    let asked = lab.summary("run single-joint -e pgs --runs all");
    assert_eq!(find(&asked, &["calibrated"])["fitted_on_reference"], "true");
}

#[test]
fn renaming_adding_or_copying_a_file_does_not_pass_a_fit_run_off_as_held_out() {
    let lab = desk_arm();
    lab.ok("calibrate desk-arm/scenario.toml --out fit");
    let honest = number(&lab.summary(RUN)[0], "mean_mm");
    // Take 1 is a fit run. As take 0 and take 9 it shifts the split, and falls among the held out.
    std::fs::rename(lab.path("takes/take_1.csv"), lab.path("takes/take_9.csv")).unwrap();
    assert!((number(&lab.summary(RUN)[0], "mean_mm") - honest).abs() < 1e-9);
    lab.write("takes/take_0.csv", lab.read("takes/take_9.csv"));
    lab.write("takes/take_10.csv", lab.read("takes/take_9.csv"));
    assert_has(&lab.says(&format!("{RUN} --out out")), &["2 held-out runs", "Not held out"]);
    assert!((number(&lab.csv("out/summary.csv")[0], "mean_mm") - honest).abs() < 1e-9);
    // The same recordings under another scenario name are still known.
    lab.write(
        "desk-arm/other.toml",
        lab.read("desk-arm/scenario.toml").replace("\"desk-arm\"", "\"other\""),
    );
    let other = lab.summary("run desk-arm/other.toml -e pgs --params fit/params.toml --runs all");
    assert_eq!(other[0]["fitted_on_reference"], "true");
}

/// Scenarios `a` and `b`, each with two of the tutorial's takes.
fn two_scenarios() -> Lab {
    let lab = desk_arm();
    for (name, takes) in [("a", "[12]"), ("b", "[34]")] {
        let text =
            lab.read("desk-arm/scenario.toml").replace("\"desk-arm\"", &format!("\"{name}\""));
        lab.write(
            &format!("desk-arm/{name}.toml"),
            text.replace("take_*", &format!("take_{takes}")),
        );
    }
    lab
}

#[test]
fn left_out_figures_do_not_depend_on_a_start_that_was_fitted() {
    let lab = two_scenarios();
    let left_out = |options: &str, out| {
        lab.ok(&format!(
            "calibrate desk-arm/a.toml desk-arm/b.toml --fit 'actuator.la*' {options} --out {out}"
        ));
        lab.results(out).calibration.unwrap().fits.remove(0).left_out
    };
    let from_nominal = left_out("", "fit");
    assert!(from_nominal.len() == 2 && from_nominal[0].nominal > Some(30.0));
    assert_eq!(left_out("--params fit/params.toml", "again"), from_nominal);
    assert_eq!(left_out("--no-left-out", "quick"), []);
}

#[test]
fn users_name_the_held_out_scenarios_and_files() {
    let lab = two_scenarios();
    let fitted = |arguments: &str| {
        lab.ok(&format!("calibrate {arguments} --fit actuator.lag --out out"));
        let judged =
            Vec::from_iter(lab.results("out").scenarios.iter().map(|own| own.reference.runs));
        (ParamsFile::load(&lab.path("out/params.toml")).unwrap(), judged)
    };
    let (file, judged) = fitted("desk-arm/a.toml desk-arm/b.toml --hold-out b");
    assert_eq!(
        (&file.scenarios[..], file.fit_runs.len(), &judged[..]),
        (&["a".to_owned()][..], 1, &[1, 2][..])
    );
    assert!(lab.results("out").calibration.unwrap().fits[0].left_out.is_empty());
    let (by_flag, judged) = fitted("desk-arm/scenario.toml --hold-out takes/take_3.csv");
    assert_eq!((by_flag.fit_runs.len(), judged[0]), (3, 1));
    let named = lab
        .read("desk-arm/scenario.toml")
        .replace("[reference]\n", "[reference]\nhold_out = [\"take_3\"]\n");
    lab.write("desk-arm/named.toml", named);
    assert_eq!(fitted("desk-arm/named.toml").0.fit_runs, by_flag.fit_runs);
    assert_has(
        &lab.fails(2, "calibrate desk-arm/a.toml --hold-out take_7"),
        &["to hold out `take_7`"],
    );
    assert_has(&lab.fails(2, "calibrate desk-arm/a.toml --hold-out a"), &["nothing to fit"]);
}
