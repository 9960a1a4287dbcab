//! Scores are compared only against one and the same reference.

use crate::case;
use crate::common::{Lab, assert_has, number};

#[test]
fn a_short_take_shortens_nothing_is_named_and_fails_the_baseline() {
    let lab = case("short-take-hides-gap");
    lab.ok("run full.toml -e pgs --set gravity.strength=5 --out base");
    let full = lab.summary("run full.toml -e pgs --set gravity.strength=3");
    assert_has(
        &lab.says("run cut.toml -e pgs --set gravity.strength=3 --out out"),
        &["The take 2.tum is short"],
    );
    let cut = lab.csv("out/summary.csv");
    assert!(
        (number(&cut[0], "mean_mm") - 242.3).abs() < 0.1 && cut[0]["samples"] == full[0]["samples"]
    );
    assert_has(&lab.fails(2, "run cut.toml -e pgs --baseline base"), &["differ in the recordings"]);
}

#[test]
fn results_merge_only_if_their_references_are_the_same() {
    let lab = case("merge-mismatched");
    let onset = |distance| {
        lab.read("m.toml")
            .replace("align = \"none\"", &format!("samples = 4\nonset_distance = {distance}"))
    };
    lab.write("near.toml", onset(0.02));
    lab.write("far.toml", onset(0.05));
    for (first, second, cause) in [
        ("m.toml", "mm.toml", "the read options"),
        ("near.toml", "far.toml", "the alignment"),
        ("slide", "slide --set friction=0.2", "the closed form's parameters"),
    ] {
        lab.ok(&format!("run {first} -e pgs --out a"));
        lab.ok(&format!("run {second} -e admm --out b"));
        assert_has(&lab.fails(2, "report a b"), &["scored against different references", cause]);
        assert_has(&lab.fails(2, &format!("run {second} -e pgs --baseline a")), &[cause]);
    }
}

#[test]
fn shards_merge_however_the_path_is_spelled_and_a_mismatch_says_what_differs() {
    let lab = case("merge-mismatched");
    lab.ok("sweep m.toml --vary friction=0.1,0.2 --shard 1/2 --out a");
    lab.ok("sweep ./m.toml --vary friction=0.1,0.2 --shard 2/2 --out b");
    assert_eq!(lab.summary("report a b").len(), 2);
    lab.ok("sweep m.toml --vary friction=0.1,0.3 --shard 2/2 --out c");
    assert_has(&lab.fails(2, "report a c"), &["they differ in the varied values"]);
}

#[test]
fn trials_at_different_rates_score_the_same_in_any_order() {
    let lab = case("trial-rate-of-first-file");
    for name in ["a", "b"] {
        let summary = lab.summary(&format!("run {name}.toml -e pgs --set start.frames=3"));
        assert!((number(&summary[0], "mean_mm") - 1.3).abs() < 0.05, "{summary:?}");
    }
}

#[test]
fn a_trial_far_from_the_origin_is_scored() {
    assert!(number(&case("far-origin-diverged").summary("run s.toml -e pgs")[0], "mean_mm") < 30.0);
}

#[test]
fn a_closed_form_refuses_a_scene_that_it_does_not_describe() {
    let lab = Lab::new();
    let wall = "[[object]]\nname = \"wall\"\nshape.box = [0.02, 1, 1]\nfixed = true\nposition = [0.15, 0, 0.5]\n";
    lab.write("wall.toml", lab.ok("show slide") + wall);
    for (arguments, cause) in [
        ("slide --set object.block.z=0.1", "a face on the plane"),
        ("slide --set object.block.roll=0.5", "a face on the plane"),
        ("slide --set friction=3", "tip over"),
        ("rolling --set object.ball.z=0.05", "on the plane"),
        ("stack --set object.heavy.z=0.05", "at rest, on something"),
        ("wall.toml", "inside `wall`"),
    ] {
        assert_has(
            &lab.fails(2, &format!("run {arguments} -e pgs")),
            &["closed form does not hold", cause],
        );
    }
}
