//! Contacts that parry finds, one lane at a time: a rounded box against a box, and all with a
//! cylinder, an ellipsoid or a hull.
//! Its pieces are called directly, with memory that is kept, because its dispatcher allocates.

use parry3d_f64::math::{Pose as ParryPose, Rotation, Vector};
use parry3d_f64::query::ContactManifold;
use parry3d_f64::query::epa::EPA;
use parry3d_f64::query::gjk::{CsoPoint, GJKResult, VoronoiSimplex, closest_points};
use parry3d_f64::shape::{PolygonalFeature, PolygonalFeatureMap, SupportMap};

use super::found::Found;
use super::primitive::Placed;
use super::shapes::ParryCore;
use crate::math::Vec3;
use crate::real::Real;

/// The most points kept for a pair.
const MOST: usize = 8;
/// How far beyond the margin distances are worked out, in m, so that later steps can be skipped.
const LOOKOUT: f64 = 0.02;

/// One lane's shape core, with `world_from_core`.
struct Solid<'a> {
    /// `None` for a plane.
    support: Option<&'a dyn SupportMap>,
    /// `None` if it has no faces or edges.
    faces: Option<&'a dyn PolygonalFeatureMap>,
    is_cylinder: bool,
    pose: ParryPose,
    rounding: f64,
}

impl<'a> Solid<'a> {
    fn new<T: Real>(placed: &Placed<'a, T>, lane: usize) -> Self {
        let shapes = &placed.collider.for_parry;
        let (support, faces, is_cylinder) = match &shapes[lane.min(shapes.len() - 1)] {
            ParryCore::Ellipsoid(own) => (Some(own as _), None, false),
            ParryCore::Shape(core) => {
                let is_point = core.as_segment().is_some_and(|s| s.a == s.b);
                let faces = core.as_polygonal_feature_map().map(|own| own.0).filter(|_| !is_point);
                (core.as_support_map(), faces, core.as_cylinder().is_some())
            }
        };
        let pose = placed.world_from_shape.lane(lane);
        let mut rotation = Rotation::from_array(pose.rotation.coords.into());
        if is_cylinder {
            rotation *= Rotation::from_rotation_x(std::f64::consts::FRAC_PI_2);
        }
        let pose = ParryPose::from_parts(Vector::from_array(pose.translation.into()), rotation);
        Self { support, faces, is_cylinder, pose, rounding: placed.collider.rounding.lanes()[lane] }
    }
}

pub struct ConvexScratch {
    manifold: ContactManifold<(), ()>,
    simplex: VoronoiSimplex,
    expansion: EPA,
    /// Points of the second core in the first's frame, with their distance from the first core.
    points: Vec<(Vector, f64)>,
}

impl Default for ConvexScratch {
    fn default() -> Self {
        let mut manifold = ContactManifold::new();
        manifold.points.reserve(32);
        let (simplex, expansion) = (VoronoiSimplex::new(), EPA::new());
        Self { manifold, simplex, expansion, points: Vec::with_capacity(33) }
    }
}

impl ConvexScratch {
    #[inline(never)]
    pub fn collide<T: Real>(
        &mut self,
        first: &Placed<T>,
        second: &Placed<T>,
        found: &mut Found<T>,
    ) {
        let nowhere = Vec3::repeat(found.margin.zero());
        let (mut points, mut gaps) = ([nowhere; MOST], [found.margin + LOOKOUT; MOST]);
        let mut normals = nowhere;
        for lane in 0..T::LANES {
            let (a, b) = (Solid::new(first, lane), Solid::new(second, lane));
            let a_from_b = a.pose.inv_mul(&b.pose);
            let roundings = a.rounding + b.rounding;
            let range = gaps[0].lanes()[lane] + roundings;
            // A lane that has blown up is left alone.
            if !(a_from_b.translation.length() + range < 1e9 && a_from_b.rotation.is_finite()) {
                continue;
            }
            self.points.clear();
            let normal = match a.support {
                None => self.on_plane(&b, &a_from_b),
                Some(_) => self.between(&a, &b, &a_from_b, range),
            };
            let Some(normal) = normal else { continue };
            if self.points.len() > MOST {
                self.points.sort_unstable_by(|p, q| p.1.total_cmp(&q.1));
            }
            normals.set_lane(lane, (a.pose.rotation * normal).into());
            for (feature, &(point, distance)) in self.points.iter().take(MOST).enumerate() {
                points[feature].set_lane(lane, (a.pose * (point - normal * b.rounding)).into());
                gaps[feature].lanes_mut()[lane] = distance - roundings;
            }
        }
        for feature in 0..MOST {
            if found.is_near(gaps[feature]) {
                found.add(feature, points[feature], normals, gaps[feature]);
            }
        }
    }

    fn keep(&mut self, point: Vector, distance: f64) {
        match self.points.iter_mut().find(|(other, _)| other.distance_squared(point) < 1e-10) {
            Some(twin) => twin.1 = twin.1.min(distance),
            None => self.points.push((point, distance)),
        }
    }

    /// The lowest points of a core above the plane z = 0.
    fn on_plane(&mut self, core: &Solid, plane_from_core: &ParryPose) -> Option<Vector> {
        let mut lowest = PolygonalFeature::default();
        if core.is_cylinder {
            core.faces?.local_support_feature(
                plane_from_core.rotation.inverse() * -Vector::Z,
                &mut lowest,
            );
        }
        for corner in &lowest.vertices[..lowest.num_vertices] {
            let point = plane_from_core * *corner;
            self.keep(point, point.z);
        }
        // Looking down at a slight tilt finds the outline of a base of any number of corners.
        let tilts = [[0.0, 0.0], [0.02, 0.013], [-0.013, 0.02], [-0.02, -0.013], [0.013, -0.02]];
        for [x, y] in &tilts[..if core.is_cylinder || core.faces.is_none() { 1 } else { 5 }] {
            let point = core.support?.support_point(plane_from_core, Vector::new(*x, *y, -1.0));
            self.keep(point, point.z);
        }
        Some(Vector::Z)
    }

    /// The normal between two cores within `range` of each other, in the first's frame.
    fn between(
        &mut self,
        a: &Solid,
        b: &Solid,
        a_from_b: &ParryPose,
        range: f64,
    ) -> Option<Vector> {
        let (faces, a, b) = (a.faces.zip(b.faces), a.support?, b.support?);
        let start = a_from_b.translation.try_normalize().unwrap_or(Vector::X);
        self.simplex.reset(CsoPoint::from_shapes(a_from_b, a, b, start));
        let (on_a, on_b, normal) =
            match closest_points(a_from_b, a, b, range, true, &mut self.simplex) {
                GJKResult::ClosestPoints(on_a, on_b, normal) => (on_a, on_b, normal),
                GJKResult::Intersection => {
                    self.expansion.closest_points(a_from_b, a, b, &self.simplex)?
                }
                _ => return None,
            };
        self.manifold.clear();
        if let Some((a, b)) = faces {
            let (b_from_a, back) = (a_from_b.inverse(), a_from_b.rotation.inverse() * -normal);
            let (mut face_a, mut face_b) = Default::default();
            a.local_support_feature_toward(normal, on_a, &mut face_a);
            b.local_support_feature_toward(back, b_from_a * on_b, &mut face_b);
            PolygonalFeature::contacts(
                a_from_b,
                &b_from_a,
                normal,
                back,
                &face_a,
                &face_b,
                &mut self.manifold,
                false,
            );
        }
        for index in 0..self.manifold.points.len() {
            let contact = self.manifold.points[index];
            self.keep(a_from_b * contact.local_p2, contact.dist);
        }
        self.keep(on_b, (on_b - on_a).dot(normal));
        Some(normal)
    }
}
