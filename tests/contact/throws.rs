//! Trials that each start from a throw. Their recordings are simulated.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use realgap::model::{Rotation, Trajectory, Vector};

use crate::common::{Lab, assert_has, number};
use crate::{near, path};

fn scene(start: &str) -> String {
    format!(
        "duration = 0.6\n[[object]]\nname = 'floor'\nshape = 'plane'\n[[object]]\nname = 'a'\nmass = 0.2\n\
         shape.box = [0.1, 0.06, 0.03]\n{start}\n[[track]]\nname = 'a'\n"
    )
}

/// Saves a throw as a trial, with this much noise in its angles, in rad, and a tenth of that in m.
fn record(lab: &Lab, number: u64, start: &str, options: &str, noise: f64) {
    lab.write("truth.toml", scene(start));
    let mut random = ChaCha8Rng::seed_from_u64(number);
    let mut jitter = || Vector::from_fn(|_, _| random.random_range(-1.0..1.0) * noise);
    let poses = path(lab, &format!("truth.toml {options}"), "pgs").into_iter().zip(0..);
    let noisy = Trajectory::from_iter(poses.map(|(mut pose, frame)| {
        pose.translation.vector += 0.1 * jitter();
        pose.rotation *= Rotation::from_scaled_axis(jitter());
        (0.01 * f64::from(frame), pose)
    }));
    let mut text = Vec::new();
    realgap::recordings::write_tum(&mut text, &noisy).unwrap();
    lab.write(&format!("takes/{number}.tum"), text);
    lab.write(
        "s.toml",
        scene("position = [0, 0, 1]") + "[reference]\nkind = 'trials'\nfiles = 'takes/*.tum'\n",
    );
}

fn error(lab: &Lab, options: &str, column: &str) -> f64 {
    number(&lab.summary(&format!("run s.toml -e pgs {options}"))[0], column)
}

#[test]
fn a_start_that_is_fitted_to_the_whole_flight_beats_one_from_five_frames() {
    let lab = Lab::new();
    for number in 0..6 {
        let start = format!(
            "position = [0, 0, 2]\nvelocity = [1, 0, 0]\nangular_velocity = [9, {number}, 7]"
        );
        record(&lab, number, &start, "", 0.01);
    }
    let [five, all] =
        [5, 60].map(|frames| error(&lab, &format!("--set start.frames={frames}"), "mean_mm"));
    // The noise alone is 0.96 mm. The step adds g dt t / 2 to an exact fall, which is 1.5 mm on average.
    assert!(all < 0.96_f64.hypot(1.5) + 0.1 && five > 3.0 * all, "{all} and {five} mm");
}

#[test]
fn a_slope_can_follow_the_direction_of_each_throw() {
    let lab = Lab::new();
    // To the left of +x is +y, and to the left of +y is −x.
    let ways = [("[1, 0, 0]", "slope_y=0.05"), ("[0, 1, 0]", "slope_x=-0.05")];
    for (number, (velocity, slope)) in (0..).zip(ways) {
        let start = format!("position = [0, 0, 2]\nvelocity = {velocity}");
        record(&lab, number, &start, &format!("--set gravity.{slope}"), 0.0);
    }
    let [level, sloped] = [0.0, 0.05].map(|slope| {
        error(&lab, &format!("--set start.frames=2 --set gravity.slope_left={slope}"), "mean_mm")
    });
    assert!(sloped < 0.1 * level && level > 20.0, "{sloped} and {level} mm");
}

#[test]
#[ignore = "needs the Python engines"]
fn a_parameter_that_an_engine_refuses_does_not_stall_the_fit_of_the_others() {
    let lab = Lab::new();
    for number in 0..4 {
        let start = format!("position = [0, 0, 0.015]\nvelocity = [1, 0.{number}, 0]");
        record(&lab, number, &start, "--set friction=0.25", 0.0);
    }
    let said =
        lab.ok("calibrate s.toml -e mujoco --fit friction --fit impact_friction_scale --budget 60 --out out");
    assert_has(&said, &["cannot represent impact_friction_scale"]);
    let fitted = lab.results("out").calibration.unwrap().fits.remove(0).parameters;
    near(fitted[0].after, 0.25, 0.02, "friction");
}
