//! Springs, balls, loops, tendons and contact rules against closed forms.

use std::f64::consts::{PI, TAU};

use realgap::engines::Catalogue;
use realgap::model::checksum::fingerprint;
use realgap::model::{Error, JointState, State, Vector};
use realgap::rollout::{Batch, Experiment};

use crate::{OURS, held, states};

const GRAVITY: f64 = 9.81;
const WITH_RAPIER: [&str; 5] = ["pgs", "admm", "convex", "compliant", "rapier"];

fn model(content: &str) -> Experiment {
    // MuJoCo reads the file itself, later on.
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("{}.xml", fingerprint(&(content, std::thread::current().name()))));
    let head = r#"<compiler angle="radian"/><option timestep="0.0005"/>"#;
    std::fs::write(&path, format!("<mujoco>{head}{content}</mujoco>")).unwrap();
    held(&path)
}

fn after(engine: &str, experiment: &Experiment, controls: &[f64], seconds: f64) -> State {
    states(engine, experiment, controls, (seconds / experiment.dt).round() as usize, seconds)
        .unwrap()
        .remove(0)
}

/// Where the last body is.
fn place(experiment: &Experiment, state: &State) -> Vector {
    experiment.scene.motions(state).last().unwrap().world_from_body.translation.vector
}

#[track_caller]
fn near(engine: &str, found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() < tolerance, "{engine}: {found} is not {exact} ± {tolerance}");
}

fn a_sprung_slide_swings_about_its_rest_position(engines: &[&str]) {
    let experiment = model(
        r#"<worldbody><body><joint type="slide" axis="1 0 0" stiffness="50" springref="0.1"/><geom size="0.1" mass="2"/></body></worldbody>"#,
    );
    for engine in engines {
        near(
            engine,
            after(engine, &experiment, &[], 1.0)[1].axis().0,
            0.1 * (1.0 - 5_f64.cos()),
            1e-3,
        );
    }
}

#[test]
fn a_link_that_hits_its_own_robot_keeps_the_momentum() {
    let slide = |axis| format!(r#"<joint type="slide" axis="{axis}"/>"#);
    let (x, y) = (slide("1 0 0"), slide("0 1 0"));
    let (ball, aside) =
        (r#"<geom size="0.1" mass="1"/>"#, r#"<geom size="0.1" pos="0 0 1" mass="1"/>"#);
    let hammer = format!(r#"<body pos="0.3 0 0">{x}{ball}</body>"#);
    // It hits a link that it hangs from, and then one on another branch.
    for links in [
        format!("{ball}<body>{y}{aside}{hammer}</body>"),
        format!("{aside}<body>{y}{ball}</body>{hammer}"),
    ] {
        let experiment = model(&format!(
            r#"<worldbody><body>{x}{links}</body></worldbody><keyframe><key qvel="0 0 -1"/></keyframe>"#
        ));
        for engine in OURS {
            let state = after(engine, &experiment, &[], 0.3);
            let [base, hammer] = [1, 3].map(|body| state[body].axis().1);
            assert!(base < -0.3, "{engine}: {base}");
            near(engine, 3.0 * base + hammer, -1.0, 1e-6);
        }
    }
}

#[test]
fn a_conical_pendulum_on_a_ball_joint_keeps_its_circle() {
    // A small bob, 1 m long and 0.5 rad out, goes round at ω² = g / (l cos θ).
    let (angle, rate) = (0.5_f64, (GRAVITY / 0.5_f64.cos()).sqrt());
    let experiment = model(&format!(
        r#"<worldbody><body euler="0 -0.5 0"><joint type="ball"/><body pos="0 0 -1"><geom size="0.02" mass="1"/></body></body></worldbody>
        <keyframe><key qvel="{} 0 {}"/></keyframe>"#,
        rate * angle.sin(),
        rate * angle.cos()
    ));
    let exact = Vector::new(
        angle.sin() * (2.0 * rate).cos(),
        angle.sin() * (2.0 * rate).sin(),
        -angle.cos(),
    );
    for engine in WITH_RAPIER {
        near(
            engine,
            (place(&experiment, &after(engine, &experiment, &[], 2.0)) - exact).norm(),
            0.0,
            4e-3,
        );
    }
}

/// A parallelogram of light rods in a turned plane, whose bar swings as a pendulum of 0.5 m.
const LINKAGE: &str = r#"<default><geom type="capsule" size="0.02" mass="0.001" contype="0" conaffinity="0"/><joint axis="0 1 0"/></default>
    <worldbody><frame euler="0 0 0.4">
      <body name="right" pos="0.3 0 0"><joint/><geom fromto="0 0 0 0 0 -0.5"/></body>
      <body><joint/><geom fromto="0 0 0 0 0 -0.5"/>
        <body name="bar" pos="0 0 -0.5"><joint/><geom fromto="0 0 0 0.3 0 0" mass="1"/></body></body>
    </frame></worldbody>
    <equality><connect body1="right" body2="bar" anchor="0 0 -0.5"/></equality>
    <keyframe><key qpos="0.1 0.1 -0.1"/></keyframe>"#;

#[test]
fn a_four_bar_linkage_stays_closed_and_swings_at_its_pendulums_period() {
    let (experiment, period) = (model(LINKAGE), TAU * (0.5 / GRAVITY).sqrt());
    for engine in ["admm", "convex"] {
        let state = after(engine, &experiment, &[], 0.75 * period);
        near(engine, state[2].axis().0, 0.0, 1e-3);
        near(engine, state[2].axis().1, 0.1 * TAU / period, 5e-3);
        near(engine, experiment.scene.opening(&experiment.scene.loops[0], &state), 0.0, 1e-4);
    }
}

fn a_welded_box_is_carried_as_it_was_placed(engines: &[&str]) {
    let experiment = model(
        r#"<worldbody><body name="lift"><joint type="slide" name="up"/><geom size="0.05" mass="1"/></body>
        <body name="box" pos="0.2 0 0" euler="0.3 0.2 0.1"><freejoint/><geom size="0.1" mass="1"/></body></worldbody>
        <equality><weld body1="lift" body2="box" anchor="0 0.02 0"/></equality><actuator><motor joint="up" gear="2"/></actuator>"#,
    );
    for engine in engines {
        let state = after(engine, &experiment, &[GRAVITY + 1.0], 1.0);
        near(engine, (place(&experiment, &state) - Vector::new(0.2, 0.0, 0.5)).norm(), 0.0, 2e-3);
    }
}

#[test]
fn a_tendon_shares_its_motors_force_by_its_coefficients_up_to_its_range() {
    let slide = |name: &str, y: u8| {
        format!(
            r#"<body pos="0 {y} 0"><joint name="{name}" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>"#
        )
    };
    let experiment = model(&format!(
        r#"<worldbody>{}{}</worldbody><tendon><fixed name="t"><joint joint="a" coef="1"/><joint joint="b" coef="-3"/></fixed></tendon>
        <actuator><position tendon="t" kp="100" kv="1" forcerange="-5 0.2"/></actuator>"#,
        slide("a", 0),
        slide("b", 1)
    ));
    for engine in OURS {
        let state = after(engine, &experiment, &[10.0], 1.0);
        near(engine, state[1].axis().1, 0.2, 1e-9);
        near(engine, state[2].axis().1, -0.6, 1e-9);
    }
    assert_eq!(
        states("rapier", &experiment, &[0.0], 1, 0.1),
        Err(Error::Unsupported("the tendon `t`".into()))
    );
}

#[test]
fn a_weight_hangs_from_a_cord_at_the_stretch_of_its_soft_limit() {
    let experiment = model(
        r#"<worldbody><site name="a"/><body pos="0 0 -0.1"><freejoint/><geom size="0.02" mass="3"/><site name="b"/></body></worldbody>
        <tendon><spatial range="0 0.2" solimplimit="0.8 0.8" solreflimit="0.05 1"><site site="a"/><site site="b"/></spatial></tendon>"#,
    );
    // The stretch is g (1 − d) τ², whatever the mass.
    for engine in OURS {
        near(
            engine,
            place(&experiment, &after(engine, &experiment, &[], 2.0)).z,
            -0.2 - GRAVITY * 0.2 * 0.05 * 0.05,
            1e-5,
        );
    }
}

#[test]
fn a_cube_sinks_through_a_thick_fluid_at_stokess_speed() {
    let experiment = model(
        r#"<option viscosity="20"/><worldbody><body gravcomp="0.25"><freejoint/><geom type="box" size="0.05 0.05 0.05" mass="1"/></body></worldbody>"#,
    );
    let JointState::Free(motion) = after("pgs", &experiment, &[], 1.0)[1] else { panic!() };
    near("pgs", motion.linear.z, -0.75 * GRAVITY / (3.0 * PI * 20.0 * 0.1), 1e-6);
}

fn links_of_one_robot_stop_each_other_unless_a_rule_keeps_them_apart(engines: &[&str]) {
    let sled = |rules: &str, mask: &str| {
        model(&format!(
            r#"<worldbody><body><joint type="slide" axis="1 0 0"/><geom size="0.01" pos="0 1 0"/>
            <body name="a"><joint type="slide" axis="0 1 0"/><geom name="a" size="0.1" {mask}/></body>
            <body name="b" pos="0 0 0.5"><joint type="slide"/><geom name="b" size="0.1"/></body></body></worldbody><contact>{rules}</contact>"#
        ))
    };
    let masked = r#"contype="2" conaffinity="2""#;
    for (rules, mask, height) in [
        ("", "", 0.2),
        (r#"<exclude body1="a" body2="b"/>"#, "", 0.5 - GRAVITY / 2.0),
        ("", masked, 0.5 - GRAVITY / 2.0),
        (r#"<pair geom1="a" geom2="b"/>"#, masked, 0.2),
    ] {
        let experiment = sled(rules, mask);
        for engine in engines {
            near(engine, place(&experiment, &after(engine, &experiment, &[], 1.0)).z, height, 3e-3);
        }
    }
}

#[test]
fn contact_begins_at_the_sum_of_the_margins() {
    let experiment = on_floor(r#"margin="0.01""#, r#"size="0.05" margin="0.02""#, "");
    for engine in WITH_RAPIER {
        near(engine, place(&experiment, &after(engine, &experiment, &[], 1.0)).z, 0.08, 5e-4);
    }
}

const SHARED_LAWS: [fn(&[&str]); 3] = [
    a_sprung_slide_swings_about_its_rest_position,
    a_welded_box_is_carried_as_it_was_placed,
    links_of_one_robot_stop_each_other_unless_a_rule_keeps_them_apart,
];

#[test]
fn springs_welds_and_self_collision_hold_in_this_process() {
    SHARED_LAWS.iter().for_each(|law| law(&WITH_RAPIER));
}

#[test]
#[ignore = "needs the Python engines"]
fn springs_welds_and_self_collision_hold_in_the_python_engines() {
    SHARED_LAWS.iter().for_each(|law| law(&["mujoco", "pybullet", "drake"]));
}

fn on_floor(floor: &str, geom: &str, velocity: &str) -> Experiment {
    model(&format!(
        r#"<worldbody><geom type="plane" size="1 1 1" {floor}/><body pos="0 0 0.1"><freejoint/><geom {geom}/></body></worldbody><keyframe><key qvel="{velocity}"/></keyframe>"#
    ))
}

#[test]
fn the_larger_friction_holds_unless_the_other_has_priority() {
    for (priority, friction) in [(0, 0.4), (1, 0.2)] {
        let block =
            format!(r#"type="box" size="0.2 0.2 0.1" friction="0.2" priority="{priority}""#);
        let experiment = on_floor(r#"friction="0.4""#, &block, "1");
        for engine in ["pgs", "admm", "rapier"] {
            near(
                engine,
                place(&experiment, &after(engine, &experiment, &[], 1.0)).x,
                1.0 / (2.0 * friction * GRAVITY),
                2e-3,
            );
        }
    }
}

#[test]
fn rolling_and_spinning_friction_slow_a_ball_at_their_own_rates() {
    let experiment =
        on_floor("", r#"size="0.1" condim="6" friction="1 0.006 0.002""#, "1 0 0 0 10 0");
    let mut spinning = experiment.clone();
    let JointState::Free(start) = &mut spinning.start[1] else { panic!() };
    (start.linear, start.angular) = (Vector::zeros(), Vector::z() * 20.0);
    for engine in ["pgs", "admm", "compliant"] {
        let [JointState::Free(rolled), JointState::Free(spun)] =
            [&experiment, &spinning].map(|own| after(engine, own, &[], 1.0)[1])
        else {
            panic!()
        };
        near(engine, rolled.linear.x, 1.0 - 0.002 * GRAVITY / (1.4 * 0.1), 3e-3);
        near(engine, spun.angular.z, 20.0 - 0.006 * GRAVITY / (0.4 * 0.01), 0.1);
    }
}

#[test]
fn an_ellipsoid_comes_to_rest_on_its_flat_side() {
    let egg = r#"type="ellipsoid" size="0.09 0.03 0.06" euler="0.4 0.3 0" condim="6" friction="1 0.001 0.001""#;
    for floor in
        ["", r#"contype="0" conaffinity="0"/><geom type="box" size="1 1 0.1" pos="0 0 -0.1""#]
    {
        let experiment = on_floor(floor, egg, "");
        near("pgs", place(&experiment, &after("pgs", &experiment, &[], 6.0)).z, 0.03, 3e-4);
        let dropped = on_floor(floor, r#"type="ellipsoid" size="0.09 0.06 0.03""#, "");
        near("rapier", place(&dropped, &after("rapier", &dropped, &[], 1.0)).z, 0.03, 3e-4);
    }
}

#[test]
fn a_world_moves_in_a_batch_as_it_does_alone() {
    let forms = held(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mjcf/models/forms.xml").as_ref());
    for experiment in [forms, model(LINKAGE)] {
        let mut heavier = experiment.clone();
        heavier.scene.bodies.iter_mut().for_each(|body| body.inertia = body.inertia.scaled(1.5));
        for engine in OURS {
            let positions = |worlds: Vec<Experiment>| {
                let mut batch =
                    Batch::new(Catalogue::default().get(engine).unwrap(), worlds).unwrap();
                batch.step(&vec![0.3; batch.worlds() * batch.actuators()], 600).unwrap();
                batch.positions().to_vec()
            };
            let alone =
                [positions(vec![experiment.clone()]), positions(vec![heavier.clone()])].concat();
            let together = positions(vec![experiment.clone(), heavier.clone()]);
            alone
                .iter()
                .zip(together)
                .for_each(|(alone, together)| near(engine, together, *alone, 1e-5));
        }
    }
}
