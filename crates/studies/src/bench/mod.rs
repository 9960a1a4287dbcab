//! Speeds of engines on the same scenes, measured in turns so that all meet the same machine.

mod accuracy;
mod lap;
mod scaling;

use std::sync::Arc;

use realgap_engines::{Engine, Simulation, World, instruction_set};
use realgap_gap::{Candidate, Detail, Study};
use realgap_model::{Feature, Parameter, Progress, Result, Value, Values, overridden, require};
use realgap_results::{Bench, Command, Mode, Params, Results, Speed};

use accuracy::{FINER, Positions};
use lap::{Lap, YARDSTICK, median, on_threads};

/// The yardstick's settings that might be faster than its defaults.
const YARDSTICK_TRIES: [&str; 7] = [
    "mujoco.cone=pyramidal",
    "mujoco.integrator=euler",
    "mujoco.solver=pgs",
    "mujoco.solver=cg",
    "mujoco.tolerance=1e-4",
    "mujoco.iterations=2",
    "mujoco.iterations=1",
];
/// Settings whose error from the step size is at most this many times the default's are of like accuracy.
const LIKE_ACCURACY: f64 = 1.05;
/// Rounds of timing. A contender that takes over a quarter of a second does only the first three.
const ROUNDS: usize = 5;
/// An engine that takes longer than this for a scenario, in s, is not run at the finer step.
const TOO_SLOW_TO_REFINE: f64 = 2.0;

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
    fn features(&self) -> &[Feature] {
        self.0.features()
    }
    fn has_servos(&self) -> bool {
        self.0.has_servos()
    }
    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        self.0.build(worlds)
    }
}

struct Contender<'a> {
    study: &'a Study,
    candidate: Candidate,
    mode: Mode,
    settings: String,
    laps: Vec<Lap>,
    step_error_mm: Option<f64>,
}

impl Contender<'_> {
    fn values(&self, settings: &str) -> Values {
        let chosen = settings.split(' ').filter_map(|setting| setting.split_once('='));
        let chosen: Values =
            chosen.map(|(name, value)| (name.into(), Value::parse(value))).collect();
        overridden(&self.candidate.values, &chosen)
    }

    fn positions(&self, settings: &str, finer: f64) -> Result<Option<Positions>> {
        Positions::of(self.study, &*self.candidate.engine, &self.values(settings), finer)
    }

    fn step_error(&self, settings: &str, fine: &Positions) -> Option<f64> {
        self.positions(settings, 1.0).ok()??.distance_mm(fine)
    }

    fn lap(&self, settings: &str) -> Result<Lap> {
        let values = self.values(settings);
        let engine = match self.mode {
            Mode::Single => Arc::new(OneLane(self.candidate.engine.clone())),
            Mode::Batch => self.candidate.engine.clone(),
        };
        // Trials fill a batch with their own starts. Otherwise each lane gets its own friction.
        let worlds = if self.study.reference.trials { 1 } else { engine.lanes() };
        let setups = Vec::from_iter((0..worlds).map(|lane| {
            let mut setup = self.study.setup(&values);
            let scene = &mut setup.experiments[0].scene;
            scene.contact_laws_mut().for_each(|law| law.friction[0] *= 1.0 - 0.05 * lane as f64);
            let materials = scene.pair_materials.values_mut().chain([&mut scene.material]);
            materials.for_each(|material| material.friction *= 1.0 - 0.05 * lane as f64);
            setup
        }));
        let simulated = self.study.simulate(&*engine, &setups, Detail::Intervals);
        let simulated = simulated.into_iter().collect::<Result<Vec<_>>>()?;
        let row = self.study.score("", Params::Nominal, &setups[0], &simulated[0]);
        Ok(Lap::of(simulated.iter().flat_map(|simulated| &simulated.rollouts), row.error()))
    }

    /// Finds its error from the step size, and tunes the yardstick unless it runs a model's own file.
    fn prepare(&mut self) -> Result<()> {
        if self.mode == Mode::Batch {
            return Ok(());
        }
        let default = self.lap("")?;
        if default.seconds > TOO_SLOW_TO_REFINE {
            return Ok(());
        }
        // A scenario may have too many steps to be refined.
        let Ok(Some(fine)) = self.positions("", FINER) else { return Ok(()) };
        self.step_error_mm = self.step_error("", &fine);
        let is_own_file = self.study.scenario.robot().is_some_and(|own| own.mjcf.is_some());
        match self.step_error_mm {
            Some(usual) if self.candidate.engine.name() == YARDSTICK && !is_own_file => {
                self.tune(&default, &fine, usual)
            }
            _ => Ok(()),
        }
    }

    /// Adds each setting in turn that makes it faster at an error like the `usual` one.
    fn tune(&mut self, default: &Lap, fine: &Positions, usual: f64) -> Result<()> {
        let mut fastest = default.rate(YARDSTICK).max(self.lap("")?.rate(YARDSTICK));
        for setting in YARDSTICK_TRIES {
            let name = setting.split('=').next().unwrap_or_default();
            let kept = self.settings.split_whitespace().filter(|kept| !kept.starts_with(name));
            let settings = Vec::from_iter(kept.chain([setting])).join(" ");
            let Ok(lap) = self.lap(&settings) else { continue };
            let error =
                self.step_error(&settings, fine).filter(|own| *own <= usual * LIKE_ACCURACY);
            if error.is_some() && lap.rate(YARDSTICK) > fastest {
                (self.settings, self.step_error_mm, fastest) =
                    (settings, error, lap.rate(YARDSTICK));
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
            mean_mm: self.laps[0].error.filter(|_| !self.study.scenario.tracks.is_empty()),
            step_error_mm: self.step_error_mm,
            overhead: median(
                self.laps.iter().filter_map(|lap| Some(lap.seconds / lap.inside? - 1.0)),
            ),
        })
    }
}

/// Times each study with each of its candidates on one thread, and then how speed scales.
pub fn bench(lines: &[(&Study, Candidate)], progress: &dyn Progress) -> Result<Results> {
    let (mut results, mut contenders, mut notes) =
        (Results::new(Command::Bench, 0), Vec::new(), Vec::new());
    for (study, candidate) in lines {
        let name = &study.scenario.name;
        require(
            !study.reference.by_torque,
            format!("{name} is scored by torque, so it has no rollout to time"),
        )?;
        results.engines.insert(candidate.engine.name().into(), candidate.engine.version()?);
        for mode in [Mode::Single, Mode::Batch].into_iter().take(candidate.engine.lanes()) {
            contenders.push(Contender {
                study,
                candidate: candidate.clone(),
                mode,
                settings: String::new(),
                laps: Vec::new(),
                step_error_mm: None,
            });
        }
    }
    progress.begin("timing", ROUNDS * contenders.len());
    on_threads(1, || {
        for round in 0..ROUNDS {
            for contender in &mut contenders {
                let name = contender.candidate.engine.name().to_owned();
                let is_quick = |lap: &Lap| round < 3 || lap.seconds < 0.25 || name == YARDSTICK;
                let prepared = if round == 0 { contender.prepare() } else { Ok(()) };
                if round == 0 || contender.laps.last().is_some_and(is_quick) {
                    match prepared.and_then(|()| contender.lap(&contender.settings)) {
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
    // The first world of a batch is the single one, which is listed just before it.
    for next in 1..speeds.len() {
        if speeds[next].mode == Mode::Batch && speeds[next - 1].engine == speeds[next].engine {
            speeds[next].step_error_mm = speeds[next - 1].step_error_mm;
        }
    }
    let is_yardstick = |speed: &&Speed| speed.engine == YARDSTICK && speed.steps_per_s > 0.0;
    for yardstick in speeds.clone().iter().filter(is_yardstick) {
        let alike = speeds.iter_mut().filter(|speed| speed.scenario == yardstick.scenario);
        alike
            .for_each(|speed| speed.times_mujoco = Some(speed.steps_per_s / yardstick.steps_per_s));
    }
    notes.dedup();
    notes.push("Medians of 3 to 5 rounds on one thread. The step error is the mean distance from the engine's own run at a tenth of the step. MuJoCo is timed inside its engine: on an MJCF file as it is, and else at its fastest settings within 5% of its default's step error. All others include the controller and recording.".into());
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
