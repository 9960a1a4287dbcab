//! Joint logs as ground truth, through the command line. Most logs are exact solutions for a wheel.

#[path = "../common/mod.rs"]
mod common;
mod data_sets;
mod episodes;
mod scoring;
mod size;

use common::{Lab, Line, find, number};

/// The wheel's inertia, in kg·m². Its axis is upright, so gravity does not turn it.
const INERTIA: f64 = 0.5;

const WHEEL: &str = r#"<robot name="wheel"><link name="base"/>
  <link name="disc"><inertial><mass value="2"/>
    <inertia ixx="0.3" iyy="0.3" izz="0.5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="absent.stl"/></geometry></collision></link>
  <joint name="axle" type="continuous"><parent link="base"/><child link="disc"/><axis xyz="0 0 1"/></joint>
</robot>"#;

/// A table at 100 Hz that lasts `seconds`.
fn table(headings: &str, seconds: f64, row: impl Fn(f64) -> Vec<f64>) -> String {
    let line = |k: usize| {
        let time = k as f64 / 100.0;
        let cells = row(time).into_iter().map(|value| format!(",{value}"));
        format!("{time}{}\n", String::from_iter(cells))
    };
    format!("time,{headings}\n{}", String::from_iter((0..=(100.0 * seconds) as usize).map(line)))
}

/// A lab with the wheel, and `s.toml` with these keys in its `[reference]` and tables after it.
fn wheel_lab(reference: &str) -> Lab {
    let lab = Lab::new();
    lab.write("wheel.urdf", WHEEL);
    let start = "[robot]\nmodel = 'wheel.urdf'\n[controller]\n[reference]\nfiles = 'logs/*.csv'";
    lab.write("s.toml", format!("{start}\n{reference}"));
    lab
}

/// A log of 2 s in which a constant effort drives the wheel from this position and velocity.
fn pushed(position: f64, velocity: f64, effort: f64) -> String {
    table("axle.position,axle.command.effort", 2.0, |t| {
        vec![position + velocity * t + effort / INERTIA * t * t / 2.0, effort]
    })
}

/// The RMS error, over all joints, of the one line with these words.
#[track_caller]
fn rms(lines: &[Line], words: &[&str]) -> f64 {
    let pooled = Vec::from_iter(lines.iter().filter(|line| line["body"] == "all").cloned());
    number(find(&pooled, words), "rms")
}
