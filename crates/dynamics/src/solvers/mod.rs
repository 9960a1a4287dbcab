//! The contact solvers, one a file. Each takes the same [`Problem`].

mod active_set;
mod admm;
mod compliant;
mod convex;
mod dense;
mod elimination;
mod gauss_seidel;
mod pgs;
mod shared;
mod sparse;

use realgap_model::Binder;

use crate::collision::Needs;
use crate::problem::Problem;
use crate::real::{Real, on_cpu};
use admm::Admm;
use compliant::Compliant;
use convex::Convex;
use pgs::Pgs;
pub use shared::{Scratch, Tally};

/// A contact model and the way it is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Rigid contact by projected Gauss–Seidel.
    Pgs,
    /// Rigid contact by the alternating direction method of multipliers.
    Admm,
    /// Convex compliant contact by Newton's method.
    Convex,
    /// Hunt–Crossley contact with regularised friction.
    Compliant,
}

#[derive(Clone, Copy, Debug)]
pub enum Solver<T> {
    Pgs(Pgs),
    Admm(Admm),
    Convex(Convex<T>),
    Compliant(Compliant<T>),
}

impl Solver<f64> {
    pub fn read(method: Method, binder: &mut Binder) -> Self {
        match method {
            Method::Pgs => Self::Pgs(Pgs::read(binder)),
            Method::Admm => Self::Admm(Admm::read(binder)),
            Method::Convex => Self::Convex(Convex::read(binder)),
            Method::Compliant => Self::Compliant(Compliant::read(binder)),
        }
    }

    pub fn can_share(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Pgs(a), Self::Pgs(b)) => a == b,
            (Self::Admm(a), Self::Admm(b)) => a == b,
            (Self::Convex(a), Self::Convex(b)) => a.stop == b.stop,
            (Self::Compliant(a), Self::Compliant(b)) => a.stop == b.stop,
            _ => false,
        }
    }

    /// The settings that may differ from lane to lane.
    fn physical(&self) -> [f64; 3] {
        match *self {
            Self::Convex(Convex { stiffness, relaxation, slip, .. }) => {
                [stiffness, relaxation, slip]
            }
            Self::Compliant(Compliant { stiffness, dissipation, slip_speed, .. }) => {
                [stiffness, dissipation, slip_speed]
            }
            _ => [0.0; 3],
        }
    }
}

impl<T: Real> Solver<T> {
    /// Solvers that can share, a lane each.
    pub fn gather(zero: T, solvers: &[Solver<f64>]) -> Self {
        let [stiffness, damping, slip] =
            [0, 1, 2].map(|k| zero.gather(solvers, |s| s.physical()[k]));
        match solvers[0] {
            Solver::Pgs(pgs) => Self::Pgs(pgs),
            Solver::Admm(admm) => Self::Admm(admm),
            Solver::Convex(Convex { stop, .. }) => {
                Self::Convex(Convex { stop, stiffness, relaxation: damping, slip })
            }
            Solver::Compliant(Compliant { stop, .. }) => Self::Compliant(Compliant {
                stop,
                stiffness,
                dissipation: damping,
                slip_speed: slip,
            }),
        }
    }

    /// How it wants its contacts at the step size `dt`.
    #[inline(always)]
    pub fn needs(&self, dt: T) -> Needs<T> {
        let horizon = if let Self::Convex(convex) = self { dt + convex.relaxation } else { dt };
        Needs {
            lookahead: horizon * 1.5,
            is_convex: matches!(self, Self::Convex(_)),
            is_rigid: matches!(self, Self::Pgs(_) | Self::Admm(_)),
            even_restarts: matches!(self, Self::Pgs(_)),
        }
    }

    /// Solves a problem of rigid, frictionless contact, whatever this solver's own law.
    pub fn push_apart(problem: &mut Problem<T>, scratch: &mut Scratch<T>, zero: T) {
        on_cpu!(zero, Pgs::FOR_OVERLAPS.solve(problem, scratch, &mut Tally::new(zero)));
    }

    /// Finds the impulses. On entry u agrees with the warm start.
    pub fn solve(&self, problem: &mut Problem<T>, scratch: &mut Scratch<T>, tally: &mut Tally<T>) {
        let cpu = tally.iterations;
        match self {
            Self::Pgs(pgs) => on_cpu!(cpu, pgs.solve(problem, scratch, tally)),
            Self::Admm(admm) => on_cpu!(cpu, admm.solve(problem, scratch, tally)),
            Self::Convex(convex) => on_cpu!(cpu, convex.solve(problem, scratch, tally)),
            Self::Compliant(compliant) => on_cpu!(cpu, compliant.solve(problem, scratch, tally)),
        }
    }
}
