//! Finds contact points.
//!
//! Each link has an odometer that bounds how far any point of it has travelled. A pair of shapes
//! found some distance apart is not looked at again until its odometers could have closed it.

mod boxes;
mod convex;
mod found;
mod primitive;
mod shapes;

use realgap_model::{Result, Scene};

use crate::elements::Soft;
use crate::mechanism::Mechanism;
use crate::real::Real;
use crate::smooth::LinkMotion;
use convex::ConvexScratch;
pub use found::ContactPoint;
use found::Found;
use primitive::Placed;
use shapes::Collider;

/// Pairs further apart than this, in m, are not even visited until something has moved as far.
const SKIN: f64 = 0.1;
/// Surfaces this close, in m, always give a contact.
const MARGIN: f64 = 1e-4;

pub struct Pair<T> {
    colliders: [usize; 2],
    pub bodies: [usize; 2],
    pub links: [usize; 2],
    pub friction: T,
    pub restitution: T,
    pub law: Option<Box<PairLaw<T>>>,
}

/// What a model file says of a pair, besides its sliding friction.
pub struct PairLaw<T> {
    /// Contact begins at this distance, in m.
    margin: T,
    /// The coefficient of friction against turning about each axis of a contact, in m.
    pub turning: [T; 3],
    pub soft: Soft,
    pub impedance_ratio: T,
}

impl<T: Real> Pair<T> {
    /// `None` if the two cannot touch.
    fn gather(
        zero: T,
        scenes: &[&Scene],
        all: &[Collider<T>],
        colliders: [usize; 2],
    ) -> Option<Self> {
        let [first, second] = colliders.map(|index| &all[index]);
        if first.link == second.link {
            return None;
        }
        let lanes: Vec<_> = scenes
            .iter()
            .map(|scene| scene.shape_pair(first.id, second.id))
            .collect::<Option<_>>()?;
        let laws: Option<Vec<_>> = lanes.iter().map(|own| own.law).collect();
        let law = laws.map(|laws| PairLaw {
            margin: zero.gather(&laws, |law| law.margin),
            turning: [2, 2, 1].map(|k| zero.gather(&laws, |law| law.acting_friction()[k])),
            soft: Soft(laws.iter().map(|law| law.softness).collect()),
            impedance_ratio: zero.gather(scenes, |scene| {
                scene.origin.as_ref().map_or(1.0, |own| own.impedance_ratio)
            }),
        });
        Some(Self {
            colliders,
            bodies: [first.id.0, second.id.0],
            links: [first.link, second.link],
            friction: zero.gather(&lanes, |own| own.material.friction),
            restitution: zero.gather(&lanes, |own| own.material.restitution),
            law: law.map(Box::new),
        })
    }
}

#[derive(Clone, Copy)]
struct Travel<T> {
    /// The furthest that any of the link's shapes reaches from its origin.
    reach: T,
    speed: T,
    odometer: T,
}

pub struct Collision<T: Real> {
    colliders: Vec<Collider<T>>,
    pub pairs: Vec<Pair<T>>,
    /// For each pair, the sum of its odometers at which its shapes could touch.
    due: Vec<T>,
    near_pairs: Vec<usize>,
    /// How much further the fastest pair may travel before `near_pairs` is out of date.
    slack: T,
    travel: Vec<Travel<T>>,
    scratch: ConvexScratch,
    pub contacts: Vec<ContactPoint<T>>,
    /// The contacts of the last step, with their impulses.
    pub previous: Vec<ContactPoint<T>>,
}

impl<T: Real> Collision<T> {
    pub fn new(mechanism: &Mechanism<T>, scenes: &[&Scene]) -> Result<Self> {
        let zero = mechanism.zero;
        let colliders = shapes::colliders(mechanism, scenes)?;
        let mut travel =
            vec![Travel { reach: zero, speed: zero, odometer: zero }; mechanism.links.len()];
        let mut pairs = Vec::new();
        for (index, collider) in colliders.iter().enumerate() {
            if collider.link != 0 {
                let reach = &mut travel[collider.link].reach;
                *reach = reach.max(collider.centre.norm() + collider.radius);
            }
            pairs
                .extend((0..index).filter_map(|earlier| {
                    Pair::gather(zero, scenes, &colliders, [earlier, index])
                }));
        }
        // Eight points a pair, and no packing gives a shape more than about eight pairs.
        let capacity = 8 * pairs.len().min(8 * colliders.len());
        Ok(Self {
            due: vec![zero; pairs.len()],
            near_pairs: Vec::with_capacity(pairs.len()),
            slack: zero,
            travel,
            scratch: ConvexScratch::default(),
            contacts: Vec::with_capacity(capacity),
            previous: Vec::with_capacity(capacity),
            colliders,
            pairs,
        })
    }

    pub fn reset(&mut self) {
        let zero = self.slack.zero();
        self.slack = zero;
        self.due.fill(zero);
        self.travel.iter_mut().for_each(|link| link.odometer = zero);
        self.previous.clear();
    }

    /// Forgets the contacts of all lanes but the `kept` ones. Every pair is looked at anew.
    pub fn forget(&mut self, kept: T::Mask) {
        let zero = self.slack.zero();
        self.slack = zero;
        self.due.fill(zero);
        for contact in &mut self.previous {
            (contact.impulse, contact.rebound) =
                (contact.impulse.only(kept), contact.rebound.only(kept));

            contact.active = contact.active & kept;
        }
        for link in &mut self.travel {
            link.odometer = link.odometer.only(kept);
        }
    }

    /// Lists the points that could touch within `lookahead` s, each with what it held in the last
    /// step. The links have moved for at most `dt` s since the last call.
    #[inline(always)]
    pub fn find(&mut self, links: &[LinkMotion<T>], gravity: T, dt: f64, lookahead: T) {
        self.contacts.clear();
        let least_margin = gravity * lookahead * dt + MARGIN;
        let mut fastest = gravity.zero();
        for (travel, link) in self.travel.iter_mut().zip(links).skip(1) {
            travel.speed = link.velocity.at(link.world_from_link.origin).taxicab()
                + link.velocity.angular.taxicab() * travel.reach;
            travel.odometer += travel.speed * dt;
            fastest = travel.speed.max(fastest);
        }
        self.slack -= fastest * (2.0 * dt);
        let widest_margin = fastest * lookahead * 2.0 + least_margin;
        if T::any(self.slack.below(widest_margin)) {
            self.list_near_pairs(widest_margin + SKIN);
        }
        for &index in &self.near_pairs {
            let pair = &self.pairs[index];
            let (a, b) = (&self.travel[pair.links[0]], &self.travel[pair.links[1]]);
            let (odometers, margin) = (a.odometer + b.odometer, (a.speed + b.speed) * lookahead);
            let margin = margin + least_margin;
            if !T::any(self.due[index].below(odometers + margin)) {
                continue;
            }
            let (first, second) = (pair.colliders[0], pair.colliders[1]);
            let first = Placed::new(&self.colliders[first], links);
            let second = Placed::new(&self.colliders[second], links);
            let nearest = margin.constant(f64::INFINITY);
            let (known, own_margin) =
                (self.contacts.len(), pair.law.as_ref().map(|law| law.margin));
            let margin = margin + own_margin.unwrap_or(margin.zero());
            let mut found = Found { contacts: &mut self.contacts, pair: index, margin, nearest };
            if primitive::within_bounds(&first, &second, &mut found)
                && !primitive::collide(&first, &second, &mut found)
            {
                self.scratch.collide(&first, &second, &mut found);
            }
            self.due[index] = odometers + found.nearest;
            if let Some(own_margin) = own_margin {
                self.due[index] -= own_margin;
                self.contacts[known..].iter_mut().for_each(|contact| contact.gap -= own_margin);
            }
        }
        self.recall_previous();
    }

    #[inline(always)]
    fn list_near_pairs(&mut self, distance: T) {
        self.slack = distance;
        self.near_pairs.clear();
        for (index, (pair, due)) in self.pairs.iter().zip(&self.due).enumerate() {
            let odometers =
                self.travel[pair.links[0]].odometer + self.travel[pair.links[1]].odometer;
            if T::any(due.below(odometers + distance)) {
                self.near_pairs.push(index);
            }
        }
    }

    #[inline(always)]
    fn recall_previous(&mut self) {
        let mut older = &self.previous[..];
        for contact in &mut self.contacts {
            while let [old, rest @ ..] = older
                && old.key <= contact.key
            {
                if old.key == contact.key {
                    (contact.impulse, contact.rebound) = (old.impulse, old.rebound);
                }
                older = rest;
            }
        }
    }

    /// Keeps this step's contacts for the next.
    #[inline(always)]
    pub fn end_step(&mut self) {
        std::mem::swap(&mut self.contacts, &mut self.previous);
    }
}
