//! Has Rapier find the contacts of round shapes anew at each step.
//!
//! It keeps a pair's points, fixed to their bodies, until they have moved by 1 mm or turned by 1°.
//! The point under a round shape then lags as it rolls, and a lying capsule rolls off by itself.

use super::rapier::geometry::{ContactData, ContactManifoldData};
use super::rapier::parry::query::details::NormalConstraints;
use super::rapier::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher,
    NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit,
    ShapeCastOptions, ShapeDistance, ShapeIntersection, Unsupported,
};
use super::rapier::prelude::{ContactManifold, Pose, Real, Shape, Vector};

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
        if !(has_flat_sides(a) && has_flat_sides(b)) {
            // Two normals that do not face each other tell it that the points are stale. It still
            // takes their impulses over.
            manifolds.iter_mut().for_each(|manifold| manifold.local_n2 = Vector::ZERO);
        }
        DefaultQueryDispatcher.contact_manifolds(pose, a, b, reach, manifolds, workspace)
    }
}
