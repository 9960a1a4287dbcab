//! An ellipsoid as a shape of Rapier's, which has none of its own.

use super::rapier::parry::bounding_volume::{Aabb, BoundingSphere};
use super::rapier::parry::query::details::{
    local_point_projection_on_support_map, local_ray_intersection_with_support_map_with_params,
};
use super::rapier::parry::query::gjk::VoronoiSimplex;
use super::rapier::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use super::rapier::parry::shape::{
    FeatureId, PolygonalFeature, PolygonalFeatureMap, Shape, ShapeType, SupportMap, TypedShape,
};
use super::rapier::prelude::{MassProperties, Real, Vector};

/// By its radii.
#[derive(Clone, Copy)]
pub struct Ellipsoid(pub Vector);

impl SupportMap for Ellipsoid {
    fn local_support_point(&self, direction: Vector) -> Vector {
        self.0 * (self.0 * direction).normalize_or_zero()
    }
}

impl PolygonalFeatureMap for Ellipsoid {
    /// It has no faces, so that is one point.
    fn local_support_feature(&self, direction: Vector, feature: &mut PolygonalFeature) {
        (feature.vertices[0], feature.num_vertices) = (self.local_support_point(direction), 1);
    }
}

impl RayCast for Ellipsoid {
    fn cast_local_ray_and_get_normal(
        &self,
        ray: &Ray,
        reach: Real,
        solid: bool,
    ) -> Option<RayIntersection> {
        local_ray_intersection_with_support_map_with_params(
            self,
            &mut VoronoiSimplex::new(),
            ray,
            reach,
            solid,
        )
    }
}

impl PointQuery for Ellipsoid {
    fn project_local_point(&self, point: Vector, solid: bool) -> PointProjection {
        local_point_projection_on_support_map(self, &mut VoronoiSimplex::new(), point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        (self.project_local_point(point, false), FeatureId::Unknown)
    }
}

impl Shape for Ellipsoid {
    fn compute_local_aabb(&self) -> Aabb {
        Aabb::new(-self.0, self.0)
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        BoundingSphere::new(Vector::ZERO, self.0.max_element())
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(*self)
    }

    fn scale_dyn(&self, scale: Vector, _subdivisions: u32) -> Option<Box<dyn Shape>> {
        Some(Box::new(Self(self.0 * scale)))
    }

    /// None, since every link is given its mass.
    fn mass_properties(&self, _density: Real) -> MassProperties {
        MassProperties::default()
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    fn ccd_thickness(&self) -> Real {
        self.0.min_element()
    }

    fn ccd_angular_thickness(&self) -> Real {
        1.0
    }

    fn is_convex(&self) -> bool {
        true
    }

    fn as_support_map(&self) -> Option<&dyn SupportMap> {
        Some(self)
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, Real)> {
        Some((self, 0.0))
    }
}
