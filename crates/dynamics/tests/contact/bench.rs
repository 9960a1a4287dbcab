//! A scene being put together and run, and what each solver's method allows it to be off by.

use realgap_dynamics::{Method, Settings, System, system};
use realgap_model::{
    Binder, Body, BodyMotion, Drive, JointKind, JointState, Material, Motor, Pose, Scene, Shape,
    State, Values, Vector,
};

pub const SOLVERS: [Method; 4] = [Method::Pgs, Method::Admm, Method::Convex, Method::Compliant];
pub const GRAVITY: f64 = 9.81;
pub const DT: f64 = 1e-3;

/// How far one contact point gives under a force in N, in m: by the default stiffness of a soft
/// solver, or by a step's fall in a rigid one.
pub fn sinking(method: Method, force: f64) -> f64 {
    GRAVITY * DT * DT
        + match method {
            Method::Pgs | Method::Admm => 0.0,
            Method::Convex => force / 1e6,
            Method::Compliant => force / 5e4,
        }
}

/// The speed at which a sticking contact may creep, in m/s: the solver's tolerance or its slip speed.
/// In `convex` it is σ of what friction takes in a step, up to ten times the body's weight.
pub fn creep(method: Method) -> f64 {
    match method {
        Method::Pgs | Method::Admm => 1e-5,
        Method::Convex => 1e-3 * 10.0 * GRAVITY * DT,
        Method::Compliant => 1e-4,
    }
}

/// The furthest that any point of a body of this radius is between two poses, in m.
pub fn distance(from: &Pose, to: &Pose, radius: f64) -> f64 {
    (from.translation.vector - to.translation.vector).norm()
        + radius * from.rotation.angle_to(&to.rotation)
}

#[derive(Clone)]
pub struct Bench {
    pub scene: Scene,
    pub start: State,
    pub commands: Vec<f64>,
}

pub struct Run<'a> {
    bench: &'a Bench,
    system: Box<dyn System>,
}

impl Bench {
    pub fn new(friction: f64) -> Self {
        let material = Material { friction, restitution: 0.0 };
        let scene = Scene { gravity: -Vector::z() * GRAVITY, material, ..Scene::default() };
        Self { scene, start: State::new(), commands: Vec::new() }
    }

    /// Adds a body as a part of its own, and gives its number.
    pub fn add(&mut self, shape: Shape, mass: f64, kind: JointKind, pose: Pose) -> usize {
        let number = self.start.len();
        self.scene.bodies.push(Body::solid("body", shape, mass, kind, pose, number));
        self.start.push(self.scene.bodies[number].rest_state());
        number
    }

    pub fn fix(&mut self, (shape, pose): (Shape, Pose)) {
        self.add(shape, 1.0, JointKind::Fixed, pose);
    }

    pub fn put(&mut self, shape: Shape, mass: f64, pose: Pose) -> usize {
        self.add(shape, mass, JointKind::Free, pose)
    }

    /// Adds a slider of 50 g that a velocity motor drives along a world axis, with at most a force.
    pub fn drive(&mut self, shape: Shape, pose: Pose, velocity: Vector, max_effort: f64) {
        let axis = pose.rotation.inverse() * velocity.normalize();
        let body = self.add(shape, 0.05, JointKind::Prismatic(axis), pose);
        self.scene.motors.push(Motor { body, drive: Drive::Velocity, max_effort });
        self.commands.push(velocity.norm());
    }

    pub fn throw(&mut self, body: usize, linear: Vector, angular: Vector) {
        let world_from_body = self.scene.bodies[body].parent_from_body;
        self.start[body] = JointState::Free(BodyMotion { world_from_body, linear, angular });
    }

    pub fn radius(&self, body: usize) -> f64 {
        self.scene.bodies[body].colliders[0].shape.bounding_sphere().1
    }

    pub fn run(&self, method: Method) -> Run<'_> {
        let settings = Settings::read(method, &mut Binder::new(&Values::new()));
        let mut system = system(&[&self.scene], &[settings], DT).unwrap();
        system.reset(&[&self.start]);
        Run { bench: self, system }
    }
}

impl Run<'_> {
    pub fn advance(&mut self, steps: usize) -> State {
        self.system.advance(steps, &self.bench.commands.repeat(steps));
        self.system.state(0)
    }

    /// A body's motion after some more steps.
    pub fn after(&mut self, steps: usize, body: usize) -> BodyMotion {
        self.bench.scene.motions(&self.advance(steps))[body]
    }

    /// The furthest that a body gets from where it was put, over this many more steps.
    pub fn wander(&mut self, steps: usize, body: usize) -> f64 {
        let (start, radius) =
            (self.bench.scene.bodies[body].parent_from_body, self.bench.radius(body));
        worst(
            (0..steps / 10)
                .map(|_| distance(&start, &self.after(10, body).world_from_body, radius)),
        )
    }
}

/// The largest, or NaN if there is one.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().fold(0.0, |most, own| if own > most || own.is_nan() { own } else { most })
}
