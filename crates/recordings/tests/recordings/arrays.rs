//! NPZ, PyTorch and JSON files. Each is built here, byte by byte, from its format's description.

use std::io::{Cursor, Write};

use realgap_recordings::JointLog;
use zip::CompressionMethod;

use crate::{assert_refused, read_joint_log, with_file};

pub const BAM: &str = r#"{"mass": 0.49, "kp": 200, "motor": "xl330", "entries": [
    {"position": 0.1, "goal_position": 0.2, "torque_enable": true, "timestamp": 0.0},
    {"position": 0.3, "torque_enable": false, "timestamp": 0.005}]}"#;

fn zipped(members: &[(&str, Vec<u8>)], method: CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default().compression_method(method))
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn text(words: &str) -> Vec<u8> {
    [b"X", &(words.len() as u32).to_le_bytes()[..], words.as_bytes()].concat()
}

/// The opcodes that `torch.save` writes for a tensor.
fn pickled_tensor(class: &str, key: &str, offset: u8, shape: &[u8], strides: &[u8]) -> Vec<u8> {
    let tuple = |items: &[u8]| {
        [vec![b'('], items.iter().flat_map(|&own| [b'K', own]).collect(), vec![b't']].concat()
    };
    let storage = [
        b"(".into(),
        text("storage"),
        format!("ctorch\n{class}\n").into(),
        text(key),
        text("cpu"),
        b"K\0tQ".into(),
    ];
    let hooks = b"\x89ccollections\nOrderedDict\n)RtR".to_vec();
    [
        b"ctorch._utils\n_rebuild_tensor_v2\n(".into(),
        storage.concat(),
        vec![b'K', offset],
        tuple(shape),
        tuple(strides),
        hooks,
    ]
    .concat()
}

fn torch_file(pickle: Vec<u8>, storages: &[Vec<u8>]) -> Vec<u8> {
    let names = ["archive/data/0", "archive/data/1"];
    let mut members = vec![("archive/data.pkl", [&b"\x80\x02"[..], &pickle, b"."].concat())];
    members.extend(names.into_iter().zip(storages.iter().cloned()));
    zipped(&members, CompressionMethod::Stored)
}

/// Two frames of a free body.
pub fn tensor() -> Vec<u8> {
    let frame =
        [0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 5.0, 0.0, 0.0, 7.0, 0.0, 0.0].map(f64::to_le_bytes);
    torch_file(
        pickled_tensor("DoubleStorage", "0", 0, &[2, 13], &[13, 1]),
        &[frame.concat().repeat(2)],
    )
}

/// A dict of times, a transposed view that starts within its storage, and a number.
pub fn named_tensors() -> Vec<u8> {
    let items = [
        text("time"),
        pickled_tensor("DoubleStorage", "0", 0, &[3], &[1]),
        text("pos"),
        pickled_tensor("FloatStorage", "1", 1, &[3, 2], &[1, 3]),
        text("kp"),
        b"K\x14".into(),
    ];
    let storages = [
        [0.0, 0.5, 1.0].map(f64::to_le_bytes).concat(),
        [9.0, 1.0, 2.0, 3.0, -1.0, -2.0, -3.0].map(f32::to_le_bytes).concat(),
    ];
    torch_file([b"}(".into(), items.concat(), b"u".into()].concat(), &storages)
}

fn npy(kind: &str, by_columns: bool, shape: &str, data: Vec<u8>) -> Vec<u8> {
    let order = if by_columns { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\0".into(),
        (header.len() as u16).to_le_bytes().into(),
        header.into_bytes(),
        data,
    ]
    .concat()
}

/// The same content as [`named_tensors`], and a list of names that is no log.
pub fn npz() -> Vec<u8> {
    let members = [
        ("time.npy", npy("<f8", false, "3,", [0.0, 0.5, 1.0].map(f64::to_le_bytes).concat())),
        ("pos.npy", npy(">i2", true, "3, 2", [1, 2, 3, -1, -2, -3].map(i16::to_be_bytes).concat())),
        ("kp.npy", npy("<f4", false, "", 20_f32.to_le_bytes().into())),
        ("names.npy", npy("<U1", false, "2,", b"a\0\0\0b\0\0\0".into())),
    ];
    zipped(&members, CompressionMethod::Deflated)
}

fn columns(log: &JointLog) -> Vec<(&str, Vec<f64>)> {
    log.columns.iter().map(|(name, own)| (&name[..], own.iter().collect())).collect()
}

#[test]
fn named_arrays_become_columns_whatever_their_type_and_order() {
    let lists = r#"{"time": [0, 0.5, 1], "pos": [[1, -1], [2, -2], [3, -3]], "kp": 20}"#;
    for bytes in [named_tensors(), npz(), lists.into()] {
        let log = with_file(bytes, read_joint_log).unwrap();
        assert_eq!(*log.times.stamps, [0.0, 0.5, 1.0]);
        assert_eq!(
            columns(&log),
            [("pos[0]", vec![1.0, 2.0, 3.0]), ("pos[1]", vec![-1.0, -2.0, -3.0])]
        );
        assert_eq!(log.constant("kp"), Ok(20.0));
    }
}

#[test]
fn a_bam_log_gives_its_entries_and_its_constants() {
    let log = with_file(BAM, read_joint_log).unwrap();
    assert_eq!((log.times.span(), log.constant("mass")), ([0.0, 0.005], Ok(0.49)));
    let [(_, goal), (_, position), (_, enabled)] = &columns(&log)[..] else { panic!("{log:?}") };
    assert!(goal[0] == 0.2 && goal[1].is_nan());
    assert_eq!((&position[..], &enabled[..]), (&[0.1, 0.3][..], &[1.0, 0.0][..]));
}

#[test]
fn a_pickle_is_read_as_data_and_nothing_that_it_names_is_called() {
    let folder = tempfile::tempdir().unwrap();
    let witness = folder.path().join("witness");
    let call = [b"cos\nmkdir\n".into(), text(witness.to_str().unwrap()), b"\x85R".into()].concat();
    assert_refused(with_file(torch_file(call, &[]), read_joint_log), "holds no array of numbers");
    assert!(!witness.exists());
    let holds_itself = [b"}q\0".into(), text("self"), b"h\0s".into()].concat();
    assert_refused(with_file(torch_file(holds_itself, &[]), read_joint_log), "more than the limit");
    let beyond_its_storage = pickled_tensor("DoubleStorage", "0", 0, &[200, 2], &[2, 1]);
    assert_refused(
        with_file(torch_file(beyond_its_storage, &[vec![0; 64]]), read_joint_log),
        "cut off",
    );
}
