//! Many worlds that are stepped by their caller, with flat buffers in and out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Error, Interrupt, Result, State, flatten, flatten_onto, require, unflatten};

use crate::actuator::Pipeline;
use crate::experiment::Experiment;
use crate::group::{WorldGroup, actuator_of, sharing};

/// Worlds that differ only in their parameters, in one engine. It works on the threads of the
/// present rayon pool, and its results do not depend on how many those are.
///
/// Every buffer has a row for each world. Positions and velocities are laid out as in
/// [`flatten`]. A world that has blown up is NaN until it is reset.
pub struct Batch {
    /// Whether it steps, resets and reads on the calling thread alone.
    pub is_serial: bool,
    engine: Arc<dyn Engine>,
    experiments: Vec<Arc<Experiment>>,
    members: Vec<Member>,
    positions: Vec<f64>,
    velocities: Vec<f64>,
}

/// Worlds that share a simulation, with their state when it was last read.
struct Member {
    worlds: Range<usize>,
    group: WorldGroup,
    positions: Vec<f64>,
    velocities: Vec<f64>,
}

impl Member {
    fn read_state(&mut self) -> Result<()> {
        self.positions.clear();
        self.velocities.clear();
        for lane in 0..self.worlds.len() {
            let state = self.group.simulation.state(lane)?;
            flatten_onto(&state, &mut self.positions, &mut self.velocities);
        }
        Ok(())
    }
}

/// Members for these worlds, in as few simulations as their order allows.
fn build(
    engine: &dyn Engine,
    experiments: &[Arc<Experiment>],
    worlds: Range<usize>,
) -> Result<Vec<Member>> {
    let of = |worlds: Range<usize>| experiments[worlds].iter().map(Arc::as_ref);
    let next = |first: usize| {
        Some(first..first + sharing(engine, of(first..worlds.end))).filter(|own| !own.is_empty())
    };
    let ranges = Vec::from_iter(std::iter::successors(next(worlds.start), |last| next(last.end)));
    let member = |worlds: Range<usize>| {
        Interrupt::check();
        let group = WorldGroup::new(engine, &Vec::from_iter(of(worlds.clone())))?;
        Ok(Member { worlds, group, positions: Vec::new(), velocities: Vec::new() })
    };
    ranges.into_par_iter().map(member).collect()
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

/// Refuses a buffer that has not `width` finite numbers for each world.
fn require_rows(what: &str, numbers: &[f64], worlds: usize, width: usize) -> Result<()> {
    let given = numbers.len();
    if given != worlds * width {
        return Err(Error::Input(format!("{given} {what} for {worlds} worlds of {width} each")));
    }
    numbers.iter().position(|own| !own.is_finite()).map_or(Ok(()), |place| {
        let (world, column) = (place / width, place % width);
        Err(Error::Input(format!("{what}[{world}, {column}] is not a finite number")))
    })
}

impl Batch {
    /// One world for each experiment, at its start.
    pub fn new(
        engine: Arc<dyn Engine>,
        experiments: Vec<impl Into<Arc<Experiment>>>,
    ) -> Result<Self> {
        let experiments = Vec::from_iter(experiments.into_iter().map(Into::into));
        let first = experiments.first().ok_or(Error::Input("a batch needs a world".into()))?;
        experiments.iter().try_for_each(|own| require_alike(own, first))?;
        let engine = engine.for_batch(experiments.len())?.unwrap_or(engine);
        let members = build(&*engine, &experiments, 0..experiments.len())?;
        let (positions, velocities) = (Vec::new(), Vec::new());
        let mut batch =
            Self { is_serial: false, engine, experiments, members, positions, velocities };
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

    /// What one of its worlds is made from.
    pub fn experiment(&self, world: usize) -> &Experiment {
        &self.experiments[world]
    }

    /// Each world's positions.
    pub fn positions(&self) -> &[f64] {
        &self.positions
    }

    /// Each world's velocities.
    pub fn velocities(&self) -> &[f64] {
        &self.velocities
    }

    /// Puts the worlds for which `mask` is true back at their start. The others go on.
    pub fn reset(&mut self, mask: &[bool]) -> Result<()> {
        self.reset_to(mask, None, None)
    }

    /// The same, but with any `positions` and `velocities` in place of those of the start. Rows of
    /// worlds that go on are not looked at.
    pub fn reset_to(
        &mut self,
        mask: &[bool],
        positions: Option<&[f64]>,
        velocities: Option<&[f64]>,
    ) -> Result<()> {
        let (given, worlds) = (mask.len(), self.worlds());
        require(given == worlds, format!("a mask of {given} values for {worlds} worlds"))?;
        let (usual_positions, usual_velocities) = flatten(&self.experiments[0].start);
        let widths = [usual_positions.len(), usual_velocities.len()];
        for ((what, given), width) in
            [("positions", positions), ("velocities", velocities)].into_iter().zip(widths)
        {
            let Some(given) = given else { continue };
            let is_used = |place: usize| mask.get(place / width.max(1)) == Some(&true);
            let used = given
                .iter()
                .enumerate()
                .map(|(place, &own)| if is_used(place) { own } else { 0.0 });
            require_rows(what, &Vec::from_iter(used), worlds, width)?;
        }
        let start = |world: usize, experiment: &Experiment| {
            let (mut state, (own_positions, own_velocities)) =
                (experiment.start.clone(), flatten(&experiment.start));
            if positions.or(velocities).is_some() {
                unflatten(
                    positions.map_or(&own_positions[..], |all| &all[world * widths[0]..]),
                    velocities.map_or(&own_velocities[..], |all| &all[world * widths[1]..]),
                    &mut state,
                );
            }
            state
        };
        self.change(|member, experiments| {
            let chosen = member
                .worlds
                .clone()
                .map(|world| mask[world].then(|| start(world, &experiments[world])));
            let starts = Vec::from_iter(chosen);
            if starts.iter().all(Option::is_none) {
                return Ok(());
            }
            let each = member.group.pipelines.iter_mut().zip(&experiments[member.worlds.clone()]);
            for ((pipeline, experiment), start) in each.zip(&starts) {
                start.iter().for_each(|start| *pipeline = pipeline_at_rest(experiment, start));
            }
            member.group.reset(&Vec::from_iter(starts.iter().map(Option::as_ref)))?;
            member.read_state()
        })
    }

    /// Sends each world its controls, which mean what a [`crate::Controller`]'s do, and takes steps.
    pub fn step(&mut self, controls: &[f64], steps: usize) -> Result<()> {
        let motors = self.actuators();
        require_rows("controls", controls, self.worlds(), motors)?;
        self.change(|member, experiments| {
            let mut commands = Vec::with_capacity(motors);
            for (pipeline, world) in member.group.pipelines.iter_mut().zip(member.worlds.clone()) {
                let control = experiments[world].control.as_ref();
                let values = controls[world * motors..][..motors].iter().enumerate();
                commands.clear();
                commands.extend(values.map(|(motor, &value)| {
                    control.map_or(value, |own| own.motor_command(motor, value))
                }));
                pipeline.send(pipeline.now(), &commands);
            }
            member.group.advance(steps, &[], &mut Vec::new())?;
            member.read_state()
        })
    }

    /// Gives some worlds another experiment. Each keeps its state and the commands on their way.
    /// If the engine refuses one, the batch stays as it was.
    pub fn set(&mut self, changes: Vec<(usize, Experiment)>) -> Result<()> {
        let mut experiments = self.experiments.clone();
        for (world, experiment) in changes {
            require(
                world < self.worlds(),
                format!("there is no world {world} among {}", self.worlds()),
            )?;
            require_alike(&experiment, &self.experiments[0])?;
            experiments[world] = Arc::new(experiment);
        }
        let is_kept = |world: usize| Arc::ptr_eq(&experiments[world], &self.experiments[world]);
        let rebuild = |(number, old): (usize, &mut Member)| {
            let mut members = build(&*self.engine, &experiments, old.worlds.clone())?;
            for own in &mut members {
                own.group.take_over(&mut old.group, own.worlds.start - old.worlds.start)?;
                let each = own.group.pipelines.iter_mut().zip(&experiments[own.worlds.clone()]);
                each.for_each(|(pipeline, experiment)| {
                    pipeline.retune(actuator_of(experiment), experiment.dt)
                });
                own.read_state()?;
            }
            Ok((number, members))
        };
        let changed = self
            .members
            .par_iter_mut()
            .enumerate()
            .filter(|own| !own.1.worlds.clone().all(is_kept));
        let mut rebuilt: BTreeMap<_, _> = changed.map(rebuild).collect::<Result<_>>()?;
        let members = std::mem::take(&mut self.members).into_iter().enumerate();
        self.members = members
            .flat_map(|(number, old)| rebuilt.remove(&number).unwrap_or(vec![old]))
            .collect();
        self.experiments = experiments;
        Ok(())
    }

    /// Does some work on each member.
    fn each<R: Send>(
        &mut self,
        work: impl Fn(&mut Member, &[Arc<Experiment>]) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let work = |member| work(member, &self.experiments);
        if self.is_serial {
            self.members.iter_mut().map(work).collect()
        } else {
            self.members.par_iter_mut().map(work).collect()
        }
    }

    /// The same, and gathers the states that it leaves.
    fn change(
        &mut self,
        work: impl Fn(&mut Member, &[Arc<Experiment>]) -> Result<()> + Sync,
    ) -> Result<()> {
        self.each(work)?;
        self.positions.clear();
        self.velocities.clear();
        for member in &self.members {
            self.positions.extend(&member.positions);
            self.velocities.extend(&member.velocities);
        }
        Ok(())
    }

    /// A row of `width` numbers for each world, which are 0 until `fill` is given its group and lane.
    pub(crate) fn read(
        &mut self,
        width: usize,
        fill: impl Fn(&mut WorldGroup, usize, &Experiment, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let parts = self.each(|member, experiments| {
            let mut rows = vec![0.0; member.worlds.len() * width];
            for (lane, world) in member.worlds.clone().enumerate() {
                fill(
                    &mut member.group,
                    lane,
                    &experiments[world],
                    &mut rows[lane * width..][..width],
                )?;
            }
            Ok(rows)
        })?;
        Ok(parts.concat())
    }
}

/// A pipeline that tells the robot to stay where it starts, until the first controls arrive.
fn pipeline_at_rest(experiment: &Experiment, start: &State) -> Pipeline {
    let motors = &experiment.scene.motors;
    let mut pipeline = Pipeline::new(actuator_of(experiment), motors.len(), experiment.dt, 0.0);
    if let Some(control) = &experiment.control {
        let position = |motor: usize| start[motors[motor].body].axis().0;
        let stay =
            |motor: usize| control.stay(motor, control.encoders[motor].reading(position(motor)));
        (0..motors.len()).for_each(|motor| pipeline.prime(motor, stay(motor)));
    }
    pipeline
}
