//! A scene as trees of moving links, with fixed bodies welded on, as PyBullet and Drake are sent it.

use std::collections::BTreeMap;

use realgap_model::{
    Error, Inertia, JointKind, Loop, Pose, Result, Scene, Shape, ShapeId, ShapePair, pose_numbers,
};
use serde_json::{Value as Json, json};

use super::scene_json;

/// A cone is sent as a hull of this many sides, which is within 0.03% of its radius.
const CONE_SIDES: usize = 128;

/// A *skin* is a group of shapes that touch alike: a part, or if shapes have rules of their own,
/// one shape.
pub struct Links<'a> {
    scene: &'a Scene,
    /// For each body, with all that is welded to it.
    inertias: Vec<Inertia>,
    /// For each body, the skin of its first shape.
    first_skins: Vec<usize>,
    is_by_shape: bool,
    /// How many skins there are.
    pub skins: usize,
    /// A pair of shapes for every two skins that can touch.
    pub touching: BTreeMap<[usize; 2], ShapePair>,
}

impl<'a> Links<'a> {
    /// Refuses a contact margin, and a free body without mass.
    pub fn new(scene: &'a Scene, inertias: Vec<Inertia>) -> Result<Self> {
        let mut bodies = scene.bodies.iter().zip(&inertias);
        if let Some((body, _)) =
            bodies.find(|(body, inertia)| body.joint.kind == JointKind::Free && inertia.mass <= 0.0)
        {
            return Err(Error::Unsupported(format!("the free body `{}` with no mass", body.name)));
        }
        let is_by_shape = scene.touching_within_parts().next().is_some();
        let (mut first_skins, mut skins) = (Vec::new(), 1);
        for body in &scene.bodies {
            first_skins.push(if is_by_shape { skins } else { body.part });
            skins =
                if is_by_shape { skins + body.colliders.len() } else { skins.max(body.part + 1) };
        }
        let touching = BTreeMap::new();
        let mut links = Self { scene, inertias, first_skins, is_by_shape, skins, touching };
        for pair in scene.touching_shapes() {
            if pair.law.is_some_and(|law| law.margin != 0.0) {
                return Err(Error::Unsupported("a contact margin".into()));
            }
            links.touching.insert(pair.shapes.map(|own| links.skin(own)), pair);
        }
        Ok(links)
    }

    /// The scene, as `links.py` reads it.
    pub fn to_json(&self) -> Json {
        let scene = self.scene;
        let mount = |own: &Loop, side: usize| {
            let (carrier, carrier_from_body) = scene.carrier(own.bodies[side]);
            let pose = pose_numbers(&(carrier_from_body * own.body_from_frames[side]));
            json!({ "body": carrier, "pose": pose })
        };
        let closure =
            |own: &Loop| json!({ "sides": [mount(own, 0), mount(own, 1)], "is_weld": own.is_weld });
        json!({
            "gravity": scene.gravity.as_slice(),
            "world": self.carried_by(None),
            "motors": Json::from_iter(scene.motors.iter().map(scene_json::motor)),
            "is_by_shape": self.is_by_shape,
            "touching": Vec::from_iter(self.touching.keys()),
            "loops": Json::from_iter(scene.loops.iter().map(closure)),
        })
    }

    fn skin(&self, (body, collider): ShapeId) -> usize {
        self.first_skins[body] + if self.is_by_shape { collider } else { 0 }
    }

    /// The colliders and the moving bodies on a moving body or on the world, in its frame.
    fn carried_by(&self, carrier: Option<usize>) -> Json {
        let (mut colliders, mut children) = (Vec::new(), Vec::new());
        for (index, body) in self.scene.bodies.iter().enumerate() {
            let (own_carrier, carrier_from_body) = self.scene.carrier(index);
            if own_carrier == carrier {
                let shapes = 0..body.colliders.len();
                colliders.extend(shapes.map(|own| self.collider((index, own), carrier_from_body)));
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

    fn collider(&self, id @ (body, number): ShapeId, carrier_from_body: Pose) -> Json {
        let collider = &self.scene.bodies[body].colliders[number];
        let shape = match &collider.shape {
            cone @ Shape::Cone { .. } => &Shape::Hull(cone.faceted(CONE_SIDES).into()),
            other => other,
        };
        json!({
            "body": body,
            "skin": self.skin(id),
            "shape": scene_json::shape(shape),
            "pose": pose_numbers(&(carrier_from_body * collider.body_from_shape)),
        })
    }

    fn link(&self, body: usize, carrier_from_body: Pose) -> Json {
        let (inertia, joint) = (&self.inertias[body], &self.scene.bodies[body].joint);
        let (moments, body_from_principal) = inertia.principal();
        let mut link = self.carried_by(Some(body));
        link["body"] = body.into();
        link["name"] = self.scene.bodies[body].name.as_str().into();
        link["pose"] = json!(pose_numbers(&carrier_from_body));
        link["joint"] = scene_json::joint(joint);
        link["spring"] = json!([joint.stiffness, joint.spring_rest]);
        link["mass"] = inertia.mass.into();
        link["moments"] = moments.as_slice().into();
        link["principal"] =
            json!(pose_numbers(&Pose::from_parts(inertia.centre.into(), body_from_principal)));
        link
    }
}
