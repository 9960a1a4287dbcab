//! Small files in the shapes that loggers and other tools give them.

use serde_json::Value;

use crate::common::{Lab, assert_has, number};

fn lab() -> Lab {
    Lab::with_files("lab_files/cases")
}

fn inspect(lab: &Lab, arguments: &str) -> Value {
    serde_json::from_str(&lab.ok(&format!("inspect --json {arguments}"))).unwrap()
}

#[test]
fn urdfs_that_simulators_load_are_read() {
    let lab = lab();
    lab.write("doctype.urdf", format!("<!DOCTYPE robot>\n{}", lab.read("arm.urdf")));
    let loose =
        ["blank-first-line", "dashes-in-comment", "gazebo-prefix", "trailing-nul", "doctype"];
    for name in loose.into_iter().chain(["no-velocity", "rounding-noise"]) {
        let robot = inspect(&lab, &format!("{name}.urdf"));
        assert!(robot["movable_joints"] == 2 && robot["can_run"] == true, "{name}");
        assert!((robot["total_mass_kg"].as_f64().unwrap() - 0.3).abs() < 1e-9, "{name}");
        assert_eq!(robot["joints"][0]["max_speed"].is_null(), name == "no-velocity");
    }
}

#[test]
fn a_model_that_is_not_read_is_named_with_the_way_to_convert_it() {
    let lab = lab();
    lab.write("model.usda", "#usda 1.0\n");
    lab.write("model.usd", b"PXR-USDC\0\xff\xfe");
    lab.write(
        "model.urdf.xacro",
        lab.read("arm.urdf").replace("</robot>", "<xacro:wheel/></robot>"),
    );
    for (file, words) in [
        ("model.sdf", "sdf2mjcf"),
        ("model.usda", "USD to URDF"),
        ("model.usd", "USD to URDF"),
        ("model.urdf.xacro", "`xacro "),
    ] {
        for command in ["inspect", "run"] {
            assert_has(&lab.fails(2, &format!("{command} {file}")), &[words]);
        }
    }
}

#[test]
fn recordings_have_their_rate_and_their_first_position() {
    let lab = lab();
    for (arguments, rate, samples, x) in [
        ("sec-nanosec.csv", 30.0, 5, 0.35),
        ("dates.csv", 30.0, 5, 0.35),
        ("millis.csv --columns 'time [ms],x,y,z'", 30.0, 5, 0.35),
        ("walk.trc", 30.0, 5, 0.35),
        ("walk.trc --columns frame,time,a.x,a.y,a.z,b.x,b.y,b.z --units mm", 30.0, 5, 0.35),
        ("export.csv", 30.0, 90, 0.35),
        ("rtde.csv", 30.0, 29, 0.35),
        ("prism.csv", 20.0, 5, 1.0),
        ("ros1.mcap", 100.0, 50, 0.1),
        ("mcap_be.mcap", 100.0, 50, 0.1),
    ] {
        let found = inspect(&lab, arguments);
        let (body, real) = (&found["bodies"][0], |own: &Value| own.as_f64().unwrap());
        assert!((real(&found["rate_hz"]) - rate).abs() < 0.5, "{arguments}: {found}");
        assert!(body["samples"] == samples && body["frames"] == samples, "{arguments}: {found}");
        assert!((real(&body["first_pose"]["position_m"][0]) - x).abs() < 1e-9, "{arguments}");
    }
    assert_eq!(inspect(&lab, "prism.csv")["bodies"][0]["has_orientation"], false);
    assert_has(&lab.ok("inspect millis.csv"), &["If its times are in ms"]);
    assert_has(&lab.fails(2, "inspect othertype.mcap"), &["no poses", "does not define"]);
}

#[test]
fn the_logs_of_plotjuggler_rtde_and_libfranka_drive_a_robot_along_its_recording() {
    for (recording, commands) in [
        ("hand.tum", "rtde.csv"),
        ("hand.tum", "franka.csv"),
        ("hand.tum", "plotjuggler.csv"),
        ("export.csv", "log.csv"),
        ("export.csv", "export.csv"),
    ] {
        let lab = lab();
        let draft =
            format!("init s --model arm.urdf --recording {recording} --commands {commands}");
        assert_has(&lab.says(&draft), &["2 of 2 joints", "follows link `hand`"]);
        let line = lab.summary("run s/scenario.toml -e pgs").remove(0);
        // The export's joints are stamped 4 ms late, in which the hand moves up to 0.9 mm.
        let most = if commands == "export.csv" { 0.9 } else { 0.2 };
        assert!(number(&line, "mean_mm") < most, "{commands}: {line:?}");
    }
    assert_eq!(number(&lab().summary("compare shifted.tum export.csv")[0], "samples"), 44.0);
}
