//! A plain `calibrate` on each real data set of joint logs.

use crate::common::{Lab, shared};
use crate::{fit_in, pooled};

/// The number that `plain_mujoco.py` prints.
pub fn plain_mujoco(arguments: &[&str]) -> f64 {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/actuators/plain_mujoco.py");
    let python = std::env::var("REALGAP_PYTHON").unwrap_or("python3".into());
    let output = std::process::Command::new(python).arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
}

fn assert_within(name: &str, metric: &str, target: f64) -> Lab {
    let lab = Lab::with_recordings();
    let error = pooled(&lab.summary(&format!("calibrate {name}")), "calibrated", metric);
    assert!(error < target, "{name}: {error}");
    lab
}

#[test]
#[ignore = "needs ../shared and Python"]
fn the_go2_is_twice_as_close_as_with_mujocos_toolbox_and_its_file_is_as_good_as_stated() {
    let lab = assert_within("go2", "rms", 0.0045);
    let copy = fit_in(&lab, "out").written_back.remove(0);
    let paths =
        [lab.path(&format!("out/{}", copy.file)), shared("data/go2/datasets/go2/traj_0.pt")];
    let found = plain_mujoco(&["go2", paths[0].to_str().unwrap(), paths[1].to_str().unwrap()]);
    assert!((found / copy.errors[0].exported.unwrap() - 1.0).abs() < 0.02, "{found} {copy:?}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_kuka_needs_its_torque_to_within_half_a_newton_metre() {
    assert_within("kuka-lwr4", "rms", 0.42);
}

#[test]
#[ignore = "needs ../shared"]
fn the_servo_is_predicted_at_a_gain_that_it_was_not_fitted_at() {
    // Rounding decides which effects are kept, and the error is 0.026 to 0.037. The peer's is 0.051.
    assert_within("servo-xl330", "mean", 0.04);
}

#[test]
#[ignore = "needs ../shared"]
fn the_pendulum_gains_and_any_of_its_runs_can_be_held_out() {
    // Changes within the solver's tolerance move this figure by 3%.
    let lab = assert_within("double-pendulum", "rms", 1.03 * 0.044);
    lab.ok("run double-pendulum -e pgs --hold-out 20230629-143906 --runs held-out --out out");
    assert!(lab.csv("out/episodes.csv").iter().all(|line| line["episode"] == "20230629-143906"));
}
