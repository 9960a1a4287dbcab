//! Engines in other processes, driven by the protocol of `docs/own-simulator.md`.

mod channel;
mod drake;
mod greeting;
mod lease;
mod links;
mod mujoco;
mod process;
mod processor_time;
mod pybullet;
mod python;
mod scene_json;
mod simulation;
mod stops;

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use realgap_model::{Binder, Error, Feature, Parameter, Result, Shape, State, require};
use serde_json::{Map, Value as Json};

use crate::{Engine, Simulation, World};
use channel::Channel;

use greeting::Greeting;
use lease::Pool;
use python::Package;
pub use simulation::BodyReadBack;
use simulation::{MAX_STEPS, WorkerSimulation};
use stops::Stops;

/// The source of the Python module that speaks the protocol.
pub const PYTHON_PROTOCOL: &str = python::module!("protocol").1;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// The most processes that one batch may start.
const MAX_WORKERS: usize = 64;

static OWN_PYTHON: OnceLock<OsString> = OnceLock::new();

/// Names the interpreter that this program runs in, which then stands in for `python3`.
pub fn use_python(interpreter: OsString) {
    OWN_PYTHON.get_or_init(|| interpreter);
}

/// `mujoco`, `pybullet` and `drake`, on the interpreter that `REALGAP_PYTHON` names, or else
/// `python3`. No process starts until one of them is asked for its version or a simulation.
pub fn python_engines() -> Vec<Arc<dyn Engine>> {
    let python = std::env::var_os("REALGAP_PYTHON").filter(|path| !path.is_empty());
    let python = python.or(OWN_PYTHON.get().cloned()).unwrap_or_else(|| "python3".into());
    vec![
        Arc::new(WorkerEngine::mujoco(&python)),
        Arc::new(WorkerEngine::pybullet(&python)),
        Arc::new(WorkerEngine::drake(&python)),
    ]
}

/// A user's own simulator, started by `command` when first needed. The command is split into words
/// as a shell would, but no shell runs it.
pub fn command_engine(name: &str, command: &str) -> Result<Arc<dyn Engine>> {
    Ok(Arc::new(WorkerEngine::command(name, command)?))
}

/// An engine whose simulations run in a pool of worker processes.
#[derive(Clone)]
pub struct WorkerEngine {
    name: String,
    summary: String,
    origin: Origin,
    timeout: Option<Duration>,
    greeting: OnceLock<Result<Greeting>>,
    pool: Arc<Pool>,
    /// Whether its worlds share workers.
    shares_workers: bool,
}

#[derive(Clone)]
enum Origin {
    Python { interpreter: OsString, package: &'static Package },
    Command { program: String, arguments: Vec<String> },
}

impl WorkerEngine {
    /// MuJoCo, from the packages of this Python interpreter.
    pub fn mujoco(interpreter: impl Into<OsString>) -> Self {
        Self::python(interpreter.into(), &mujoco::PACKAGE)
    }

    /// PyBullet, from the packages of this Python interpreter.
    pub fn pybullet(interpreter: impl Into<OsString>) -> Self {
        Self::python(interpreter.into(), &pybullet::PACKAGE)
    }

    /// Drake, from the packages of this Python interpreter.
    pub fn drake(interpreter: impl Into<OsString>) -> Self {
        Self::python(interpreter.into(), &drake::PACKAGE)
    }

    /// See [`command_engine`].
    pub fn command(name: &str, command: &str) -> Result<Self> {
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(Error::Input(format!(
                "a worker cannot be called `{name}`; use letters, digits, - and _"
            )));
        }
        let refuse = |fault| Error::Input(format!("the command of worker `{name}` {fault}"));
        let words = shlex::split(command)
            .ok_or_else(|| refuse(format!("has an unclosed quote: {command}")))?;
        let (program, arguments) = words.split_first().ok_or_else(|| refuse("is empty".into()))?;
        let origin = Origin::Command { program: program.clone(), arguments: arguments.into() };
        Ok(Self::new(name, format!("Your own simulator: {command}"), origin))
    }

    /// With the longest wait for one answer, in place of `REALGAP_WORKER_TIMEOUT`.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// What the engine made of each moving body of `world`, when put in `state`.
    pub fn read_back(&self, world: &World, state: &State) -> Result<Vec<BodyReadBack>> {
        let mut simulation = self.load(world)?;
        simulation.reset(&[state])?;
        simulation.read_back()
    }

    fn python(interpreter: OsString, package: &'static Package) -> Self {
        Self::new(package.name, package.summary.into(), Origin::Python { interpreter, package })
    }

    fn new(name: &str, summary: String, origin: Origin) -> Self {
        Self {
            name: name.into(),
            summary,
            origin,
            timeout: None,
            greeting: OnceLock::new(),
            pool: Arc::default(),
            shares_workers: false,
        }
    }

    fn start_worker(&self) -> Result<(Channel, Greeting)> {
        let timeout = self.timeout.map_or_else(timeout_from_environment, Ok)?;
        let start = |command| {
            let mut channel = Channel::open(&self.name, command, timeout)?;
            let greeting = Greeting::receive(&self.name, &mut channel)?;
            Ok((channel, greeting))
        };
        match &self.origin {
            Origin::Python { interpreter, package } => start(package.command(interpreter))
                .map_err(|cause| package.advice(interpreter, &cause)),
            Origin::Command { program, arguments } => {
                let mut command = Command::new(program);
                command.args(arguments);
                start(command)
            }
        }
    }

    /// The first worker's greeting. If that one does not start, no other is tried.
    fn greeting(&self) -> Result<&Greeting> {
        let greeting = self.greeting.get_or_init(|| {
            let (channel, greeting) = self.start_worker()?;
            self.pool.add(channel);
            Ok(greeting)
        });
        greeting.as_ref().map_err(Error::clone)
    }

    fn load(&self, world: &World) -> Result<WorkerSimulation> {
        self.greeting()?;
        world.scene.require_only(self.features())?;
        let (mut request, stops, max_steps) = match &self.origin {
            Origin::Python { package, .. } => {
                ((package.model)(world)?, Stops::new(world.scene, world.dt), package.max_steps)
            }
            Origin::Command { .. } => (scene_json::scene(world.scene), Stops::default(), MAX_STEPS),
        };
        let settings = Binder::read(world.values, |binder| {
            let setting = |parameter: Parameter| {
                let own_name = parameter.name[self.name.len() + 1..].to_owned();
                (own_name, serde_json::json!(binder.value(parameter)))
            };
            self.parameters().into_iter().map(setting).collect::<Map<_, _>>()
        });
        request["settings"] = Json::Object(settings?);
        request["dt"] = world.dt.into();
        let worker = self.pool.lease(self.shares_workers, || Ok(self.start_worker()?.0))?;
        WorkerSimulation::load(worker, world, &request, stops, max_steps)
    }
}

fn timeout_from_environment() -> Result<Duration> {
    let Ok(text) = std::env::var("REALGAP_WORKER_TIMEOUT") else { return Ok(DEFAULT_TIMEOUT) };
    let timeout = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    timeout.filter(|timeout| !timeout.is_zero()).ok_or_else(|| {
        Error::Input(format!("REALGAP_WORKER_TIMEOUT cannot be `{text}`; it takes seconds above 0"))
    })
}

impl Engine for WorkerEngine {
    fn name(&self) -> &str {
        &self.name
    }

    fn summary(&self) -> &str {
        &self.summary
    }

    fn version(&self) -> Result<String> {
        Ok(self.greeting()?.version.clone())
    }

    /// A user's worker is started to learn these. If it fails, it has none, and `version` says why.
    fn parameters(&self) -> Vec<Parameter> {
        match &self.origin {
            Origin::Python { package, .. } => (package.parameters)(),
            Origin::Command { .. } => {
                self.greeting().map(|greeting| greeting.parameters.clone()).unwrap_or_default()
            }
        }
    }

    fn features(&self) -> &[Feature] {
        if let Origin::Python { package, .. } = self.origin { package.features } else { &[] }
    }

    fn has_servos(&self) -> bool {
        matches!(self.origin, Origin::Python { package, .. } if package.has_servos)
    }

    fn rolling_fault(&self, shape: &Shape) -> Option<&str> {
        if let Origin::Python { package, .. } = self.origin {
            (package.rolling_fault)(shape)
        } else {
            None
        }
    }

    fn for_batch(&self, worlds: usize) -> Result<Option<Arc<dyn Engine>>> {
        if self.greeting()?.has_slots {
            return Ok(Some(Arc::new(Self { shares_workers: true, ..self.clone() })));
        }
        let name = &self.name;
        let refusal = format!(
            "{name} needs a process for each world, so a batch of it has at most {MAX_WORKERS}"
        );
        require(worlds <= MAX_WORKERS, refusal).map(|()| None)
    }

    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        Ok(Box::new(self.load(&worlds[0])?))
    }
}
