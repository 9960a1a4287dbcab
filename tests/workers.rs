//! Engines in other processes, through the command line.

mod common;

use common::{Lab, find};

#[test]
fn without_python_the_list_and_the_error_give_the_same_advice() {
    let lab = Lab::new();
    let run = |arguments| {
        lab.command(arguments).env("REALGAP_PYTHON", lab.path("absent")).output().unwrap()
    };
    let (listed, asked) = (run("list engines"), run("run slide -e mujoco"));
    assert!(listed.status.success() && asked.status.code() == Some(2));
    let advice = String::from_utf8(asked.stderr).unwrap();
    assert!(advice.contains("pip install") && advice.contains("REALGAP_PYTHON"), "{advice}");
    assert!(
        String::from_utf8(listed.stdout)
            .unwrap()
            .contains(advice.trim_start_matches("error: ").trim())
    );
}

#[test]
fn every_built_in_engine_of_rust_conforms() {
    let lab = Lab::new();
    for engine in ["rapier", "rapier-f32", "rapier-impulse", "pgs", "admm", "convex", "compliant"] {
        assert!(lab.ok(&format!("conform {engine}")).matches("pass").count() >= 8);
    }
}

/// `--worker` for the example worker, with one piece of it replaced.
fn altered_example(lab: &Lab, piece: &str, replacement: &str) -> String {
    let example = include_str!("../crates/engines/workers/example.py");
    assert!(example.contains(piece));
    lab.write("mine.py", example.replace(piece, replacement));
    format!(
        "--worker 'mine={} mine.py'",
        std::env::var("REALGAP_PYTHON").unwrap_or("python3".into())
    )
}

#[test]
#[ignore = "needs Python"]
fn a_worker_that_ignores_spin_fails_to_conform() {
    let lab = Lab::new();
    let worker = altered_example(&lab, "if any(velocity[3:]):", "if False:");
    assert!(lab.fails(1, &format!("conform mine {worker}")).contains("failed 1 of 9"));
}

#[test]
#[ignore = "needs Python"]
fn a_worker_that_crashes_gets_a_row_and_the_other_engines_keep_theirs() {
    let lab = Lab::new();
    let worker = altered_example(&lab, "answer(b\"spin\", b\"DENY\")", "sys.exit('out of cheese')");
    let summary = lab.summary(&format!("run spin -e mine,pgs {worker}"));
    assert!(find(&summary, &["mine", "failed"])["note"].contains("out of cheese"));
    assert_eq!(find(&summary, &["pgs"])["status"], "ok");
}

#[test]
#[ignore = "needs Python with mujoco and pybullet"]
fn mujoco_and_pybullet_conform_and_agree_with_rapier_in_free_motion() {
    let lab = Lab::new();
    lab.ok("conform mujoco");
    lab.ok("conform pybullet");
    let summary = lab
        .summary("run single-joint two-joint cube-push -e rapier,mujoco,pybullet --params nominal");
    assert!(summary.iter().all(|line| line["status"] == "ok"));
    for engine in ["mujoco", "pybullet"] {
        let path = |engine| format!("out/trajectories/two-joint_{engine}_nominal_wrist.tum");
        assert!(lab.furthest_apart(&path("rapier"), &path(engine)) < 1e-3);
        assert!(
            lab.results("out").engines[engine].starts_with(|first: char| first.is_ascii_digit())
        );
    }
    assert_eq!(std::fs::read_dir(lab.path("")).unwrap().count(), 1, "a worker left a file behind");
}
