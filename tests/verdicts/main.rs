//! Conclusions that the data supports, and files that are never lost. The inputs in `cases/` are
//! synthetic.

#[path = "../common/mod.rs"]
mod common;
mod doubts;
mod files;
mod fits;
mod held_out;
mod intervals;
mod rankings;
mod references;

use common::Lab;

fn case(name: &str) -> Lab {
    Lab::with_files(&format!("verdicts/cases/{name}"))
}

/// The tutorial's arm, with its scenario written as `desk-arm/scenario.toml`.
fn desk_arm() -> Lab {
    let lab = Lab::with_tutorial();
    lab.ok("init desk-arm --urdf arm.urdf --recording takes --commands commands.csv");
    lab
}

/// Runs a scenario in pgs with these options, and saves its first track as each of `files`, each
/// with a shift of its own of up to 0.2 mm.
fn record(lab: &Lab, scenario: &str, options: &str, files: &[&str]) {
    lab.write("truth.toml", scenario.split("[reference]").next().unwrap());
    lab.ok(&format!("run truth.toml -e pgs {options} --out truth"));
    let saved = std::fs::read_dir(lab.path("truth/trajectories")).unwrap().next().unwrap().unwrap();
    let path = realgap::recordings::read(&saved.path(), &Default::default())
        .unwrap()
        .into_body(None)
        .unwrap();
    for (number, file) in files.iter().enumerate() {
        let (mut path, mut text) = (path.trajectory.clone(), Vec::new());
        path.poses.iter_mut().for_each(|pose| pose.translation.y += 2e-4 * (number as f64).sin());
        realgap::recordings::write_tum(&mut text, &path).unwrap();
        lab.write(file, text);
    }
}
