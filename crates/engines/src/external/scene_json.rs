//! A scene as the JSON that a worker is sent.

use realgap_model::{Body, Collider, Drive, Joint, JointKind, Motor, Scene, Shape};
use serde_json::{Value as Json, json};

use realgap_model::pose_numbers;
use realgap_model::touching_parts;

pub fn scene(scene: &Scene) -> Json {
    let pair = |(a, b)| {
        let material = scene.material_between(a, b);
        json!({ "parts": [a, b], "friction": material.friction, "restitution": material.restitution })
    };
    json!({
        "gravity": scene.gravity.as_slice(),
        "bodies": Json::from_iter(scene.bodies.iter().map(body)),
        "pairs": Json::from_iter(touching_parts(scene).into_iter().map(pair)),
        "motors": Json::from_iter(scene.motors.iter().map(motor)),
    })
}

fn body(body: &Body) -> Json {
    let collider = |Collider { shape: form, body_from_shape, .. }: &Collider| json!({ "shape": shape(form), "body_from_shape": pose_numbers(body_from_shape) });
    json!({
        "name": body.name,
        "parent": body.parent,
        "part": body.part,
        "parent_from_body": pose_numbers(&body.parent_from_body),
        "joint": joint(&body.joint),
        "mass": body.inertia.mass,
        "centre": body.inertia.centre.as_slice(),
        "inertia": body.inertia.tensor.data.0,
        "colliders": Json::from_iter(body.colliders.iter().map(collider)),
    })
}

pub fn joint(joint: &Joint) -> Json {
    let (kind, axis) = match &joint.kind {
        JointKind::Fixed => ("fixed", None),
        JointKind::Ball => ("ball", None),
        JointKind::Free => ("free", None),
        JointKind::Revolute(axis) => ("revolute", Some(axis.as_slice())),
        JointKind::Prismatic(axis) => ("prismatic", Some(axis.as_slice())),
    };
    let mimic = joint.mimic.map(|mimic| json!({ "leader": mimic.leader, "multiplier": mimic.multiplier, "offset": mimic.offset }));
    json!({
        "name": joint.name,
        "kind": kind,
        "axis": axis,
        "limits": joint.limits,
        "armature": joint.armature,
        "damping": joint.damping,
        "friction": joint.friction,
        "mimic": mimic,
    })
}

pub fn shape(shape: &Shape) -> Json {
    match shape {
        Shape::Plane => json!({ "kind": "plane" }),
        Shape::Box { half_extents, rounding } => {
            json!({ "kind": "box", "half_extents": half_extents.as_slice(), "rounding": rounding })
        }
        Shape::Ellipsoid { radii } => json!({ "kind": "ellipsoid", "radii": radii.as_slice() }),
        Shape::Sphere { radius } => json!({ "kind": "sphere", "radius": radius }),
        Shape::Capsule { half_length, radius } => {
            json!({ "kind": "capsule", "half_length": half_length, "radius": radius })
        }
        Shape::Cylinder { half_length, radius } => {
            json!({ "kind": "cylinder", "half_length": half_length, "radius": radius })
        }
        Shape::Cone { half_length, radius } => {
            json!({ "kind": "cone", "half_length": half_length, "radius": radius })
        }
        Shape::Hull(hull) => {
            let vertices = Json::from_iter(hull.vertices.iter().map(|corner| corner.as_slice()));
            json!({ "kind": "hull", "vertices": vertices, "triangles": hull.triangles })
        }
    }
}

pub fn motor(motor: &Motor) -> Json {
    let drive = match motor.drive {
        Drive::Velocity => "velocity",
        Drive::Effort => "effort",
    };
    json!({ "body": motor.body, "drive": drive, "max_effort": motor.max_effort })
}
