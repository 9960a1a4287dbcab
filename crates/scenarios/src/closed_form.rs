//! Exact motions of simple scenes, worked out from the scene itself so that they follow `--set`.

use std::f64::consts::PI;

use realgap_model::{
    BodyMotion, Error, JointKind, JointState, Material, Pose, Result, Rotation, Shape, State,
    Vector, require,
};
use realgap_rollout::Experiment;

use crate::reference_file::Formula;

/// Surfaces within this distance, in m, touch.
const TOUCHING: f64 = 1e-5;
/// At how many times an exact motion is checked for running into something.
const CLEARANCE_CHECKS: usize = 100;

/// The exact motion of an experiment.
pub struct ClosedForm {
    start: State,
    body: usize,
    motion: Box<dyn Fn(f64) -> JointState>,
}

type Motion = Box<dyn Fn(f64) -> JointState>;

impl ClosedForm {
    /// Refuses an experiment that the law does not describe.
    pub fn new(formula: Formula, experiment: &Experiment) -> Result<Self> {
        let tracked = experiment.tracked[0];
        let body = experiment.scene.carrier(tracked).0.unwrap_or(tracked);
        let motion = match (formula, experiment.start[body]) {
            (Formula::Rest, start) => Ok(Box::new(move |_| start) as Motion),
            (Formula::Pendulum, JointState::Axis { position, .. }) => {
                pendulum(experiment, body, position)
            }
            (Formula::Spin, JointState::Free(start)) => spin(experiment, body, start),
            (Formula::Slide | Formula::Roll | Formula::Bounce, JointState::Free(start)) => {
                OnPlane::new(experiment, body, start).and_then(|scene| match formula {
                    Formula::Slide => {
                        scene.require_upright(experiment, body).and_then(|()| scene.slide())
                    }
                    Formula::Roll => scene.roll(),
                    _ => scene.bounce(),
                })
            }
            _ => Err(Error::Input("the first track has the wrong kind of joint".into())),
        };
        let exact = motion.map(|motion| Self { start: experiment.start.clone(), body, motion });
        exact
            .and_then(|exact| exact.check_surroundings(formula, experiment).map(|()| exact))
            .map_err(|error| error.within("its closed form does not hold"))
    }

    /// Refuses a motion that runs into anything, and other bodies that would not stay still.
    fn check_surroundings(&self, formula: Formula, experiment: &Experiment) -> Result<()> {
        let (scene, start) = (&experiment.scene, experiment.scene.motions(&self.start));
        let name = |body: usize| &scene.bodies[body].name;
        for (body, joint) in self.start.iter().enumerate().filter(|_| formula == Formula::Rest) {
            let JointState::Free(motion) = joint else { continue };
            let is_still = motion.linear.norm() + motion.angular.norm() == 0.0;
            let is_held = scene.clearance(body, &start).is_some_and(|(_, gap)| gap < TOUCHING);
            let rests = is_still && (is_held || scene.gravity == Vector::zeros());
            require(rests, format!("`{}` must start at rest, on something", name(body)))?;
        }
        let looks = if formula == Formula::Rest { 0 } else { CLEARANCE_CHECKS };
        for time in (0..=looks).map(|k| experiment.duration * k as f64 / CLEARANCE_CHECKS as f64) {
            let state = self.state_at(time);
            let nearest = scene.clearance(self.body, &scene.motions(&state));
            if let Some((other, _)) =
                nearest.filter(|(_, gap)| formula != Formula::Rest && *gap < -TOUCHING)
            {
                let (body, other) = (name(self.body), name(other));
                return Err(Error::Input(format!("`{body}` is inside `{other}` at {time:.2} s")));
            }
            let (limits, (position, _)) =
                (scene.bodies[self.body].joint.limits, state[self.body].axis());
            require(
                limits.is_none_or(|[low, high]| (low..=high).contains(&position)),
                format!("the joint is beyond its limits at {time:.2} s"),
            )?;
        }
        Ok(())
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
        require(pressing >= 0.0, "gravity must press the body onto the plane")?;
        require(
            start.linear.dot(&normal).abs() < 1e-9,
            "the body must not start towards or away from the plane",
        )?;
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

    /// Refuses a block that does not lie on a face, or that friction would tip over.
    fn require_upright(&self, experiment: &Experiment, body: usize) -> Result<()> {
        let (scene, world_from_body) = (&experiment.scene, self.start.world_from_body);
        let centre = scene.bodies[body].inertia.transformed(&world_from_body).centre;
        let height = |point: &Vector| {
            self.height + (point - world_from_body.translation.vector).dot(&self.normal)
        };
        let shapes = scene.placed_shapes(body, &scene.motions(&experiment.start));
        let feet = shapes.iter().flat_map(|shape| {
            shape.points.iter().filter(|point| (height(point) - shape.radius).abs() < TOUCHING)
        });
        let feet: Vec<Vector> = feet.map(|foot| foot - centre).collect();
        require(feet.len() >= 3, "the block must start with a face on the plane")?;
        // The centre of pressure leads the centre of mass by its height × friction force / load.
        let (friction, slope) = (self.material.friction, self.downhill.norm() / self.pressing);
        let leads = [(self.start.linear, friction), (self.downhill, friction.min(slope))];
        let stands = leads.iter().all(|(way, ratio)| {
            let way = way.try_normalize(1e-12);
            way.is_none_or(|way| {
                feet.iter().any(|foot| foot.dot(&way) >= ratio * height(&centre) - TOUCHING)
            })
        });
        require(stands, "the block would tip over")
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
        require((self.height - radius).abs() < TOUCHING, "the sphere must start on the plane")?;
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
    let joints = experiment.scene.bodies.iter().filter(|own| own.joint.kind.has_axis());
    require(joints.count() == 1, "the hinge must be the only joint")?;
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
