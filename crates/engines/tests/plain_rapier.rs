//! The faults that are Rapier's own, shown with nothing of ours: its defaults, a step of 1 ms and no
//! sleeping. If one of these tests fails after an upgrade, the adapter's remedy for it can go.

use std::f64::consts::TAU;

use rapier3d_f64::prelude::*;

/// A world with a table whose top is z = 0.
fn table(friction: f64) -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::Z * -9.81;
    world.integration_parameters.dt = 0.001;
    let top = ColliderBuilder::cuboid(1.0, 1.0, 0.05).translation(Vector::Z * -0.05);
    world.insert_collider(top.friction(friction).build(), None);
    world
}

fn add(
    world: &mut PhysicsWorld,
    body: RigidBodyBuilder,
    shape: ColliderBuilder,
) -> RigidBodyHandle {
    let body = world.bodies.insert(body.can_sleep(false));
    world.insert_collider(shape.build(), Some(body));
    body
}

fn loose(x: f64, y: f64, z: f64) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic().translation(Vector::new(x, y, z))
}

fn after(world: &mut PhysicsWorld, steps: usize, body: RigidBodyHandle) -> Pose {
    (0..steps).for_each(|_| world.step());
    let pose = *world.bodies[body].position();
    println!("{:.4} m, turned by {:.1}°", pose.translation, degrees(&pose));
    pose
}

fn degrees(pose: &Pose) -> f64 {
    pose.rotation.to_scaled_axis().length().to_degrees()
}

/// From 1 m/s it should stop after v² / (2 μ g) = 102 mm.
#[test]
fn friction_at_each_point_lets_a_box_slide_too_far() {
    let mut world = table(0.5);
    world.integration_parameters.friction_model = FrictionModel::Coulomb;
    let shape = ColliderBuilder::cuboid(0.05, 0.05, 0.02).friction(0.5);
    let block = add(&mut world, loose(0.0, 0.0, 0.02).linvel(Vector::X), shape);
    assert!(after(&mut world, 500, block).translation.x > 0.108);
}

/// With friction at each point it turns by over 20°.
#[test]
fn friction_once_a_patch_keeps_a_pushed_plate_from_turning() {
    let [once, at_points] = [FrictionModel::Simplified, FrictionModel::Coulomb].map(|model| {
        let mut world = table(0.35);
        world.integration_parameters.friction_model = model;
        let shape = ColliderBuilder::cuboid(0.045, 0.045, 0.003).friction(0.35);
        let plate = add(&mut world, loose(0.0, 0.0, 0.003), shape);
        let rod = RigidBodyBuilder::kinematic_velocity_based()
            .translation(Vector::new(-0.05, 0.015, 0.003))
            .linvel(Vector::X * 0.05);
        add(&mut world, rod, ColliderBuilder::capsule_z(0.05, 0.005));
        degrees(&after(&mut world, 2000, plate))
    });
    assert!(once < 2.0 && at_points > 10.0);
}

/// Friction in the impact should be the same in both.
#[test]
fn a_trace_of_restitution_takes_the_friction_out_of_an_impact() {
    let [without, with] = [0.0, 1e-9].map(|restitution| {
        let mut world = table(0.3);
        let shape =
            ColliderBuilder::cuboid(0.05, 0.05, 0.02).friction(0.3).restitution(restitution);
        let block = add(&mut world, loose(0.0, 0.0, 0.22).linvel(Vector::X * 1.5), shape);
        after(&mut world, 1000, block).translation.x
    });
    assert!((with - without).abs() > 0.02);
}

#[test]
fn a_can_of_64_sides_does_not_stand() {
    let corner = |number: u32| {
        let (sin, cos) = (f64::from(number / 2) * TAU / 64.0).sin_cos();
        Vector::new(0.033 * cos, 0.033 * sin, 0.12 * f64::from(number % 2) - 0.06)
    };
    let mut world = table(0.5);
    let hull = ColliderBuilder::convex_hull(&Vec::from_iter((0..128).map(corner))).unwrap();
    let can = add(&mut world, loose(0.0, 0.0, 0.06), hull);
    assert!(degrees(&after(&mut world, 5000, can)) > 1.0);
}

#[test]
fn a_ball_is_deflected_by_a_post_that_it_misses() {
    let mut world = table(0.5);
    world.gravity = Vector::ZERO;
    let post = RigidBodyBuilder::fixed().translation(Vector::Z);
    add(&mut world, post, ColliderBuilder::cuboid(0.02, 0.02, 0.1));
    let flying = loose(-0.1, 0.0402, 1.0).linvel(Vector::X * 5.0);
    let ball = add(&mut world, flying, ColliderBuilder::ball(0.02));
    assert!(after(&mut world, 80, ball).translation.y > 0.042);
}

/// The cylinder lies 4 µm deep in a level table, so the normal should be +z.
#[test]
fn in_f32_the_normal_under_a_cylinder_is_rough() {
    use rapier3d::prelude::{Cuboid, Cylinder, Pose, Vector};
    let (table, rod) = (Cuboid::new(Vector::new(1.0, 1.0, 0.05)), Cylinder::new(0.06, 0.02));
    let tilt = |yaw: u8| {
        let pose = Pose::new(Vector::new(0.3, -0.2, 0.069_996), Vector::Z * 0.1 * f32::from(yaw));
        let found = rapier3d::parry::query::contact(&Pose::IDENTITY, &table, &pose, &rod, 0.002);
        found.unwrap().unwrap().normal1.truncate().length()
    };
    let worst = (0..30).map(tilt).fold(0.0, f32::max);
    println!("{worst} rad");
    assert!(worst > 1e-3);
}
