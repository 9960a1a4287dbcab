//! 95% intervals hold the truth as often as they claim.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap::gap::{Candidate, Entrant, Selection, Study, run};
use realgap::model::{Values, Vector};

use crate::common::{Lab, number};
use crate::record;

const DRAWS: usize = 300;
/// 95%, less three binomial standard errors of `DRAWS` draws.
const MIN_COVERAGE: f64 = 0.912;
const STILL_BALL: &str = r#"
duration = 0.5
object = [{ name = "ball", shape.sphere = { radius = 0.02 }, mass = 0.1 }]
track = [{ name = "ball" }]
parameters = { gravity.strength = 0, dt = 0.01 }
reference = { files = "*.tum", align = "none" }
"#;

/// How often the interval holds the true error, when the real ball is `error` m from the simulated
/// one, and each run has an offset of its own and white noise of these deviations.
fn coverage(runs: usize, error: f64, [offset, white]: [f64; 2]) -> f64 {
    let (lab, library) = (Lab::new(), realgap::library());
    lab.write("s.toml", STILL_BALL);
    let scenario = library.scenario(lab.path("s.toml").to_str().unwrap(), None).unwrap();
    let engine = realgap::engines::Catalogue::default().get("pgs").unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(runs as u64);
    let mut noise =
        |size: f64| Vector::from_fn(|_, _| size * random.sample::<f64, _>(StandardNormal));
    let holds = (0..DRAWS).filter(|_| {
        for run in 0..runs {
            let (own, mut text) = (Vector::x() * error + noise(offset), String::new());
            for sample in 0..=10 {
                let at = own + noise(white);
                writeln!(text, "{} {} {} {} 0 0 0 1", f64::from(sample) / 20.0, at.x, at.y, at.z)
                    .unwrap();
            }
            lab.write(&format!("{run}.tum"), text);
        }
        let study = Study::load(&scenario, &library, None, Selection::All, 0).unwrap();
        let entrant = Entrant::Live(Candidate::nominal(engine.clone(), Values::new()));
        let results = run(&[(&study, vec![entrant])], 0, &()).unwrap().results;
        let [low, high] = results.scenarios[0].rows[0].scores[0].interval_mm.unwrap();
        (low..=high).contains(&(error * 1e3))
    });
    holds.count() as f64 / DRAWS as f64
}

#[test]
fn score_intervals_hold_with_3_5_and_12_runs() {
    for runs in [3, 5, 12] {
        // Far above the noise the interval is Student's, so it must not be too wide either.
        let clear = coverage(runs, 0.05, [2e-3, 5e-4]);
        assert!((MIN_COVERAGE..0.988).contains(&clear), "{runs} runs: {clear}");
        let near_noise =
            [(2e-3, [2e-3, 5e-4]), (1e-3, [0.0, 2e-3]), (0.0, [2e-3, 5e-4]), (0.0, [0.0, 2e-3])]
                .map(|(error, noise)| coverage(runs, error, noise));
        println!("{runs} runs: {clear}, and near the noise {near_noise:?}");
        assert!(near_noise.iter().all(|own| *own >= MIN_COVERAGE), "{runs} runs: {near_noise:?}");
    }
}

const DIE: &str = r#"
duration = 1.5
object = [
  { name = "floor", shape = "plane" },
  { name = "die", shape.box = [0.05, 0.05, 0.05], mass = 0.1, position = [0, 0, 0.4], rpy_degrees = [33, 41, 10], angular_velocity = [3, 9, 2] },
]
track = [{ name = "die" }]
parameters = { restitution = 0.6, friction = 0.7 }
[reference]
files = "runs/*.tum"
align = "none"
"#;

#[test]
fn intervals_and_ties_allow_for_a_chaotic_rollout() {
    let lab = Lab::new();
    lab.write("die.toml", DIE);
    record(&lab, DIE, "--set friction=0.6", &["runs/1.tum", "runs/2.tum", "runs/3.tum"]);
    // Each cell is the same throw, as far as anyone could measure its start.
    let vary = "--vary object.die.roll=-0.003:0.003 --vary object.die.pitch=-0.003:0.003 --vary object.die.z=-0.0005:0.0005";
    let cells = lab.summary(&format!("sweep die.toml {vary} --samples 60"));
    let errors = Vec::from_iter(cells.iter().map(|line| number(line, "mean_mm")));
    let spread =
        errors.iter().copied().fold(0.0, f64::max) - errors.iter().copied().fold(1e9, f64::min);
    assert!(spread > 30.0, "the throw is not chaotic: {spread} mm");
    let held = cells.iter().flat_map(|line| {
        let interval = number(line, "ci_low_mm")..=number(line, "ci_high_mm");
        errors.iter().filter(move |error| interval.contains(error))
    });
    let coverage = held.count() as f64 / errors.len().pow(2) as f64;
    println!("chaotic: {coverage} over a spread of {spread} mm");
    assert!(coverage >= MIN_COVERAGE, "{coverage}");
    let tied = lab.results("out").scenarios[0].like_best().len();
    assert!(tied > cells.len() / 2, "only {tied} cells tie with the luckiest");
}
