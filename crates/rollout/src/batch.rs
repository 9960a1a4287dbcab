//! Many worlds that are stepped by their caller, with flat buffers in and out.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Error, Result, flatten, require};

use crate::actuator::Pipeline;
use crate::experiment::Experiment;
use crate::group::{WorldGroup, actuator_of, sharing};

/// Worlds that differ only in their parameters, in one engine. It works on the threads of the
/// present rayon pool, and its results do not depend on how many those are.
///
/// Every buffer has a row for each world. Positions and velocities are laid out as in
/// [`flatten`]. A world that has blown up is NaN until it is reset.
pub struct Batch {
    engine: Arc<dyn Engine>,
    experiments: Vec<Experiment>,
    groups: Vec<(Range<usize>, WorldGroup)>,
    positions: Vec<f64>,
    velocities: Vec<f64>,
}

/// Groups for these worlds, in as few simulations as their order allows.
fn build(
    engine: &dyn Engine,
    experiments: &[Experiment],
    worlds: Range<usize>,
) -> Result<Vec<(Range<usize>, WorldGroup)>> {
    let next = |first: usize| {
        Some(first..first + sharing(engine, experiments[first..worlds.end].iter()))
            .filter(|own| !own.is_empty())
    };
    let ranges = Vec::from_iter(std::iter::successors(next(worlds.start), |last| next(last.end)));
    let group = |worlds: Range<usize>| {
        WorldGroup::new(engine, &Vec::from_iter(&experiments[worlds.clone()]))
            .map(|own| (worlds, own))
    };
    ranges.into_par_iter().map(group).collect()
}

fn require_alike(experiment: &Experiment, model: &Experiment) -> Result<()> {
    let outline = |own: &Experiment| {
        let joints = own.scene.bodies.iter().map(|body| std::mem::discriminant(&body.joint.kind));
        (own.scene.motors.len(), Vec::from_iter(joints))
    };
    require(
        outline(experiment) == outline(model),
        "the worlds of a batch need the same joints and motors",
    )
}

impl Batch {
    /// One world for each experiment, at its start.
    pub fn new(engine: Arc<dyn Engine>, experiments: Vec<Experiment>) -> Result<Self> {
        let first = experiments.first().ok_or(Error::Input("a batch needs a world".into()))?;
        experiments.iter().try_for_each(|own| require_alike(own, first))?;
        let groups = build(&*engine, &experiments, 0..experiments.len())?;
        let mut batch =
            Self { engine, experiments, groups, positions: Vec::new(), velocities: Vec::new() };
        batch.reset(&vec![true; batch.worlds()]).map(|()| batch)
    }

    /// How many worlds it has.
    pub fn worlds(&self) -> usize {
        self.experiments.len()
    }

    /// How many controls each world takes.
    pub fn actuators(&self) -> usize {
        self.experiments[0].scene.motors.len()
    }

    /// Each world's positions.
    pub fn positions(&self) -> &[f64] {
        &self.positions
    }

    /// Each world's velocities.
    pub fn velocities(&self) -> &[f64] {
        &self.velocities
    }

    /// What each world's motors exerted during the last step, in N·m or N.
    pub fn efforts(&mut self) -> Result<Vec<f64>> {
        let motors = self.actuators();
        let mut efforts = vec![0.0; self.worlds() * motors];
        for (worlds, group) in &mut self.groups {
            for (lane, world) in worlds.clone().enumerate() {
                group.efforts(
                    lane,
                    &self.experiments[world],
                    &mut efforts[world * motors..][..motors],
                )?;
            }
        }
        Ok(efforts)
    }

    /// Puts the worlds for which `mask` is true back at their start. The others go on.
    pub fn reset(&mut self, mask: &[bool]) -> Result<()> {
        let (given, needed) = (mask.len(), self.worlds());
        require(given == needed, format!("a mask of {given} values for {needed} worlds"))?;
        let experiments = &self.experiments;
        self.groups.par_iter_mut().try_for_each(|(worlds, group)| {
            let chosen = worlds.clone().map(|world| mask[world].then(|| &experiments[world]));
            for (pipeline, experiment) in group.pipelines.iter_mut().zip(chosen.clone()) {
                experiment.into_iter().for_each(|own| *pipeline = pipeline_at_rest(own));
            }
            let starts = Vec::from_iter(chosen.map(|own| own.map(|own| &own.start)));
            if starts.iter().any(Option::is_some) { group.reset(&starts) } else { Ok(()) }
        })?;
        self.read_states()
    }

    /// Sends each world its controls, which mean what a [`crate::Controller`]'s do, and takes steps.
    pub fn step(&mut self, controls: &[f64], steps: usize) -> Result<()> {
        let (motors, worlds) = (self.actuators(), self.worlds());
        let given = controls.len();
        require(
            given == worlds * motors,
            format!("{given} controls for {worlds} worlds of {motors} actuators"),
        )?;
        require(
            controls.iter().all(|control| control.is_finite()),
            "a control is not a finite number",
        )?;
        let experiments = &self.experiments;
        self.groups.par_iter_mut().try_for_each(|(worlds, group)| {
            for (pipeline, world) in group.pipelines.iter_mut().zip(worlds.clone()) {
                let control = experiments[world].control.as_ref();
                let values = controls[world * motors..][..motors].iter().enumerate();
                let commands = values.map(|(motor, &value)| {
                    control.map_or(value, |own| own.motor_command(motor, value))
                });
                pipeline.send(pipeline.now(), &Vec::from_iter(commands));
            }
            group.advance(steps, &[], &mut Vec::new())
        })?;
        self.read_states()
    }

    /// Gives some worlds another experiment. Each keeps its state and the commands on their way.
    /// If the engine refuses one, the batch stays as it was.
    pub fn set(&mut self, changes: Vec<(usize, Experiment)>) -> Result<()> {
        let mut experiments = self.experiments.clone();
        let mut is_changed = vec![false; self.worlds()];
        for (world, experiment) in changes {
            require(
                world < self.worlds(),
                format!("there is no world {world} among {}", self.worlds()),
            )?;
            require_alike(&experiment, &self.experiments[0])?;
            (experiments[world], is_changed[world]) = (experiment, true);
        }
        let rebuild = |(worlds, old): &mut (Range<usize>, WorldGroup)| {
            if !is_changed[worlds.clone()].contains(&true) {
                return Ok(Vec::new());
            }
            let mut groups = build(&*self.engine, &experiments, worlds.clone())?;
            for (own, group) in &mut groups {
                group.take_over(old, own.start - worlds.start)?;
                for (pipeline, experiment) in
                    group.pipelines.iter_mut().zip(&experiments[own.clone()])
                {
                    pipeline.retune(actuator_of(experiment), experiment.dt);
                }
            }
            Ok(groups)
        };
        let rebuilt: Vec<Vec<_>> =
            self.groups.par_iter_mut().map(rebuild).collect::<Result<_>>()?;
        let groups = std::mem::take(&mut self.groups).into_iter().zip(rebuilt);
        self.groups =
            groups.flat_map(|(old, new)| if new.is_empty() { vec![old] } else { new }).collect();
        self.experiments = experiments;
        Ok(())
    }

    fn read_states(&mut self) -> Result<()> {
        self.positions.clear();
        self.velocities.clear();
        for (worlds, group) in &mut self.groups {
            for lane in 0..worlds.len() {
                let (positions, velocities) = flatten(&group.simulation.state(lane)?);
                self.positions.extend(positions);
                self.velocities.extend(velocities);
            }
        }
        Ok(())
    }
}

/// A pipeline that tells the robot to stay where it starts, until the first controls arrive.
fn pipeline_at_rest(experiment: &Experiment) -> Pipeline {
    let motors = &experiment.scene.motors;
    let mut pipeline = Pipeline::new(actuator_of(experiment), motors.len(), experiment.dt, 0.0);
    if let Some(control) = &experiment.control {
        let position = |motor: usize| experiment.start[motors[motor].body].axis().0;
        let stay =
            |motor: usize| control.stay(motor, control.encoders[motor].reading(position(motor)));
        (0..motors.len()).for_each(|motor| pipeline.prime(motor, stay(motor)));
    }
    pipeline
}
