//! Damaged and ambiguous files are refused with place and cause, and never cause a panic.

use crate::{arrays, read_joint_log};
use rand::{RngExt, SeedableRng};
use realgap_recordings::{ReadOptions, read};

use crate::{
    BINARY_FIXTURES, POSE_FIXTURES, assert_refused, bags, binary_fixture, fixture, read_with,
    with_file,
};

#[test]
fn damage_is_named_with_its_line() {
    let tum = fixture("tum.txt");
    for (text, words) in [
        (tum[..tum.len() - 9].into(), "take:5: only 6 of 8 cells; the row is cut off"),
        (tum.replace("0.11", "NaN"), "take:3: column 2 is empty or NaN"),
        (tum.replace("0.11", "inf"), "take:3: `inf` in column 2 is not finite"),
        (tum.replace("0.10", "0.1O"), "take:2: `0.1O` in column 2 is not a number"),
        (tum.replace("0.11", "1,234"), "take:3: `1,234` in column 2 is ambiguous"),
        (tum.replace("0.03", "0.005"), "take:4: time goes from 0.01 s back to 0.005 s"),
        (tum.replace("0.8", "80"), "take:2: the quaternion has length 80"),
        (fixture("kitti.txt").replace("1.0", "-1.0"), "take:1: the matrix is not a rotation"),
        (fixture("euroc.csv").split_once('\n').unwrap().1.into(), "w first or last"),
        ("t,x,y,z\n0,1,5,2,3\n".into(), "take:2: 5 cells where 4 are expected"),
        ("t,x,y,z,qx,qy,qz\n0,1,2,3,0,0,0\n".into(), "take:1: body `1` has no column `qw`"),
        ("t,x [ft],y,z\n0,1,2,3\n".into(), "`ft` is not a known unit of length"),
        (format!("t,x,y,z\n{}", "1.7E+18,1,2,3\n".repeat(20)), "too few digits"),
        (tum.replace("0.01", "#DIV/0!"), "take:3: `#DIV/0!` in column 1 is not a number"),
        (fixture("qualisys.tsv") + &"\t".repeat(33), "take:11: with its empty rows"),
        (fixture("vicon.csv").replace("RX", "Q"), "lacks one of RX"),
        ("t,a_x,a_y,a_z,a_w\n0,0,0,0,1\n".into(), "body `a` has no column `qx`"),
        ("t TCP_pose_0 TCP_pose_1 TCP_pose_2 TCP_pose_3\n0 1 2 3 4\n".into(), "all of pose_3"),
        ("1 2 3 4 5\n".into(), "name them with `columns`"),
        ("1 ".repeat(1 << 20), "limit of 1 MiB"),
        (String::new(), "empty"),
    ] {
        assert_refused(read_with(text, ""), words);
    }
}

#[test]
fn no_mutation_of_a_file_makes_a_reader_panic_or_give_a_senseless_trajectory() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let names =
        POSE_FIXTURES.into_iter().chain(["joints.csv", "markers.trc"]).chain(BINARY_FIXTURES);
    let insertions =
        [",", ";", "\t", " ", "\n", "\"", "#", "-", "e308", "NaN", "é", "0", "[", "\0"];
    for original in names.map(binary_fixture).chain([
        bags::bag(None),
        bags::bag(Some(mcap::Compression::Zstd)),
        arrays::tensor(),
        arrays::named_tensors(),
        arrays::npz(),
        arrays::BAM.into(),
    ]) {
        for _ in 0..1500 {
            let mut bytes = original.clone();
            for _ in 0..random.random_range(1..4) {
                let at = random.random_range(0..bytes.len());
                match random.random_range(0..4) {
                    0 => bytes.truncate(at + 1),
                    1 => bytes[at] = random.random(),
                    2 => _ = bytes.drain(at + 1..bytes.len().min(at + random.random_range(1..30))),
                    _ => {
                        _ = bytes.splice(
                            at..at,
                            insertions[random.random_range(0..insertions.len())].bytes(),
                        )
                    }
                }
            }
            let (poses, joints) = with_file(&bytes, |path| {
                (read(path, &ReadOptions::default()), read_joint_log(path))
            });
            for body in poses.iter().flat_map(|recording| &recording.bodies) {
                let path = &body.trajectory;
                assert!(path.times.is_sorted_by(|a, b| a < b));
                assert!(
                    path.poses.iter().all(|pose| pose.to_matrix().iter().all(|x| x.is_finite()))
                );
                assert_eq!(path.times.len() + body.left_out.values().sum::<usize>(), body.frames);
            }
            assert!(
                joints
                    .iter()
                    .all(|log| log.columns.iter().all(|column| column.1.len() == log.times.len()))
            );
        }
    }
}

#[test]
fn a_binary_file_that_is_cut_anywhere_is_refused_or_has_lost_nothing() {
    let both = |bytes: &[u8]| {
        with_file(bytes, |path| {
            let log = read_joint_log(path).map(|own| format!("{own:?}"));
            (read(path, &ReadOptions::default()).ok(), log.ok())
        })
    };
    for name in BINARY_FIXTURES {
        let bytes = binary_fixture(name);
        let whole = both(&bytes);
        assert!(whole != (None, None), "{name}");
        for length in (64..bytes.len()).step_by(bytes.len() / 300) {
            let outcome = both(&bytes[..length]);
            assert!(outcome == (None, None) || outcome == whole, "{name} cut to {length} bytes");
        }
    }
}
