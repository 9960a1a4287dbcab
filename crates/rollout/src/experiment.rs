//! A world with every parameter given its value: all that a rollout needs.

use realgap_engines::World;
use realgap_model::{Error, Pose, Scene, State, Trajectory, Values};

use crate::commands::CommandLog;
use crate::control::{Control, ControlLaw};
use crate::effects::JointEffects;
use crate::sensor::JointSensor;

/// What is recorded of the joints. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensing {
    /// Nothing.
    #[default]
    Nothing,
    /// Their positions and velocities.
    Motion,
    /// Their efforts too. Everything is then recorded at every step.
    Effort,
}

/// One world, ready to be rolled out.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// What is in it. A robot is part 0.
    pub scene: Scene,
    /// How it starts.
    pub start: State,
    /// The step size, in s.
    pub dt: f64,
    /// How long it runs, in s.
    pub duration: f64,
    /// About how often it is recorded, in s.
    pub sample_interval: f64,
    /// The bodies whose poses are recorded: the scenario's tracks first.
    pub tracked: Vec<usize>,
    /// The joints that can be read: first those of the motors, in their order.
    pub joints: Vec<JointSensor>,
    /// What is recorded of them.
    pub sensing: Sensing,
    /// Those joints that have effects which engines lack.
    pub effects: Vec<JointEffects>,
    /// What drives the motors.
    pub control: Option<Control>,
    /// Where the cameras think the world is.
    pub mocap_from_world: Pose,
    /// Where each track's marker sits on its body.
    pub body_from_markers: Vec<Pose>,
    /// The chosen values, from which an engine reads its settings.
    pub values: Values,
    /// What is wrong with those values. Every attempt to simulate it ends in this error.
    pub fault: Option<Error>,
}

impl Experiment {
    /// The step size unless another is chosen, in s.
    pub const DEFAULT_STEP: f64 = 1e-3;
    /// The longest time between recorded poses unless another is chosen, in s.
    pub const DEFAULT_SAMPLE_INTERVAL: f64 = 0.01;

    /// A scene without a controller that starts at rest, with the poses of the `tracked` bodies
    /// recorded for `duration` s.
    pub fn new(scene: Scene, tracked: Vec<usize>, duration: f64) -> Self {
        Self {
            start: scene.rest_state(),
            scene,
            dt: Self::DEFAULT_STEP,
            duration,
            sample_interval: Self::DEFAULT_SAMPLE_INTERVAL,
            body_from_markers: vec![Pose::identity(); tracked.len()],
            tracked,
            joints: Vec::new(),
            sensing: Sensing::Nothing,
            effects: Vec::new(),
            control: None,
            mocap_from_world: Pose::identity(),
            values: Values::new(),
            fault: None,
        }
    }

    /// The part of a joint's damping that its motor's back-EMF makes, in N·m·s/rad.
    pub fn back_emf(&self, motor: usize) -> f64 {
        self.control.as_ref().and_then(|own| own.law.gains(motor)).map_or(0.0, |own| own.back_emf)
    }

    /// The effort that a log asks of a motor at a time, if its joint is then in this state. `None`
    /// under laws whose commands are no efforts. Without a `log`, it is the experiment's own.
    pub fn asked_effort(
        &self,
        log: Option<&CommandLog>,
        motor: usize,
        time: f64,
        (position, velocity): (f64, f64),
    ) -> Option<f64> {
        let control = self
            .control
            .as_ref()
            .filter(|own| matches!(own.law, ControlLaw::Effort | ControlLaw::Pd(_)))?;
        let log = log.or(control.program.log())?;
        let targets = log
            .joints
            .get(motor)?
            .each_ref()
            .map(|own| Some(own.as_ref()?.between(log.locate(time))));
        let (servo, most) = (
            self.scene.servos.get(&motor).copied().unwrap_or_default(),
            self.scene.motors[motor].max_effort,
        );
        let position = control.encoders[motor].position(position);
        Some(
            (control.pursue(motor, targets, 0.0, 0.0)
                - servo.stiffness * position
                - servo.damping * velocity)
                .clamp(-most, most),
        )
    }

    /// What the encoder of each driven joint reads in a state.
    pub fn readings(&self, state: &State) -> Vec<f64> {
        let driven = &self.joints[..self.scene.motors.len().min(self.joints.len())];
        driven.iter().map(|own| own.encoder.reading(state[own.body].axis().0)).collect()
    }

    /// The least and the greatest value of a motor's control, which may be infinite, and the one that
    /// holds the robot where it starts.
    pub fn control_range(&self, motor: usize) -> [f64; 3] {
        let (driven, open) = (&self.scene.motors[motor], [f64::NEG_INFINITY, f64::INFINITY]);
        let within = |most: f64| ([-most, most], 0.0);
        let ([low, high], rest) = match self.control.as_ref().map(|own| (own, &own.law)) {
            Some((_, ControlLaw::Velocity { max_speeds, .. })) => within(max_speeds[motor]),
            Some((_, ControlLaw::Model { inputs, resting })) => {
                (inputs[motor].range.unwrap_or(open), resting[motor])
            }
            Some((own, ControlLaw::Pd(gains))) if gains[motor].kp > 0.0 => {
                let read = |position| own.encoders[motor].reading(position);
                let limits = self.scene.bodies[driven.body].joint.limits;
                (limits.map_or(open, |own| own.map(read)), read(self.start[driven.body].axis().0))
            }
            Some((_, ControlLaw::Pd(gains))) => within(driven.max_effort / gains[motor].strength),
            _ => within(driven.max_effort),
        };
        [low, high, rest]
    }

    /// What an engine is built from.
    pub fn world(&self) -> World<'_> {
        World { scene: &self.scene, dt: self.dt, values: &self.values, tracked: &self.tracked }
    }

    /// What the cameras would record of a track whose body is at this pose.
    pub fn as_recorded(&self, track: usize, world_from_body: &Pose) -> Pose {
        self.mocap_from_world * world_from_body * self.body_from_markers[track]
    }

    /// What the cameras would record of each track, given its body's path.
    pub fn record(&self, paths: &[Trajectory]) -> Vec<Trajectory> {
        let of_track = |track: usize| {
            paths[track]
                .samples()
                .map(|(time, pose)| (time, self.as_recorded(track, pose)))
                .collect()
        };
        (0..self.body_from_markers.len()).map(of_track).collect()
    }
}
