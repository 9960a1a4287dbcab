//! Steps worlds in any engine, with the same controllers, actuators and sensors for all.
//!
//! An [`Experiment`] is a world with every parameter given its value. [`roll_out`] runs some from
//! start to end. A [`Batch`] owns some, and leaves the loop to its caller. Both step the same groups
//! of worlds, through the same actuators.

mod actuator;
mod audit;
mod batch;
mod commands;
mod control;
mod drivetrain;
mod effects;
mod effort;
mod energy;
mod experiment;
mod group;
mod job;
mod lane;
mod readout;
mod rollout;
mod schedule;
mod sensor;
mod servo;

pub use actuator::Actuator;
pub use audit::{Violations, audit};
pub use batch::Batch;
pub use commands::{BetweenRows, CommandLog, Program, SWING_PERIOD, Switch, Waypoint};
pub use control::{Control, ControlLaw, Controller, Observation, PdGains};
pub use effects::{Elasticity, FrictionLaw, JointEffects, VoltageLimit};
pub use effort::EffortMeter;
pub use experiment::{Experiment, Sensing};
pub use job::{Job, JointFrames, Rollout};
pub use rollout::roll_out;
pub use sensor::{Encoder, JointSensor};
