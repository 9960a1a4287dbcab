//! Long recordings, under a cap on memory.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::Command;

use crate::common::{Lab, shared};
use crate::rms;

/// Runs realgap on one thread with 1 GB for its data.
fn run_in_a_gigabyte(lab: &Lab) {
    let mut command = Command::new("sh");
    let script = "ulimit -d 976562 && exec \"$0\" -j1 run s.toml -e pgs --out out";
    command.args(["-c", script, env!("CARGO_BIN_EXE_realgap")]).current_dir(lab.path(""));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "writes 1 GB and takes half a minute"]
fn an_hour_of_twenty_channels_at_a_kilohertz_runs_in_a_gigabyte() {
    // Ten wheels, each with a position, a velocity and a command, coast at their own speeds.
    let (lab, wheels) = (Lab::new(), 0..10);
    let wheel = |k: i32| {
        format!(
            r#"<link name="l{k}"><inertial><mass value="1"/>
            <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
            <joint name="j{k}" type="continuous"><parent link="base"/><child link="l{k}"/></joint>"#
        )
    };
    let links = String::from_iter(wheels.clone().map(wheel));
    lab.write("r.urdf", format!(r#"<robot name="r"><link name="base"/>{links}</robot>"#));
    lab.write("s.toml", "[robot]\nmodel = 'r.urdf'\n[controller]\n[reference]\nfiles = 'log.csv'");
    let mut log = BufWriter::new(File::create(lab.path("log.csv")).unwrap());
    let headings = wheels.clone().map(|k| format!(",j{k}.pos,j{k}.vel,j{k}.command.effort"));
    writeln!(log, "time{}", String::from_iter(headings)).unwrap();
    for row in 0..=3_600_000 {
        write!(log, "{row}e-3").unwrap();
        wheels.clone().for_each(|k| write!(log, ",{}e-3,{k},0", k * row).unwrap());
        writeln!(log).unwrap();
    }
    log.flush().unwrap();
    run_in_a_gigabyte(&lab);
    assert!(rms(&lab.csv("out/summary.csv"), &["position"]) < 1e-4);
}

#[test]
#[ignore = "needs ../shared and Python"]
fn an_hour_of_twenty_tracks_runs_in_a_gigabyte() {
    let (lab, script) = (Lab::new(), shared("cases/files/many-tracks-memory/gen.py"));
    let mut python = Command::new("python3");
    assert!(python.arg(script).arg("3600").current_dir(lab.path("")).status().unwrap().success());
    run_in_a_gigabyte(&lab);
    assert_eq!(lab.csv("out/summary.csv").iter().filter(|line| line["status"] == "ok").count(), 20);
}
