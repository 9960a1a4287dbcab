//! The owned batch.

mod common;

use common::*;
use realgap_engines::Catalogue;
use realgap_model::{Body, JointKind, JointState, Material, Pose, Scene, Shape, Vector};
use realgap_rollout::{Batch, Experiment};

fn gain(world: usize) -> f64 {
    1.0 + world as f64
}

#[test]
fn each_world_of_a_batch_moves_as_it_does_in_a_rollout_of_its_own() {
    let experiments = Vec::from_iter(
        (0..11).map(|world| servo(swinging_arm(), gain(world), 0.1, [0.4, 0.0, 0.0])),
    );
    for name in ["pgs", "rapier"] {
        let engine = Catalogue::default().get(name).unwrap();
        let mut batch = Batch::new(engine.clone(), experiments.clone()).unwrap();
        (0..100).for_each(|_| batch.step(&[0.4; 11], 10).unwrap());
        let efforts = batch.efforts().unwrap();
        for (world, experiment) in experiments.iter().enumerate() {
            let stepped = [batch.positions()[world], batch.velocities()[world], efforts[world]];
            assert_eq!(
                stepped,
                last(&alone(&*engine, experiment).unwrap()),
                "{name}, world {world}"
            );
        }
    }
}

/// A box that lands on a floor and slides.
fn shove(friction: f64) -> Experiment {
    let floor = Body::solid("floor", Shape::Plane, 0.0, JointKind::Fixed, Pose::identity(), 0);
    let shape = Shape::Box { half_extents: Vector::repeat(0.05), rounding: 0.0 };
    let block =
        Body::solid("block", shape, 1.0, JointKind::Free, Pose::translation(0.0, 0.0, 0.06), 1);
    let material = Material { friction, restitution: 0.0 };
    let scene = Scene {
        gravity: -Vector::z() * 9.81,
        bodies: vec![floor, block],
        material,
        ..Scene::default()
    };
    let mut experiment = Experiment::new(scene, Vec::new(), 1.0);
    if let JointState::Free(motion) = &mut experiment.start[1] {
        motion.linear.x = 2.0;
    }
    experiment
}

#[test]
fn a_reset_restarts_the_masked_worlds_and_leaves_the_others_alone() {
    let fresh = || Batch::new(pgs(), vec![shove(0.2), shove(0.3), shove(0.4)]).unwrap();
    let (mut reset, mut untouched) = (fresh(), fresh());
    reset.step(&[], 200).unwrap();
    untouched.step(&[], 200).unwrap();
    let after_200 = untouched.positions().to_vec();
    reset.reset(&[false, true, false]).unwrap();
    reset.step(&[], 200).unwrap();
    untouched.step(&[], 200).unwrap();
    assert_eq!(reset.positions()[7..14], after_200[7..14]);
    for world in [0, 2] {
        assert_eq!(reset.positions()[7 * world..][..7], untouched.positions()[7 * world..][..7]);
    }
}

#[test]
fn a_world_that_is_set_keeps_its_state_and_a_refusal_changes_nothing() {
    let mut batch = Batch::new(pgs(), vec![shove(0.2); 2]).unwrap();
    batch.step(&[], 200).unwrap();
    let before = batch.velocities()[0];
    assert!(batch.set(vec![(0, shove(0.0)), (1, servo(level_arm(), 1.0, 0.0, [0.0; 3]))]).is_err());
    batch.set(vec![(1, shove(0.5))]).unwrap();
    batch.step(&[], 100).unwrap();
    for (world, friction) in [0.2, 0.5].into_iter().enumerate() {
        assert!((before - batch.velocities()[6 * world] - friction * 9.81 * 0.1).abs() < 1e-3);
    }
    assert!(batch.step(&[1.0], 1).is_err() && batch.reset(&[true]).is_err());
}
