//! The contract between the rollout loop and a physics engine.

use std::sync::Arc;

use realgap_model::{
    Contact, Error, Feature, Parameter, Pose, Result, Scene, Shape, State, Values,
};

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

impl SolverStats {
    /// This work together with some that was done `earlier`.
    pub fn after(self, earlier: Self) -> Self {
        Self {
            iterations: self.iterations.map(|own| own + earlier.iterations.unwrap_or(0)),
            unconverged: self.unconverged.map(|own| own + earlier.unconverged.unwrap_or(0)),
            inside_seconds: self
                .inside_seconds
                .map(|own| own + earlier.inside_seconds.unwrap_or(0.0)),
        }
    }
}

/// How an engine's equations of motion can be inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inversion {
    /// [`crate::InverseDynamics`] is their inverse.
    Exact,
    /// From the acceleration that one step reaches under a known effort.
    ByOneStep,
    /// Not at all: its joints take several steps to settle, so one step says nothing.
    Impossible,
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

    /// What it can represent beyond the basics. A scene with any other feature is refused before it
    /// gets to [`Self::build`].
    fn features(&self) -> &[Feature] {
        &[]
    }

    /// Whether it applies [`Scene::servos`] itself. If not, it is given scenes without them, and
    /// their efforts as commands, one step at a time.
    fn has_servos(&self) -> bool {
        false
    }

    /// What it gets wrong about this shape when it rolls about its z axis, for the note of a row in
    /// which it does.
    fn rolling_fault(&self, _shape: &Shape) -> Option<&str> {
        None
    }

    /// How to find the effort that a motion needs, by its own account.
    fn inversion(&self) -> Inversion {
        Inversion::ByOneStep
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

    /// The form of it that holds this many worlds at once, if that is another; or a refusal.
    fn for_batch(&self, _worlds: usize) -> Result<Option<Arc<dyn Engine>>> {
        Ok(None)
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

    /// Starts those worlds again that are given a state. The others go on from where they are.
    fn reset_some(&mut self, starts: &[Option<&State>]) -> Result<()> {
        let state = |(world, start): (usize, &Option<&State>)| match start {
            Some(start) => Ok((*start).clone()),
            None => self.state(world),
        };
        let states: Vec<State> = starts.iter().enumerate().map(state).collect::<Result<_>>()?;
        self.reset(&Vec::from_iter(&states))
    }

    /// Takes the steps. Appends `world_from_body` to `poses` for each report, tracked body and
    /// world; worlds vary fastest and reports slowest.
    fn advance(&mut self, steps: &Steps, poses: &mut Vec<Pose>) -> Result<()>;

    /// The present position and velocity of a motor's joint. Cheap: read at every control tick.
    fn motor_state(&self, world: usize, motor: usize) -> (f64, f64);

    /// The same of any body's revolute or prismatic joint.
    fn joint_state(&mut self, world: usize, body: usize) -> Result<(f64, f64)> {
        Ok(self.state(world)?[body].axis())
    }

    /// Fills in what each motor exerted during the last step, in N·m or N.
    fn motor_efforts(&mut self, _world: usize, _efforts: &mut [f64]) -> Result<()> {
        Err(efforts_not_reported())
    }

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

    /// If it works in another process, the processor time of that process since the last reset, in
    /// s. That is then its cost, in place of the calling thread's time.
    fn worker_seconds(&self) -> Option<f64> {
        None
    }
}

pub(crate) fn efforts_not_reported() -> Error {
    Error::Unsupported("the effort of its motors, which it does not report".into())
}
