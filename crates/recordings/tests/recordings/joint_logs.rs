//! Joint logs as text.

use std::f64::consts::PI;

use realgap_model::Quantity::{Effort, Position, Velocity};
use realgap_recordings::Field::{Commanded, Enabled, Measured};
use realgap_recordings::{ColumnMap, ReadOptions, read_log};

use crate::{assert_refused, command, fixture, read_joint_log, with_file};

#[test]
fn columns_are_found_by_joint_and_quantity_and_given_in_si() {
    let text = fixture("joints.csv");
    for text in [
        text.to_uppercase(),
        text.replace(',', " "),
        format!("Run 2\n{}", text.replace(',', ";").replace('.', ",")),
        text,
    ] {
        let log = with_file(text, read_joint_log).unwrap();
        assert_eq!(*log.times.stamps, [0.0, 0.5, 1.0]);
        assert_eq!(command(&log, "shoulder", Position).unwrap(), [0.0, PI / 2.0, PI]);
        assert_eq!(
            [Position, Velocity, Effort].map(|what| command(&log, "elbow", what).unwrap()[0]),
            [0.1, 0.5, 1.5]
        );
        assert_refused(command(&log, "shoulder", Velocity), "is not a known unit of speed");
        assert_refused(command(&log, "elbo", Velocity), "did you mean");
    }
}

#[test]
fn a_bare_name_is_any_quantity_only_if_it_is_alone() {
    let log = with_file("t,a,b,b_vel,c\n0,1,2,3,4\n1,1,2,3,\n", read_joint_log).unwrap();
    assert_eq!(command(&log, "a", Effort).unwrap(), [1.0; 2]);
    assert_refused(command(&log, "b", Effort), "unknown column `b.effort`");
    assert_refused(command(&log, "c", Position), "the value at 1 s is empty");
    assert_refused(with_file("a,b\n1,2\n", read_joint_log), "no time column");
}

#[test]
fn joint_states_are_matched_by_name_in_each_message() {
    let text = "%time,field.header.stamp,field.name0,field.name1,field.position0,field.position1\n\
                9,1000000000,a,b,0.1,0.2\n9,1500000000,b,a,0.4,0.3\n";
    let log = with_file(text, read_joint_log).unwrap();
    assert_eq!(
        (command(&log, "a", Position).unwrap(), log.times.stamps.to_vec()),
        (vec![0.1, 0.3], vec![1.0, 1.5])
    );
}

#[test]
fn commands_and_measurements_are_told_apart_by_their_headings() {
    let text = "time,a.position,a.command.position,Desired Vel A,a_tau_meas,torque_enable\n0,1,2,3,4,true\n1,1,2,3,4,False\n";
    let joints = with_file(text, read_joint_log)
        .unwrap()
        .joints(&[vec!["a"], vec!["b"]], &ColumnMap::default())
        .unwrap();
    let fields =
        [Measured(Position), Commanded(Position), Commanded(Velocity), Measured(Effort), Enabled];
    assert_eq!(fields.map(|field| joints[0].get(field).unwrap().get(1)), [1.0, 2.0, 3.0, 4.0, 0.0]);
    assert!(joints[0].get(Measured(Velocity)).is_none() && joints[1].is_empty());
}

#[test]
fn a_map_gives_columns_their_joint_unit_sign_and_offset() {
    let map: ColumnMap = toml::from_str(
        r#"
        time = { column = "tick", unit = "ms" }
        "*.position" = "enc{1}"
        b.position = { column = "enc2", unit = "deg", sign = -1, scale = 2, offset = 90 }
    "#,
    )
    .unwrap();
    let text = "# kp = 400, mass: 0.5\ntick,enc1,enc2,gain\n0,1,45,7\n500,2,0,7\n";
    let log = with_file(text, |path| read_log(path, &ReadOptions::default(), &map)).unwrap();
    let joints = log.joints(&[vec!["a"], vec!["b"]], &map).unwrap();
    let positions =
        |joint: usize| Vec::from_iter(joints[joint].get(Measured(Position)).unwrap().iter());
    assert_eq!(
        (log.times.span(), positions(0), positions(1)),
        ([0.0, 0.5], vec![1.0, 2.0], vec![0.0, PI / 2.0])
    );
    assert_eq!(["kp", "mass", "gain"].map(|name| log.constant(name).unwrap()), [400.0, 0.5, 7.0]);
    assert_refused(log.constant("enc1"), "does not hold one value");
    assert_refused(log.joints(&[vec!["a"]], &map), "unknown joint in the column map `b`");
    assert_refused("a.positon=x".parse::<ColumnMap>(), "did you mean `a.position`");
    assert_refused("a.position=x,unit=rpm".parse::<ColumnMap>(), "not a known unit of angle");
}
