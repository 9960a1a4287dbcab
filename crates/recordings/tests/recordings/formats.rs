//! Each text format, as exported and as people save it.

use realgap_model::{Rotation, Vector};
use realgap_recordings::{Format, UpAxis, inspect, write_tum};

use crate::{POSE_FIXTURES, assert_refused, fixture, read_with};

#[test]
fn every_format_gives_the_same_motion() {
    let formats = ["qualisys", "motive", "vicon", "tum", "euroc", "kitti", "rostopic", "csv"];
    for (name, format) in POSE_FIXTURES.into_iter().zip(formats) {
        let is_kitti = format == "kitti";
        let recording = read_with(fixture(name), if is_kitti { "rate = 100" } else { "" }).unwrap();
        assert_eq!(recording.format.to_string(), format);
        assert!((recording.rate_hz.unwrap() - 100.0).abs() < 0.01, "{name}");
        let path = &recording.bodies[0].trajectory;
        let start = if ["euroc", "rostopic"].contains(&format) { 1.7e9 } else { 0.0 };
        assert_eq!(path.times.len(), if is_kitti { 5 } else { 4 }, "{name}");
        for frame in [0.0, 1.0, 2.0, 3.0, 3.9] {
            let pose = path.at(start + frame / 100.0).unwrap();
            let position = Vector::new(0.1 + frame / 100.0, 0.2, 0.3);
            assert!((pose.translation.vector - position).norm() < 1e-6, "{name}");
            assert!(
                (pose.rotation.coords - nalgebra::Vector4::new(0.0, 0.0, 0.6, 0.8)).norm() < 1e-9,
                "{name}"
            );
        }
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for name in POSE_FIXTURES {
        let text = fixture(name);
        let decimal_commas = |text: String| {
            (0..10)
                .fold(text, |text, digit| text.replace(&format!(".{digit}"), &format!(",{digit}")))
        };
        for saved in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\n\n"),
            format!("Trial 3 of 12\n\n{text}"),
            text.trim_end_matches('\n').into(),
            decimal_commas(text.replace(',', ";")),
            text.to_uppercase(),
            text.replace("\t\n", "\t\t\n"),
        ] {
            let [original, again] =
                [&text, &saved].map(|text| read_with(text, "").unwrap().bodies.remove(0));
            assert_eq!(
                (again.trajectory, again.missing),
                (original.trajectory, original.missing),
                "{saved}"
            );
        }
    }
}

#[test]
fn bodies_are_found_by_name_and_a_wrong_choice_is_explained() {
    let recording = read_with(fixture("qualisys.tsv"), "").unwrap();
    assert_eq!(recording.body(Some("tool")).unwrap().left_out["dropout"], 1);
    assert_refused(recording.body(None), "`tool`, `lost one`");
    assert_refused(recording.body(Some("toll")), "did you mean `tool`");
    assert_refused(recording.body(Some("lost one")), "never tracked");
    let summary = serde_json::to_value(inspect(&recording)).unwrap();
    assert_eq!(
        (&summary["format"], &summary["bodies"][1]["missing"]),
        (&"qualisys".into(), &5.into())
    );
    assert_eq!(summary["bodies"][0]["first_pose"]["position_m"][0], 0.1);
    assert!(summary["bodies"][1]["first_pose"].is_null());
}

#[test]
fn a_headerless_qualisys_file_numbers_its_bodies() {
    let rows: String = fixture("qualisys.tsv")
        .lines()
        .skip(5)
        .zip(1..)
        .map(|(row, frame)| format!("{frame}\t{frame}.5\t{row}\n"))
        .collect();
    let recording = read_with(&rows, "").unwrap();
    assert_eq!((recording.format, &recording.bodies[1].name[..]), (Format::Qualisys, "2"));
    assert_eq!(recording.bodies[0].trajectory.times, [1.5, 2.5, 4.5, 5.5]);
    assert_eq!(
        read_with(&rows, "rate = 2").unwrap().bodies[0].trajectory.times,
        [0.0, 0.5, 1.5, 2.0]
    );
}

#[test]
fn motive_euler_angles_are_intrinsic_in_the_order_of_their_columns() {
    let text = format!(
        "Format Version,1.24,Rotation Type,ZYX,Length Units,Meters\n,Type{}\n,Name,a,a,a,a,a,a\n,,Rotation,Rotation,Rotation,Position,Position,Position\nFrame,Time,Z,Y,X,X,Y,Z\n0,0,30,20,10,1,2,3\n",
        ",Rigid Body".repeat(6)
    );
    let found = read_with(text, "").unwrap().bodies[0].trajectory.poses[0].rotation;
    let [roll, pitch, yaw] = [10.0, 20.0, 30.0].map(f64::to_radians);
    assert!(found.angle_to(&Rotation::from_euler_angles(roll, pitch, yaw)) < 1e-12);
}

#[test]
fn a_table_may_hold_several_bodies_side_by_side_or_row_by_row() {
    let wide = read_with(fixture("table.csv"), "").unwrap();
    assert_eq!(wide.bodies.len(), 2);
    assert!(!wide.into_body(Some("ball")).unwrap().trajectory.has_orientation);
    let long = read_with("t,body,PosX,PosY,PosZ\n0,a,1,2,3\n0,b,4,5,6\n1,a,1,2,3\n", "").unwrap();
    assert_eq!(
        long.bodies.iter().map(|body| (&body.name[..], body.frames)).collect::<Vec<_>>(),
        [("a", 2), ("b", 1)]
    );
}

#[test]
fn a_row_of_units_belongs_to_the_headings() {
    let path = read_with("t,x,y,z,n\nms,mm,mm,mm,-\n500,1000,0,0,7\n", "")
        .unwrap()
        .bodies
        .remove(0)
        .trajectory;
    assert_eq!((path.times[0], path.poses[0].translation.x), (0.5, 1.0));
}

#[test]
fn a_comment_that_names_the_columns_outranks_the_tum_order() {
    let body = read_with("# t x y z qw qx qy qz\n0 1 2 3 0.8 0 0 0.6\n", "")
        .unwrap()
        .into_body(None)
        .unwrap();
    assert_eq!(body.trajectory.poses[0].rotation.w, 0.8);
}

#[test]
fn options_name_columns_and_set_units_rate_and_up_axis() {
    let options = "columns = ['a.x', 'a.y', 'a.z']\nunits = 'cm'\nrate = 20\nup = 'y'";
    let path = read_with("100 200 300\n100 200 400\n", options)
        .unwrap()
        .into_body(Some("a"))
        .unwrap()
        .trajectory;
    assert_eq!(path.times, [0.0, 0.05]);
    assert!((path.poses[0].translation.vector - Vector::new(1.0, -3.0, 2.0)).norm() < 1e-12);
    for (up, row) in
        [("x", "1,0,0"), ("-x", "-1,0,0"), ("-y", "0,-1,0"), ("z", "0,0,1"), ("-z", "0,0,-1")]
    {
        let recording = read_with(format!("x,y,z\n{row}\n"), &format!("up = '{up}'")).unwrap();
        assert!((recording.bodies[0].trajectory.poses[0].translation.z - 1.0).abs() < 1e-12);
    }
    assert_refused("vikon".parse::<Format>(), "did you mean `vicon`");
    assert_eq!("+Y".parse(), Ok(UpAxis::Y));
    assert_refused(read_with(fixture("tum.txt"), "rate = 0"), "`rate` must be a positive");
}

#[test]
fn a_file_without_times_has_no_rate() {
    let recording = read_with(fixture("kitti.txt"), "").unwrap();
    assert_eq!(
        (recording.rate_hz, recording.bodies[0].trajectory.span()),
        (None, Some([0.0, 4.0]))
    );
}

#[test]
fn a_written_trajectory_reads_back() {
    let path = read_with(fixture("euroc.csv"), "").unwrap().bodies.remove(0).trajectory;
    let mut text = Vec::new();
    write_tum(&mut text, &path).unwrap();
    assert_eq!(read_with(text, "").unwrap().bodies[0].trajectory, path);
}
