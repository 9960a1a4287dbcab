//! The processor time of a worker, as the operating system counts it.

use std::time::Duration;

/// Times a process and all that it has started, such as the simulator behind a script.
#[derive(Default)]
pub struct ProcessorClock {
    /// The id of each process, and what its clock read at the start.
    started: Vec<(i32, Option<Duration>)>,
}

impl ProcessorClock {
    pub fn of(process: u32) -> Self {
        let (mut started, mut unseen) = (Vec::new(), vec![process.cast_signed()]);
        while let Some(id) = unseen.pop() {
            started.push((id, None));
            let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten();
            for thread in threads.flatten() {
                let children = std::fs::read_to_string(thread.path().join("children"));
                unseen.extend(
                    children.unwrap_or_default().split_whitespace().flat_map(str::parse::<i32>),
                );
            }
        }
        Self { started }
    }

    pub fn restart(&mut self) {
        self.started.iter_mut().for_each(|(id, then)| *then = used_by(*id));
    }

    /// The time since the restart of those that still run, in s, if the system tells.
    pub fn seconds(&self) -> Option<f64> {
        let each = self.started.iter().filter_map(|&(id, then)| used_by(id)?.checked_sub(then?));
        each.reduce(|a, b| a + b).map(|sum| sum.as_secs_f64())
    }
}

#[cfg(target_os = "linux")]
fn used_by(process: i32) -> Option<Duration> {
    let clock = nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(process));
    clock.and_then(|own| own.now()).ok().map(Duration::from)
}

#[cfg(not(target_os = "linux"))]
fn used_by(_process: i32) -> Option<Duration> {
    None
}
