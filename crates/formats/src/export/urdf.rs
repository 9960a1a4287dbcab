//! One part of a scene as URDF.

use realgap_model::{
    Body, Collider, Drive, JointKind, Material, Motor, Pose, Rotation, Scene, Shape, Vector,
};

use super::files::{CONE_SIDES, Export, Meshes, Operation, distinct};
use super::xml::{Element, element};

/// Stands for the speed limit and the prismatic range that URDF requires and a scene may lack.
const UNLIMITED: f64 = 1000.0;
/// The attributes of `<inertia>`, each with its place in the tensor.
pub const INERTIA_ENTRIES: [(&str, usize); 6] =
    [("ixx", 0), ("ixy", 1), ("ixz", 2), ("iyy", 4), ("iyz", 5), ("izz", 8)];
/// The size of the box that stands for a plane, in m.
const SLAB: [f64; 3] = [100.0, 100.0, 1.0];

/// The bodies of `part` as a URDF robot called `name`.
///
/// The friction and restitution against the ground, or for a robot against the first object, are
/// written as PyBullet and Gazebo read them. What else URDF has no word for goes where its readers
/// ignore it: `armature` in `<dynamics>`, `rounding` in `<box>`, and the material against each other
/// part in `<realgap>`. A plane becomes a slab. A lone free body, or a base at the origin, is the
/// root; else a `world` link is added.
pub fn to_urdf(scene: &Scene, part: usize, name: &str) -> Export {
    to_urdf_with(scene, &Operation::default(), part, name)
}

/// The same with speed limits, and with each joint's start in `<realgap>`.
pub fn to_urdf_with(scene: &Scene, operation: &Operation, part: usize, name: &str) -> Export {
    let links = distinct(scene.bodies.iter().map(|body| &body.name));
    let joints = distinct(scene.bodies.iter().map(|body| &body.joint.name));
    let members = || scene.bodies.iter().enumerate().filter(|(_, body)| body.part == part);
    let roots: Vec<&Body> =
        members().map(|(_, body)| body).filter(|body| body.parent.is_none()).collect();
    let own_root = matches!(roots[..], [root] if root.joint.kind == JointKind::Free
        || (root.joint.kind == JointKind::Fixed && root.parent_from_body == Pose::identity()));

    let partners = (0..scene.bodies.len())
        .filter(|&own| scene.bodies[own].part != part && !scene.bodies[own].colliders.is_empty());
    let is_jointed = members().any(|(_, body)| body.joint.kind.has_axis());
    let partner = partners.min_by_key(|&own| scene.moving_root(own).is_some() != is_jointed);
    let material =
        partner.map_or(scene.material, |own| scene.material_between(part, scene.bodies[own].part));

    let mut meshes = Meshes::named(name);
    let mut robot = element("robot")
        .with("name", name)
        .children((!own_root).then(|| element("link").with("name", "world")));
    for (index, body) in members() {
        let motor = scene.motors.iter().find(|motor| motor.body == index);
        if body.parent.is_some() || !own_root {
            let parent = body.parent.map_or("world", |parent| &links[parent]);
            robot = robot.child(
                joint(body, motor, operation.max_speed(index), &joints)
                    .with("name", &joints[index])
                    .child(element("parent").with("link", parent))
                    .child(element("child").with("link", &links[index])),
            );
        }
        robot = robot
            .child(link(body, material, &mut meshes).with("name", &links[index]))
            .children(
                (!body.colliders.is_empty())
                    .then(|| gazebo(material).with("reference", &links[index])),
            )
            .children(motor.map(|motor| transmission(motor.drive, &joints[index])));
    }
    let mut others: Vec<_> =
        scene.bodies.iter().zip(&links).filter(|(body, _)| body.part != part).collect();
    others.dedup_by_key(|(body, _)| body.part);
    let pairs = others.into_iter().map(|(body, name)| {
        let material = scene.material_between(part, body.part);
        element("pair")
            .with("with", name)
            .with("friction", material.friction)
            .with("restitution", material.restitution)
    });
    let starts =
        members().filter(|(_, body)| body.joint.kind.has_axis()).filter_map(|(index, _)| {
            Some(
                element("start")
                    .with("joint", &joints[index])
                    .with("position", operation.start.get(index)?.axis().0),
            )
        });
    let robot = robot.child(element("realgap").children(pairs).children(starts));
    Export { text: format!("<?xml version=\"1.0\"?>\n{robot}"), meshes: meshes.files }
}

fn gazebo(material: Material) -> Element {
    element("gazebo").children(["mu1", "mu2"].map(|tag| element(tag).text(material.friction)))
}

fn link(body: &Body, material: Material, meshes: &mut Meshes) -> Element {
    let contact = element("contact")
        .child(element("lateral_friction").with("value", material.friction))
        .child(element("restitution").with("value", material.restitution));
    let tensor = INERTIA_ENTRIES.into_iter().fold(element("inertia"), |tensor, (name, at)| {
        tensor.numbers(name, [&body.inertia.tensor[at]])
    });
    let inertial = element("inertial")
        .child(origin(&body.inertia.centre.into()))
        .child(element("mass").with("value", body.inertia.mass))
        .child(tensor);
    element("link")
        .children((!body.colliders.is_empty()).then_some(contact))
        .child(inertial)
        .children(body.colliders.iter().map(|collider| collision(collider, meshes)))
}

fn collision(collider: &Collider, meshes: &mut Meshes) -> Element {
    let mut body_from_shape = collider.body_from_shape;
    let axial = |tag, half_length: f64, radius: f64| {
        element(tag).with("radius", radius).with("length", 2.0 * half_length)
    };
    let shape = match collider.shape {
        Shape::Plane => {
            body_from_shape *= Pose::translation(0.0, 0.0, -SLAB[2] / 2.0);
            element("box").numbers("size", &SLAB)
        }
        Shape::Box { half_extents, rounding } => {
            let sharp = element("box").numbers("size", &(half_extents * 2.0));
            if rounding > 0.0 { sharp.with("rounding", rounding) } else { sharp }
        }
        Shape::Sphere { radius } => element("sphere").with("radius", radius),
        Shape::Capsule { half_length, radius } => axial("capsule", half_length, radius),
        Shape::Cylinder { half_length, radius } => axial("cylinder", half_length, radius),
        Shape::Ellipsoid { .. } => {
            element("mesh").with("filename", meshes.add(&collider.shape.faceted(24)))
        }
        Shape::Cone { .. } => {
            element("mesh").with("filename", meshes.add(&collider.shape.faceted(CONE_SIDES)))
        }
        Shape::Hull(ref hull) => element("mesh").with("filename", meshes.add(hull)),
    };
    element("collision").child(origin(&body_from_shape)).child(element("geometry").child(shape))
}

fn joint(body: &Body, motor: Option<&Motor>, max_speed: Option<f64>, names: &[String]) -> Element {
    let joint = &body.joint;
    let of_type = |word| element("joint").with("type", word).child(origin(&body.parent_from_body));
    let (word, axis, limits) = match (joint.kind, joint.limits) {
        (JointKind::Fixed, _) => return of_type("fixed"),
        (JointKind::Ball, _) => return of_type("spherical"),
        (JointKind::Free, _) => return of_type("floating"),
        (JointKind::Revolute(axis), None) => ("continuous", axis, None),
        (JointKind::Revolute(axis), limits) => ("revolute", axis, limits),
        (JointKind::Prismatic(axis), limits) => {
            ("prismatic", axis, limits.or(Some([-UNLIMITED, UNLIMITED])))
        }
    };
    let mut limit = element("limit")
        .with("effort", motor.map_or(0.0, |motor| motor.max_effort))
        .with("velocity", max_speed.unwrap_or(UNLIMITED));
    if let Some([lower, upper]) = limits {
        limit = limit.with("lower", lower).with("upper", upper);
    }
    let mimic = joint.mimic.map(|mimic| {
        element("mimic")
            .with("joint", &names[mimic.leader])
            .with("multiplier", mimic.multiplier)
            .with("offset", mimic.offset)
    });
    of_type(word)
        .child(element("axis").numbers("xyz", &axis))
        .child(limit)
        .child(
            element("dynamics")
                .with("damping", joint.damping)
                .with("friction", joint.friction)
                .with("armature", joint.armature),
        )
        .children(mimic)
}

/// The motor as `ros_control` and Drake read it.
fn transmission(drive: Drive, joint: &str) -> Element {
    let interface = element("hardwareInterface").text(match drive {
        Drive::Velocity => "hardware_interface/VelocityJointInterface",
        Drive::Effort => "hardware_interface/EffortJointInterface",
    });
    element("transmission")
        .with("name", format!("{joint}_transmission"))
        .child(element("type").text("transmission_interface/SimpleTransmission"))
        .child(element("joint").with("name", joint).child(interface))
        .child(element("actuator").with("name", format!("{joint}_motor")))
}

/// R = Rz(yaw)·Ry(pitch)·Rx(roll). Roll is taken from what the other two leave, so that the angles
/// stay exact at a pitch of ±90°, where yaw is arbitrary.
pub fn roll_pitch_yaw(pose: &Pose) -> [f64; 3] {
    let x = pose.rotation * Vector::x();
    let (yaw, pitch) = (x.y.atan2(x.x), (-x.z).atan2(x.xy().norm()));
    let y = Rotation::from_euler_angles(0.0, pitch, yaw).inverse() * pose.rotation * Vector::y();
    [y.z.atan2(y.y), pitch, yaw]
}

fn origin(pose: &Pose) -> Element {
    element("origin").numbers("xyz", &pose.translation.vector).numbers("rpy", &roll_pitch_yaw(pose))
}
