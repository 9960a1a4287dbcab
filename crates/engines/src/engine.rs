//! The contract between the rollout loop and a physics engine.

use realgap_model::{Contact, Parameter, Pose, Result, Scene, State, Values};

/// One world to simulate.
#[derive(Clone, Copy, Debug)]
pub struct World<'a> {
    /// What is in it.
    pub scene: &'a Scene,
    /// Step size, in s.
    pub dt: f64,
    /// Checked parameter values. An engine reads its own and ignores the rest.
    pub values: &'a Values,
    /// The bodies whose poses [`Simulation::advance`] reports.
    pub tracked: &'a [usize],
}

/// A run of steps with no feedback in between.
#[derive(Clone, Copy, Debug)]
pub struct Steps<'a> {
    /// How many.
    pub count: usize,
    /// A command for each step, motor and world; worlds vary fastest and steps slowest.
    pub commands: &'a [f64],
    /// Report poses once this many of the steps are done: increasing, from 1 to `count`.
    pub report_after: &'a [usize],
}

/// How hard a solver has worked since the last reset.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SolverStats {
    /// Solver iterations over all steps, if the engine counts them.
    pub iterations: Option<u64>,
    /// Solves that stopped at the iteration limit, short of their tolerance.
    pub unconverged: Option<u64>,
    /// For another project's engine, the time spent inside it, in s.
    pub inside_seconds: Option<f64>,
}

/// A physics engine: a name, its settings, and a way to build simulations.
pub trait Engine: Send + Sync {
    /// The name that `-e` takes.
    fn name(&self) -> &str;

    /// One line on its method.
    fn summary(&self) -> &str;

    /// Its version, or an input error that says how to install it.
    fn version(&self) -> Result<String>;

    /// Its settings. Their names start with a prefix of its own, such as `pgs.`.
    fn parameters(&self) -> Vec<Parameter>;

    /// Whether it works on the calling thread, so that the thread's processor time is its cost.
    fn runs_in_process(&self) -> bool {
        true
    }

    /// The most worlds that one simulation can step together.
    fn lanes(&self) -> usize {
        1
    }

    /// Whether two worlds can be in one simulation. They must then share `dt`, the tracked
    /// bodies and the number of motors.
    fn can_share(&self, _first: &World, _second: &World) -> bool {
        false
    }

    /// Builds a simulation of 1 to [`Self::lanes`] worlds that can share it, to be reset before
    /// use. Sets every value that affects the result, and refuses by name, with
    /// [`realgap_model::Error::Unsupported`], whatever it cannot represent.
    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>>;
}

/// Worlds being stepped by an engine.
///
/// Divergence is an outcome, not an error: a world that has blown up reports NaN poses from then
/// on, and is never restarted. Errors are for an engine that has itself broken down.
pub trait Simulation: Send {
    /// Starts again from one state for each world, forgetting all that came before.
    fn reset(&mut self, starts: &[&State]) -> Result<()>;

    /// Takes the steps. Appends `world_from_body` to `poses` for each report, tracked body and
    /// world; worlds vary fastest and reports slowest.
    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()>;

    /// The present position and velocity of a motor's joint. Cheap: read at every control tick.
    fn motor_state(&self, world: usize, motor: usize) -> (f64, f64);

    /// The present state of every joint.
    fn state(&mut self, world: usize) -> Result<State>;

    /// The contacts of the last step, or `None` if the engine does not expose its impulses.
    fn contacts(&mut self, _world: usize) -> Result<Option<Vec<Contact>>> {
        Ok(None)
    }

    /// The solver's work in one world.
    fn stats(&self, _world: usize) -> SolverStats {
        SolverStats::default()
    }
}
