//! The main job: some engines, with some parameters, scored and ranked on some scenarios.

use std::sync::Arc;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Binder, Result, Trajectory, Values};
use realgap_results::{Audit, Results, Row, Status};
use realgap_scenarios::{ClosedForm, Experiment, PublishedRun, audit};

use crate::replay::Replay;
use crate::scoring::mark_refused;
use crate::{Progress, Study, Truth};

/// An engine with one set of parameter values.
#[derive(Clone)]
pub struct Candidate {
    /// The engine.
    pub engine: Arc<dyn Engine>,
    /// What its row calls the values: `nominal`, `calibrated` or a file's name.
    pub params: String,
    /// The checked values.
    pub values: Values,
    /// Whether they were fitted to runs that they will be scored against.
    pub fitted_on_reference: bool,
}

impl Candidate {
    /// An engine with values that were not fitted.
    pub fn nominal(engine: Arc<dyn Engine>, values: Values) -> Self {
        Self { engine, params: "nominal".into(), values, fitted_on_reference: false }
    }
}

/// What a row is made from.
#[derive(Clone)]
pub enum Entrant {
    /// An engine that is run now.
    Live(Candidate),
    /// A run that another simulator made.
    Published(PublishedRun),
}

/// A simulated track, as the cameras would have recorded it. For trials, the first.
pub struct SavedPath {
    /// Its scenario, engine, parameters and body.
    pub names: [String; 4],
    /// Its poses, on the simulation's own clock.
    pub path: Trajectory,
}

/// What [`run`] gives.
pub struct Outcome {
    /// The ranked rows.
    pub results: Results,
    /// Their tracks.
    pub paths: Vec<SavedPath>,
}

struct Scored {
    row: Row,
    paths: Vec<Trajectory>,
}

/// Scores each study's entrants, on all threads. The result does not depend on how many there are.
pub fn run(work: &[(&Study, Vec<Entrant>)], seed: u64, progress: &dyn Progress) -> Result<Outcome> {
    let mut outcome = Outcome { results: Results::new("run", seed), paths: Vec::new() };
    let mut stages = Vec::new();
    for (study, entrants) in work {
        let live = entrants
            .iter()
            .filter_map(|e| if let Entrant::Live(live) = e { Some(live) } else { None });
        for Candidate { engine, .. } in live.clone() {
            outcome.results.engines.insert(engine.name().into(), engine.version()?);
        }
        let shown = study
            .experiment(&live.clone().next().map(|live| live.values.clone()).unwrap_or_default());
        let mut result = study.empty_result(study.exact(&shown)?.as_ref());
        let replay = Replay::of(&shown, result.times.last().copied().unwrap_or(0.0))
            .filter(|_| live.count() > 0);
        if let Some(replay) = &replay {
            (result.figures, result.replay_times) = (replay.figures.clone(), replay.times.clone());
        }
        outcome.results.scenarios.push(result);
        stages.push(replay);
    }
    let all: Vec<_> = (work.iter().zip(&stages))
        .flat_map(|((study, entrants), replay)| {
            entrants.iter().map(move |entrant| (*study, entrant, replay))
        })
        .collect();
    progress.begin("simulating", all.len());
    let score = |&(study, entrant, replay): &(&Study, &Entrant, &Option<Replay>)| {
        let scored = match entrant {
            Entrant::Live(candidate) => score_live(study, candidate, replay.as_ref()),
            Entrant::Published(run) => score_published(study, run),
        };
        progress.advance(1);
        scored
    };
    let scored: Vec<_> = all.par_iter().with_max_len(1).map(score).collect();
    let mut scored = scored.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
    for (result, (_, entrants)) in outcome.results.scenarios.iter_mut().zip(work) {
        for Scored { row, paths } in scored.by_ref().take(entrants.len()) {
            for (body, path) in result.bodies.iter().zip(paths) {
                let names = [&result.name, &row.engine, &row.params, &body.name].map(String::clone);
                outcome.paths.push(SavedPath { names, path });
            }
            result.rows.push(row);
        }
        result.rank();
    }
    Ok(outcome)
}

fn score_published(study: &Study, run: &PublishedRun) -> Result<Scored> {
    let paths = study.read_published(run)?;
    let simulated = study.sample(0, &paths, None, None);
    let mut row = Row::new(&format!("published:{}", run.name), "nominal");
    study.score(&simulated, &mut row);
    if row.status == Status::Ok {
        row.series = study.series(&simulated);
    }
    Ok(Scored { row, paths })
}

fn score_live(study: &Study, candidate: &Candidate, replay: Option<&Replay>) -> Result<Scored> {
    let engine = &*candidate.engine;
    let mut experiment = study.experiment(&candidate.values);
    let tracks = experiment.tracked.len();
    experiment.tracked.extend(replay.iter().flat_map(|replay| &replay.bodies));
    let mut row = Row::new(engine.name(), &candidate.params);
    row.fitted_on_reference = candidate.fitted_on_reference;
    let mut settings = Binder::new(&experiment.values);
    engine.parameters().into_iter().for_each(|setting| drop(settings.value(setting)));
    let parameters =
        study.parameters(&candidate.values).into_iter().chain(settings.into_declared());
    row.values = parameters.map(|parameter| (parameter.name, parameter.default)).collect();
    let simulated = match study
        .simulate_with_sensitivity(engine, std::slice::from_ref(&experiment))
        .remove(0)
    {
        Ok(simulated) => simulated,
        Err(error) => {
            return mark_refused(&mut row, error).map(|()| Scored { row, paths: Vec::new() });
        }
    };
    study.score(&simulated, &mut row);
    let paths = &simulated.rollouts[0].paths;
    if row.status == Status::Ok {
        row.series = study.series(&simulated);
        row.cost = Some(study.cost(engine, &experiment, &simulated.rollouts));
        row.audit = audit_closed_form(study, engine, &experiment).ok().flatten();
        let zero = simulated.zero.unwrap_or(0.0);
        row.replay = replay
            .map_or(Vec::new(), |r| r.frames(&experiment.mocap_from_world, &paths[tracks..], zero));
    }
    Ok(Scored { row, paths: experiment.record(paths) })
}

fn audit_closed_form(
    study: &Study,
    engine: &dyn Engine,
    experiment: &Experiment,
) -> Result<Option<Audit>> {
    let Truth::ClosedForm(law) = study.truth else { return Ok(None) };
    let (energy, violations) = audit(engine, experiment)?;
    let exact =
        experiment.scene.energy(&ClosedForm::new(law, experiment)?.state_at(experiment.duration));
    Ok(energy.is_finite().then_some(Audit {
        penetration_mm: violations.map(|found| found.penetration * 1e3),
        lift_mm: violations.map(|found| found.lift * 1e3),
        residual_mm_per_s: violations.map(|found| found.residual * 1e3),
        energy_drift_j: energy - exact,
    }))
}
