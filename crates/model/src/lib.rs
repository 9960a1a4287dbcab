//! What every other realgap crate agrees on: the engine-neutral [`Scene`], measured [`Channel`]s,
//! named [`Parameter`]s and the one [`Error`] type.
//!
//! Units are SI. A pose named `a_from_b` maps coordinates in frame `b` to frame `a`.

mod binder;
mod channel;
pub mod checksum;
mod clearance;
mod coupling;
mod error;
mod feature;
mod flat;
mod geometry;
mod inertia;
mod interrupt;
mod kinematics;
mod margin;
mod mass_matrix;
mod momentum;
mod pairs;
mod parameter;
mod parts;
mod progress;
mod scene;
mod shape;
mod signal;
mod softness;
mod surface;
mod trajectory;

pub use binder::{Assignment, Binder, Layout, ParameterId, Spec};
pub use channel::{Channel, Quantity};
pub use clearance::PlacedShape;
pub use coupling::{Loop, Route, Tendon, Transmission, jammed_gears};
pub use error::{Error, Result, nearest_name, require};
pub use feature::Feature;
pub use flat::{flatten, flatten_onto, pose_numbers, read_pose, read_vector, unflatten};
pub use geometry::{Pose, Rotation, Vector, pose_values};
pub use inertia::Inertia;
pub use interrupt::Interrupt;
pub use kinematics::{BodyMotion, Contact, JointState, State};
pub use margin::Margins;
pub use mass_matrix::MassMatrix;
pub use pairs::ShapePair;
pub use parameter::{Cause, Domain, Parameter, Prior, Registry, Value, Values, overridden};
pub use parts::{jointed_parts, touching_parts};
pub use progress::Progress;
pub use scene::{
    Body, Collider, ControlInput, Drive, Feedback, Fluid, IMPACT_SPEED, Joint, JointKind, Material,
    Mimic, Motor, Origin, STANDARD_GRAVITY, Scene, ShapeId, Turning,
};
pub use shape::{Hull, Shape};
pub use signal::{Column, Signal, Timeline};
pub use softness::{Response, Softness};
pub use surface::{ContactLaw, Surface};
pub use trajectory::{SAME_INSTANT, Trajectory};
