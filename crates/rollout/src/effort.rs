//! The effort that a given motion needs, according to an engine.
//!
//! An engine that has no inverse dynamics is given the effort τ₀ that ours asks for, and stepped
//! once. It reaches an acceleration a′ in place of a, so by its own account the motion needs
//! τ₀ + M (a − a′).

use realgap_engines::{Engine, InverseDynamics, Inversion, Simulation, Steps, World};
use realgap_model::{Drive, Error, Feature, Motor, Result, Scene, State, require};

use crate::drivetrain::UNLIMITED;
use crate::effects::{Duty, JointEffects};
use crate::experiment::Experiment;

/// Works out efforts for one experiment. Contact, joint limits and elastic gears are left out.
pub struct EffortMeter {
    scene: Scene,
    dt: f64,
    inverse: InverseDynamics,
    probe: Option<Box<dyn Simulation>>,
    effects: Vec<Followed>,
}

/// A joint with effects, along a motion.
struct Followed {
    effects: JointEffects,
    /// Its dry friction, which the engine does not get.
    coulomb: f64,
    /// Its last position, and how far its friction had built up there, from −1 to 1.
    last: Option<(f64, f64)>,
}

impl EffortMeter {
    /// Refuses a robot on a floating base, since what holds it up is not known.
    pub fn new(engine: &dyn Engine, experiment: &Experiment) -> Result<Self> {
        experiment.fault.clone().map_or(Ok(()), Err)?;
        let mut scene =
            Scene { motors: Vec::new(), servos: Default::default(), ..experiment.scene.clone() };
        let is_fixed = experiment.joints.iter().all(|joint| scene.free_root(joint.body).is_none());
        require(is_fixed, "scoring by torque needs a robot with a fixed base")?;
        let torque = |error: Error| Error::Unsupported(format!("scoring by torque with {error}"));
        scene.bodies.iter_mut().for_each(|body| body.colliders.clear());
        (scene.transmissions, scene.shape_pairs) = Default::default();
        scene.require_only(&[Feature::Spring]).map_err(torque)?;
        scene.require_only(engine.features())?;
        for (index, motor) in experiment.scene.motors.iter().enumerate() {
            scene.bodies[motor.body].joint.damping -= experiment.back_emf(index);
        }
        for (index, body) in scene.bodies.iter_mut().enumerate() {
            body.joint.limits = None;
            if body.joint.kind.has_axis() && body.joint.mimic.is_none() {
                scene.motors.push(Motor {
                    body: index,
                    drive: Drive::Effort,
                    max_effort: UNLIMITED,
                });
            }
        }
        let follow = |&effects: &JointEffects| Followed {
            effects,
            coulomb: std::mem::take(&mut scene.bodies[effects.body].joint.friction),
            last: None,
        };
        let effects = experiment.effects.iter().map(follow).collect();
        let simulation =
            engine.build(&[World { scene: &scene, tracked: &[], ..experiment.world() }])?;
        let probe = match engine.inversion() {
            Inversion::Exact => None,
            Inversion::ByOneStep => Some(simulation),
            Inversion::Impossible => {
                let what = "scoring by torque, since its joints take several steps to settle";
                return Err(Error::Unsupported(what.into()));
            }
        };
        Ok(Self { inverse: InverseDynamics::new(&scene), dt: experiment.dt, scene, probe, effects })
    }

    /// Whether the efforts depend on the motion so far, which [`Self::follow`] must then be shown.
    pub fn has_memory(&self) -> bool {
        self.effects.iter().any(|own| own.effects.friction.presliding > 0.0)
    }

    /// Moves on to the next state of a motion.
    pub fn follow(&mut self, state: &State) {
        for Followed { effects, last, .. } in &mut self.effects {
            let (position, velocity) = state[effects.body].axis();
            let built_up = last
                .filter(|_| effects.friction.presliding > 0.0)
                .map(|(was, share)| effects.dahl_state(share, position - was));
            *last = Some((position, built_up.unwrap_or(JointEffects::direction(velocity))));
        }
    }

    /// The effort of each body's joint, in N·m or N, at the next state of a motion, given each
    /// joint's acceleration there.
    pub fn efforts(&mut self, state: &State, accelerations: &[f64]) -> Result<Vec<f64>> {
        self.follow(state);
        let mut efforts = self.engine_efforts(state, accelerations)?;
        for Followed { effects, coulomb, last } in &self.effects {
            let (body, (position, velocity)) = (effects.body, state[effects.body].axis());
            let (joint, motor_effort) = (&self.scene.bodies[body].joint, efforts[body]);
            let load =
                motor_effort - joint.armature * accelerations[body] - joint.damping * velocity;
            let duty = Duty { position, velocity, motor_effort, load };
            efforts[body] += effects.extra_effort(
                [*coulomb, joint.damping],
                last.map_or(0.0, |own| own.1),
                &duty,
            );
        }
        Ok(efforts)
    }

    /// The same without the joints' effects.
    fn engine_efforts(&mut self, state: &State, accelerations: &[f64]) -> Result<Vec<f64>> {
        let scene = &self.scene;
        let rigid = self.inverse.efforts(state, accelerations);
        let losses =
            scene.bodies.iter().zip(state).map(|(body, own)| body.joint.losses(own.axis()));
        let mut efforts =
            Vec::from_iter(rigid.iter().zip(losses).map(|(rigid, loss)| rigid + loss));
        scene.pass_to_leaders(&mut efforts);
        let Some(probe) = &mut self.probe else { return Ok(efforts) };

        let commands = Vec::from_iter(scene.motors.iter().map(|motor| efforts[motor.body]));
        probe.reset(&[state])?;
        probe.advance(
            &Steps { count: 1, commands: &commands, report_after: &[] },
            &mut Vec::new(),
        )?;
        let after = probe.state(0)?;
        let reached =
            after.iter().zip(state).map(|(is, was)| (is.axis().1 - was.axis().1) / self.dt);
        let spent = self.inverse.efforts(state, &Vec::from_iter(reached));
        efforts
            .iter_mut()
            .zip(rigid.iter().zip(spent))
            .for_each(|(effort, (rigid, spent))| *effort += rigid - spent);
        scene.pass_to_leaders(&mut efforts);
        Ok(efforts)
    }
}
