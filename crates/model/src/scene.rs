//! The description of a world that every engine is built from.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Inertia, Pose, Shape, Vector};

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
    /// The motors, in the order of their commands.
    pub motors: Vec<Motor>,
    /// The feedback of those effort motors that are servos, by the motor's number.
    pub servos: BTreeMap<usize, Feedback>,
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
    /// The part (a robot, an object, the floor) that it belongs to. A part never hits itself.
    pub part: usize,
}

/// A shape attached to a body.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Collider {
    /// The shape.
    pub shape: Shape,
    /// Where it sits on the body.
    pub body_from_shape: Pose,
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
    /// In every way. Only a body without a parent can be free.
    Free,
}

/// A joint. All but the name and the kind apply to revolute and prismatic joints alone; for a
/// prismatic one read m, kg and N in place of rad, kg·m² and N·m.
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
    /// The body whose joint it turns.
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
    /// The effort that its viscous and dry friction take at this velocity. Dry friction at rest
    /// counts as 0.
    pub fn losses(&self, velocity: f64) -> f64 {
        let dry = if velocity.abs() > STILL { self.friction.copysign(velocity) } else { 0.0 };
        self.damping * velocity + dry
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
            colliders: vec![Collider { shape, body_from_shape: Pose::identity() }],
            part,
        }
    }
}

impl JointKind {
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

    /// Whether any two of its shapes can touch.
    pub fn has_contact(&self) -> bool {
        let solid: Vec<_> = (0..self.bodies.len())
            .filter(|&body| !self.bodies[body].colliders.is_empty())
            .collect();
        solid.iter().any(|&a| solid.iter().any(|&b| self.can_collide(a, b)))
    }

    /// Whether two bodies can touch: they are of different parts, and one of them can move.
    pub fn can_collide(&self, a: usize, b: usize) -> bool {
        self.bodies[a].part != self.bodies[b].part
            && (self.carrier(a).0.is_some() || self.carrier(b).0.is_some())
    }
}
