//! Contacts between planes, boxes, capsules and spheres, in all lanes at once.
//!
//! Each case tests a few feature points of the second shape against the first.

use super::boxes::{self, Cuboid};
use super::found::Found;
use super::shapes::{Collider, Core};
use crate::math::{Frame, Mat3, Vec3, vec3};
use crate::real::Real;
use crate::smooth::LinkMotion;

/// A collider where its link now is.
pub struct Placed<'a, T> {
    pub collider: &'a Collider<T>,
    pub world_from_shape: Frame<T>,
}

impl<'a, T: Real> Placed<'a, T> {
    #[inline(always)]
    pub fn new(collider: &'a Collider<T>, links: &[LinkMotion<T>]) -> Self {
        let world_from_shape = match collider.link {
            0 => collider.link_from_shape,
            link => links[link].world_from_link.then(&collider.link_from_shape),
        };
        Self { collider, world_from_shape }
    }

    /// Distance from this shape's core to a world point, and the direction away from the core.
    #[inline(always)]
    fn distance_to(&self, point: Vec3<T>) -> (T, Vec3<T>) {
        let Frame { rotation, origin } = &self.world_from_shape;
        let arm = point - *origin;
        match self.collider.core {
            Core::Plane => (arm.dot(rotation.z), rotation.z),
            Core::Box(half) => {
                let (distance, normal) = distance_from_box(half, rotation.undo(arm));
                (distance, rotation.apply(normal))
            }
            Core::Segment(half) => length_and_direction(
                arm - rotation.z * arm.dot(rotation.z).clamp(-half, half),
                rotation,
            ),
            Core::Point | Core::Other => length_and_direction(arm, rotation),
        }
    }

    /// Tests a ball of the other shape against this one, in the lanes that `apply`. Gives its gap.
    #[inline(always)]
    fn touch(&self, feature: usize, ball: Ball<T>, applies: T::Mask, found: &mut Found<T>) -> T {
        let (distance, normal) = self.distance_to(ball.centre);
        let gap = distance - self.collider.rounding - ball.radius;
        found.offer(feature, applies, ball.centre - normal * ball.radius, normal * ball.side, gap);
        gap
    }
}

#[derive(Clone, Copy)]
struct Ball<T> {
    centre: Vec3<T>,
    radius: T,
    /// 1 if it belongs to the second shape of the pair, −1 if to the first.
    side: T,
}

/// The distance between two colliders' bounding spheres, if that is well beyond the margin in all lanes.
#[inline(always)]
pub fn beyond_bounds<T: Real>(
    [first, second]: [&Collider<T>; 2],
    links: &[LinkMotion<T>],
    margin: T,
) -> Option<T> {
    let centre = links[second.link].world_from_link.place(second.centre);
    let to_centre = match first.core {
        Core::Plane => {
            (centre - first.link_from_shape.origin).dot(first.link_from_shape.rotation.z)
        }
        _ => (centre - links[first.link].world_from_link.place(first.centre)).norm() - first.radius,
    };
    let gap = to_centre - second.radius;
    // Well short of touching, the exact distance pays for itself in steps skipped.
    (!T::any(gap.below(margin + second.radius * 0.5))).then_some(gap)
}

/// Finds a pair's contacts, or returns false if it is not a case handled here.
#[inline(always)]
pub fn collide<T: Real>(first: &Placed<T>, second: &Placed<T>, found: &mut Found<T>) -> bool {
    let Frame { rotation, origin } = second.world_from_shape;
    let one = found.margin.constant(1.0);
    let everywhere = one.positive();
    let ball = Ball { centre: origin, radius: second.collider.rounding, side: one };
    match (first.collider.core, second.collider.core) {
        (Core::Plane, Core::Box(half)) => box_on_plane(first, second, half, found),
        (Core::Box(a), Core::Box(b))
            if !T::any((first.collider.rounding + ball.radius).positive()) =>
        {
            let a = Cuboid { frame: &first.world_from_shape, half: a };
            boxes::collide(a, Cuboid { frame: &second.world_from_shape, half: b }, found);
        }
        (_, Core::Point) => _ = first.touch(0, ball, everywhere, found),
        (Core::Box(extents), Core::Segment(half)) => {
            capsule_on_box(first, extents, ball, rotation.z * half, found)
        }
        (core, Core::Segment(half)) => {
            let tip = rotation.z * half;
            first.touch(0, Ball { centre: origin - tip, ..ball }, everywhere, found);
            first.touch(1, Ball { centre: origin + tip, ..ball }, everywhere, found);
            let Core::Segment(half) = core else { return true };
            let frame = &first.world_from_shape;
            let along = nearest_to_axis(
                frame.rotation.undo(origin - frame.origin),
                frame.rotation.undo(tip),
            );
            let between_ends = along.abs().below(one - 1e-6);
            first.touch(2, Ball { centre: origin + tip * along, ..ball }, between_ends, found);
            let tip = frame.rotation.z * half;
            let end =
                Ball { centre: frame.origin - tip, radius: first.collider.rounding, side: -one };
            second.touch(3, end, everywhere, found);
            second.touch(4, Ball { centre: frame.origin + tip, ..end }, everywhere, found);
        }
        _ => return false,
    }
    true
}

/// Only the lower end of each of a box's four diagonals can touch. So lanes share four contacts
/// whichever faces they lie on, and a corner keeps its number while it is down.
#[inline(always)]
fn box_on_plane<T: Real>(plane: &Placed<T>, cube: &Placed<T>, half: Vec3<T>, found: &mut Found<T>) {
    let (Frame { rotation, origin }, rounding) = (&cube.world_from_shape, cube.collider.rounding);
    let (height, normal) = plane.distance_to(*origin);
    let (x, y, z) = (rotation.x * half.x, rotation.y * half.y, rotation.z * half.z);
    for (feature, diagonal) in [z + x + y, z - x + y, z - x - y, z + x - y].into_iter().enumerate()
    {
        let rise = diagonal.dot(normal);
        let gap = height - rounding - rise.abs();
        if found.is_near(gap) {
            found.add(feature, *origin - diagonal * rise.sign() - normal * rounding, normal, gap);
        }
    }
}

/// A capsule rests on the two ends of the stretch of it that is over the box, or else on its nearest point.
#[inline(always)]
fn capsule_on_box<T: Real>(
    cube: &Placed<T>,
    half: Vec3<T>,
    ball: Ball<T>,
    tip: Vec3<T>,
    found: &mut Found<T>,
) {
    let frame = &cube.world_from_shape;
    let (middle, own_tip) =
        (frame.rotation.undo(ball.centre - frame.origin), frame.rotation.undo(tip));
    let nearest = nearest_to_box(half, middle, own_tip);
    let (mut low, mut high) = (-ball.side, ball.side);
    for axis in 0..3 {
        let (extent, start, step) =
            (half.array()[axis], middle.array()[axis], own_tip.array()[axis]);
        // It leaves the box's breadth only along an axis that it clearly runs along.
        let runs = (own_tip.taxicab() * 0.05).below(step.abs());
        let (centre, reach) = (-start / step, extent / step.abs());
        low = T::select(runs, (centre - reach).clamp(low, nearest), low);
        high = T::select(runs, (centre + reach).clamp(nearest, high), high);
    }
    let at_low = cube.touch(
        0,
        Ball { centre: ball.centre + tip * low, ..ball },
        ball.side.positive(),
        found,
    );
    let at_high = cube.touch(
        1,
        Ball { centre: ball.centre + tip * high, ..ball },
        (high - low - 1e-6).positive(),
        found,
    );
    let centre = ball.centre + tip * nearest;
    let gap = cube.distance_to(centre).0 - cube.collider.rounding - ball.radius;
    cube.touch(2, Ball { centre, ..ball }, (gap + 1e-7).below(at_low.min(at_high)), found);
}

/// Where the vector has no direction, any across the shape's axis will do.
#[inline(always)]
fn length_and_direction<T: Real>(vector: Vec3<T>, axes: &Mat3<T>) -> (T, Vec3<T>) {
    let length = vector.norm();
    let defined = length.constant(1e-12).below(length);
    (length, Vec3::select(defined, vector * length.recip(), axes.x))
}

/// Signed distance from a box to a point in its frame, and the way out.
#[inline(always)]
fn distance_from_box<T: Real>(half: Vec3<T>, point: Vec3<T>) -> (T, Vec3<T>) {
    let beyond = point - point.within(half);
    let distance = beyond.norm();
    let outside = distance.constant(1e-12).below(distance);
    // From inside, the way out is through the nearest face.
    let over = vec3(point.x.abs(), point.y.abs(), point.z.abs()) - half;
    let deepest = over.x.max(over.y).max(over.z);
    let by_x = !over.x.below(deepest);
    let by_y = !by_x & !over.y.below(deepest);
    let face = vec3(
        point.x.sign().only(by_x),
        point.y.sign().only(by_y),
        point.z.sign().only(!(by_x | by_y)),
    );
    (T::select(outside, distance, deepest), Vec3::select(outside, beyond * distance.recip(), face))
}

/// The t in [−1, 1] at which `middle + t × tip` is nearest to a box.
///
/// The slope of the squared distance rises with t and is linear between the points where the line
/// crosses a face's plane, so the two crossings that bracket its zero give that zero exactly.
#[inline(always)]
fn nearest_to_box<T: Real>(half: Vec3<T>, middle: Vec3<T>, tip: Vec3<T>) -> T {
    #[inline(always)]
    fn slope<T: Real>(half: Vec3<T>, point: Vec3<T>, tip: Vec3<T>) -> T {
        (point - point.within(half)).dot(tip)
    }
    let one = half.x.constant(1.0);
    let (mut low, mut high) = (-one, one);
    let (mut low_slope, mut high_slope) =
        (slope(half, middle - tip, tip), slope(half, middle + tip, tip));
    for axis in 0..3 {
        let (extent, start, step) = (half.array()[axis], middle.array()[axis], tip.array()[axis]);
        let per_step = step.sign() / step.abs().at_least(1e-100);
        for face in [-extent, extent] {
            let t = ((face - start) * per_step).clamp(low, high);
            let here = slope(half, middle + tip * t, tip);
            let rising = here.positive();
            (low, low_slope) = (T::select(rising, low, t), T::select(rising, low_slope, here));
            (high, high_slope) = (T::select(rising, t, high), T::select(rising, here, high_slope));
        }
    }
    let fraction = -low_slope / (high_slope - low_slope).at_least(1e-100);
    low + (high - low) * fraction.clamp(one.zero(), one)
}

/// The t at which `middle + t × tip` is nearest to the z axis.
#[inline(always)]
fn nearest_to_axis<T: Real>(middle: Vec3<T>, tip: Vec3<T>) -> T {
    let one = tip.x.constant(1.0);
    let across = (tip.x * tip.x + tip.y * tip.y).at_least(1e-100);
    (-(middle.x * tip.x + middle.y * tip.y) / across).clamp(-one, one)
}
