//! The ways in which tables give times, angles and headings.

use realgap_model::{Quantity, Rotation, Trajectory, Vector};

use crate::{assert_refused, command, read_joint_log, read_with, with_file};

fn path(text: &str, options: &str) -> Trajectory {
    read_with(text, options).unwrap().into_body(None).unwrap().trajectory
}

#[test]
fn each_way_to_write_a_time_gives_the_same_moments() {
    for [heading, first, second] in [
        ["stamp.sec,stamp.nanosec", "1735725600,750000000", "1735725601,0"],
        ["secs,nsecs", "1735725600,750000000", "1735725601,0"],
        ["time", "2025-01-01 10:00:00.750", "2025-01-01 10:00:01"],
        ["time", "2025-01-01T10:00:00.75Z", "2025-01-01T11:00:01+01:00"],
    ] {
        let text = format!("{heading},x,y,z\n{first},1,2,3\n{second},1,2,4\n");
        assert_eq!(path(&text, "").times, [1735725600.75, 1735725601.0], "{text}");
    }
    assert_refused(read_with("time,x,y,z\n01/02/2025 10:00:00,1,2,3\n", ""), "2025-01-31");
}

#[test]
fn euler_angles_follow_the_convention_that_is_given() {
    let text = "time,x,y,z,roll,pitch,yaw\n0,1,2,3,10,20,30\n";
    let [x, y, z] = [0, 1, 2].map(|axis| {
        Rotation::from_scaled_axis(Vector::ith(axis, (10.0 * (axis + 1) as f64).to_radians()))
    });
    let vector = Rotation::from_scaled_axis(Vector::new(10.0, 20.0, 30.0).map(f64::to_radians));
    for (convention, expected) in [
        ("rpy", z * y * x),
        ("extrinsic-xyz", z * y * x),
        ("intrinsic-xyz", x * y * z),
        ("intrinsic-yxz", y * x * z),
        ("rotation-vector", vector),
    ] {
        let found = path(text, &format!("euler = '{convention}'\nangles = 'deg'")).poses[0];
        assert!(found.rotation.angle_to(&expected) < 1e-7, "{convention}");
    }
    assert!(!path(text, "").has_orientation);
    assert_refused(read_with(text, "euler = 'rpy'"), "give `angles`");
}

#[test]
fn only_the_columns_that_are_wanted_need_a_name() {
    let text = "clock,note,a,b,c,volts\n0.5,start,1,2,3,12\n";
    for columns in ["'time', '_', 'x', 'y', 'z'", "'z=c', 'time=clock', 'x=3', 'y=b'"] {
        let found = path(text, &format!("columns = [{columns}]"));
        assert_eq!(found.times, [0.5]);
        assert_eq!(found.poses[0].translation.vector, Vector::new(1.0, 2.0, 3.0));
    }
    assert_refused(read_with(text, "columns = ['time=clok']"), "did you mean `clock`");
}

#[test]
fn a_command_holds_through_the_rows_of_other_topics() {
    let text = "__time,/command/elbow/position,/joint_states/elbow/position\n0,1,\n0.1,,5\n0.2,2,\n0.3,,6\n";
    let log = with_file(text, read_joint_log).unwrap();
    assert_eq!(command(&log, "elbow", Quantity::Position).unwrap(), [1.0, 1.0, 2.0, 2.0]);
}
