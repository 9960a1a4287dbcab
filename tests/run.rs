//! `realgap run` with nothing installed: the default job, the closed forms and bad input.

mod common;

use common::{Lab, find, number};

const OURS: [&str; 4] = ["pgs", "admm", "convex", "compliant"];
const GRAVITY: f64 = 9.81;
/// The default step, in s. A first-order step is off by less than one step of travel.
const DT: f64 = 1e-3;

#[test]
fn the_default_run_scores_five_engines_against_checkpoints_and_says_so() {
    let lab = Lab::new();
    let printed = lab.says("run --out out");
    assert_eq!(printed.matches("realgap data fetch collins2019").count().min(3), 3);
    assert!(!printed.contains('\u{1b}'));
    let summary = lab.csv("out/summary.csv");
    assert!(
        summary.iter().all(|line| line["reference"] == "checkpoints" && line["status"] == "ok")
    );
    for engine in OURS.into_iter().chain(["rapier"]) {
        for scenario in ["single-joint", "two-joint", "cube-push"] {
            let error =
                |params| number(find(&summary, &[scenario, engine, params, "wrist"]), "mean_mm");
            assert!(error("calibrated") < error("nominal") / 3.0, "{engine} on {scenario}");
        }
    }
    assert!(lab.read("out/report.html").len() < 5_000_000);
    let path = lab.read("out/trajectories/cube-push_rapier_nominal_wrist.tum");
    let first: Vec<f64> = path
        .lines()
        .find(|line| !line.starts_with('#'))
        .unwrap()
        .split(' ')
        .map(|x| x.parse().unwrap())
        .collect();
    assert!(first[1].abs().max((first[2] - 0.0671).abs()).max((first[3] - 0.8719).abs()) < 1e-4);
}

#[test]
fn results_do_not_depend_on_the_number_of_jobs() {
    let lab = Lab::new();
    let [one, three] = [1, 3].map(|jobs| {
        lab.ok(&format!("run single-joint stack --jobs {jobs} --out {jobs}"));
        let mut results = lab.results(&jobs.to_string());
        results
            .scenarios
            .iter_mut()
            .flat_map(|scenario| &mut scenario.rows)
            .for_each(|row| row.cost = None);
        (results, lab.read(&format!("{jobs}/summary.csv")))
    });
    assert!(one == three);
}

#[test]
fn in_free_motion_our_engines_agree_with_rapier_to_a_millimetre() {
    let lab = Lab::new();
    lab.ok("run two-joint --params nominal --out out");
    for engine in OURS {
        assert!(
            lab.furthest_apart(
                "out/trajectories/two-joint_rapier_nominal_wrist.tum",
                &format!("out/trajectories/two-joint_{engine}_nominal_wrist.tum")
            ) < 1e-3
        );
    }
}

#[test]
fn each_solver_meets_the_closed_forms_within_its_methods_error() {
    let summary = Lab::new().summary("run slide slide-diagonal incline-stick incline-slip rolling bounce -e pgs,admm,convex,compliant");
    // In mm. Convex contact throws a sliding body up at μ v, and creeps at σ g dt; compliant contact sinks by
    // m g / k and creeps at up to its slip speed.
    let (lift, sink) = (0.3_f64.powi(2) / (2.0 * GRAVITY) * 1e3, 0.4 * GRAVITY / 5e4 * 1e3);
    let slack = [
        (0.0, 0.0),
        (0.0, 0.0),
        (lift, 1e-3 * GRAVITY * DT * 2.0 * 1e3),
        (sink * 2.0, sink + 1e-4 * 2.0 * 1e3),
    ];
    for (engine, (sliding, sticking)) in OURS.into_iter().zip(slack) {
        let worst = |scenario| number(find(&summary, &[scenario, engine]), "max_mm");
        for scenario in ["slide", "slide-diagonal", "incline-slip", "rolling"] {
            assert!(worst(scenario) < 1.0 * DT * 1e3 + sliding, "{engine} on {scenario}");
        }
        assert!(worst("incline-stick") < 1e-3 + sticking, "{engine}");
    }
    // Each bounce is late by up to two steps, at up to 2.4 m/s.
    for engine in ["pgs", "admm", "convex"] {
        assert!(
            number(find(&summary, &["bounce", engine]), "max_mm") < 2.0 * 2.4 * DT * 1e3,
            "{engine}"
        );
    }
    assert_eq!(find(&summary, &["bounce", "compliant"])["status"], "unsupported");
}

#[test]
fn the_pyramid_is_biased_off_its_axes_and_the_convex_model_lifts() {
    let lab = Lab::new();
    let summary = lab.summary("run slide slide-diagonal -e pgs -e convex --set pgs.cone=pyramid");
    // Each axis brakes at μ g by itself, so it stops at (cos² 30°, sin² 30°) of the true distance.
    let distance = 1e3 / (2.0 * 0.3 * GRAVITY);
    let bias = distance * (0.75_f64.sqrt() - 0.75).hypot(0.5 - 0.25);
    assert!((number(find(&summary, &["slide-diagonal", "pgs"]), "final_mm") - bias).abs() < 1.0);
    assert!(number(find(&summary, &["slide", "pgs"]), "final_mm") < 1.0);
    let lift = |engine: &str| {
        let rows = lab.results("out").scenarios.remove(0).rows;
        rows.iter().find(|row| row.engine == engine).unwrap().audit.unwrap().lift_mm.unwrap()
    };
    assert!(lift("convex") > 0.5 && lift("pgs") < 0.01);
}

#[test]
fn a_heavy_stack_stands_unless_gauss_seidel_is_cut_short() {
    let lab = Lab::new();
    let sinking = |options: &str| {
        lab.ok(&format!("run stack {options} --out out"));
        let row = lab.results("out").scenarios.remove(0).rows.remove(0);
        (row.scores[0].max_mm, row.audit.unwrap().residual_mm_per_s.unwrap())
    };
    let [admm, pgs, hasty] = ["-e admm", "-e pgs", "-e pgs --set pgs.iterations=1"].map(sinking);
    assert!(admm.0 < 0.01 && pgs.0 < 0.01 && admm.1 < 0.01, "{admm:?} and {pgs:?}");
    assert!(hasty.0 > 10.0 * pgs.0 && hasty.1 > 10.0 * pgs.1, "{hasty:?} and {pgs:?}");
}

#[test]
fn each_integrator_shows_its_order_of_convergence() {
    let summary = Lab::new().summary("sweep pendulum spin -e compliant --vary integrator=explicit,semi-implicit,implicit,rk4 --vary dt=0.002,0.001");
    for scenario in ["pendulum", "spin"] {
        // The default turns a lone body by the midpoint rule.
        let usual = if scenario == "spin" { 2.0 } else { 1.0 };
        for (integrator, order) in
            [("explicit", 1.0), ("semi-implicit", usual), ("implicit", 2.0), ("rk4", 4.0)]
        {
            let error = |dt| {
                number(
                    find(&summary, &[scenario, &format!("integrator={integrator} dt={dt}")]),
                    "mean_mm",
                )
            };
            let found = (error("0.002") / error("0.001")).log2();
            assert!((found - order).abs() < 0.15, "{integrator} on {scenario} has order {found}");
        }
    }
}

#[test]
fn divergence_and_refusal_are_rows_and_not_errors() {
    let summary = Lab::new().summary("run stack -e compliant,pgs,rapier --set integrator=explicit --set compliant.stiffness=1e10");
    for (engine, status) in [("compliant", "diverged"), ("pgs", "unsupported"), ("rapier", "ok")] {
        assert_eq!(find(&summary, &[engine])["status"], status);
    }
}

#[test]
fn a_misspelling_gets_the_nearest_name_and_leaves_an_earlier_report_alone() {
    let lab = Lab::new();
    lab.ok("run slide -e pgs --out out");
    let before = lab.read("out/results.json");
    lab.write("key.toml", lab.ok("show slide").replace("mass =", "mas ="));
    lab.write("value.toml", lab.ok("show slide").replace("friction =", "fricton ="));
    lab.write("params.toml", "[values]\nrestitusion = 0.1");
    for (arguments, wanted) in [
        ("slide -e rapir", "`rapier`"),
        ("-e publishd", "`published`"),
        ("cube-psh", "`cube-push`"),
        ("--set latency=0.1", "`actuator.latency`"),
        ("--set pgs.cone=piramid", "`pyramid`"),
        ("--set dt=0", "dt cannot be 0"),
        ("--set dt=nan", "dt cannot be NaN"),
        ("-e pgs --set rapier.substeps=2", "no such engine is being run"),
        ("key.toml", "key.toml:12: unknown key `mas`; did you mean `mass`?"),
        ("value.toml", "value.toml: unknown parameter `fricton`; did you mean `friction`?"),
        ("slide --params params.toml", "`restitution`"),
        ("cube-toss", "realgap data fetch cube-toss"),
        ("-e published", "realgap data fetch collins2019"),
    ] {
        let message = lab.fails(2, &format!("run {arguments} --out out"));
        assert!(message.contains(wanted), "{arguments}: {message}");
        lab.fails(2, &format!("run {arguments} --out fresh"));
    }
    assert!(lab.read("out/results.json") == before && !lab.path("fresh").exists());
}

#[test]
fn a_baseline_fails_the_run_when_a_gap_has_grown_and_says_which() {
    let lab = Lab::new();
    lab.ok("run slide spin -e pgs --out before");
    assert!(
        lab.ok("run slide spin -e pgs --baseline before/results.json --out now")
            .contains("No gap has grown")
    );
    let message = lab.fails(
        1,
        "run slide spin -e pgs --set pgs.iterations=1 --set dt=0.002 --baseline before --out now",
    );
    assert!(message.contains("slide, pgs (nominal), block: mean error grew"), "{message}");
    lab.ok("run slide -e pgs --set dt=0.002 --baseline before --tolerance 150 --out now");
    assert!(
        lab.fails(2, "run slide -e pgs --baseline before --out before")
            .contains("its own baseline")
    );
    assert!(lab.fails(2, "run rolling -e pgs --baseline before --out now").contains("in common"));
}

#[test]
fn every_command_has_an_example_and_completions() {
    let lab = Lab::new();
    let (help, completions) = (lab.ok("--help"), lab.ok("completions bash"));
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for command in listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&command| command != "help")
    {
        assert!(
            lab.ok(&format!("{command} --help")).contains(&format!("  realgap {command}")),
            "{command}"
        );
        assert!(completions.contains(command));
    }
}

#[test]
fn bench_times_one_world_and_a_batch_at_the_same_error() {
    let lab = Lab::new();
    lab.ok("bench slide -e compliant --out out");
    let lines = lab.csv("out/bench.csv");
    let [single, batch] = ["single", "batch"].map(|mode| find(&lines, &[mode]));
    assert!(single["mean_mm"] == batch["mean_mm"] && number(single, "mean_mm") > 0.0);
    // Its error is of first order, so a tenth of the step leaves a tenth of it.
    for line in [single, batch] {
        let share = number(line, "step_error_mm") / number(line, "mean_mm");
        assert!((0.7..1.1).contains(&share), "{share}");
    }
}

#[test]
fn bench_counts_no_steps_of_a_rollout_that_diverges() {
    let lab = Lab::new();
    lab.ok("bench stack -e compliant --set integrator=explicit --set compliant.stiffness=1e10 --out out");
    assert_eq!(number(find(&lab.csv("out/bench.csv"), &["single"]), "steps_per_s"), 0.0);
}
