//! Contact through the real binary, on scenes whose answers are plain. The inputs in `cases/` are
//! synthetic.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod known_answers;
mod throws;

use common::Lab;
use realgap::model::Pose;

/// The engines that need no Python, one of each method.
const ENGINES: [&str; 5] = ["pgs", "admm", "convex", "compliant", "rapier"];

/// The poses of a scenario's only track in one engine. `arguments` are the scenario and any options.
fn path(lab: &Lab, arguments: &str, engine: &str) -> Vec<Pose> {
    let summary = lab.summary(&format!("run {arguments} -e {engine}"));
    assert_eq!(summary[0]["status"], "ok", "{arguments} in {engine}");
    let mut files =
        std::fs::read_dir(lab.path("out/trajectories")).unwrap().map(|own| own.unwrap().path());
    let file = files.find(|own| own.to_string_lossy().contains(&format!("_{engine}_"))).unwrap();
    let recording = realgap::recordings::read(&file, &Default::default()).unwrap();
    recording.into_body(None).unwrap().trajectory.poses
}

#[track_caller]
fn near(found: f64, exact: f64, tolerance: f64, what: &str) {
    assert!((found - exact).abs() <= tolerance, "{what}: {found} is not {exact} ± {tolerance}");
}
