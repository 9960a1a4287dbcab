//! The mass and collision shapes of one link.

use nalgebra::Matrix3;
use urdf_rs::Geometry;

use super::document::pose_of;
use crate::mesh::Meshes;
use crate::{Problem, Severity};
use realgap_model::{Body, Collider, Inertia, Result, Shape, Vector};

/// The link as a body that is not yet attached to anything.
pub fn body(link: &urdf_rs::Link, meshes: &mut Meshes, problems: &mut Vec<Problem>) -> Body {
    let urdf_rs::Inertia { ixx, ixy, ixz, iyy, iyz, izz } = link.inertial.inertia;
    let tensor = Matrix3::new(ixx, ixy, ixz, ixy, iyy, iyz, ixz, iyz, izz);
    let inertia = Inertia { mass: link.inertial.mass.value, centre: Vector::zeros(), tensor }
        .transformed(&pose_of(&link.inertial.origin));
    let mut colliders = Vec::new();
    for collision in &link.collision {
        let mut report = |severity, cause: String| {
            problems.push(Problem { message: format!("link `{}`: {cause}", link.name), severity });
        };
        let body_from_shape = pose_of(&collision.origin);
        match shapes(&collision.geometry, meshes) {
            Ok(shapes) if shapes.is_empty() => {
                report(Severity::Warning, "a collision shape has no volume and is left out".into())
            }
            Ok(shapes) => colliders
                .extend(shapes.into_iter().map(|shape| Collider::new(shape, body_from_shape))),
            Err(cause) => report(Severity::StopsContact, format!("collision mesh {cause}")),
        }
    }
    Body { name: link.name.clone(), inertia, colliders, ..Body::default() }
}

/// The convex shapes of a `<geometry>`; none for a primitive without volume.
fn shapes(geometry: &Geometry, meshes: &mut Meshes) -> Result<Vec<Shape>> {
    let (shape, thinnest) = match *geometry {
        Geometry::Box { size } => {
            let half_extents = Vector::from(size.0) / 2.0;
            (Shape::Box { half_extents, rounding: 0.0 }, half_extents.min())
        }
        Geometry::Sphere { radius } => (Shape::Sphere { radius }, radius),
        Geometry::Capsule { radius, length } => {
            (Shape::Capsule { half_length: length / 2.0, radius }, radius)
        }
        Geometry::Cylinder { radius, length } => {
            (Shape::Cylinder { half_length: length / 2.0, radius }, radius.min(length))
        }
        Geometry::Mesh { ref filename, scale } => {
            let hulls = meshes.hulls(filename, scale.map_or([1.0; 3], |scale| scale.0).into())?;
            return Ok(hulls.into_iter().map(Shape::Hull).collect());
        }
    };
    Ok(if thinnest > 0.0 { vec![shape] } else { Vec::new() })
}
