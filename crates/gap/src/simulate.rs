//! Simulates a study's episodes, on all threads and in batches, and compares each as it goes.

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Result, State};
use realgap_rollout::{Experiment, Job, Rollout, Sensing, roll_out};

use crate::collector::{Collector, Compared, Detail};
use crate::perturbation::perturb;
use crate::segments::Segment;
use crate::setup::Setup;
use crate::study::Study;

/// How many short segments one simulation does in turn, which spreads the cost of building it.
const SEGMENTS_A_BUILD: usize = 32;
/// A segment of up to this many steps is short.
const MAX_SHORT_STEPS: f64 = 4000.0;
/// To find the cost of an engine that worked in batches, so many segments are timed alone, each for
/// at most so many s.
const TIMED: (usize, f64) = (24, 30.0);

/// One setup, simulated for each episode of a study.
#[derive(Default)]
pub struct Simulated {
    /// One for each of [`Study::episodes`].
    pub episodes: Vec<Compared>,
    /// The work and the time that each rollout took. They hold no frames.
    pub rollouts: Vec<Rollout>,
    /// For each perturbed start, the change in each of the row's scores; `None` if it diverged.
    pub(crate) perturbed: Vec<Option<Vec<f64>>>,
}

impl Simulated {
    /// When the first episode to diverge did so, in s.
    pub fn diverged_at(&self) -> Option<f64> {
        self.episodes.iter().find_map(|own| own.diverged_at)
    }
}

/// A setup from its stated start, or from the perturbed start of this number.
pub(crate) type Variant<'a> = (&'a Setup, Option<usize>);

/// One segment of one variant.
#[derive(Clone, Copy)]
struct Piece<'a> {
    /// The variant's number.
    variant: usize,
    setup: &'a Setup,
    perturbation: Option<usize>,
    segment: Segment,
}

/// What came of some segments in a row of one episode and variant.
struct Done {
    variant: usize,
    episode: usize,
    outcome: Result<(Compared, Vec<Rollout>)>,
}

/// Joins the neighbours that are of one episode and variant.
fn joined(all: impl IntoIterator<Item = Done>) -> Vec<Done> {
    let mut joined: Vec<Done> = Vec::new();
    for next in all {
        let same = joined
            .last_mut()
            .filter(|last| (last.variant, last.episode) == (next.variant, next.episode));
        let Some(last) = same else {
            joined.push(next);
            continue;
        };
        match (&mut last.outcome, next.outcome) {
            (Ok((compared, rollouts)), Ok((later, more))) => {
                compared.merge(later);
                rollouts.extend(more);
            }
            (Ok(_), failed) => last.outcome = failed,
            (Err(_), _) => {}
        }
    }
    joined
}

impl Study {
    /// Simulates each setup. The result does not depend on the number of threads.
    pub fn simulate(
        &self,
        engine: &dyn Engine,
        setups: &[Setup],
        detail: Detail,
    ) -> Vec<Result<Simulated>> {
        self.simulate_variants(
            engine,
            &Vec::from_iter(setups.iter().map(|own| (own, None))),
            detail,
        )
    }

    pub(crate) fn simulate_variants(
        &self,
        engine: &dyn Engine,
        variants: &[Variant],
        detail: Detail,
    ) -> Vec<Result<Simulated>> {
        let pieces = Vec::from_iter(variants.iter().enumerate().flat_map(
            |(variant, &(setup, perturbation))| {
                self.segments.iter().map(move |&segment| Piece {
                    variant,
                    setup,
                    perturbation,
                    segment,
                })
            },
        ));
        let is_short = |own: &Piece| {
            own.segment.span[1] - own.segment.span[0]
                <= MAX_SHORT_STEPS * own.setup.experiments[0].dt
        };
        let together = if self.segments.len() > 1 && pieces.iter().all(is_short) {
            SEGMENTS_A_BUILD
        } else {
            engine.lanes()
        };
        let done: Vec<_> = if self.reference.by_torque {
            self.compare_by_torque(engine, variants, detail)
        } else {
            pieces
                .par_chunks(together)
                .flat_map_iter(|some| joined(self.compare(engine, some, detail)))
                .collect()
        };
        let mut all = Vec::from_iter(variants.iter().map(|_| Ok(Simulated::default())));
        for Done { variant, outcome, .. } in joined(done) {
            match (&mut all[variant], outcome) {
                (Ok(simulated), Ok((compared, rollouts))) => {
                    simulated.episodes.push(compared);
                    simulated.rollouts.extend(rollouts);
                }
                (Ok(_), Err(error)) => all[variant] = Err(error),
                (Err(_), _) => {}
            }
        }
        all
    }

    fn experiment_of<'a>(&self, piece: &Piece<'a>) -> &'a Experiment {
        let Piece { setup, segment: Segment { episode, .. }, .. } = *piece;
        setup.sloped.get(episode).unwrap_or(&setup.experiments[self.condition_of[episode]])
    }

    fn start_of(&self, piece: &Piece) -> State {
        let (experiment, Segment { episode, span, is_first }) =
            (self.experiment_of(piece), piece.segment);
        let mut start = if self.reference.trials {
            let mut rules = piece.setup.start;
            rules.at_rest &= is_first;
            let flight =
                piece.setup.flights.get(episode).and_then(Option::as_ref).filter(|_| is_first);
            self.episodes()[episode].state_at(span[0], experiment, rules, flight)
        } else {
            experiment.start.clone()
        };
        piece
            .perturbation
            .inspect(|&index| perturb(&mut start, &experiment.scene, index, self.seed));
        start
    }

    /// The state from which each episode starts.
    pub(crate) fn starts(&self, setup: &Setup) -> Vec<State> {
        let firsts = self.segments.iter().filter(|own| own.is_first);
        firsts
            .map(|&segment| {
                self.start_of(&Piece { variant: 0, setup, perturbation: None, segment })
            })
            .collect()
    }

    fn job<'a>(&'a self, piece: &Piece<'a>, start: &'a State) -> Job<'a> {
        let (experiment, [from, until]) = (self.experiment_of(piece), piece.segment.span);
        // An effort is known only once its step is done.
        let further = if experiment.sensing == Sensing::Effort { experiment.dt } else { 0.0 };
        let (start_time, duration) =
            if self.reference.trials { (from, until - from) } else { (0.0, experiment.duration) };
        let commands = self.episodes()[piece.segment.episode].commands();
        Job { start, start_time, duration: duration + further, commands, ..experiment.into() }
    }

    /// Each segment's motion is read once, for all variants. The result is in the order of those.
    fn compare_by_torque(
        &self,
        engine: &dyn Engine,
        variants: &[Variant],
        detail: Detail,
    ) -> Vec<Done> {
        let of_segment = |&segment: &Segment| {
            let (readings, episode) = (self.readings(segment, detail), segment.episode);
            let of_variant = |(variant, (setup, _)): (usize, &Variant)| {
                let experiment = &setup.experiments[self.condition_of[episode]];
                let compared =
                    self.compare_efforts(engine, experiment, (segment, &readings), detail);
                Done { variant, episode, outcome: compared.map(|own| (own, Vec::new())) }
            };
            variants.par_iter().enumerate().map(of_variant).collect::<Vec<_>>()
        };
        let mut done: Vec<_> = self.segments.par_iter().flat_map_iter(of_segment).collect();
        done.sort_by_key(|own| own.variant);
        done
    }

    fn compare(&self, engine: &dyn Engine, pieces: &[Piece], detail: Detail) -> Vec<Done> {
        let done = |piece: &Piece, outcome| Done {
            variant: piece.variant,
            episode: piece.segment.episode,
            outcome,
        };

        let starts = Vec::from_iter(pieces.iter().map(|piece| self.start_of(piece)));
        let mut collectors = Vec::from_iter(pieces.iter().map(|piece| {
            Collector::new(
                self,
                &self.truth_of(piece.setup)[piece.segment.episode],
                piece.segment,
                detail,
            )
        }));
        let mut observers =
            Vec::from_iter(collectors.iter_mut().zip(pieces).map(|(collector, piece)| {
                move |frames: &Rollout| collector.observe(self.experiment_of(piece), frames)
            }));
        let jobs = pieces.iter().zip(&starts).zip(&mut observers);
        let jobs = jobs.map(|((piece, start), observer)| Job {
            observer: Some(observer),
            ..self.job(piece, start)
        });
        let rollouts = roll_out(engine, &mut Vec::from_iter(jobs));
        let finish = |((piece, collector), rollout): ((&Piece, Collector), Result<Rollout>)| {
            done(
                piece,
                rollout.map(|rollout| {
                    let tracks = self.experiment_of(piece).record(&rollout.paths);
                    let compared = collector.finish(&tracks, &rollout.joints, rollout.diverged_at);
                    let diverged_at = rollout.diverged_at.or(compared.diverged_at);
                    let (paths, joints) = Default::default();
                    (compared, vec![Rollout { paths, joints, diverged_at, ..rollout }])
                }),
            )
        };
        pieces.iter().zip(collectors).zip(rollouts).map(finish).collect()
    }

    /// Seconds of one core for each simulated second in a single rollout; `None` if nothing is rolled
    /// out. If the rollouts were stepped in batches, some are done again alone.
    pub fn cost(&self, engine: &dyn Engine, setup: &Setup, simulated: &Simulated) -> Option<f64> {
        let seconds = |own: &Rollout| own.worker_seconds.unwrap_or(own.thread_seconds);
        let per_second = |rollouts: &[Rollout]| {
            let steps: usize = rollouts.iter().map(|rollout| rollout.steps).sum();
            (steps > 0).then(|| {
                rollouts.iter().map(seconds).sum::<f64>() / (steps as f64 * setup.experiments[0].dt)
            })
        };
        if simulated.rollouts.iter().all(|rollout| rollout.worlds == 1) {
            return per_second(&simulated.rollouts);
        }
        let alone = |&segment: &Segment| {
            let piece = Piece { variant: 0, setup, perturbation: None, segment };
            let (start, mut ignore) = (self.start_of(&piece), |_: &Rollout| {});
            let job = self.job(&piece, &start);
            roll_out(
                engine,
                &mut [Job {
                    duration: job.duration.min(TIMED.1),
                    observer: Some(&mut ignore),
                    ..job
                }],
            )
        };
        let timed = self.segments.iter().step_by(self.segments.len().div_ceil(TIMED.0));
        per_second(&Vec::from_iter(timed.flat_map(alone).flatten()))
    }
}
