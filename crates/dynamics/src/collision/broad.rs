//! Picks out the pairs of shapes that could touch.
//!
//! Each link has an odometer that bounds how far any point of it has travelled. Two links whose shapes
//! were found some distance apart are not looked at again until their odometers could have closed it.
//! Links of one robot mostly travel together, so then only their motion against each other counts.

use std::ops::Range;

use super::pair::Pair;
use super::shapes::Collider;
use crate::math::Frame;
use crate::mechanism::Mechanism;
use crate::real::Real;
use crate::smooth::LinkMotion;

/// Links that cannot meet within this many steps, and this distance in m more, are left off the list
/// until something has moved as far.
const SKIN_STEPS: f64 = 8.0;
const SKIN: f64 = 1e-3;

#[derive(Clone, Copy)]
struct Travel<T> {
    /// The furthest that any of the link's shapes reaches from its origin.
    reach: T,
    speed: T,
    odometer: T,
}

/// Two links, with all the pairs of their shapes.
struct Neighbours<T> {
    links: [usize; 2],
    /// The sum of their odometers at which any could touch, and that at the last look.
    due: T,
    looked: T,
    pairs: Range<usize>,
    /// The least of their clearances, and how much of each may since have been used up.
    least: T,
    moved: T,
    /// If they are of one tree, where the second was at the last look, as seen from the first.
    first_from_second: Option<Box<Frame<T>>>,
}

pub struct BroadPhase<T> {
    travel: Vec<Travel<T>>,
    neighbours: Vec<Neighbours<T>>,
    /// For each pair, how far apart its shapes were at least when they were last compared.
    clearances: Vec<T>,
    near: Vec<usize>,
    /// How much further the fastest two links may travel before `near` is out of date.
    slack: T,
}

impl<T: Real> BroadPhase<T> {
    /// The `pairs` of the same two links must be together.
    pub fn new(mechanism: &Mechanism<T>, colliders: &[Collider<T>], pairs: &[Pair<T>]) -> Self {
        let (zero, links) = (mechanism.zero, &mechanism.links);
        let mut travel = vec![Travel { reach: zero, speed: zero, odometer: zero }; links.len()];
        for collider in colliders.iter().filter(|own| own.link != 0) {
            let reach = &mut travel[collider.link].reach;
            *reach = reach.max(collider.centre.norm() + collider.radius);
        }
        let (mut neighbours, mut first) = (Vec::new(), 0);
        for own in pairs.chunk_by(|a, b| a.sorted_links() == b.sorted_links()) {
            let [a, b] = own[0].sorted_links();
            neighbours.push(Neighbours {
                links: [a, b],
                due: zero,
                looked: zero,
                least: zero,
                moved: zero,
                pairs: first..first + own.len(),
                first_from_second: (links[a].tree == links[b].tree)
                    .then(|| Box::new(links[0].parent_from_link)),
            });
            first += own.len();
        }
        let (clearances, near) = (vec![zero; pairs.len()], Vec::with_capacity(neighbours.len()));
        Self { travel, neighbours, clearances, near, slack: zero }
    }

    /// Has every pair looked at anew.
    pub fn reset(&mut self) {
        let zero = self.slack.zero();
        self.slack = zero;
        self.clearances.fill(zero);
        self.travel.iter_mut().for_each(|link| link.odometer = zero);
        for own in &mut self.neighbours {
            [own.due, own.looked, own.least, own.moved] = [zero; 4];
        }
    }

    /// Notes that the links have moved for at most `dt` s. A pair's margin is the `least_margin` and what
    /// its links travel in the `lookahead`. For each pair that may be within that, `measure` is given its
    /// number, its margin and the clearance that is known, and gives a better one.
    #[inline(always)]
    pub fn visit(
        &mut self,
        links: &[LinkMotion<T>],
        dt: f64,
        [lookahead, least_margin]: [T; 2],
        mut measure: impl FnMut(usize, T, T) -> T,
    ) {
        let mut fastest = lookahead.zero();
        for (travel, link) in self.travel.iter_mut().zip(links).skip(1) {
            travel.speed = link.velocity.at(link.world_from_link.origin).norm()
                + link.velocity.angular.norm() * travel.reach;
            travel.odometer += travel.speed * dt;
            fastest = travel.speed.max(fastest);
        }
        self.slack -= fastest * (2.0 * dt);
        let widest_margin = fastest * lookahead * 2.0 + least_margin;
        if T::any(self.slack.below(widest_margin)) {
            self.list_near(widest_margin + fastest * (2.0 * dt * SKIN_STEPS) + SKIN);
        }
        for &index in &self.near {
            let own = &mut self.neighbours[index];
            let (a, b) = (&self.travel[own.links[0]], &self.travel[own.links[1]]);
            let odometers = a.odometer + b.odometer;
            let margin = (a.speed + b.speed) * lookahead + least_margin;
            if !T::any(own.due.below(odometers + margin)) {
                continue;
            }
            let mut moved = odometers - own.looked;
            if let Some(before) = &mut own.first_from_second {
                let [first, second] = own.links;
                let now = links[first].world_from_link.undo(&links[second].world_from_link);
                moved = now.distance(before, b.reach).min(moved);
                **before = now;
            }
            own.moved += moved;
            if T::any(own.least.below(own.moved + margin)) {
                let clearances = &mut self.clearances[own.pairs.clone()];
                clearances.iter_mut().for_each(|clearance| *clearance -= own.moved);
                let mut next = 0;
                while let Some(skipped) = first_below(&clearances[next..], margin) {
                    next += skipped;
                    clearances[next] = measure(own.pairs.start + next, margin, clearances[next]);
                    next += 1;
                }
                (own.least, own.moved) = (margin.constant(f64::INFINITY), margin.zero());
                for clearance in clearances {
                    own.least = clearance.min(own.least);
                }
            }
            (own.due, own.looked) = (odometers + own.least - own.moved, odometers);
        }
    }

    #[inline(always)]
    fn list_near(&mut self, distance: T) {
        self.slack = distance;
        self.near.clear();
        for (index, Neighbours { links: [a, b], due, .. }) in self.neighbours.iter().enumerate() {
            if T::any(due.below(self.travel[*a].odometer + self.travel[*b].odometer + distance)) {
                self.near.push(index);
            }
        }
    }
}

#[inline(always)]
fn first_below<T: Real>(values: &[T], bound: T) -> Option<usize> {
    values.iter().position(
        #[inline(always)]
        |own| T::any(own.below(bound)),
    )
}
