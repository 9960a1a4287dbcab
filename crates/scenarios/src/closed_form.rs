//! Exact motions of simple scenes, worked out from the scene itself so that they follow `--set`.

use std::f64::consts::PI;

use realgap_model::{
    BodyMotion, Error, JointKind, JointState, Material, Pose, Result, Rotation, Shape, State,
    Vector,
};
use serde::Deserialize;

use crate::Experiment;
use crate::scenario::require;

/// A motion with a known answer. It applies to the first tracked body; all others stay still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Law {
    /// A block on a plane, launched along its slope or on the level, under Coulomb friction.
    Slide,
    /// A sphere launched without spin along a level plane, which slips and then rolls.
    Roll,
    /// A sphere dropped on a level plane.
    Bounce,
    /// A body on one frictionless hinge, let go from rest.
    Pendulum,
    /// A body that is symmetric about its z axis, in free flight.
    Spin,
    /// Nothing moves.
    Rest,
}

/// The exact motion of an experiment.
pub struct ClosedForm {
    start: State,
    body: usize,
    motion: Box<dyn Fn(f64) -> JointState>,
}

type Motion = Box<dyn Fn(f64) -> JointState>;

impl ClosedForm {
    /// Refuses an experiment that the law does not describe.
    pub fn new(law: Law, experiment: &Experiment) -> Result<Self> {
        let tracked = experiment.tracked[0];
        let body = experiment.scene.carrier(tracked).0.unwrap_or(tracked);
        let motion = match (law, experiment.start[body]) {
            (Law::Rest, start) => Ok(Box::new(move |_| start) as Motion),
            (Law::Pendulum, JointState::Axis { position, .. }) => {
                pendulum(experiment, body, position)
            }
            (Law::Spin, JointState::Free(start)) => spin(experiment, body, start),
            (Law::Slide | Law::Roll | Law::Bounce, JointState::Free(start)) => {
                OnPlane::new(experiment, body, start).and_then(|scene| match law {
                    Law::Slide => scene.slide(),
                    Law::Roll => scene.roll(),
                    _ => scene.bounce(),
                })
            }
            _ => Err(Error::Input("the first track has the wrong kind of joint".into())),
        };
        let motion = motion.map_err(|error| error.within("its closed form does not hold"))?;
        Ok(Self { start: experiment.start.clone(), body, motion })
    }

    /// The state at a time, in s.
    pub fn state_at(&self, time: f64) -> State {
        let mut state = self.start.clone();
        state[self.body] = (self.motion)(time);
        state
    }
}

fn moved(
    start: &BodyMotion,
    shift: Vector,
    turn: Rotation,
    linear: Vector,
    angular: Vector,
) -> JointState {
    let Pose { translation, rotation } = start.world_from_body;
    let world_from_body = Pose::from_parts((translation.vector + shift).into(), turn * rotation);
    JointState::Free(BodyMotion { world_from_body, linear, angular })
}

/// A free body over a plane.
#[derive(Clone, Copy)]
struct OnPlane {
    start: BodyMotion,
    normal: Vector,
    height: f64,
    /// Gravity into the plane, and along it.
    pressing: f64,
    downhill: Vector,
    material: Material,
    /// Of a sphere: its radius, and m r² / I.
    sphere: Option<(f64, f64)>,
}

impl OnPlane {
    fn new(experiment: &Experiment, body: usize, start: BodyMotion) -> Result<Self> {
        let scene = &experiment.scene;
        let is_plane =
            |body: &&realgap_model::Body| body.colliders.iter().any(|c| c.shape == Shape::Plane);
        let plane =
            scene.bodies.iter().find(is_plane).ok_or(Error::Input("there is no plane".into()))?;
        require(start.angular == Vector::zeros(), "the body must start without spin")?;
        let (normal, body) = (plane.parent_from_body * Vector::z(), &scene.bodies[body]);
        let pressing = -scene.gravity.dot(&normal);
        Ok(Self {
            start,
            normal,
            height: (start.world_from_body.translation.vector
                - plane.parent_from_body.translation.vector)
                .dot(&normal),
            pressing,
            downhill: scene.gravity + normal * pressing,
            material: scene.material_between(plane.part, body.part),
            sphere: match body.colliders.first().map(|collider| &collider.shape) {
                Some(&Shape::Sphere { radius }) => {
                    Some((radius, body.inertia.mass * radius * radius / body.inertia.tensor.m11))
                }
                _ => None,
            },
        })
    }

    fn sphere_on_level(&self) -> Result<(f64, f64)> {
        let sphere = self.sphere.filter(|_| self.downhill.norm() < 1e-9 && self.pressing > 0.0);
        sphere.ok_or(Error::Input("it needs a sphere on a level plane".into()))
    }

    /// Uniform acceleration until it stops, and from then on downhill if tan θ > μ.
    fn slide(self) -> Result<Motion> {
        let Self { start, downhill, .. } = self;
        require(
            start.linear.cross(&downhill).norm() < 1e-9,
            "the block must start along the slope",
        )?;
        let braking = self.material.friction * self.pressing;
        let unit = |v: Vector| v.try_normalize(0.0).unwrap_or_default();
        let first = downhill - unit(start.linear) * braking;
        let slowing = -first.dot(&unit(start.linear));
        let stop = if start.linear == Vector::zeros() {
            0.0
        } else {
            start.linear.norm() / slowing.max(0.0)
        };
        let second = unit(downhill) * (downhill.norm() - braking).max(0.0);
        Ok(Box::new(move |time| {
            let (before, after) = (time.min(stop), (time - stop).max(0.0));
            let shift =
                start.linear * before + (first * before * before + second * after * after) / 2.0;
            moved(
                &start,
                shift,
                Rotation::identity(),
                start.linear + first * before + second * after,
                Vector::zeros(),
            )
        }))
    }

    /// Friction slows the centre at μ g and spins the sphere up until v = ω r.
    fn roll(self) -> Result<Motion> {
        let ((radius, ratio), start) = (self.sphere_on_level()?, self.start);
        let (speed, braking) = (start.linear.norm(), self.material.friction * self.pressing);
        require(speed > 0.0, "the sphere must be launched")?;
        let forward = start.linear / speed;
        let (rolls, axis) = (speed / (braking * (1.0 + ratio)), self.normal.cross(&forward));
        Ok(Box::new(move |time| {
            let slipped = time.min(rolls);
            let (lost, lag) = (braking * slipped, braking * slipped * (time - slipped / 2.0));
            let turn = Rotation::from_scaled_axis(axis * lag * ratio / radius);
            moved(
                &start,
                forward * (speed * time - lag),
                turn,
                forward * (speed - lost),
                axis * lost * ratio / radius,
            )
        }))
    }

    /// Parabolas, each leaving the floor at e times the speed at which the last arrived.
    fn bounce(self) -> Result<Motion> {
        let (drop, gravity) = (self.height - self.sphere_on_level()?.0, self.pressing);
        require(
            self.start.linear == Vector::zeros() && drop > 0.0,
            "the sphere must be dropped from rest",
        )?;
        Ok(Box::new(move |time| {
            let mut speed = (2.0 * gravity * drop).sqrt();
            // The drop is the second half of a flight.
            let mut aloft = time + speed / gravity;
            while aloft > 2.0 * speed / gravity && speed > 1e-9 {
                aloft -= 2.0 * speed / gravity;
                speed *= self.material.restitution;
            }
            let aloft = aloft.min(2.0 * speed / gravity);
            let rise = speed * aloft - gravity * aloft * aloft / 2.0 - drop;
            let velocity = self.normal * (speed - gravity * aloft);
            moved(&self.start, self.normal * rise, Rotation::identity(), velocity, Vector::zeros())
        }))
    }
}

/// sin(θ/2) = k cd(ω t, k) with k = sin(θ₀/2), exact at any amplitude.
fn pendulum(experiment: &Experiment, body: usize, start: f64) -> Result<Motion> {
    let joint = &experiment.scene.bodies[body].joint;
    let is_ideal =
        matches!(joint.kind, JointKind::Revolute(_)) && joint.damping + joint.friction == 0.0;
    require(
        is_ideal && experiment.control.is_none(),
        "the hinge must be free of friction and motors",
    )?;
    let energy = |position, velocity| {
        let mut state = experiment.start.clone();
        state[body] = JointState::Axis { position, velocity };
        experiment.scene.energy(&state)
    };
    // The potential is level − depth × cos(θ − lowest).
    let level = (energy(0.0, 0.0) + energy(PI, 0.0)) / 2.0;
    let (cos, sin) = (level - energy(0.0, 0.0), level - energy(PI / 2.0, 0.0));
    let frequency = (cos.hypot(sin) / (2.0 * (energy(0.0, 1.0) - energy(0.0, 0.0)))).sqrt();
    let amplitude = (start - sin.atan2(cos) + PI).rem_euclid(2.0 * PI) - PI;
    let k = (amplitude / 2.0).sin();
    Ok(Box::new(move |time| {
        let (sn, cn) = jacobi_amplitude(frequency * time, k).sin_cos();
        let dn = (1.0 - k * k * sn * sn).sqrt();
        JointState::Axis {
            position: start - amplitude + 2.0 * (k * cn / dn).asin(),
            velocity: -2.0 * k * frequency * (1.0 - k * k).sqrt() * sn / dn,
        }
    }))
}

/// am(u, k), by the arithmetic–geometric mean (Abramowitz and Stegun 16.4).
fn jacobi_amplitude(u: f64, k: f64) -> f64 {
    let (mut a, mut b) = (1.0, (1.0 - k * k).sqrt());
    let ratios: [f64; 10] = std::array::from_fn(|_| {
        let c = (a - b) / 2.0;
        (a, b) = ((a + b) / 2.0, (a * b).sqrt());
        c / a
    });
    ratios.iter().rev().fold(1024.0 * a * u, |phi, ratio| (phi + (ratio * phi.sin()).asin()) / 2.0)
}

/// The body precesses about its angular momentum L at |L|/I₁, while turning about its own axis.
fn spin(experiment: &Experiment, body: usize, start: BodyMotion) -> Result<Motion> {
    let (inertia, gravity) = (experiment.scene.bodies[body].inertia, experiment.scene.gravity);
    let (across, along) = (inertia.tensor.m11, inertia.tensor.m33);
    let symmetric =
        (inertia.tensor.m22 / across - 1.0).abs() < 1e-9 && inertia.centre == Vector::zeros();
    require(symmetric, "the body must be symmetric about its z axis")?;
    let axis = start.world_from_body * Vector::z();
    let own_spin = axis * start.angular.dot(&axis) * (across - along) / across;
    let precession = start.angular - own_spin;
    Ok(Box::new(move |time| {
        let precessed = Rotation::from_scaled_axis(precession * time);
        let turn = precessed * Rotation::from_scaled_axis(own_spin * time);
        let shift = (start.linear + gravity * time / 2.0) * time;
        moved(&start, shift, turn, start.linear + gravity * time, precession + precessed * own_spin)
    }))
}
