//! Plain MuJoCo on the same file is the right answer.

use std::path::{Path, PathBuf};
use std::process::Command;

use realgap::formats::Robot;
use realgap::model::{MassMatrix, State, Value, Vector, read_pose, unflatten};
use realgap::rollout::Experiment;
use serde_json::Value as Json;

use crate::common::{Lab, find, number, shared};
use crate::{OURS, held, states};

const SAMPLES: [&str; 9] = [
    "kuka_iiwa_14/scene.xml",
    "trs_so_arm100/scene.xml",
    "trossen_wx250s/scene.xml",
    "anybotics_anymal_c/scene.xml",
    "booster_t1/scene.xml",
    "wonik_allegro/scene_left.xml",
    "shadow_hand/scene_left.xml",
    "robotiq_2f85/scene.xml",
    "agility_cassie/scene.xml",
];

fn sample(name: &str) -> PathBuf {
    shared("samples/mjcf").join(SAMPLES.iter().find(|own| own.contains(name)).unwrap())
}

fn ours(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mjcf").join(name)
}

fn models() -> impl Iterator<Item = PathBuf> {
    [ours("models/forms.xml")].into_iter().chain(SAMPLES.map(sample))
}

fn plain(model: &Path, seconds: f64) -> Json {
    let mut python = Command::new(std::env::var("REALGAP_PYTHON").unwrap_or("python3".into()));
    let output =
        python.arg(ours("plain_mujoco.py")).arg(model).arg(seconds.to_string()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn numbers(list: &Json) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// Each figure must be under its bound. All are shown.
fn assert_all_under(figures: Vec<(String, f64, f64)>) {
    figures.iter().for_each(|(what, figure, _)| println!("{figure:.2e} {what}"));
    assert!(figures.iter().all(|(_, figure, bound)| figure < bound));
}

#[test]
#[ignore = "needs ../shared and Python"]
fn masses_kinematics_and_the_mass_matrix_are_mujocos() {
    let mut figures = Vec::new();
    for model in models() {
        let (robot, theirs) = (Robot::load(&model).unwrap(), plain(&model, 0.0));
        let (scene, masses) = (robot.scene(), numbers(&theirs["masses"]));
        assert_eq!(robot.links.len(), masses.len());
        let mut add = |what: &str, figure| {
            figures.push((format!("{what} of {}", model.display()), figure, 1e-6))
        };
        add(
            "masses",
            largest(
                robot
                    .links
                    .iter()
                    .zip(masses)
                    .map(|(&own, mass)| scene.bodies[own].inertia.mass - mass),
            ),
        );
        let (servos, dampings) =
            (&robot.mjcf.as_ref().unwrap().origin.scene.servos, numbers(&theirs["dampings"]));
        add("servos", largest(servos.iter().map(|(&motor, own)| own.damping - dampings[motor])));
        for pose in theirs["poses"].as_array().unwrap() {
            let mut state = robot.start.clone();
            unflatten(&numbers(&pose["qpos"]), &vec![0.0; robot.freedoms()], &mut state);
            let motions = scene.motions(&state);
            let apart = robot.links.iter().enumerate().map(|(k, &link)| {
                let apart =
                    motions[link].world_from_body.inv_mul(&read_pose(&numbers(&pose["bodies"][k])));
                apart.translation.vector.norm() + 2.0 * apart.rotation.imag().norm()
            });
            add("poses", largest(apart));
            let (mut first, mut errors) = (0, Vec::new());
            for tree in MassMatrix::new(&scene, &state).trees() {
                for (row, ours) in tree.row_iter().enumerate() {
                    errors.extend(
                        ours.iter()
                            .zip(&numbers(&pose["mass"][first + row])[first..])
                            .map(|(a, b)| a - b),
                    );
                }
                first += tree.nrows();
            }
            assert_eq!(first, pose["mass"].as_array().unwrap().len());
            add("mass matrix", largest(errors));
        }
    }
    assert_all_under(figures);
}

fn controls(robot: &Robot) -> Vec<f64> {
    robot.mjcf.iter().flat_map(|own| &own.actuators).map(|own| own.start).collect()
}

#[test]
#[ignore = "needs ../shared and Python"]
fn holding_the_keyframe_every_body_stays_with_plain_mujoco() {
    let mut figures = Vec::new();
    for model in models() {
        let (robot, theirs, experiment) =
            (Robot::load(&model).unwrap(), plain(&model, 0.2), held(&model));
        // A scene that is no longer the file's goes to MuJoCo as a translation.
        let mut translated = experiment.clone();
        translated.scene.bodies[0].name.push('s');
        for (engine, experiment, what, bound) in [
            ("convex", &experiment, "", 5e-3),
            ("mujoco", &experiment, "", 1e-5),
            ("mujoco", &translated, ", translated", 5e-3),
        ] {
            let states = states(engine, experiment, &controls(&robot), 1, 0.2).unwrap();
            let apart = states.iter().enumerate().map(|(step, state)| {
                let (motions, places) = (experiment.scene.motions(state), &theirs["path"][step]);
                let links = robot.links.iter().enumerate();
                largest(links.map(|(k, &link)| {
                    (motions[link].world_from_body.translation.vector
                        - Vector::from_vec(numbers(&places[k])))
                    .norm()
                }))
            });
            figures.push((format!("{engine}{what} on {}", model.display()), largest(apart), bound));
        }
    }
    assert_all_under(figures);
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_arms_stay_within_two_millimetres_of_mujoco_over_the_probe() {
    let (lab, mut figures) = (Lab::new(), Vec::new());
    for arm in &SAMPLES[..3] {
        lab.ok(&format!("run '{}' --out out", sample(arm).display()));
        let drifts = lab.csv("out/drift.csv");
        let of_engine = |engine: &str| {
            (
                format!("{engine} on {arm}"),
                number(find(&drifts, &["mujoco", engine]), "largest_mm"),
                2.0,
            )
        };
        figures.extend(OURS.into_iter().chain(["rapier"]).map(of_engine));
    }
    assert_all_under(figures);
}

fn place(experiment: &Experiment, state: &State, name: &str) -> Vector {
    let body = experiment.scene.bodies.iter().position(|body| body.name == name).unwrap();
    experiment.scene.motions(state)[body].world_from_body.translation.vector
}

#[test]
#[ignore = "needs ../shared"]
fn anymal_stands_for_ten_seconds() {
    let mut experiment = held(&sample("anymal"));
    experiment.scene.contact_laws_mut().for_each(|law| law.dimensions = 3);
    let own = held(&sample("anymal"));
    for (engine, experiment) in
        OURS.map(|name| (name, &own)).into_iter().chain([("rapier", &experiment)])
    {
        let states = states(engine, experiment, &[0.0; 12], 500, 10.0).unwrap();
        let [before, last] = [8, 9].map(|second| place(experiment, &states[second], "base"));
        assert!(
            last.z > 0.5 && last.xy().norm() < 0.05 && (last - before).norm() < 1e-3,
            "{engine}: {before} {last}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_loops_of_the_gripper_and_of_cassie_stay_closed() {
    let mut figures = Vec::new();
    for (name, controls, others) in
        [("robotiq", &[255.0][..], &[][..]), ("cassie", &[0.0; 10], &["rapier"])]
    {
        let experiment = held(&sample(name));
        let scene = &experiment.scene;
        let opening =
            |state: &State| largest(scene.loops.iter().map(|own| scene.opening(own, state)));
        for engine in OURS.iter().chain(others) {
            let states = states(engine, &experiment, controls, 5, 2.0).unwrap();
            // Cassie's keyframe has its loops 2 mm open, and they take 10 ms to close.
            figures.push((
                format!("{engine} on {name}"),
                largest(states[4..].iter().map(opening)),
                5e-4,
            ));
        }
    }
    assert_all_under(figures);
}

#[test]
#[ignore = "needs ../shared"]
fn the_gripper_lifts_a_box() {
    // It hangs from a lift, closes on a box of 0.1 kg on the floor, and is raised by 0.1 m.
    let (lab, folder) = (Lab::new(), shared("samples/mjcf/robotiq_2f85"));
    let model = std::fs::read_to_string(folder.join("2f85.xml")).unwrap()
        .replace("meshdir=\"assets\"", &format!("meshdir=\"{}\"", folder.join("assets").display()))
        .replace(r#"pos="0 0 0.007" childclass="2f85">"#, r#"pos="0 0 0.175" quat="0 1 0 0" childclass="2f85"><joint name="lift" type="slide" axis="0 0 -1"/>"#)
        .replace("</worldbody>", r#"<geom type="plane" size="1 1 1"/><body name="box" pos="0 0 0.025"><freejoint/><geom type="box" size="0.02 0.02 0.025" mass="0.1"/></body></worldbody>"#)
        .replace("</actuator>", r#"<position joint="lift" kp="5000" kv="1000"/></actuator>"#);
    lab.write("lift.xml", model);
    let waypoint =
        |time, grip, height| format!("{{ time = {time}, position = [{grip}, {height}] }}");
    for (grip, lifted) in [(255, 0.098), (0, 0.0)] {
        let waypoints = [waypoint(0, grip, 0.0), waypoint(1, grip, 0.1)].join(",");
        lab.write("s.toml", format!("duration = 3\n[robot]\nmodel = 'lift.xml'\n[controller]\nlaw = 'model'\nwaypoints = [{waypoints}]\n[[track]]\nname = 'box'"));
        lab.ok(&format!("run s.toml -e {} --out out", OURS.join(",")));
        for engine in OURS {
            let path = lab.read(&format!("out/trajectories/s_{engine}_nominal_box.tum"));
            let height = Value::parse(path.lines().last().unwrap().split(' ').nth(3).unwrap())
                .number()
                .unwrap();
            assert!((height - 0.025 - lifted).abs() < 0.006, "{engine}: {height}");
        }
    }
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_go2_as_shipped_is_as_far_from_its_log_as_in_mujoco() {
    let summary =
        Lab::with_recordings().summary("run go2 --runs held-out -e pgs,convex,rapier,mujoco");
    for engine in ["pgs", "convex", "rapier", "mujoco"] {
        let line = find(&summary, &[engine, "all"]);
        assert_eq!(number(line, "samples"), 12.0 * 1880.0);
        assert!((number(line, "rms") / 0.0176 - 1.0).abs() < 0.05, "{line:?}");
    }
}
