//! Engines in other processes, through the command line.

mod common;

use common::{Lab, assert_has, find};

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
        assert!(lab.ok(&format!("conform {engine}")).matches("pass").count() >= 16, "{engine}");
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
    assert!(lab.fails(1, &format!("conform mine {worker}")).contains("failed 2 of 17"));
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
#[ignore = "needs the Python engines"]
fn the_python_engines_conform_and_agree_with_rapier_in_free_motion() {
    let lab = Lab::new();
    lab.ok("conform mujoco");
    lab.ok("conform pybullet");
    lab.ok("conform drake");
    let summary = lab.summary(
        "run single-joint two-joint cube-push -e rapier,mujoco,pybullet,drake --params nominal",
    );
    assert!(summary.iter().all(|line| line["status"] == "ok"));
    for engine in ["mujoco", "pybullet", "drake"] {
        let path = |engine| format!("out/trajectories/two-joint_{engine}_nominal_wrist.tum");
        assert!(lab.furthest_apart(&path("rapier"), &path(engine)) < 1e-3);
        assert!(
            lab.results("out").engines[engine].starts_with(|first: char| first.is_ascii_digit())
        );
    }
    assert_eq!(std::fs::read_dir(lab.path("")).unwrap().count(), 1, "a worker left a file behind");
}

/// The note of each engine's row, for an object `thing` over a fixed `table`.
fn notes<const N: usize>(table: &str, thing: &str, engines: [&str; N]) -> [String; N] {
    let lab = Lab::new();
    lab.write(
        "s.toml",
        format!(
            "duration = 3\n[[object]]\nname = 'table'\nfixed = true\n{table}\n\
             [[object]]\nname = 'thing'\nmass = 0.1\n{thing}\n[[track]]\nname = 'thing'\n"
        ),
    );
    let summary = lab.summary(&format!("run s.toml -e {}", engines.join(",")));
    engines.map(|engine| find(&summary, &[engine, "ok"])["note"].clone())
}

#[test]
#[ignore = "needs the Python engines"]
fn a_card_that_falls_through_a_shelf_is_noted_but_not_one_that_falls_past_it() {
    let card = |x| format!("shape.box = [0.085, 0.054, 0.0008]\nposition = [{x}, 0, 0.5]");
    let (shelf, engines) = ("shape.box = [1, 1, 0.001]", ["mujoco", "pybullet", "drake"]);
    for note in notes(shelf, &card(0.0), engines) {
        assert_has(&note, &["`thing` passes through `table`", "1.0 mm thick", "3.1 m/s"]);
    }
    assert_eq!(notes(shelf, &card(0.6), engines), [""; 3]);
    assert_eq!(notes("shape.box = [1, 1, 0.1]", &card(0.0), engines), [""; 3]);
}

#[test]
#[ignore = "needs the Python engines"]
fn a_rolling_disc_is_noted_in_the_engines_that_get_it_wrong() {
    let cylinder = "shape.cylinder = { radius = 0.0375, length = 0.03 }\nposition = [0, 0, 0.0375]\n\
        rpy_degrees = [90, 0, 0]\nvelocity = [0.06, 0, 0]\nangular_velocity = [0, 1.6, 0]";
    let [mujoco, pybullet, drake] =
        notes("shape = 'plane'", cylinder, ["mujoco", "pybullet", "drake"]);
    assert_eq!(mujoco, "");
    assert_has(&pybullet, &["`thing` rolls", "can speed it up"]);
    assert_has(&drake, &["`thing` rolls", "slows it down"]);
}

#[test]
#[ignore = "needs the Python engines"]
fn energy_that_a_tumbling_box_gains_is_noted() {
    let tumbling = |spin| {
        format!(
            "shape.box = [0.1, 0.05, 0.02]\nposition = [0, 0, 0.06]\nangular_velocity = [{spin}, {spin}, {spin}]\n[parameters]\ngravity.strength = 0"
        )
    };
    assert_has(&notes("shape = 'plane'", &tumbling(20), ["drake"])[0], &["comes from nowhere"]);
    assert_eq!(notes("shape = 'plane'", &tumbling(1), ["drake"]), [""]);
}
