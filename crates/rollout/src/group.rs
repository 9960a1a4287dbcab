//! Worlds that share one simulation, each behind its own actuator. Every rollout and every batch
//! steps through this.

use std::borrow::Cow;

use realgap_engines::{Engine, Simulation, SolverStats, Steps, World};
use realgap_model::{Drive, Feedback, Motor, Pose, Result, Scene, State};

use crate::actuator::{Actuator, Pipeline};
use crate::experiment::Experiment;
use crate::servo::{ExplicitServo, stabilise};

/// One world's motors.
struct Drives {
    /// As the engine was given them.
    motors: Vec<Motor>,
    is_off: Vec<bool>,
    explicit: Vec<ExplicitServo>,
    /// Whether every motor's effort is its command, so that the engine need not be asked for it.
    efforts_are_known: bool,
    /// The work of simulations that were replaced since the last reset.
    earlier: SolverStats,
}

pub(crate) struct WorldGroup {
    pub simulation: Box<dyn Simulation>,
    pub pipelines: Vec<Pipeline>,
    drives: Vec<Drives>,
    /// Those of the last steps, for each step, motor and world.
    commands: Vec<f64>,
}

/// How many of these experiments, from the first on, can share a simulation.
pub(crate) fn sharing<'a>(
    engine: &dyn Engine,
    mut experiments: impl Iterator<Item = &'a Experiment>,
) -> usize {
    let Some(first) = experiments.next() else { return 0 };
    let shares = |other: &&Experiment| {
        std::ptr::eq(first, *other)
            || ((first.sample_interval, first.sensing) == (other.sample_interval, other.sensing)
                && engine.can_share(&first.world(), &other.world()))
    };
    1 + experiments.take(engine.lanes() - 1).take_while(shares).count()
}

pub(crate) fn actuator_of(experiment: &Experiment) -> Actuator {
    experiment.control.as_ref().map_or(Actuator::IDEAL, |control| control.actuator)
}

impl Drives {
    /// Also gives the scene as the engine must see it.
    fn new<'a>(
        engine: &dyn Engine,
        experiment: &'a Experiment,
        is_off: Vec<bool>,
    ) -> Result<(Self, Cow<'a, Scene>)> {
        experiment.fault.clone().map_or(Ok(()), Err)?;
        experiment.scene.require_only(engine.features())?;
        let mut scene = Cow::Borrowed(&experiment.scene);
        if !scene.servos.is_empty() {
            stabilise(scene.to_mut(), experiment, !engine.has_servos())?;
        }
        for motor in (0..is_off.len()).filter(|&motor| is_off[motor]) {
            let Scene { motors, bodies, servos, .. } = scene.to_mut();
            motors[motor].max_effort = 0.0;
            bodies[motors[motor].body].joint.damping -= experiment.back_emf(motor);
            servos.entry(motor).and_modify(|servo| *servo = Feedback::default());
        }
        let mut explicit = Vec::new();
        if !engine.has_servos() && !scene.servos.is_empty() {
            let servos = std::mem::take(&mut scene.to_mut().servos).into_iter();
            explicit.extend(servos.map(|(motor, feedback)| ExplicitServo {
                motor,
                feedback,
                last_velocity: None,
            }));
        }
        let drives = Self {
            efforts_are_known: scene.servos.is_empty()
                && scene.transmissions.is_empty()
                && scene.motors.iter().all(|motor| motor.drive == Drive::Effort),
            motors: scene.motors.clone(),
            earlier: SolverStats::default(),
            is_off,
            explicit,
        };
        Ok((drives, scene))
    }
}

fn build(
    engine: &dyn Engine,
    experiments: &[&Experiment],
    is_off: Vec<Vec<bool>>,
) -> Result<(Box<dyn Simulation>, Vec<Drives>)> {
    let prepared =
        experiments.iter().zip(is_off).map(|(own, is_off)| Drives::new(engine, own, is_off));
    let (drives, scenes): (Vec<_>, Vec<_>) = prepared.collect::<Result<_>>()?;
    let worlds = experiments.iter().zip(&scenes).map(|(own, scene)| World { scene, ..own.world() });
    Ok((engine.build(&Vec::from_iter(worlds))?, drives))
}

impl WorldGroup {
    /// A group with every motor on, to be reset before use.
    pub fn new(engine: &dyn Engine, experiments: &[&Experiment]) -> Result<Self> {
        let motors = experiments[0].scene.motors.len();
        let (simulation, drives) =
            build(engine, experiments, vec![vec![false; motors]; experiments.len()])?;
        let pipeline = |own: &&Experiment| Pipeline::new(actuator_of(own), motors, own.dt, 0.0);
        let pipelines = experiments.iter().map(pipeline).collect();
        Ok(Self { simulation, pipelines, drives, commands: Vec::new() })
    }

    /// Starts those worlds again that are given a state. Their pipelines are the caller's to renew.
    pub fn reset(&mut self, starts: &[Option<&State>]) -> Result<()> {
        for (drives, _) in self.drives.iter_mut().zip(starts).filter(|(_, start)| start.is_some()) {
            drives.earlier = SolverStats::default();
            drives.explicit.iter_mut().for_each(|servo| servo.last_velocity = None);
        }
        self.commands.clear();
        match starts.iter().copied().collect::<Option<Vec<_>>>() {
            Some(all) => self.simulation.reset(&all),
            None => self.simulation.reset_some(starts),
        }
    }

    pub fn is_off(&self, world: usize) -> &[bool] {
        &self.drives[world].is_off
    }

    /// Goes on from the present state with other motors off. No engine can switch one as it runs,
    /// so the simulation is built anew.
    pub fn switch(
        &mut self,
        engine: &dyn Engine,
        experiments: &[&Experiment],
        is_off: Vec<Vec<bool>>,
    ) -> Result<()> {
        let (mut simulation, mut drives) = build(engine, experiments, is_off)?;
        let states: Vec<State> =
            (0..drives.len()).map(|world| self.simulation.state(world)).collect::<Result<_>>()?;
        simulation.reset(&Vec::from_iter(&states))?;
        drives.iter_mut().enumerate().for_each(|(world, own)| own.earlier = self.stats(world));
        (self.simulation, self.drives) = (simulation, drives);
        Ok(())
    }

    /// Whether [`Self::advance`] can take only one step at a time.
    pub fn needs_single_steps(&self) -> bool {
        self.drives.iter().any(|drives| !drives.explicit.is_empty())
    }

    /// Takes steps with the commands that come out of the pipelines.
    pub fn advance(
        &mut self,
        count: usize,
        report_after: &[usize],
        poses: &mut Vec<Pose>,
    ) -> Result<()> {
        let worlds = self.drives.len();
        self.commands.resize(count * self.drives[0].motors.len() * worlds, 0.0);
        for (world, (pipeline, drives)) in
            self.pipelines.iter_mut().zip(&mut self.drives).enumerate()
        {
            pipeline.fill(count, self.commands.get_mut(world..).unwrap_or_default(), worlds);
            for servo in &mut drives.explicit {
                let command = &mut self.commands[servo.motor * worlds + world];
                *command = servo.effort(*command, self.simulation.motor_state(world, servo.motor));
            }
        }
        self.simulation.advance(&Steps { count, commands: &self.commands, report_after }, poses)
    }

    /// Fills in what each motor exerted during the last step, net of its back-EMF.
    pub fn efforts(
        &mut self,
        world: usize,
        experiment: &Experiment,
        efforts: &mut [f64],
    ) -> Result<()> {
        let (drives, worlds) = (&self.drives[world], self.drives.len());
        if self.commands.is_empty() {
            efforts.fill(0.0);
            return Ok(());
        }
        if !drives.efforts_are_known {
            self.simulation.motor_efforts(world, efforts)?;
        }
        let last_step = &self.commands[self.commands.len() - efforts.len() * worlds..];
        for (motor, (effort, &Motor { max_effort, .. })) in
            efforts.iter_mut().zip(&drives.motors).enumerate()
        {
            if drives.efforts_are_known {
                *effort = last_step[motor * worlds + world].clamp(-max_effort, max_effort);
            }
            if !drives.is_off[motor] {
                *effort -= experiment.back_emf(motor) * self.simulation.motor_state(world, motor).1;
            }
        }
        Ok(())
    }

    /// The solver's work in one world since its last reset.
    pub fn stats(&self, world: usize) -> SolverStats {
        self.simulation.stats(world).after(self.drives[world].earlier)
    }
}
