//! The description of a world that every engine is built from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::{
    ContactLaw, Inertia, Loop, Pose, Shape, Softness, Surface, Tendon, Transmission, Vector,
};

/// The acceleration of free fall where nothing says otherwise, in m/s².
pub const STANDARD_GRAVITY: f64 = 9.81;
/// Surfaces that meet faster than this, in m/s, make an impact. Slower ones do not bounce, so that a
/// bouncing body comes to rest.
pub const IMPACT_SPEED: f64 = 0.05;
/// A joint that is slower than this, in rad/s or m/s, is at rest.
const STILL: f64 = 1e-6;

/// Bodies, joints, shapes, contact materials and motors: all that is fixed during a rollout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Acceleration of free fall in the world frame, in m/s².
    pub gravity: Vector,
    /// A forest of bodies. A parent always comes before its children.
    pub bodies: Vec<Body>,
    /// The material of every pair of parts that `pair_materials` does not name.
    pub material: Material,
    /// Materials of pairs of parts, the lower part first.
    pub pair_materials: BTreeMap<(usize, usize), Material>,
    /// How every pair of parts that `pair_turning` does not name resists turning.
    pub turning: Turning,
    /// The same of pairs of parts, the lower part first.
    pub pair_turning: BTreeMap<(usize, usize), Turning>,
    /// Friction during an impact, as a multiple of that while sliding. Without it they are the same.
    pub impact_friction_scale: Option<f64>,
    /// The motors, in the order of their commands.
    pub motors: Vec<Motor>,
    /// The feedback of those effort motors that are servos, by the motor's number.
    pub servos: BTreeMap<usize, Feedback>,
    /// Those motors that pull on a tendon, by the motor's number.
    pub transmissions: BTreeMap<usize, Transmission>,
    /// The tendons.
    pub tendons: Vec<Tendon>,
    /// The closed loops.
    pub loops: Vec<Loop>,
    /// Pairs of bodies whose surfaces never touch, the lower first.
    pub exclusions: BTreeSet<[usize; 2]>,
    /// Pairs of shapes that touch by a law of their own, whatever else is said. The lower comes first.
    pub shape_pairs: BTreeMap<[ShapeId; 2], ContactLaw>,
    /// What the bodies move through.
    pub fluid: Option<Fluid>,
    /// The share of its weight that is taken off a body, by the body's number.
    pub gravity_compensation: BTreeMap<usize, f64>,
    /// The MJCF file that it began as.
    pub origin: Option<Arc<Origin>>,
}

/// A body's number, and that of one of its colliders.
pub type ShapeId = (usize, usize);

/// A fluid that drags on each body as on a box of the same inertia.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fluid {
    /// In kg/m³.
    pub density: f64,
    /// In Pa·s.
    pub viscosity: f64,
    /// Its velocity in the world frame, in m/s.
    pub wind: Vector,
}

/// An MJCF file, which MuJoCo can run itself as long as the scene is the one that it describes.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// Where it is; `None` if a file that it names is missing.
    pub path: Option<PathBuf>,
    /// The scene that it describes, with its actuators as motors.
    pub scene: Scene,
    /// The scene's body for each of the file's, the world first.
    pub bodies: Vec<usize>,
    /// For each actuator, how its control becomes its motor's command.
    pub inputs: Vec<ControlInput>,
    /// How much stiffer friction is than the normal force of a soft contact.
    pub impedance_ratio: f64,
}

/// An actuator's input: its motor's command is gain × the control, within its range, + bias.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ControlInput {
    /// The command for each unit of the control.
    pub gain: f64,
    /// The command when the control is 0.
    pub bias: f64,
    /// The least and the greatest control.
    pub range: Option<[f64; 2]>,
}

/// A rigid body and the joint that holds it to its parent.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Body {
    /// A name for messages and exports.
    pub name: String,
    /// Index of the parent body; `None` is the world.
    pub parent: Option<usize>,
    /// The body's pose in its parent at joint position 0. For a free body, its start pose.
    pub parent_from_body: Pose,
    /// The joint, which acts at the body's origin.
    pub joint: Joint,
    /// Mass properties, in the body's frame.
    pub inertia: Inertia,
    /// Its collision shapes.
    pub colliders: Vec<Collider>,
    /// The part (a robot, an object, the floor) that it belongs to. Only shapes with a
    /// [`Surface`] touch within a part.
    pub part: usize,
}

/// A shape attached to a body.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Collider {
    /// The shape.
    pub shape: Shape,
    /// Where it sits on the body.
    pub body_from_shape: Pose,
    /// How it touches other shapes of its part. Without one it does not.
    pub surface: Option<Surface>,
}

/// How a body may move in its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum JointKind {
    /// Not at all.
    #[default]
    Fixed,
    /// About this unit axis of the body's frame, in rad.
    Revolute(Vector),
    /// Along this unit axis of the body's frame, in m.
    Prismatic(Vector),
    /// About its origin, in every direction.
    Ball,
    /// In every way. Only a body without a parent can be free.
    Free,
}

/// A joint. A fixed or a free one has only a name and a kind. For a prismatic one read m, kg and N in
/// place of rad, kg·m² and N·m. A ball's position is its angle, and its losses act about each axis.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Joint {
    /// The name that scenarios use for it.
    pub name: String,
    /// Its freedom.
    pub kind: JointKind,
    /// Lowest and highest position, in rad.
    pub limits: Option<[f64; 2]>,
    /// Rotor inertia as felt at the joint, in kg·m².
    pub armature: f64,
    /// Viscous friction, in N·m·s/rad.
    pub damping: f64,
    /// Dry friction, in N·m.
    pub friction: f64,
    /// Of its spring, in N·m/rad.
    pub stiffness: f64,
    /// The position at which the spring is slack, in rad.
    pub spring_rest: f64,
    /// How its limits give. Without it they are rigid.
    pub limit_softness: Option<Softness>,
    /// The joint that this one follows.
    pub mimic: Option<Mimic>,
}

/// A gearing: position = multiplier × the leader's position + offset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Mimic {
    /// The body whose joint leads. It is in the same tree, and follows no other joint.
    pub leader: usize,
    /// The gear ratio.
    pub multiplier: f64,
    /// The position when the leader is at 0.
    pub offset: f64,
}

/// The contact law between two parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Material {
    /// Coulomb's coefficient μ, the same at rest and sliding.
    pub friction: f64,
    /// Newton's coefficient: rebound speed over impact speed.
    pub restitution: f64,
}

/// How a contact resists turning. By default it does so only by sliding friction at its outline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Turning {
    /// The most moment about the normal, for each unit of normal force, in m.
    pub spinning: f64,
    /// The same about any tangent.
    pub rolling: f64,
    /// Where sliding friction acts on a face or a line: at 0 its outline, and at 1 all of it, as
    /// under an even pressure.
    pub spread: f64,
}

/// What a motor's command means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Drive {
    /// The joint's velocity at the end of the step, reached if the effort limit allows.
    Velocity,
    /// The torque or force during the step, clipped to the effort limit.
    Effort,
}

/// A motor on a revolute or prismatic joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Motor {
    /// The body whose joint it turns, unless it has a [`Transmission`].
    pub body: usize,
    /// What its command means.
    pub drive: Drive,
    /// The most it can exert, in N·m or N. Finite.
    pub max_effort: f64,
}

/// The feedback of a servo: effort = command − stiffness × q − damping × v, clipped to the effort
/// limit. q is the joint's position at the start of the step, and v its velocity at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Feedback {
    /// In N·m/rad or N/m.
    pub stiffness: f64,
    /// In N·m·s/rad or N·s/m.
    pub damping: f64,
}

impl Joint {
    /// The effort that its spring and its viscous and dry friction take at this position and velocity.
    /// Dry friction at rest counts as 0.
    pub fn losses(&self, (position, velocity): (f64, f64)) -> f64 {
        let dry = if velocity.abs() > STILL { self.friction.copysign(velocity) } else { 0.0 };
        self.stiffness * (position - self.spring_rest) + self.damping * velocity + dry
    }
}

impl Collider {
    /// One that does not touch its own part.
    pub fn new(shape: Shape, body_from_shape: Pose) -> Self {
        Self { shape, body_from_shape, surface: None }
    }
}

impl ControlInput {
    /// The motor's command for a control.
    pub fn command(&self, control: f64) -> f64 {
        self.gain * self.range.map_or(control, |[low, high]| control.clamp(low, high)) + self.bias
    }
}

impl Body {
    /// A body without a parent: one shape, filled evenly with `mass` kg.
    pub fn solid(
        name: &str,
        shape: Shape,
        mass: f64,
        kind: JointKind,
        world_from_body: Pose,
        part: usize,
    ) -> Self {
        Self {
            name: name.into(),
            parent: None,
            parent_from_body: world_from_body,
            joint: Joint { name: format!("{name}_joint"), kind, ..Joint::default() },
            inertia: shape.solid(mass),
            colliders: vec![Collider::new(shape, Pose::identity())],
            part,
        }
    }
}

impl JointKind {
    /// How many velocities it has.
    pub fn freedoms(self) -> usize {
        match self {
            Self::Fixed => 0,
            Self::Revolute(_) | Self::Prismatic(_) => 1,
            Self::Ball => 3,
            Self::Free => 6,
        }
    }
    /// Whether this is a revolute or prismatic joint.
    pub fn has_axis(self) -> bool {
        matches!(self, Self::Revolute(_) | Self::Prismatic(_))
    }
}

impl Scene {
    /// The material where the parts `a` and `b` touch.
    pub fn material_between(&self, a: usize, b: usize) -> Material {
        *self.pair_materials.get(&(a.min(b), a.max(b))).unwrap_or(&self.material)
    }

    /// How the contact of the parts `a` and `b` resists turning.
    pub fn turning_between(&self, a: usize, b: usize) -> Turning {
        *self.pair_turning.get(&(a.min(b), a.max(b))).unwrap_or(&self.turning)
    }

    /// The nearest body at or above `body` whose joint moves, and `carrier_from_body`.
    /// A body fixed to the world gives `None` and `world_from_body`.
    pub fn carrier(&self, body: usize) -> (Option<usize>, Pose) {
        let (mut carrier, mut carrier_from_body) = (Some(body), Pose::identity());
        while let Some(fixed) = carrier.map(|index| &self.bodies[index])
            && fixed.joint.kind == JointKind::Fixed
        {
            carrier_from_body = fixed.parent_from_body * carrier_from_body;
            carrier = fixed.parent;
        }
        (carrier, carrier_from_body)
    }

    /// A body, its parent, and so on up to the root of its tree.
    pub fn chain(&self, body: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(body), |&body| self.bodies[body].parent)
    }

    /// The free body that carries `body`, which may be that body itself.
    pub fn free_root(&self, body: usize) -> Option<usize> {
        self.chain(body).find(|&own| self.bodies[own].joint.kind == JointKind::Free)
    }

    /// The highest moving body at or above `body`, which is the root of its tree.
    pub fn moving_root(&self, body: usize) -> Option<usize> {
        self.chain(body).filter(|&own| self.bodies[own].joint.kind != JointKind::Fixed).last()
    }

    /// Each body's mass properties with those of all that is welded to it; zero for a welded body.
    pub fn welded_inertias(&self) -> Vec<Inertia> {
        let mut welded = vec![Inertia::default(); self.bodies.len()];
        for (index, body) in self.bodies.iter().enumerate() {
            if let (Some(carrier), carrier_from_body) = self.carrier(index) {
                welded[carrier] =
                    welded[carrier].joined(&body.inertia.transformed(&carrier_from_body));
            }
        }
        welded
    }

    /// Whether two bodies are of different parts, and one of them can move.
    pub fn can_collide(&self, a: usize, b: usize) -> bool {
        self.bodies[a].part != self.bodies[b].part
            && (self.carrier(a).0.is_some() || self.carrier(b).0.is_some())
    }
}
