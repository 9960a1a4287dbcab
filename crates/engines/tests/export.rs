//! Exports, read back by our URDF importer and by the real MuJoCo.

mod common;

use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use common::*;
use realgap_formats::{Export, Robot, to_mjcf, to_urdf};
use realgap_model::{
    Collider, Hull, JointKind, Material, Mimic, Pose, Rotation, Scene, Shape, Vector,
};

const AWKWARD: &str = "../a <b> & \"c\"";

/// The Mico2, off the origin, with one of everything that an export must carry.
fn fitted_scene() -> Scene {
    let mut scene = mico_and_cube();
    let [first, second, last] = [0, 1, 5].map(|motor| scene.motors[motor].body);
    scene.motors.pop();
    scene.pair_materials.insert((1, 2), Material { friction: 0.18, restitution: 0.0 });
    scene.bodies[0].parent_from_body = Pose::translation(0.0, 0.1, 0.055);
    scene.bodies[last].joint.mimic = Some(Mimic { leader: first, multiplier: -2.0, offset: 0.25 });
    let body = &mut scene.bodies[second];
    (body.name, body.joint.name) = (AWKWARD.into(), AWKWARD.into());
    (body.joint.damping, body.joint.friction) = (0.3, 0.7);
    body.parent_from_body.rotation = Rotation::from_euler_angles(0.3, FRAC_PI_2, -0.4);
    body.inertia = body.inertia.transformed(&Pose::rotation(Vector::new(0.1, 0.2, 0.3)));
    let hull = Hull::of(
        &[Vector::zeros(), Vector::x(), Vector::y(), Vector::z()].map(|corner| corner * 0.125),
    )
    .unwrap();
    for shape in
        [cube(), Shape::Cylinder { half_length: 0.02, radius: 0.01 }, Shape::Hull(Arc::new(hull))]
    {
        body.colliders.push(Collider::new(shape, Pose::new(Vector::x() * 0.01, Vector::y())));
    }
    scene
}

fn save(export: &Export, folder: &Path) -> PathBuf {
    for (name, text) in &export.meshes {
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c)), "{name}");
        std::fs::write(folder.join(name), text).unwrap();
    }
    let path = folder.join("model.xml");
    std::fs::write(&path, &export.text).unwrap();
    path
}

#[track_caller]
fn assert_same_pose(a: &Pose, b: &Pose) {
    assert!((a.to_homogeneous() - b.to_homogeneous()).norm() < 1e-12, "{a} is not {b}");
}

#[test]
fn urdf_reads_back_as_the_same_robot() {
    let (scene, folder) = (fitted_scene(), tempfile::tempdir().unwrap());
    let export = to_urdf(&scene, 0, AWKWARD);
    let robot = Robot::load(&save(&export, folder.path())).unwrap();
    assert_eq!(robot.name, AWKWARD);
    assert_eq!(robot.bodies.len(), mico().bodies.len() + 1, "the links and the world");
    for (written, (read, rating)) in
        scene.bodies.iter().zip(robot.bodies.iter().zip(&robot.ratings).skip(1))
    {
        assert_eq!(
            (&read.name, read.parent),
            (&written.name, Some(written.parent.map_or(0, |parent| parent + 1)))
        );
        assert_same_pose(&read.parent_from_body, &written.parent_from_body);
        assert_eq!(
            (read.inertia.mass, read.inertia.centre),
            (written.inertia.mass, written.inertia.centre)
        );
        assert!((read.inertia.tensor - written.inertia.tensor).norm() < 1e-15);
        let (a, b) = (&read.joint, &written.joint);
        assert_eq!(
            (a.kind, a.limits, a.damping, a.friction),
            (b.kind, b.limits, b.damping, b.friction)
        );
        assert_eq!(a.mimic, b.mimic.map(|mimic| Mimic { leader: mimic.leader + 1, ..mimic }));
        if b.kind.has_axis() && b.mimic.is_none() {
            assert_eq!((&a.name, rating.max_effort), (&b.name, Some(2000.0)));
        }
        assert_eq!(read.colliders.len(), written.colliders.len());
        for (a, b) in read.colliders.iter().zip(&written.colliders) {
            assert_same_pose(&a.body_from_shape, &b.body_from_shape);
            assert!((a.shape.solid(1.0).tensor - b.shape.solid(1.0).tensor).norm() < 1e-12);
        }
    }
    assert_eq!(export.text.matches("armature=\"0.1\"").count(), 6);
    assert_eq!(export.text.matches("VelocityJointInterface").count(), 5);
}

#[test]
fn urdf_of_a_free_body_is_one_link_with_its_pair_frictions() {
    let scene = fitted_scene();
    let export = to_urdf(&scene, 2, "cube");
    let robot = Robot::parse(&export.text, Path::new("cube.urdf")).unwrap();
    assert_eq!(robot.bodies.len(), 1);
    assert_eq!(robot.bodies[0].colliders[0].shape, cube());
    assert!(export.text.contains(r#"<pair with="floor" friction="0.18""#), "{}", export.text);
}

#[test]
fn urdf_gives_repeated_names_distinct_ones() {
    let twin = solid("world", cube(), JointKind::Prismatic(Vector::x()), Vector::zeros(), 0);
    let scene = Scene { bodies: vec![twin.clone(), twin], ..empty() };
    let robot = Robot::parse(&to_urdf(&scene, 0, "twins").text, Path::new("twins.urdf")).unwrap();
    assert_eq!((robot.bodies.len(), robot.movable_joints()), (3, 2));
}

#[test]
#[ignore = "needs Python with mujoco"]
fn mjcf_loads_in_mujoco_with_the_fitted_values() {
    const READ: &str = "
import json, sys, mujoco
model = mujoco.MjModel.from_xml_path(sys.argv[1])
data, joint = mujoco.MjData(model), model.joint(sys.argv[2])
data.ctrl[1] = 0.2
mujoco.mj_step(model, data, 500)
print(json.dumps([
    model.opt.timestep, model.opt.impratio, model.nu, model.neq, model.nmesh,
    joint.armature[0], joint.damping[0], joint.frictionloss[0], joint.range[1],
    model.pair_friction[0, 1], model.geom('floor:0').friction[0], model.body_mass.sum(),
    data.joint(sys.argv[2]).qvel[0], data.body('cube').xpos[2],
]))";
    let (scene, folder) = (fitted_scene(), tempfile::tempdir().unwrap());
    let export = to_mjcf(&scene, DT, &values(&[("mujoco.impratio", "7")]), AWKWARD);
    let path = save(&export, folder.path());
    let output = Command::new(python())
        .args(["-c", READ])
        .arg(path)
        .arg(AWKWARD)
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let read: Vec<f64> = serde_json::from_slice(&output.stdout).unwrap();
    let mass = scene.welded_inertias().iter().map(|inertia| inertia.mass).sum();
    let exact = [DT, 7.0, 5.0, 1.0, 1.0, 0.1, 0.3, 0.7, 2.35, 0.18, 0.5, mass, 0.2, HALF];
    assert_eq!(read.len(), exact.len());
    for (read, exact) in read.into_iter().zip(exact) {
        assert!((read / exact - 1.0).abs() < 1e-3, "{read} is not {exact}");
    }
}
