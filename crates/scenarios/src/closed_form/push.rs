//! A flat box that a smooth rod pushes slowly over a level floor.
//!
//! Its inertia is negligible, and each corner bears the same load. Of all the motions that keep it
//! against the rod, it then takes the one in which friction does least work (Peshkin and Sanderson 1989).

use nalgebra::{Matrix2x3, Matrix3, Rotation2, Vector2, Vector4};
use realgap_model::{
    BodyMotion, Error, JointKind, JointState, Result, Rotation, Shape, State, Turning, Vector,
    require,
};
use realgap_rollout::{Actuator, ControlLaw, Experiment, Program};

use super::motion::{Motion, TOUCHING, integrated, moved};
use super::on_plane::OnPlane;

const STEPS: usize = 400;
/// Passes of reweighted least squares, each of which takes off about half of the error.
const PASSES: usize = 60;
/// The push is slow if the box would coast for less than this share of its half width.
const SLOW: f64 = 0.02;

/// An upright rod on one slider that moves at its speed limit throughout.
pub struct Pusher {
    body: usize,
    /// Of its joint, in m/s.
    speed: f64,
    /// In the world frame.
    velocity: Vector,
    centre: Vector,
    radius: f64,
}

impl Pusher {
    pub fn new(experiment: &Experiment) -> Result<Self> {
        let cause = "it needs an upright rod on one slider, sent to a far waypoint at its speed limit with no delay";
        Self::find(experiment).ok_or(Error::Input(cause.into()))
    }

    fn find(experiment: &Experiment) -> Option<Self> {
        let (scene, control) = (&experiment.scene, experiment.control.as_ref()?);
        let (ControlLaw::Velocity { gain, max_speeds }, Program::Waypoints(waypoints), [motor]) =
            (&control.law, &control.program, &scene.motors[..])
        else {
            return None;
        };
        let (rod, [waypoint]) = (&scene.bodies[motor.body], &waypoints[..]) else { return None };
        let (JointKind::Prismatic(axis), [collider]) = (rod.joint.kind, &rod.colliders[..]) else {
            return None;
        };
        let Shape::Cylinder { radius, .. } = collider.shape else { return None };
        let world_from_rod = scene.motions(&experiment.start)[motor.body].world_from_body;
        let (placed, speed) = (world_from_rod * collider.body_from_shape, max_speeds[0]);
        let left = waypoint.targets[0]
            - experiment.start[motor.body].axis().0
            - speed * experiment.duration;
        let is_steady = waypoint.time == 0.0
            && gain * left >= speed
            && Actuator { max_rate: f64::INFINITY, ..control.actuator } == Actuator::IDEAL
            && control.actuator.max_rate * experiment.dt >= speed
            && experiment.effects.is_empty();
        (is_steady && (placed * Vector::z()).xy().norm() < 1e-9).then(|| Self {
            body: motor.body,
            speed,
            velocity: world_from_rod * axis.normalize() * speed,
            centre: placed.translation.vector,
            radius,
        })
    }

    /// Moves its joint on from the start by a time.
    pub fn advance(&self, state: &mut State, time: f64) {
        let position = state[self.body].axis().0 + self.speed * time;
        state[self.body] = JointState::Axis { position, velocity: self.speed };
    }

    pub fn push(&self, experiment: &Experiment, body: usize, start: BodyMotion) -> Result<Motion> {
        let (scene, floor) = (&experiment.scene, OnPlane::new(experiment, body, start)?);
        let (pushed, world_from_box) = (&scene.bodies[body], start.world_from_body);
        let is_level =
            floor.downhill.norm() + floor.normal.xy().norm() + start.linear.norm() < 1e-9;
        let is_even =
            pushed.inertia.centre == Vector::zeros() && floor.turning == Turning::default();
        let feet = floor.require_upright(experiment, body)?;
        require(
            is_level && is_even && feet.len() == 4,
            "it needs an even box at rest on a level floor, with friction at its corners",
        )?;
        let is_smooth =
            scene.material_between(scene.bodies[self.body].part, pushed.part).friction == 0.0;
        require(is_smooth, "the rod must have no friction on the box")?;
        // From here on, in the plane and from the box's centre at the start.
        let feet = Vec::from_iter(feet.iter().map(|foot| foot.xy()));
        let (rod, velocity) =
            ((self.centre - world_from_box.translation.vector).xy(), self.velocity.xy());
        let sides = (0..6).map(|k| (world_from_box * Vector::ith(k / 2, [1.0, -1.0][k % 2])).xy());
        let reach =
            |side: &Vector2<f64>| feet.iter().map(|foot| foot.dot(side)).fold(0.0, f64::max);
        let mut touched = sides.filter(|side| {
            side.norm() > 0.5 && (rod.dot(side) - reach(side) - self.radius).abs() < TOUCHING
        });
        let side = touched
            .next()
            .ok_or(Error::Input("the rod must start against a side of the box".into()))?;
        let (along, half_width) =
            (Vector2::new(-side.y, side.x), reach(&Vector2::new(-side.y, side.x)));
        let braking = floor.material.friction * scene.gravity.norm();
        require(self.speed.powi(2) / (2.0 * braking) < SLOW * half_width, "the push must be slow")?;
        // The box's x, y and heading, and the time.
        let lever = move |y: &Vector4<f64>| {
            (rod + velocity * y.w - y.xy()).dot(&(Rotation2::new(y.z) * along))
        };
        let rate = move |y: &Vector4<f64>| {
            let turn = Rotation2::new(y.z);
            let constraint = (turn * side).push(-lever(y));
            let twist = least_work(&feet, turn, &constraint, velocity.dot(&(turn * side)));
            twist.push(1.0)
        };
        let path = integrated(Vector4::zeros(), rate.clone(), experiment.duration, STEPS);
        require(
            lever(&path(experiment.duration)).abs() < half_width,
            "the rod slips off the box's side",
        )?;
        Ok(Box::new(move |time| {
            let y = path(time);
            let (twist, turn) = (rate(&y), Rotation::from_scaled_axis(Vector::z() * y.z));
            moved(&start, y.xy().push(0.0), turn, twist.xy().push(0.0), Vector::z() * twist.z)
        }))
    }
}

/// The twist t = (vₓ, vᵧ, ω) with the least sum of the feet's speeds, of those with constraint · t = speed.
fn least_work(
    feet: &[Vector2<f64>],
    turn: Rotation2<f64>,
    constraint: &Vector,
    speed: f64,
) -> Vector {
    let mut twist = constraint.xy().push(0.0) * speed;
    for _ in 0..PASSES {
        let weighted = feet.iter().map(|foot| {
            let arm = turn * foot;
            let slip = Matrix2x3::new(1.0, 0.0, -arm.y, 0.0, 1.0, arm.x);
            slip.tr_mul(&slip) / (slip * twist).norm().max(1e-12)
        });
        let yielding =
            weighted.sum::<Matrix3<f64>>().try_inverse().unwrap_or_default() * constraint;
        twist = yielding * (speed / yielding.dot(constraint));
    }
    twist
}
