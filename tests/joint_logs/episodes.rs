//! Each episode has its own commands, start and values.

use crate::common::{Lab, assert_has, find, number};
use crate::{INERTIA, pushed, rms, table, wheel_lab};

const RUN: &str = "run s.toml -e pgs --set dt=0.0001";

#[test]
fn each_episode_has_its_own_commands_and_start_even_with_positions_alone() {
    let lab = wheel_lab("");
    lab.write("logs/a.csv", pushed(0.3, -1.0, 0.5));
    lab.write("logs/b.csv", pushed(-2.0, 0.7, -0.2));
    lab.ok("run s.toml -e pgs,rapier,rapier-impulse --set dt=0.0001 --out out");
    for (engine, name) in [("pgs", "a"), ("pgs", "b"), ("rapier", "a"), ("rapier-impulse", "b")] {
        assert!(rms(&lab.csv("out/episodes.csv"), &[engine, name]) < 1e-4, "{engine} {name}");
    }
    let page = lab.read("out/report.html");
    assert_has(&page, &["command, measurement and"]);
    assert!(lab.path("out/plots/s_axle_joint.svg").exists());
    assert!(lab.path("out/plots/s_episodes.svg").exists());
}

/// The wheel on a spring of `kp`, let go 1 rad from its target.
fn swung(kp: f64) -> String {
    let rate = (kp / INERTIA).sqrt();
    let row = |t: f64| vec![(rate * t).cos(), -rate * (rate * t).sin(), 0.0];
    format!("# gain = {}\n{}", 100.0 * kp, table("axle.pos,axle.vel,axle.goal_position", 2.0, row))
}

fn lab_of_gains(reference: &str) -> Lab {
    let lab = wheel_lab(reference);
    [2.0, 8.0, 18.0].iter().for_each(|&kp| lab.write(&format!("logs/run_{kp}.csv"), swung(kp)));
    lab
}

#[test]
fn a_gain_comes_from_each_file_and_can_choose_what_is_held_out() {
    let values = "[reference.values]\n'controller.kp' = { from = 'gain', scale = 0.01 }";
    let lab = lab_of_gains(&format!("hold_out = ['gain=1800']\n{values}"));
    assert!(rms(&lab.summary(RUN), &["position"]) < 1e-3);
    lab.ok(&format!("{RUN} --runs held-out --out out"));
    assert!(lab.csv("out/episodes.csv").iter().all(|line| line["episode"] == "run_18"));
    // What the user sets holds in every episode.
    lab.ok(&format!("{RUN} --set controller.kp=8 --out out"));
    let episodes = lab.csv("out/episodes.csv");
    assert!(rms(&episodes, &["position", "run_8"]) < 1e-3);
    assert!(rms(&episodes, &["position", "run_2"]) > 0.5);

    lab.write("logs/run_8.csv", swung(8.0).replace("gain", "other"));
    assert_has(&lab.fails(2, RUN), &["run_8.csv", "gain"]);
}

#[test]
fn a_group_of_runs_has_values_of_its_own() {
    let group = |runs: &str, kp| {
        format!("[[reference.group]]\nruns = ['{runs}']\nparameters.controller.kp = {kp}\n")
    };
    let groups = group("0..5", 2) + &group("run_8", 8);
    let lab = lab_of_gains(&format!("{groups}[parameters]\ncontroller.kp = 18"));
    assert!(rms(&lab.summary(RUN), &["position"]) < 1e-3);
}

#[test]
fn a_wheel_whose_torque_is_switched_off_coasts() {
    let row = |t: f64| {
        let driven = t.min(1.0);
        vec![driven * driven + 2.0 * (t - driven), 1.0, f64::from(t < 1.0)]
    };
    let log = table("axle.position,axle.command.effort,axle.command.enabled", 2.0, row);
    let lab = wheel_lab("");
    lab.write("logs/a.csv", &log);
    assert!(rms(&lab.summary(RUN), &["position"]) < 2e-4);
    lab.write("logs/a.csv", log.replace("axle.command.enabled", "unused"));
    assert!(rms(&lab.summary(RUN), &["position"]) > 0.1);
    lab.write("s.toml", lab.read("s.toml").replace("[controller]", "[controller]\noff_at = 1"));
    assert!(rms(&lab.summary(RUN), &["position"]) < 2e-4);
}

#[test]
fn any_columns_are_mapped_with_units_signs_and_offsets_by_flag_or_in_the_scenario() {
    let lab = wheel_lab("");
    let row = |t: f64| vec![1000.0 * t, 90.0 - (0.3 + t * t).to_degrees(), 50.0];
    lab.write("logs/a.csv", table("tick,enc1,amps", 2.0, row).replacen("time", "other", 1));
    assert_has(&lab.fails(2, RUN), &["a.csv", "time"]);
    let flags = "--map time=tick,unit=ms --map axle.command.effort=amps,scale=0.02 \
                 --map '*.position=enc{1},unit=deg,sign=-1,offset=90'";
    let by_flag = rms(&lab.summary(&format!("{RUN} {flags}")), &["position"]);
    assert!(by_flag < 2e-4);
    lab.ok(&format!("init drafted --model wheel.urdf --recording logs --score open-loop {flags}"));
    let drafted = lab.summary("run drafted/scenario.toml -e pgs --set dt=0.0001");
    assert_eq!(rms(&drafted, &["position"]), by_flag);
    let misspelt = flags.replace("amps", "amp");
    assert_has(&lab.fails(2, &format!("{RUN} {misspelt}")), &["a.csv", "amp"]);
}

#[test]
fn a_floating_base_starts_where_and_as_fast_as_it_was_measured() {
    // The base is thrown, and the wheel coasts on it. Poses and joints are in files of their own.
    let lab = wheel_lab("logs = 'joints/*.csv'\njoints = ['position']\nkind = 'trials'");
    let inertial = r#"<link name="base"><inertial><mass value="1"/>
        <inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial></link>"#;
    lab.write("wheel.urdf", lab.read("wheel.urdf").replace(r#"<link name="base"/>"#, inertial));
    let scenario = lab.read("s.toml").replace("[controller]", "floating = true");
    lab.write("s.toml", scenario + "\n[[track]]\nname = 'base'\n[parameters]\nstart.frames = 3");
    for (name, speed) in [("a", 1.0), ("b", -3.0)] {
        let flight = |t: f64| vec![speed * t, 2.0, 5.0 + 2.0 * t - 9.81 * t * t / 2.0];
        lab.write(&format!("logs/{name}.csv"), table("x,y,z", 1.0, flight));
        lab.write(&format!("joints/{name}.csv"), table("axle.pos", 1.0, |t| vec![speed * t]));
    }
    let summary = lab.summary(RUN);
    assert!(number(find(&summary, &["base"]), "mean_mm") < 0.3);
    assert!(rms(&summary, &["position"]) < 1e-6);
}

#[test]
fn a_missing_mesh_stops_a_run_only_if_something_can_touch_it() {
    let lab = wheel_lab("[[object]]\nname = 'floor'\nshape = 'plane'");
    lab.write("logs/a.csv", pushed(0.0, 0.0, 1.0));
    assert_has(&lab.fails(2, RUN), &["absent.stl"]);
}
