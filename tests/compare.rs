//! `realgap compare`, on pairs of files whose true relation is known.

mod common;

use common::{Lab, Line, find, number};
use realgap::model::{Pose, Trajectory, Vector};

/// A motion that shifts and turns in every direction, at a changing speed.
fn wander(t: f64) -> Pose {
    let at = Vector::new((0.9 * t).sin(), 0.6 * (0.17 * t * t).cos(), 0.3 * (1.7 * t).sin());
    Pose::new(at * 0.4, Vector::new(0.7 * (1.1 * t).sin(), 0.5 * (0.6 * t).cos(), 0.2 * t))
}

fn world() -> Pose {
    Pose::new(Vector::new(1.5, -2.0, 0.7), Vector::new(0.4, -1.1, 2.3))
}

fn marker() -> Pose {
    Pose::new(Vector::new(0.08, -0.03, 0.12), Vector::new(-1.5, 0.4, 0.9))
}

/// Ten seconds at this rate.
fn times(rate: u32) -> impl Iterator<Item = f64> {
    (0..=10 * rate).map(move |k| f64::from(k) / f64::from(rate))
}

/// A lab with `real.tum` and `sim.tum`.
fn lab_with(
    real: impl Iterator<Item = (f64, Pose)>,
    sim: impl Iterator<Item = (f64, Pose)>,
) -> Lab {
    let lab = Lab::new();
    for (name, path) in [("real.tum", Trajectory::from_iter(real)), ("sim.tum", sim.collect())] {
        realgap::recordings::write_tum(std::fs::File::create(lab.path(name)).unwrap(), &path)
            .unwrap();
    }
    lab
}

fn lab_of(real: impl Fn(f64) -> Pose, sim: impl Fn(f64) -> Pose) -> Lab {
    lab_with(times(100).map(|t| (t, real(t))), times(100).map(|t| (t, sim(t))))
}

/// The summary line of the row with these `params`.
fn row(lab: &Lab, flags: &str, params: &str) -> Line {
    find(&lab.summary(&format!("compare real.tum sim.tum {flags}")), &[params]).clone()
}

fn estimated(lab: &Lab, name: &str) -> f64 {
    let rows = lab.results("out").scenarios.remove(0).rows;
    rows.iter().find(|row| row.params == "aligned").unwrap().values[name].number().unwrap()
}

fn notes(lab: &Lab) -> String {
    lab.results("out").scenarios[0].notes.join("\n")
}

/// Scatter of up to about 1 mm and 0.1°, the same on every run.
fn noise(t: f64) -> Pose {
    let part = |k: f64| ((t * 100.0 + k * 7919.0).sin() * 43_758.545).fract() * 1e-3;
    Pose::new([1.0, 2.0, 3.0].map(part).into(), [4.0, 5.0, 6.0].map(part).into())
}

#[test]
fn a_constant_error_is_reported_as_it_is() {
    let error = Pose::new(Vector::new(0.003, 0.0, 0.004), Vector::y() * 2_f64.to_radians());
    let line = row(&lab_of(|t| wander(t) * error, wander), "", "as recorded");
    assert!((number(&line, "mean_mm") - 5.0).abs() < 1e-6);
    assert!((number(&line, "mean_deg") - 2.0).abs() < 1e-6);
    assert!((number(&line, "accumulated_m") - 5.005).abs() < 1e-6);
    assert_eq!(line["samples"], "1001");
}

#[test]
fn clock_world_and_marker_are_recovered_together_through_noise() {
    let offset = 1_700_000_000.437;
    let real =
        times(120).map(|t| (t + 1.0 + offset, world() * wander(t + 1.0) * marker() * noise(t)));
    let lab = lab_with(real, times(500).map(|t| (t, wander(t))));
    let line = row(&lab, "--estimate all", "aligned");
    assert!(number(&line, "mean_mm") < 1.1 && number(&line, "mean_deg") < 0.07, "{line:?}");
    for (name, truth) in [("clock.offset", offset), ("frame.y", -2.0), ("marker.z", 0.12)] {
        assert!((estimated(&lab, name) - truth).abs() < 3e-4, "{name}");
    }
    assert!(!notes(&lab).contains("cannot determine"));
}

#[test]
fn the_world_frame_alone_does_not_hide_a_turned_marker() {
    let turned = Pose::rotation(Vector::x() * 30_f64.to_radians());
    let lab = lab_of(|t| world() * wander(t) * turned, wander);
    let line = row(&lab, "--estimate world", "aligned");
    assert!(number(&line, "mean_mm") < 1e-6 && (number(&line, "mean_deg") - 30.0).abs() < 1e-6);
    assert!(number(&row(&lab, "--estimate world,marker", "aligned"), "mean_deg") < 1e-6);
    assert!(number(&row(&lab, "--estimate world,marker", "as recorded"), "mean_mm") > 1000.0);
}

#[test]
fn clocks_that_do_not_overlap_get_both_ranges_and_the_offset() {
    let lab = lab_with(
        times(100).map(|t| (t, wander(t + 2.0))),
        times(100).map(|t| (t + 500.0, wander(t))),
    );
    let message = lab.fails(2, "compare real.tum sim.tum");
    for part in ["0.000 to 10.000 s", "500.000 to 510.000 s", "--offset -502;"] {
        assert!(message.contains(part), "{message}");
    }
    let line = row(&lab, "--offset -502", "as recorded");
    assert!(number(&line, "mean_mm") < 1e-6 && line["samples"] == "801");
    assert_eq!(row(&lab, "--estimate clock", "as recorded")["mean_mm"], "");
}

#[test]
fn a_steady_motion_shows_its_clock_only_in_a_shared_world() {
    let helix = |t: f64| Pose::new(Vector::new(t.cos(), t.sin(), 0.1 * t), Vector::z() * t);
    let lab = lab_of(|t| helix(t - 0.237), helix);
    assert!(number(&row(&lab, "--estimate clock", "aligned"), "mean_mm") < 0.02);
    assert!((estimated(&lab, "clock.offset") - 0.237).abs() < 1e-4);
    assert!(number(&row(&lab, "--estimate all", "aligned"), "mean_mm") < 0.02);
    assert!(notes(&lab).contains("cannot determine the clock offset"));
}

#[test]
fn a_long_gap_is_counted_and_never_bridged() {
    let kept = times(100).filter(|t| *t <= 3.0 || (5.0..=9.0).contains(t));
    let lab = lab_with(times(100).map(|t| (t, wander(t))), kept.map(|t| (t, wander(t))));
    let line = row(&lab, "", "as recorded");
    assert!(number(&line, "max_mm") < 1e-9 && line["samples"] == "702");
    let left_out = &lab.results("out").scenarios[0].bodies[0].left_out;
    assert_eq!(left_out["in a long gap of the simulated file"], 199);
    assert_eq!(left_out["after the simulated file ends"], 100);
}

#[test]
fn a_still_straight_or_hinged_motion_says_what_it_cannot_determine() {
    type Motion = fn(f64) -> Pose;
    let cases: [(Motion, &str); 3] = [
        (|_| wander(1.0), "determine the world's turn; the marker's offset;"),
        (
            |t| Pose::new(Vector::x() * 0.01 * t * t, Vector::z()),
            "determine the world's turn about (",
        ),
        (
            |t| Pose::rotation(Vector::z() * 0.02 * t * t) * Pose::translation(0.4, 0.0, 0.0),
            "the marker's offset other than",
        ),
    ];
    for (motion, caveat) in cases {
        let lab = lab_of(|t| world() * motion(t) * marker() * noise(t), motion);
        let line = row(&lab, "--estimate all", "aligned");
        assert!(number(&line, "mean_mm") < 1.1 && number(&line, "mean_deg") < 0.1, "{line:?}");
        assert!(notes(&lab).contains(caveat), "{}", notes(&lab));
    }
}

#[test]
fn a_tracker_of_positions_gets_no_orientation_error_but_a_marker_offset() {
    let lab = lab_of(|t| (world() * wander(t) * marker()).translation.into(), wander);
    let line = row(&lab, "--estimate all", "aligned");
    assert!(number(&line, "mean_mm") < 1e-3 && line["mean_deg"].is_empty());
    assert!((estimated(&lab, "marker.x") - 0.08).abs() < 1e-6);
    assert!(notes(&lab).contains("real.tum has positions alone"));
}

#[test]
fn each_file_is_read_with_its_own_flags() {
    let lab = Lab::new();
    lab.write("real.csv", "time,a.x,a.y,a.z,b.x,b.y,b.z\n0,0,0,0,10,-30,20\n0.5,0,0,0,40,-60,50\n");
    lab.write("sim.txt", "0.01 0.02 0.03\n0.04 0.05 0.06\n");
    let command = "compare real.csv sim.txt --real-units mm --real-up -y --sim-columns x,y,z";
    assert!(lab.fails(2, command).contains("`a`, `b` with --body"));
    assert!(lab.fails(2, &format!("{command} --body b")).contains("sim.txt: it has no times"));
    let lines = lab.summary(&format!("{command} --body b --sim-rate 2"));
    assert!(number(&lines[0], "max_mm") < 1e-9 && lines[0]["samples"] == "2");
}

/// Prints evo's mean, RMS and largest error in m and then in degrees, unaligned and then aligned.
const EVO: &str = "
from evo.core import metrics, sync
from evo.tools.file_interface import read_tum_trajectory_file as read
real, sim = sync.associate_trajectories(read('real.tum'), read('sim.tum'))
for aligned in False, True:
    if aligned:
        sim.align(real)
    for part in metrics.PoseRelation.translation_part, metrics.PoseRelation.rotation_angle_deg:
        ape = metrics.APE(part)
        ape.process_data((real, sim))
        print('figures', *(float(ape.get_all_statistics()[name]) for name in ('mean', 'rmse', 'max')))
";

#[test]
#[ignore = "needs REALGAP_PYTHON to name a Python that has evo"]
fn the_errors_are_those_of_evo() {
    let drift = |t: f64| Pose::new(Vector::x() * 0.004 * t, Vector::y() * 0.01 * t);
    let real = times(1000).map(|t| (t, world() * wander(t) * drift(t) * noise(t)));
    let lab = lab_with(real, times(1000).map(|t| (t, wander(t))));
    let mut python = std::process::Command::new(std::env::var("REALGAP_PYTHON").unwrap());
    let output = python
        .args(["-c", EVO])
        .current_dir(lab.path(""))
        .env("HOME", lab.path(""))
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let figures = printed.lines().filter_map(|line| line.strip_prefix("figures "));
    let theirs: Vec<f64> =
        figures.flat_map(str::split_whitespace).map(|x| x.parse().unwrap()).collect();
    assert_eq!(theirs.len(), 12, "{}", String::from_utf8_lossy(&output.stderr));
    let mut theirs = theirs.into_iter();
    for params in ["as recorded", "aligned"] {
        let line = row(&lab, "--estimate world", params);
        for column in ["mean_mm", "rms_mm", "max_mm", "mean_deg", "rms_deg", "max_deg"] {
            let scale = if column.ends_with("mm") { 1e-3 } else { 1.0 };
            let difference = number(&line, column) * scale - theirs.next().unwrap();
            println!("{params}, {column}: {difference:e} from evo, in m or degrees");
            assert!(difference.abs() < 1e-6);
        }
    }
}
