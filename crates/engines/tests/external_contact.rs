//! Contact in MuJoCo, PyBullet and Drake, on scenes whose answer is known.

mod common;

use std::sync::{Arc, LazyLock};

use common::*;
use realgap_engines::{Engine, python_engines};
use realgap_model::{
    Collider, Drive, Error, Hull, JointKind, Material, Motor, Pose, Scene, Shape, Turning, Values,
    Vector,
};

fn engines() -> impl Iterator<Item = &'static dyn Engine> {
    static ENGINES: LazyLock<Vec<Arc<dyn Engine>>> = LazyLock::new(python_engines);
    ENGINES.iter().map(|engine| &**engine)
}

fn block(half_extents: [f64; 3]) -> Shape {
    Shape::Box { half_extents: half_extents.into(), rounding: 0.0 }
}

/// With 300 shapes the arm has more than PyBullet has links.
#[test]
#[ignore = "needs the Python engines"]
fn an_arm_on_a_fixed_base_falls_onto_the_floor_however_many_shapes_it_has() {
    let (height, reach, half) = (0.15, 0.3, 0.01);
    for count in [1, 300] {
        let mut scene = on_floor(cube(), height, 0.5, 0.0);
        let arm = &mut scene.bodies[1];
        (arm.joint.kind, arm.inertia.centre.x) = (JointKind::Revolute(Vector::y()), 0.15);
        let at = |k| Pose::translation(reach * f64::from(k) / f64::from(count), 0.0, 0.0);
        arm.colliders = (1..=count).map(|k| Collider::new(block([half; 3]), at(k))).collect();
        // The far lower edge of the last shape is on the floor.
        let exact = (height / (reach + half).hypot(half)).asin() - half.atan2(reach + half);
        for engine in engines() {
            let mut run = Run::new(engine, &scene, &scene.rest_state());
            run.hold(700, &[]);
            assert_near(engine, run.state()[1].axis().0, exact, 2e-3);
        }
    }
}

/// Friction can bear five times the weight, and the centre of mass is beside the line of the pinch.
#[test]
#[ignore = "needs the Python engines"]
fn sliding_fingers_with_armature_hold_a_box_and_a_cylinder() {
    let pad = Shape::Hull(Arc::new(Hull::of(&block([0.01, 0.005, 0.01]).skeleton(0).0).unwrap()));
    for shape in [block([0.02; 3]), Shape::Cylinder { half_length: 0.025, radius: 0.02 }] {
        let mut scene = Scene { material: Material { friction: 0.5, restitution: 0.0 }, ..empty() };
        for (body, side) in [Vector::y(), -Vector::y()].into_iter().enumerate() {
            let mut finger =
                solid("finger", pad.clone(), JointKind::Prismatic(-side), side * 0.025, 0);
            finger.joint.armature = 0.1;
            scene.bodies.push(finger);
            scene.motors.push(Motor { body, drive: Drive::Velocity, max_effort: 20.0 });
        }
        scene.bodies.push(solid("held", shape, JointKind::Free, Vector::zeros(), 1));
        scene.bodies[2].inertia.centre.x = 0.001;
        for engine in engines() {
            let held = Run::new(engine, &scene, &scene.rest_state()).hold(500, &[0.1; 2])[2];
            // MuJoCo's friction creeps.
            assert_near(engine, held.translation.vector.norm(), 0.0, 3e-3);
            assert_near(engine, held.rotation.angle().to_degrees(), 0.0, 3.0);
        }
    }
}

/// It lands at 3 m/s, so it is wholly below the surface a step later.
#[test]
#[ignore = "needs the Python engines"]
fn a_thin_card_does_not_fall_through_the_floor() {
    let scene = on_floor(block([0.04, 0.03, 0.0004]), 0.5, 0.5, 0.0);
    for engine in engines() {
        let poses = Run::new(engine, &scene, &scene.rest_state()).hold(800, &[]);
        assert_near(engine, poses[1].translation.z, 0.0004, 1e-4);
    }
}

#[test]
#[ignore = "needs the Python engines"]
fn a_box_slides_over_the_seam_of_two_tables() {
    let (speed, friction) = (1.0, 0.2);
    let table = |x: f64, part| {
        solid("table", block([0.5, 0.5, 0.05]), JointKind::Fixed, Vector::new(x, 0.0, -0.05), part)
    };
    let slider = solid("box", cube(), JointKind::Free, Vector::new(-0.1, 0.0, HALF), 2);
    let material = Material { friction, restitution: 0.0 };
    let scene = Scene { bodies: vec![table(-0.5, 0), table(0.5, 1), slider], material, ..empty() };
    let exact = speed * speed / (2.0 * friction * GRAVITY) - 0.1;
    for engine in engines() {
        let start = thrown(&scene, 2, Vector::x() * speed, Vector::zeros());
        assert_near(
            engine,
            Run::new(engine, &scene, &start).hold(700, &[])[2].translation.x,
            exact,
            0.01,
        );
    }
}

/// A ball that rolls slows at 5/7 μr g / r, and one that spins at 5/2 μs g / r².
#[test]
#[ignore = "needs the Python engines"]
fn rolling_and_spinning_friction_slow_a_ball_or_are_refused() {
    let (radius, time, direction) = (HALF, 0.5, Vector::new(0.6, 0.8, 0.0));
    let rolls = (direction * 0.5, Vector::z().cross(&direction) * 0.5 / radius);
    let spins = (Vector::zeros(), Vector::z() * 10.0);
    let (rolling, spinning) = (0.002, 0.001);
    for (turning, (linear, angular), slowing) in [
        (Turning { rolling, ..Turning::default() }, rolls, 5.0 / 7.0 * rolling),
        (Turning { spinning, ..Turning::default() }, spins, 2.5 * spinning),
        (Turning { spinning, ..Turning::default() }, rolls, 0.0),
    ] {
        let mut by_pair = on_floor(Shape::Sphere { radius }, radius, 0.8, 0.0);
        let mut for_all =
            Scene { turning, material: by_pair.material_between(0, 1), ..by_pair.clone() };
        for_all.pair_materials.clear();
        by_pair.pair_turning.insert((0, 1), turning);
        by_pair.bodies.push(solid(
            "other",
            cube(),
            JointKind::Free,
            Vector::new(0.0, -1.0, HALF),
            2,
        ));
        let lost = slowing * GRAVITY / (radius * radius) * time;
        for (scene, engine) in
            [&by_pair, &for_all].into_iter().flat_map(|own| engines().map(move |e| (own, e)))
        {
            match Run::with(engine, scene, &thrown(scene, 1, linear, angular), &Values::new()) {
                Ok(mut run) => {
                    run.hold((time / DT) as usize, &[]);
                    assert_near(
                        engine,
                        run.motion(1).angular.norm(),
                        10.0 - lost,
                        0.02 + 0.03 * lost,
                    );
                }
                Err(Error::Unsupported(why)) => {
                    assert!(engine.name() == "drake" && why.contains("rolling friction"), "{why}");
                }
                Err(error) => panic!("{error}"),
            }
        }
    }
}

#[test]
#[ignore = "needs the Python engines"]
fn a_cone_stands_on_its_base_and_lies_on_its_side() {
    let (half_length, radius) = (0.06, 0.03);
    let standing = on_floor(Shape::Cone { half_length, radius }, half_length + 0.001, 0.5, 0.0);
    let (mut lying, half_angle) = (standing.clone(), radius.atan2(2.0 * half_length));
    let height = half_length * half_angle.sin();
    lying.bodies[1].parent_from_body = Pose::new(
        Vector::z() * (height + 0.001),
        Vector::y() * (std::f64::consts::FRAC_PI_2 + half_angle),
    );
    for engine in engines() {
        for (scene, height) in [(&standing, half_length), (&lying, height)] {
            let poses = Run::new(engine, scene, &scene.rest_state()).hold(300, &[]);
            assert_near(engine, poses[1].translation.z, height, 3e-4);
        }
    }
}

/// A ball whose centre of mass is e below its middle rocks at ω² = m g e / (I + m (r − e)²).
#[test]
#[ignore = "needs the Python engines"]
fn a_weighted_ball_rocks_about_its_centre_of_mass() {
    let (offset, tilt) = (0.02, 0.05);
    let mut scene = on_floor(Shape::Sphere { radius: HALF }, HALF, 1.0, 0.0);
    let ball = &mut scene.bodies[1];
    ball.inertia.centre.z = -offset;
    ball.parent_from_body = Pose::new(Vector::z() * HALF, Vector::y() * tilt);
    let about_contact = ball.inertia.tensor[0] + MASS * (HALF - offset).powi(2);
    let period = std::f64::consts::TAU * (about_contact / (MASS * GRAVITY * offset)).sqrt();
    for engine in engines() {
        let mut run = Run::new(engine, &scene, &scene.rest_state());
        for exact in [0.0, -tilt] {
            let pose = run.hold((period / 4.0 / DT).round() as usize, &[])[1];
            assert_near(engine, pose.rotation.scaled_axis().y, exact, 0.05 * tilt);
        }
    }
}

/// In one piece, either would roll a quarter too far in PyBullet, and the cylinder would stop in Drake.
#[test]
#[ignore = "needs the Python engines"]
fn a_capsule_and_a_cylinder_roll_at_their_speed() {
    let (half_length, radius, speed) = (0.075, 0.0375, 0.06);
    for shape in [Shape::Capsule { half_length, radius }, Shape::Cylinder { half_length, radius }] {
        let mut scene = on_floor(shape, radius, 0.5, 0.0);
        scene.bodies[1].parent_from_body =
            Pose::new(Vector::z() * radius, Vector::x() * 90_f64.to_radians());
        let start = thrown(&scene, 1, Vector::x() * speed, Vector::y() * speed / radius);
        for engine in engines() {
            let end = Run::new(engine, &scene, &start).hold(5000, &[])[1];
            let miss = end.translation.vector - Vector::new(5.0 * speed, 0.0, radius);
            assert_near(engine, miss.norm(), 0.0, 2e-3);
        }
    }
}
