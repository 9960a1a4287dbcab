//! Logs of each quantity, a mesh and trials, against motions that are known exactly.

use crate::common::{Lab, number};
use crate::{ARM, simulate, table};

/// A disc on a vertical hinge, with 0.5 kg·m² about it.
const TURNTABLE: &str = r#"<robot name="turntable"><link name="base"/>
<link name="hand"><inertial><mass value="4"/>
<inertia ixx="0.3" iyy="0.3" izz="0.5" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="spin" type="continuous"><parent link="base"/><child link="hand"/><axis xyz="0 0 1"/></joint>
</robot>"#;

#[test]
fn logs_of_position_velocity_and_torque_give_the_same_motion() {
    let lab = Lab::new();
    lab.write("arm.urdf", TURNTABLE);
    // θ = t²/4 rad, which takes 0.25 N·m.
    let row = |t: f64| vec![(t * t / 4.0).to_degrees(), t / 2.0, 0.25];
    lab.write("commands.csv", table("spin_pos [deg],spin_vel,spin_torque", 2, row));
    for quantity in ["position", "velocity", "torque"] {
        let scenario = ARM.replace("[[track]]", &format!("quantity = \"{quantity}\"\n[[track]]"));
        for engine in ["pgs", "rapier"] {
            let angle = simulate(&lab, &scenario, engine).0.at(2.0).unwrap().rotation.angle();
            // A first-order step is out by less than one step of travel.
            assert!((angle - 1.0).abs() < 1e-3, "{quantity} in {engine}: {angle}");
        }
    }
}

#[test]
fn a_scaled_mesh_comes_to_rest_on_its_face() {
    let lab = Lab::new();
    let corners = "v -50 -50 -20\nv 50 -50 -20\nv 50 50 -20\nv -50 50 -20\nv 0 0 40\n";
    lab.write("pyramid.obj", format!("{corners}f 4 3 2 1\nf 1 2 5\nf 2 3 5\nf 3 4 5\nf 4 1 5\n"));
    let scenario = r#"
        duration = 1.5
        track = [{ name = "pyramid" }]
        object = [
          { name = "floor", shape = "plane" },
          { name = "pyramid", shape.mesh = { file = "pyramid.obj", scale = 0.001 }, mass = 0.2, position = [0, 0, 0.06], rpy_degrees = [10, 5, 0] },
        ]"#;
    for engine in ["pgs", "rapier"] {
        let height = simulate(&lab, scenario, engine).0.at(1.5).unwrap().translation.z;
        assert!((height - 0.02).abs() < 5e-4, "{engine}: {height}");
    }
}

#[test]
fn each_trial_of_a_glob_starts_from_its_own_state() {
    let lab = Lab::new();
    for throw in 1..=10 {
        let speed = f64::from(throw);
        let flight = |t: f64| vec![speed * t, -speed, 2.0 + speed * t - 4.905 * t * t];
        lab.write(&format!("throws/{throw}.csv"), table("x,y,z", 1, flight));
    }
    let scenario = r#"
        duration = 1
        track = [{ name = "ball" }]
        object = [{ name = "ball", shape.sphere.radius = 0.03, mass = 0.1 }]
        parameters = { start.frames = 3, dt = 1e-4 }
        reference = { kind = "trials", files = "throws/*.csv", hold_out_every = 5 }"#;
    lab.write("throws.toml", scenario);
    for (runs, samples) in [("all", "1010"), ("fit", "808"), ("held-out", "202")] {
        let line = &lab.summary(&format!("run throws.toml -e pgs --runs {runs}"))[0];
        // Semi-implicit Euler falls g t dt / 2 too far: 0.25 mm on average.
        assert!(number(line, "mean_mm") < 0.3 && line["samples"] == samples, "{line:?}");
    }
}
