//! One Rapier world being stepped.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use realgap_model::{
    self as model, BodyMotion, Drive, Feedback, JointKind, JointState, Result, State,
};

use super::blueprint::Blueprint;
use super::contacts::{Hooks, solved_contacts};
use super::convert::{model_pose, model_vector};
use super::joints::{Joint, connect};
use super::rapier::prelude::{PhysicsWorld, RigidBodyHandle, Vector};
use crate::divergence::{lost_pose, lost_state};
use crate::rapier::settings::{Articulation, Settings};
use crate::{Simulation, SolverStats, Steps, World};

/// Translates a world for Rapier, or refuses it.
pub fn build(world: &World, settings: Settings) -> Result<Box<dyn Simulation>> {
    let blueprint = Blueprint::new(world, settings)?;
    let run = Run::new(&blueprint, &world.scene.rest_state());
    Ok(Box::new(RapierSimulation {
        blueprint,
        tracked: world.tracked.to_vec(),
        run,
        dt: world.dt,
        before: State::new(),
    }))
}

struct RapierSimulation {
    blueprint: Blueprint,
    tracked: Vec<usize>,
    run: Run,
    dt: f64,
    /// The state before the last step, if there are motors. Rapier does not report their efforts.
    before: State,
}

/// All that a reset forgets. Rapier's caches affect results, so a reset makes a new world.
struct Run {
    world: PhysicsWorld,
    links: Vec<RigidBodyHandle>,
    /// One for each body of the scene.
    joints: Vec<Option<Joint>>,
    /// The command in force for each motor.
    commands: Vec<f64>,
    diverged: bool,
    steps: u64,
    inside: Duration,
}

impl Run {
    fn new(blueprint: &Blueprint, start: &State) -> Self {
        let (mut world, links) = blueprint.assemble(&blueprint.scene.motions(start));
        let joints = connect(blueprint, &mut world, &links, start);
        let commands = vec![0.0; blueprint.scene.motors.len()];
        Self { world, links, joints, commands, diverged: false, steps: 0, inside: Duration::ZERO }
    }

    /// Takes a step, and tells whether the world is still finite.
    fn step(&mut self, blueprint: &Blueprint, commands: &[f64]) -> bool {
        let motors = blueprint.scene.motors.iter().zip(&mut self.commands);
        for (index, ((motor, in_force), &command)) in motors.zip(commands).enumerate() {
            if command.is_nan() {
                return false;
            }
            let servo = blueprint.scene.servos.get(&index);
            if (command != *in_force || servo.is_some())
                && let Some(joint) = &self.joints[motor.body]
            {
                match servo {
                    Some(servo) => joint.command_servo(&mut self.world, motor, servo, command),
                    None => joint.command(&mut self.world, motor, command),
                }
                *in_force = command;
                if blueprint.settings.sleeping {
                    self.world.wake_up_all(true);
                }
            }
        }
        let began = Instant::now();
        self.world.step_with_events(&Hooks(&blueprint.scene, &blueprint.rules), &());
        self.inside += began.elapsed();
        self.steps += 1;
        if blueprint.settings.articulation == Articulation::Impulse {
            self.joints.iter_mut().flatten().for_each(|joint| joint.follow(&mut self.world));
        }
        // Rapier sets aside a body that is no longer finite, and would carry on without it.
        self.world.quarantine().is_empty()
    }
}

impl RapierSimulation {
    fn run_steps(&mut self, steps: &Steps, range: std::ops::Range<usize>) {
        let Self { blueprint, run, .. } = self;
        if run.diverged {
            return;
        }
        let motors = run.commands.len();
        let commands = &steps.commands[range.start * motors..range.end * motors];
        // Some of Rapier's assertions fail on NaN before its own check for it.
        let take = || (0..range.len()).all(|step| run.step(blueprint, &commands[step * motors..]));
        run.diverged = !catch_unwind(AssertUnwindSafe(take)).unwrap_or(false);
    }

    fn joint(&self, body: usize) -> (f64, f64) {
        match &self.run.joints[body] {
            Some(joint) if !self.run.diverged => joint.state(&self.run.world),
            _ => (f64::NAN, f64::NAN),
        }
    }

    fn pose(&self, body: usize) -> model::Pose {
        let mount = &self.blueprint.mounts[body];
        match mount.link {
            _ if self.run.diverged => lost_pose(),
            Some(link) => {
                model_pose(self.run.world.bodies[self.run.links[link]].position())
                    * mount.link_from_body
            }
            None => mount.link_from_body,
        }
    }

    fn free_motion(&self, body: usize, link: RigidBodyHandle) -> BodyMotion {
        let world = &self.run.world;
        let tree = world
            .multibody_joints
            .rigid_body_link(link)
            .and_then(|id| world.multibody_joints.get_multibody(id.multibody));
        // The rigid body of a multibody's root holds its velocity from before the step.
        let [linear, angular] = match tree {
            Some(tree) => [0, 3]
                .map(|first| Vector::from_slice(&tree.generalized_velocity().as_slice()[first..])),
            None => [world.bodies[link].linvel(), world.bodies[link].angvel()],
        }
        .map(model_vector);
        let at_centre = BodyMotion {
            world_from_body: model_pose(world.bodies[link].position()),
            linear,
            angular,
        };
        let world_from_body = self.pose(body);
        BodyMotion {
            world_from_body,
            linear: at_centre.velocity_at(&world_from_body.translation.vector),
            angular,
        }
    }
}

impl Simulation for RapierSimulation {
    fn reset(&mut self, starts: &[&State]) -> Result<()> {
        self.run = Run::new(&self.blueprint, starts[0]);
        self.before.clone_from(starts[0]);
        Ok(())
    }

    fn advance(&mut self, steps: &Steps, poses: &mut Vec<model::Pose>) -> Result<()> {
        let (mut done, has_motors) = (0, !self.run.commands.is_empty());
        let reports = steps.report_after.iter().map(|&after| (after, true));
        for (until, report) in reports.chain([(steps.count, false)]) {
            if has_motors && done < until && until == steps.count {
                self.run_steps(steps, done..until - 1);
                (self.before, done) = (self.state(0)?, until - 1);
            }
            self.run_steps(steps, done..until);
            done = until;
            if report {
                poses.extend(self.tracked.iter().map(|&body| self.pose(body)));
            }
        }
        Ok(())
    }

    fn motor_state(&self, _world: usize, motor: usize) -> (f64, f64) {
        self.joint(self.blueprint.scene.motors[motor].body)
    }

    fn joint_state(&mut self, _world: usize, body: usize) -> Result<(f64, f64)> {
        Ok(self.joint(body))
    }

    fn motor_efforts(&mut self, _world: usize, efforts: &mut [f64]) -> Result<()> {
        let (after, contacts) = (self.state(0)?, self.contacts(0)?.unwrap_or_default());
        let (scene, commands) = (&self.blueprint.scene, &self.run.commands);
        let by_momentum = scene.motor_efforts([&self.before, &after], self.dt, &contacts);
        for (index, motor) in scene.motors.iter().enumerate() {
            let Feedback { stiffness, damping } =
                scene.servos.get(&index).copied().unwrap_or_default();
            let (position, velocity) =
                (self.before[motor.body].axis().0, after[motor.body].axis().1);
            efforts[index] = match motor.drive {
                Drive::Velocity => by_momentum[index],
                Drive::Effort => (commands[index] - stiffness * position - damping * velocity)
                    .clamp(-motor.max_effort, motor.max_effort),
            };
        }
        Ok(())
    }

    fn state(&mut self, _world: usize) -> Result<State> {
        let scene = &self.blueprint.scene;
        if self.run.diverged {
            return Ok(lost_state(scene));
        }
        let mut state = vec![JointState::Fixed; scene.bodies.len()];
        for (link, &handle) in self.blueprint.links.iter().zip(&self.run.links) {
            if let Some(joint) = &self.run.joints[link.body] {
                let (position, velocity) = joint.state(&self.run.world);
                state[link.body] = joint
                    .ball_state(&self.run.world)
                    .unwrap_or(JointState::Axis { position, velocity });
            } else if scene.bodies[link.body].joint.kind == JointKind::Free {
                state[link.body] = JointState::Free(self.free_motion(link.body, handle));
            }
        }
        Ok(state)
    }

    fn contacts(&mut self, _world: usize) -> Result<Option<Vec<model::Contact>>> {
        Ok((!self.run.diverged).then(|| solved_contacts(&self.run.world)))
    }

    fn stats(&self, _world: usize) -> SolverStats {
        let solver = &self.run.world.integration_parameters;
        let sweeps = solver.num_solver_iterations
            * (solver.num_internal_pgs_iterations + solver.num_internal_stabilization_iterations);
        SolverStats {
            iterations: Some(self.run.steps * sweeps as u64),
            unconverged: None,
            inside_seconds: Some(self.run.inside.as_secs_f64()),
        }
    }
}
