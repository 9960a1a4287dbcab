//! PyBullet's settings, and a scene as the trees of links that its worker creates.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use realgap_model::{
    Binder, Cause, Error, Feature, Inertia, JointKind, Loop, Material, Parameter, Pose, Prior,
    Result, Scene, ShapeId, ShapePair,
};
use serde_json::{Value as Json, json};

use super::python::Package;
use super::scene_json;
use crate::World;
use crate::armature::lumped_inertias;
use realgap_model::pose_numbers;

/// Bullet clips the friction of a contact to this.
const MAX_FRICTION: f64 = 10.0;

pub static PACKAGE: Package = Package {
    name: "pybullet",
    summary: "PyBullet: joint coordinates, rigid contacts by Gauss-Seidel, armature lumped into links",
    worker: include_str!("../../workers/pybullet_worker.py"),
    parameters: || Binder::declared_by(declare),
    model,
    has_servos: false,
    features: &[Feature::SelfCollision, Feature::Loop, Feature::Spring],
};

fn declare(binder: &mut Binder) {
    let name = |setting: &str| format!("pybullet.{setting}");
    let real =
        |setting, default, bounds, unit| Parameter::real(name(setting), default, bounds, unit);
    let soft =
        |parameter: Parameter, factor| parameter.fits(Cause::Contact, Prior::LogNormal(factor));
    for parameter in [
        Parameter::whole(name("iterations"), 50, [1, 10_000])
            .help("Most Gauss-Seidel sweeps in a step"),
        real("residual_threshold", 1e-12, [0.0, 1e-2], "")
            .help("Squared residual at which the sweeps stop"),
        real("erp", 0.2, [0.0, 1.0], "")
            .help("Share of a joint limit's violation removed in a step"),
        soft(real("contact_erp", 0.08, [1e-4, 1.0], ""), 2.0)
            .help("Share of a rigid contact's overlap removed in a step"),
        Parameter::switch(name("compliant"), false)
            .help("Use contact_stiffness and contact_damping in place of contact_erp"),
        soft(real("contact_stiffness", 1e5, [1.0, 1e10], "N/m"), 5.0)
            .help("Stiffness of a compliant contact point"),
        soft(real("contact_damping", 300.0, [1e-3, 1e7], "N·s/m"), 5.0)
            .help("Damping of a compliant contact point"),
        real("restitution_threshold", 0.2, [0.0, 10.0], "m/s")
            .help("Impact speed below which nothing bounces"),
        Parameter::switch(name("cone_friction"), true).help("Friction in a cone, not a pyramid"),
        real("warm_start", 0.1, [0.0, 1.0], "")
            .help("Share of the last impulses that a solve starts from"),
        real("margin", 1e-5, [0.0, 0.01], "m").help("Collision margin, which swells hulls"),
    ] {
        binder.value(parameter);
    }
}

fn model(world: &World) -> Result<Json> {
    let scene = world.scene;
    let pairs = Vec::from_iter(scene.touching_shapes());
    if pairs.iter().any(|pair| pair.law.is_some_and(|law| law.margin != 0.0)) {
        return Err(Error::Unsupported("a contact margin".into()));
    }
    if pairs.iter().any(|pair| pair.material.friction > MAX_FRICTION) {
        return Err(Error::Unsupported(format!("friction above {MAX_FRICTION}")));
    }
    let is_by_shape = scene.touching_within_parts().next().is_some();
    let links =
        Links { scene, inertias: lumped_inertias(scene)?, skins: Skins::new(scene, is_by_shape) };
    let mut touching = BTreeMap::new();
    for ShapePair { shapes, material, .. } in pairs {
        touching.insert(shapes.map(|own| links.skins.of(own)), material);
    }
    let mount = |own: &Loop, side: usize| {
        let (carrier, carrier_from_body) = scene.carrier(own.bodies[side]);
        json!({ "body": carrier, "pose": pose_numbers(&(carrier_from_body * own.body_from_frames[side])) })
    };
    let closure =
        |own: &Loop| json!({ "sides": [mount(own, 0), mount(own, 1)], "is_weld": own.is_weld });
    if let Some((body, _)) = scene
        .bodies
        .iter()
        .zip(&links.inertias)
        .find(|(body, inertia)| body.joint.kind == JointKind::Free && inertia.mass <= 0.0)
    {
        return Err(Error::Unsupported(format!("the free body `{}` with no mass", body.name)));
    }
    Ok(json!({
        "gravity": scene.gravity.as_slice(),
        "has_contact": scene.has_contact(),
    "world": links.carried_by(None),
        "motors": Json::from_iter(scene.motors.iter().map(scene_json::motor)),
        "is_by_shape": is_by_shape,
        "touching": Vec::from_iter(touching.keys()),
        "loops": Json::from_iter(scene.loops.iter().map(closure)),
        "friction": factorise(links.skins.count, &touching, "friction", |material| material.friction)?,
        "restitution": factorise(links.skins.count, &touching, "restitution", |material| material.restitution)?,
    }))
}

/// Numbers the groups of shapes that touch alike: the parts, or if shapes have rules of their own, each shape.
struct Skins {
    /// For each body, the number of its first shape.
    first: Vec<usize>,
    is_by_shape: bool,
    count: usize,
}

impl Skins {
    fn new(scene: &Scene, is_by_shape: bool) -> Self {
        let (mut first, mut count) = (Vec::new(), 1);
        for body in &scene.bodies {
            first.push(if is_by_shape { count } else { body.part });
            count =
                if is_by_shape { count + body.colliders.len() } else { count.max(body.part + 1) };
        }
        Self { first, is_by_shape, count }
    }

    fn of(&self, (body, collider): ShapeId) -> usize {
        self.first[body] + if self.is_by_shape { collider } else { 0 }
    }
}

struct Links<'a> {
    scene: &'a Scene,
    skins: Skins,
    inertias: Vec<Inertia>,
}

impl Links<'_> {
    /// The colliders and the moving bodies on a moving body or on the world, in its frame.
    fn carried_by(&self, carrier: Option<usize>) -> Json {
        let (mut colliders, mut children) = (Vec::new(), Vec::new());
        for (index, body) in self.scene.bodies.iter().enumerate() {
            let (own_carrier, carrier_from_body) = self.scene.carrier(index);
            if own_carrier == carrier {
                colliders.extend(body.colliders.iter().enumerate().map(|(number, collider)| {
let skin = self.skins.of((index, number));
                    let pose = pose_numbers(&(carrier_from_body * collider.body_from_shape));
                    json!({ "body": index, "skin": skin, "shape": scene_json::shape(&collider.shape), "pose": pose })
                }));
            } else if own_carrier == Some(index) {
                let (above, above_from_parent) = body
                    .parent
                    .map_or((None, Pose::identity()), |parent| self.scene.carrier(parent));
                if above == carrier {
                    children.push(self.link(index, above_from_parent * body.parent_from_body));
                }
            }
        }
        json!({ "colliders": colliders, "children": children })
    }

    fn link(&self, body: usize, carrier_from_body: Pose) -> Json {
        let inertia = &self.inertias[body];
        let (moments, body_from_principal) = inertia.principal();
        let mut link = self.carried_by(Some(body));
        link["body"] = body.into();
        link["pose"] = json!(pose_numbers(&carrier_from_body));
        link["joint"] = scene_json::joint(&self.scene.bodies[body].joint);
        let joint = &self.scene.bodies[body].joint;
        link["spring"] = json!([joint.stiffness, joint.spring_rest]);
        link["mass"] = inertia.mass.into();
        link["moments"] = moments.as_slice().into();
        link["principal"] =
            json!(pose_numbers(&Pose::from_parts(inertia.centre.into(), body_from_principal)));
        link
    }
}

/// A factor for each part or shape such that their products are the pairs' coefficients, which is how Bullet
/// mixes them. In logarithms this is a linear system; a part with no coefficient above 0 gets 0.
fn factorise(
    parts: usize,
    pairs: &BTreeMap<[usize; 2], Material>,
    what: &str,
    of: fn(Material) -> f64,
) -> Result<Vec<f64>> {
    let (mut normal, mut right) =
        (DMatrix::<f64>::zeros(parts, parts), DVector::<f64>::zeros(parts));
    for (&[a, b], &material) in pairs.iter().filter(|own| of(*own.1) > 0.0) {
        for part in [a, b] {
            normal[(part, a)] += 1.0;
            normal[(part, b)] += 1.0;
            right[part] += of(material).ln();
        }
    }
    let logarithms = normal.clone().svd(true, true).solve(&right, 1e-9).expect("both bases");
    let factors: Vec<f64> = (0..parts)
        .map(|part| if normal[(part, part)] > 0.0 { logarithms[part].exp() } else { 0.0 })
        .collect();
    if pairs
        .iter()
        .all(|(&[a, b], &material)| (factors[a] * factors[b] - of(material)).abs() < 1e-9)
    {
        Ok(factors)
    } else {
        Err(Error::Unsupported(format!("{what} that is not a product of one number for each part")))
    }
}
