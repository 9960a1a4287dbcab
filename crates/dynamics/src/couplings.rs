//! The geometry of tendons and loops where the links now are.

use crate::coordinates::Coordinates;
use crate::elements::{Closure, Cord};
use crate::math::{Mat3, Vec3};
use crate::mechanism::{Chunk, Mechanism, Tree};
use crate::real::Real;
use crate::smooth::Smooth;
use crate::spatial::{Forces, forces, forces_at};

/// A tendon's length, and how it changes with each velocity of its tree.
#[derive(Clone)]
pub struct Stretch<T> {
    pub length: T,
    pub gradient: Vec<T>,
}

impl<T: Real> Stretch<T> {
    #[inline(always)]
    pub fn measure(
        &mut self,
        tendon: &Cord<T>,
        tree: &Tree<T>,
        mechanism: &Mechanism<T>,
        smooth: &Smooth<T>,
        at: &Coordinates<T>,
    ) {
        self.length = mechanism.zero;
        self.gradient.fill(mechanism.zero);
        for &(link, weight) in &tendon.joints {
            let link = &mechanism.links[link];
            self.length += at.positions[link.position] * weight;
            self.gradient[link.dofs.start - tree.dofs.start] += weight;
        }
        for [(a, on_a), (b, on_b)] in tendon.points.array_windows() {
            let from = smooth.links[*a].world_from_link.place(*on_a);
            let to = smooth.links[*b].world_from_link.place(*on_b);
            let length = (to - from).norm();
            let direction = (to - from) * length.at_least(1e-100).recip();
            self.length += length;
            for (link, point, direction) in [(*a, from, -direction), (*b, to, direction)] {
                for dof in mechanism.dofs_above(link) {
                    self.gradient[dof - tree.dofs.start] +=
                        smooth.axes[dof].at(point).dot(direction);
                }
            }
        }
    }

    /// How fast it lengthens at these velocities.
    #[inline(always)]
    pub fn rate(&self, tree: &Tree<T>, velocities: &[Chunk<T>]) -> T {
        let mut rate = self.length.zero();
        for (weight, velocity) in
            self.gradient.iter().zip(&velocities.as_flattened()[tree.dofs.clone()])
        {
            rate += *weight * *velocity;
        }
        rate
    }
}

impl<T: Real> Closure<T> {
    /// How far the second frame is from the first along the first's axes, or if it `turns`, how far it
    /// is turned about them. Also gives the forces on the second that move it in those ways.
    #[inline(always)]
    pub fn error(&self, turns: bool, smooth: &Smooth<T>) -> (Vec3<T>, Forces<T>) {
        let [(first, on_first), (second, on_second)] = &self.frames;
        let a = smooth.links[*first].world_from_link.then(on_first);
        let b = smooth.links[*second].world_from_link.then(on_second);
        if !turns {
            // Both sides are taken at one point, so that a motion of the whole changes nothing.
            return (a.rotation.undo(b.origin - a.origin), forces_at(b.origin, &a.rotation));
        }
        // The axis of the turn, times the sine of its angle.
        let (from, to) = (&a.rotation, &b.rotation);
        let twice = from.undo(from.x.cross(to.x) + from.y.cross(to.y) + from.z.cross(to.z));
        let none = Mat3::diagonal(Vec3::repeat(twice.x.zero()));
        (twice * twice.x.constant(0.5), forces(from, &none))
    }
}
