//! The processor time of a worker, as the operating system counts it.

/// The clocks of a process and of all that it has started, such as the simulator behind a script.
#[derive(Default)]
pub struct ProcessorClock {
    #[cfg(target_os = "linux")]
    clocks: Vec<nix::time::ClockId>,
}

#[cfg(target_os = "linux")]
impl ProcessorClock {
    pub fn of(process: u32) -> Self {
        let (mut clocks, mut unseen) = (Vec::new(), vec![process.cast_signed()]);
        while let Some(id) = unseen.pop() {
            clocks.extend(nix::time::clock_getcpuclockid(nix::unistd::Pid::from_raw(id)));
            for thread in
                std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten()
            {
                let children = std::fs::read_to_string(thread.path().join("children"));
                let children = children.unwrap_or_default();
                unseen.extend(children.split_whitespace().flat_map(str::parse::<i32>));
            }
        }
        Self { clocks }
    }

    /// Their sum in s, unless one of them has ended.
    pub fn seconds(&self) -> Option<f64> {
        let each = self.clocks.iter().map(|own| own.now().ok().map(std::time::Duration::from));
        let sum: Option<std::time::Duration> = each.sum();
        sum.filter(|_| !self.clocks.is_empty()).map(|sum| sum.as_secs_f64())
    }
}

/// Other systems do not tell.
#[cfg(not(target_os = "linux"))]
impl ProcessorClock {
    pub fn of(_process: u32) -> Self {
        Self::default()
    }

    pub fn seconds(&self) -> Option<f64> {
        None
    }
}
