//! Time stepping: how the changes of velocity at one or more stages make up a step.

use realgap_model::Binder;

use crate::coordinates::Coordinates;
use crate::math::Vec3;
use crate::mechanism::Mechanism;
use crate::real::{Real, on_cpu};
use crate::stepper::Stepper;
use crate::tumbling::mean_spin;

/// Each pass of the implicit midpoint rule shrinks its error by about ω dt / 2.
const MIDPOINT_PASSES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrator {
    /// Velocity first, then position with the new velocity. First order, symplectic. A lone body
    /// tumbles with its energy and angular momentum kept.
    SemiImplicitEuler,
    /// Position and velocity both from the old state. First order; gains energy.
    ExplicitEuler,
    /// Forces taken halfway to the new state. Second order; keeps quadratic invariants.
    ImplicitMidpoint,
    /// The classical Runge–Kutta method. Fourth order.
    Rk4,
}

impl Integrator {
    pub fn read(binder: &mut Binder) -> Self {
        let options = [
            ("semi-implicit", Self::SemiImplicitEuler),
            ("explicit", Self::ExplicitEuler),
            ("implicit", Self::ImplicitMidpoint),
            ("rk4", Self::Rk4),
        ];
        binder.choice("integrator", &options, "time stepping of pgs, admm, convex and compliant")
    }

    /// Whether it needs contact as a force that is known from the state alone.
    pub fn is_explicit(self) -> bool {
        matches!(self, Self::ExplicitEuler | Self::Rk4)
    }
}

/// A state, with the room that an integrator needs to advance it.
pub struct Motion<T> {
    pub now: Coordinates<T>,
    stage: Coordinates<T>,
    sum: Coordinates<T>,
    rates: Vec<T>,
}

impl<T: Real> Motion<T> {
    pub fn new(mechanism: &Mechanism<T>) -> Self {
        let now = Coordinates::new(mechanism);
        Self { stage: now.clone(), sum: now.clone(), rates: now.positions.clone(), now }
    }

    pub fn step(&mut self, integrator: Integrator, stepper: &mut Stepper<T>) {
        let zero = stepper.mechanism.zero;
        match integrator {
            Integrator::SemiImplicitEuler => on_cpu!(zero, self.semi_implicit(stepper)),
            Integrator::ExplicitEuler => on_cpu!(zero, self.explicit(stepper)),
            Integrator::ImplicitMidpoint => on_cpu!(zero, self.midpoint(stepper)),
            Integrator::Rk4 => on_cpu!(zero, self.runge_kutta(stepper)),
        }
        stepper.collision.end_step();
    }

    #[inline(always)]
    fn semi_implicit(&mut self, stepper: &mut Stepper<T>) {
        stepper.solve(&self.now, &self.now.velocities, 1.0);
        self.now.accelerate(&stepper.change, 1.0);
        self.stage.copy_from(&self.now);
        let mechanism = &stepper.mechanism;
        for tree in mechanism.trees.iter().filter(|tree| tree.lone.is_some()) {
            let (chunk, moments) =
                (tree.dofs.start / 6, mechanism.links[tree.links.start].moments());
            let spin = Vec3::from_slice(&self.now.velocities[chunk][3..]);
            let mean = mean_spin(moments, spin, stepper.dt);
            self.stage.velocities[chunk][3..].copy_from_slice(&mean.array());
            self.now.velocities[chunk][3..].copy_from_slice(&(mean + (mean - spin)).array());
        }
        self.stage.rates(mechanism, &mut self.rates);
        self.now.drift(&self.rates, stepper.dt);
        self.finish(stepper);
    }

    #[inline(always)]
    fn explicit(&mut self, stepper: &mut Stepper<T>) {
        stepper.solve(&self.now, &self.now.velocities, 0.0);
        self.now.rates(&stepper.mechanism, &mut self.rates);
        self.now.accelerate(&stepper.change, 1.0);
        self.now.drift(&self.rates, stepper.dt);
        self.finish(stepper);
    }

    /// Eases bodies out of excess overlaps, and leaves them no speed from that.
    #[inline(always)]
    fn finish(&mut self, stepper: &Stepper<T>) {
        if stepper.is_easing {
            self.stage.copy_from(&self.now);
            self.stage.velocities.copy_from_slice(&stepper.easing);
            self.stage.rates(&stepper.mechanism, &mut self.rates);
            self.now.drift(&self.rates, stepper.dt);
        }
        self.now.normalise(&stepper.mechanism);
    }

    #[inline(always)]
    fn midpoint(&mut self, stepper: &mut Stepper<T>) {
        self.stage.copy_from(&self.now);
        for _ in 0..MIDPOINT_PASSES {
            stepper.solve(&self.stage, &self.now.velocities, 0.5);
            self.stage.velocities.copy_from_slice(&self.now.velocities);
            self.stage.accelerate(&stepper.change, 0.5);
            self.stage.rates(&stepper.mechanism, &mut self.rates);
            self.move_stage(stepper, 0.5);
        }
        self.now.accelerate(&stepper.change, 1.0);
        self.now.drift(&self.rates, stepper.dt);
        self.finish(stepper);
    }

    #[inline(always)]
    fn runge_kutta(&mut self, stepper: &mut Stepper<T>) {
        self.stage.copy_from(&self.now);
        self.sum.copy_from(&self.now);
        for (sixths, next_stage) in [(1.0, 0.5), (2.0, 0.5), (2.0, 1.0), (1.0, 1.0)] {
            stepper.solve(&self.stage, &self.now.velocities, 0.0);
            self.stage.rates(&stepper.mechanism, &mut self.rates);
            self.sum.accelerate(&stepper.change, sixths / 6.0);
            self.sum.drift(&self.rates, stepper.dt * sixths / 6.0);
            self.move_stage(stepper, next_stage);
        }
        self.now.copy_from(&self.sum);
        self.finish(stepper);
    }

    /// Puts the stage this fraction of a step ahead, along the latest slopes.
    #[inline(always)]
    fn move_stage(&mut self, stepper: &Stepper<T>, fraction: f64) {
        self.stage.copy_from(&self.now);
        self.stage.accelerate(&stepper.change, fraction);
        self.stage.drift(&self.rates, stepper.dt * fraction);
        self.stage.normalise(&stepper.mechanism);
    }
}
