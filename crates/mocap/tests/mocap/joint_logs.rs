//! Command logs as text.

use std::f64::consts::PI;

use realgap_mocap::Quantity::{Effort, Position, Velocity};
use realgap_mocap::read_joint_log;

use crate::{assert_refused, fixture, with_file};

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
        assert_eq!(log.times, [0.0, 0.5, 1.0]);
        assert_eq!(log.column("shoulder", Position).unwrap(), [0.0, PI / 2.0, PI]);
        assert_eq!(
            [Position, Velocity, Effort].map(|what| log.column("elbow", what).unwrap()[0]),
            [0.1, 0.5, 1.5]
        );
        assert_refused(log.column("shoulder", Velocity), "is not a known unit of speed");
        assert_refused(log.column("elbo", Velocity), "did you mean");
    }
}

#[test]
fn a_bare_name_is_any_quantity_only_if_it_is_alone() {
    let log = with_file("t,a,b,b_vel,c\n0,1,2,3,4\n1,1,2,3,\n", read_joint_log).unwrap();
    assert_eq!(log.column("a", Effort).unwrap(), [1.0; 2]);
    assert_refused(log.column("b", Effort), "unknown column `b.effort`");
    assert_refused(log.column("c", Position), "the value at 1 s is empty");
    assert_refused(with_file("a,b\n1,2\n", read_joint_log), "no time column");
}

#[test]
fn joint_states_are_matched_by_name_in_each_message() {
    let text = "%time,field.header.stamp,field.name0,field.name1,field.position0,field.position1\n\
                9,1000000000,a,b,0.1,0.2\n9,1500000000,b,a,0.4,0.3\n";
    let log = with_file(text, read_joint_log).unwrap();
    assert_eq!((log.column("a", Position).unwrap(), log.times), (vec![0.1, 0.3], vec![1.0, 1.5]));
}
