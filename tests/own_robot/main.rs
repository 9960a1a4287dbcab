//! A user's own robot, logs and recordings, through the real binary.

#[path = "../common/mod.rs"]
mod common;
mod drafts;
mod motions;
mod names;
mod refusals;
mod samples;

use common::Lab;
use realgap::model::Trajectory;

/// The tutorial's arm following its log, with nothing to be scored against.
const ARM: &str = r#"
[robot]
urdf = "arm.urdf"
[controller]
log = "commands.csv"
[[track]]
name = "hand"
"#;

/// A table with a row every 10 ms.
fn table(headings: &str, seconds: u32, row: impl Fn(f64) -> Vec<f64>) -> String {
    let line = |k: u32| {
        let time = f64::from(k) / 100.0;
        row(time).iter().fold(time.to_string(), |line, cell| format!("{line},{cell}")) + "\n"
    };
    format!("time,{headings}\n{}", String::from_iter((0..=100 * seconds).map(line)))
}

/// Runs a scenario with one track in one engine, and gives that track's path and its file.
fn simulate(lab: &Lab, scenario: &str, engine: &str) -> (Trajectory, std::path::PathBuf) {
    lab.write("own.toml", scenario);
    let lines = lab.summary(&format!("run own.toml -e {engine}"));
    assert_eq!(lines[0]["status"], "ok", "{lines:?}");
    let file =
        std::fs::read_dir(lab.path("out/trajectories")).unwrap().next().unwrap().unwrap().path();
    let recording = realgap::recordings::read(&file, &Default::default()).unwrap();
    (recording.into_body(None).unwrap().trajectory, file)
}
