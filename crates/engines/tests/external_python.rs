//! The real MuJoCo, PyBullet and Drake, through their workers, against closed forms.

mod common;

use std::sync::LazyLock;

use common::*;
use realgap_engines::{Engine, WorkerEngine, World, rapier_engines};
use realgap_model::{Domain, Error, JointKind, JointState, Material, Scene, Value, Values, Vector};

static ENGINES: LazyLock<[WorkerEngine; 3]> = LazyLock::new(|| {
    [
        WorkerEngine::mujoco(python()),
        WorkerEngine::pybullet(python()),
        WorkerEngine::drake(python()),
    ]
});

fn mujoco() -> &'static dyn Engine {
    &ENGINES[0]
}

fn pybullet() -> &'static dyn Engine {
    &ENGINES[1]
}

fn drake() -> &'static dyn Engine {
    &ENGINES[2]
}

fn refusal(engine: &dyn Engine, scene: &Scene) -> String {
    match Run::with(engine, scene, &scene.rest_state(), &Values::new()).err() {
        Some(Error::Unsupported(why)) => why,
        other => panic!("{}: {other:?} is no refusal", engine.name()),
    }
}

macro_rules! laws {
    ($($law:ident($($argument:expr),*);)*) => {$(
        mod $law {
            use super::*;

            #[test]
            #[ignore = "needs Python with mujoco"]
            fn in_mujoco() {
                laws::$law(mujoco(), $($argument),*);
            }

            #[test]
            #[ignore = "needs Python with pybullet"]
            fn in_pybullet() {
                laws::$law(pybullet(), $($argument),*);
            }

            #[test]
            #[ignore = "needs Python with drake"]
            fn in_drake() {
                laws::$law(drake(), $($argument),*);
            }
        }
    )*};
}

laws! {
    arm_follows_its_commands(&mico(), 5e-4);
    level_arm_holds_still_then_turns_at_its_command(&Values::new());
    box_slides_to_coulombs_distance(2e-3);
    contact_impulses_carry_the_weight_and_the_friction(&Values::new(), 0.1);
    every_shape_rests_at_its_own_height();
    rounded_box_stands_lower_on_its_edge();
    tumbling_body_keeps_its_momentum();
    effort_accelerates_rotor_and_link_against_friction();
    damping_slows_a_wheel_exponentially();
    limits_stop_a_wheel_and_a_slider(0.0);
    mimic_joint_follows_its_leader();
    floating_base_recoils();
    reset_repeats_a_fresh_run_bit_for_bit();
    blown_up_world_stays_lost_until_reset();
    part_never_hits_itself_however_many_there_are();
    every_setting_runs_at_the_ends_of_its_range();
}

/// The engines' own masses, inertias and poses, at scattered joint positions, are the scene's.
fn assert_read_back_matches(mut scene: Scene) {
    // PyBullet would hold some of it in the links' inertia.
    scene.bodies.iter_mut().for_each(|body| body.joint.armature = 0.0);
    let world = World { scene: &scene, dt: DT, values: &Values::new(), tracked: &[] };
    for (engine, draw) in ENGINES.iter().flat_map(|engine| (1..4).map(move |draw| (engine, draw))) {
        let mut state = scene.rest_state();
        for (index, joint) in state.iter_mut().enumerate() {
            if let JointState::Axis { position, .. } = joint {
                *position = 2.0 * ((97 * draw * (index + 1)) as f64).sin();
            }
        }
        let (motions, inertias) = (scene.motions(&state), scene.welded_inertias());
        let bodies = engine.read_back(&world, &state).unwrap();
        assert!(bodies.len() >= scene.motors.len());
        for read in bodies {
            let miss = motions[read.body].world_from_body.inverse() * read.world_from_body;
            assert_near(engine, miss.translation.vector.norm() + miss.rotation.angle(), 0.0, 1e-6);
            let exact = inertias[read.body];
            assert_near(engine, read.inertia.mass, exact.mass, 1e-9);
            assert_near(engine, (read.inertia.centre - exact.centre).norm(), 0.0, 1e-7);
            assert_near(
                engine,
                (read.inertia.tensor - exact.tensor).norm() / exact.tensor.norm(),
                0.0,
                1e-6,
            );
        }
    }
}

#[test]
#[ignore = "needs the Python engines"]
fn masses_inertias_and_poses_read_back_as_the_scenes() {
    assert_read_back_matches(mico_and_cube());
}

#[test]
#[ignore = "needs the Python engines, and ../shared"]
fn ur5_and_panda_read_back_and_move_as_in_rapier() {
    for path in [
        "ur5/example-robot-data/robots/ur_description/urdf/ur5_robot.urdf",
        "panda/example-robot-data/robots/panda_description/urdf/panda.urdf",
    ] {
        let mut scene = arm(&project_file("../shared/samples/urdf").join(path));
        assert_read_back_matches(scene.clone());
        for max_effort in [2000.0, 150.0] {
            scene.motors.iter_mut().for_each(|motor| motor.max_effort = max_effort);
            let rapier = laws::wave(rapier_engines()[0].as_ref(), &scene);
            for engine in [mujoco(), pybullet(), drake()] {
                let apart = laws::wave(engine, &scene)
                    .into_iter()
                    .zip(&rapier)
                    .map(|(a, b)| (a.0 - b.0).norm());
                assert_near(engine, apart.fold(0.0, f64::max), 0.0, 1e-3);
            }
        }
    }
}

#[test]
#[ignore = "needs the Python engines"]
fn pybullet_bounces_and_the_others_say_what_to_set_instead() {
    // Pushing out the overlap adds up to contact_erp, 0.08, to the coefficient of 0.6.
    laws::ball_rebounds_by_its_restitution(pybullet(), (0.68 * 0.68 - 0.6 * 0.6) * 0.2);
    assert!(refusal(mujoco(), &on_floor(cube(), HALF, 0.5, 0.1)).contains("damping ratio"));
    assert!(refusal(drake(), &on_floor(cube(), HALF, 0.5, 0.1)).contains("drake.dissipation"));
}

#[test]
#[ignore = "needs Python with pybullet"]
fn pybullet_refuses_friction_that_is_no_product() {
    let mut scene = mico_and_cube();
    scene.pair_materials.insert((1, 2), Material::default());
    assert!(refusal(pybullet(), &scene).contains("friction that is not a product"));
}

#[test]
#[ignore = "needs Python with mujoco"]
fn mujocos_own_restart_after_a_blow_up_gives_nan_and_no_log_file() {
    let mut scene = wheel(Some(realgap_model::Drive::Effort), 1e9);
    scene.bodies[0].joint.kind = JointKind::Revolute(Vector::x());
    let mut run = Run::new(mujoco(), &scene, &scene.rest_state());
    let mut commands = [0.0; 30];
    commands[15] = 1e9;
    let (mut poses, report_after) = (Vec::new(), &[1, 15, 16, 30]);
    let steps = realgap_engines::Steps { count: 30, commands: &commands, report_after };
    run.simulation.advance(&steps, &mut poses).unwrap();
    let lost: Vec<_> = poses.iter().map(|pose| pose.translation.x.is_nan()).collect();
    assert_eq!(lost, [false, false, true, true]);
    assert!(!std::path::Path::new("MUJOCO_LOG.TXT").exists());
}

#[test]
#[ignore = "needs Python with mujoco"]
fn mujocos_velocity_motors_work_with_every_integrator() {
    let parameters = mujoco().parameters();
    let integrator =
        parameters.iter().find(|parameter| parameter.name == "mujoco.integrator").unwrap();
    let Domain::Choice(words) = &integrator.domain else { panic!("not a choice") };
    for word in words {
        let values = [(integrator.name.clone(), Value::Choice(word.clone()))].into();
        laws::level_arm_holds_still_then_turns_at_its_command(mujoco(), &values);
    }
}
