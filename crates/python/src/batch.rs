//! A scenario's worlds, with flat arrays in and out. `python/realgap/_batch.py` gives them their shapes.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use realgap::engines::{Catalogue, Engine, command_engine};
use realgap::gap::{Chosen, ParamsSource};
use realgap::model::{Result, Value, Values};
use realgap::rollout::Batch;
use realgap::scenarios::{self, JointRanges};

use crate::errors::exception;
use crate::threads::{POLL, Threaded};

pub type Numbers<'py> = Bound<'py, PyArray1<f64>>;

/// A parameter's value, as Python has it.
#[derive(FromPyObject, IntoPyObject)]
pub enum Given {
    Switch(bool),
    Number(f64),
    Choice(String),
}

impl From<Given> for Value {
    fn from(given: Given) -> Self {
        match given {
            Given::Switch(on) => Self::Switch(on),
            Given::Number(number) => Self::Number(number),
            Given::Choice(word) => Self::Choice(word),
        }
    }
}

impl From<Value> for Given {
    fn from(value: Value) -> Self {
        match value {
            Value::Switch(on) => Self::Switch(on),
            Value::Number(number) => Self::Number(number),
            Value::Choice(word) => Self::Choice(word),
        }
    }
}

fn values(given: BTreeMap<String, Given>) -> Values {
    given.into_iter().map(|(name, value)| (name, value.into())).collect()
}

/// An engine by its name, which with a command is that of a worker.
pub fn find_engine((name, command): (String, Option<String>)) -> Result<Arc<dyn Engine>> {
    let engine = command
        .map_or_else(|| Catalogue::default().get(&name), |own| command_engine(&name, &own))?;
    engine.version().map(|_| engine)
}

struct Inner {
    worlds: scenarios::Worlds,
    /// Those of the parameter file, or why there are none.
    ranges: Result<JointRanges>,
}

#[pyclass(frozen, module = "realgap._core")]
pub struct Worlds(Threaded<Inner>);

impl Worlds {
    fn read<'py>(
        &self,
        py: Python<'py>,
        read: impl FnOnce(&mut Batch) -> Result<Vec<f64>> + Send,
    ) -> PyResult<Numbers<'py>> {
        Ok(PyArray1::from_vec(py, self.0.quickly(py, |own| read(&mut own.worlds.batch))?))
    }

    fn look<R: Send>(
        &self,
        py: Python,
        look: impl FnOnce(&scenarios::Worlds) -> R + Send,
    ) -> PyResult<R> {
        self.0.here(py, |own| Ok(look(&own.worlds)))
    }
}

#[pymethods]
impl Worlds {
    #[new]
    fn new(
        py: Python,
        scenario: PathBuf,
        size: (usize, Option<usize>),
        engine: (String, Option<String>),
        params: Option<String>,
        set: BTreeMap<String, Given>,
    ) -> PyResult<Self> {
        let (count, threads) = size;
        let build = move |is_serial| {
            let (library, engine, set) = (realgap::library(), find_engine(engine)?, values(set));
            let scenarios = [library.scenario(&scenario.to_string_lossy(), None)?];
            let source = params.as_deref().map_or(ParamsSource::Nominal, ParamsSource::from);
            let chosen = Chosen::new(
                source,
                set.clone(),
                &scenarios,
                std::slice::from_ref(&engine),
                &library,
            )?;
            let values = chosen.values(&scenarios[0], &*engine)?;
            let mut worlds = scenarios::Worlds::with_values(&scenarios[0], engine, count, &values)?;
            worlds.batch.is_serial = is_serial;
            let is_open =
                |name: &str| !set.contains_key(name) && worlds.registry.find(name).is_some();
            Ok(Inner { ranges: chosen.ranges(is_open), worlds })
        };
        Threaded::new(py, threads, build).map(Self)
    }

    /// The names of its positions, velocities, controls, bodies and parameters.
    fn names(&self, py: Python) -> PyResult<[Vec<String>; 5]> {
        self.look(py, |worlds| {
            let [positions, velocities] = worlds.batch.state_names();
            let bodies = worlds.batch.experiment(0).scene.bodies.iter().map(|own| own.name.clone());
            let parameters = worlds.registry.iter().map(|own| own.name.clone());
            [positions, velocities, worlds.control_names(), bodies.collect(), parameters.collect()]
        })
    }

    fn dt(&self, py: Python) -> PyResult<f64> {
        self.look(py, |worlds| worlds.batch.experiment(0).dt)
    }

    fn control_ranges(&self, py: Python) -> PyResult<Vec<[f64; 3]>> {
        self.look(py, |worlds| worlds.batch.control_ranges())
    }

    /// Sets some values in each of the worlds of these numbers.
    fn set(&self, py: Python, changes: Vec<(usize, BTreeMap<String, Given>)>) -> PyResult<()> {
        let changes = changes.into_iter().map(|(world, given)| (world, values(given))).collect();
        self.0.pooled(py, |own| own.worlds.set_each(changes))
    }

    fn get(&self, py: Python, name: &str) -> PyResult<Vec<Given>> {
        Ok(self
            .look(py, |worlds| worlds.get(name))?
            .map_err(exception)?
            .into_iter()
            .map(Given::from)
            .collect())
    }

    /// The parameters that have a range.
    fn ranged(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.here(py, |own| {
            Ok(own.ranges.clone()?.ranges().iter().map(|own| own.name.clone()).collect())
        })
    }

    /// Sets those in some worlds, each from a standard normal step for each range.
    fn draw(&self, py: Python, steps: Vec<(usize, Vec<f64>)>) -> PyResult<()> {
        self.0.pooled(py, |own| {
            let ranges = own.ranges.as_ref().map_err(Clone::clone)?;
            own.worlds.set_each(
                steps.iter().map(|(world, steps)| (*world, ranges.values(steps))).collect(),
            )
        })
    }

    fn reset(
        &self,
        py: Python,
        mask: PyReadonlyArray1<bool>,
        positions: Option<PyReadonlyArray1<f64>>,
        velocities: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<()> {
        let (mask, [positions, velocities]) =
            (mask.to_vec()?, [positions, velocities].map(|own| own.map(|own| own.to_vec())));
        let (positions, velocities) = (positions.transpose()?, velocities.transpose()?);
        self.0.quickly(py, |own| {
            own.worlds.batch.reset_to(&mask, positions.as_deref(), velocities.as_deref())
        })
    }

    /// Takes the steps in stretches, between which Python hears of Ctrl-C.
    fn step(&self, py: Python, controls: PyReadonlyArray1<f64>, mut steps: usize) -> PyResult<()> {
        let (controls, mut stretch) = (controls.to_vec()?, 16);
        loop {
            let (began, now) = (Instant::now(), steps.min(stretch));
            self.0.quickly(py, |own| own.worlds.batch.step(&controls, now))?;
            steps -= now;
            if steps == 0 {
                return Ok(());
            }
            py.check_signals()?;
            stretch = if began.elapsed() < POLL / 2 { (2 * stretch).min(4096) } else { stretch };
        }
    }

    fn positions<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        Ok(PyArray1::from_vec(py, self.look(py, |worlds| worlds.batch.positions().into())?))
    }

    fn velocities<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        Ok(PyArray1::from_vec(py, self.look(py, |worlds| worlds.batch.velocities().into())?))
    }

    fn efforts<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        self.read(py, Batch::efforts)
    }

    fn body_poses<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        self.read(py, Batch::body_poses)
    }

    fn contact_forces<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        self.read(py, Batch::contact_forces)
    }
}
