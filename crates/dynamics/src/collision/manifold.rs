//! All the contact points of one pair, and what it carries over from step to step.

use std::ops::Range;

use super::found::{ContactPoint, FAR};
use crate::math::Vec3;
use crate::real::Real;
use crate::spatial::Spatial;
use crate::stage::MAX_DEPENETRATION_SPEED;

/// A point that bears this share of a load counts in full towards its middle. If none bears any, all count alike.
const BEARING: f64 = 0.02;
const UNLOADED: f64 = 1e-30;
/// Points within this of the deepest one, in m, share an even pressure.
const LEVEL: f64 = 1e-5;
/// Shapes that turn about their push faster than this, in rad/s, twist.
const TWISTING: f64 = 1e-3;
/// An excess of less than this, in m, is gone.
const EASED: f64 = 1e-7;
/// After this many steps of twisting, an even pressure is tried.
const RETRIES: [f64; 4] = [1.0, 3.0, 9.0, 27.0];

#[derive(Clone)]
pub struct Manifold<T: Real> {
    pub pair: usize,
    /// Its points in this step's list, and in the last step's.
    pub contacts: Range<usize>,
    pub earlier: Range<usize>,
    /// Whether a point keeps its feature's number for as long as it touches.
    pub keeps_features: bool,
    /// How far its points could close within the lookahead, in m.
    pub margin: T,
    /// The lanes in which the surfaces have touched or are about to. In the others they merely pass.
    pub engaged: T::Mask,
    /// The part of its overlap from which no force comes, in m. Its bodies are eased out of it.
    pub excess: T,
    /// The impulse of spinning and rolling friction on the second shape, in N·m·s.
    pub moment: Vec3<T>,
    /// For how many steps on end its shapes have turned on each other under load.
    pub twists: T,
    /// The lever of friction under an even pressure, as a share of that at the points.
    pub even_lever: T,
}

/// The contacts of one step, in order of pair.
pub struct Touches<T: Real> {
    pub contacts: Vec<ContactPoint<T>>,
    pub manifolds: Vec<Manifold<T>>,
}

impl<T: Real> Touches<T> {
    pub fn with_capacity(manifolds: usize, contacts: usize) -> Self {
        Self { contacts: Vec::with_capacity(contacts), manifolds: Vec::with_capacity(manifolds) }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.contacts.clear();
        self.manifolds.clear();
    }

    /// Forgets all lanes but the `kept` ones.
    pub fn forget(&mut self, kept: T::Mask) {
        for contact in &mut self.contacts {
            contact.impulse = contact.impulse.only(kept);
            contact.rebound = contact.rebound.only(kept);
            contact.active = contact.active & kept;
        }
        for manifold in &mut self.manifolds {
            manifold.excess = manifold.excess.only(kept);
            manifold.moment = manifold.moment.only(kept);
            manifold.twists = manifold.twists.only(kept);
        }
    }

    /// Puts the contacts back in order after some were added or switched off.
    pub fn tidy(&mut self) {
        self.contacts.retain(|contact| T::any(contact.active));
        self.contacts.sort_unstable_by_key(|contact| contact.key);
        let mut next = 0;
        self.manifolds.retain_mut(|manifold| {
            let own = self.contacts[next..].iter().take_while(|own| own.key.0 == manifold.pair);
            manifold.contacts = next..next + own.count();
            next = manifold.contacts.end;
            !manifold.contacts.is_empty()
        });
    }
}

impl<T: Real> Manifold<T> {
    /// How much of its excess is taken away in a step, in m.
    #[inline(always)]
    pub fn easing(&self, dt: f64) -> T {
        self.excess.min(self.excess.constant(MAX_DEPENETRATION_SPEED * dt))
    }

    /// Takes off the excess what was eased out since the `earlier` contacts, beside the `motion` of the
    /// second shape against the first. A rigid solver measures the rest anew. In a soft one, a body
    /// that is wedged keeps its excess, or it would be squeezed out.
    #[inline(always)]
    pub fn lessen_excess(
        &mut self,
        contacts: &[ContactPoint<T>],
        earlier: &[ContactPoint<T>],
        motion: Spatial<T>,
        dt: f64,
        is_rigid: bool,
    ) {
        let (before, mut eased) = (deepest(earlier).0, self.easing(dt));
        if !is_rigid {
            let (gap, point, normal) = deepest(contacts);
            let parted = gap - before - motion.at(point).dot(normal) * dt;
            eased = T::select((eased * 0.5).below(parted), eased, parted.at_least(0.0));
        }
        let left = self.excess - eased;
        self.excess = left.only((left - EASED).positive() & (-before).positive());
    }

    /// Gives each of its `contacts` the impulse and the rebound of the `earlier` ones that it stands for.
    #[inline(always)]
    pub fn recall(&self, contacts: &mut [ContactPoint<T>], earlier: &[ContactPoint<T>]) {
        for old in earlier {
            if self.keeps_features {
                if let Some(new) = contacts.iter_mut().find(|new| new.key == old.key) {
                    (new.impulse, new.rebound) = (old.impulse, old.rebound);
                }
                continue;
            }
            // The corners of a clipped face come and go, so the nearest one takes over.
            let mut unclaimed = old.active & old.impulse.taxicab().positive();
            if !T::any(unclaimed) {
                continue;
            }
            let mut least = old.gap.constant(FAR);
            for new in contacts.iter() {
                least = least.min(new.remoteness(old.point));
            }
            for new in contacts.iter_mut() {
                let claims = unclaimed & new.active & !least.below(new.remoteness(old.point));
                new.impulse += old.impulse.only(claims);
                new.rebound = new.rebound.max(old.rebound.only(claims));
                unclaimed = unclaimed & !claims;
            }
        }
    }

    /// Shares the recalled impulses of its `contacts` out evenly, in the lanes where it has just begun to twist.
    ///
    /// Rigid contact leaves open how a clamped body's load is shared, and Gauss–Seidel can lock it all
    /// onto one corner. The body then swings out of a grip that an even pressure would hold.
    #[inline(always)]
    pub fn even_out(&mut self, contacts: &mut [ContactPoint<T>], spin: Vec3<T>) {
        let mut push = Vec3::repeat(self.twists.zero());
        for own in contacts.iter() {
            push += own.impulse;
        }
        self.twists =
            (self.twists + 1.0).only((push.taxicab() * TWISTING).below(spin.dot(push).abs()));
        let mut is_due = self.twists.below(self.twists.zero());
        for steps in RETRIES {
            is_due = is_due | (self.twists - steps).abs().below(self.twists.constant(0.5));
        }
        if contacts.len() < 2 || !T::any(is_due) {
            return;
        }
        let (level, zero) = (deepest(contacts).0 + LEVEL, self.twists.zero());
        let (mut sum, mut count) = (Vec3::repeat(zero), zero);
        for own in contacts.iter() {
            let shares = own.active & own.gap.below(level);
            (sum, count) =
                (sum + own.impulse.only(shares), count + zero.constant(1.0).only(shares));
        }
        for own in contacts {
            let shares = is_due & own.active & own.gap.below(level);
            own.impulse = Vec3::select(shares, sum * count.recip(), own.impulse);
        }
    }
}

/// In each lane, the gap, the point and the normal of the deepest of some contacts.
#[inline(always)]
pub fn deepest<T: Real>(contacts: &[ContactPoint<T>]) -> (T, Vec3<T>, Vec3<T>) {
    let first = &contacts[0];
    let (mut gap, mut point, mut normal) = (first.gap.constant(FAR), first.point, first.normal);
    for own in contacts {
        let deeper = own.active & own.gap.below(gap);
        gap = T::select(deeper, own.gap, gap);
        point = Vec3::select(deeper, own.point, point);
        normal = Vec3::select(deeper, own.normal, normal);
    }
    (gap, point, normal)
}

/// What some contacts bear together.
pub struct Load<T> {
    /// The sum of their normal impulses, in N·s.
    pub impulse: T,
    /// The middle of those that bear any of it, and the direction of their push.
    pub centre: Vec3<T>,
    pub normal: Vec3<T>,
}

impl<T: Real> Load<T> {
    #[inline(always)]
    pub fn of(contacts: &[ContactPoint<T>]) -> Self {
        let zero = contacts[0].gap.zero();
        let (mut impulse, mut push) = (zero, Vec3::repeat(zero));
        for own in contacts {
            let share = own.impulse.dot(own.normal).at_least(0.0);
            impulse += share.only(own.active);
            push += (own.normal * share).only(own.active);
        }
        let (mut weights, mut sum) = (zero, Vec3::repeat(zero));
        for own in contacts {
            let weight = own.impulse.dot(own.normal).clamp(zero, impulse * BEARING) + UNLOADED;
            weights += weight.only(own.active);
            sum += (own.point * weight).only(own.active);
        }
        Self {
            impulse,
            centre: sum * weights.at_least(UNLOADED).recip(),
            normal: push * push.norm().at_least(1e-100).recip(),
        }
    }
}
