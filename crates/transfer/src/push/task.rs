//! Plays and judges episodes of the push.

use nalgebra::{Isometry2, Vector2};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use realgap_engines::Engine;
use realgap_model::{
    Binder, Drive, Error, JointState, Parameter, Pose, Result, Rotation, State, Trajectory, Values,
    Vector, require,
};
use realgap_rollout::{Controller, Experiment, Job, Observation, Rollout, roll_out};
use realgap_scenarios::Scenario;

use super::features;
use super::hand::{Hand, Tip};
use super::table::TaskTable;
use crate::{Agent, Episode, Relation, Score, Task};

/// How often the camera takes a frame, in s.
pub const FRAME: f64 = 0.025;
/// An error counts as at most this many tolerances, which is also what a divergence counts as.
const WORST_ERROR: f64 = 100.0;

/// Push the scenario's first track to a goal pose, seeing it through a late and noisy camera.
///
/// An episode is judged by the object's last pose in the cameras' frame, free of noise. It succeeds
/// if position and heading are both within tolerance. With e the length of those two errors, each in
/// tolerances, it costs ln(1 + e²).
pub struct Push {
    pub(super) scenario: Scenario,
    table: TaskTable,
    hand: Hand,
    mocap_from_goal: Isometry2<f64>,
}

#[derive(Clone, Copy)]
pub struct Camera {
    delay: f64,
    noise: f64,
}

/// A camera during one episode.
pub struct Eye {
    camera: Camera,
    random: ChaCha8Rng,
}

impl Eye {
    pub fn new(camera: Camera, seed: u64) -> Self {
        Self { camera, random: ChaCha8Rng::seed_from_u64(seed) }
    }
}

/// What is known at one tick.
pub struct Sight {
    pub features: [f64; features::COUNT],
    mocap_from_object: Isometry2<f64>,
    tip: Tip,
}

/// Connects an agent to the robot for one episode.
struct AgentController<'a, 'p> {
    task: &'a Push,
    experiment: &'a Experiment,
    eye: Eye,
    agent: &'a mut Agent<'p>,
}

/// A pose as seen from above.
fn level(pose: &Pose) -> Isometry2<f64> {
    let forward = pose * Vector::x();
    Isometry2::new(pose.translation.vector.xy(), forward.y.atan2(forward.x))
}

impl Push {
    pub(super) fn new(scenario: Scenario, table: TaskTable) -> Result<Self> {
        require(!scenario.tracks.is_empty(), "[task] needs a [[track]]: the object to push")?;
        let nominal = scenario.experiment(&Values::new());
        let sizes = [table.hand_speed, table.standoff, table.tolerance, table.tolerance_degrees];
        let checks = [
            (
                sizes.iter().all(|&size| size > 0.0),
                "hand_speed, standoff and the tolerances must be positive",
            ),
            (
                matches!(nominal.start[nominal.tracked[0]], JointState::Free(_)),
                "the first [[track]] must be the loose object to push",
            ),
            (
                nominal.scene.motors.iter().all(|motor| motor.drive == Drive::Velocity),
                "the robot must take velocity commands",
            ),
        ];
        if let Some((_, rule)) = checks.iter().find(|check| !check.0) {
            return Err(Error::Input(format!("[task] {rule}")));
        }
        Ok(Self {
            hand: Hand::new(&nominal, &table.hand, table.tip.into())?,
            mocap_from_goal: Isometry2::new(table.goal.into(), table.goal_degrees.to_radians()),
            scenario,
            table,
        })
    }

    /// Its parameters, each with the value that it has under `chosen` as its default.
    pub fn parameters(&self, chosen: &Values) -> Vec<Parameter> {
        let mut binder = Binder::new(chosen);
        self.camera(&mut binder);
        [self.scenario.parameters(chosen), binder.into_declared()].concat()
    }

    pub(super) fn camera(&self, binder: &mut Binder) -> Camera {
        let delay = Parameter::real("sensor.delay", self.table.sensor.delay, [0.0, 10.0], "s");
        let noise = Parameter::real("sensor.noise", self.table.sensor.noise, [0.0, 1.0], "m");
        Camera {
            delay: binder.real(delay.help("the age of the pose that the policy sees")),
            noise: binder
                .real(noise.help("its deviation; that of the heading is this over the standoff")),
        }
    }

    /// The experiment's start, with the object shifted and turned at random.
    pub(super) fn start(&self, experiment: &Experiment, seed: u64) -> State {
        let (mut state, mut random) = (experiment.start.clone(), ChaCha8Rng::seed_from_u64(seed));
        let ([x, y], turn) = (self.table.scatter, self.table.scatter_degrees.to_radians());
        let [x, y, turn] = [x, y, turn].map(|most| most * random.random_range(-1.0..1.0));
        if let JointState::Free(motion) = &mut state[experiment.tracked[0]] {
            let pose = &mut motion.world_from_body;
            pose.translation.vector += Vector::new(x, y, 0.0);
            pose.rotation = Rotation::from_scaled_axis(Vector::z() * turn) * pose.rotation;
        }
        state
    }

    /// Judges the object's `last` pose, which a world that has blown up does not have.
    pub(super) fn score(&self, experiment: &Experiment, last: Option<&Pose>) -> Score {
        let [distance, angle] = last.map_or([WORST_ERROR; 2], |pose| {
            let miss = self.mocap_from_goal.inv_mul(&level(&experiment.as_recorded(0, pose)));
            // An object that has toppled has not been pushed into place.
            let upright = (pose * Vector::z()).z.min(1.0).acos();
            let degrees = miss.rotation.angle().hypot(upright).to_degrees();
            [
                miss.translation.vector.norm() / self.table.tolerance,
                degrees / self.table.tolerance_degrees,
            ]
        });
        let error = distance.hypot(angle).min(WORST_ERROR);
        Score { cost: (error * error).ln_1p(), success: distance.max(angle) <= 1.0 }
    }

    /// Looks at the object's `path` so far, and at the encoders' `readings`.
    pub(super) fn look(
        &self,
        experiment: &Experiment,
        eye: &mut Eye,
        path: &Trajectory,
        time: f64,
        readings: &[f64],
    ) -> Sight {
        let (taken, standoff) = ((time - eye.camera.delay).max(0.0), self.table.standoff);
        let pose = path.at(taken).unwrap_or(path.poses[path.poses.len() - 1]);
        let [x, y, turn] =
            [(); 3].map(|()| eye.camera.noise * eye.random.sample::<f64, _>(StandardNormal));
        let noise = Isometry2::new(Vector2::new(x, y), turn / standoff);
        let mocap_from_object = level(&experiment.as_recorded(0, &pose)) * noise;
        let tip = self.hand.locate(readings);
        let features = features::features(
            mocap_from_object.inv_mul(&self.mocap_from_goal),
            mocap_from_object.inverse_transform_point(&tip.position.xy().into()),
            standoff,
        );
        Sight { features, mocap_from_object, tip }
    }

    /// Sets the joint speeds that carry out an action.
    pub(super) fn steer(&self, sight: &Sight, action: &[f64], commands: &mut [f64]) {
        let velocity =
            sight.mocap_from_object * Vector2::from_row_slice(action) * self.table.hand_speed;
        self.hand.steer(&sight.tip, velocity, commands);
    }
}

impl Controller for AgentController<'_, '_> {
    fn command(&mut self, observation: &Observation, commands: &mut [f64]) {
        let Observation { time, joints, paths } = *observation;
        let sight = self.task.look(self.experiment, &mut self.eye, &paths[0], time, joints);
        self.task.steer(&sight, self.agent.act(&sight.features), commands);
    }
}

impl Task for Push {
    fn name(&self) -> &str {
        &self.scenario.name
    }

    fn first_weights(&self) -> Vec<Vec<f64>> {
        features::first_weights()
    }

    fn relations(&self) -> Vec<Relation> {
        features::relations(self.table.hand_speed / self.table.standoff)
    }

    fn play(&self, engine: &dyn Engine, episodes: &mut [Episode]) -> Result<Vec<Score>> {
        let build = |same: &[Episode]| {
            let world = same[0].world;
            let experiment =
                Experiment { sample_interval: FRAME, ..self.scenario.experiment(world) };
            (experiment, self.camera(&mut Binder::new(world)), same.len())
        };
        let worlds = Vec::from_iter(episodes.chunk_by(|a, b| a.world == b.world).map(build));
        let each = worlds.iter().flat_map(|world| std::iter::repeat_n(world, world.2));
        let mut controllers =
            Vec::from_iter(episodes.iter_mut().zip(each).map(|(episode, world)| {
                let (experiment, eye) = (&world.0, Eye::new(world.1, episode.noise));
                let (start, agent) = (self.start(experiment, episode.start), &mut episode.agent);
                (start, AgentController { task: self, experiment, eye, agent })
            }));
        let mut jobs = Vec::from_iter(controllers.iter_mut().map(|(start, controller)| {
            let experiment = controller.experiment;
            Job { start, controller: Some(controller), ..experiment.into() }
        }));
        let rollouts = roll_out(engine, &mut jobs).into_iter().zip(&jobs);
        let score = |(rollout, job): (Result<Rollout>, &Job)| {
            let Rollout { paths, diverged_at, .. } = rollout?;
            Ok(self.score(job.experiment, paths[0].poses.last().filter(|_| diverged_at.is_none())))
        };
        rollouts.map(score).collect()
    }
}
