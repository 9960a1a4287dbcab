//! A tree's effective mass A = L Lᵀ, factored by the articulated-body algorithm (Featherstone 2008).
//!
//! From the leaves to the root, with S a velocity's axis and I the inertia of all that it moves
//! while the joints beyond it are free:
//!
//! ```text
//! D = Sᵀ I S + its own term        W = I S / √D        I of the parent += I − W Wᵀ
//! ```
//!
//! L is never written out. Applying L⁻¹ or L⁻ᵀ is one pass over the tree, and L⁻¹ of a force on one
//! link is one pass from that link to the root. So the cost grows linearly with the joints.

use crate::math::Column;
use crate::mechanism::{Mechanism, Tree};
use crate::real::Real;
use crate::smooth::Smooth;
use crate::spatial::{ArticulatedInertia, Spatial};

/// What the factor keeps of one velocity: W, and 1/√D.
#[derive(Clone, Copy)]
struct Pivot<T> {
    reaction: Spatial<T>,
    inverse_root: T,
}

impl<T: Real> Pivot<T> {
    /// One entry of x ← L⁻¹ x, given the `force` that those beyond it pass on. Adds its own to that.
    #[inline(always)]
    fn forward(&self, axis: &Spatial<T>, own: &mut T, force: &mut Spatial<T>) {
        *own = (*own - axis.dot(force)) * self.inverse_root;
        *force += self.reaction * *own;
    }
}

pub struct Articulated<T> {
    pivots: Vec<Pivot<T>>,
    /// For each link, in the middle of a pass: the inertia that its side branches add, and a force or a motion.
    inertias: Vec<ArticulatedInertia<T>>,
    passing: Vec<Spatial<T>>,
}

impl<T: Real> Articulated<T> {
    pub fn new(mechanism: &Mechanism<T>, smooth: &Smooth<T>) -> Self {
        let (reaction, links) = (Spatial::repeat(mechanism.zero), mechanism.links.len());
        Self {
            pivots: vec![Pivot { reaction, inverse_root: mechanism.zero }; smooth.axes.len()],
            inertias: vec![smooth.inertias[0].articulated(); links],
            passing: vec![reaction; links],
        }
    }

    /// Factors a tree's mass matrix plus a `diagonal`, which has an entry for each of its velocities.
    /// In the same pass, x ← L⁻¹ x.
    #[inline(always)]
    pub fn factor(
        &mut self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        tree: &Tree<T>,
        diagonal: &[T],
        x: &mut [T],
    ) {
        let (none, nothing) =
            (Spatial::repeat(mechanism.zero), ArticulatedInertia::zero(mechanism.zero));
        for &index in &tree.forks {
            (self.inertias[index], self.passing[index]) = (nothing, none);
        }
        // What a link hands to the one before it stays in registers.
        let (mut inertia, mut force) = (nothing, none);
        for index in tree.links.clone().rev() {
            let link = &mechanism.links[index];
            inertia += smooth.inertias[index].articulated();
            if link.is_fork {
                inertia += self.inertias[index];
                force += self.passing[index];
            }
            for dof in link.dofs.clone().rev() {
                let momentum = inertia.apply(&smooth.axes[dof]);
                let pivot = smooth.axes[dof].dot(&momentum) + diagonal[dof - tree.dofs.start];
                let (share, root) = (pivot.recip(), pivot.sqrt());
                let inverse_root = root * share;
                self.pivots[dof] = Pivot { reaction: momentum * inverse_root, inverse_root };
                inertia -= ArticulatedInertia::outer(&momentum, &(momentum * share));
                self.pivots[dof].forward(
                    &smooth.axes[dof],
                    &mut x[dof - tree.dofs.start],
                    &mut force,
                );
            }
            if link.parent + 1 != index {
                if link.parent != 0 {
                    self.inertias[link.parent] += inertia;
                    self.passing[link.parent] += force;
                }
                (inertia, force) = (nothing, none);
            }
        }
    }

    /// x ← L⁻¹ x, for the velocities of one tree.
    #[inline(always)]
    pub fn forward(
        &mut self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        tree: &Tree<T>,
        x: &mut [T],
    ) {
        self.passing[tree.links.clone()].fill(Spatial::repeat(mechanism.zero));
        for index in tree.links.clone().rev() {
            let (link, mut force) = (&mechanism.links[index], self.passing[index]);
            for dof in link.dofs.clone().rev() {
                self.pivots[dof].forward(
                    &smooth.axes[dof],
                    &mut x[dof - tree.dofs.start],
                    &mut force,
                );
            }
            if link.parent != 0 {
                self.passing[link.parent] += force;
            }
        }
    }

    /// x ← L⁻ᵀ x, for the velocities of one tree.
    #[inline(always)]
    pub fn backward(
        &mut self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        tree: &Tree<T>,
        x: &mut [T],
    ) {
        let mut motion = self.passing[0];
        for index in tree.links.clone() {
            let link = &mechanism.links[index];
            if link.parent + 1 != index {
                motion = self.passing[link.parent];
            }
            for dof in link.dofs.clone() {
                let (pivot, own) = (&self.pivots[dof], &mut x[dof - tree.dofs.start]);
                *own = (*own - pivot.reaction.dot(&motion)) * pivot.inverse_root;
                motion += smooth.axes[dof] * *own;
            }
            self.passing[index] = motion;
        }
    }

    /// Gives each entry of L⁻¹ τ that is not zero, where τ is what a `force` (moment, then force) exerts
    /// on the velocity `from` and on those above it, short of `until`. Leaves what is passed on to that.
    #[inline(always)]
    pub fn forward_force<V: Column<T>>(
        &self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        [mut from, until]: [Option<usize>; 2],
        force: &mut [V; 6],
        mut take: impl FnMut(usize, V),
    ) {
        while let Some(dof) = from.filter(|_| from != until) {
            let Pivot { reaction, inverse_root } = &self.pivots[dof];
            let entry = smooth.axes[dof].power(force) * *inverse_root;
            for (part, reaction) in force.iter_mut().zip(reaction.array()) {
                *part -= entry * reaction;
            }
            take(dof, entry);
            from = mechanism.dof_parents[dof];
        }
    }

    /// The same of an `effort` on one velocity alone.
    #[inline(always)]
    pub fn forward_effort(
        &self,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        (dof, effort): (usize, T),
        mut take: impl FnMut(usize, T),
    ) {
        let entry = effort * self.pivots[dof].inverse_root;
        take(dof, entry);
        let mut force = (self.pivots[dof].reaction * -entry).array();
        self.forward_force(mechanism, smooth, [mechanism.dof_parents[dof], None], &mut force, take);
    }
}
