//! The three Rapier engines against closed forms.

mod common;

use common::*;
use realgap_engines::{Engine, rapier_engines};
use realgap_model::{Error, Mimic, Values, Vector};

fn each(check: impl Fn(&dyn Engine)) {
    rapier_engines().iter().for_each(|engine| check(engine.as_ref()));
}

laws! {
    level_arm_holds_still_then_turns_at_its_command(&values(&[("rapier-impulse.joint_iterations", "200")]));
    box_slides_to_coulombs_distance(0.0);
    contact_impulses_carry_the_weight_and_the_friction(&Values::new(), 1e-3);
    ball_rebounds_by_its_restitution(0.0);
    every_shape_rests_at_its_own_height();
    rounded_box_stands_lower_on_its_edge();
    tumbling_body_keeps_its_momentum();
    effort_accelerates_rotor_and_link_against_friction();
    damping_slows_a_wheel_exponentially();
    limits_stop_a_wheel_and_a_slider(0.0);
    floating_base_recoils();
    part_never_hits_itself_however_many_there_are();
    every_setting_runs_at_the_ends_of_its_range();
    reset_repeats_a_fresh_run_bit_for_bit();
    blown_up_world_stays_lost_until_reset();
}

#[test]
fn contact_impulses_are_summed_over_substeps_in_both_friction_models() {
    for model in ["simplified", "coulomb"] {
        let values = values(&[("rapier.substeps", "4"), ("rapier.friction_model", model)]);
        laws::contact_impulses_carry_the_weight_and_the_friction(
            rapier_engines()[0].as_ref(),
            &values,
            1e-2,
        );
    }
}

#[test]
fn arm_follows_its_commands() {
    for (engine, tolerance) in rapier_engines().iter().zip([2e-5, 2e-5, 1e-3]) {
        laws::arm_follows_its_commands(engine.as_ref(), &mico(), tolerance);
    }
}

#[test]
fn gap_is_that_at_the_start_of_the_step() {
    let scene = on_floor(cube(), HALF + 0.003, 0.3, 0.0);
    each(|engine| {
        let prefix = engine.name().trim_end_matches("-f32");
        let far_ahead = values(&[(&format!("{prefix}.prediction_distance"), "0.005")]);
        let start = thrown(&scene, 1, -Vector::z(), Vector::zeros());
        let mut run = Run::with(engine, &scene, &start, &far_ahead).unwrap();
        run.hold(1, &[]);
        assert_near(engine, run.simulation.contacts(0).unwrap().unwrap()[0].gap, 0.003, 1e-6);
    });
}

#[test]
fn multibodies_follow_a_mimic_and_impulse_joints_refuse_it_by_name() {
    let engines = rapier_engines();
    engines[..2].iter().for_each(|engine| laws::mimic_joint_follows_its_leader(engine.as_ref()));
    let mut scene = mico();
    let [leader, follower] = [0, 1].map(|motor| scene.motors[motor].body);
    scene.bodies[follower].joint.mimic = Some(Mimic { leader, multiplier: 1.0, offset: 0.0 });
    let refusal = Run::with(engines[2].as_ref(), &scene, &scene.rest_state(), &Values::new()).err();
    assert!(
        matches!(refusal, Some(Error::Unsupported(why)) if why.contains("mimic joint `joint_2`"))
    );
}
