//! What all solvers have: a rule for stopping, a count of their work, and scratch memory.

use realgap_model::{Binder, Cause, Parameter, Prior};

use super::active_set::ActiveSet;
use super::sparse::SparseSystem;
use crate::math::Vec3;
use crate::mechanism::Chunk;
use crate::problem::Problem;
use crate::real::Real;

/// When a solver stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub iterations: usize,
    pub tolerance: f64,
}

impl Stop {
    pub fn read(
        binder: &mut Binder,
        prefix: &str,
        iterations: u32,
        tolerance: f64,
        unit: &str,
    ) -> Self {
        let iterations = Parameter::whole(format!("{prefix}.iterations"), iterations, [1, 100_000]);
        let tolerance = Parameter::real(format!("{prefix}.tolerance"), tolerance, [0.0, 1.0], unit);
        Self {
            iterations: binder.whole(iterations.help("most iterations in a step")),
            tolerance: binder.real(tolerance.help("the residual at which it stops")),
        }
    }
}

/// A setting of a contact law, which a fit may doubt by a factor of three.
pub fn contact_setting(
    binder: &mut Binder,
    name: &str,
    default: f64,
    bounds: [f64; 2],
    unit: &str,
    help: &str,
) -> f64 {
    let parameter = Parameter::real(name, default, bounds, unit).help(help);
    binder.real(parameter.fits(Cause::Contact, Prior::LogNormal(3.0)))
}

/// Counts of a solver's work, in each lane.
#[derive(Clone, Copy)]
pub struct Tally<T> {
    pub iterations: T,
    pub unconverged: T,
}

impl<T: Real> Tally<T> {
    pub fn new(zero: T) -> Self {
        Self { iterations: zero, unconverged: zero }
    }

    #[inline(always)]
    pub fn iterate(&mut self, working: T::Mask) {
        self.iterations += self.iterations.constant(1.0).only(working);
    }

    #[inline(always)]
    pub fn give_up(&mut self, working: T::Mask) {
        self.unconverged += self.unconverged.constant(1.0).only(working);
    }
}

/// A solver's memory.
pub struct Scratch<T> {
    pub system: SparseSystem<T>,
    pub active_set: ActiveSet<T>,
    /// Two vectors for each block, and two for each chunk of velocities.
    pub blocks: Vec<[Vec3<T>; 2]>,
    pub chunks: Vec<[Chunk<T>; 2]>,
}

impl<T: Real> Scratch<T> {
    /// Room for the `largest` problem, and for its matrix if the solver `factors` one.
    pub fn new(factors: bool, largest: &Problem<T>) -> Self {
        Self {
            system: SparseSystem::with_capacity(usize::from(factors) * largest.free.capacity()),
            active_set: ActiveSet::with_capacity(largest),
            blocks: Vec::with_capacity(largest.blocks.capacity()),
            chunks: Vec::with_capacity(largest.free.capacity()),
        }
    }
}
