//! A solver and an integrator, read from named parameters.

use realgap_model::{Binder, Error, Result, Scene};

use crate::integrator::Integrator;
use crate::solvers::{Method, Solver};

/// How one world is stepped.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(crate) solver: Solver<f64>,
    pub(crate) integrator: Integrator,
}

impl Settings {
    /// Declares the parameters of a method, and reads their values.
    pub fn read(method: Method, binder: &mut Binder) -> Self {
        Self { integrator: Integrator::read(binder), solver: Solver::read(method, binder) }
    }

    /// Whether worlds with these two settings fit in lanes of one simulator. Physical settings,
    /// such as stiffness, may differ.
    pub fn can_share(&self, other: &Self) -> bool {
        self.integrator == other.integrator && self.solver.can_share(&other.solver)
    }

    /// Refuses what makes no sense together.
    pub(crate) fn check(&self, scene: &Scene) -> Result<()> {
        let is_force_law = matches!(self.solver, Solver::Compliant(_));
        let mut materials = scene.pair_materials.values().chain([&scene.material]);
        let refusal = if self.integrator.is_explicit() && !is_force_law {
            "an explicit integrator needs contact as a force known from the state, but this \
             solver finds impulses from the velocity at the end of the step; use \
             integrator=semi-implicit or implicit, or the engine `compliant`"
        } else if is_force_law && materials.any(|material| material.restitution > 0.0) {
            "restitution: Hunt–Crossley contact has no such coefficient; its bounce follows from \
             compliant.dissipation and the speed of impact"
        } else {
            return Ok(());
        };
        Err(Error::Unsupported(refusal.into()))
    }
}
