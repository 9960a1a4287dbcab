//! The normal between two solids, and when one that moves meets the other.
//!
//! Resting shapes are neither apart nor overlapping, which is where GJK and EPA are least exact. So
//! the second is first lifted off along the last normal, and GJK gives the next from a distance. That
//! is exact once the normal stops changing, which in a lasting contact is at once.

use parry3d_f64::math::{Pose, Vector};
use parry3d_f64::query::epa::EPA;
use parry3d_f64::query::gjk::{CsoPoint, GJKResult, VoronoiSimplex, closest_points};

use super::solid::{Form, Solid};

/// How far the shapes are held apart, as a share of the smaller one's radius.
const LIFT: f64 = 0.01;
const MOST_LIFTS: usize = 6;
/// A normal has settled when it turns by less than 5 mrad. The next turn would be about [`LIFT`] times that.
pub const SETTLED: f64 = 1.0 - 1.25e-5;
/// Surfaces this close, in m, have met.
pub const TOUCHING: f64 = 1e-6;
const MOST_ADVANCES: usize = 16;

#[derive(Clone, Copy)]
pub struct Separation {
    /// From the first solid into the second.
    pub normal: Vector,
    /// Between their surfaces along it, in m. The solids are at least this far apart.
    pub gap: f64,
    /// The nearest point of each core.
    pub witnesses: [Vector; 2],
}

impl Separation {
    /// Along a given normal. The witnesses are then only the furthest points, and need not face each other.
    pub fn along([a, b]: &[Solid; 2], normal: Vector) -> Self {
        let witnesses = [a.support(normal), b.support(-normal)];
        let gap = (witnesses[1] - witnesses[0]).dot(normal) - a.rounding - b.rounding;
        Self { normal, gap, witnesses }
    }

    /// The exact one with no search, if the first solid is a box and the second's nearest point to
    /// the face that was `last` turned to it lies over that face.
    fn over_face([a, b]: &[Solid; 2], last: Option<Vector>) -> Option<Self> {
        let Form::Box(half) = *a.form else { return None };
        let towards = a.rotation.transpose() * last?;
        let axis = towards.abs().max_position();
        let normal = a.rotation.col(axis) * towards[axis].signum();
        let nearest = b.support(-normal);
        let height = normal.dot(nearest - a.origin) - half[axis];
        // An overlap that is deeper than the way to an edge is left to the search.
        let mut inside = half - (a.rotation.transpose() * (nearest - a.origin)).abs();
        inside[axis] = f64::MAX;
        (inside.min_element() > (-height).max(0.0)).then(|| Self {
            normal,
            gap: height - a.rounding - b.rounding,
            witnesses: [nearest - normal * height, nearest],
        })
    }
}

/// parry's searches. They are called directly, with memory that is kept, because its dispatcher allocates.
#[derive(Default)]
pub struct Search {
    simplex: VoronoiSimplex,
    expansion: EPA,
}

impl Search {
    /// The widest separation, starting from the last step's normal if there was one. It is only a
    /// lower bound if it is above `range`.
    pub fn separate(
        &mut self,
        solids: &[Solid; 2],
        last: Option<Vector>,
        range: f64,
    ) -> Separation {
        let [a, b] = solids;
        if let Form::Plane = a.form {
            return Separation::along(solids, a.rotation.z_axis);
        }
        if let Some(separation) = Separation::over_face(solids, last) {
            return separation;
        }
        let between = || (b.origin - a.origin).normalize_or(Vector::Z);
        let mut best = Separation::along(solids, last.unwrap_or_else(between));
        let roundings = a.rounding + b.rounding;
        for lifts in usize::from(last.is_some())..=MOST_LIFTS {
            if best.gap > range {
                break;
            }
            // With no normal to trust, the first search is made where the shapes are.
            let wanted = LIFT * a.radius.min(b.radius) - roundings - best.gap;
            let lift = if lifts == 0 { 0.0 } else { wanted.max(0.0) };
            let Some((normal, witnesses)) =
                self.nearest(solids, best.normal, lift, range + roundings)
            else {
                continue;
            };
            let (next, turn) = (Separation::along(solids, normal), normal.dot(best.normal));
            if next.gap > best.gap - 1e-12 {
                best = next;
            }
            best.witnesses = witnesses.unwrap_or(best.witnesses);
            let is_apart = lift == 0.0 && best.gap + roundings > LIFT * a.radius.min(b.radius);
            if is_apart || (lifts > 0 && turn > SETTLED) {
                break;
            }
        }
        best
    }

    /// The normal once the second solid is lifted along `normal`, with the nearest points if they are
    /// within `range`.
    fn nearest(
        &mut self,
        [a, b]: &[Solid; 2],
        normal: Vector,
        lift: f64,
        range: f64,
    ) -> Option<(Vector, Option<[Vector; 2]>)> {
        let shift = Pose::from_translation(normal * lift);
        self.simplex.reset(CsoPoint::from_shapes(&shift, a, b, normal));
        let (on_a, on_b, normal) =
            match closest_points(&shift, a, b, range + lift, true, &mut self.simplex) {
                GJKResult::ClosestPoints(on_a, on_b, normal) => (on_a, on_b, normal),
                GJKResult::Intersection => {
                    self.expansion.closest_points(&shift, a, b, &self.simplex)?
                }
                GJKResult::NoIntersection(normal) | GJKResult::Proximity(normal) => {
                    return Some((normal, None));
                }
            };
        Some((normal.try_normalize()?, Some([on_a, on_b - shift.translation])))
    }

    /// The share of a straight `travel` after which the second solid meets the first, with their
    /// separation there; `None` if it passes. Their distance is convex in that share, so Newton's
    /// method from 0 never oversteps.
    pub fn impact(&mut self, [a, b]: [Solid; 2], travel: Vector) -> Option<(f64, Separation)> {
        let (mut share, mut last, mut advances) = (0.0, None, 0);
        loop {
            let moved = [a, Solid { origin: b.origin + travel * share, ..b }];
            let here = self.separate(&moved, last, f64::MAX);
            if here.gap < TOUCHING || advances == MOST_ADVANCES {
                return Some((share, here));
            }
            let closing = -travel.dot(here.normal);
            if closing * (1.0 - share) < here.gap {
                return None;
            }
            (share, last, advances) = (share + here.gap / closing, Some(here.normal), advances + 1);
        }
    }
}
