//! Ordinary scenes that a contact solver or an adapter easily gets wrong.

use realgap::model::{Pose, Vector};

use crate::common::{Lab, assert_has, shared};
use crate::{ENGINES, near, path};

fn case(name: &str) -> Lab {
    Lab::with_files(&format!("contact/cases/{name}"))
}

/// The furthest that it gets from its start, in m and in degrees.
fn wander(poses: &[Pose]) -> (f64, f64) {
    let shifts =
        poses.iter().map(|own| (own.translation.vector - poses[0].translation.vector).norm());
    let turns = poses.iter().map(|own| own.rotation.angle_to(&poses[0].rotation).to_degrees());
    (shifts.fold(0.0, f64::max), turns.fold(0.0, f64::max))
}

fn last(lab: &Lab, arguments: &str, engine: &str) -> Pose {
    path(lab, arguments, engine).pop().unwrap()
}

#[test]
fn what_is_gripped_stacked_or_in_a_groove_stays_put() {
    for (name, file) in [
        ("cylinder-grasp", "s.toml"),
        ("cylinder-grasp", "groove.toml"),
        ("pgs-grasp-spins-out", "scenario.toml"),
        ("pgs-stack-twists", "cans.toml"),
        ("mimic-ignored-on-fixed-palm", "grip.toml"),
    ] {
        for engine in ENGINES {
            let (shift, turn) = wander(&path(&case(name), file, engine));
            assert!(shift < 5e-4 && turn < 0.3, "{name}/{file} in {engine}: {shift} m, {turn}°");
        }
    }
}

#[test]
#[ignore = "needs ../shared, and PyBullet for its Panda"]
fn a_panda_lifts_a_cylinder_between_its_rough_fingers() {
    let python = std::env::var("REALGAP_PYTHON").unwrap_or("python3".into());
    let script = "import pybullet_data; print(pybullet_data.getDataPath(), end='')";
    let folder = std::process::Command::new(python).args(["-c", script]).output().unwrap().stdout;
    let (lab, text) =
        (Lab::new(), std::fs::read_to_string(shared("cases/contact/cylinder-grasp/panda.toml")));
    lab.write(
        "s.toml",
        text.unwrap().replace("PYBULLET_DATA", &String::from_utf8(folder).unwrap()),
    );
    for engine in ENGINES {
        let end = last(&lab, "s.toml", engine);
        near(end.translation.z, 0.2493, 5e-4, engine);
        near(end.rotation.angle().to_degrees(), 0.0, 0.3, engine);
    }
}

#[test]
fn an_overlap_is_reported_and_launches_nothing() {
    let lab = case("convex-overlap-launch");
    for engine in ENGINES {
        let highest =
            path(&lab, "s.toml", engine).iter().map(|own| own.translation.z).fold(0.0, f64::max);
        near(highest, 0.025, 1e-4, engine);
        assert_has(&lab.csv("out/summary.csv")[0]["note"], &["`a` starts 5.0 mm inside `floor`"]);
    }
    assert_eq!(lab.summary("run s.toml -e pgs --set object.a.z=0.005")[0]["note"], "");
}

/// Its slot is 4 mm too narrow, so no push can free it.
#[test]
fn a_body_that_starts_wedged_is_not_squeezed_out() {
    let (lab, mut text) = (Lab::new(), String::from("duration = 1\n"));
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        text += &format!(
            "[[object]]\nname = '{name}'\nfixed = true\nshape.box = [0.02, 0.2, 0.2]\n\
             position = [{}, 0, 0]\n",
            0.033 * side
        );
    }
    text += "[[object]]\nname = 'a'\nmass = 0.1\nshape.box = [0.05, 0.05, 0.05]\nrpy_degrees = [0, 2, 3]\n";
    lab.write(
        "s.toml",
        text + "[[track]]\nname = 'a'\n[parameters]\ngravity.strength = 0\nfriction = 0\n",
    );
    for engine in ["pgs", "admm", "convex", "compliant"] {
        let poses = path(&lab, "s.toml", engine);
        let (shift, turn) = wander(&poses);
        assert!(shift < 3e-3 && turn < 5.0, "{engine}: {shift} m, {turn}°");
    }
}

#[test]
fn a_finger_on_a_fixed_palm_mimics_the_other() {
    for engine in ENGINES {
        near(
            last(&case("mimic-ignored-on-fixed-palm"), "free.toml", engine).translation.x,
            0.0105,
            2e-5,
            engine,
        );
    }
}

#[test]
fn a_mimic_joint_whose_limits_jam_its_leader_is_named() {
    let (lab, warning) = (case("mimic-limits-conflict"), ["joint `right` is -1 × `left`"]);
    assert_has(&lab.says("inspect grip.urdf"), &warning);
    assert_has(&lab.summary("run scenario.toml -e pgs")[0]["note"], &warning);
    assert_has(&case("mimic-ignored-on-fixed-palm").says("inspect grip.urdf"), &["No problems"]);
}

/// It lands after 0.202 s at 1.98 m/s, loses 0.3 of that from its 1.5 m/s, and slides to a stop.
#[test]
fn a_trace_of_restitution_changes_nothing() {
    for engine in ["pgs", "admm", "convex", "rapier"] {
        for restitution in ["0", "1e-9"] {
            let end = last(
                &case("rapier-restitution"),
                &format!("s.toml --set restitution={restitution}"),
                engine,
            );
            near(end.translation.x, 0.442, 0.004, engine);
        }
    }
}

#[test]
fn a_pushed_disc_stays_flat_and_a_pushed_square_turns() {
    let lab = case("rod-pushes-disc");
    for engine in ENGINES {
        for file in ["tips.toml", "disc.toml"] {
            let tilts =
                path(&lab, file, engine).into_iter().map(|own| (own * Vector::z()).xy().norm());
            assert!(tilts.fold(0.0, f64::max) < 1e-3, "{file} in {engine}");
        }
        near(wander(&path(&lab, "square.toml", engine)).1, 12.0, 0.5, engine);
    }
}

#[test]
fn a_fast_spin_and_a_thin_card_come_to_rest_on_the_floor() {
    for engine in ENGINES {
        near(
            last(&case("spin-gains-energy"), "drop.toml", engine).translation.z,
            0.01,
            1e-4,
            engine,
        );
        near(
            last(&case("thin-card-tunnels"), "scenario.toml", engine).translation.z,
            4e-4,
            5e-5,
            engine,
        );
    }
}

/// Its layers are offset, so all its boxes are one sparse system.
#[test]
fn a_pile_of_boxes_stands() {
    let (lab, mut text) =
        (Lab::new(), String::from("duration = 0.1\n[[object]]\nname = 'floor'\nshape = 'plane'\n"));
    for number in 0..80 {
        let [x, y, z] = [number % 4, number / 4 % 4, number / 16].map(f64::from);
        let shift = 0.01 * (z % 2.0);
        let position = [0.052 * x + shift, 0.052 * y + shift, 0.025 + 0.0501 * z];
        text += &format!(
            "[[object]]\nname = 'b{number}'\nshape.box = [0.05, 0.05, 0.05]\nmass = 0.1\nposition = {position:?}\n"
        );
    }
    lab.write("s.toml", text + "[[track]]\nname = 'b69'\n");
    for engine in ["pgs", "admm", "convex"] {
        let end = last(&lab, "s.toml", engine).translation.vector;
        near((end - Vector::new(0.052, 0.052, 0.225)).norm(), 0.0, 5e-5, engine);
        let unconverged = &lab.csv("out/summary.csv")[0]["unconverged"];
        assert!(unconverged.parse::<f64>().unwrap() < 0.1, "{engine}: {unconverged}");
    }
}

fn on_a_floor(object: &str) -> Lab {
    let lab = Lab::new();
    let floor = "duration = 1.5\n[[object]]\nname = 'floor'\nshape = 'plane'\n";
    lab.write(
        "s.toml",
        format!("{floor}[[object]]\nname = 'a'\nmass = 0.2\n{object}\n[[track]]\nname = 'a'\n"),
    );
    lab
}

#[test]
fn a_ball_rolls_until_its_offset_centre_of_mass_is_lowest() {
    let lab = on_a_floor(
        "shape.sphere.radius = 0.03\nposition = [0, 0, 0.03]\ncentre_of_mass = [0.01, 0, 0]",
    );
    for engine in ENGINES {
        // It swings as far again, to where that centre is as high as it was.
        let furthest =
            path(&lab, "s.toml", engine).iter().map(|own| own.translation.x).fold(0.0, f64::max);
        near(furthest, 0.03 * std::f64::consts::PI, 0.003, engine);
        near(wander(&path(&lab, "s.toml --set object.a.com_x=0", engine)).0, 0.0, 1e-4, engine);
    }
}

/// A cone of radius 3 and height 4 has a side of 5. Lying on it, its middle is 2 × 3/5 above the floor.
#[test]
fn a_cone_falls_onto_its_side() {
    let lab = on_a_floor(
        "shape.cone = { radius = 0.03, length = 0.04 }\nposition = [0, 0, 0.02]\nrpy_degrees = [135, 0, 0]",
    );
    for engine in ENGINES {
        let end = last(&lab, "s.toml", engine);
        near(end.translation.z, 0.012, 5e-5, engine);
        near((end * Vector::z()).z, -0.6, 1e-3, engine);
    }
}
