//! Real exports and the real data sets, against readings made independently.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use realgap_model::Vector;
use realgap_recordings::{ReadOptions, Recording, inspect, read};

use crate::shared;

fn sample(file: &str) -> Recording {
    read(&shared("samples/mocap").join(file), &ReadOptions::default()).unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_reads_as_its_sources_table_says() {
    let table = std::fs::read_to_string(shared("samples/mocap/SOURCES.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    assert!(rows.len() > 11);
    for cells in &rows[1..] {
        let row: HashMap<&str, &str> = rows[0].iter().copied().zip(cells.iter().copied()).collect();
        let file = row["file"];
        let recording = sample(file);
        assert!(file.starts_with(&recording.format.to_string()), "{file}");
        match row["rate_hz"].split(' ').next().unwrap().parse::<f64>() {
            Ok(rate) => assert!(
                (recording.rate_hz.unwrap() - rate).abs() < 0.06,
                "{file}: {:?}",
                recording.rate_hz
            ),
            Err(_) => assert_eq!(recording.rate_hz, None),
        }
        let nth = |key: &str, index: usize| row[key].split(';').nth(index).unwrap_or(row[key]);
        for (index, name) in row["bodies"].trim_start_matches("/tf ").split(';').enumerate() {
            let body = recording.body(Some(name).filter(|&name| name != "(unnamed)")).unwrap();
            let missing = if row["missing_frames"].starts_with("0 marked") {
                "0"
            } else {
                nth("missing_frames", index)
            };
            assert_eq!(
                [body.frames, body.missing].map(|count| count.to_string()),
                [nth("rows", index), missing],
                "{file} {name}"
            );
        }
        let first = &serde_json::to_value(inspect(&recording)).unwrap()["bodies"][0];
        assert_eq!(first["name"], row["pose_body"].replace("(unnamed)", "1"), "{file}");
        for key in ["position_m", "quaternion_wxyz"] {
            for (index, expected) in row[key].split(',').enumerate() {
                let error = first["first_pose"][key][index].as_f64().unwrap()
                    - expected.parse::<f64>().unwrap();
                assert!(error.abs() < 1e-5, "{file} {key}");
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_euroc_file_and_its_tum_twin_read_alike() {
    let [euroc, tum] = ["euroc/v102_17col.csv", "tum/euroc_v102_scientific.txt"]
        .map(|file| sample(file).bodies.remove(0));
    assert_eq!(euroc, tum);
}

#[test]
#[ignore = "needs ../shared"]
fn the_twelve_second_gap_is_not_bridged() {
    let path = sample("tum/fr2_desk_12s_gap.txt").bodies.remove(0).trajectory;
    let gap = path.times.windows(2).find(|step| step[1] - step[0] > 11.0).unwrap();
    assert_eq!(path.at(gap[0] + 1.0), None);
}

#[test]
#[ignore = "needs ../shared"]
fn no_sample_of_the_real_data_sets_is_left_out() {
    let columns = ["wrist", "cube"]
        .map(|body| ["x", "y", "z", "qx", "qy", "qz", "qw"].map(|part| format!("{body}.{part}")));
    let at = |rate| ReadOptions { rate: Some(rate), ..ReadOptions::default() };
    for (folder, options, files, bodies) in [
        ("collins2019/Data/MotionCapture", ReadOptions::default(), 69, 3),
        (
            "collins2019/Data/Simulation",
            ReadOptions { columns: Some(columns.concat()), ..at(20.0) },
            21,
            2,
        ),
        ("cube-toss/assets", at(148.0), 550, 1),
    ] {
        let paths = files_in(&shared("data").join(folder));
        assert_eq!(paths.len(), files);
        for path in paths {
            let recording = read(&path, &options).unwrap();
            assert_eq!(recording.bodies.len(), bodies);
            for body in recording.bodies {
                assert!(
                    body.left_out.is_empty() && body.trajectory.has_orientation,
                    "{path:?} {} {:?}",
                    body.name,
                    body.left_out
                );
            }
        }
    }
    let toss = read(&shared("data/cube-toss/assets/contactnets_cube/0.pt"), &at(148.0))
        .unwrap()
        .bodies
        .remove(0);
    assert_eq!((toss.frames, toss.velocities.len()), (121, 121));
    assert!(
        (toss.trajectory.poses[0].translation.vector - Vector::new(-0.258408, -0.100077, 0.147713))
            .norm()
            < 1e-6
    );
}
