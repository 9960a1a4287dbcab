//! Episodes of a transfer task, for the environments in `python/realgap/_tasks.py`.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use realgap::transfer::{self, TaskFile};

use crate::batch::{Numbers, find_engine};
use crate::threads::Threaded;

#[pyclass(frozen, module = "realgap._core")]
pub struct Episodes(Threaded<transfer::Episodes>);

#[pymethods]
impl Episodes {
    #[new]
    fn new(
        py: Python,
        task: String,
        size: (usize, Option<usize>),
        engine: (String, Option<String>),
    ) -> PyResult<Self> {
        let (count, threads) = size;
        let build = move |is_serial| {
            let file = TaskFile::load(&task, &realgap::library())?;
            let mut episodes = transfer::Episodes::new(file, find_engine(engine)?, count)?;
            episodes.worlds.batch.is_serial = is_serial;
            Ok(episodes)
        };
        Threaded::new(py, threads, build).map(Self)
    }

    /// How many features and actions it has.
    fn shape(&self, py: Python) -> PyResult<[usize; 2]> {
        self.0.here(py, |own| Ok(own.shape()))
    }

    fn reset(&self, py: Python, seeds: Vec<Option<u64>>, width: f64) -> PyResult<()> {
        self.0.pooled(py, |own| own.reset(&seeds, width))
    }

    fn step(&self, py: Python, actions: PyReadonlyArray1<f64>) -> PyResult<()> {
        let actions = actions.to_vec()?;
        self.0.quickly(py, |own| own.step(&actions))
    }

    fn features<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        Ok(PyArray1::from_vec(py, self.0.here(py, |own| Ok(own.features()))?))
    }

    /// For each world: its cost, whether it is a success, and whether its episode is over.
    fn scores<'py>(&self, py: Python<'py>) -> PyResult<Numbers<'py>> {
        let numbers = |(score, is_over): (transfer::Score, bool)| {
            [score.cost, score.success.into(), is_over.into()]
        };
        Ok(PyArray1::from_vec(
            py,
            self.0.here(py, |own| Ok(own.scores().flat_map(numbers).collect()))?,
        ))
    }
}
