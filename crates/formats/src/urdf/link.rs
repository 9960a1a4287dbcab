//! The mass and collision shapes of one link.

use super::document::{Geometry, Link};
use crate::mesh::Meshes;
use crate::{Problem, Severity};
use realgap_model::{Body, Collider, Result, Shape};

/// The link as a body that is not yet attached to anything.
pub fn body(link: &Link, meshes: &mut Meshes, problems: &mut Vec<Problem>) -> Body {
    let mut colliders = Vec::new();
    for &(body_from_shape, ref geometry) in &link.collisions {
        let mut report = |severity, cause: String| {
            problems.push(Problem { message: format!("link `{}`: {cause}", link.name), severity });
        };
        match shapes(geometry, meshes) {
            Ok(shapes) if shapes.is_empty() => {
                report(Severity::Warning, "a collision shape has no volume and is left out".into())
            }
            Ok(shapes) => colliders
                .extend(shapes.into_iter().map(|shape| Collider::new(shape, body_from_shape))),
            Err(cause) => report(Severity::StopsContact, format!("collision mesh {cause}")),
        }
    }
    Body { name: link.name.clone(), inertia: link.inertia, colliders, ..Body::default() }
}

/// The convex shapes of a `<geometry>`; none for a primitive without volume.
fn shapes(geometry: &Geometry, meshes: &mut Meshes) -> Result<Vec<Shape>> {
    let shape = match geometry {
        Geometry::Primitive(shape) => shape,
        Geometry::Mesh(name, scale) => {
            return Ok(meshes.hulls(name, *scale)?.into_iter().map(Shape::Hull).collect());
        }
    };
    let thinnest = match *shape {
        Shape::Box { half_extents, .. } => half_extents.min(),
        Shape::Cylinder { half_length, radius } => radius.min(half_length),
        Shape::Sphere { radius } | Shape::Capsule { radius, .. } => radius,
        _ => f64::INFINITY,
    };
    Ok(Vec::from_iter((thinnest > 0.0).then(|| shape.clone())))
}
