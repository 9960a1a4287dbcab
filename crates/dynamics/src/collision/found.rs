//! Contact points, and the list into which a narrow phase puts them.

use crate::math::Vec3;
use crate::real::Real;

/// The gap of a feature that does not apply in a lane, in m.
pub const FAR: f64 = 1e9;

/// A point where two shapes touch, or may within the step, in at least one lane.
#[derive(Clone, Copy)]
pub struct ContactPoint<T: Real> {
    /// The pair, and the feature of it. Contacts are listed in order of this key.
    pub key: (usize, usize),
    pub active: T::Mask,
    pub point: Vec3<T>,
    /// From the first shape into the second.
    pub normal: Vec3<T>,
    pub gap: T,
    /// On the second shape, in the world frame, in N·s.
    pub impulse: Vec3<T>,
    /// The speed, in m/s, at which the surfaces must part in the next step.
    pub rebound: T,
}

impl<T: Real> ContactPoint<T> {
    /// Its squared distance from a point, or [`FAR`] where it is not active.
    #[inline(always)]
    pub fn remoteness(&self, from: Vec3<T>) -> T {
        let between = self.point - from;
        T::select(self.active, between.dot(between), self.gap.constant(FAR))
    }
}

/// Where a narrow phase puts what it finds for one pair.
pub struct Found<'a, T: Real> {
    pub contacts: &'a mut Vec<ContactPoint<T>>,
    pub pair: usize,
    pub margin: T,
    /// A lower bound on the distance between the shapes.
    pub nearest: T,
}

impl<T: Real> Found<'_, T> {
    /// Notes a feature's distance, and tells whether it is a contact in any lane.
    #[inline(always)]
    pub fn is_near(&mut self, gap: T) -> bool {
        self.nearest = self.nearest.min(gap);
        T::any(gap.below(self.margin))
    }

    /// Adds a feature that exists only in the lanes that it `applies` to, if it is near in any.
    #[inline(always)]
    pub fn offer(
        &mut self,
        feature: usize,
        applies: T::Mask,
        point: Vec3<T>,
        normal: Vec3<T>,
        gap: T,
    ) {
        let gap = T::select(applies, gap, gap.constant(FAR));
        if self.is_near(gap) {
            self.add(feature, point, normal, gap);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, feature: usize, point: Vec3<T>, normal: Vec3<T>, gap: T) {
        let (key, active, zero) = ((self.pair, feature), gap.below(self.margin), gap.zero());
        let impulse = Vec3::repeat(zero);
        self.contacts.push(ContactPoint {
            key,
            active,
            point,
            normal,
            gap,
            impulse,
            rebound: zero,
        });
    }
}
