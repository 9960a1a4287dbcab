//! Our shapes as Rapier's. It has no ellipsoid, and takes only four neighbouring corners of a hull's face.

use realgap_model::{self as model, Shape as Ours};

use super::convert::{real, vector};

use super::rapier::parry::bounding_volume::{Aabb, BoundingSphere};
use super::rapier::parry::query::details::{
    local_point_projection_on_support_map, local_ray_intersection_with_support_map_with_params,
};
use super::rapier::parry::query::gjk::VoronoiSimplex;
use super::rapier::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use super::rapier::parry::shape::{
    FeatureId, PackedFeatureId, PolygonalFeature, PolygonalFeatureMap, Shape, ShapeType,
    SupportMap, TypedShape,
};
use super::rapier::prelude::{MassProperties, Real, SharedShape, Vector};

/// Corners within this share of a hull's radius of one plane make one face.
const FLATNESS: Real = 2e-4;

/// Rapier's shape, and its pose in the frame of ours.
pub fn shape(shape: &Ours) -> (SharedShape, model::Pose) {
    // Rapier's cylinder and cone lie along y.
    let is_along_y = matches!(shape, Ours::Cylinder { .. } | Ours::Cone { .. });
    let turn = if is_along_y { std::f64::consts::FRAC_PI_2 } else { 0.0 };
    let shape_from_rapier = model::Pose::rotation(model::Vector::x() * turn);
    let shared = match *shape {
        Ours::Plane => SharedShape::halfspace(Vector::Z),
        Ours::Box { half_extents, rounding } => {
            let core = vector(&half_extents.add_scalar(-rounding));
            if rounding > 0.0 {
                SharedShape::round_cuboid(core.x, core.y, core.z, real(rounding))
            } else {
                SharedShape::cuboid(core.x, core.y, core.z)
            }
        }
        Ours::Ellipsoid { radii } => SharedShape::new(Convex::Ellipsoid(vector(&radii))),
        Ours::Sphere { radius } => SharedShape::ball(real(radius)),
        Ours::Capsule { half_length, radius } => {
            SharedShape::capsule_z(real(half_length), real(radius))
        }
        Ours::Cylinder { half_length, radius } => {
            SharedShape::cylinder(real(half_length), real(radius))
        }
        Ours::Cone { half_length, radius } => SharedShape::cone(real(half_length), real(radius)),
        Ours::Hull(ref hull) => SharedShape::new(Convex::hull(hull)),
    };
    (shared, shape_from_rapier)
}

#[derive(Clone)]
enum Convex {
    /// By its radii.
    Ellipsoid(Vector),
    /// Each face is its outward normal and its distance from the origin.
    Hull { corners: Vec<Vector>, faces: Vec<(Vector, Real)>, flat: Real },
}

impl Convex {
    fn hull(hull: &model::Hull) -> Self {
        let faces = hull.planes().map(|(normal, offset, _)| (vector(&normal), real(offset)));
        let radius = hull.bounding_sphere().1;
        Self::Hull {
            corners: hull.vertices.iter().map(vector).collect(),
            faces: faces.collect(),
            flat: FLATNESS * real(radius),
        }
    }
}

/// The item with the highest score.
fn best<T: Copy>(items: impl Iterator<Item = T>, score: impl Fn(T) -> Real) -> T {
    let scored = items.map(|item| (score(item), item));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("a hull has corners and faces").1
}

impl SupportMap for Convex {
    fn local_support_point(&self, direction: Vector) -> Vector {
        match self {
            Self::Ellipsoid(radii) => *radii * (*radii * direction).normalize_or_zero(),
            Self::Hull { corners, .. } => *best(corners.iter(), |own| own.dot(direction)),
        }
    }
}

impl PolygonalFeatureMap for Convex {
    /// Of a hull, up to four corners that span the face, with the deepest first if it is tilted.
    fn local_support_feature(&self, direction: Vector, feature: &mut PolygonalFeature) {
        let Self::Hull { corners, faces, flat } = self else {
            (feature.vertices[0], feature.num_vertices) = (self.local_support_point(direction), 1);
            return;
        };
        let deepest = self.local_support_point(direction);
        let there = faces
            .iter()
            .enumerate()
            .filter(|(_, own)| own.0.dot(deepest) > own.1 - flat || deepest.is_nan());
        let (number, &(normal, offset)) = best(there, |(_, own)| own.0.dot(direction));
        let face =
            || corners.iter().copied().enumerate().filter(|own| own.1.dot(normal) > offset - flat);
        // A slight bias keeps the same corners while the face lies level.
        let biased = direction + Vector::new(0.53, 0.81, 0.23) * FLATNESS;
        let first = best(face(), |own| own.1.dot(biased));
        let far = best(face(), |own| own.1.distance_squared(first.1) + own.0 as Real * flat * flat);
        let across = normal.cross(far.1 - first.1);
        let [right, left] = [-across, across].map(|side| best(face(), |own| own.1.dot(side)));
        feature.num_vertices = 0;
        for (index, corner) in [first, right, far, left] {
            let count = feature.num_vertices;
            if !feature.vertices[..count].contains(&corner) {
                feature.vertices[count] = corner;
                feature.vids[count] = PackedFeatureId::vertex(index as u32);
                feature.eids[count] = PackedFeatureId::edge(index as u32);
                feature.num_vertices += 1;
            }
        }
        feature.fid = PackedFeatureId::face(number as u32);
    }

    fn is_convex_polyhedron(&self) -> bool {
        matches!(self, Self::Hull { .. })
    }
}

impl RayCast for Convex {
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

impl PointQuery for Convex {
    fn project_local_point(&self, point: Vector, solid: bool) -> PointProjection {
        local_point_projection_on_support_map(self, &mut VoronoiSimplex::new(), point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        (self.project_local_point(point, false), FeatureId::Unknown)
    }
}

impl Shape for Convex {
    fn compute_local_aabb(&self) -> Aabb {
        Aabb::from_points(
            Vector::AXES
                .into_iter()
                .flat_map(|axis| [axis, -axis])
                .map(|own| self.local_support_point(own)),
        )
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.compute_local_aabb().bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, _scale: Vector, _subdivisions: u32) -> Option<Box<dyn Shape>> {
        None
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
        self.compute_local_aabb().half_extents().min_element()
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
