//! How far apart bodies are, without any engine.

use crate::{BodyMotion, Pose, Scene, Shape, Vector};

/// A cylinder's rim as this many points is within 0.13% of its radius.
const RIM_POINTS: usize = 64;

/// One collision shape in the world: the convex hull of some points, grown by a radius.
pub struct PlacedShape {
    /// Its pose.
    pub world_from_shape: Pose,
    /// In the world frame. A plane has none.
    pub points: Vec<Vector>,
    /// In m.
    pub radius: f64,
}

impl PlacedShape {
    pub(crate) fn new(shape: &Shape, world_from_shape: Pose) -> Self {
        let (mut points, radius) = shape.skeleton(RIM_POINTS);
        points.iter_mut().for_each(|p| *p = world_from_shape.transform_point(&(*p).into()).coords);
        Self { world_from_shape, points, radius }
    }

    /// How far it reaches along a unit direction. A plane reaches without end but along its normal.
    fn support(&self, direction: &Vector) -> f64 {
        let reach = self.points.iter().map(|point| point.dot(direction) + self.radius);
        let is_normal = (self.world_from_shape * Vector::z()).dot(direction) > 1.0 - 1e-12;
        let of_plane = self.world_from_shape.translation.vector.dot(direction);
        reach.reduce(f64::max).unwrap_or(if is_normal { of_plane } else { f64::INFINITY })
    }

    /// The widest gap along either shape's axes or the line between them, in m.
    pub(crate) fn separation(&self, other: &Self) -> f64 {
        let poses = [self, other].map(|shape| shape.world_from_shape);
        let between =
            (poses[1].translation.vector - poses[0].translation.vector).try_normalize(0.0);
        let axes = poses.iter().flat_map(|pose| [0, 1, 2].map(|k| pose * Vector::ith(k, 1.0)));
        let directions = axes.chain(between).flat_map(|axis| [axis, -axis]);
        let gaps =
            directions.map(|direction| -other.support(&-direction) - self.support(&direction));
        gaps.fold(f64::NEG_INFINITY, f64::max)
    }
}

impl Scene {
    /// The shapes of a body and of all that is welded to it.
    pub fn placed_shapes(&self, body: usize, motions: &[BodyMotion]) -> Vec<PlacedShape> {
        let welded =
            (0..self.bodies.len()).filter(|&own| own == body || self.carrier(own).0 == Some(body));
        welded.flat_map(|own| self.own_shapes(own, motions)).collect()
    }

    fn own_shapes(&self, body: usize, motions: &[BodyMotion]) -> impl Iterator<Item = PlacedShape> {
        let world_from_body = motions[body].world_from_body;
        let colliders = self.bodies[body].colliders.iter();
        colliders
            .map(move |own| PlacedShape::new(&own.shape, world_from_body * own.body_from_shape))
    }

    /// The nearest body that `body` can touch, and the gap to it in m, negative if they overlap.
    /// The gap is exact against a plane or a face, and otherwise may be too small.
    pub fn clearance(&self, body: usize, motions: &[BodyMotion]) -> Option<(usize, f64)> {
        let own = &self.placed_shapes(body, motions);
        let meets = |other: usize| {
            let shapes =
                |body: usize| (0..self.bodies[body].colliders.len()).map(move |k| (body, k));
            let mut pairs = shapes(body).flat_map(|a| shapes(other).map(move |b| (a, b)));
            self.carrier(body).0 != self.carrier(other).0
                && pairs.any(|(a, b)| self.shape_pair(a, b).is_some())
        };
        let others =
            (0..self.bodies.len()).filter(|&other| self.can_collide(body, other) || meets(other));
        let gaps = others.flat_map(|other| {
            self.own_shapes(other, motions).filter_map(move |theirs| {
                Some((other, own.iter().map(|shape| shape.separation(&theirs)).reduce(f64::min)?))
            })
        });
        gaps.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
