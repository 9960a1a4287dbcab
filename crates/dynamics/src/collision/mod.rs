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
            for (earlier, first) in colliders[..index].iter().enumerate() {
                let bodies = [first.body, collider.body];
                let parts = bodies.map(|body| scenes[0].bodies[body].part);
                if parts[0] != parts[1] && first.link != collider.link {
                    let material = |scene: &&Scene| scene.material_between(parts[0], parts[1]);
                    pairs.push(Pair {
                        colliders: [earlier, index],
                        bodies,
                        links: [first.link, collider.link],
                        friction: zero.gather(scenes, |scene| material(scene).friction),
                        restitution: zero.gather(scenes, |scene| material(scene).restitution),
                    });
                }
            }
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
            let mut found = Found { contacts: &mut self.contacts, pair: index, margin, nearest };
            if primitive::within_bounds(&first, &second, &mut found)
                && !primitive::collide(&first, &second, &mut found)
            {
                self.scratch.collide(&first, &second, &mut found);
            }
            self.due[index] = odometers + found.nearest;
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
