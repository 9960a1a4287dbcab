//! A child process that cannot hang its parent or outlive it.

use std::io::{self, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;
use std::time::Duration;

use super::processor_time::ProcessorClock;

/// How often the watchdog looks. It counts its looks, so time spent suspended is not held against
/// the child.
const TICK: Duration = Duration::from_millis(50);
/// How much of the end of standard error is kept, in bytes.
const TAIL: usize = 2000;

pub struct Process {
    shared: Arc<Shared>,
    stderr_tail: mpsc::Receiver<Vec<u8>>,
}

/// How a process ended.
pub struct Ending {
    pub timed_out: bool,
    pub status: Option<ExitStatus>,
    pub stderr_tail: String,
}

struct Shared {
    children: Mutex<(Child, Option<Child>)>,
    /// 0 while nothing is awaited; else one more than the ticks waited.
    waiting: AtomicU64,
    timed_out: AtomicBool,
}

impl Process {
    /// Starts `command`, to be killed if one wait lasts longer than `timeout`.
    pub fn start(
        mut command: Command,
        timeout: Duration,
    ) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let guard = guard(&mut command)?;
        let spawned =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = match spawned {
            Ok(child) => child,
            Err(cause) => {
                guard.map(|mut guard| guard.wait());
                return Err(cause);
            }
        };
        let (Some(input), Some(output), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let shared = Arc::new(Shared {
            children: Mutex::new((child, guard)),
            waiting: AtomicU64::new(0),
            timed_out: AtomicBool::new(false),
        });
        let (sender, stderr_tail) = mpsc::channel();
        let watched = Arc::downgrade(&shared);
        thread::Builder::new().spawn(move || sender.send(tail(stderr)))?;
        thread::Builder::new().spawn(move || watch(&watched, timeout))?;
        Ok((Self { shared, stderr_tail }, input, output))
    }

    /// The clock of the child, and of the processes that it has started so far.
    pub fn clock(&self) -> ProcessorClock {
        let id = self.shared.children.lock().map(|children| children.0.id());
        id.map(ProcessorClock::of).unwrap_or_default()
    }

    /// Does blocking work on the child's pipes, which fails when the watchdog kills the child.
    pub fn watched<T>(&self, work: impl FnOnce() -> T) -> T {
        self.shared.waiting.store(1, Relaxed);
        let result = work();
        self.shared.waiting.store(0, Relaxed);
        result
    }

    /// Kills the child if it still runs, and gives its last words.
    pub fn end(&self) -> Ending {
        let status = self.shared.kill();
        let tail = self.stderr_tail.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
        Ending {
            timed_out: self.shared.timed_out.load(Relaxed),
            status,
            stderr_tail: String::from_utf8_lossy(&tail).trim().into(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.shared.kill();
    }
}

impl Shared {
    fn kill(&self) -> Option<ExitStatus> {
        let (child, guard) = &mut *self.children.lock().ok()?;
        // Waiting closes the guard's input, which is its signal.
        guard.as_mut().map(Child::wait);
        child.kill().and_then(|()| child.wait()).ok()
    }
}

/// Puts `command` in the process group of a guard that kills the group when its input closes. The
/// system closes it however realgap ends, so not even a hung worker's own children are left.
#[cfg(unix)]
fn guard(command: &mut Command) -> io::Result<Option<Child>> {
    use std::os::unix::process::CommandExt;
    let guard = Command::new("/bin/sh")
        .args(["-c", "read line; kill -s KILL 0"])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    command.process_group(guard.id().cast_signed());
    Ok(Some(guard))
}

/// Without process groups, a worker is trusted to exit at the end of its input.
#[cfg(not(unix))]
fn guard(_command: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}

fn watch(shared: &Weak<Shared>, timeout: Duration) {
    loop {
        thread::sleep(TICK);
        let Some(shared) = shared.upgrade() else { return };
        let counted =
            shared.waiting.fetch_update(Relaxed, Relaxed, |ticks| (ticks > 0).then_some(ticks + 1));
        if counted.is_ok_and(|ticks| TICK.mul_f64((ticks - 1) as f64) >= timeout) {
            shared.timed_out.store(true, Relaxed);
            shared.kill();
            return;
        }
    }
}

fn tail(mut stream: impl Read) -> Vec<u8> {
    let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = stream.read(&mut chunk) {
        tail.extend(&chunk[..count]);
        tail.drain(..tail.len().saturating_sub(TAIL));
    }
    tail
}
