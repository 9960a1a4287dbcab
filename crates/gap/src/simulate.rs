//! Rolls experiments out as a study's ground truth asks, and samples them like it.

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Result, State, Trajectory, Vector};
use realgap_scenarios::{Align, ClosedForm, Experiment, Job, Rollout, roll_out};

use crate::align::{Alignment, Sampled};
use crate::sensitivity::perturb;
use crate::{Study, Truth};

/// A simulated body this far, in m, beyond all that the real one reached has diverged.
const ASTRAY: f64 = 10.0;
/// How many trials one simulation does in turn, which spreads the cost of building it.
const TRIALS_A_BUILD: usize = 32;
/// How many trials are timed alone, to find the cost of an engine that did them in a batch.
const TIMED_TRIALS: usize = 24;

/// One experiment, simulated for each case of a study: once, or once for each trial.
pub struct Simulated {
    /// Each case, sampled like its ground truth.
    pub cases: Vec<Sampled>,
    /// The exact poses, if the study has a closed form.
    pub exact: Option<Sampled>,
    /// When the first case to diverge did so, in s.
    pub diverged_at: Option<f64>,
    /// How many cases diverged.
    pub diverged: usize,
    /// The time in the first case at which the scored times begin; `None` if it has no onset.
    pub zero: Option<f64>,
    /// Each case's rollout. Only the first keeps its paths.
    pub rollouts: Vec<Rollout>,
    /// For each perturbed start, the change in each track's mean error in mm; `None` if it diverged.
    pub perturbed: Vec<Option<Vec<f64>>>,
}

/// An experiment from its stated start, or from the perturbed start of this number.
pub(crate) type Variant<'a> = (&'a Experiment, Option<usize>);

impl Study {
    /// The scored times of a case, in s.
    pub fn times(&self, case: usize) -> Vec<f64> {
        match &self.truth {
            Truth::Repeats(repeats) => repeats.times.clone(),
            Truth::Trials(trials) => trials[case].times.clone(),
            Truth::ClosedForm(_) | Truth::None => {
                let count = (self.scenario.duration * self.rules.rate + 1e-6) as usize;
                (0..=count).map(|k| k as f64 / self.rules.rate).collect()
            }
        }
    }

    /// The recorded poses of each case. Empty if there are no recordings.
    pub fn recorded(&self) -> Vec<&Sampled> {
        match &self.truth {
            Truth::Repeats(repeats) => vec![&repeats.mean],
            Truth::Trials(trials) => trials.iter().map(|trial| &trial.real).collect(),
            Truth::ClosedForm(_) | Truth::None => Vec::new(),
        }
    }

    /// The exact poses of an experiment, if the study has a closed form.
    pub(crate) fn exact(&self, experiment: &Experiment) -> Result<Option<Sampled>> {
        let Truth::ClosedForm(law) = self.truth else { return Ok(None) };
        let exact =
            ClosedForm::new(law, experiment).map_err(|error| error.within(&self.scenario.name))?;
        let motions: Vec<_> =
            self.times(0).iter().map(|&t| experiment.scene.motions(&exact.state_at(t))).collect();
        let of_track = |track: usize| {
            let pose = |all: &Vec<realgap_model::BodyMotion>| {
                all[experiment.tracked[track]].world_from_body
            };
            motions.iter().map(|all| Some(experiment.as_recorded(track, &pose(all)))).collect()
        };
        Ok(Some((0..self.scenario.tracks.len()).map(of_track).collect()))
    }

    /// Simulates each experiment, on all threads and in batches where the engine can.
    pub fn simulate(
        &self,
        engine: &dyn Engine,
        experiments: &[Experiment],
    ) -> Vec<Result<Simulated>> {
        self.simulate_variants(engine, &Vec::from_iter(experiments.iter().map(|own| (own, None))))
    }

    pub(crate) fn simulate_variants(
        &self,
        engine: &dyn Engine,
        variants: &[Variant],
    ) -> Vec<Result<Simulated>> {
        let cases = self.recorded().len().max(1);
        let all: Vec<_> = variants
            .iter()
            .flat_map(|&variant| (0..cases).map(move |case| (variant, case)))
            .collect();
        let together = if cases > 1 { TRIALS_A_BUILD } else { engine.lanes() };
        let done: Vec<_> = all
            .par_chunks(together)
            .flat_map_iter(|some| self.simulate_cases(engine, some))
            .collect();
        let mut done = done.into_iter();
        let gather = |_| {
            let mine: Vec<_> = done.by_ref().take(cases).collect();
            let mut mine = mine.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
            let first = mine.next().expect("at least one case");
            Ok(mine.fold(first, |mut all, next| {
                all.cases.extend(next.cases);
                all.rollouts.extend(next.rollouts);
                all.diverged_at = all.diverged_at.or(next.diverged_at);
                all.diverged += next.diverged;
                all
            }))
        };
        variants.iter().map(gather).collect()
    }

    fn roll_out(&self, engine: &dyn Engine, cases: &[(Variant, usize)]) -> Vec<Result<Rollout>> {
        let begin = |&((experiment, perturbation), case): &(Variant, usize)| {
            let (mut start, duration) = match &self.truth {
                Truth::Trials(trials) => (trials[case].start(experiment), trials[case].duration()),
                _ => (experiment.start.clone(), experiment.duration),
            };
            if let Some(index) = perturbation {
                perturb(&mut start, &experiment.scene, index, self.seed);
            }
            (start, duration)
        };
        let starts: Vec<(State, f64)> = cases.iter().map(begin).collect();
        let jobs = cases.iter().zip(&starts).map(|(case, (start, duration))| Job {
            start,
            duration: *duration,
            ..case.0.0.into()
        });
        roll_out(engine, &mut Vec::from_iter(jobs))
    }

    fn simulate_cases(
        &self,
        engine: &dyn Engine,
        cases: &[(Variant, usize)],
    ) -> Vec<Result<Simulated>> {
        let sample = |(rollout, &((experiment, _), case)): (Result<Rollout>, _)| {
            let mut rollout = rollout?;
            let paths = Experiment::record(experiment, &rollout.paths);
            let mut simulated =
                self.sample(case, &paths, self.exact(experiment)?, rollout.diverged_at);
            if case > 0 {
                rollout.paths = Vec::new();
            }
            simulated.rollouts.push(rollout);
            Ok(simulated)
        };
        self.roll_out(engine, cases).into_iter().zip(cases).map(sample).collect()
    }

    /// Lays one case's simulated tracks on the grid of its ground truth.
    pub(crate) fn sample(
        &self,
        case: usize,
        paths: &[Trajectory],
        exact: Option<Sampled>,
        blew_up: Option<f64>,
    ) -> Simulated {
        let times = self.times(case);
        let (zero, sampled) = if let Truth::Repeats(_) = self.truth {
            let alignment = Alignment::of(paths, [0.0; 2], self.rules.onset_distance);
            let zero = if self.rules.align == Align::Onset { alignment.onset } else { Some(0.0) };
            (zero, alignment.sample(paths, zero.unwrap_or(0.0), &times))
        } else {
            (
                Some(0.0),
                paths.iter().map(|path| times.iter().map(|&t| path.at(t)).collect()).collect(),
            )
        };
        let diverged_at = self.went_astray(case, paths, exact.as_ref()).or(blew_up);
        Simulated {
            cases: vec![sampled],
            exact,
            diverged_at,
            diverged: diverged_at.iter().len(),
            zero,
            rollouts: Vec::new(),
            perturbed: Vec::new(),
        }
    }

    /// When a track first is further from its start than the real one ever is, by a wide margin.
    fn went_astray(
        &self,
        case: usize,
        paths: &[Trajectory],
        exact: Option<&Sampled>,
    ) -> Option<f64> {
        let real = match &self.truth {
            Truth::Repeats(repeats) => &repeats.mean,
            Truth::Trials(trials) => &trials[case].real,
            Truth::ClosedForm(_) | Truth::None => exact?,
        };
        let times = paths.iter().zip(real).filter_map(|(path, real)| {
            let places: Vec<Vector> =
                real.iter().flatten().map(|pose| pose.translation.vector).collect();
            let reach = places.iter().map(|place| (place - places[0]).norm()).fold(0.0, f64::max);
            let start = path.poses[0].translation.vector;
            let astray = |(_, pose): &(f64, &realgap_model::Pose)| {
                (pose.translation.vector - start).norm() > reach + ASTRAY
            };
            path.samples().find(astray).map(|(time, _)| time)
        });
        times.reduce(f64::min)
    }

    /// Seconds of one core for each simulated second in a single rollout. If `done` were stepped in
    /// batches, some are done again alone.
    pub(crate) fn cost(
        &self,
        engine: &dyn Engine,
        experiment: &Experiment,
        done: &[Rollout],
    ) -> f64 {
        let seconds = |rollout: &Rollout| {
            if engine.runs_in_process() { rollout.thread_seconds } else { rollout.seconds }
        };
        let per_second = |rollouts: &[Rollout]| {
            let steps: usize = rollouts.iter().map(|rollout| rollout.steps).sum();
            rollouts.iter().map(seconds).sum::<f64>() / (steps.max(1) as f64 * experiment.dt)
        };
        if done.iter().all(|rollout| rollout.worlds == 1) {
            return per_second(done);
        }
        let cases = (0..done.len()).step_by(done.len().div_ceil(TIMED_TRIALS));
        per_second(&Vec::from_iter(
            cases.flat_map(|case| self.roll_out(engine, &[((experiment, None), case)])).flatten(),
        ))
    }
}
