//! Newton's method for rigid Coulomb contact, with every constraint kept in the state that it is in.
//!
//! ```text
//! a row between its bounds:   v.z = target
//! a contact that sticks:      v.z = target      vₜ = 0
//! a contact that slides:      v.z = target      λₜ = −μ λₙ vₜ / ‖vₜ‖
//! ```
//!
//! All other impulses are held. A step is cut short where an impulse meets its bound, and the next
//! goes on from there (subspace minimisation; Morales, Nocedal and Smelyanskiy 2008). These states
//! seldom change, so one step takes the place of the dozens of sweeps that a heavy robot on light
//! feet would need.

use super::dense::{DenseSystem, Group, WIDTH};
use super::gauss_seidel::within_disc;
use crate::math::{Vec3, vec3};
use crate::problem::{Block, Constraint, Problem, Segment, Sums, add_multiple};
use crate::real::Real;

/// With more unknowns than this, sweeps are cheaper.
const MOST_UNKNOWNS: usize = 63;
/// The most steps on end.
const MOST_STEPS: usize = 6;
/// Each equation gives by this share of its mobility, since some contacts repeat what others say.
const DAMPING: f64 = 1e-4;
/// A step that is cut short goes this many times as far as the bound, so that it is surely met.
const OVERSHOOT: f64 = 1.001;
/// Friction of this share of its limit is full.
const FULL: f64 = 0.999;

pub struct ActiveSet<T> {
    /// The blocks that are free in any lane, each with the number of its first unknown: z, then x and y.
    members: Vec<(usize, usize)>,
    /// G Gᵀ of the members, laid out as the system is.
    delassus: Vec<Group<T>>,
    system: DenseSystem<T>,
}

/// The least and the most that a block's impulse can be along z.
#[inline(always)]
fn bounds<T: Real>(block: &Block<T>) -> [T; 2] {
    match block.law {
        Constraint::Contact { gap, .. } => [gap.zero(), gap.constant(f64::INFINITY)],
        Constraint::Joint { lowest, highest } => [lowest, highest],
    }
}

/// The lanes in which a block's impulse is not at a bound along z.
#[inline(always)]
fn is_free<T: Real>(block: &Block<T>) -> T::Mask {
    let [lowest, highest] = bounds(block);
    lowest.below(block.impulse.z) & block.impulse.z.below(highest)
}

/// The lanes in which a contact's friction is short of its limit.
#[inline(always)]
fn sticks<T: Real>(impulse: Vec3<T>, friction: T) -> T::Mask {
    let limit = friction * impulse.z * FULL;
    (impulse.x * impulse.x + impulse.y * impulse.y).below(limit * limit)
}

impl<T: Real> ActiveSet<T> {
    pub fn with_capacity(largest: &Problem<T>) -> Self {
        let unknowns = MOST_UNKNOWNS.min(3 * largest.blocks.capacity());
        let system = DenseSystem::with_capacity(unknowns);
        Self {
            members: Vec::with_capacity(unknowns + 1),
            delassus: Vec::with_capacity(system.entries.capacity()),
            system,
        }
    }

    /// To be called before the first [`Self::solve`] of a problem.
    #[inline(always)]
    pub fn begin(&mut self) {
        self.members.clear();
    }

    /// Moves the impulses of the `working` lanes. Returns false if there are too many.
    #[inline(always)]
    pub fn solve(&mut self, problem: &mut Problem<T>, mut working: T::Mask) -> bool {
        if !self.admit(problem, working) {
            return false;
        }
        if self.members.is_empty() {
            return true;
        }
        for _ in 0..MOST_STEPS {
            self.write_equations(problem, working);
            self.system.solve();
            working = working & self.take_step(problem, working);
            if !T::any(working) {
                break;
            }
        }
        true
    }

    /// Chooses the members anew if a block that is free is not one. Returns false if there are too many.
    #[inline(always)]
    fn admit(&mut self, problem: &Problem<T>, working: T::Mask) -> bool {
        let (mut known, mut is_complete) = (self.members.iter().peekable(), true);
        for (number, block) in problem.blocks.iter().enumerate() {
            let is_member = known.next_if(|own| own.0 == number).is_some();
            is_complete &= is_member || !T::any(working & is_free(block));
        }
        if is_complete {
            return true;
        }
        self.members.clear();
        let mut count = 0;
        for (number, block) in problem.blocks.iter().enumerate() {
            if T::any(working & is_free(block)) {
                self.members.push((number, count));
                count += block.rows();
                if count > MOST_UNKNOWNS {
                    return false;
                }
            }
        }
        let zero = problem.change[0][0].zero();
        self.system.resize(count, zero);
        self.delassus.resize(self.system.entries.len(), [zero; WIDTH]);
        for index in 0..self.members.len() {
            self.add_to_delassus(problem, index);
        }
        true
    }

    /// Works out the entries between one member and those up to it.
    #[inline(always)]
    fn add_to_delassus(&mut self, problem: &Problem<T>, index: usize) {
        let (number, first) = self.members[index];
        let (own, segments) = (&problem.blocks[number], &problem.segments);
        let width = self.system.width();
        for &(other, their_first) in &self.members[..=index] {
            let (blocks, entries) =
                ([own, &problem.blocks[other]], self.delassus.as_flattened_mut());
            let place = [first, their_first, width];
            match (own.rows(), blocks[1].rows()) {
                (1, 1) => multiply::<T, 1, 1>(blocks, segments, place, entries),
                (1, _) => multiply::<T, 1, 3>(blocks, segments, place, entries),
                (_, 1) => multiply::<T, 3, 1>(blocks, segments, place, entries),
                _ => multiply::<T, 3, 3>(blocks, segments, place, entries),
            }
        }
    }

    /// One equation for each unknown. Where a block is not free, that says that it stays.
    #[inline(always)]
    fn write_equations(&mut self, problem: &Problem<T>, working: T::Mask) {
        let (count, groups) = (self.system.count, self.system.groups);
        for &(number, first) in &self.members {
            let block = &problem.blocks[number];
            let (free, impulse, zero) =
                (working & is_free(block), block.impulse, block.target.zero());
            let one = zero.constant(1.0);
            let given = &self.delassus[first * groups..][..block.rows() * groups];
            let rows = &mut self.system.entries[first * groups..][..given.len()];
            let (normal, tangents) = rows.split_at_mut(groups);
            mix(normal, [(given, one.only(free))]);
            let normal = normal.as_flattened_mut();
            normal[first] +=
                T::select(free, block.compliance[0] + block.normal_mobility * DAMPING, one);
            let velocity = block.velocity(&problem.segments, &problem.change);
            normal[count] =
                (block.target - velocity.z - block.compliance[0] * impulse.z).only(free);
            let Constraint::Contact { friction, .. } = block.law else { continue };

            // Along the tangents, `turning` × (δv + v) + `holding` × δλ = 0. A contact that slides has
            // its velocity turned into line with its friction, and that held at its limit.
            let rub = impulse.tangential();
            let (grips, per_rub) = (free & rub.positive(), rub.recip());
            let sticks = free & sticks(impulse, friction);
            let slides = grips & !sticks;
            let along = vec3(impulse.x * per_rub, impulse.y * per_rub, zero).only(slides);
            let give = (-along.dot(velocity) * per_rub).at_least(0.0).only(slides)
                + block.tangent_mobility * DAMPING;
            let (whole, held) = (one.only(slides | sticks), block.tangent_mobility);
            let axes = [
                vec3(whole, zero, zero) - along * along.x,
                vec3(zero, whole, zero) - along * along.y,
            ];
            for (k, (row, turning)) in tangents.chunks_exact_mut(groups).zip(axes).enumerate() {
                mix(row, [(&given[groups..], turning.x), (&given[2 * groups..], turning.y)]);
                let (row, share) = (row.as_flattened_mut(), along.array()[k] * held);
                row[first] -= share * friction;
                row[first + 1] += turning.x * give + share * along.x;
                row[first + 2] += turning.y * give + share * along.y;
                row[first + 1 + k] += one - whole;
                row[count] = -turning.dot(velocity).only(free);
            }
        }
    }

    /// The change of a member's impulse that the system asks for.
    #[inline(always)]
    fn change(&self, block: &Block<T>, first: usize) -> Vec3<T> {
        let (solution, zero) = (&self.system.solution[first..], block.target.zero());
        match block.law {
            Constraint::Joint { .. } => vec3(zero, zero, solution[0]),
            Constraint::Contact { .. } => vec3(solution[1], solution[2], solution[0]),
        }
    }

    /// Goes as far as the first bound. Gives the lanes in which there is one.
    #[inline(always)]
    fn take_step(&self, problem: &mut Problem<T>, working: T::Mask) -> T::Mask {
        let one = problem.change[0][0].constant(1.0);
        let mut share = one;
        for &(number, first) in &self.members {
            let block = &problem.blocks[number];
            share = within_bounds(block, self.change(block, first)).min(share);
        }
        share = (share * OVERSHOOT).min(one);
        for &(number, first) in &self.members {
            let change = self.change(&problem.blocks[number], first);
            let block = &mut problem.blocks[number];
            let moves =
                working & is_free(block) & change.taxicab().below(one.constant(f64::INFINITY));
            let mut impulse = block.impulse + change * share;
            let [lowest, highest] = bounds(block);
            impulse.z = impulse.z.clamp(lowest, highest);
            if let Constraint::Contact { friction, .. } = block.law {
                impulse = within_disc(impulse, friction * impulse.z);
            }
            impulse = Vec3::select(moves, impulse, block.impulse);
            block.push(&problem.segments, impulse - block.impulse, &mut problem.change);
            block.impulse = impulse;
        }
        share.below(one)
    }
}

/// Writes the products of the `M` rows of one block and the `N` of another into a symmetric matrix,
/// given the first unknown of each and the matrix's width.
#[inline(always)]
fn multiply<T: Real, const M: usize, const N: usize>(
    [a, b]: [&Block<T>; 2],
    segments: &[Segment<T>],
    [first, their_first, width]: [usize; 3],
    matrix: &mut [T],
) {
    let theirs = b.own::<N>(segments);
    for i in 0..M {
        let mut sums = [Sums::new(a.target.zero()); N];
        for (index, own) in a.own::<M>(segments).iter().enumerate() {
            let shares = |other: &&[Segment<T>; N]| other[0].chunk == own[0].chunk;
            if let Some(other) =
                theirs.get(index).filter(shares).or_else(|| theirs.iter().find(shares))
            {
                for k in 0..N {
                    sums[k].add(&own[i].row, &other[k].row);
                }
            }
        }
        for (k, sum) in sums.iter().enumerate() {
            // The last row, z, has the first unknown.
            let (row, column, entry) =
                (first + (i + 1) % M, their_first + (k + 1) % N, sum.total());
            (matrix[row * width + column], matrix[column * width + row]) = (entry, entry);
        }
    }
}

/// Sets a row to a weighted sum of others.
#[inline(always)]
fn mix<T: Real, const N: usize>(row: &mut [Group<T>], parts: [(&[Group<T>], T); N]) {
    for (index, group) in row.iter_mut().enumerate() {
        let mut sum = [parts[0].1.zero(); WIDTH];
        for (part, weight) in parts {
            add_multiple(&mut sum, &part[index], weight);
        }
        *group = sum;
    }
}

/// The share of a change that keeps a block's impulse within its bounds, or 1 if that is more.
#[inline(always)]
fn within_bounds<T: Real>(block: &Block<T>, change: Vec3<T>) -> T {
    let (from, one) = (block.impulse, change.z.constant(1.0));
    let [lowest, highest] = bounds(block);
    let to = from + change;
    let (passes, mut share) = (to.z.below(lowest) | highest.below(to.z), one);
    if T::any(passes) {
        share = T::select(passes, (to.z.clamp(lowest, highest) - from.z) / change.z, one);
    }
    let Constraint::Contact { friction, .. } = block.law else { return share };
    // How far out of the cone it is, as a quadratic form.
    let form = vec3(one, one, -friction * friction);
    let leaves = sticks(from, friction) & to.times(form).dot(to).positive();
    if T::any(leaves) {
        let (a, b, c) = (
            change.times(form).dot(change),
            change.times(form).dot(from),
            from.times(form).dot(from),
        );
        share = T::select(leaves, -c / (b + (b * b - a * c).sqrt()), one).min(share);
    }
    share
}
