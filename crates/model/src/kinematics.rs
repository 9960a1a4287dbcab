//! The state of a scene, and what follows from it without any engine.

use crate::{Body, JointKind, Loop, Pose, Rotation, Route, Scene, Vector};

/// The state of every joint of a scene, one for each body.
pub type State = Vec<JointState>;

/// The position and velocity of one joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JointState {
    /// A fixed joint has neither.
    Fixed,
    /// A revolute or prismatic joint.
    Axis {
        /// In rad or m. An angle is not wrapped.
        position: f64,
        /// In rad/s or m/s.
        velocity: f64,
    },
    /// A ball joint.
    Ball {
        /// How far the body is turned from its zero.
        rotation: Rotation,
        /// Its spin against its parent, in its own frame, in rad/s.
        spin: Vector,
    },
    /// A free body.
    Free(BodyMotion),
}

/// Where a body is and how it moves, in the world frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BodyMotion {
    /// Its pose.
    pub world_from_body: Pose,
    /// Velocity of its origin, in m/s.
    pub linear: Vector,
    /// Angular velocity, in rad/s.
    pub angular: Vector,
}

/// One contact point during a step, in the world frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    /// The two bodies.
    pub bodies: [usize; 2],
    /// Where they touch, in m.
    pub point: Vector,
    /// Unit normal, from the first body into the second.
    pub normal: Vector,
    /// Distance between the surfaces when the step began, in m; negative if they overlap.
    pub gap: f64,
    /// Impulse on the second body over the whole step, in N·s.
    pub impulse: Vector,
}

impl JointState {
    /// A revolute or prismatic joint moved to this position; any other as it is.
    pub fn at(self, position: f64) -> Self {
        if let Self::Axis { velocity, .. } = self {
            Self::Axis { position, velocity }
        } else {
            self
        }
    }
    /// Position and velocity of a revolute or prismatic joint; zero for the others.
    pub fn axis(&self) -> (f64, f64) {
        match *self {
            Self::Axis { position, velocity } => (position, velocity),
            _ => (0.0, 0.0),
        }
    }
}

impl JointKind {
    /// How a body is moved from its zero by this joint position, in its own frame.
    pub fn displacement(self, position: f64) -> Pose {
        let (turn, slide) = self.axes();
        Pose::new(slide * position, turn * position)
    }

    /// The angular and linear velocity for a unit of joint velocity.
    fn axes(self) -> (Vector, Vector) {
        match self {
            Self::Revolute(axis) => (axis, Vector::zeros()),
            Self::Prismatic(axis) => (Vector::zeros(), axis),
            Self::Fixed | Self::Ball | Self::Free => (Vector::zeros(), Vector::zeros()),
        }
    }
}

impl BodyMotion {
    /// Velocity of the body's material point that is now at the world position `point`.
    pub fn velocity_at(&self, point: &Vector) -> Vector {
        self.linear + self.angular.cross(&(point - self.world_from_body.translation.vector))
    }
}

impl Body {
    /// Its joint at 0, or if it is free, at its start pose; and not moving.
    pub fn rest_state(&self) -> JointState {
        match self.joint.kind {
            JointKind::Fixed => JointState::Fixed,
            JointKind::Ball => {
                JointState::Ball { rotation: Rotation::identity(), spin: Vector::zeros() }
            }
            JointKind::Free => JointState::Free(BodyMotion {
                world_from_body: self.parent_from_body,
                ..BodyMotion::default()
            }),
            _ => JointState::Axis { position: 0.0, velocity: 0.0 },
        }
    }
}

impl Scene {
    /// Every joint at 0, every free body at its start pose, and nothing moving.
    pub fn rest_state(&self) -> State {
        self.bodies.iter().map(Body::rest_state).collect()
    }

    /// Puts each mimic joint where its leader asks.
    pub fn follow_leaders(&self, state: &mut [JointState]) {
        for (index, body) in self.bodies.iter().enumerate() {
            if let Some(crate::Mimic { leader, multiplier, offset }) = body.joint.mimic {
                let (position, velocity) = state[leader].axis();
                let (position, velocity) = (multiplier * position + offset, multiplier * velocity);
                state[index] = JointState::Axis { position, velocity };
            }
        }
    }

    /// Forward kinematics: the pose and velocity of every body.
    pub fn motions(&self, state: &[JointState]) -> Vec<BodyMotion> {
        let mut motions: Vec<BodyMotion> = Vec::with_capacity(state.len());
        for (body, joint) in self.bodies.iter().zip(state) {
            if let JointState::Free(motion) = joint {
                motions.push(*motion);
                continue;
            }
            let parent = body.parent.map_or_else(BodyMotion::default, |index| motions[index]);
            let (position, velocity) = joint.axis();
            let (turn, slide) = body.joint.kind.axes();
            let (displacement, spin) = match *joint {
                JointState::Ball { rotation, spin } => {
                    (Pose::from_parts(Default::default(), rotation), spin)
                }
                _ => (body.joint.kind.displacement(position), turn * velocity),
            };
            let world_from_body = parent.world_from_body * body.parent_from_body * displacement;
            motions.push(BodyMotion {
                world_from_body,
                linear: parent.velocity_at(&world_from_body.translation.vector)
                    + world_from_body * slide * velocity,
                angular: parent.angular + world_from_body * spin,
            });
        }
        motions
    }

    /// The length of a tendon.
    pub fn length(&self, route: &Route, state: &[JointState]) -> f64 {
        match route {
            Route::Joints(joints) => {
                joints.iter().map(|&(body, weight)| weight * state[body].axis().0).sum()
            }
            Route::Points(points) => {
                let motions = self.motions(state);
                let placed = |&(body, point): &(usize, Vector)| {
                    motions[body].world_from_body.transform_point(&point.into())
                };
                points.array_windows().map(|[a, b]| (placed(b) - placed(a)).norm()).sum()
            }
        }
    }

    /// How far apart the two frames of a loop are, in m.
    pub fn opening(&self, closure: &Loop, state: &[JointState]) -> f64 {
        let motions = self.motions(state);
        let [a, b] = [0, 1]
            .map(|k| motions[closure.bodies[k]].world_from_body * closure.body_from_frames[k]);
        (a.translation.vector - b.translation.vector).norm()
    }

    /// Kinetic energy, rotors included, plus that of joint springs and of height above the origin, in J.
    pub fn energy(&self, state: &[JointState]) -> f64 {
        let bodies = self.bodies.iter().zip(state).zip(self.motions(state));
        bodies
            .map(|((body, joint), motion)| {
                let inertia = body.inertia.transformed(&motion.world_from_body);
                let (position, speed) = match joint {
                    JointState::Ball { rotation, spin } => (rotation.angle(), spin.norm()),
                    _ => joint.axis(),
                };
                let twice_sprung =
                    body.joint.stiffness * (position - body.joint.spring_rest).powi(2);
                let twice_kinetic = inertia.mass
                    * motion.velocity_at(&inertia.centre).norm_squared()
                    + motion.angular.dot(&(inertia.tensor * motion.angular))
                    + body.joint.armature * speed.powi(2);
                0.5 * (twice_kinetic + twice_sprung)
                    - inertia.mass * self.gravity.dot(&inertia.centre)
            })
            .sum()
    }
}
