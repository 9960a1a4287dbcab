//! Notes for a row whose simulation did what no real body does, though it ran to the end.

use realgap_engines::Engine;
use realgap_model::{Collider, JointKind, Pose, Scene, Shape, Trajectory, Vector};
use realgap_rollout::Rollout;

/// Between poses that are further apart than this, in s, a body may have gone round an obstacle.
const MAX_INTERVAL: f64 = 0.025;
/// A body that lies on its side rolls if it turns about its axis by this much, in rad.
const MIN_ROLL: f64 = 1.0;
/// Growth of energy is noted above this share of the kinetic energy at the end.
const MAX_ENERGY_GAIN: f64 = 0.1;

/// `paths` are those of the moving `bodies` in the first of the `rollouts`, or none.
pub fn breaches(
    engine: &dyn Engine,
    scene: &Scene,
    (bodies, paths): (&[usize], &[Trajectory]),
    rollouts: &[Rollout],
) -> Vec<String> {
    let motion = Motion { scene, bodies, paths };
    [motion.tunnelling(), energy_gain(rollouts), motion.rolling(engine)]
        .into_iter()
        .flatten()
        .collect()
}

fn energy_gain(rollouts: &[Rollout]) -> Option<String> {
    let most = rollouts.iter().map(|own| own.energy_gain).fold(0.0, f64::max);
    (most > MAX_ENERGY_GAIN).then(|| {
        format!("{:.0}% of the kinetic energy at the end comes from nowhere", 100.0 * most)
    })
}

struct Motion<'a> {
    scene: &'a Scene,
    bodies: &'a [usize],
    paths: &'a [Trajectory],
}

/// A shape other than a plane, with the box that bounds it in its own frame.
struct Solid<'a> {
    name: &'a str,
    shape: &'a Shape,
    centre: Vector,
    half_extents: Vector,
    /// `world_from_shape` at each time.
    poses: Vec<Pose>,
}

impl Motion<'_> {
    /// The first free body that rolls on a shape which the engine does not roll well.
    fn rolling(&self, engine: &dyn Engine) -> Option<String> {
        let up = self.scene.gravity.try_normalize(0.0).filter(|_| self.scene.has_contact())?;
        let fault = |collider: &Collider, path: &Trajectory| {
            let fault = engine.rolling_fault(&collider.shape)?;
            let axis = collider.body_from_shape * Vector::z();
            let lying = path.poses.windows(2).filter(|own| (own[0] * axis).dot(&up).abs() < 0.7);
            let turns = lying.map(|own| own[0].inv_mul(&own[1]).rotation.scaled_axis().dot(&axis));
            (turns.sum::<f64>().abs() > MIN_ROLL).then_some(fault)
        };
        let bodies = self.bodies.iter().map(|&body| &self.scene.bodies[body]).zip(self.paths);
        bodies.filter(|(body, _)| body.joint.kind == JointKind::Free).find_map(|(body, path)| {
            let fault = body.colliders.iter().find_map(|own| fault(own, path))?;
            Some(format!("`{}` rolls, and {fault}", body.name))
        })
    }

    fn solid(&self, (body, collider): (usize, usize)) -> Option<Solid<'_>> {
        let own = &self.scene.bodies[body];
        let Collider { shape, body_from_shape, .. } = &own.colliders[collider];
        let (points, radius) = shape.skeleton(4);
        let low = points.iter().copied().reduce(|a, b| a.inf(&b))?;
        let high = points.iter().copied().reduce(|a, b| a.sup(&b))?;
        let (carrier, carrier_from_body) = self.scene.carrier(body);
        let carrier_from_shape = carrier_from_body * body_from_shape;
        let poses = match self.bodies.iter().position(|&own| Some(own) == carrier) {
            Some(path) => {
                self.paths[path].poses.iter().map(|own| own * carrier_from_shape).collect()
            }
            None => vec![carrier_from_shape],
        };
        let (centre, half_extents) = ((low + high) / 2.0, ((high - low) / 2.0).add_scalar(radius));
        Some(Solid { name: &own.name, shape, centre, half_extents, poses })
    }

    /// The first shape whose centre goes through the middle of one that it should have hit.
    fn tunnelling(&self) -> Option<String> {
        let times = &self.paths.first()?.times;
        let mut solids = std::collections::BTreeMap::new();
        for pair in self.scene.touching_shapes() {
            pair.shapes
                .iter()
                .for_each(|&own| _ = solids.entry(own).or_insert_with(|| self.solid(own)));
            let [Some(a), Some(b)] = pair.shapes.map(|own| solids[&own].as_ref()) else { continue };
            let (small, large) =
                if a.half_extents.norm() < b.half_extents.norm() { (a, b) } else { (b, a) };
            if let Some((time, speed)) = large.crossing(small, times) {
                return Some(format!(
                    "`{}` passes through `{}`, which is {:.1} mm thick, at {time:.2} s and {speed:.1} m/s; \
                     lower dt, stiffen the contact or thicken the shapes",
                    small.name,
                    large.name,
                    2e3 * large.half_extents.min()
                ));
            }
        }
        None
    }
}

impl Solid<'_> {
    fn pose(&self, frame: usize) -> &Pose {
        &self.poses[frame.min(self.poses.len() - 1)]
    }

    /// When, in s, and how fast, in m/s, the centre of `other` crosses its thinnest axis inside it.
    fn crossing(&self, other: &Self, times: &[f64]) -> Option<(f64, f64)> {
        let axis = self.half_extents.imin();
        let places = (0..times.len()).map(|frame| {
            let in_world = other.pose(frame).transform_point(&other.centre.into());
            self.pose(frame).inverse_transform_point(&in_world).coords
        });
        let places = Vec::from_iter(places);
        places.windows(2).zip(times.windows(2)).find_map(|(ends, times)| {
            let [from, to] = [0, 1].map(|end| ends[end][axis] - self.centre[axis]);
            let interval = times[1] - times[0];
            let crosses = from * to < 0.0
                && interval < MAX_INTERVAL
                && self.contains(&ends[0].lerp(&ends[1], from / (from - to)));
            crosses.then(|| (times[0], (to - from).abs() / interval))
        })
    }

    fn contains(&self, point: &Vector) -> bool {
        let scaled = (point - self.centre).component_div(&self.half_extents);
        scaled.amax() < 1.0
            && match self.shape {
                Shape::Box { .. } | Shape::Plane => true,
                Shape::Sphere { .. } | Shape::Ellipsoid { .. } => scaled.norm() < 1.0,
                Shape::Cylinder { .. } => scaled.xy().norm() < 1.0,
                Shape::Cone { .. } => scaled.xy().norm() < (1.0 - scaled.z) / 2.0,
                Shape::Capsule { half_length, radius } => {
                    point.xy().norm().hypot((point.z.abs() - half_length).max(0.0)) < *radius
                }
                Shape::Hull(hull) => hull.triangles.iter().all(|corners| {
                    let [a, b, c] = corners.map(|corner| hull.vertices[corner as usize]);
                    (b - a).cross(&(c - a)).dot(&(point - a)) <= 0.0
                }),
            }
    }
}
