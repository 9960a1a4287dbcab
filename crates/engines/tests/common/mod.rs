//! Scenes, and a short way to run them, for the tests of every adapter.
#![allow(dead_code, reason = "each test file uses its own share")]

pub mod laws;

use std::path::{Path, PathBuf};

use realgap_engines::{Engine, Simulation, Steps, World};
use realgap_formats::Robot;
use realgap_model::{
    Body, BodyMotion, Drive, JointKind, JointState, Material, Motor, Pose, Result, Scene, Shape,
    State, Value, Values, Vector,
};

/// A test for each law, on every engine that the file's `each` visits.
#[macro_export]
macro_rules! laws {
    ($($law:ident($($argument:expr),*);)*) => {$(
        #[test]
        fn $law() {
            each(|engine| laws::$law(engine, $($argument),*));
        }
    )*};
}

pub const GRAVITY: f64 = 9.81;
pub const DT: f64 = 1e-3;
/// Half the width of [`cube`], in m.
pub const HALF: f64 = 0.05;
/// The mass of every [`solid`], in kg.
pub const MASS: f64 = 0.4;

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The interpreter for tests that need one.
pub fn python() -> String {
    std::env::var("REALGAP_PYTHON").unwrap_or_else(|_| "python3".into())
}

pub fn empty() -> Scene {
    Scene { gravity: -Vector::z() * GRAVITY, ..Scene::default() }
}

pub fn cube() -> Shape {
    Shape::Box { half_extents: Vector::repeat(HALF), rounding: 0.0 }
}

pub fn solid(name: &str, shape: Shape, kind: JointKind, at: Vector, part: usize) -> Body {
    Body::solid(name, shape, MASS, kind, at.into(), part)
}

/// A floor, and a free shape whose centre is `height` above it. Only their pair has friction.
pub fn on_floor(shape: Shape, height: f64, friction: f64, restitution: f64) -> Scene {
    let bodies = vec![
        solid("floor", Shape::Plane, JointKind::Fixed, Vector::zeros(), 0),
        solid("object", shape, JointKind::Free, Vector::z() * height, 1),
    ];
    Scene {
        bodies,
        pair_materials: [((0, 1), Material { friction, restitution })].into(),
        ..empty()
    }
}

/// A cube on a vertical axle, so that gravity does no work.
pub fn wheel(drive: Option<Drive>, max_effort: f64) -> Scene {
    let bodies = vec![solid("wheel", cube(), JointKind::Revolute(Vector::z()), Vector::z(), 0)];
    let motors = drive.map(|drive| Motor { body: 0, drive, max_effort }).into_iter().collect();
    Scene { bodies, motors, ..empty() }
}

/// A robot on a fixed base, with a geared velocity motor on each joint that follows no other.
pub fn arm(urdf: &Path) -> Scene {
    let mut scene = Scene { bodies: Robot::load(urdf).unwrap().bodies, ..empty() };
    for (index, body) in scene.bodies.iter_mut().enumerate() {
        if body.joint.kind.has_axis() && body.joint.mimic.is_none() {
            scene.motors.push(Motor { body: index, drive: Drive::Velocity, max_effort: 2000.0 });
        }
        if let JointKind::Revolute(_) = body.joint.kind {
            body.joint.armature = 0.1;
        }
    }
    scene
}

pub fn mico() -> Scene {
    arm(&project_file("fixtures/mico2.urdf"))
}

/// The Mico2 on a floor, with a cube in the way of its hand as it leans over.
pub fn mico_and_cube() -> Scene {
    let mut scene = mico();
    scene.material.friction = 0.5;
    scene.bodies.push(solid("floor", Shape::Plane, JointKind::Fixed, Vector::zeros(), 1));
    scene.bodies.push(solid("cube", cube(), JointKind::Free, Vector::new(0.5, 0.0, HALF), 2));
    scene
}

pub fn values(settings: &[(&str, &str)]) -> Values {
    settings.iter().map(|&(name, value)| (name.into(), Value::parse(value))).collect()
}

pub fn axis(position: f64, velocity: f64) -> JointState {
    JointState::Axis { position, velocity }
}

/// The rest state, but for the velocity of one free body.
pub fn thrown(scene: &Scene, body: usize, linear: Vector, angular: Vector) -> State {
    let mut state = scene.rest_state();
    let world_from_body = scene.bodies[body].parent_from_body;
    state[body] = JointState::Free(BodyMotion { world_from_body, linear, angular });
    state
}

/// A simulation that tracks every body.
pub struct Run {
    pub simulation: Box<dyn Simulation>,
    scene: Scene,
}

impl Run {
    pub fn new(engine: &dyn Engine, scene: &Scene, start: &State) -> Self {
        Self::with(engine, scene, start, &Values::new()).unwrap()
    }

    pub fn with(
        engine: &dyn Engine,
        scene: &Scene,
        start: &State,
        values: &Values,
    ) -> Result<Self> {
        let tracked: Vec<_> = (0..scene.bodies.len()).collect();
        let mut simulation = engine.build(&[World { scene, dt: DT, values, tracked: &tracked }])?;
        simulation.reset(&[start])?;
        Ok(Self { simulation, scene: scene.clone() })
    }

    /// Holds the commands for `count` steps, and gives every body's pose after them.
    pub fn try_hold(&mut self, count: usize, commands: &[f64]) -> Result<Vec<Pose>> {
        let mut poses = Vec::new();
        let steps = Steps { count, commands: &commands.repeat(count), report_after: &[count] };
        self.simulation.advance(&steps, &mut poses).map(|()| poses)
    }

    pub fn hold(&mut self, count: usize, commands: &[f64]) -> Vec<Pose> {
        self.try_hold(count, commands).unwrap()
    }

    pub fn state(&mut self) -> State {
        self.simulation.state(0).unwrap()
    }

    pub fn motion(&mut self, body: usize) -> BodyMotion {
        let state = self.state();
        self.scene.motions(&state)[body]
    }
}

#[track_caller]
pub fn assert_near(engine: &dyn Engine, found: f64, exact: f64, tolerance: f64) {
    let name = engine.name();
    assert!((found - exact).abs() <= tolerance, "{name}: {found} is not {exact} ± {tolerance}");
}
