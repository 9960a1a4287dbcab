//! `inspect` and `init`.

use serde_json::{Value, json};

use crate::common::{Lab, number};
use crate::{ARM, simulate, table};

const INIT: &str = "init mine --urdf arm.urdf";

#[test]
fn inspect_gives_json_of_a_recording_and_of_a_robot() {
    let lab = Lab::with_tutorial();
    let inspect =
        |file| serde_json::from_str::<Value>(&lab.ok(&format!("inspect {file} --json"))).unwrap();
    let take = inspect("takes/take_1.csv");
    assert_eq!([&take["format"], &take["rate_hz"]], [&json!("motive"), &json!(50.0)]);
    assert_eq!([&take["bodies"][0]["frames"], &take["bodies"][0]["missing"]], [361, 8]);
    let robot = inspect("arm.urdf");
    assert_eq!([&robot["links"], &robot["movable_joints"]], [5, 4]);
    assert!((robot["total_mass_kg"].as_f64().unwrap() - 2.7).abs() < 1e-12);
    assert_eq!(robot["problems"], json!([]));
    lab.write("arm.urdf", lab.read("arm.urdf").replace("izz=\"0.006\"", "izz=\"0.06\""));
    assert!(inspect("arm.urdf")["problems"][0].as_str().unwrap().contains("upper_arm"));
    assert!(lab.ok("inspect arm.urdf").contains("Warning: link `upper_arm`"));
}

#[test]
fn init_without_commands_runs_from_anywhere_and_never_overwrites() {
    let lab = Lab::with_tutorial();
    let command = format!("{INIT} --recording takes/take_1.csv takes/*3.csv");
    assert!(lab.ok(&command).contains("the robot holds still"));
    let written = lab.read("mine/scenario.toml");
    assert!(written.contains(r#"exclude = ["take_2", "take_4"]"#), "{written}");
    let mut elsewhere = lab.command("run ../mine/scenario.toml -e pgs");
    assert!(elsewhere.current_dir(lab.path("takes")).output().unwrap().status.success());
    assert_eq!(lab.results("takes/reports/run").scenarios[0].reference.runs, 2);
    assert!(lab.fails(2, &command).contains("exists already"));
    assert_eq!(lab.read("mine/scenario.toml"), written);
}

#[test]
fn init_finds_the_link_the_frames_the_quantity_and_a_shared_clock() {
    let lab = Lab::with_tutorial();
    let speeds = |t: f64| vec![(2.0 * t).sin(), -0.6 * (3.0 * t).sin(), (1.3 * t).sin(), t.sin()];
    lab.write("commands.csv", table("waist_vel,shoulder_vel,elbow_vel,wrist_vel", 4, speeds));
    let truth =
        "[parameters]\nframe = { x = 3, z = -1, yaw = 2.5, roll = 1.2 }\nmarker.forearm.y = 0.05";
    let scenario =
        ARM.replace("hand", "forearm").replace("[[track]]", "quantity = \"velocity\"\n[[track]]");
    std::fs::rename(simulate(&lab, &(scenario + truth), "rapier").1, lab.path("take.tum")).unwrap();
    let printed = lab.ok(&format!("{INIT} --recording take.tum --commands commands.csv"));
    for guess in ["velocity of 4 of 4", "link `forearm`", "on the log's clock"] {
        assert!(printed.contains(guess), "{printed}");
    }
    assert!(number(&lab.summary("run mine/scenario.toml -e pgs")[0], "mean_mm") < 0.1);
}

#[test]
fn init_says_when_a_log_does_not_fit_the_robot_or_the_recording() {
    let lab = Lab::with_tutorial();
    let command = format!("{INIT} --recording takes --commands commands.csv");
    let in_degrees = lab.read("commands.csv").replace(" [deg]", "");
    lab.write("commands.csv", table("j1,j2", 1, |t| vec![t, t]));
    let message = lab.fails(2, &command);
    assert!(message.contains("\"j2\"") && message.contains("\"elbow\""), "{message}");
    assert!(!lab.path("mine").exists());
    lab.write("commands.csv", in_degrees);
    let printed = lab.ok(&command);
    assert!(
        printed.contains("`elbow [deg]`") && printed.contains("No recorded body moves"),
        "{printed}"
    );
}
