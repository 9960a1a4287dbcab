//! A fit's ranges, as `sweep` and `transfer` read them.

use realgap::scenarios::ParamsFile;

use crate::arm::Arm;
use crate::common::{Lab, assert_has, number};

#[test]
fn worlds_drawn_from_a_fit_have_its_spread_and_correlations_and_all_fit_the_logs() {
    let lab = Arm(&["link-mass"]).logged(3);
    lab.ok("calibrate s.toml --effects link-mass --hold-out 'time>70%' --out fit");
    let ranges = ParamsFile::load(&lab.path("fit/params.toml")).unwrap().ranges;
    let place = |name: &str| ranges.iter().position(|own| own.name == name).unwrap();
    let (damping, friction) = (place("joint.elbow.damping"), place("joint.elbow.friction"));
    let summary = lab.summary("sweep s.toml --params fit/params.toml --draws 200");
    let drawn = |own: usize| {
        Vec::from_iter(lab.csv("out/draws.csv").iter().map(|line| {
            (number(line, &ranges[own].name) - ranges[own].value) / ranges[own].deviation
        }))
    };
    let moment =
        |a: usize, b: usize| drawn(a).iter().zip(drawn(b)).map(|(a, b)| a * b).sum::<f64>() / 200.0;
    // Three standard errors of a mean of 200.
    assert!((moment(damping, damping) - 1.0).abs() < 0.3);
    assert!(
        (moment(damping, friction)
            - ranges[damping.max(friction)].correlations[damping.min(friction)])
        .abs()
            < 0.3
    );

    let median = |summary: &[crate::Line]| {
        let mut errors = Vec::from_iter(
            summary.iter().filter(|own| own["body"] == "all").map(|own| number(own, "rms")),
        );
        // Less the noise of the logs.
        (errors.select_nth_unstable_by(100, f64::total_cmp).1.powi(2) - 25e-8).sqrt()
    };
    let text = lab.read("fit/params.toml");
    lab.write(
        "apart.toml",
        Vec::from_iter(text.lines().filter(|own| !own.starts_with("correlations"))).join("\n"),
    );
    let apart = lab.summary("sweep s.toml --params apart.toml --draws 200");
    assert!(median(&summary) < 0.6 * median(&apart), "{} {}", median(&summary), median(&apart));
}

const RANGES: &str = "[values]\n'actuator.latency' = 0.05\n[[ranges]]\nname = 'actuator.latency'\nvalue = 0.05\ndeviation = 0.01\nbounds = [0, 1]\n";

#[test]
fn ranges_that_are_missing_or_unsound_are_refused() {
    let lab = Lab::new();
    let cases = [
        ("[values]\n".to_owned(), "it has no ranges"),
        (RANGES.replace("0.01", "-1"), "needs a deviation"),
        (RANGES.replace("[0, 1]", "[-1, 1]"), "cannot be -1"),
        (format!("{RANGES}correlations = [0.5]"), "more correlations"),
    ];
    for (text, cause) in cases {
        lab.write("p.toml", text);
        assert_has(
            &lab.fails(2, "sweep single-joint --params p.toml --draws 4"),
            &["p.toml", cause],
        );
        assert_has(&lab.fails(2, "transfer --quick --ranges p.toml"), &["p.toml", cause]);
    }
}

#[test]
fn transfer_draws_a_fitted_parameter_from_its_range() {
    use rand::SeedableRng;
    let (lab, library) = (Lab::new(), realgap::library());
    lab.write("p.toml", RANGES);
    let (task, engine) = (
        realgap::transfer::TaskFile::load("push-to-goal", &library).unwrap(),
        realgap::engines::Catalogue::default().get("pgs").unwrap(),
    );
    let (ranges, mut random) = (
        task.ranges_from(Some(&lab.path("p.toml")), &[], &*engine).unwrap(),
        rand_chacha::ChaCha8Rng::seed_from_u64(0),
    );
    let square =
        |_| (ranges.draw(1.0, &mut random)["actuator.latency"].number().unwrap() - 0.05).powi(2);
    assert!((((0..1000).map(square).sum::<f64>() / 1000.0).sqrt() / 0.01 - 1.0).abs() < 0.05);
}
