//! The collision shapes of some scenes, a lane each.

use realgap_model::{Error, Result, Scene, Shape, ShapeId, Vector};

use super::convex::Form;
use crate::math::{Frame, Vec3};
use crate::mechanism::Mechanism;
use crate::real::Real;

/// A shape without its rounding.
#[derive(Clone, Copy)]
pub enum Core<T> {
    Plane,
    Box(Vec3<T>),
    /// Along z, with this half length.
    Segment(T),
    Point,
    /// Known only lane by lane.
    Other,
}

pub struct Collider<T> {
    pub id: ShapeId,
    pub link: usize,
    pub link_from_shape: Frame<T>,
    pub core: Core<T>,
    /// The shape is all points this near to its core.
    pub rounding: T,
    /// Centre, in the link's frame, and radius of a sphere that holds it.
    pub centre: Vec3<T>,
    pub radius: T,
    /// The shape in each world, or one for all.
    pub forms: Vec<Form>,
}

/// All colliders, in the order of [`Core`]'s variants, so that a pair needs one case and not two.
pub fn colliders<T: Real>(mechanism: &Mechanism<T>, scenes: &[&Scene]) -> Result<Vec<Collider<T>>> {
    let zero = mechanism.zero;
    let mut all = Vec::new();
    for (body, described) in scenes[0].bodies.iter().enumerate() {
        let link = mechanism.link_of_body[body];
        for (index, collider) in described.colliders.iter().enumerate() {
            if link != 0 && collider.shape == Shape::Plane {
                return Err(Error::Unsupported(format!("a moving plane on `{}`", described.name)));
            }
            let lanes: Vec<_> = (scenes.iter().zip(&mechanism.link_from_body))
                .map(|(scene, link_from_body)| {
                    let collider = &scene.bodies[body].colliders[index];
                    (&collider.shape, link_from_body[body] * collider.body_from_shape)
                })
                .collect();
            let extents = Vec3::gather(zero, &lanes, |(shape, _)| core_and_rounding(shape).0);
            let bounds: Vec<_> =
                lanes.iter().map(|(s, pose)| (s.bounding_sphere(), pose)).collect();
            let is_same = lanes.iter().all(|own| own.0 == lanes[0].0);
            all.push(Collider {
                id: (body, index),
                link,
                link_from_shape: Frame::gather(zero, &lanes, |(_, pose)| *pose),
                core: match collider.shape {
                    Shape::Plane => Core::Plane,
                    Shape::Box { .. } => Core::Box(extents),
                    Shape::Capsule { .. } => Core::Segment(extents.z),
                    Shape::Sphere { .. } => Core::Point,
                    Shape::Cone { .. }
                    | Shape::Cylinder { .. }
                    | Shape::Ellipsoid { .. }
                    | Shape::Hull(_) => Core::Other,
                },
                rounding: zero.gather(&lanes, |(shape, _)| core_and_rounding(shape).1),
                centre: Vec3::gather(zero, &bounds, |((centre, _), pose)| {
                    pose.transform_point(&(*centre).into()).coords
                }),
                radius: zero.gather(&bounds, |((_, radius), _)| *radius),
                forms: lanes
                    .iter()
                    .take(if is_same { 1 } else { lanes.len() })
                    .map(|(shape, _)| Form::new(shape))
                    .collect(),
            });
        }
    }
    all.sort_by_key(|collider| match collider.core {
        Core::Plane => 0,
        Core::Box(_) => 1,
        Core::Segment(_) => 2,
        Core::Point => 3,
        Core::Other => 4,
    });
    Ok(all)
}

/// The half extents of a primitive's core, and its rounding.
fn core_and_rounding(shape: &Shape) -> (Vector, f64) {
    match *shape {
        Shape::Box { half_extents, rounding } => (half_extents.add_scalar(-rounding), rounding),
        Shape::Capsule { half_length, radius } => (Vector::z() * half_length, radius),
        Shape::Sphere { radius } => (Vector::zeros(), radius),
        _ => (Vector::zeros(), 0.0),
    }
}
