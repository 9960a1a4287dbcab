//! Contacts between two sharp boxes, in all lanes at once.
//!
//! The normal is the best of the fifteen separating axes. Seen along it, the two facing faces
//! overlap in a polygon, whose corners are the contacts: corners of one face within the other, and
//! crossings of their edges.

use super::found::Found;
use crate::math::{Frame, Vec3};
use crate::real::Real;

/// A later axis must separate by this much more, in m, so that resting faces keep their normal.
const PREFERENCE: f64 = 1e-6;
/// The share of an edge's length within which a point counts as on its end.
const ON_EDGE: f64 = 1e-9;
/// The second face is cut back by this much, in m, so that a stack of equal boxes has four plain
/// corners and not eight that come and go.
const INSET: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct Cuboid<'a, T> {
    pub frame: &'a Frame<T>,
    pub half: Vec3<T>,
}

/// A face, with half of each of its two edges.
struct Face<T> {
    centre: Vec3<T>,
    normal: Vec3<T>,
    spans: [Vec3<T>; 2],
}

impl<T: Real> Cuboid<'_, T> {
    /// How far it reaches from its centre along a unit vector.
    #[inline(always)]
    fn reach(&self, direction: Vec3<T>) -> T {
        self.frame.rotation.undo(direction).times(self.half).taxicab()
    }

    #[inline(always)]
    fn face_towards(&self, direction: Vec3<T>, inset: f64) -> Face<T> {
        let (axes, half) = (self.frame.rotation.columns(), self.half.array());
        let along = self.frame.rotation.undo(direction).array();
        let (mut face, mut best) = (self.face(&axes, &half, 0, along[0], inset), along[0].abs());
        for (axis, along) in along.into_iter().enumerate().skip(1) {
            let (other, better) =
                (self.face(&axes, &half, axis, along, inset), best.below(along.abs()));
            face = Face {
                centre: Vec3::select(better, other.centre, face.centre),
                normal: Vec3::select(better, other.normal, face.normal),
                spans: [
                    Vec3::select(better, other.spans[0], face.spans[0]),
                    Vec3::select(better, other.spans[1], face.spans[1]),
                ],
            };
            best = best.max(along.abs());
        }
        face
    }

    #[inline(always)]
    fn face(
        &self,
        axes: &[Vec3<T>; 3],
        half: &[T; 3],
        axis: usize,
        side: T,
        inset: f64,
    ) -> Face<T> {
        let (normal, u, v) = (axes[axis] * side.sign(), (axis + 1) % 3, (axis + 2) % 3);
        Face {
            centre: self.frame.origin + normal * half[axis],
            normal,
            spans: [axes[u] * (half[u] - inset), axes[v] * (half[v] - inset)],
        }
    }
}

impl<T: Real> Face<T> {
    /// The middle of one of its four edges, and half of that edge. Their sum is a corner.
    #[inline(always)]
    fn edge(&self, index: usize) -> (Vec3<T>, Vec3<T>) {
        let [u, v] = self.spans;
        let (out, along) = if index & 1 == 0 { (u, v) } else { (v, -u) };
        if index & 2 == 0 { (self.centre + out, along) } else { (self.centre - out, -along) }
    }

    /// How far a point must go along `direction` to reach the face's plane, and whether it then
    /// lies within the face.
    #[inline(always)]
    fn meet(&self, point: Vec3<T>, direction: Vec3<T>) -> (T, T::Mask) {
        let distance = (self.centre - point).dot(self.normal) / direction.dot(self.normal);
        let (arm, [u, v]) = (point + direction * distance - self.centre, self.spans);
        let slack = 1.0 + ON_EDGE;
        (
            distance,
            arm.dot(u).abs().below(u.dot(u) * slack) & arm.dot(v).abs().below(v.dot(v) * slack),
        )
    }
}

/// The largest separation along any axis, and that axis, from `a` towards `b`.
#[inline(always)]
fn separate<T: Real>(a: Cuboid<T>, b: Cuboid<T>) -> (T, Vec3<T>) {
    let (of_a, of_b) = (a.frame.rotation.columns(), b.frame.rotation.columns());
    let between = b.frame.origin - a.frame.origin;
    let (mut widest, mut normal) = (between.x.constant(f64::MIN), of_a[0]);
    for index in 0..15 {
        let (mut axis, mut defined) = (of_a[index % 3], widest.constant(1.0).positive());
        if index >= 6 {
            let across = axis.cross(of_b[index / 3 - 2]);
            let length = across.norm();
            (axis, defined) = (across * length.recip(), (length - 1e-3).positive());
        } else if index >= 3 {
            axis = of_b[index - 3];
        }
        let along = between.dot(axis);
        let separation = along.abs() - a.reach(axis) - b.reach(axis);
        let better = defined & (widest + PREFERENCE).below(separation);
        widest = T::select(better, separation, widest);
        normal = Vec3::select(better, axis * along.sign(), normal);
    }
    (widest, normal)
}

#[inline(always)]
pub fn collide<T: Real>(a: Cuboid<T>, b: Cuboid<T>, found: &mut Found<T>) {
    let (separation, normal) = separate(a, b);
    if !found.is_near(separation) {
        return;
    }
    let (face_a, face_b) = (a.face_towards(normal, 0.0), b.face_towards(-normal, INSET));
    for i in 0..4 {
        let ((middle_a, edge_a), (middle_b, edge_b)) = (face_a.edge(i), face_b.edge(i));
        let (gap, within) = face_a.meet(middle_b + edge_b, -normal);
        found.offer(6 * i, within, middle_b + edge_b, normal, gap);
        let (gap, within) = face_b.meet(middle_a + edge_a, normal);
        found.offer(6 * i + 1, within, middle_a + edge_a + normal * gap, normal, gap);
        for j in 0..4 {
            // middle_a + s edge_a + gap n = middle_b + t edge_b
            let (middle_b, edge_b) = face_b.edge(j);
            let (offset, across_a, across_b) =
                (middle_b - middle_a, edge_a.cross(normal), edge_b.cross(normal));
            let per_area = edge_a.dot(across_b).recip();
            let (s, t) = (offset.dot(across_b) * per_area, offset.dot(across_a) * per_area);
            let end = s.constant(1.0 - ON_EDGE);
            let point = middle_b + edge_b * t;
            let gap = (point - middle_a - edge_a * s).dot(normal);
            found.offer(6 * i + 2 + j, s.abs().below(end) & t.abs().below(end), point, normal, gap);
        }
    }
}
