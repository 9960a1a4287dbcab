//! Vendors' robots and other labs' recordings, which are not part of the project.

use crate::common::{Lab, number, shared};
use crate::{simulate, table};

const UR5: &str = "samples/urdf/ur5/example-robot-data/robots/ur_description/urdf/ur5_robot.urdf";
const PANDA: &str =
    "samples/urdf/panda/example-robot-data/robots/panda_description/urdf/panda.urdf";

#[test]
#[ignore = "needs the sample URDFs, and REALGAP_PYTHON to name a Python that has MuJoCo"]
fn ur5_and_panda_follow_a_log_alike_in_three_engines() {
    let of_ur5 = "shoulder_pan_joint,shoulder_lift_joint,elbow_joint,wrist_1_joint,wrist_2_joint,wrist_3_joint";
    let of_panda = "panda_joint1,panda_joint2,panda_joint3,panda_joint4,panda_joint5,panda_joint6,panda_joint7,panda_finger_joint1";
    for (urdf, joints, link, start) in [
        (UR5, of_ur5, "tool0", &[0.0, -1.4, 1.0, -1.2, -1.5, 0.0][..]),
        (PANDA, of_panda, "panda_rightfinger", &[0.0, -0.6, 0.0, -2.2, 0.0, 1.6, 0.8, 0.0]),
    ] {
        let lab = Lab::new();
        let swing = |t: f64, joint: usize| {
            let size = if joint < 7 { 0.4 } else { 0.015 };
            start[joint] + size * (1.0 - ((1.2 + 0.2 * joint as f64) * t).cos())
        };
        lab.write(
            "log.csv",
            table(joints, 5, |t| (0..start.len()).map(|joint| swing(t, joint)).collect()),
        );
        let scenario = format!(
            "robot.urdf = {:?}\ncontroller.log = 'log.csv'\ntrack = [{{ name = '{link}' }}]",
            shared(urdf)
        );
        for engine in ["rapier", "pgs", "mujoco"] {
            let (path, file) = simulate(&lab, &scenario, engine);
            assert!(
                (path.at(2.0).unwrap().translation.vector - path.poses[0].translation.vector)
                    .norm()
                    > 0.2
            );
            std::fs::rename(file, lab.path(engine)).unwrap();
        }
        for pair in ["rapier pgs", "rapier mujoco", "pgs mujoco"] {
            let most = number(&lab.summary(&format!("compare {pair}"))[0], "max_mm");
            println!("{link}, {pair}: at most {most:e} mm apart");
            assert!(most < 1.0);
        }
    }
}

#[test]
#[ignore = "needs the sample recordings and URDFs"]
fn every_sample_is_inspected_compared_and_drafted() {
    let (lab, folder) = (Lab::with_tutorial(), shared("samples/mocap"));
    let sources = std::fs::read_to_string(folder.join("SOURCES.tsv")).unwrap();
    let names = sources.lines().skip(1).map(|line| line.split('\t').next().unwrap());
    assert!(names.clone().count() > 10);
    for (index, name) in names.enumerate() {
        let file = format!("{:?}", folder.join(name));
        let rate = if name.starts_with("kitti") { "--rate 10" } else { "" };
        let summary: serde_json::Value =
            serde_json::from_str(&lab.ok(&format!("inspect {file} --json"))).unwrap();
        let body = &summary["bodies"][0];
        for line in
            lab.summary(&format!("compare {file} {file} --body {} --estimate all", body["name"]))
        {
            assert!(number(&line, "max_mm") < 1e-6, "{line:?}");
            assert_eq!(line["samples"], body["samples"].to_string());
        }
        lab.ok(&format!("init still{index} --urdf {:?} --recording {file} {rate}", shared(PANDA)));
        let printed = lab.ok(&format!(
            "init told{index} --urdf arm.urdf --commands commands.csv --recording {file} {rate}"
        ));
        assert!(printed.contains("No recorded body moves"), "{name}: {printed}");
        for line in
            lab.summary(&format!("run still{index}/scenario.toml told{index}/scenario.toml -e pgs"))
        {
            assert_eq!(line["status"], "ok", "{name}: {line:?}");
        }
    }
}
