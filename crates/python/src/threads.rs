//! Runs Rust work without the GIL, while Python goes on hearing Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use realgap::model::{Error, Interrupt, Result, require};

use crate::errors::exception;

/// How often Python is asked for signals.
pub const POLL: Duration = Duration::from_millis(50);
/// How long interrupted work is waited for. After that it ends by itself, at its next check.
const GRACE: Duration = Duration::from_millis(300);
/// That of a program's main thread, in bytes.
const STACK: usize = 8 << 20;

/// A pool of this many threads, or by default one for each core, which obey an interrupt.
pub fn pool(threads: Option<usize>, interrupt: &Interrupt) -> PyResult<Arc<ThreadPool>> {
    require(threads.is_none_or(|own| (1..=1024).contains(&own)), "threads must be from 1 to 1024")
        .map_err(exception)?;
    let interrupt = interrupt.clone();
    let builder = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK);
    let built = builder.start_handler(move |_| interrupt.watch()).build();
    built.map(Arc::new).map_err(|cause| exception(Error::Failure(cause.to_string())))
}

/// A fault in realgap itself becomes an error, so that the interpreter lives on.
pub fn guarded<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or_default();
        Err(Error::Failure(format!("realgap has a fault: {text}")))
    })
}

/// Does work in a pool, and calls `meanwhile` now and then. If that or a signal handler raises an
/// exception, the work is interrupted.
pub fn watched<R: Send + 'static>(
    py: Python,
    (pool, interrupt): (&ThreadPool, &Interrupt),
    work: impl FnOnce() -> Result<R> + Send + 'static,
    mut meanwhile: impl FnMut() -> PyResult<()>,
) -> PyResult<R> {
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || _ = sender.send(guarded(work)));
    let receiver = Mutex::new(receiver);
    let wait = |time| py.detach(|| receiver.lock().expect("one thread waits").recv_timeout(time));
    loop {
        let outcome = wait(POLL);
        if let Err(raised) = py.check_signals().and_then(|()| meanwhile()) {
            interrupt.raise();
            let _ = wait(GRACE);
            return Err(raised);
        }
        match outcome {
            Ok(result) => return result.map_err(exception),
            Err(RecvTimeoutError::Timeout) => {}
            Err(cause) => return Err(exception(Error::Failure(cause.to_string()))),
        }
    }
}

/// Something that is built on threads of its own, and then used on them, one call at a time.
pub struct Threaded<T> {
    value: Mutex<T>,
    pool: Arc<ThreadPool>,
    /// The process that has those threads.
    process: u32,
}

impl<T: Send + 'static> Threaded<T> {
    /// `build` is told whether there is only one thread.
    pub fn new(
        py: Python,
        threads: Option<usize>,
        build: impl FnOnce(bool) -> Result<T> + Send + 'static,
    ) -> PyResult<Self> {
        let interrupt = Interrupt::default();
        let pool = pool(threads, &interrupt)?;
        let is_serial = pool.current_num_threads() == 1;
        let value = watched(py, (&pool, &interrupt), move || build(is_serial), || Ok(()))?;
        Ok(Self { value: Mutex::new(value), pool, process: std::process::id() })
    }

    /// Does work on the calling thread.
    pub fn here<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> Result<R> + Send,
    ) -> PyResult<R> {
        let broken = |_| Error::Failure("it broke down in an earlier call".into());
        let work = || {
            let forked = "it was made in another process; make it anew after a fork";
            require(self.process == std::process::id(), forked)?;
            work(&mut *self.value.lock().map_err(broken)?)
        };
        py.detach(|| guarded(work)).map_err(exception)
    }

    /// Does work on its threads.
    pub fn pooled<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> Result<R> + Send,
    ) -> PyResult<R> {
        self.here(py, |value| self.pool.install(|| work(value)))
    }

    /// The same, but if it has only one, the calling thread saves the hand-over.
    pub fn quickly<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut T) -> Result<R> + Send,
    ) -> PyResult<R> {
        if self.pool.current_num_threads() == 1 {
            self.here(py, work)
        } else {
            self.pooled(py, work)
        }
    }
}
