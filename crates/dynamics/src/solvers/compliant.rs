//! Hunt–Crossley contact (1975) with regularised Coulomb friction: contact as a force.
//!
//! ```text
//! fₙ = k δ₊ (1 + d δ̇)₊        fₜ = −μ fₙ vₜ / max(‖vₜ‖, vₛ)
//! ```
//!
//! δ is the overlap at each contact point. Nothing ever quite sticks: under load it creeps at up
//! to vₛ. The implicit integrators take δ and vₜ at the end of the step, which is stable at any
//! stiffness. The explicit ones take them from the state, and need dt below both √(m/k) and
//! vₛ/(μ g).

use realgap_model::Binder;

use super::gauss_seidel::{ContactLaw, sliding_after, sliding_mobility, sweep, within_disc};
use super::shared::{Scratch, Stop, Tally, contact_setting};
use crate::math::{Vec3, vec3};
use crate::problem::{Block, Problem};
use crate::real::Real;

#[derive(Clone, Copy, Debug)]
pub struct Compliant<T> {
    pub stop: Stop,
    pub stiffness: T,
    pub dissipation: T,
    pub slip_speed: T,
}

impl Compliant<f64> {
    pub fn read(binder: &mut Binder) -> Self {
        let stop = Stop::read(binder, "compliant", 50, 1e-5, "m/s");
        Self {
            stop,
            stiffness: contact_setting(
                binder,
                "compliant.stiffness",
                5e4,
                [10.0, 1e10],
                "N/m",
                "k of each contact point",
            ),
            dissipation: contact_setting(
                binder,
                "compliant.dissipation",
                3.0,
                [1e-6, 1e3],
                "s/m",
                "d; more means less bounce",
            ),
            slip_speed: contact_setting(
                binder,
                "compliant.slip_speed",
                1e-4,
                [1e-8, 1.0],
                "m/s",
                "the slip at which friction is full",
            ),
        }
    }
}

impl<T: Real> Compliant<T> {
    #[inline(always)]
    pub fn solve(&self, problem: &mut Problem<T>, scratch: &mut Scratch<T>, tally: &mut Tally<T>) {
        let law = OverStep { law: *self, dt: problem.dt, explicit: problem.explicit };
        sweep(problem, &law, self.stop, scratch, tally);
    }
}

struct OverStep<T> {
    law: Compliant<T>,
    dt: f64,
    explicit: bool,
}

impl<T: Real> ContactLaw<T> for OverStep<T> {
    #[inline(always)]
    fn respond(&self, block: &Block<T>, gap: T, friction: T, velocity: Vec3<T>) -> Vec3<T> {
        let Compliant { stiffness, dissipation, slip_speed, .. } = self.law;
        let per_overlap = stiffness * self.dt;
        if self.explicit {
            let v = block.start_velocity;
            let normal =
                per_overlap * (-gap).at_least(0.0) * (-dissipation * v.z + 1.0).at_least(0.0);
            let drag = -friction * normal / v.tangential().max(slip_speed);
            return vec3(v.x * drag, v.y * drag, normal);
        }
        // With vₙ = v* + w λ, the law is λ = k dt (a − dt w λ)(b − d w λ): take the smaller root.
        let w = sliding_mobility(block, friction);
        let unpushed = velocity.z - w * block.impulse.z;
        let a = (-gap - unpushed * self.dt).at_least(0.0);
        let b = (-dissipation * unpushed + 1.0).at_least(0.0);
        let quadratic = per_overlap * dissipation * w * w * self.dt;
        let linear = per_overlap * w * (a * dissipation + b * self.dt) + 1.0;
        let constant = per_overlap * a * b;
        let root = (linear * linear - quadratic * constant * 4.0).at_least(0.0).sqrt();
        let normal = constant * 2.0 / (linear + root);
        // Below vₛ friction is a damper of μ λₙ / vₛ, in series with the block's own mobility.
        let (limit, w) = (friction * normal, block.tangent_mobility);
        let (slip, gain) =
            (sliding_after(block, velocity, normal), limit / (limit * w + slip_speed));
        let (x, y) = (block.impulse.x * w - slip[0], block.impulse.y * w - slip[1]);
        within_disc(vec3(x * gain, y * gain, normal), limit)
    }
}
