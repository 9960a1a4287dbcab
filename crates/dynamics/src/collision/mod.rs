//! Finds contact points.

mod boxes;
mod broad;
mod convex;
mod found;
mod ghosts;
mod manifold;
mod pair;
mod primitive;
mod shapes;

use realgap_model::{Result, Scene};

use crate::math::Vec3;
use crate::mechanism::Mechanism;
use crate::real::Real;
use crate::smooth::LinkMotion;
use broad::BroadPhase;
use convex::{Convex, Form};
pub use found::ContactPoint;
use found::Found;
use ghosts::{Ghosts, View};
pub use manifold::{Load, Manifold, Touches};
pub use pair::{Pair, PairTurning};
use shapes::Collider;

/// Surfaces this close, in m, always give a contact.
const MARGIN: f64 = 1e-4;

/// An overlap at the start that is less than this, in m, is rounding.
const NO_OVERLAP: f64 = 1e-9;
/// A rigid solver pushes out an overlap of up to this, in m, by velocity. That is too slow to lift anything.
const SHALLOW: f64 = 1e-5;

/// Real parts give by at least this much under a load, in m. So a rigid solver takes the points of a
/// pair that are this near to level as level, and they can all bear it.
const GIVE: f64 = 5e-6;
/// This share of such an unevenness stays, or a body on a narrow face could lean by all of it.
const RIGHTING: f64 = 0.02;
/// To a rigid solver, a gap or an overlap of up to this, in m, is none. In a pile such specks would
/// have the load passed from contact to contact for thousands of sweeps.
const SLOP: f64 = 3e-7;

/// How a solver wants its contacts.
#[derive(Clone, Copy)]
pub struct Needs<T> {
    /// Surfaces that could meet within this time, in s, can already exchange an impulse.
    pub lookahead: T,
    /// Whether its contact is convex. Friction then acts at a distance, and a model file's softness holds.
    pub is_convex: bool,
    pub is_rigid: bool,
    /// Whether a contact that begins to twist starts again from an even pressure.
    pub even_restarts: bool,
}

pub struct Collision<T: Real> {
    colliders: Vec<Collider<T>>,
    pub pairs: Vec<Pair<T>>,
    broad: BroadPhase<T>,
    /// For each pair that needs the general search, the direction that last parted its shapes.
    apart: Vec<Vec3<T>>,
    convex: Convex<T>,
    ghosts: Ghosts<T>,
    /// The lanes that have not taken a step since they were reset.
    fresh: T::Mask,
    pub now: Touches<T>,
    /// The contacts of the last step, with their impulses.
    pub last: Touches<T>,
}

impl<T: Real> Collision<T> {
    pub fn new(mechanism: &Mechanism<T>, scenes: &[&Scene]) -> Result<Self> {
        let zero = mechanism.zero;
        let colliders = shapes::colliders(mechanism, scenes)?;
        let mut pairs = Vec::new();
        for index in 0..colliders.len() {
            pairs
                .extend((0..index).filter_map(|earlier| {
                    Pair::gather(zero, scenes, &colliders, [earlier, index])
                }));
        }
        pairs.sort_by_key(Pair::sorted_links);
        // No packing gives a shape more than about eight pairs.
        let manifolds = pairs.len().min(8 * colliders.len());
        let corners = colliders.iter().flat_map(|own| &own.forms).map(Form::most_corners).max();
        Ok(Self {
            broad: BroadPhase::new(mechanism, &colliders, &pairs),
            apart: vec![Vec3::repeat(zero); pairs.len()],
            convex: Convex::new(zero, corners.unwrap_or(0)),
            ghosts: Ghosts::new(colliders.len(), manifolds),
            fresh: !zero.positive(),
            now: Touches::with_capacity(manifolds, 12 * manifolds),
            last: Touches::with_capacity(manifolds, 12 * manifolds),
            colliders,
            pairs,
        })
    }

    pub fn reset(&mut self) {
        self.broad.reset();
        self.last.clear();
        self.fresh = self.fresh | !self.fresh;
    }

    /// Forgets the contacts of all lanes but the `kept` ones.
    pub fn forget(&mut self, kept: T::Mask) {
        self.broad.reset();
        self.last.forget(kept);
        self.fresh = self.fresh | !kept;
    }

    /// Lists the points that could touch within `lookahead` s, each with what it held in the last
    /// step. The links have moved for at most `dt` s since the last call.
    #[inline(always)]
    pub fn find(&mut self, links: &[LinkMotion<T>], gravity: T, dt: f64, needs: Needs<T>) {
        let (lookahead, fall) = (needs.lookahead, gravity * needs.lookahead * dt);
        let Self { colliders, pairs, now, last, convex, .. } = self;
        let view = View { colliders, pairs, links, lookahead, fall };
        let (zero, mut older) = (fall.zero(), &last.manifolds[..]);
        now.clear();
        self.broad.visit(
            links,
            dt,
            [lookahead, fall + MARGIN],
            #[inline(always)]
            |index, margin, clearance| {
                let pair = &pairs[index];
                let own_margin = pair.law.as_ref().map_or(zero, |law| law.margin);
                let margin = margin + own_margin;
                if let Some(gap) = primitive::beyond_bounds(
                    pair.colliders.map(|own| &colliders[own]),
                    links,
                    margin,
                ) {
                    return gap - own_margin;
                }
                while let [old, rest @ ..] = older
                    && old.pair < index
                {
                    older = rest;
                }
                let old = older.first().filter(|old| old.pair == index);
                let earlier = old.map_or(0..0, |old| old.contacts.clone());
                let (known, nearest) = (now.contacts.len(), zero.constant(f64::INFINITY));
                let mut found = Found { contacts: &mut now.contacts, pair: index, margin, nearest };
                let (placed, mut even_lever, mut keeps_features) =
                    (view.place(pair), zero, pair.on_plane);
                // Only the general search knows a face's outline, over which friction may be spread.
                if pair.spread().is_some()
                    || !primitive::collide(&placed[0], &placed[1], &mut found)
                {
                    found.nearest = clearance + own_margin;
                    let lever = pair.spread().map(|_| &mut even_lever);
                    let (earlier, apart) =
                        (&last.contacts[earlier.clone()], &mut self.apart[index]);
                    convex.collide(&placed, earlier, lever, apart, &mut found);
                    keeps_features = false;
                }
                let clearance = found.nearest - own_margin;
                if now.contacts.len() > known {
                    let (mut excess, mut moment, mut twists) = (zero, Vec3::repeat(zero), zero);
                    if let Some(old) = old {
                        (excess, moment, twists) = (old.excess, old.moment, old.twists);
                    }
                    if pair.law.is_some() {
                        now.contacts[known..]
                            .iter_mut()
                            .for_each(|contact| contact.gap -= own_margin);
                    }
                    let (contacts, mut engaged) = (known..now.contacts.len(), zero.positive());
                    if let Some(old) = old.filter(|_| needs.is_convex) {
                        for contact in &last.contacts[earlier.clone()] {
                            engaged = engaged | (old.engaged & contact.active);
                        }
                    }
                    now.manifolds.push(Manifold {
                        pair: index,
                        contacts,
                        earlier,
                        keeps_features,
                        margin,
                        engaged,
                        excess,
                        moment,
                        twists,
                        even_lever,
                    });
                }
                clearance
            },
        );
        self.ghosts.remove(&view, now, last, convex);
        if needs.is_convex {
            ghosts::engage(&view, now);
        }
        for manifold in &mut now.manifolds {
            let (contacts, earlier) = (
                &mut now.contacts[manifold.contacts.clone()],
                &last.contacts[manifold.earlier.clone()],
            );
            manifold.recall(contacts, earlier);
            let [a, b] = pairs[manifold.pair].links;
            if T::any(manifold.excess.positive()) {
                let motion = links[b].velocity - links[a].velocity;
                manifold.lessen_excess(contacts, earlier, motion, dt, needs.is_rigid);
            }
            if needs.even_restarts {
                manifold.even_out(contacts, links[b].velocity.angular - links[a].velocity.angular);
            }
        }
        if needs.is_rigid || T::any(self.fresh) {
            self.set_overlaps_aside(needs);
        }
    }

    /// Sets aside the overlaps that bear no load: those at the start, and all in a rigid solver. The
    /// start of a model file's soft contact may be its rest, so that overlap stays.
    #[inline(always)]
    fn set_overlaps_aside(&mut self, needs: Needs<T>) {
        for manifold in &mut self.now.manifolds {
            if !(needs.is_convex && self.pairs[manifold.pair].law.is_some()) {
                let contacts = &mut self.now.contacts[manifold.contacts.clone()];
                let overlap = -manifold::deepest(contacts).0;
                let at_start = self.fresh & (overlap - NO_OVERLAP).positive();
                if needs.is_rigid {
                    let is_eased =
                        at_start | manifold.excess.positive() | (overlap - SHALLOW).positive();
                    manifold.excess = overlap.at_least(0.0).only(is_eased);
                    let slop = overlap.clamp(overlap.constant(-SLOP), overlap.constant(SLOP));
                    for own in contacts {
                        let level = (own.gap + overlap) * RIGHTING - overlap;
                        own.gap =
                            (own.gap - GIVE).max(level.min(-overlap + GIVE * RIGHTING)) + slop;
                    }
                } else {
                    manifold.excess = T::select(at_start, overlap, manifold.excess);
                }
            }
        }
    }

    /// Keeps this step's contacts for the next.
    #[inline(always)]
    pub fn end_step(&mut self) {
        std::mem::swap(&mut self.now, &mut self.last);
        self.fresh = self.fresh & !self.fresh;
    }
}
