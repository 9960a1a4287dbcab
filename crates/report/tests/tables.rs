//! What the tables and CSV files say.

mod common;

use common::*;
use realgap_model::Cause;
use realgap_results::*;

#[test]
fn a_run_is_ranked_with_its_marks_failures_and_answer() {
    let results = run("slide", "box");
    assert_has(
        &printed(&results),
        &[
            "Reference: recordings, 23 runs at 20 Hz",
            "pgs, rapier calibrated* 2.0–2.2 1.8 to 2.4 2.0–2.2 0.082–0.090 2.0–2.2 1.23 2.00",
            "rapier nominal 15.7 14.1 to 17.2 15.7 0.642",
            "ode nominal diverged at 1.30 s",
            "convex: no restitution",
            "41 samples used; recorded samples left out: 7 (dropout); noise floor 1.00 mm",
            "Uncalibrated: rapier (dt = 0.001 s) is closest",
            "Behind by 12.3 mm: pgs. Left out: ode (diverged in slide); convex (unsupported in slide).",
            "Calibrated: pgs and rapier cannot be told apart",
            "2.0–2.2 times the noise floor",
        ],
    );
    assert!(realgap_report::terminal(&results).lines().all(|line| line.chars().count() <= 112));
}

#[test]
fn sums_over_checkpoints_are_named_as_such() {
    let mut results = run("slide", "box");
    results.scenarios[0].reference.kind = ReferenceKind::Checkpoints;
    let text = printed(&results);
    assert_has(&text, &["`realgap data fetch boxes`", "cannot be compared"]);
    assert!(!text.contains("accum."));
    assert_has(&read(written(&results), "plots/slide_box_accumulated.svg"), &["over checkpoints"]);
}

#[test]
fn closed_forms_show_tiny_errors_and_the_audit() {
    let mut results = run("slide", "box");
    let (penetration_mm, energy_drift_j) = (Some(0.031), -7.7e-5);
    let audit = Audit { penetration_mm, lift_mm: None, residual_mm_per_s: None, energy_drift_j };
    results.scenarios[0].reference.kind = ReferenceKind::ClosedForm;
    results.scenarios[0].rows = vec![Row { audit: Some(audit), ..row("pgs", "nominal", 6.25e-7) }];
    assert_has(&printed(&results), &["6.25e-7", "0.031 -7.7e-5", "not a real robot"]);
}

#[test]
fn the_summary_has_every_row_and_no_timing() {
    let mut results = run("slide", "box");
    let summary = read(written(&results), "summary.csv");
    assert!(summary.starts_with(
        "scenario,engine,params,body,status,reference,samples,accumulated_m,mean_mm,final_mm,\
         mean_deg,floor_mm,"
    ));
    assert_has(&summary, &[",15.67,15.67,1.234,1,", "ode,nominal,box,diverged,recordings,,,,,,1,"]);
    assert_eq!(summary.lines().count(), 7);
    results.scenarios[0].rows[0].cost = Some(9.0);
    assert_eq!(read(written(&results), "summary.csv"), summary);
}

#[test]
fn a_large_sweep_prints_little_and_counts_what_is_missing() {
    let mut results = sweep(100);
    results.scenarios[0].rows.drain(200..203);
    let expected = [
        "9997 cells: 1 diverged",
        "3 of 10000 cells are missing",
        "cannot be told apart. Their mean error is 10.4–12.8 mm",
        "The cheapest of them is pgs with dt=0.007 friction=0",
        "Left out: 1 diverged",
    ];
    assert_has(&printed(&results), &expected);
    assert!(realgap_report::terminal(&results).lines().count() < 70);
    let out = written(&results);
    assert!(read(&out, "report.html").len() < 1_000_000);
    assert_has(&read(&out, "sweep.csv"), &["slide,0,pgs,ok,10.4,0.01,,,true,10.4,mm,0.001,0\n"]);
    for plot in ["pareto", "convergence", "pgs_heat-map"] {
        assert_has(&read(&out, &format!("plots/slide_{plot}.svg")), &["mean error (mm)"]);
    }
}

#[test]
fn a_calibration_gives_ties_warnings_causes_and_corrections() {
    let latency = Fitted {
        name: "latency".into(),
        unit: "s".into(),
        cause: Cause::Timing,
        before: 0.0,
        after: 0.10123,
        interval: Some([0.0991, 0.1034]),
        no_effect: false,
        at_bound: true,
        trades_with: vec!["lag".into()],
    };
    let [scenario, body] = ["slide", "box"].map(String::from);
    let left_out = LeftOut { scenario, body, unit: "mm".into(), nominal: Some(18.0), fitted: None };
    let fit = |engine: &str| Fit {
        engine: engine.into(),
        evaluations: 90,
        out_of_budget: false,
        kept_start: false,
        loss: [18.0, 2.0],
        parameters: vec![latency.clone()],
        left_out: vec![left_out.clone()],
        window_s: None,
        growth: None,
        combinations: Vec::new(),
        written_back: Vec::new(),
    };
    let mut results = run("slide", "box");
    let (scenarios, fits) = (vec!["slide".into()], vec![fit("rapier"), fit("pgs")]);
    results.calibration = Some(Calibration { scenarios, budget: 100, fits });
    results.diagnoses.push(Diagnosis {
        engine: "pgs".into(),
        scenario: "slide".into(),
        body: "box".into(),
        unit: "mm".into(),
        gap: 18.0,
        shares: vec![(Cause::Frames, -2.0), (Cause::Timing, 18.0)],
        noise: Some(1.0),
        unexplained: 1.0,
    });
    results.corrections.push(Correction {
        scenario: "slide".into(),
        parameter: "correction.elbow".into(),
        from: 8.0,
        until: 14.0,
        joint: "elbow".into(),
        unit: "°".into(),
        published: 65.0,
        inferred: 75.1,
        miss_mm: 50.0,
        remaining_mm: 5.0,
    });
    assert_has(
        &printed(&results),
        &[
            "pgs slide box 28.0 2.0",
            "pgs, rapier 2.0–2.2 -0.22 to +0.62 2.0–2.2",
            "Cannot be told apart: pgs, rapier (calibrated*)",
            "pgs slide box 18.0 diverged",
            "0.1012 0.0991 to 0.1034 sits at a bound; trades off with lag",
            "It comes from timing (18.0 mm). Changing frames (2.0 mm) makes it larger",
            "Correction inferred from the recordings",
            "75.1° for elbow, not the protocol's 65.0°",
        ],
    );
    assert_has(&read(written(&results), "plots/diagnosis.svg"), &["timing", "unexplained"]);
}

#[test]
fn transfer_is_sim_to_sim_and_saved_at_its_largest_budget() {
    let results = transfer();
    assert_has(&printed(&results), &["Sim-to-sim: tuned", "Real: on toss", "44 of 50"]);
    let out = written(&results);
    let sheet = read(&out, "transfer.csv");
    assert!(sheet.starts_with("method,seeds,success_rate,ci_low,ci_high,real_episodes"));
    assert_has(&sheet, &["tuned,5,0.75,0.6875,0.8125,20"]);
    assert_eq!((sheet.lines().count(), read(&out, "transfer_curves.csv").lines().count()), (4, 7));
    assert_has(&read(&out, "plots/transfer_episodes.svg"), &["sim-to-sim", "oracle"]);
}

#[test]
fn a_benchmark_shows_the_error_beside_the_speed() {
    let speeds = vec![Speed {
        scenario: "slide".into(),
        engine: "pgs".into(),
        mode: Mode::Batch,
        dt: 0.001,
        settings: String::new(),
        steps_per_s: 3.2e6,
        times_mujoco: Some(18.9),
        mean_mm: Some(22.7),
        step_error_mm: Some(0.3),
        overhead: None,
    }];
    let points = vec![(2.0, 3e6), (30.0, 2e5)];
    let scaling = vec![Scaling { axis: "joints".into(), engine: "pgs".into(), points }];
    let bench = Bench { hardware: "a laptop".into(), speeds, scaling, notes: Vec::new() };
    let results = Results { bench: Some(bench), ..Results::new(Command::Bench, 0) };
    assert_has(&printed(&results), &["pgs batch 1.00 3.20M 18.9 22.7", "pgs 3.00M 200k"]);
    let out = written(&results);
    assert_has(&read(&out, "bench.csv"), &["slide,pgs,batch,0.001,3.2e6,22.7"]);
    assert_has(&read(&out, "plots/slide_speed.svg"), &["pgs batch, 22.7 mm"]);
}
