//! Contacts between any two convex shapes, one lane at a time.

mod corners;
mod facets;
mod outline;
mod patch;
mod separation;
mod solid;

use parry3d_f64::math::{Matrix, Vector};

use super::found::{ContactPoint, FAR, Found};
use super::primitive::Placed;
use crate::math::Vec3;
use crate::real::Real;
use patch::{MOST_POINTS, Patch};
use separation::Search;
pub use separation::{Separation, TOUCHING};
pub use solid::{Form, Solid};

/// How far beyond the margin distances are worked out, in m, so that later steps can be skipped.
const LOOKOUT: f64 = 0.02;

pub fn in_lane<T: Real>(vector: &Vec3<T>, lane: usize) -> Vector {
    Vector::from_array(vector.lane(lane).into())
}

/// One lane of a collider, or `None` if that lane has blown up.
pub fn solid<'a, T: Real>(placed: &Placed<'a, T>, lane: usize) -> Option<Solid<'a>> {
    let (collider, frame) = (placed.collider, &placed.world_from_shape);
    let [x, y, z] = frame.rotation.columns().map(|axis| in_lane(&axis, lane));
    let origin = in_lane(&frame.origin, lane);
    (origin.length_squared() + x.length_squared() < FAR * FAR).then(|| Solid {
        form: &collider.forms[lane.min(collider.forms.len() - 1)],
        rotation: Matrix::from_cols(x, y, z),
        origin,
        rounding: collider.rounding.lanes()[lane],
        radius: collider.radius.lanes()[lane],
    })
}

pub fn solids<'a, T: Real>(pair: &[Placed<'a, T>; 2], lane: usize) -> Option<[Solid<'a>; 2]> {
    Some([solid(&pair[0], lane)?, solid(&pair[1], lane)?])
}

/// Finds each lane's patch, and gathers them.
pub struct Convex<T> {
    pub search: Search,
    pub patch: Patch,
    points: [Vec3<T>; MOST_POINTS],
    gaps: [T; MOST_POINTS],
    normal: Vec3<T>,
}

impl<T: Real> Convex<T> {
    /// With room for faces of this many corners.
    pub fn new(zero: T, corners: usize) -> Self {
        Self {
            search: Search::default(),
            patch: Patch::with_capacity(corners),
            points: [Vec3::repeat(zero); MOST_POINTS],
            gaps: [zero.constant(FAR); MOST_POINTS],
            normal: Vec3::repeat(zero),
        }
    }

    /// Finds a pair's contacts, starting from its `earlier` ones. If asked, also sets the lever of
    /// friction under an even pressure. `apart` is the direction that last parted its shapes, if any.
    /// Lanes that are already `found` to be beyond the margin are left alone.
    #[inline(never)]
    pub fn collide(
        &mut self,
        pair: &[Placed<T>; 2],
        earlier: &[ContactPoint<T>],
        mut even_lever: Option<&mut T>,
        apart: &mut Vec3<T>,
        found: &mut Found<T>,
    ) {
        for lane in T::lanes_of(found.nearest.below(found.margin)) {
            let margin = found.margin.lanes()[lane];
            let Some(solids) = solids(pair, lane).filter(|_| margin < FAR) else { continue };
            let last = earlier.iter().find(|own| T::holds(own.active, lane));
            let last = last.map(|own| in_lane(&own.normal, lane));
            // That direction only saves searches. Contacts must not depend on when a pair was visited.
            let known = in_lane(apart, lane);
            if last.is_none() && known != Vector::ZERO {
                let gap = Separation::along(&solids, known).gap;
                if gap > margin {
                    found.nearest.lanes_mut()[lane] = gap;
                    continue;
                }
            }
            let on_face = last.and_then(|last| self.patch.on_face(&solids, last, margin));
            let separation =
                on_face.unwrap_or_else(|| self.search.separate(&solids, last, margin + LOOKOUT));
            apart.set_lane(lane, separation.normal.into());
            found.nearest.lanes_mut()[lane] = separation.gap;
            if separation.gap < margin {
                if on_face.is_none() {
                    self.patch.contact(&solids, &separation, margin);
                }
                self.gather(lane);
                if let Some(lever) = &mut even_lever {
                    lever.lanes_mut()[lane] = self.patch.even_lever();
                }
            }
        }
        self.hand_over(0, found);
    }

    /// Takes the patch as this lane's.
    pub fn gather(&mut self, lane: usize) {
        self.normal.set_lane(lane, self.patch.normal.into());
        for (feature, &(point, gap)) in self.patch.points.iter().enumerate() {
            self.points[feature].set_lane(lane, point.into());
            self.gaps[feature].lanes_mut()[lane] = gap;
        }
    }

    /// Adds what was gathered as the features from `first` on.
    pub fn hand_over(&mut self, first: usize, found: &mut Found<T>) {
        for (feature, gap) in self.gaps.iter_mut().enumerate() {
            if found.is_near(*gap) {
                found.add(first + feature, self.points[feature], self.normal, *gap);
            }
            *gap = gap.constant(FAR);
        }
    }
}
