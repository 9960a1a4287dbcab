//! Probes, and scenarios with several robots, self-collision or concave meshes.

use crate::common::{Lab, assert_has, find, number};

/// The last position in a trajectory file.
fn last_place(lab: &Lab, stem: &str) -> Vec<f64> {
    let text = lab.read(&format!("out/trajectories/{stem}.tum"));
    text.lines()
        .last()
        .unwrap()
        .split(' ')
        .skip(1)
        .take(3)
        .map(|own| own.parse().unwrap())
        .collect()
}

const ARM_AND_BALL: &str = r#"<mujoco><worldbody><geom type="plane" size="1 1 1"/>
  <body name="arm" pos="1 0 1"><joint name="swing" range="-90 90"/><geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>
    <body name="tip" pos="0.3 0 0"/></body>
  <body name="ball" pos="0 0 0.6"><freejoint/><geom size="0.1"/></body></worldbody>
  <actuator><position joint="swing" kp="50" dampratio="1" inheritrange="1"/></actuator></mujoco>"#;

#[test]
fn a_probe_swings_the_controls_and_names_the_body_that_parts_first() {
    let lab = Lab::new();
    lab.write("m.xml", ARM_AND_BALL);
    assert_has(
        &lab.says("run m.xml -e pgs,admm,convex --out out"),
        &["Sim-to-sim", "`ball`, at 0.3"],
    );
    let drifts = lab.csv("out/drift.csv");
    assert!(number(find(&drifts, &["pgs", "admm"]), "largest_mm") < 0.1);
    // Soft contact gives way when the ball lands, after √(2 × 0.5 / g) s.
    let soft = find(&drifts, &["pgs", "convex"]);
    assert_eq!((&soft["first_body"][..], &soft["first_joint"][..]), ("ball", ""));
    assert!((number(soft, "first_body_s") - 0.325).abs() < 0.011);
    let swing = lab.csv("out/trajectories/m_pgs_nominal.csv");
    let widest = swing.iter().map(|line| number(line, "swing.position")).fold(0.0, f64::max);
    assert!((widest - 0.1 * std::f64::consts::PI).abs() < 0.005, "{widest}");
    assert!(lab.path("out/plots/m_drift.svg").exists());

    lab.ok("run m.xml -e pgs --set probe.amplitude=0 --out out");
    assert_eq!(last_place(&lab, "m_pgs_nominal_tip"), [1.3, 0.0, 1.0]);
    lab.write("other/m.xml", ARM_AND_BALL);
    assert_has(&lab.ok("run m.xml other/m.xml -e pgs"), &["== m ==", "== other-m =="]);
    assert_has(&lab.says("list parameters m.xml -e mujoco"), &["mujoco.cone pyramidal"]);
    assert_has(&lab.ok("bench m.xml -e pgs"), &["batch"]);
}

#[test]
fn friction_sets_the_leading_friction_of_a_model() {
    let lab = Lab::new();
    lab.write("m.xml", r#"<mujoco><worldbody><geom type="plane" size="1 1 1"/><body name="block" pos="0 0 0.1"><freejoint/>
        <geom type="box" size="0.2 0.2 0.1" friction="0.7" priority="1"/></body></worldbody><keyframe><key qvel="1"/></keyframe></mujoco>"#);
    lab.ok("run m.xml -e pgs --set friction=0.1 --out out");
    assert!((last_place(&lab, "m_pgs_nominal_block")[0] - 1.0 / (0.2 * 9.81)).abs() < 2e-3);
}

/// A ball that slides down a rail, towards one that is two joints away.
const RAIL: &str = r#"<robot name="rail">
  <link name="foot"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
  <link name="middle"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <link name="ball"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.1"/></geometry></collision></link>
  <joint name="turn" type="continuous"><parent link="foot"/><child link="middle"/><axis xyz="0 0 1"/></joint>
  <joint name="drop" type="prismatic"><parent link="middle"/><child link="ball"/><origin xyz="0 0 0.5"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="100" velocity="1"/></joint></robot>"#;

#[test]
fn a_urdf_touches_itself_on_request_and_several_robots_touch_each_other() {
    let lab = Lab::new();
    lab.write("rail.urdf", RAIL);
    let robot = |keys: &str| format!("[[robot]]\nmodel = 'rail.urdf'\n{keys}\n");
    let below = robot("name = 'low'\nposition = [0, 0, -0.4]\njoints = []");
    for (robots, body, height) in [
        (robot(""), "ball", -0.5),
        (robot("self_collision = true"), "ball", 0.2),
        (robot("self_collision = true\nnever_touch = [['ball', 'foot']]"), "ball", -0.5),
        (below + &robot("name = 'high'"), "high_ball", 0.3),
    ] {
        lab.write(
            "s.toml",
            format!("duration = 1\n{robots}[[track]]\nname = 'b'\nbody = '{body}'"),
        );
        lab.ok("run s.toml -e pgs,rapier --out out");
        for engine in ["pgs", "rapier"] {
            let found = last_place(&lab, &format!("s_{engine}_nominal_b"))[2];
            assert!((found - height).abs() < 2e-3, "{engine}: {found} for {robots}");
        }
    }
    lab.ok("run rail.urdf -e pgs,rapier --out out");
    assert!(lab.csv("out/drift.csv").iter().all(|line| number(line, "largest_mm") < 1.0));
}

/// A trough 0.3 m wide and 0.2 m high, whose floor and walls are 0.05 m thick.
fn trough() -> String {
    let outline = [(-15, 0), (15, 0), (15, 20), (10, 20), (10, 5), (-10, 5), (-10, 20), (-15, 20)];
    let corners = [-0.2, 0.2].map(|y| {
        outline
            .map(|(x, z)| format!("v {} {y} {}\n", f64::from(x) / 100.0, f64::from(z) / 100.0))
            .concat()
    });
    let ends = [[1, 2, 5, 6], [2, 3, 4, 5], [1, 6, 7, 8]].map(|[a, b, c, d]| {
        format!("f {a} {b} {c} {d}\nf {} {} {} {}\n", d + 8, c + 8, b + 8, a + 8)
    });
    let sides = (1..=8).map(|k| format!("f {k} {} {} {}\n", k + 8, k % 8 + 9, k % 8 + 1));
    corners.concat() + &ends.concat() + &String::from_iter(sides)
}

#[test]
fn a_ball_falls_into_a_concave_mesh_once_that_is_decomposed() {
    let lab = Lab::new();
    lab.write("trough.obj", trough());
    let rest_height = |decompose: bool| {
        lab.write("s.toml", format!(
            "duration = 1\n[[object]]\nname = 'trough'\nfixed = true\nshape.mesh = {{ file = 'trough.obj', decompose = {decompose} }}\n\
             [[object]]\nname = 'ball'\nshape.sphere.radius = 0.03\nmass = 1\nposition = [0, 0, 0.3]\n[[track]]\nname = 'ball'"
        ));
        assert!(
            lab.command("run s.toml -e pgs --out out")
                .env("REALGAP_CACHE", lab.path("cache"))
                .output()
                .unwrap()
                .status
                .success()
        );
        last_place(&lab, "s_pgs_nominal_ball")[2] - 0.03
    };
    assert!((rest_height(false) - 0.2).abs() < 1e-3);
    let inside = rest_height(true);
    assert!((inside - 0.05).abs() < 0.01, "{inside}");
    // The second run reads the pieces back, and so leaves their file alone.
    let cached = std::fs::read_dir(lab.path("cache")).unwrap().next().unwrap().unwrap();
    let written = cached.metadata().unwrap().modified().unwrap();
    assert_eq!(
        (rest_height(true), cached.metadata().unwrap().modified().unwrap()),
        (inside, written)
    );
}

#[test]
fn logs_of_a_model_with_servos_need_no_gains() {
    let lab = Lab::new();
    lab.write("m.xml", r#"<mujoco><option timestep="0.0002"/><worldbody><body><joint name="axle"/><inertial pos="0 0 0" mass="1" diaginertia="0.5 0.5 0.5"/></body></worldbody>
        <actuator><position joint="axle" kp="2" gear="2"/></actuator></mujoco>"#);
    let rows = (0..200)
        .map(|k| f64::from(k) / 100.0)
        .map(|t| format!("{t},{},{},0\n", (4.0 * t).cos(), -4.0 * (4.0 * t).sin()));
    lab.write(
        "log.csv",
        format!("time,axle.pos,axle.vel,axle.command.position\n{}", String::from_iter(rows)),
    );
    lab.write("s.toml", "[robot]\nmodel = 'm.xml'\n[controller]\n[reference]\nfiles = 'log.csv'");
    assert!(number(find(&lab.summary("run s.toml -e pgs"), &["axle", "position"]), "rms") < 1e-3);
}
