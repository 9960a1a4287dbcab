//! What a designed motion must keep within: ranges, speeds, efforts and clearances.

use std::f64::consts::PI;

use realgap_formats::Severity;
use realgap_gap::assume_motion;
use realgap_model::{Error, Margins, Result, State, require};
use realgap_rollout::{EffortMeter, Experiment};

use super::ExcitationPlan;
use super::motion::{Basis, JointMotion, JointRoom};
use crate::export::{NO_LIMIT, max_speeds};

/// A joint without limits stays within this of its start, in rad or m.
const FREE_REACH: [f64; 2] = [PI, 0.25];
/// One without a speed limit stays below this, in rad/s or m/s.
const USUAL_SPEED: [f64; 2] = [2.0, 0.5];
/// Shapes stay this far apart, in m.
const MARGIN: f64 = 0.02;

/// The efforts that a motion of the driven joints needs in one experiment. The others stay still.
pub struct Demand<'a> {
    experiment: &'a Experiment,
    meter: EffortMeter,
    pub state: State,
    accelerations: Vec<f64>,
}

impl<'a> Demand<'a> {
    pub fn new(plan: &ExcitationPlan, experiment: &'a Experiment) -> Result<Self> {
        let meter = EffortMeter::new(plan.engine, experiment)?;
        Ok(Self {
            experiment,
            meter,
            state: experiment.start.clone(),
            accelerations: vec![0.0; experiment.start.len()],
        })
    }

    /// What each driven joint's effort sensor reads at the next instant of a motion.
    pub fn efforts(&mut self, motion: &[[f64; 3]]) -> Result<Vec<f64>> {
        assume_motion(self.experiment, motion, &mut self.state, &mut self.accelerations);
        let efforts = self.meter.efforts(&self.state, &self.accelerations)?;
        Ok(self.experiment.joints[..motion.len()]
            .iter()
            .map(|own| efforts[own.body] + own.effort_offset)
            .collect())
    }
}

pub struct Limits<'a> {
    plan: &'a ExcitationPlan<'a>,
    experiment: &'a Experiment,
    pub rooms: Vec<JointRoom>,
    /// Infinite for a joint that has none.
    pub max_efforts: Vec<f64>,
    pub margins: Margins<'a>,
    /// On limits that had to be assumed.
    pub notes: Vec<String>,
}

/// Every joint's motion at one time of a basis.
pub fn instant(motions: &[JointMotion], basis: &Basis, sample: usize) -> Vec<[f64; 3]> {
    motions.iter().map(|own| own.at(basis, sample)).collect()
}

impl<'a> Limits<'a> {
    pub fn new(plan: &'a ExcitationPlan, experiment: &'a Experiment) -> Result<Self> {
        let (scenario, scene, share) = (plan.scenario, &experiment.scene, plan.share);
        let (joints, speeds) =
            (&scenario.joints()[..scenario.driven_joints()], max_speeds(scenario, experiment));
        let robot = scenario
            .robot()
            .filter(|_| !joints.is_empty())
            .ok_or(Error::Input("it has no joint to move".into()))?;
        let (mut rooms, mut max_efforts) = (Vec::new(), Vec::new());
        for (joint, sensor) in joints.iter().zip(&experiment.joints) {
            let (kind, start) = (usize::from(!joint.turns), experiment.start[joint.body].axis().0);
            let limits = scene.bodies[joint.body].joint.limits.unwrap_or([f64::MIN, f64::MAX]);
            require(
                (limits[0] - 1e-9..=limits[1] + 1e-9).contains(&start),
                format!(
                    "joint `{}` starts at {start}, outside its limits; give [robot] a `start`",
                    joint.name
                ),
            )?;
            let reach =
                if limits[1] - limits[0] < 4.0 * PI { f64::INFINITY } else { FREE_REACH[kind] };
            let [low, high] = [limits[0].max(start - reach), limits[1].min(start + reach)];
            let unused = 0.5 * (1.0 - share) * (high - low);
            let stated = speeds[joint.body].into_iter().chain(plan.max_speed).reduce(f64::min);
            let [start, low, high] =
                [start, low + unused, high - unused].map(|own| sensor.encoder.reading(own));
            rooms.push(JointRoom {
                start,
                range: [low, high],
                max_speed: share * stated.unwrap_or(USUAL_SPEED[kind]),
            });
            let motors = scene.motors.iter().enumerate().filter(|(number, own)| {
                own.body == joint.body && !scene.transmissions.contains_key(number)
            });
            let efforts =
                motors.map(|own| own.1.max_effort).chain(robot.ratings[joint.body].max_effort);
            max_efforts
                .push(share * efforts.filter(|own| *own < NO_LIMIT).fold(f64::INFINITY, f64::min));
        }
        let those = |lacks: &dyn Fn(usize) -> bool| {
            let names = Vec::from_iter(
                (0..joints.len()).filter(|&own| lacks(own)).map(|own| &joints[own].name[..]),
            );
            if names.len() == joints.len() { "any joint".into() } else { names.join(", ") }
        };
        let (unrated, unhurried) = (
            those(&|own| max_efforts[own].is_infinite()),
            those(&|own| speeds[joints[own].body].or(plan.max_speed).is_none()),
        );
        let mut notes = Vec::from_iter(
            (!unrated.is_empty()).then(|| format!("The model has no effort limit for {unrated}.")),
        );
        notes.extend((!unhurried.is_empty()).then(|| {
            format!("The model has no speed limit for {unhurried}, so {} rad/s or {} m/s was assumed; see --max-speed.", USUAL_SPEED[0], USUAL_SPEED[1])
        }));
        let missing = robot.problems.iter().filter(|own| own.severity == Severity::StopsContact);
        notes.extend(
            missing.map(|own| format!("Not checked for collisions: {}.", own.message)).take(3),
        );
        let limits = Self {
            margins: Margins::new(scene, &experiment.start, MARGIN),
            plan,
            experiment,
            rooms,
            max_efforts,
            notes,
        };
        let holding = Demand::new(plan, experiment)?
            .efforts(&Vec::from_iter(limits.rooms.iter().map(|own| [own.start, 0.0, 0.0])))?;
        for ((joint, needed), most) in joints.iter().zip(holding).zip(&limits.max_efforts) {
            require(
                needed.abs() < *most,
                format!(
                    "joint `{}` needs an effort of {:.3} to hold its start, and may use {most:.3}; raise --share, or start elsewhere",
                    joint.name,
                    needed.abs()
                ),
            )?;
        }
        Ok(limits)
    }

    /// Whether a motion keeps within the efforts and the margins at the times of `basis`.
    fn allow(&self, demand: &mut Demand, motions: &[JointMotion], basis: &Basis) -> Result<bool> {
        for sample in 0..basis.times.len() {
            let motion = instant(motions, basis, sample);
            let is_light = demand
                .efforts(&motion)?
                .iter()
                .zip(&self.max_efforts)
                .all(|(own, most)| own.abs() <= *most);
            if !is_light || !self.margins.hold(&demand.state) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The motion, shrunk towards the start by steps of this `factor` until it is allowed.
    pub fn shrunk(
        &self,
        mut motions: Vec<JointMotion>,
        basis: &Basis,
        factor: f64,
    ) -> Result<Vec<JointMotion>> {
        let (mut demand, mut share) = (Demand::new(self.plan, self.experiment)?, 1.0);
        while !self.allow(&mut demand, &motions, basis)? {
            // Friction alone may be too much for a joint, however slowly it moves.
            share *= factor;
            motions = motions
                .iter()
                .map(|own| own.scaled(if share < 1e-3 { 0.0 } else { factor }))
                .collect();
            if share < 1e-3 {
                break;
            }
        }
        Ok(motions)
    }
}
