//! Has Rapier find the contacts of round shapes anew at each step.
//!
//! It keeps a pair's points, fixed to their bodies, until they have moved by 1 mm or turned by 1°.
//! The point under a round shape then lags as it rolls, and with stiff contact a lying capsule
//! rolls off by itself.

use super::rapier::geometry::{ContactData, ContactManifoldData};
use super::rapier::parry::query::details::NormalConstraints;
use super::rapier::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher,
    NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit,
    ShapeCastOptions, ShapeDistance, ShapeIntersection, Unsupported,
};
use super::rapier::prelude::{ContactManifold, HalfSpace, Pose, Real, Shape, Vector};

pub struct FreshManifolds;

/// Passes some queries on to Rapier's own dispatcher.
macro_rules! as_usual {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty;)*) => {$(
        fn $name(&self, $($argument: $kind),*) -> Result<$answer, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for FreshManifolds {
    as_usual! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: Real) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: Real) -> ClosestPoints;
        cast_shapes(
            pose: &Pose, velocity: Vector, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions
        ) -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            of_a: &NonlinearRigidMotion, a: &dyn Shape, of_b: &NonlinearRigidMotion, b: &dyn Shape,
            from: Real, until: Real, stops: bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for FreshManifolds {
    as_usual! {
        contact_manifold_convex_convex(
            pose: &Pose, a: &dyn Shape, b: &dyn Shape, of_a: Option<&dyn NormalConstraints>,
            of_b: Option<&dyn NormalConstraints>, reach: Real, manifold: &mut ContactManifold
        ) -> ();
    }

    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        reach: Real,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let has_flat_sides = |shape: &dyn Shape| {
            let faces = shape.as_polygonal_feature_map();
            faces.is_some_and(|(faces, rounding)| {
                rounding == 0.0 && (faces.is_convex_polyhedron() || shape.as_cuboid().is_some())
            })
        };
        if has_flat_sides(a) && has_flat_sides(b) {
            return DefaultQueryDispatcher
                .contact_manifolds(pose, a, b, reach, manifolds, workspace);
        }
        // Two normals that do not face each other tell it that the points are stale. It still
        // takes their impulses over.
        manifolds.iter_mut().for_each(|manifold| manifold.local_n2 = Vector::ZERO);
        let faces = [face_under(a, b, pose), face_under(b, a, &pose.inverse())];
        let [to_a, to_b] = faces.map(|face| face.map_or(Vector::ZERO, |face| face.1));
        let [a, b] = [(a, &faces[0]), (b, &faces[1])]
            .map(|(whole, face)| face.as_ref().map_or(whole, |face| &face.0 as &dyn Shape));
        let pose = Pose::from_translation(-to_a) * *pose * Pose::from_translation(to_b);
        DefaultQueryDispatcher.contact_manifolds(&pose, a, b, reach, manifolds, workspace)?;
        for point in manifolds.iter_mut().flat_map(|manifold| &mut manifold.points) {
            point.local_p1 += to_a;
            point.local_p2 += to_b;
        }
        Ok(())
    }
}

/// If `block` is a box and all of `other` is over one of its faces, that face's plane and middle.
///
/// Against a plane the normal is exact. Against a box it is found by iteration, and in f32 it is up
/// to 1° off.
fn face_under(block: &dyn Shape, other: &dyn Shape, pose: &Pose) -> Option<(HalfSpace, Vector)> {
    let (half, bounds) = (block.as_cuboid()?.half_extents, other.compute_aabb(pose));
    let middle = bounds.center();
    let axis = (middle.abs() - half).max_position();
    let normal = Vector::AXES[axis] * middle[axis].signum();
    let overhang = (middle.abs() + bounds.half_extents() - half) * (1.0 - normal.abs());
    (middle[axis].abs() > half[axis] && overhang.max_element() <= 0.0)
        .then(|| (HalfSpace::new(normal), normal * half))
}
