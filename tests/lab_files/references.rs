//! Binary formats against their own libraries, which write the files and read them back.

use std::collections::BTreeMap;
use std::process::Command;

use realgap::recordings::{ColumnMap, ReadOptions, read, read_log};

use crate::common::{Lab, assert_has, find, number};

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Expected {
    file: String,
    options: ReadOptions,
    /// Rows of t x y z qx qy qz qw.
    bodies: BTreeMap<String, Vec<[f64; 8]>>,
    /// Times and values.
    columns: BTreeMap<String, Vec<[f64; 2]>>,
}

/// A Unix time in an f64 has steps of 0.24 µs.
#[track_caller]
fn assert_same<const N: usize>(found: &[[f64; N]], expected: &[[f64; N]], place: [&str; 2]) {
    assert!(found.len() == expected.len() && !found.is_empty(), "{place:?}: {}", found.len());
    for (a, b) in found.iter().zip(expected) {
        let is_near = |k: usize| (a[k] - b[k]).abs() <= if k == 0 { 5e-7 } else { 1e-12 };
        assert!((0..N).all(is_near), "{place:?}: {a:?} is not {b:?}");
    }
}

/// Runs a script of `writers`, and checks each of the files that it describes.
fn written_and_checked(script: &str, files: usize) -> Lab {
    let (lab, root) = (Lab::new(), env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(std::env::var("REALGAP_PYTHON").unwrap_or("python3".into()));
    python.arg(format!("{root}/tests/lab_files/writers/{script}.py")).arg(lab.path(""));
    assert!(python.status().unwrap().success());
    lab.write("arm.urdf", include_str!("../../docs/tutorial/two_link.urdf"));
    let all: Vec<Expected> = serde_json::from_str(&lab.read("expected.json")).unwrap();
    assert_eq!(all.len(), files);
    for Expected { file, options, bodies, columns } in all {
        let recording = read(&lab.path(&file), &options);
        for (name, rows) in bodies {
            let path = &recording.as_ref().unwrap().body(Some(&name)).unwrap().trajectory;
            let found = path.samples().map(|(time, pose)| {
                let (p, q) = (pose.translation, pose.rotation);
                [time, p.x, p.y, p.z, q.i, q.j, q.k, q.w]
            });
            assert_same(&Vec::from_iter(found), &rows, [&file, &name]);
        }
        let log = read_log(&lab.path(&file), &options, &ColumnMap::default());
        for (name, rows) in columns {
            let log = log.as_ref().unwrap();
            let column = &log.columns.iter().find(|own| own.0 == name).expect(&name).1;
            let found = log.times.stamps.iter().zip(column.iter()).filter(|own| !own.1.is_nan());
            assert_same(&Vec::from_iter(found.map(|(&t, x)| [t, x])), &rows, [&file, &name]);
        }
    }
    lab
}

/// The tutorial's logs have a dead time of 20 ms.
fn assert_calibrates(lab: &Lab, name: &str, options: &str) {
    let draft = lab.says(&format!("init of_{name} --model arm.urdf --recording {name} {options}"));
    assert_has(&draft, &["The 4 logs have 2 of 2 joints", "Commanded: position"]);
    let summary = lab.summary(&format!("calibrate of_{name}/scenario.toml"));
    let error = |params| number(find(&summary, &[params, "all", "position"]), "rms");
    assert!(error("calibrated") < 0.1 * error("nominal"), "{name}: {summary:?}");
    let fit = lab.results("out").calibration.unwrap().fits.remove(0);
    let latency = fit.parameters.iter().find(|own| own.name == "actuator.latency").unwrap();
    assert!((latency.after - 0.02).abs() < 0.003, "{name}: {latency:?}");
}

#[test]
#[ignore = "needs Python with rosbags"]
fn bags_read_as_in_rosbags_and_reach_a_calibration() {
    let lab = written_and_checked("bags", 11);
    for name in ["ros1_logs", "ros2_logs"] {
        assert_calibrates(&lab, name, "");
    }
}

#[test]
#[ignore = "needs Python with pyarrow"]
fn parquet_reads_as_in_pyarrow_and_lerobot_folders_reach_a_calibration() {
    let lab = written_and_checked("tables", 12);
    for name in ["v2.1", "v3.0"] {
        let unitless = lab.fails(2, &format!("init s --model arm.urdf --recording {name}"));
        assert_has(&unitless, &["does not state its units", "--angles"]);
        assert_calibrates(&lab, name, "--angles deg");
    }
}

#[test]
#[ignore = "needs Python with ezc3d"]
fn c3d_reads_as_in_ezc3d() {
    written_and_checked("markers", 4);
}
