//! Writes an island's equations as a [`Problem`], and reads its velocities back.

mod columns;
mod contacts;

use crate::articulated::Articulated;
use crate::joints::{JOINT_ROWS, Row};
use crate::math::{Vec3, vec3};
use crate::mechanism::{Chunk, Mechanism, Tree};
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;
use crate::smooth::Smooth;
use crate::spatial::{Forces, Spatial};
use crate::stage::Stage;
use columns::{Columns, Damper};

/// The most rows of a tendon, its limit and its dry friction; and of a loop.
const TENDON_ROWS: usize = 2;
const LOOP_ROWS: usize = 6;
/// A loop gives by this share of its inverse mass, since a flat one has rows that repeat others.
const LOOP_COMPLIANCE: f64 = 1e-4;

/// What a block stands for, and so where its impulse is kept.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The row of this number.
    Row(usize),
    /// The contact of this number.
    Contact { manifold: usize, number: usize },
    /// Friction against turning about one of the moment axes.
    Moment { manifold: usize, axis: usize },
}

pub struct Assembly<T> {
    pub problem: Problem<T>,
    /// One for each block.
    pub slots: Vec<Slot>,
    /// The axis of each row of friction against turning.
    pub moment_axes: Vec<Vec3<T>>,
    /// L of each tree, and what each tendon adds to it.
    factors: Articulated<T>,
    dampers: Vec<Damper<T>>,
    /// Each tree's first chunk in the problem.
    first_chunks: Vec<usize>,
    columns: Columns<T>,
    /// A number for each velocity of a tree, and three.
    spare: Vec<T>,
    closure: Vec<Vec3<T>>,
}

/// The numbers of the first rows of the tendons and of the loops, and how many rows there are.
pub fn row_offsets<T>(mechanism: &Mechanism<T>) -> [usize; 3] {
    let tendons = JOINT_ROWS * mechanism.joints.len();
    let loops = tendons + TENDON_ROWS * mechanism.tendons.len();
    [tendons, loops, loops + LOOP_ROWS * mechanism.loops.len()]
}

impl<T: Real> Assembly<T> {
    pub fn new(
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        contact_blocks: usize,
        dt: f64,
    ) -> Self {
        let (zero, trees) = (mechanism.zero, &mechanism.trees);
        let widest = trees.iter().map(|tree| tree.chunks().len()).max().unwrap_or(0);
        let blocks = contact_blocks + row_offsets(mechanism)[2];
        Self {
            problem: Problem {
                dt,
                explicit: false,
                blocks: Vec::with_capacity(blocks),
                segments: Vec::with_capacity(blocks * (widest + 1)),
                free: mechanism.zero_velocities(),
                change: mechanism.zero_velocities(),
            },
            slots: Vec::with_capacity(blocks),
            moment_axes: Vec::with_capacity(contact_blocks / 4),
            factors: Articulated::new(mechanism, smooth),
            dampers: (trees.iter())
                .flat_map(|tree| tree.tendons.clone().map(|_| Damper::new(zero, tree.dofs.len())))
                .collect(),
            first_chunks: vec![0; trees.len()],
            columns: Columns::new(zero, widest),
            spare: vec![zero; 6 * widest],
            closure: vec![Vec3::repeat(zero); 6 * widest],
        }
    }

    #[inline(always)]
    pub fn begin(&mut self, stage: &Stage<T>) {
        self.problem.explicit = stage.implicitness == 0.0;
        self.problem.blocks.clear();
        self.problem.segments.clear();
        self.problem.free.clear();
        self.slots.clear();
        self.moment_axes.clear();
    }

    /// Adds a tree: factors A = M + armature + dt (damping + motor gain), and finds u* = L⁻¹ dt τ.
    #[inline(always)]
    pub fn add_tree(&mut self, stage: &Stage<T>, index: usize) {
        let Stage { mechanism, smooth, .. } = *stage;
        let (tree, dt) = (&mechanism.trees[index], self.problem.dt);
        let first = self.problem.free.len();
        self.first_chunks[index] = first;
        let (biases, _) = smooth.bias.as_chunks::<6>();
        for bias in &biases[tree.chunks()] {
            let mut impulse = *bias;
            for k in 0..6 {
                impulse[k] = bias[k] * -dt;
                if let Some(inverse_root) = &tree.lone {
                    impulse[k] = impulse[k] * inverse_root[k];
                }
            }
            self.problem.free.push(impulse);
        }
        if tree.lone.is_some() {
            return;
        }
        let free = &mut self.problem.free[first..].as_flattened_mut()[..tree.dofs.len()];
        let diagonal = &mut self.spare[..free.len()];
        diagonal.fill(mechanism.zero);
        let damped = if self.problem.explicit { &stage.at.velocities } else { stage.start };
        for joint in &mechanism.joints[tree.joints.clone()] {
            let mut effort = -joint.damping * damped.as_flattened()[joint.dof];
            let mut drag = joint.damping * stage.implicitness;
            if let Some([stiffness, rest]) = joint.spring {
                effort += stiffness * (rest - joint.position(stage));
            }
            if let Some(motor) = &joint.motor {
                let (position, velocity) =
                    (stage.at.positions[joint.position], stage.start.as_flattened()[joint.dof]);
                let [push, gain] = motor.load(stage.commands, stage.motors, position, velocity);
                (effort, drag) = (effort + push, drag + gain);
            }
            let dof = joint.dof - tree.dofs.start;
            diagonal[dof] = joint.armature + drag * dt;
            free[dof] += effort * dt;
        }
        self.factors.factor(mechanism, smooth, tree, diagonal);
        for own in tree.tendons.clone() {
            let (tendon, stretch) = (&mechanism.tendons[own], &stage.tendons[own]);
            let rest = stretch.length.clamp(tendon.slack[0], tendon.slack[1]);
            let mut effort = tendon.stiffness * (rest - stretch.length)
                - tendon.damping * stretch.rate(tree, damped);
            let mut drag = tendon.damping * stage.implicitness;
            for motor in &tendon.motors {
                let [push, gain] = motor.load(
                    stage.commands,
                    stage.motors,
                    stretch.length,
                    stretch.rate(tree, stage.start),
                );
                (effort, drag) = (effort + push, drag + gain);
            }
            for (free, weight) in free.iter_mut().zip(&stretch.gradient) {
                *free += *weight * (effort * dt);
            }
            let (earlier, later) = self.dampers.split_at_mut(own);
            let damper = &mut later[0];
            damper.is_on = T::any(drag.positive());
            if damper.is_on {
                let root = (drag * dt).sqrt();
                for (part, weight) in damper.direction.iter_mut().zip(&stretch.gradient) {
                    *part = *weight * root;
                }
                self.factors.forward(mechanism, smooth, tree, &mut damper.direction);
                for other in &earlier[tree.tendons.start..] {
                    other.apply(&mut damper.direction);
                }
                damper.finish();
            }
        }
        self.factors.forward(mechanism, smooth, tree, free);
        for damper in &self.dampers[tree.tendons.clone()] {
            damper.apply(free);
        }
        self.add_joint_rows(stage, index);
        self.add_tendon_rows(stage, index);
    }

    #[inline(always)]
    fn add_joint_rows(&mut self, stage: &Stage<T>, index: usize) {
        let tree = &stage.mechanism.trees[index];
        for own in tree.joints.clone() {
            let joint = &stage.mechanism.joints[own];
            if joint.limits.is_none()
                && joint.gearing.is_none()
                && !T::any(joint.friction.positive())
            {
                continue;
            }
            for slot in 0..JOINT_ROWS {
                let Some((row, weights)) = joint.row(stage, slot, self.problem.dt) else {
                    continue;
                };
                let mut velocity = stage.mechanism.zero;
                for (dof, weight) in weights.into_iter().flatten() {
                    let weight = (weight * row.sign).only(row.active);
                    velocity += weight * stage.start.as_flattened()[dof];
                    self.factors.forward_effort(
                        stage.mechanism,
                        stage.smooth,
                        (dof, weight),
                        #[inline(always)]
                        |dof, entry| self.columns.of(dof - tree.dofs.start).z += entry,
                    );
                }
                self.damp_columns(tree);
                self.add_row(stage, index, &row, velocity, JOINT_ROWS * own + slot);
            }
        }
    }

    #[inline(always)]
    fn add_tendon_rows(&mut self, stage: &Stage<T>, index: usize) {
        let (mechanism, dt) = (stage.mechanism, self.problem.dt);
        let tree = &mechanism.trees[index];
        for own in tree.tendons.clone() {
            let (tendon, stretch) = (&mechanism.tendons[own], &stage.tendons[own]);
            let limit = match &tendon.limits {
                Some(limits) => {
                    Row::limiting(limits, stretch.length, stretch.rate(tree, stage.start), dt)
                }
                None => None,
            };
            for (slot, row) in [limit, Row::rubbing(tendon.friction * dt)].into_iter().enumerate() {
                let Some(row) = row else { continue };
                let (sign, gradient) =
                    (row.sign.only(row.active), &mut self.spare[..tree.dofs.len()]);
                for (own, weight) in gradient.iter_mut().zip(&stretch.gradient) {
                    *own = *weight * sign;
                }
                self.factors.forward(mechanism, stage.smooth, tree, gradient);
                for (column, entry) in self.columns.all(gradient.len()).iter_mut().zip(gradient) {
                    column.z = *entry;
                }
                self.damp_columns(tree);
                let number = row_offsets(mechanism)[0] + TENDON_ROWS * own + slot;
                self.add_row(stage, index, &row, stretch.rate(tree, stage.start) * sign, number);
            }
        }
    }

    /// Adds a tree's loops. They come after all else and are made independent of each other, so that
    /// a Gauss–Seidel sweep leaves them closed even if it has not converged.
    #[inline(always)]
    pub fn add_loops(&mut self, stage: &Stage<T>, index: usize) {
        let first_of_tree = self.problem.blocks.len();
        let Stage { mechanism, smooth, .. } = *stage;
        let (tree, zero) = (&mechanism.trees[index], mechanism.zero);
        for own in tree.loops.clone() {
            let closure = &mechanism.loops[own];
            for half in 0..1 + usize::from(closure.is_weld) {
                let (error, forces) = closure.error(half == 1, smooth);
                let links = [closure.frames[0].0, closure.frames[1].0];
                let velocity = self.add_forces(stage, links[1], &forces, stage.start)
                    + self.add_forces(stage, links[0], &forces.map(|own| -own), stage.start);
                self.damp_columns(tree);
                let dofs = tree.dofs.len();
                self.closure[..dofs].copy_from_slice(self.columns.all(dofs));
                let (first, mut mobility) = (self.problem.blocks.len(), zero);
                for (axis, error) in error.array().into_iter().enumerate() {
                    for (column, effect) in self.columns.all(dofs).iter_mut().zip(&self.closure) {
                        *column = vec3(zero, zero, effect.array()[axis]);
                    }
                    let number = row_offsets(mechanism)[1] + LOOP_ROWS * own + 3 * half + axis;
                    let row = Row::holding(error, self.problem.dt);
                    self.add_row(stage, index, &row, velocity.array()[axis], number);
                    mobility = mobility.max(self.problem.blocks[first + axis].normal_mobility);
                }
                for block in &mut self.problem.blocks[first..] {
                    block.compliance[0] = mobility * LOOP_COMPLIANCE;
                }
            }
        }
        self.problem.orthogonalise_from(first_of_tree);
    }

    #[inline(always)]
    fn row_block(&self, row: &Row<T>, impulse: T) -> Block<T> {
        let (lowest, highest) = (row.lowest.only(row.active), row.highest.only(row.active));
        let impulse = vec3(impulse.zero(), impulse.zero(), impulse.clamp(lowest, highest));
        let mut block = self.new_block(
            Constraint::Joint { lowest, highest },
            row.target.only(row.active),
            impulse,
        );
        block.compliance[0] = row.compliance.only(row.active);
        block
    }

    /// Adds the row of this number, whose G is in `columns` and whose v⁰ is `velocity`.
    #[inline(always)]
    fn add_row(&mut self, stage: &Stage<T>, tree: usize, row: &Row<T>, velocity: T, number: usize) {
        let mut block = self.row_block(row, stage.impulses[number]);
        block.start_velocity.z = velocity;
        self.columns.hand_over(self.first_chunks[tree], &mut self.problem.segments);
        self.finish_block(block, Slot::Row(number));
    }

    #[inline(always)]
    fn new_block(&self, law: Constraint<T>, target: T, impulse: Vec3<T>) -> Block<T> {
        let (zero, next) = (target.zero(), self.problem.segments.len());
        Block {
            law,
            segments: next..next,
            start_velocity: Vec3::repeat(zero),
            target,
            rebound: zero,
            compliance: [zero; 2],
            normal_mobility: zero,
            tangent_mobility: zero,
            coupling: [zero; 2],
            impulse,
        }
    }

    /// Adds to `columns` the G of three forces on a link that is not lone, and gives the link's velocity
    /// along them.
    #[inline(always)]
    fn add_forces(
        &mut self,
        stage: &Stage<T>,
        link: usize,
        forces: &Forces<T>,
        velocities: &[Chunk<T>],
    ) -> Vec3<T> {
        let Stage { mechanism, smooth, .. } = *stage;
        let (link, mut motion) = (&mechanism.links[link], Spatial::repeat(mechanism.zero));
        let first = link.tree.map_or(0, |tree| mechanism.trees[tree].dofs.start);
        self.factors.forward_force(
            mechanism,
            smooth,
            link.dofs.clone().next_back(),
            *forces,
            #[inline(always)]
            |dof, column| {
                *self.columns.of(dof - first) += column;
                motion += smooth.axes[dof] * velocities.as_flattened()[dof];
            },
        );
        motion.power(forces)
    }

    /// Applies the damping of a tree's tendons to `columns`.
    #[inline(always)]
    fn damp_columns(&mut self, tree: &Tree<T>) {
        for damper in self.dampers[tree.tendons.clone()].iter().filter(|own| own.is_on) {
            damper.apply(self.columns.all(tree.dofs.len()));
        }
    }

    #[inline(always)]
    fn finish_block(&mut self, mut block: Block<T>, slot: Slot) {
        block.segments.end = self.problem.segments.len();
        let (mut diagonal, mut skew) = (Vec3::repeat(block.target.zero()), block.target.zero());
        for segment in &self.problem.segments[block.segments.clone()] {
            for column in &segment.columns {
                diagonal += column.times(*column);
                skew += column.x * column.y;
                block.coupling[0] += column.x * column.z;
                block.coupling[1] += column.y * column.z;
            }
        }
        // The floor keeps a direction in which nothing can move from dividing by zero.
        block.normal_mobility = (diagonal.z + block.compliance[0]).at_least(1e-12);
        let (mean, uneven) = ((diagonal.x + diagonal.y) * 0.5, (diagonal.x - diagonal.y) * 0.5);
        block.tangent_mobility = (mean + (uneven * uneven + skew * skew).sqrt()).at_least(1e-12);
        self.problem.blocks.push(block);
        self.slots.push(slot);
    }

    /// Δv = L⁻ᵀ u for one tree of the solved problem.
    #[inline(always)]
    pub fn read_change(
        &mut self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        index: usize,
        change: &mut [Chunk<T>],
    ) {
        let tree = &mechanism.trees[index];
        let solved = &self.problem.change[self.first_chunks[index]..];
        let change = &mut change[tree.chunks()];
        if let Some(inverse_root) = &tree.lone {
            for k in 0..6 {
                change[0][k] = solved[0][k] * inverse_root[k];
            }
            return;
        }
        change.copy_from_slice(&solved[..change.len()]);
        let change = &mut change.as_flattened_mut()[..tree.dofs.len()];
        for damper in self.dampers[tree.tendons.clone()].iter().rev() {
            damper.apply(change);
        }
        self.factors.backward(mechanism, smooth, tree, change);
    }
}
