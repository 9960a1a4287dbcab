//! The blocks of contacts, and of friction against spinning and rolling.

use realgap_model::IMPACT_SPEED;

use super::{Assembly, Slot};
use crate::collision::{Collision, ContactPoint, Load, Manifold, Pair, PairTurning, Touches};
use crate::joints::Row;
use crate::math::{Mat3, Vec3, vec3};
use crate::problem::{Block, Constraint, Segment};
use crate::real::Real;
use crate::spatial::{Forces, forces, forces_at};
use crate::stage::{Stage, closing_velocity};

/// A soft contact that is not yet touching is given this target, in m/s, which no impulse is needed for.
const OUT_OF_REACH: f64 = -1e9;
/// Surfaces that turn against each other more slowly than this, in rad/s, are not rolling.
const STILL: f64 = 1e-4;

/// Which relative motion of a pair a block measures.
#[derive(Clone, Copy)]
enum Lever<T> {
    /// The velocity at a point.
    At(Vec3<T>),
    /// The same, but along the tangents that of another point, which is this far from the first.
    Rubbing(Vec3<T>, Vec3<T>),
    /// The spin.
    Turning,
}

impl<T: Real> Lever<T> {
    /// The forces whose power is what it measures along some axes.
    #[inline(always)]
    fn forces(&self, axes: &Mat3<T>) -> Forces<T> {
        match *self {
            Self::At(point) => forces_at(point, axes),
            Self::Rubbing(point, shift) => {
                let aside = point + shift;
                let moments =
                    Mat3 { x: aside.cross(axes.x), y: aside.cross(axes.y), z: point.cross(axes.z) };
                forces(&moments, axes)
            }
            Self::Turning => forces(axes, &Mat3::diagonal(Vec3::repeat(axes.z.z.zero()))),
        }
    }

    /// What it measures along some axes of a motion with this spin, and this velocity at its point.
    #[inline(always)]
    fn measure(&self, axes: &Mat3<T>, spin: Vec3<T>, velocity: Vec3<T>) -> Vec3<T> {
        match self {
            Self::At(_) => axes.undo(velocity),
            Self::Rubbing(_, shift) => {
                let sliding = axes.undo(velocity + spin.cross(*shift));
                vec3(sliding.x, sliding.y, axes.z.dot(velocity))
            }
            Self::Turning => axes.undo(spin),
        }
    }
}

impl<T: Real> Assembly<T> {
    /// Adds the manifold of this number, between trees that have been added. If it `may_be_soft`, it
    /// takes any softness that its pair has.
    #[inline(always)]
    pub fn add_manifold(
        &mut self,
        stage: &Stage<T>,
        collision: &Collision<T>,
        index: usize,
        may_be_soft: bool,
    ) {
        let manifold = &collision.now.manifolds[index];
        let (pair, contacts) =
            (&collision.pairs[manifold.pair], &collision.now.contacts[manifold.contacts.clone()]);
        // Friction against turning goes by the load of the last step.
        let mut inward = None;
        if let Some(turning) = &pair.turning {
            let load = Load::of(contacts);
            self.add_moments(stage, pair, turning, &load, (index, manifold.moment));
            if let Some(spread) = turning.spread {
                let share = spread * (-manifold.even_lever + 1.0);
                inward = Some((load.centre, share));
            }
        }
        for (number, contact) in manifold.contacts.clone().zip(contacts) {
            let point = contact.point.only(contact.active);
            let lever = match inward {
                None => Lever::At(point),
                Some((centre, share)) => {
                    Lever::Rubbing(point, ((centre - point) * share).only(contact.active))
                }
            };
            if let Some(block) =
                self.contact_block(stage, (pair, manifold), contact, lever, may_be_soft)
            {
                self.finish_block(block, Slot::Contact { manifold: index, number });
            }
        }
    }

    #[inline(always)]
    fn contact_block(
        &mut self,
        stage: &Stage<T>,
        (pair, manifold): (&Pair<T>, &Manifold<T>),
        contact: &ContactPoint<T>,
        lever: Lever<T>,
        may_be_soft: bool,
    ) -> Option<Block<T>> {
        let (zero, dt, mut active) = (stage.mechanism.zero, self.problem.dt, contact.active);
        let soft = pair.law.as_deref().filter(|_| may_be_soft);
        let mut friction = pair.friction;
        if soft.is_some() {
            active = active & (contact.gap.below(zero) | contact.rebound.positive());
            if !T::any(active) {
                return None;
            }
        } else if may_be_soft {
            friction = friction.only(manifold.engaged);
        }
        let Mat3 { x, y, z } = Mat3::around(contact.normal);
        let axes = Mat3 { x: x.only(active), y: y.only(active), z: z.only(active) };
        let gap = contact.gap + (-contact.gap).clamp(zero, manifold.excess);
        let gap = T::select(active, gap, zero.constant(1.0));
        let rebound = contact.rebound.only(active);
        let target = T::select(rebound.positive(), rebound, closing_velocity(gap, dt));
        let mut block = self.new_block(
            Constraint::Contact { gap, friction },
            target,
            axes.undo(contact.impulse),
        );
        block.rebound = rebound;
        block.start_velocity = self.add_sides(stage, pair, &axes, lever);
        if let Some(scale) = stage.mechanism.impact_friction {
            let is_impact =
                (-block.start_velocity.z - IMPACT_SPEED).positive() | rebound.positive();
            let friction = T::select(is_impact, friction * scale, friction);
            block.law = Constraint::Contact { gap, friction };
        }
        if let Some(law) = soft {
            let [target, compliance, kept] = law.soft.response(gap, block.start_velocity.z, dt);
            block.target = T::select(active, target, zero.constant(OUT_OF_REACH));
            block.compliance = [compliance, compliance / law.impedance_ratio];
            // Along the tangents too, it aims to keep a share of its velocity.
            let lost = -kept + 1.0;
            block.start_velocity = block.start_velocity.times(vec3(lost, lost, zero.constant(1.0)));
        }
        Some(block)
    }

    /// Adds a row against spinning and two against rolling, for the manifold of this number and its
    /// last moment. The first of the two lies along the rolling, or at rest along the moment that
    /// holds it, so that no direction is special.
    #[inline(always)]
    fn add_moments(
        &mut self,
        stage: &Stage<T>,
        pair: &Pair<T>,
        turning: &PairTurning<T>,
        load: &Load<T>,
        (manifold, moment): (usize, Vec3<T>),
    ) {
        let (links, normal) = (&stage.smooth.links, load.normal);
        let spin = links[pair.links[1]].velocity.angular - links[pair.links[0]].velocity.angular;
        let (rolls, held) = (normal.cross(spin), normal.cross(moment));
        let across = Vec3::select((rolls.taxicab() - STILL).positive(), rolls, held);
        let length = across.norm();
        let across = Vec3::select(
            (length - 1e-30).positive(),
            across * length.recip(),
            Mat3::around(normal).x,
        );
        let (spinning, rolling) = (turning.spinning * load.impulse, turning.rolling * load.impulse);
        if !T::any((spinning + rolling).positive()) {
            return;
        }
        let axes = Mat3 {
            x: normal.only(spinning.positive()),
            y: across.cross(normal).only(rolling.positive()),
            z: across.only(rolling.positive()),
        };
        // One pass finds the G of all three, which is then dealt out.
        let first = self.problem.segments.len();
        let velocities = self.add_sides(stage, pair, &axes, Lever::Turning).array();
        let all = first..self.problem.segments.len();
        for (axis, most) in [spinning, rolling, rolling].into_iter().enumerate() {
            let Some(row) = Row::rubbing(most) else { continue };
            let direction = axes.columns()[axis];
            let mut block = self.row_block(&row, moment.dot(direction).only(row.active));
            block.start_velocity.z = velocities[axis];
            for index in all.clone().step_by(3) {
                self.problem.segments.push(self.problem.segments[index + axis]);
            }
            self.finish_block(block, Slot::Moment { manifold, axis: self.moment_axes.len() });
            self.moment_axes.push(direction);
        }
    }

    /// Adds the G of a pair's relative motion along some axes, and gives its v⁰.
    #[inline(always)]
    fn add_sides(
        &mut self,
        stage: &Stage<T>,
        pair: &Pair<T>,
        axes: &Mat3<T>,
        lever: Lever<T>,
    ) -> Vec3<T> {
        let Stage { mechanism, smooth, .. } = *stage;
        let point = match lever {
            Lever::At(point) | Lever::Rubbing(point, _) => Some(point),
            Lever::Turning => None,
        };
        let velocities = if self.problem.explicit && point.is_some() {
            &stage.at.velocities
        } else {
            stage.start
        };
        let trees = [mechanism.links[pair.links[0]].tree, mechanism.links[pair.links[1]].tree];
        let (is_within_tree, mut start_velocity) =
            (trees[0] == trees[1], Vec3::repeat(mechanism.zero));
        for (side, index) in trees.into_iter().enumerate() {
            let Some(index) = index else { continue };
            let tree = &mechanism.trees[index];
            let (link, chunk) = (pair.links[side], self.first_chunks[index]);
            let Some(inverse_root) = &tree.lone else {
                let links = match side {
                    0 if is_within_tree => continue,
                    0 => [link, 0],
                    _ => [if is_within_tree { pair.links[0] } else { 0 }, link],
                };
                start_velocity +=
                    self.columns(stage, index).set_forces(links, &lever.forces(axes), velocities);
                continue;
            };
            let axes = if side == 0 { -*axes } else { *axes };
            let (frame, slides) =
                (&smooth.links[link].world_from_link, axes.transposed().columns());
            let mut columns = [Vec3::repeat(mechanism.zero); 6];
            if point.is_some() {
                columns[..3].copy_from_slice(&slides);
            }
            let arm = point.unwrap_or(frame.origin) - frame.origin;
            for (k, turn) in frame.rotation.columns().into_iter().enumerate() {
                columns[3 + k] = lever.measure(&axes, turn, turn.cross(arm));
            }
            let (velocity, mut rows) = (&velocities[tree.dofs.start / 6], [[mechanism.zero; 6]; 3]);
            for k in 0..6 {
                start_velocity += columns[k] * velocity[k];
                [rows[0][k], rows[1][k], rows[2][k]] = (columns[k] * inverse_root[k]).array();
            }
            for row in rows {
                self.problem.segments.push(Segment { chunk, row });
            }
        }
        start_velocity
    }

    /// Turns the solved problem into that of easing bodies out of excess overlaps:
    /// from rest, with no friction, and closing no gap.
    #[inline(always)]
    pub fn ask_for_easing(&mut self, touches: &Touches<T>) {
        let dt = self.problem.dt;
        for (slot, block) in self.slots.iter().zip(&mut self.problem.blocks) {
            let zero = block.target.zero();
            (block.start_velocity, block.impulse) = (Vec3::repeat(zero), Vec3::repeat(zero));
            block.target = match (*slot, block.law) {
                (Slot::Contact { manifold, number }, Constraint::Contact { gap, .. }) => {
                    let contact = &touches.contacts[number];
                    block.law = Constraint::Contact { gap, friction: zero };
                    let parting = touches.manifolds[manifold].easing(dt).min(-contact.gap);
                    (parting * (1.0 / dt)).only(contact.active & gap.below(zero.constant(1.0)))
                }
                (_, Constraint::Joint { lowest, .. }) => {
                    block.target.min(zero).only(!lowest.below(zero))
                }
                _ => zero,
            };
        }
        self.problem.free.fill([self.spare[0][0].zero(); 6]);
        self.problem.apply_impulses();
    }
}
