//! The main job: some engines, with some parameters, scored and ranked on some scenarios.

use std::sync::Arc;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Binder, Progress, Result, Trajectory, Values};
use realgap_results::{Audit, Command, Drift, Params, Results, Row, Status};
use realgap_rollout::{Experiment, JointFrames, Sensing, audit};
use realgap_scenarios::{ClosedForm, PublishedRun};

use crate::breaches::breaches;
use crate::collector::{Collector, Detail};
use crate::drift::{Simulation, drifts};
use crate::misfits::misfits;
use crate::replay::Replay;
use crate::scoring::refused_row;
use crate::simulate::Simulated;
use crate::study::{Study, Truth};

/// An engine with one set of parameter values.
#[derive(Clone)]
pub struct Candidate {
    /// The engine.
    pub engine: Arc<dyn Engine>,
    /// Where the values come from.
    pub params: Params,
    /// The checked values.
    pub values: Values,
    /// Whether they were fitted to runs that they will be scored against.
    pub fitted_on_reference: bool,
}

impl Candidate {
    /// An engine with values that were not fitted.
    pub fn nominal(engine: Arc<dyn Engine>, values: Values) -> Self {
        Self { engine, params: Params::Nominal, values, fitted_on_reference: false }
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

/// The simulated joints of the first episode.
pub struct SavedJoints {
    /// Its scenario, engine and parameters.
    pub names: [String; 3],
    /// The name of each joint.
    pub joints: Vec<String>,
    /// Whether their efforts were recorded.
    pub has_efforts: bool,
    /// What they read.
    pub frames: JointFrames,
}

/// What [`run`] gives.
pub struct RunOutput {
    /// The ranked rows.
    pub results: Results,
    /// Their tracks. Long ones are thinned out.
    pub paths: Vec<SavedPath>,
    /// Their joints, where those are scored. Thinned out likewise.
    pub joints: Vec<SavedJoints>,
}

struct Scored {
    row: Row,
    paths: Vec<Trajectory>,
    joints: Option<SavedJoints>,
}

/// Scores each study's entrants, on all threads. The result does not depend on how many there are.
pub fn run(
    work: &[(&Study, Vec<Entrant>)],
    seed: u64,
    progress: &dyn Progress,
) -> Result<RunOutput> {
    let mut output = RunOutput {
        results: Results::new(Command::Run, seed),
        paths: Vec::new(),
        joints: Vec::new(),
    };
    let mut stages = Vec::new();
    for (study, entrants) in work {
        let live = entrants
            .iter()
            .filter_map(|e| if let Entrant::Live(live) = e { Some(live) } else { None });
        for Candidate { engine, .. } in live.clone() {
            output.results.engines.insert(engine.name().into(), engine.version()?);
        }
        let shown =
            study.setup(&live.clone().next().map(|live| live.values.clone()).unwrap_or_default());
        shown.experiments[0].fault.clone().map_or(Ok(()), Err)?;
        let mut result = study.empty_result(Some(&shown));
        let replay = Replay::of(&shown.experiments[0], study.episodes()[0].duration());
        let replay = replay.filter(|_| live.count() > 0 && study.tracks() > 0);
        if let Some(replay) = &replay {
            (result.figures, result.replay_times) = (replay.figures.clone(), replay.times.clone());
        }
        output.results.scenarios.push(result);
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
    for (result, (study, entrants)) in output.results.scenarios.iter_mut().zip(work) {
        let scored = Vec::from_iter(scored.by_ref().take(entrants.len()));
        if study.scenario.is_probe {
            result.drifts = compare_engines(study, &scored);
        }
        for Scored { row, paths, joints } in scored {
            for (body, path) in result.bodies.iter().zip(paths) {
                let names =
                    [&result.name, &row.engine, row.params.as_str(), &body.name].map(String::from);
                output.paths.push(SavedPath { names, path });
            }
            output.joints.extend(joints);
            result.rows.push(row);
        }
        result.rank();
    }
    Ok(output)
}

fn compare_engines(study: &Study, scored: &[Scored]) -> Vec<Drift> {
    let complete = scored.iter().filter(|own| own.row.status == Status::Ok).map(|own| Simulation {
        engine: &own.row.engine,
        paths: &own.paths,
        joints: own.joints.as_ref().map(|own| &own.frames),
    });
    let bodies = Vec::from_iter(study.scenario.tracks.iter().map(|own| &own.name));
    drifts(
        complete.collect(),
        &bodies,
        &Vec::from_iter(study.scenario.joints().iter().map(|own| &own.name)),
    )
}

fn score_published(study: &Study, run: &PublishedRun) -> Result<Scored> {
    let (paths, no_joints) = (study.read_published(run)?, JointFrames::default());
    let mut collector =
        Collector::new(study, &study.episodes()[0], study.segments[0], Detail::Report);
    collector.compare(&paths, &no_joints);
    let simulated = Simulated {
        episodes: vec![collector.finish(&paths, &no_joints, None)],
        ..Simulated::default()
    };
    let name = format!("published:{}", run.name);
    let mut row = study.score(&name, Params::Nominal, &study.setup(&Values::new()), &simulated);
    if row.status == Status::Ok {
        row.series = study.series(&simulated);
    }
    Ok(Scored { row, paths, joints: None })
}

/// The value of every parameter, but for those of which each episode has its own.
fn all_values(study: &Study, candidate: &Candidate) -> Values {
    let chosen = study.scenario.values_with(&candidate.values);
    let mut settings = Binder::new(&chosen);
    candidate.engine.parameters().into_iter().for_each(|setting| drop(settings.value(setting)));
    let parameters =
        study.parameters(&candidate.values).into_iter().chain(settings.into_declared());
    let mut values =
        Values::from_iter(parameters.map(|parameter| (parameter.name, parameter.default)));
    for name in study.episode_parameters().filter(|name| !candidate.values.contains_key(*name)) {
        values.remove(name);
    }
    values
}

fn score_live(study: &Study, candidate: &Candidate, replay: Option<&Replay>) -> Result<Scored> {
    let (engine, params) = (&*candidate.engine, candidate.params.clone());
    let mut setup = study.setup(&candidate.values);
    for experiment in setup.experiments.iter_mut().chain(&mut setup.sloped) {
        if study.scenario.is_probe && !experiment.joints.is_empty() {
            experiment.sensing = Sensing::Motion;
        }
        experiment.tracked.extend(replay.iter().flat_map(|replay| &replay.bodies));
    }
    let labelled = |row| Row {
        values: all_values(study, candidate),
        fitted_on_reference: candidate.fitted_on_reference,
        ..row
    };
    let mut simulated = match study
        .simulate_with_sensitivity(engine, std::slice::from_ref(&setup), Detail::Report)
        .remove(0)
    {
        Ok(simulated) => simulated,
        Err(error) => {
            let row = labelled(refused_row(engine.name(), params, error)?);
            return Ok(Scored { row, paths: Vec::new(), joints: None });
        }
    };
    let mut row = labelled(study.score(engine.name(), params, &setup, &simulated));
    let (experiment, first) = (&setup.experiments[0], &mut simulated.episodes[0]);
    let (mut paths, frames) = (std::mem::take(&mut first.paths), std::mem::take(&mut first.joints));
    let (replayed, zero) = (paths.split_off(study.tracks()), first.zero.unwrap_or(0.0));
    misfits(experiment, &study.starts(&setup)).into_iter().for_each(|note| row.add_note(note));
    if row.status == Status::Ok {
        let moving = (replay.map_or(&[][..], |own| &own.bodies), &replayed[..]);
        for note in breaches(engine, &experiment.scene, moving, &simulated.rollouts) {
            row.add_note(note);
        }
        row.series = study.series(&simulated);
        row.joint_series = study.joint_series(&simulated);
        row.horizon = study.horizon(&simulated);
        row.cost = study.cost(engine, &setup, &simulated);
        row.audit = audit_closed_form(study, engine, experiment).ok().flatten();
        row.replay = replay
            .map_or(Vec::new(), |own| own.frames(&experiment.mocap_from_world, &replayed, zero));
    }
    let joints = (!frames.times.is_empty()).then(|| SavedJoints {
        names: [&study.scenario.name, &row.engine, row.params.as_str()].map(String::from),
        joints: study.scenario.joints().iter().map(|joint| joint.name.clone()).collect(),
        has_efforts: experiment.sensing == Sensing::Effort,
        frames,
    });
    Ok(Scored { row, paths, joints })
}

fn audit_closed_form(
    study: &Study,
    engine: &dyn Engine,
    experiment: &Experiment,
) -> Result<Option<Audit>> {
    let Truth::ClosedForm(formula, _) = study.truth else { return Ok(None) };
    let (energy, violations) = audit(engine, experiment)?;
    let exact = experiment
        .scene
        .energy(&ClosedForm::new(formula, experiment)?.state_at(experiment.duration));
    Ok(energy.is_finite().then_some(Audit {
        penetration_mm: violations.map(|found| found.penetration * 1e3),
        lift_mm: violations.map(|found| found.lift * 1e3),
        residual_mm_per_s: violations.map(|found| found.residual * 1e3),
        energy_drift_j: energy - exact,
    }))
}
