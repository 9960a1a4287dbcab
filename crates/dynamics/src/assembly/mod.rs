//! Writes an island's equations as a [`Problem`], and reads its velocities back.

mod columns;
mod contacts;
mod dampers;
mod trees;

use crate::articulated::Articulated;
use crate::joints::{JOINT_ROWS, Row};
use crate::math::{Vec3, vec3};
use crate::mechanism::{Chunk, Mechanism};
use crate::problem::{Block, Constraint, Problem};
use crate::real::Real;
use crate::smooth::Smooth;
use crate::stage::Stage;
use columns::Columns;
use dampers::Dampers;

/// The most rows of a tendon: its limit and its dry friction.
const TENDON_ROWS: usize = 2;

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
    /// L of each tree, and what its tendons and loops add to it.
    factors: Articulated<T>,
    dampers: Dampers<T>,
    /// Each tree's first chunk in the problem.
    first_chunks: Vec<usize>,
    /// What armature, damping and motors add to A: for each velocity, and for each tendon.
    diagonal: Vec<T>,
    gains: Vec<T>,
    /// A number for each velocity of a tree.
    spare: Vec<Chunk<T>>,
}

/// The number of the first row of the tendons, and how many rows there are.
pub fn row_offsets<T>(mechanism: &Mechanism<T>) -> [usize; 2] {
    let tendons = JOINT_ROWS * mechanism.joints.len();
    [tendons, tendons + TENDON_ROWS * mechanism.tendons.len()]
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
        let blocks = contact_blocks + row_offsets(mechanism)[1];
        let dampers = mechanism.tendons.len() + 6 * mechanism.loops.len();
        Self {
            problem: Problem {
                dt,
                explicit: false,
                blocks: Vec::with_capacity(blocks),
                segments: Vec::with_capacity((blocks + 3 * contact_blocks) * (widest + 1)),
                free: mechanism.zero_velocities(),
                change: mechanism.zero_velocities(),
            },
            slots: Vec::with_capacity(blocks),
            moment_axes: Vec::with_capacity(contact_blocks / 4),
            factors: Articulated::new(mechanism, smooth),
            dampers: Dampers::with_capacity(trees.len(), dampers, widest),
            first_chunks: vec![0; trees.len()],
            spare: vec![[zero; 6]; widest],
            diagonal: vec![zero; smooth.axes.len()],
            gains: vec![zero; mechanism.tendons.len()],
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
        self.dampers.clear();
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

    /// Begins a block's G on a tree that is not lone.
    #[inline(always)]
    fn columns<'a, const N: usize>(
        &'a mut self,
        stage: &'a Stage<T>,
        index: usize,
    ) -> Columns<'a, T, N> {
        let (tree, segments) = (&stage.mechanism.trees[index], &mut self.problem.segments);
        let mut columns = Columns {
            first: segments.len(),
            segments,
            first_chunk: self.first_chunks[index],
            first_dof: tree.dofs.start,
            factors: &self.factors,
            stage,
        };
        if !tree.loops.is_empty() || self.dampers.any_on(index) {
            columns.fill(tree.chunks().len());
        }
        columns
    }

    #[inline(always)]
    fn finish_block(&mut self, mut block: Block<T>, slot: Slot) {
        block.segments.end = self.problem.segments.len();
        self.problem.blocks.push(block);
        self.slots.push(slot);
    }

    /// Completes the problem of these trees, once they and their manifolds have been added.
    #[inline(always)]
    pub fn finish(&mut self, trees: impl Iterator<Item = usize>) {
        for tree in trees {
            if self.dampers.any_on(tree) {
                self.dampers.forward(tree, self.first_chunks[tree], &mut self.problem);
            }
        }
        for block in &mut self.problem.blocks {
            block.weigh(&self.problem.segments);
        }
        self.problem.apply_impulses();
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
        self.dampers.backward(index, change);
        self.factors.backward(mechanism, smooth, tree, change.as_flattened_mut());
    }
}
