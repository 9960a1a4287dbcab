//! Takes out contacts that would not happen.
//!
//! A contact stands for the plane between two shapes as they now are. Near an edge that plane is not
//! the one on which they would meet, and a body would strike it though it passes the shape itself.
//!
//! - At a seam, a shape is flush with a neighbour that already bears the body. The neighbour's
//!   plane then parts the body from both, and it is used for both.
//! - Shapes that are about to meet are moved along their straight paths. If they pass there is no
//!   contact, and otherwise it is the one at the moment of impact.

use super::convex::{Convex, Separation, Solid, TOUCHING, in_lane, solid, solids};
use super::found::{ContactPoint, FAR, Found};
use super::manifold::{Manifold, Touches, deepest};
use super::pair::Pair;
use super::primitive::Placed;
use super::shapes::Collider;
use crate::islands::Lists;
use crate::math::Vec3;
use crate::real::Real;
use crate::smooth::LinkMotion;

/// Surfaces whose heights differ by less than this, in m, are flush.
const FLUSH: f64 = 5e-5;
/// Normals within 1 mrad of each other are the same.
const PARALLEL: f64 = 1.0 - 5e-7;
/// The number of the first feature of contacts that replace others.
const REPLACEMENTS: usize = 100;

/// The shapes of a step, and where they are.
pub struct View<'a, T> {
    pub colliders: &'a [Collider<T>],
    pub pairs: &'a [Pair<T>],
    pub links: &'a [LinkMotion<T>],
    /// How far ahead contacts are sought, in s, and how far a body at rest would fall meanwhile, in m.
    pub lookahead: T,
    pub fall: T,
}

impl<'a, T: Real> View<'a, T> {
    #[inline(always)]
    pub fn place(&self, pair: &Pair<T>) -> [Placed<'a, T>; 2] {
        let [first, second] = pair.colliders;
        [
            Placed::new(&self.colliders[first], self.links),
            Placed::new(&self.colliders[second], self.links),
        ]
    }

    /// In each lane, the least gap that any of a pair's contacts would have after the lookahead,
    /// and that contact's point.
    #[inline(always)]
    fn foresee(&self, pair: &Pair<T>, contacts: &[ContactPoint<T>]) -> (T, Vec3<T>) {
        let motion = self.links[pair.links[1]].velocity - self.links[pair.links[0]].velocity;
        let (mut least, mut point) = (self.fall.constant(FAR), contacts[0].point);
        for own in contacts {
            let gap = own.gap + motion.at(own.point).dot(own.normal) * self.lookahead;
            let is_less = own.active & gap.below(least);
            (least, point) =
                (T::select(is_less, gap, least), Vec3::select(is_less, own.point, point));
        }
        (least, point)
    }
}

pub struct Ghosts<T> {
    /// For each collider, the sides of manifolds that it is on: twice the manifold's number, plus the side.
    sides: Lists,
    /// The gap, point and normal of each manifold's deepest contact.
    deepest: Vec<(T, Vec3<T>, Vec3<T>)>,
}

impl<T: Real> Ghosts<T> {
    pub fn new(colliders: usize, manifolds: usize) -> Self {
        Self { sides: Lists::new(colliders, 2 * manifolds), deepest: Vec::with_capacity(manifolds) }
    }

    #[inline(always)]
    pub fn remove(
        &mut self,
        view: &View<T>,
        now: &mut Touches<T>,
        last: &Touches<T>,
        convex: &mut Convex<T>,
    ) {
        if now.manifolds.iter().all(|own| view.pairs[own.pair].on_plane) {
            return;
        }
        let pair_of = |side: usize| &view.pairs[now.manifolds[side / 2].pair];
        self.sides.file(2 * now.manifolds.len(), |side| pair_of(side).colliders[side % 2]);
        self.deepest.clear();
        for manifold in &now.manifolds {
            self.deepest.push(deepest(&now.contacts[manifold.contacts.clone()]));
        }
        let mut any_replaced = false;
        for (number, manifold) in now.manifolds.iter().enumerate() {
            let pair = &view.pairs[manifold.pair];
            if pair.on_plane {
                continue;
            }
            let mut replaced = self.level_seams(view, &now.manifolds, number, convex);
            let gap = self.deepest[number].0;
            let apart = (gap - TOUCHING).positive() & !replaced.positive();
            if T::any(apart) {
                let (foreseen, point) =
                    view.foresee(pair, &now.contacts[manifold.contacts.clone()]);
                let meets = apart & foreseen.below(gap.zero()) & !was_loaded(manifold, last);
                if T::any(meets) {
                    let normal = self.deepest[number].2;
                    replaced += sweep(view, manifold, meets, [point, normal], convex);
                }
            }
            if T::any(replaced.positive()) {
                any_replaced = true;
                for contact in &mut now.contacts[manifold.contacts.clone()] {
                    contact.active = contact.active & !replaced.positive();
                }
                let (contacts, margin) = (&mut now.contacts, manifold.margin);
                let mut found = Found { contacts, pair: manifold.pair, margin, nearest: margin };
                let known = found.contacts.len();
                convex.hand_over(REPLACEMENTS, &mut found);
                if let Some(law) = &pair.law {
                    now.contacts[known..].iter_mut().for_each(|contact| contact.gap -= law.margin);
                }
            }
        }
        if any_replaced {
            now.tidy();
        }
    }

    /// Gathers a manifold's contacts anew in the lanes where it is at a seam, and gives 1 in those.
    #[inline(always)]
    fn level_seams(
        &self,
        view: &View<T>,
        manifolds: &[Manifold<T>],
        number: usize,
        convex: &mut Convex<T>,
    ) -> T {
        let (pair, (gap, point, normal)) =
            (&view.pairs[manifolds[number].pair], self.deepest[number]);
        // The neighbour with the least gap is the one that bears the body.
        let (mut least, mut level) = (gap.constant(FAR), normal);
        for side in 0..2 {
            // The world's shapes touch many bodies, and never ride over a seam.
            for other in
                self.sides.items(pair.colliders[side]).take_while(|_| pair.links[side] != 0)
            {
                let (their_gap, their_point, their_normal) = self.deepest[other / 2];
                // Both point into the shape that the two manifolds share.
                let up = if other % 2 == 1 { their_normal } else { -their_normal };
                let own = if side == 1 { normal } else { -normal };
                let near = gap.abs() + their_gap.abs() + FLUSH;
                let may_be = own.dot(up).below(gap.constant(PARALLEL))
                    & (point - their_point).dot(up).abs().below(near)
                    & their_gap.below(least)
                    & gap.below(gap.constant(FAR));
                if T::any(may_be) {
                    let neighbour = view.pairs[manifolds[other / 2].pair].colliders[1 - other % 2];
                    let step = height_over(view, [pair.colliders[1 - side], neighbour], up, may_be);
                    let is_flush = step.below(gap.constant(FLUSH))
                        & (their_gap.min(gap.zero()) - FLUSH).below(step);
                    least = T::select(is_flush, their_gap, least);
                    level = Vec3::select(is_flush, if side == 1 { up } else { -up }, level);
                }
            }
        }
        let at_seam = least.below(gap.constant(FAR));
        if T::any(at_seam) {
            gather_along(view, &manifolds[number], at_seam, level, convex);
        }
        gap.constant(1.0).only(at_seam)
    }
}

/// The lanes in which a manifold's shapes pressed on each other in the last step.
#[inline(always)]
fn was_loaded<T: Real>(manifold: &Manifold<T>, last: &Touches<T>) -> T::Mask {
    let mut load = manifold.margin.zero();
    for contact in &last.contacts[manifold.earlier.clone()] {
        load += contact.impulse.taxicab();
    }
    load.positive()
}

/// Engages each manifold in the lanes in which its surfaces touch or are about to.
#[inline(always)]
pub fn engage<T: Real>(view: &View<T>, now: &mut Touches<T>) {
    for manifold in &mut now.manifolds {
        if T::any(!manifold.engaged) {
            let contacts = &now.contacts[manifold.contacts.clone()];
            let (foreseen, _) = view.foresee(&view.pairs[manifold.pair], contacts);
            let touches = deepest(contacts).0.below(view.fall + TOUCHING);
            manifold.engaged = manifold.engaged | touches | (-foreseen).positive();
        }
    }
}

/// In the `wanted` lanes, how much further one collider reaches along `up` than another, in m.
#[inline(never)]
fn height_over<T: Real>(view: &View<T>, colliders: [usize; 2], up: Vec3<T>, wanted: T::Mask) -> T {
    let placed = colliders.map(|own| Placed::new(&view.colliders[own], view.links));
    let mut height = up.x.constant(FAR);
    for lane in T::lanes_of(wanted) {
        let reach = |own| solid(own, lane).map_or(f64::NAN, |own| own.reach(in_lane(&up, lane)));
        height.lanes_mut()[lane] = reach(&placed[0]) - reach(&placed[1]);
    }
    height
}

/// Gathers a manifold's contacts in the `wanted` lanes along a given normal.
#[inline(never)]
fn gather_along<T: Real>(
    view: &View<T>,
    manifold: &Manifold<T>,
    wanted: T::Mask,
    normal: Vec3<T>,
    convex: &mut Convex<T>,
) {
    let placed = view.place(&view.pairs[manifold.pair]);
    for lane in T::lanes_of(wanted) {
        let Some(solids) = solids(&placed, lane) else { continue };
        let separation = Separation::along(&solids, in_lane(&normal, lane));
        convex.patch.overlap(&solids, &separation, manifold.margin.lanes()[lane]);
        convex.gather(lane);
    }
}

/// Moves a manifold's shapes along their paths in the `wanted` lanes, where they would meet at a
/// point and on a normal. Gives 1 where that is not so, and gathers any contacts that do happen.
#[inline(never)]
fn sweep<T: Real>(
    view: &View<T>,
    manifold: &Manifold<T>,
    wanted: T::Mask,
    [point, normal]: [Vec3<T>; 2],
    convex: &mut Convex<T>,
) -> T {
    let pair = &view.pairs[manifold.pair];
    let (placed, mut replaced) = (view.place(pair), view.fall.zero());
    // A model file's margin makes contact begin early, as if the second shape were thicker.
    let thickening = pair.law.as_ref().map_or(replaced, |law| law.margin);
    for lane in T::lanes_of(wanted) {
        let Some([a, b]) = solids(&placed, lane) else { continue };
        let [of_a, of_b] = [(&a, pair.links[0]), (&b, pair.links[1])].map(|(own, link)| {
            let (motion, hub) = (&view.links[link].velocity, own.hub(in_lane(&point, lane)));
            in_lane(&motion.linear, lane) + in_lane(&motion.angular, lane).cross(hub)
        });
        let (travel, extra) =
            ((of_b - of_a) * view.lookahead.lanes()[lane], thickening.lanes()[lane]);
        if !travel.is_finite() {
            continue;
        }
        if let Some((share, separation)) =
            convex.search.impact([a, Solid { rounding: b.rounding + extra, ..b }], travel)
        {
            if separation.normal.dot(in_lane(&normal, lane)) > PARALLEL {
                continue;
            }
            let (shift, patch) = (travel * share, &mut convex.patch);
            let moved = [a, Solid { origin: b.origin + shift, ..b }];
            let separation = Separation { gap: separation.gap + extra, ..separation };
            patch.contact(&moved, &separation, manifold.margin.lanes()[lane]);
            for (point, gap) in &mut patch.points {
                (*point, *gap) = (*point - shift, *gap - shift.dot(separation.normal));
            }
            convex.gather(lane);
        }
        replaced.lanes_mut()[lane] = 1.0;
    }
    replaced
}
