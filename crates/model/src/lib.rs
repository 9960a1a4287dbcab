//! What every other realgap crate agrees on: the engine-neutral [`Scene`], the [`Trajectory`] of
//! a body, named [`Parameter`]s and the one [`Error`] type.
//!
//! Units are SI. A pose named `a_from_b` maps coordinates in frame `b` to frame `a`.

pub mod checksum;
mod clearance;
mod error;
mod inertia;
mod kinematics;
mod parameter;
mod scene;
mod shape;
mod trajectory;
mod urdf;

pub use clearance::PlacedShape;
pub use error::{Error, Result, nearest_name};
pub use inertia::Inertia;
pub use kinematics::{BodyMotion, Contact, JointState, State};
pub use parameter::{
    Binder, Cause, Domain, Parameter, Registry, Spread, Value, Values, overridden,
};
pub use scene::{Body, Collider, Drive, Joint, JointKind, Material, Mimic, Motor, Scene};
pub use shape::{Hull, Shape};
pub use trajectory::Trajectory;
pub use urdf::{Problem, Rating, Robot, load_hulls};

/// A rigid transform, in metres.
pub type Pose = nalgebra::Isometry3<f64>;
/// A rotation.
pub type Rotation = nalgebra::UnitQuaternion<f64>;
/// A vector in three dimensions.
pub type Vector = nalgebra::Vector3<f64>;
