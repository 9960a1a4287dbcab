//! What ties bodies together besides the joints of their trees: loops and tendons.

use serde::Serialize;

use crate::{Body, Pose, Softness, Vector};

/// A closed loop: a frame on one body is held at a frame on another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Loop {
    /// A name for messages.
    pub name: String,
    /// The two bodies.
    pub bodies: [usize; 2],
    /// Each frame on its body.
    pub body_from_frames: [Pose; 2],
    /// Whether their orientations are held too, and not their origins alone.
    pub is_weld: bool,
}

/// What a tendon's length is.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Route {
    /// The sum of these bodies' joint positions, each times its coefficient.
    Joints(Vec<(usize, f64)>),
    /// The length of straight lines through these points, each in the frame of its body.
    Points(Vec<(usize, Vector)>),
}

/// A length that depends on several joints. It can be limited, sprung, damped and driven.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tendon {
    /// A name for messages.
    pub name: String,
    /// What its length is.
    pub route: Route,
    /// Its least and its greatest length. If they are equal, it is held there.
    pub limits: Option<[f64; 2]>,
    /// How the limits give. Without it they are rigid.
    pub limit_softness: Option<Softness>,
    /// Of its spring, in N/m.
    pub stiffness: f64,
    /// The lengths between which the spring is slack.
    pub slack: [f64; 2],
    /// Viscous friction, in N·s/m.
    pub damping: f64,
    /// Dry friction, in N.
    pub friction: f64,
}

/// How a motor pulls on a tendon, in place of acting on its joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Transmission {
    /// The tendon's number.
    pub tendon: usize,
    /// The least and the greatest force.
    pub range: [f64; 2],
}

impl Tendon {
    /// One that does nothing by itself.
    pub fn loose(name: &str, route: Route) -> Self {
        Self {
            name: name.into(),
            route,
            limits: None,
            limit_softness: None,
            stiffness: 0.0,
            slack: [0.0; 2],
            damping: 0.0,
            friction: 0.0,
        }
    }
}

impl Route {
    /// The bodies that its length depends on.
    pub fn bodies(&self) -> Vec<usize> {
        match self {
            Self::Joints(joints) => joints.iter().map(|own| own.0).collect(),
            Self::Points(points) => points.iter().map(|own| own.0).collect(),
        }
    }
}

/// A follower may take this share off its leader's range without a warning.
const RANGE_LOST: f64 = 0.1;

/// Words for each mimic joint whose own limits stop its leader well short of the leader's.
pub fn jammed_gears(bodies: &[Body]) -> impl Iterator<Item = String> {
    bodies.iter().filter_map(|Body { joint, .. }| {
        let mimic = joint.mimic.filter(|own| own.multiplier != 0.0)?;
        let leader = &bodies[mimic.leader].joint;
        let ([low, high], own) = (leader.limits?, joint.limits?);
        let [a, b] = own.map(|end| (end - mimic.offset) / mimic.multiplier + 0.0);
        let (from, to) = (a.min(b).max(low), a.max(b).min(high));
        let left = if from < to { format!("to between {from} and {to}") } else { "still".into() };
        (to - from < (1.0 - RANGE_LOST) * (high - low)).then(|| {
            format!(
                "joint `{}` is {} × `{}`, but its own limits, {} to {}, hold `{}` {left} where that has {low} to {high}",
                joint.name, mimic.multiplier, leader.name, own[0], own[1], leader.name
            )
        })
    })
}
