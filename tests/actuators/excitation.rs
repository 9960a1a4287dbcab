//! `realgap excite`.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap::engines::Catalogue;
use realgap::gap::assume_motion;
use realgap::model::Values;
use realgap::rollout::EffortMeter;

use crate::arm::{RATE, Targets, lab};
use crate::common::{Lab, assert_has, number};
use crate::pooled;

fn column(lab: &Lab, file: &str, name: &str) -> Vec<f64> {
    lab.csv(file).iter().map(|line| number(line, name)).collect()
}

fn most(values: &[f64]) -> f64 {
    values.iter().map(|own| own.abs()).fold(0.0, f64::max)
}

fn targets(lab: &Lab, file: &str) -> Targets {
    let [shoulder, elbow] =
        ["shoulder", "elbow"].map(|own| column(lab, file, &format!("{own}.command.position")));
    shoulder.into_iter().zip(elbow).map(<[f64; 2]>::from).collect()
}

#[test]
fn a_design_starts_and_ends_at_rest_and_keeps_within_ranges_and_speeds() {
    let lab = lab("");
    lab.ok("excite robot/urdf/arm.urdf --duration 8 --budget 100 --max-speed 3");
    for joint in ["shoulder", "elbow"] {
        let [position, velocity] = ["position", "velocity"]
            .map(|own| column(&lab, "excitation.csv", &format!("{joint}.command.{own}")));
        assert_eq!(position.len(), 1601);
        assert_eq!([position[0], velocity[0], position[1600], velocity[1600]], [0.0; 4]);
        assert!(most(&position) <= 1.6 + 1e-8 && most(&velocity) <= 2.4 + 1e-8);
        assert!(most(&position) > 1.59 || most(&velocity) > 2.39, "it goes to one of its limits");
        let differences = position
            .windows(3)
            .zip(&velocity[1..])
            .map(|(own, velocity)| (own[2] - own[0]) * RATE / 2.0 - velocity);
        assert!(most(&Vec::from_iter(differences)) < 0.01);
    }
    assert_has(&lab.fails(2, "excite robot/urdf/arm.urdf"), &["excitation.csv exists already"]);
    assert_has(
        &lab.fails(2, "excite robot/urdf/arm.urdf --fit actuator.latency --out b.csv"),
        &["changes the effort"],
    );
    assert_has(
        &lab.fails(2, "excite robot/urdf/arm.urdf --duration 1e9 --out b.csv"),
        &["over the limit"],
    );
}

#[test]
fn a_design_keeps_clear_of_a_wall_and_within_a_weak_motor() {
    let lab = lab("");
    let ball = "<link name=\"lower\"><collision><origin xyz=\"0 0 -0.25\"/><geometry><sphere radius=\"0.05\"/></geometry></collision>";
    lab.write(
        "arm.urdf",
        crate::arm::URDF
            .replace("<link name=\"lower\">", ball)
            .replace("effort=\"30\"", "effort=\"5\""),
    );
    let wall =
        "[[object]]\nname = 'wall'\nshape.box = [0.2, 2, 2]\nposition = [0.3, 0, 0]\nfixed = true";
    lab.write(
        "cell.toml",
        format!("duration = 1\n[robot]\nmodel = 'arm.urdf'\n{wall}\n[[track]]\nname = 'lower'\n"),
    );
    assert_has(
        &lab.says("excite cell.toml --duration 8 --budget 100"),
        &["keeps 1 pairs of shapes apart"],
    );
    let targets = targets(&lab, "excitation.csv");
    // A turn about +y takes a hanging link towards −x. The wall's face is at x = 0.2.
    let reach = targets
        .iter()
        .map(|[a, b]| -0.3 * a.sin() - 0.25 * (a + b).sin() + 0.05)
        .fold(0.0, f64::max);
    assert!((0.1..=0.18 + 1e-9).contains(&reach), "{reach}");
    // The arm's own equations, for the shoulder.
    let needed = targets.windows(3).map(|own| {
        let [[a, b], [da, db], [dda, ddb]] = [
            own[1],
            [0, 1].map(|k| (own[2][k] - own[0][k]) * RATE / 2.0),
            [0, 1].map(|k| (own[2][k] - 2.0 * own[1][k] + own[0][k]) * RATE * RATE),
        ];
        (0.15615 + 0.072 * b.cos()) * dda + (0.0204 + 0.036 * b.cos()) * ddb
            - 0.036 * b.sin() * db * (2.0 * da + db)
            + 9.81 * (0.525 * a.sin() + 0.12 * (a + b).sin())
    });
    assert!(most(&Vec::from_iter(needed)) < 4.01);
}

/// A log of the efforts that a Mico2 with other masses and frictions needs for a motion, with noise in N·m.
fn torque_log(model: &Path, motion: &[Vec<[f64; 3]>], noise: f64, seed: u64) -> String {
    let (scenario, mut random) = (
        realgap::library().scenario(model.to_str().unwrap(), None).unwrap(),
        ChaCha8Rng::seed_from_u64(seed),
    );
    let mut values = Values::from([("actuator.armature".into(), 0.0.into())]);
    for parameter in scenario.parameters(&values) {
        let (name, nominal, share) = (
            parameter.name,
            parameter.default.number().unwrap_or(0.0),
            random.random_range(-1.0..1.0),
        );
        let value = match name.rsplit('.').next().unwrap() {
            "mass" if name.starts_with("link.") => nominal * (1.0 + 0.3 * share),
            "com_x" | "com_y" | "com_z" => nominal + 0.01 * share,
            "damping" | "friction" if name.starts_with("joint.") => 0.2 + 0.1 * share,
            "armature" if name.starts_with("joint.") => 0.05 + 0.03 * share,
            _ => continue,
        };
        values.insert(name, value.into());
    }
    let experiment = scenario.experiment(&values);
    let mut meter =
        EffortMeter::new(&*Catalogue::default().get("pgs").unwrap(), &experiment).unwrap();
    let (mut state, mut accelerations) =
        (experiment.start.clone(), vec![0.0; experiment.start.len()]);
    let headings = scenario.joints().iter().flat_map(|own| {
        ["position", "velocity", "acceleration", "effort"].map(|key| format!(",{}.{key}", own.name))
    });
    let mut text = format!("time{}\n", String::from_iter(headings));
    for (row, joints) in motion.iter().enumerate() {
        assume_motion(&experiment, joints, &mut state, &mut accelerations);
        let efforts = meter.efforts(&state, &accelerations).unwrap();
        let cells = joints.iter().zip(&experiment.joints).map(|([q, v, a], own)| {
            format!(
                ",{q},{v},{a},{}",
                efforts[own.body] + noise * random.sample::<f64, _>(StandardNormal)
            )
        });
        text += &format!("{}{}\n", row as f64 / RATE, String::from_iter(cells));
    }
    text
}

/// The motion of a design, with accelerations by differences.
fn designed(lab: &Lab, arguments: &str, file: &str) -> Vec<Vec<[f64; 3]>> {
    lab.ok(&format!("excite arm.urdf --duration 10 {arguments} --out {file}"));
    let heading = lab.read(file).lines().next().unwrap().to_owned();
    let columns = Vec::from_iter(heading.split(',').skip(1).map(|name| column(lab, file, name)));
    let at = |row: usize| {
        columns
            .chunks(2)
            .map(|own| [own[0][row], own[1][row], (own[1][row + 1] - own[1][row - 1]) * RATE / 2.0])
            .collect()
    };
    (1..columns[0].len() - 1).map(at).collect()
}

/// The sine goes as far and as fast as each joint does in the design, and each joint has a phase of its own.
#[test]
fn a_design_halves_the_error_that_a_single_sine_leaves() {
    let lab = Lab::new();
    lab.write("arm.urdf", realgap::library().text("fixtures/mico2.urdf").unwrap());
    lab.write("s.toml", "[robot]\nmodel = 'arm.urdf'\n[reference]\nfiles = 'logs/*.csv'\nscore = 'torque'\nhold_out = ['new*']");
    let design = designed(&lab, "--budget 400", "design.csv");
    let of_joint = |joint: usize| {
        let most = |of: fn(&[f64; 3]) -> f64| {
            design.iter().map(|row| of(&row[joint])).fold(f64::MIN, f64::max)
        };
        let (low, high) = (-most(|own| -own[0]), most(|own| own[0]));
        [(low + high) / 2.0, (high - low) / 2.0, most(|own| own[1].abs())]
    };
    let extents = Vec::from_iter((0..design[0].len()).map(of_joint));
    let rate = extents.iter().map(|own| own[2] / own[1]).sum::<f64>() / extents.len() as f64;
    let at = |row: usize| {
        let of_joint = |(joint, &[centre, reach, speed]): (usize, &[f64; 3])| {
            let (size, (sin, cos)) =
                (reach.min(speed / rate), (rate * row as f64 / RATE + joint as f64).sin_cos());
            [centre + size * sin, size * rate * cos, -size * rate * rate * sin]
        };
        Vec::from_iter(extents.iter().enumerate().map(of_joint))
    };
    let sine = Vec::from_iter((0..design.len()).map(at));
    let new = [1, 2].map(|seed| {
        designed(
            &lab,
            &format!("--budget 8 --seed {seed} --top-frequency 1"),
            &format!("{seed}.csv"),
        )
    });
    let error = |motion: &[Vec<[f64; 3]>], seed: u64| {
        lab.write("logs/fit.csv", torque_log(&lab.path("arm.urdf"), motion, 0.05, seed));
        new.iter().enumerate().for_each(|(run, own)| {
            lab.write(
                &format!("logs/new{run}.csv"),
                torque_log(&lab.path("arm.urdf"), own, 0.0, seed),
            )
        });
        pooled(
            &lab.summary("calibrate s.toml --effects armature,link-mass,link-inertia"),
            "calibrated",
            "rms",
        )
    };
    let errors = [design, sine].map(|own| [0, 1, 2].map(|seed| error(&own, seed)));
    println!("Designed: {:.4?} N·m. One sine: {:.4?} N·m.", errors[0], errors[1]);
    assert!(errors[0].iter().sum::<f64>() < 0.5 * errors[1].iter().sum::<f64>(), "{errors:?}");
}

#[test]
fn after_a_fit_it_goes_for_what_is_still_uncertain() {
    let lab = lab("");
    let range = |name: &str, deviation: f64| {
        format!(
            "[[ranges]]\nname = 'joint.{name}.armature'\nvalue = 0.02\ndeviation = {deviation}\nbounds = [0, 1]\n"
        )
    };
    // The share of the harsher accelerations that is the elbow's.
    let share = |[shoulder, elbow]: [f64; 2], name: &str| {
        lab.write(
            "fit.toml",
            format!(
                "[values]\n'joint.elbow.armature' = 0.02\n'joint.shoulder.armature' = 0.02\n{}{}",
                range("shoulder", shoulder),
                range("elbow", elbow)
            ),
        );
        assert_has(&lab.says(&format!("excite robot/urdf/arm.urdf --params fit.toml --duration 6 --budget 400 --out {name}")), &["about 2 parameters"]);
        let squares = |joint: &str| {
            column(&lab, name, &format!("{joint}.command.velocity"))
                .windows(2)
                .map(|own| (own[1] - own[0]).powi(2))
                .sum::<f64>()
        };
        squares("elbow") / (squares("elbow") + squares("shoulder"))
    };
    assert!(share([1e-8, 0.01], "a.csv") > 0.6 && share([0.01, 1e-8], "b.csv") < 0.4);
}
