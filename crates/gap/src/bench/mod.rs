//! Speeds of engines on the same scenes, measured in turns so that all meet the same machine.

mod scaling;

use std::sync::Arc;

use realgap_engines::{Engine, Simulation, World, instruction_set};
use realgap_model::{Error, Parameter, Result, Value, Values, overridden};
use realgap_results::{Bench, Mode, Results, Row, Speed};
use realgap_scenarios::Rollout;

use crate::{Candidate, Progress, Study};

/// The engine that ratios are taken to.
const YARDSTICK: &str = "mujoco";
/// Its settings that might be faster than its defaults.
const YARDSTICK_TRIES: [&str; 7] = [
    "mujoco.cone=pyramidal",
    "mujoco.integrator=euler",
    "mujoco.solver=pgs",
    "mujoco.solver=cg",
    "mujoco.tolerance=1e-4",
    "mujoco.iterations=2",
    "mujoco.iterations=1",
];
/// Settings whose error is at most this many times the default's are of like accuracy.
const LIKE_ACCURACY: f64 = 1.05;
/// Rounds of timing. A contender that takes over a quarter of a second does only the first three.
const ROUNDS: usize = 5;

/// An engine that is made to step one world at a time.
struct OneLane(Arc<dyn Engine>);

impl Engine for OneLane {
    fn name(&self) -> &str {
        self.0.name()
    }
    fn summary(&self) -> &str {
        self.0.summary()
    }
    fn version(&self) -> Result<String> {
        self.0.version()
    }
    fn parameters(&self) -> Vec<Parameter> {
        self.0.parameters()
    }
    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        self.0.build(worlds)
    }
}

/// One timing of a contender.
#[derive(Clone, Copy)]
struct Lap {
    steps: f64,
    seconds: f64,
    inside: Option<f64>,
    mean_mm: Option<f64>,
}

impl Lap {
    /// Counts each world's own steps, so that a batch gains nothing from lanes that have ended.
    fn of<'a>(rollouts: impl Iterator<Item = &'a Rollout> + Clone, mean_mm: Option<f64>) -> Self {
        Self {
            steps: rollouts.clone().map(|rollout| rollout.own_steps as f64).sum(),
            seconds: rollouts.clone().map(|rollout| rollout.seconds / rollout.worlds as f64).sum(),
            inside: rollouts.map(|rollout| rollout.stats.inside_seconds).sum(),
            mean_mm,
        }
    }

    /// The yardstick is timed inside its engine alone; all others with the controller and recording.
    fn rate(&self, engine: &str) -> f64 {
        self.steps / self.inside.filter(|_| engine == YARDSTICK).unwrap_or(self.seconds)
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}

struct Contender<'a> {
    study: &'a Study,
    candidate: Candidate,
    mode: Mode,
    settings: String,
    laps: Vec<Lap>,
}

impl Contender<'_> {
    fn lap(&self, settings: &str) -> Result<Lap> {
        let chosen = settings.split(' ').filter_map(|setting| setting.split_once('='));
        let chosen: Values =
            chosen.map(|(name, value)| (name.into(), Value::parse(value))).collect();
        let values = overridden(&self.candidate.values, &chosen);
        let engine = match self.mode {
            Mode::Single => Arc::new(OneLane(self.candidate.engine.clone())),
            Mode::Batch => self.candidate.engine.clone(),
        };
        // Trials fill a batch with their own starts. Otherwise each lane gets its own friction.
        let worlds = if self.study.reference.trials { 1 } else { engine.lanes() };
        let experiments = (0..worlds).map(|lane| {
            let mut experiment = self.study.experiment(&values);
            let materials = experiment
                .scene
                .pair_materials
                .values_mut()
                .chain([&mut experiment.scene.material]);
            materials.for_each(|material| material.friction *= 1.0 - 0.05 * lane as f64);
            experiment
        });
        let experiments: Vec<_> = experiments.collect();
        let simulated =
            self.study.simulate(&*engine, &experiments).into_iter().collect::<Result<Vec<_>>>()?;
        let mut row = Row::new("", "");
        self.study.score(&simulated[0], &mut row);
        Ok(Lap::of(simulated.iter().flat_map(|simulated| &simulated.rollouts), row.error()))
    }

    /// Adds each setting in turn that makes it faster at like accuracy.
    fn tune(&mut self) -> Result<()> {
        let default = self.lap("")?;
        let mut fastest = default.rate(YARDSTICK).max(self.lap("")?.rate(YARDSTICK));
        for setting in YARDSTICK_TRIES {
            let name = setting.split('=').next().unwrap_or_default();
            let kept = self.settings.split_whitespace().filter(|kept| !kept.starts_with(name));
            let settings = Vec::from_iter(kept.chain([setting])).join(" ");
            let Ok(lap) = self.lap(&settings) else { continue };
            let accurate = lap
                .mean_mm
                .zip(default.mean_mm)
                .is_some_and(|(own, usual)| own <= usual * LIKE_ACCURACY);
            if accurate && lap.rate(YARDSTICK) > fastest {
                (self.settings, fastest) = (settings, lap.rate(YARDSTICK));
            }
        }
        Ok(())
    }

    fn speed(&self) -> Option<Speed> {
        let engine = self.candidate.engine.name();
        Some(Speed {
            scenario: self.study.scenario.name.clone(),
            engine: engine.into(),
            mode: self.mode,
            dt: self.study.experiment(&self.candidate.values).dt,
            settings: self.settings.clone(),
            steps_per_s: median(self.laps.iter().map(|lap| lap.rate(engine)))?,
            times_mujoco: None,
            mean_mm: self.laps[0].mean_mm,
            overhead: median(
                self.laps.iter().filter_map(|lap| Some(lap.seconds / lap.inside? - 1.0)),
            ),
        })
    }
}

fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Failure(cause.to_string()))?.install(work)
}

/// Times each study with each of its candidates on one thread, and then how speed scales.
pub fn bench(lines: &[(&Study, Candidate)], progress: &dyn Progress) -> Result<Results> {
    let (mut results, mut contenders, mut notes) =
        (Results::new("bench", 0), Vec::new(), Vec::new());
    for (study, candidate) in lines {
        results.engines.insert(candidate.engine.name().into(), candidate.engine.version()?);
        for mode in [Mode::Single, Mode::Batch].into_iter().take(candidate.engine.lanes()) {
            contenders.push(Contender {
                study,
                candidate: candidate.clone(),
                mode,
                settings: String::new(),
                laps: Vec::new(),
            });
        }
    }
    progress.begin("timing", ROUNDS * contenders.len());
    on_threads(1, || {
        for round in 0..ROUNDS {
            for contender in &mut contenders {
                let name = contender.candidate.engine.name().to_owned();
                let is_quick = |lap: &Lap| round < 3 || lap.seconds < 0.25 || name == YARDSTICK;
                let tuned = if round == 0 && name == YARDSTICK { contender.tune() } else { Ok(()) };
                if round == 0 || contender.laps.last().is_some_and(is_quick) {
                    match tuned.and_then(|()| contender.lap(&contender.settings)) {
                        Ok(lap) => contender.laps.push(lap),
                        Err(cause) => notes.push(format!(
                            "{name} did not run {}: {cause}",
                            contender.study.scenario.name
                        )),
                    }
                }
                progress.advance(1);
            }
        }
        Ok(())
    })?;
    let mut speeds: Vec<_> = contenders.iter().filter_map(Contender::speed).collect();
    for yardstick in speeds.clone().iter().filter(|speed| speed.engine == YARDSTICK) {
        let alike = speeds.iter_mut().filter(|speed| speed.scenario == yardstick.scenario);
        alike
            .for_each(|speed| speed.times_mujoco = Some(speed.steps_per_s / yardstick.steps_per_s));
    }
    notes.dedup();
    notes.push("Medians of 3 to 5 rounds on one thread. MuJoCo is timed inside its engine, at its fastest settings within 5% of its default's error; all others include the controller and recording.".into());
    let processor = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let processor = processor
        .lines()
        .find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let hardware =
        format!("{}, {}", processor.unwrap_or(std::env::consts::ARCH), instruction_set());
    results.bench =
        Some(Bench { hardware, speeds, scaling: scaling::measure(lines, progress)?, notes });
    Ok(results)
}
