//! Rigid bodies that are fitted to markers.

use realgap_model::{Pose, Vector};

use crate::{assert_refused, read_with};

/// Their mean is the origin, the second lies along x from the first, and the third towards y.
const PLACES: [[f64; 3]; 4] =
    [[-0.05, -0.02, -0.01], [0.05, -0.02, -0.01], [0.0, 0.06, -0.01], [0.0, -0.02, 0.03]];

fn pose(frame: usize) -> Pose {
    let time = frame as f64 / 100.0;
    Pose::new(Vector::new(time, 1.0, 0.5), Vector::new(0.3, -0.2, 2.0 * time))
}

/// A TRC file in mm of 20 frames, in which `seen` gives the marker that each label has.
fn trc(seen: impl Fn(usize) -> [Option<usize>; 4]) -> String {
    let mut text = "PathFileType\t4\nDataRate\tNumMarkers\tUnits\n100\t4\tmm\n".to_owned();
    text += "Frame#\tTime\tA\t\t\tB\t\t\tC\t\t\tD\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\tX3\tY3\tZ3\tX4\tY4\tZ4\n";
    for frame in 0..20 {
        text += &format!("\n{}\t{}", frame + 1, frame as f64 / 100.0);
        for marker in seen(frame) {
            let at = marker.map(|own| pose(frame).transform_point(&PLACES[own].into()) * 1e3);
            text += &at.map_or("\t\t\t".into(), |at| format!("\t{}\t{}\t{}", at.x, at.y, at.z));
        }
    }
    text
}

#[test]
fn a_body_has_its_pose_while_three_markers_are_seen_where_they_belong() {
    let text = trc(|frame| match frame {
        3 => [None, Some(1), Some(2), Some(3)],
        5 => [None, None, Some(2), Some(3)],
        7 => [Some(2), Some(1), Some(0), Some(3)],
        _ => [0, 1, 2, 3].map(Some),
    });
    let recording = read_with(text, "rigid_bodies.tool = ['A', 'B', 'C', 'D']").unwrap();
    let body = recording.body(Some("tool")).unwrap();
    assert_eq!((body.frames, body.trajectory.times.len(), body.missing), (20, 18, 1));
    assert_eq!(body.left_out["markers that do not fit the rigid body"], 1);
    for (time, found) in body.trajectory.samples() {
        let miss = pose((time * 100.0).round() as usize).inverse() * found;
        assert!(miss.translation.vector.norm() < 1e-9 && miss.rotation.angle() < 1e-7, "{time}");
    }
}

#[test]
fn markers_that_fix_no_pose_are_refused() {
    let text = trc(|_| [0, 1, 1, 3].map(Some));
    for (markers, words) in
        [("'A', 'B'", "three or more"), ("'A', 'B', 'C'", "in a line"), ("'A', 'B', 'E'", "`E`")]
    {
        assert_refused(read_with(&text, &format!("rigid_bodies.tool = [{markers}]")), words);
    }
}
