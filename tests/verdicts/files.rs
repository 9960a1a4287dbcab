//! A user's files are never replaced.

use crate::common::{Lab, assert_has};
use crate::desk_arm;

#[test]
fn files_that_realgap_did_not_write_are_refused_before_any_work() {
    let lab = desk_arm();
    for name in
        ["params.toml", "summary.csv", "report.html", "results.json", "model/desk-arm/robot.urdf"]
    {
        let (folder, path) = (name.replace('/', "-"), format!("{}/{name}", name.replace('/', "-")));
        lab.write(&path, "mine");
        let said =
            lab.fails(2, &format!("calibrate desk-arm/scenario.toml --budget 8 --out {folder}"));
        assert!(
            said.contains(&format!("{name} (not written by realgap)")) && lab.read(&path) == "mine"
        );
    }
}

#[test]
fn an_edited_file_is_neither_replaced_nor_removed() {
    let lab = Lab::new();
    lab.ok("run slide -e pgs --out out");
    lab.write("out/plots/slide_ranking.svg", "edited");
    assert_has(&lab.fails(2, "run slide -e pgs --out out"), &["slide_ranking.svg (edited since"]);
    assert_has(&lab.says("run spin -e pgs --out out"), &["Kept in out", "slide_ranking.svg"]);
    assert!(
        lab.read("out/plots/slide_ranking.svg") == "edited"
            && !lab.path("out/plots/slide_block_error.svg").exists()
    );
}

#[test]
fn a_report_without_checksums_is_moved_aside() {
    let lab = Lab::new();
    lab.write("out/.realgap-files.json", r#"["summary.csv"]"#);
    lab.write("out/summary.csv", "perhaps edited");
    assert_has(&lab.says("run slide -e pgs --out out"), &["moved to out/earlier-1"]);
    assert_eq!(lab.read("out/earlier-1/summary.csv"), "perhaps edited");
    assert!(!lab.says("run slide -e pgs --out out").contains("moved"));
}

#[test]
fn earlier_fits_are_mentioned_and_a_killed_write_is_cleared() {
    let lab = desk_arm();
    lab.ok("calibrate desk-arm/scenario.toml -e pgs,admm --budget 8 --out out");
    lab.write("out/.realgap-staging-x/new-0", "half");
    let printed = lab.says("calibrate desk-arm/scenario.toml -e convex --budget 8 --out out");
    assert_has(&printed, &["not part of this report: params/admm.toml and params/pgs.toml"]);
    assert!(!lab.path("out/.realgap-staging-x").exists());
}

#[test]
fn the_same_sweep_twice_at_once_is_refused_clearly() {
    let lab = Lab::new();
    let sweep = "sweep single-joint -e rapier --vary actuator.latency=0:0.1:400 --jobs 1 --out out";
    let journal = std::fs::File::open(lab.kill_once_journalled(sweep, 1)).unwrap();
    journal.lock().unwrap();
    assert_has(&lab.fails(2, sweep), &["another realgap is doing the same work"]);
}

#[test]
fn a_long_name_does_not_stop_an_export() {
    let (lab, name) = (crate::case("merge-mismatched"), "n".repeat(300));
    lab.write(
        "tetra.obj",
        "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    );
    let scenario = lab
        .read("m.toml")
        .replace("shape.sphere = { radius = 0.02 }", "shape.mesh.file = \"tetra.obj\"");
    lab.write("m.toml", scenario.replace("\"a\"", &format!("\"{name}\"")).replace("ball", &name));
    lab.ok("calibrate m.toml --fit gravity.strength --budget 8");
}

#[test]
#[cfg(target_os = "linux")]
fn bad_input_has_its_status_even_if_the_message_cannot_be_written() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(Lab::new().command("run nonesuch").stderr(full).status().unwrap().code(), Some(2));
}
