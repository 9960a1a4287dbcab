//! Worlds that share one simulation, each behind its own actuator. Every rollout and every batch
//! steps through this.

use std::borrow::Cow;

use realgap_engines::{Engine, InverseDynamics, Simulation, SolverStats, Steps, World};
use realgap_model::{Drive, Feedback, Motor, Pose, Result, Scene, State};

use crate::actuator::{Actuator, Pipeline};
use crate::drivetrain::{self, Drivetrain};
use crate::experiment::Experiment;
use crate::servo::{ExplicitServo, stabilise};

/// One world's motors.
struct Drives {
    /// As the engine was given them: the experiment's, and then any that only a drivetrain uses.
    motors: Vec<Motor>,
    /// For each of the experiment's.
    is_off: Vec<bool>,
    explicit: Vec<ExplicitServo>,
    trains: Vec<Drivetrain>,
    /// For finding the load on elastic gears, if there are any.
    statics: Option<InverseDynamics>,
    /// Whether the engine need not be asked for any motor's effort.
    efforts_are_known: bool,
    /// Whether it has taken a step since it was reset.
    has_stepped: bool,
    /// The work of simulations that were replaced since the last reset.
    earlier: SolverStats,
}

pub(crate) struct WorldGroup {
    pub simulation: Box<dyn Simulation>,
    pub pipelines: Vec<Pipeline>,
    drives: Vec<Drives>,
    /// Those of the last steps, for each step, motor and world.
    commands: Vec<f64>,
    /// What the engine's motors were sent in the last step, for each motor and world.
    sent: Vec<f64>,
    /// The processor time of workers that were replaced since the last reset, in s.
    earlier_seconds: f64,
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
                && drivetrain_layout(first).eq(drivetrain_layout(other))
                && engine.can_share(&first.world(), &other.world()))
    };
    1 + experiments.take(engine.lanes() - 1).take_while(shares).count()
}

/// What of an experiment's effects decides the motors that the engine is given.
fn drivetrain_layout(experiment: &Experiment) -> impl Iterator<Item = (usize, bool)> {
    experiment.effects.iter().map(|own| (own.body, own.elasticity.is_some()))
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
        let (mut explicit, mut trains) = (Vec::new(), Vec::new());
        if !experiment.effects.is_empty() {
            trains = drivetrain::take_over(
                scene.to_mut(),
                &experiment.effects,
                &experiment.start,
                experiment.dt,
            )?;
        }
        if !engine.has_servos() && !scene.servos.is_empty() {
            let servos = std::mem::take(&mut scene.to_mut().servos).into_iter();
            explicit.extend(servos.map(|(motor, feedback)| ExplicitServo {
                motor,
                feedback,
                last_velocity: None,
            }));
        }
        let is_known = |(number, motor): (usize, &Motor)| {
            let is_plain =
                !scene.servos.contains_key(&number) && !scene.transmissions.contains_key(&number);
            motor.drive == Drive::Effort
                && (is_plain || trains.iter().any(|own| own.motor == number))
        };
        let is_elastic = trains.iter().any(|own| own.effects.elasticity.is_some());
        let drives = Self {
            efforts_are_known: scene.motors.iter().enumerate().all(is_known),
            statics: is_elastic.then(|| InverseDynamics::new(&scene)),
            motors: scene.motors.clone(),
            earlier: SolverStats::default(),
            has_stepped: false,
            is_off,
            explicit,
            trains,
        };
        Ok((drives, scene))
    }

    /// What an encoder on this body is attached to, given the state of the engine's joint.
    fn sensed(&self, body: usize, joint: (f64, f64)) -> (f64, f64) {
        let elastic = self.trains.iter().take_while(|_| self.statics.is_some());
        elastic.filter(|own| own.effects.body == body).fold(joint, |joint, own| own.sensed(joint))
    }

    /// Goes on from where `earlier` left off, at this state of the engine's joints.
    fn resume(&mut self, earlier: &Self, state: &State) {
        drivetrain::start(&mut self.trains, None, state);
        for train in &mut self.trains {
            let outline = |own: &Drivetrain| (own.effects.body, own.effects.elasticity.is_some());
            if let Some(known) = earlier.trains.iter().find(|own| outline(own) == outline(train)) {
                train.resume(known);
            }
        }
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
        Ok(Self {
            simulation,
            pipelines,
            drives,
            commands: Vec::new(),
            sent: Vec::new(),
            earlier_seconds: 0.0,
        })
    }

    /// Starts those worlds again that are given a state. Their pipelines are the caller's to renew.
    pub fn reset(&mut self, starts: &[Option<&State>]) -> Result<()> {
        let mut wound_up = vec![None; starts.len()];
        for ((drives, start), own) in self.drives.iter_mut().zip(starts).zip(&mut wound_up) {
            let Some(start) = start else { continue };
            (drives.earlier, drives.has_stepped) = (SolverStats::default(), false);
            drives.explicit.iter_mut().for_each(|servo| servo.last_velocity = None);
            *own = (!drives.trains.is_empty())
                .then(|| drivetrain::start(&mut drives.trains, drives.statics.as_mut(), start));
        }
        let starts =
            Vec::from_iter(wound_up.iter().zip(starts).map(|(own, given)| own.as_ref().or(*given)));
        self.earlier_seconds = 0.0;
        match starts.iter().copied().collect::<Option<Vec<_>>>() {
            Some(all) => self.simulation.reset(&all),
            None => self.simulation.reset_some(&starts),
        }
    }

    pub fn has_stepped(&self, world: usize) -> bool {
        self.drives[world].has_stepped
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
        let (simulation, drives) = build(engine, experiments, is_off)?;
        let mut next = Self {
            simulation,
            drives,
            pipelines: Vec::new(),
            commands: Vec::new(),
            sent: Vec::new(),
            earlier_seconds: self.worker_seconds().unwrap_or(0.0),
        };
        next.take_over(self, 0)?;
        next.drives.iter_mut().enumerate().for_each(|(world, own)| own.earlier = self.stats(world));
        *self = next;
        Ok(())
    }

    /// Goes on from the present state of `earlier`'s worlds, from the one of this number on.
    pub fn take_over(&mut self, earlier: &mut Self, first: usize) -> Result<()> {
        let worlds = first..first + self.drives.len();
        let states: Vec<State> =
            worlds.clone().map(|world| earlier.simulation.state(world)).collect::<Result<_>>()?;
        for ((drives, known), state) in
            self.drives.iter_mut().zip(&earlier.drives[first..]).zip(&states)
        {
            drives.resume(known, state);
        }
        self.pipelines = earlier.pipelines[worlds].to_vec();
        self.simulation.reset(&Vec::from_iter(&states))
    }

    /// What the encoder of a motor's joint is attached to: its position and velocity.
    pub fn motor_reader(&mut self, world: usize) -> (&mut Pipeline, impl Fn(usize) -> (f64, f64)) {
        let (simulation, drives) = (&self.simulation, &self.drives[world]);
        let read = move |motor: usize| {
            drives.sensed(drives.motors[motor].body, simulation.motor_state(world, motor))
        };
        (&mut self.pipelines[world], read)
    }

    /// The same of any body's joint.
    pub fn joint_state(&mut self, world: usize, body: usize) -> Result<(f64, f64)> {
        Ok(self.drives[world].sensed(body, self.simulation.joint_state(world, body)?))
    }

    /// Takes steps with the commands that come out of the pipelines.
    pub fn advance(
        &mut self,
        count: usize,
        report_after: &[usize],
        poses: &mut Vec<Pose>,
    ) -> Result<()> {
        let Self { simulation, pipelines, drives, commands, sent, .. } = self;
        let (worlds, width) = (drives.len(), drives[0].is_off.len() * drives.len());
        drives.iter_mut().for_each(|own| own.has_stepped |= count > 0);
        commands.resize(count * width, 0.0);
        for (world, pipeline) in pipelines.iter_mut().enumerate() {
            pipeline.fill(count, commands.get_mut(world..).unwrap_or_default(), worlds);
        }
        if drives.iter().all(|own| own.explicit.is_empty() && own.trains.is_empty()) {
            sent.clear();
            sent.extend(&commands[commands.len().saturating_sub(width)..]);
            return simulation.advance(&Steps { count, commands, report_after }, poses);
        }
        // Explicit servos and drivetrains need the joints' state at every step.
        for step in 0..count {
            sent.clear();
            sent.extend(&commands[step * width..][..width]);
            sent.resize(drives[0].motors.len() * worlds, 0.0);
            for (world, drives) in drives.iter_mut().enumerate() {
                for train in &mut drives.trains {
                    let command = &mut sent[train.motor * worlds + world];
                    *command = train.step(*command, simulation.motor_state(world, train.motor));
                }
                for servo in &mut drives.explicit {
                    let command = &mut sent[servo.motor * worlds + world];
                    *command = servo.effort(*command, simulation.motor_state(world, servo.motor));
                }
            }
            let report_after: &[usize] =
                if report_after.binary_search(&(step + 1)).is_ok() { &[1] } else { &[] };
            simulation.advance(&Steps { count: 1, commands: sent, report_after }, poses)?;
        }
        Ok(())
    }

    /// Fills in what each motor exerted during the last step, net of its back-EMF.
    pub fn efforts(
        &mut self,
        world: usize,
        experiment: &Experiment,
        efforts: &mut [f64],
    ) -> Result<()> {
        let (drives, worlds) = (&self.drives[world], self.drives.len());
        if !drives.has_stepped || self.sent.is_empty() {
            efforts.fill(0.0);
            return Ok(());
        }
        let within_limit = |(motor, own): (usize, &Motor)| {
            self.sent[motor * worlds + world].clamp(-own.max_effort, own.max_effort)
        };
        let mut all = Vec::from_iter(drives.motors.iter().enumerate().map(within_limit));
        if !drives.efforts_are_known {
            self.simulation.motor_efforts(world, &mut all)?;
        }
        for train in &drives.trains {
            all[train.motor] = train
                .motor_effort(self.simulation.motor_state(world, train.motor), all[train.motor]);
        }
        for (motor, effort) in efforts.iter_mut().enumerate() {
            let back_emf = if drives.is_off[motor] { 0.0 } else { experiment.back_emf(motor) };
            *effort = all[motor] - back_emf * self.simulation.motor_state(world, motor).1;
        }
        Ok(())
    }

    /// See [`Simulation::worker_seconds`].
    pub fn worker_seconds(&self) -> Option<f64> {
        Some(self.simulation.worker_seconds()? + self.earlier_seconds)
    }

    /// The solver's work in one world since its last reset.
    pub fn stats(&self, world: usize) -> SolverStats {
        self.simulation.stats(world).after(self.drives[world].earlier)
    }
}
