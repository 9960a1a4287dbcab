//! Stops long work from outside, for a host such as Python that must outlive it.
//!
//! The work unwinds. So nothing takes the interruption for a failed rollout, and nothing more is written.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static OBEYED: OnceCell<Interrupt> = const { OnceCell::new() };
}

/// A request to stop, shared by its clones.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Makes the calling thread obey it from now on.
    pub fn watch(&self) {
        OBEYED.with(|own| _ = own.set(self.clone()));
    }

    /// Asks the threads that obey it to stop.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Unwinds the calling thread if it has been asked to stop.
    pub fn check() {
        if OBEYED.with(|own| own.get().is_some_and(|own| own.0.load(Relaxed))) {
            std::panic::resume_unwind(Box::new("interrupted"));
        }
    }
}
