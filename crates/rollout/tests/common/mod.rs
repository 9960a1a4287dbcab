//! A one-joint arm with a servo.
#![allow(dead_code, reason = "each test file uses its own share")]

use std::sync::Arc;

use realgap_engines::{Catalogue, Engine, Simulation, World};
use realgap_model::{
    Body, Drive, JointKind, Motor, Parameter, Pose, Result, Scene, Shape, Signal, Vector,
};
use realgap_rollout::*;

pub const DT: f64 = Experiment::DEFAULT_STEP;
/// A ball of 0.5 kg and radius 0.05 m, 0.2 m from the joint: its inertia about that, and its moment when level.
pub const INERTIA: f64 = 0.5 * (0.2 * 0.2 + 0.4 * 0.05 * 0.05);
pub const WEIGHT: f64 = 0.5 * 9.81 * 0.2;

pub fn pgs() -> Arc<dyn Engine> {
    Catalogue::default().get("pgs").unwrap()
}

/// An engine that offers no more than the trait demands.
pub struct Plain(pub Arc<dyn Engine>);

impl Engine for Plain {
    fn name(&self) -> &str {
        "plain"
    }
    fn summary(&self) -> &str {
        ""
    }
    fn version(&self) -> Result<String> {
        self.0.version()
    }
    fn parameters(&self) -> Vec<Parameter> {
        Vec::new()
    }
    fn build(&self, worlds: &[World]) -> Result<Box<dyn Simulation>> {
        assert!(worlds[0].scene.servos.is_empty());
        self.0.build(worlds)
    }
}

fn arm(axis: Vector) -> Scene {
    let mut arm = Body::solid(
        "arm",
        Shape::Sphere { radius: 0.05 },
        0.5,
        JointKind::Revolute(axis),
        Pose::identity(),
        0,
    );
    arm.inertia.centre.x = 0.2;
    let motors = vec![Motor { body: 0, drive: Drive::Effort, max_effort: 1e7 }];
    Scene { gravity: -Vector::z() * 9.81, bodies: vec![arm], motors, ..Scene::default() }
}

/// Gravity does no work on it.
pub fn level_arm() -> Scene {
    arm(Vector::z())
}

/// It is level at 0, where gravity turns it forwards.
pub fn swinging_arm() -> Scene {
    arm(Vector::y())
}

/// One second under constant targets of position, velocity and effort. A kp of 0 has no position target.
pub fn servo(mut scene: Scene, kp: f64, kd: f64, targets: [f64; 3]) -> Experiment {
    let gains = PdGains { kp, kd, strength: 1.0, back_emf: 0.0 };
    scene.servos.extend(gains.feedback(&Encoder::EXACT).map(|own| (0, own)));
    let mut signals = targets.map(|target| Some(Signal::from_iter([target])));
    signals[0].take_if(|_| kp == 0.0);
    let log = CommandLog {
        times: [0.0].into_iter().collect(),
        joints: vec![signals],
        between_rows: BetweenRows::Hold,
        switches: Vec::new(),
    };
    let control = Control {
        program: Program::Log(Arc::new(log)),
        law: ControlLaw::Pd(vec![gains]),
        period: 0.01,
        clock_rate: 1.0,
        off_at: None,
        encoders: vec![Encoder::EXACT],
        actuator: Actuator::IDEAL,
    };
    let joints = vec![JointSensor { body: 0, encoder: Encoder::EXACT, effort_offset: 0.0 }];
    Experiment {
        control: Some(control),
        joints,
        sensing: Sensing::Effort,
        ..Experiment::new(scene, Vec::new(), 1.0)
    }
}

pub fn alone(engine: &dyn Engine, experiment: &Experiment) -> Result<Rollout> {
    roll_out(engine, &mut [experiment.into()]).remove(0)
}

/// The joint's last position, velocity and effort.
pub fn last(rollout: &Rollout) -> [f64; 3] {
    assert_eq!(rollout.diverged_at, None);
    *rollout.joints.readings.last().unwrap()
}
