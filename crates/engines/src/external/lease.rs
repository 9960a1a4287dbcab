//! One world's hold on a worker.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;

use realgap_model::Result;

use super::channel::Channel;

type Worker = Arc<Mutex<Channel>>;

/// The workers of one engine.
#[derive(Default)]
pub struct Pool {
    /// Those that hold no world.
    idle: Mutex<Vec<Worker>>,
    /// Those that hold many: one for each thread that has asked.
    shared: Mutex<HashMap<ThreadId, Worker>>,
    slots: AtomicU64,
}

/// When it ends, a worker of its own goes back to the pool, and a shared one forgets the world.
pub struct Lease {
    worker: Worker,
    pool: Arc<Pool>,
    /// The world's number in a shared worker.
    slot: Option<u64>,
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread panics while it talks to a worker")
}

impl Pool {
    pub fn add(&self, channel: Channel) {
        locked(&self.idle).push(Arc::new(Mutex::new(channel)));
    }

    /// A worker for one world: the calling thread's if it `is_shared`. Starts one if it must.
    pub fn lease(
        self: &Arc<Self>,
        is_shared: bool,
        start: impl FnOnce() -> Result<Channel>,
    ) -> Result<Lease> {
        let thread = std::thread::current().id();
        let known = locked(&self.shared).get(&thread).filter(|_| is_shared).cloned();
        let known =
            known.filter(|own| locked(own).is_healthy()).or_else(|| locked(&self.idle).pop());
        let worker = known.map_or_else(|| start().map(|own| Arc::new(Mutex::new(own))), Ok)?;
        if is_shared {
            locked(&self.shared).insert(thread, worker.clone());
        }
        let slot = is_shared.then(|| self.slots.fetch_add(1, Relaxed) + 1);
        Ok(Lease { worker, pool: self.clone(), slot })
    }
}

impl Lease {
    /// The worker, turned to this world.
    pub fn channel(&self) -> Result<MutexGuard<'_, Channel>> {
        let mut channel = locked(&self.worker);
        self.slot.map_or(Ok(()), |slot| channel.select(slot)).map(|()| channel)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        match self.channel() {
            Ok(mut channel) if self.slot.is_some() => _ = channel.ask(b"DROP", &[]),
            Ok(channel) if channel.is_healthy() => {
                drop(channel);
                locked(&self.pool.idle).push(self.worker.clone());
            }
            _ => {}
        }
    }
}
