//! `compare` and `init` doubt what cannot be right, and name the likely cause.

use crate::case;
use crate::common::{assert_has, number};

#[test]
fn a_quaternion_in_another_order_is_named_and_not_aligned_away() {
    let lab = case("quaternion-w-first");
    for files in [
        "wfirst.tum hand.tum --estimate all",
        "hand.tum wfirst.tum --estimate all",
        "wfirst.tum hand.tum",
    ] {
        assert_has(
            &lab.says(&format!("compare {files} --out out")),
            &["quaternions seem to be in another order"],
        );
        assert_eq!(lab.csv("out/summary.csv").len(), 1);
    }
    assert!(
        lab.summary("compare hand.tum hand.tum --estimate all").len() == 2
            && lab.results("out").notes.is_empty()
    );
}

#[test]
fn a_wrong_frame_rate_is_named() {
    let lab = case("wrong-frame-rate");
    let printed = lab.says("compare vicon.csv sim.tum --estimate all");
    assert!(
        printed.contains("ran at 20 Hz and not 25") && !printed.contains("Clock:"),
        "{printed}"
    );
    let mended = lab.summary("compare vicon.csv sim.tum --real-rate 20");
    assert!(number(&mended[0], "mean_mm") < 0.1 && lab.results("out").notes.is_empty());
}

#[test]
fn lost_frames_written_as_zeros_are_left_out() {
    let lab = case("lost-frames-as-zeros");
    for files in ["tracker.csv hand.tum", "hand.tum tracker.csv"] {
        assert_has(
            &lab.says(&format!("compare {files} --out out")),
            &["4 (lost frame written as zeros)"],
        );
    }
    assert!(number(&lab.summary("compare tracker.csv hand.tum")[0], "max_mm") < 0.01);
}

#[test]
fn a_body_that_really_starts_at_the_origin_keeps_its_samples() {
    let lab = case("lost-frames-as-zeros");
    let rows = (0..20).map(|k| format!("{k} {} 0 0 0 0 0 1\n", 0.5 * f64::from(k.max(3) - 3)));
    lab.write("drive.tum", rows.collect::<String>());
    assert_has(&lab.says("inspect drive.tum"), &["20 of 20"]);
}

#[test]
fn init_suggests_the_unit_of_a_recording_in_millimetres() {
    let lab = case("init-millimetres");
    let init = "--urdf arm.urdf --recording mm.csv";
    let printed = lab.says(&format!("init a {init} --commands log.csv"));
    assert!(printed.contains("--units mm") && !printed.contains("follows link"), "{printed}");
    assert_has(&lab.says(&format!("init b {init}")), &["--units mm"]);
    assert_has(
        &lab.says(&format!("init c {init} --commands log.csv --units mm")),
        &["follows link `hand`"],
    );
}

#[test]
fn a_quoted_cell_may_hold_a_line_break() {
    let lab = case("init-millimetres");
    lab.write(
        "noted.csv",
        "time,x,y,z,note\r\n0,1,2,3,\"two\r\nlines\"\r\n1,1,2,4,5\" peg\r\n2,1,2,5,\r\n",
    );
    assert_has(&lab.says("inspect noted.csv"), &["3 of 3"]);
    lab.write("open.csv", "time,x,y,z,note\n0,1,2,3,a\n1,1,2,4,\"b\n2,1,2,5,c\n");
    assert_has(&lab.fails(2, "inspect open.csv"), &["open.csv:3", "never closed"]);
}
