//! Writes the G of one block on one tree, straight into the problem's segments.

use crate::articulated::Articulated;
use crate::math::Vec3;
use crate::mechanism::Chunk;
use crate::problem::Segment;
use crate::real::Real;
use crate::spatial::{Forces, Spatial};
use crate::stage::Stage;

/// For a block of `N` rows. It adds segments for each chunk that it touches.
pub struct Columns<'a, T, const N: usize> {
    pub segments: &'a mut Vec<Segment<T>>,
    /// The first of `segments` that is its own.
    pub first: usize,
    /// The tree's first chunk in the problem, and its first velocity in the mechanism.
    pub first_chunk: usize,
    pub first_dof: usize,
    pub factors: &'a Articulated<T>,
    pub stage: &'a Stage<'a, T>,
}

impl<T: Real, const N: usize> Columns<'_, T, N> {
    #[inline(always)]
    fn add_chunk(&mut self, chunk: usize) {
        for _ in 0..N {
            self.segments.push(Segment { chunk, row: [self.stage.mechanism.zero; 6] });
        }
    }

    /// Gives it segments for each of the tree's chunks, in order.
    #[inline(always)]
    pub fn fill(&mut self, chunks: usize) {
        for chunk in self.first_chunk..self.first_chunk + chunks {
            self.add_chunk(chunk);
        }
    }

    /// The segments that hold a velocity's column, and its place in them.
    #[inline(always)]
    fn place(&mut self, dof: usize) -> (&mut [Segment<T>; N], usize) {
        let own = dof - self.first_dof;
        let chunk = self.first_chunk + own / 6;
        let known = self.segments[self.first..].as_chunks::<N>().0;
        let index = known.iter().rposition(|own| own[0].chunk == chunk).unwrap_or(known.len());
        if index == known.len() {
            self.add_chunk(chunk);
        }
        (&mut self.segments[self.first..].as_chunks_mut().0[index], own % 6)
    }
}

impl<T: Real> Columns<'_, T, 1> {
    /// Adds an effort on one velocity alone.
    #[inline(always)]
    pub fn add_effort(&mut self, dof: usize, effort: T) {
        let Stage { mechanism, smooth, .. } = *self.stage;
        self.factors.forward_effort(
            mechanism,
            smooth,
            (dof, effort),
            #[inline(always)]
            |dof, entry| {
                let ([own], k) = self.place(dof);
                own.row[k] += entry;
            },
        );
    }
}

impl<T: Real> Columns<'_, T, 3> {
    /// Sets x, y and z from three forces on the second of two links, and their reaction on the first.
    /// Either may be the world. Gives the velocity along them of the second against the first.
    #[inline(always)]
    pub fn set_forces(
        &mut self,
        links: [usize; 2],
        forces: &Forces<T>,
        velocities: &[Chunk<T>],
    ) -> Vec3<T> {
        let Stage { mechanism, smooth, .. } = *self.stage;
        let ends = [0, 1].map(|side| mechanism.links[links[side]].dofs.clone().next_back());
        let (shared, mut motion) = (mechanism.shared_dof(ends), Spatial::repeat(mechanism.zero));
        // Above the velocity that moves both, only what the joints below pass on is left.
        let mut passed = [Vec3::repeat(mechanism.zero); 6];
        for (side, sign) in [-1.0, 1.0, 0.0].into_iter().enumerate() {
            let (mut path, mut force) = ([shared, None], passed);
            if let Some(&end) = ends.get(side) {
                path = [end, shared];
                for (own, given) in force.iter_mut().zip(forces) {
                    *own = *given * mechanism.zero.constant(sign);
                }
            }
            if shared.is_none() && path[0].is_none() {
                continue;
            }
            self.factors.forward_force(
                mechanism,
                smooth,
                path,
                &mut force,
                #[inline(always)]
                |dof, column| {
                    let ([x, y, z], k) = self.place(dof);
                    [x.row[k], y.row[k], z.row[k]] = column.array();
                    motion += smooth.axes[dof] * (velocities.as_flattened()[dof] * sign);
                },
            );
            for (sum, own) in passed.iter_mut().zip(force) {
                *sum += own;
            }
        }
        motion.power(forces)
    }
}
