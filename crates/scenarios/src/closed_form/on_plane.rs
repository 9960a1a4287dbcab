//! A free body that slides, rolls or bounces on a flat floor.

use realgap_model::{
    BodyMotion, Error, JointKind, Material, Pose, Result, Rotation, Scene, Shape, Turning, Vector,
    require,
};
use realgap_rollout::Experiment;

use super::motion::{Motion, TOUCHING, moved};

/// A free body over a plane.
#[derive(Clone, Copy)]
pub struct OnPlane {
    start: BodyMotion,
    pub normal: Vector,
    height: f64,
    /// Gravity into the plane, and along it.
    pressing: f64,
    pub downhill: Vector,
    pub material: Material,
    pub turning: Turning,
    /// Of a sphere, or a cylinder that lies across its path: its radius, and m r² / I.
    wheel: Option<(f64, f64)>,
}

/// The floor's part, and its top's pose: the fixed box whose top is nearest below a point, or else a plane.
fn floor(scene: &Scene, point: &Vector) -> Option<(usize, Pose)> {
    let fixed = scene
        .bodies
        .iter()
        .filter(|own| own.parent.is_none() && own.joint.kind == JointKind::Fixed);
    let tops = fixed.filter_map(|own| match own.colliders.first()?.shape {
        Shape::Plane => Some((0.0, own.part, own.parent_from_body)),
        Shape::Box { half_extents, .. } => {
            let top = own.parent_from_body * Pose::translation(0.0, 0.0, half_extents.z);
            let place = top.inverse_transform_point(&(*point).into());
            let is_over = place.z > 0.0 && place.xy().coords.abs() <= half_extents.xy();
            is_over.then_some((-1.0 / place.z, own.part, top))
        }
        _ => None,
    });
    tops.min_by(|a, b| a.0.total_cmp(&b.0)).map(|own| (own.1, own.2))
}

impl OnPlane {
    pub fn new(experiment: &Experiment, body: usize, start: BodyMotion) -> Result<Self> {
        let scene = &experiment.scene;
        let (part, top) = floor(scene, &start.world_from_body.translation.vector)
            .ok_or(Error::Input("there is no plane".into()))?;
        require(start.angular == Vector::zeros(), "the body must start without spin")?;
        let (normal, body) = (top * Vector::z(), &scene.bodies[body]);
        let pressing = -scene.gravity.dot(&normal);
        require(pressing >= 0.0, "gravity must press the body onto the plane")?;
        require(
            start.linear.dot(&normal).abs() < 1e-9,
            "the body must not start towards or away from the plane",
        )?;
        let (material, turning) =
            (scene.material_between(part, body.part), scene.turning_between(part, body.part));
        let is_level = |own: &&realgap_model::Body| {
            own.joint.kind == JointKind::Fixed
                && (own.parent_from_body * Vector::z() - normal).norm() < 1e-9
        };
        let is_alike =
            |own: &realgap_model::Body| scene.material_between(own.part, body.part) == material;
        let mut tiles = scene
            .bodies
            .iter()
            .filter(|own| own.part != 0 && !own.colliders.is_empty())
            .filter(is_level);
        require(tiles.all(is_alike), "all of the floor must have the same friction")?;
        let axis = start.world_from_body * Vector::z();
        let lies_across = axis.dot(&normal).abs() + axis.dot(&start.linear).abs() < 1e-9;
        let radius = match body.colliders.first().map(|collider| &collider.shape) {
            _ if body.inertia.centre != Vector::zeros() => None,
            Some(&Shape::Sphere { radius }) => Some(radius),
            Some(&Shape::Cylinder { radius, .. }) => lies_across.then_some(radius),
            _ => None,
        };
        let axle = start.world_from_body.rotation.inverse()
            * normal.cross(&start.linear).try_normalize(0.0).unwrap_or(axis);
        let moment = axle.dot(&(body.inertia.tensor * axle));
        Ok(Self {
            start,
            normal,
            height: (start.world_from_body.translation.vector - top.translation.vector)
                .dot(&normal),
            pressing,
            downhill: scene.gravity + normal * pressing,
            material,
            turning,
            wheel: radius.map(|radius| (radius, body.inertia.mass * radius * radius / moment)),
        })
    }

    fn wheel_on_level(&self) -> Result<(f64, f64)> {
        let wheel = self.wheel.filter(|_| self.downhill.norm() < 1e-9 && self.pressing > 0.0);
        wheel.ok_or(Error::Input(
            "it needs a sphere, or a cylinder that lies across its path, on a level plane".into(),
        ))
    }

    /// Refuses a block that does not lie on a face, or that friction would tip over. Gives its feet,
    /// from its centre of mass.
    pub fn require_upright(&self, experiment: &Experiment, body: usize) -> Result<Vec<Vector>> {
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
        require(stands, "the block would tip over").map(|()| feet)
    }

    /// Uniform acceleration until it stops, and from then on downhill if tan θ > μ.
    pub fn slide(self) -> Result<Motion> {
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

    /// Friction slows the centre at μ g and spins the body up until v = ω r. Rolling friction takes from
    /// the spin all along, and then stops it.
    pub fn roll(self) -> Result<Motion> {
        let ((radius, ratio), start) = (self.wheel_on_level()?, self.start);
        let (speed, braking) = (start.linear.norm(), self.material.friction * self.pressing);
        require(speed > 0.0, "the body must be launched")?;
        require((self.height - radius).abs() < TOUCHING, "the body must start on the plane")?;
        let resisting = self.turning.rolling / radius * self.pressing;
        require(resisting <= braking, "rolling friction must be too weak to stop it from turning")?;
        let (forward, spinning_up) = (start.linear / speed, (braking - resisting) * ratio);
        let (rolls, axis) = (speed / (braking + spinning_up), self.normal.cross(&forward));
        let slowing = resisting * ratio / (1.0 + ratio);
        Ok(Box::new(move |time| {
            let slipped = time.min(rolls);
            let rim = spinning_up * slipped;
            let rolled = (time - slipped).min(rim / slowing);
            let (lost, along) = (slowing * rolled, (rim - slowing * rolled / 2.0) * rolled);
            moved(
                &start,
                forward * ((speed - braking * slipped / 2.0) * slipped + along),
                Rotation::from_scaled_axis(axis * (rim * slipped / 2.0 + along) / radius),
                forward * (speed - braking * slipped - lost),
                axis * (rim - lost) / radius,
            )
        }))
    }

    /// Parabolas, each leaving the floor at e times the speed at which the last arrived.
    pub fn bounce(self) -> Result<Motion> {
        let (drop, gravity) = (self.height - self.wheel_on_level()?.0, self.pressing);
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
