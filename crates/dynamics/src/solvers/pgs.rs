//! Rigid contact by warm-started projected Gauss–Seidel, the method of most game engines.
//!
//! ```text
//! 0 ≤ λₙ ⊥ vₙ − target ≥ 0        λₜ = the nearest to stopping the slip within the friction set
//! ```
//!
//! The set is the disc ‖λₜ‖ ≤ μ λₙ, or the square |λₓ|, |λᵧ| ≤ μ λₙ, which grips √2 times harder
//! along its diagonals. Sweeps are cheap, but a high mass ratio among many bodies needs many.

use realgap_model::Binder;

use super::gauss_seidel::{
    ContactLaw, rigid_normal, sliding_after, sliding_mobility, sweep, within_disc,
};
use super::shared::{Scratch, Stop, Tally};
use crate::math::{Vec3, vec3};
use crate::problem::{Block, Problem};
use crate::real::Real;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pgs {
    stop: Stop,
    pyramid: bool,
}

impl Pgs {
    pub const FOR_OVERLAPS: Self =
        Self { stop: Stop { iterations: 200, tolerance: 1e-6 }, pyramid: false };

    pub fn read(binder: &mut Binder) -> Self {
        let cones = [("cone", false), ("pyramid", true)];
        Self {
            stop: Stop::read(binder, "pgs", 200, 1e-5, "m/s"),
            pyramid: binder.choice(
                "pgs.cone",
                &cones,
                "Coulomb's cone, or a square pyramid around it",
            ),
        }
    }

    #[inline(always)]
    pub fn solve<T: Real>(
        &self,
        problem: &mut Problem<T>,
        scratch: &mut Scratch<T>,
        tally: &mut Tally<T>,
    ) {
        sweep(problem, self, self.stop, scratch, tally);
    }
}

impl<T: Real> ContactLaw<T> for Pgs {
    fn is_coulomb(&self) -> bool {
        !self.pyramid
    }

    #[inline(always)]
    fn respond(&self, block: &Block<T>, _gap: T, friction: T, velocity: Vec3<T>) -> Vec3<T> {
        let mobility = sliding_mobility(block, friction);
        let normal = rigid_normal(block, velocity.z, mobility).at_least(0.0);
        // One step length for both tangents, so that a sliding impulse ends opposite the slip.
        let (slip, mass) = (sliding_after(block, velocity, normal), block.tangent_mobility.recip());
        let sticking =
            vec3(block.impulse.x - slip[0] * mass, block.impulse.y - slip[1] * mass, normal);
        let limit = friction * normal;
        if self.pyramid {
            sticking.within(vec3(limit, limit, normal))
        } else {
            within_disc(sticking, limit)
        }
    }
}
