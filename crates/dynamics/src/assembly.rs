//! Writes an island's equations as a [`Problem`], and reads its velocities back.

use crate::cholesky::{backward, factor, forward, triangle};
use crate::collision::{ContactPoint, Pair};

use crate::joints::{JointMemory, JointRow, motor_demand};
use crate::math::{Mat3, Vec3, vec3};
use crate::mechanism::{Chunk, Mechanism, Tree};
use crate::problem::{Block, Constraint, Problem, Segment};
use crate::real::Real;
use crate::stage::{Stage, closing_velocity};

pub struct Assembly<T> {
    pub problem: Problem<T>,
    /// L of each tree.
    factors: Vec<T>,
    /// Each tree's first chunk in the problem.
    first_chunks: Vec<usize>,
    /// One tree's share of a block's J.
    jacobian: Vec<Vec3<T>>,
    /// The joint and the impulse of it that each of the first blocks stands for.
    pub joint_blocks: Vec<(usize, usize)>,
}

impl<T: Real> Assembly<T> {
    pub fn new(mechanism: &Mechanism<T>, most_contacts: usize, dt: f64) -> Self {
        let (zero, trees) = (mechanism.zero, &mechanism.trees);
        let widest = trees.iter().map(|tree| tree.chunks().len()).max().unwrap_or(0);
        let joint_blocks = 3 * mechanism.joints.len();
        let blocks = most_contacts + joint_blocks;
        Self {
            problem: Problem {
                dt,
                explicit: false,
                blocks: Vec::with_capacity(blocks),
                segments: Vec::with_capacity(blocks * (widest + 1)),
                free: mechanism.zero_velocities(),
                change: mechanism.zero_velocities(),
            },
            factors: vec![zero; trees.last().map_or(0, |tree| tree.matrix.end)],
            first_chunks: vec![0; trees.len()],
            jacobian: vec![Vec3::repeat(zero); 6 * widest],
            joint_blocks: Vec::with_capacity(joint_blocks),
        }
    }

    #[inline(always)]
    pub fn begin(&mut self, stage: &Stage<T>) {
        self.problem.explicit = stage.implicitness == 0.0;
        self.problem.blocks.clear();
        self.problem.segments.clear();
        self.problem.free.clear();
        self.joint_blocks.clear();
    }

    /// Adds a tree: factors A = M + armature + dt (damping + motor gain), and finds u* = L⁻¹ dt τ.
    #[inline(always)]
    pub fn add_tree(&mut self, stage: &Stage<T>, index: usize, memory: &[JointMemory<T>]) {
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
        let matrix = &mut self.factors[tree.matrix.clone()];
        matrix.copy_from_slice(&smooth.mass[tree.matrix.clone()]);
        let damped = if self.problem.explicit { &stage.at.velocities } else { stage.start };
        for (joint, memory) in
            mechanism.joints.iter().zip(memory).take(tree.joints.end).skip(tree.joints.start)
        {
            let mut effort = -joint.damping * damped.as_flattened()[joint.dof];
            let mut drag = joint.damping * stage.implicitness;
            if let Some(motor) = &joint.motor {
                let velocity = stage.start.as_flattened()[joint.dof];
                let (demand, gain) = motor_demand(stage, joint, motor, velocity);
                if let Some(gain) = gain {
                    let free = -memory.saturation.abs() + 1.0;
                    effort += free * demand + memory.saturation * motor.max_effort;
                    drag += free * gain;
                } else {
                    effort += demand.clamp(-motor.max_effort, motor.max_effort);
                }
            }
            let dof = joint.dof - tree.dofs.start;
            matrix[triangle(dof) + dof] += joint.armature + drag * dt;
            free[dof] += effort * dt;
        }
        factor(matrix, free.len());
        forward(matrix, free);
        for joint in tree.joints.clone() {
            self.add_joint_blocks(stage, index, joint, &memory[joint]);
        }
    }

    #[inline(always)]
    fn add_joint_blocks(
        &mut self,
        stage: &Stage<T>,
        tree: usize,
        index: usize,
        memory: &JointMemory<T>,
    ) {
        let joint = &stage.mechanism.joints[index];
        if joint.limits.is_none() && joint.gearing.is_none() && !T::any(joint.friction.positive()) {
            return;
        }
        let first_dof = stage.mechanism.trees[tree].dofs.start;
        let zero = stage.mechanism.zero;
        for slot in 0..3 {
            let Some(row) = JointRow::new(stage, joint, slot, self.problem.dt) else { continue };
            self.jacobian.fill(Vec3::repeat(zero));
            for (dof, weight) in row.weights {
                self.jacobian[dof - first_dof].z += weight.only(row.active);
            }
            let (lowest, highest) = (row.lowest.only(row.active), row.highest.only(row.active));
            let impulse = vec3(zero, zero, memory.impulses[slot].clamp(lowest, highest));
            let mut block = self.new_block(
                Constraint::Joint { lowest, highest },
                row.target.only(row.active),
                impulse,
            );
            self.add_segments(stage.mechanism, tree, stage.start, &mut block);
            self.finish_block(block);
            self.joint_blocks.push((index, slot));
        }
    }

    /// Adds a contact between trees that have been added.
    #[inline(always)]
    pub fn add_contact(&mut self, stage: &Stage<T>, pair: &Pair<T>, contact: &ContactPoint<T>) {
        let Stage { mechanism, smooth, .. } = *stage;
        let (zero, active) = (mechanism.zero, contact.active);
        let Mat3 { x, y, z } = Mat3::around(contact.normal);
        let axes = Mat3 { x: x.only(active), y: y.only(active), z: z.only(active) };
        let point = contact.point.only(active);
        let gap = T::select(active, contact.gap, zero.constant(1.0));
        let rebound = contact.rebound.only(active);
        let target = T::select(rebound.positive(), rebound, closing_velocity(gap, self.problem.dt));
        let law = Constraint::Contact { gap, friction: pair.friction };
        let mut block = self.new_block(law, target, axes.undo(contact.impulse));
        block.rebound = rebound;
        let velocities = if self.problem.explicit { &stage.at.velocities } else { stage.start };
        for side in 0..2 {
            let link = &mechanism.links[pair.links[side]];
            let Some(index) = link.tree else { continue };
            let tree = &mechanism.trees[index];
            let axes = if side == 0 { -axes } else { axes };
            if tree.lone.is_some() {
                let frame = &smooth.links[pair.links[side]].world_from_link;
                let (arm, slides) = (point - frame.origin, axes.transposed().columns());
                let jacobian = &mut self.jacobian[..6];
                for (k, turn) in frame.rotation.columns().iter().enumerate() {
                    (jacobian[k], jacobian[3 + k]) = (slides[k], axes.undo(turn.cross(arm)));
                }
            } else {
                self.jacobian.fill(Vec3::repeat(zero));
                let mut above = Some(link.dofs.end - 1);
                while let Some(dof) = above {
                    self.jacobian[dof - tree.dofs.start] = axes.undo(smooth.axes[dof].at(point));
                    above = mechanism.dof_parents[dof];
                }
            }
            self.add_segments(mechanism, index, velocities, &mut block);
        }
        self.finish_block(block);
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
            normal_mobility: zero,
            tangent_mobility: zero,
            coupling: [zero; 2],
            impulse,
        }
    }

    /// Turns one tree's `jacobian` into its share of a block's v⁰ and G.
    #[inline(always)]
    fn add_segments(
        &mut self,
        mechanism: &Mechanism<T>,
        index: usize,
        velocities: &[Chunk<T>],
        block: &mut Block<T>,
    ) {
        let tree = &mechanism.trees[index];
        let first = self.first_chunks[index];
        if let Some(inverse_root) = &tree.lone {
            let mut columns = self.jacobian.as_chunks::<6>().0[0];
            let velocity = &velocities[tree.dofs.start / 6];
            for k in 0..6 {
                block.start_velocity += columns[k] * velocity[k];
                columns[k] = columns[k] * inverse_root[k];
            }
            self.problem.segments.push(Segment { chunk: first, columns });
            return;
        }
        let jacobian = &mut self.jacobian[..tree.dofs.len()];
        for (column, velocity) in jacobian.iter().zip(&velocities.as_flattened()[tree.dofs.clone()])
        {
            block.start_velocity += *column * *velocity;
        }
        forward(&self.factors[tree.matrix.clone()], jacobian);
        let chunks = &self.jacobian.as_chunks::<6>().0[..tree.chunks().len()];
        for (offset, columns) in chunks.iter().enumerate() {
            self.problem.segments.push(Segment { chunk: first + offset, columns: *columns });
        }
    }

    #[inline(always)]
    fn finish_block(&mut self, mut block: Block<T>) {
        block.segments.end = self.problem.segments.len();
        let mut diagonal = Vec3::repeat(block.target.zero());
        for segment in &self.problem.segments[block.segments.clone()] {
            for column in &segment.columns {
                diagonal += column.times(*column);
                block.coupling[0] += column.x * column.z;
                block.coupling[1] += column.y * column.z;
            }
        }
        // The floor keeps a direction in which nothing can move from dividing by zero.
        block.normal_mobility = diagonal.z.at_least(1e-12);
        block.tangent_mobility = diagonal.x.max(diagonal.y).at_least(1e-12);
        self.problem.blocks.push(block);
    }

    /// Δv = L⁻ᵀ u for one tree of the solved problem.
    #[inline(always)]
    pub fn read_change(&self, tree: &Tree<T>, index: usize, change: &mut [Chunk<T>]) {
        let solved = &self.problem.change[self.first_chunks[index]..];
        let change = &mut change[tree.chunks()];
        if let Some(inverse_root) = &tree.lone {
            for k in 0..6 {
                change[0][k] = solved[0][k] * inverse_root[k];
            }
            return;
        }
        change.copy_from_slice(&solved[..change.len()]);
        backward(
            &self.factors[tree.matrix.clone()],
            &mut change.as_flattened_mut()[..tree.dofs.len()],
        );
    }
}
