//! What is left out of a recording, and what must not be.

use std::f64::consts::PI;

use rand::{RngExt, SeedableRng};
use realgap_model::{Pose, Rotation, Trajectory, Vector};
use realgap_recordings::{TrackedBody, write_tum};

use crate::read_with;

/// A body that turns in place, read at 100 Hz from the frames given.
fn turning(
    frames: impl IntoIterator<Item = i32>,
    mut rotation: impl FnMut(i32) -> Rotation,
) -> TrackedBody {
    let sample =
        |frame| (f64::from(frame) / 100.0, Pose::from_parts(Vector::z().into(), rotation(frame)));
    let mut text = Vec::new();
    write_tum(&mut text, &frames.into_iter().map(sample).collect::<Trajectory>()).unwrap();
    read_with(text, "").unwrap().into_body(None).unwrap()
}

fn slow_turn(frame: i32) -> Rotation {
    Rotation::from_euler_angles(0.1, 0.2, 0.04 * f64::from(frame))
}

#[test]
fn flipped_samples_are_left_out_even_at_the_start_and_about_two_axes() {
    let flip = |frame| match frame {
        0..3 | 40..45 => Vector::x() * PI,
        45..47 | 80 => Vector::y() * 3.0,
        _ => Vector::zeros(),
    };
    let body = turning(0..100, |frame| slow_turn(frame) * Rotation::from_scaled_axis(flip(frame)));
    assert_eq!(
        (body.left_out["tracking flip"], body.trajectory.times.len(), body.missing),
        (11, 89, 0)
    );
    for (time, pose) in body.trajectory.samples() {
        assert!(pose.rotation.angle_to(&slow_turn((time * 100.0).round() as i32)) < 1e-8);
    }
}

#[test]
fn wild_motion_and_a_half_turn_across_a_long_gap_are_kept() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let tumbling = turning(0..200, |_| {
        Rotation::from_scaled_axis(Vector::from_fn(|_, _| random.random_range(-2.0..2.0)))
    });
    let spinning = turning(0..200, |frame| slow_turn(70 * frame));
    let unseen = turning((0..10).chain(88..100), slow_turn);
    assert!([tumbling, spinning, unseen].iter().all(|body| body.left_out.is_empty()));
}

#[test]
fn four_lost_frames_are_bridged_and_five_are_not() {
    let body = turning((0..10).chain(14..20).chain(25..30), slow_turn);
    assert_eq!([0.12, 0.22].map(|time| body.trajectory.at(time).is_some()), [true, false]);
}

#[test]
fn a_body_that_is_seldom_seen_is_not_bridged() {
    let rows: String =
        (0..21).map(|t| format!("{t},{}\n", if t % 20 == 0 { "1,2,3" } else { ",," })).collect();
    let body = read_with(format!("t,x,y,z\n{rows}"), "").unwrap().into_body(None).unwrap();
    assert_eq!((body.missing, body.trajectory.at(10.0)), (19, None));
}

#[test]
fn repeated_stamps_are_counted_and_a_constant_identity_is_no_orientation() {
    let body = turning([0, 1, 1, 2], |_| Rotation::identity());
    assert_eq!(
        (body.frames, body.left_out["repeated stamp"], body.trajectory.has_orientation),
        (4, 1, false)
    );
}
