//! What the report's replay draws: the scene's shapes, and their poses a few times a second.

use realgap_model::{JointKind, Pose, Shape, Trajectory, Vector};
use realgap_results::{Figure, Prop, StoredPose, stored_pose};
use realgap_rollout::Experiment;

/// A scene with more moving bodies has no replay.
const MAX_MOVING: usize = 40;
const MAX_FRAMES: f64 = 200.0;
const SHORTEST_FRAME: f64 = 0.02;

pub struct Replay {
    pub times: Vec<f64>,
    pub figures: Vec<Figure>,
    /// The body of each figure after the first, which is all that never moves.
    pub bodies: Vec<usize>,
}

impl Replay {
    /// A replay of `duration` s of an experiment.
    pub fn of(experiment: &Experiment, duration: f64) -> Option<Self> {
        let scene = &experiment.scene;
        let moves = |&body: &usize| scene.bodies[body].joint.kind != JointKind::Fixed;
        let bodies: Vec<_> = (0..scene.bodies.len()).filter(moves).collect();
        let figure = |carrier: Option<usize>| {
            let mut props = Vec::new();
            for (index, body) in scene.bodies.iter().enumerate() {
                let (its_carrier, carrier_from_body) = scene.carrier(index);
                let shapes = body.colliders.iter().filter(|_| its_carrier == carrier);
                props.extend(shapes.map(|c| {
                    (prop(&c.shape), stored_pose(&(carrier_from_body * c.body_from_shape)))
                }));
                // A link without shapes is drawn as a rod to each joint that it carries.
                if let Some(parent) =
                    body.parent.filter(|&parent| scene.bodies[parent].colliders.is_empty())
                    && let (its_carrier, carrier_from_parent) = scene.carrier(parent)
                    && its_carrier == carrier
                {
                    let rod =
                        Prop::Hull(vec![[0.0; 3], body.parent_from_body.translation.into()], 0.01);
                    props.push((rod, stored_pose(&carrier_from_parent)));
                }
            }
            let object = carrier.filter(|&body| scene.bodies[body].joint.kind == JointKind::Free);
            Figure {
                name: carrier.map_or("world".into(), |body| scene.bodies[body].name.clone()),
                tracked: experiment.tracked.iter().position(|&body| Some(body) == object),
                props,
            }
        };
        let frames = (duration / SHORTEST_FRAME).clamp(1.0, MAX_FRAMES) as usize;
        (bodies.len() <= MAX_MOVING).then(|| Self {
            times: (0..=frames).map(|k| duration * k as f64 / frames as f64).collect(),
            figures: [None]
                .into_iter()
                .chain(bodies.iter().copied().map(Some))
                .map(figure)
                .collect(),
            bodies,
        })
    }

    /// Each figure's frames as the cameras would see them, given the paths of its `bodies`.
    pub fn frames(
        &self,
        mocap_from_world: &Pose,
        paths: &[Trajectory],
        zero: f64,
    ) -> Vec<Vec<StoredPose>> {
        let coarse =
            |pose: Pose| stored_pose(&(mocap_from_world * pose)).map(|x| (x * 1e4).round() / 1e4);
        let of_body = |path: &Trajectory| {
            let at = |time: &f64| path.at(zero + time).unwrap_or(path.poses[path.poses.len() - 1]);
            self.times.iter().map(at).map(coarse).collect()
        };
        [vec![coarse(Pose::identity())]].into_iter().chain(paths.iter().map(of_body)).collect()
    }
}

fn prop(shape: &Shape) -> Prop {
    match shape {
        Shape::Plane => Prop::Plane,
        Shape::Hull(hull) => {
            // Its furthest corner towards each face, edge and corner of a cube.
            let furthest = |k: i32| {
                let direction =
                    Vector::from([k % 3, k / 3 % 3, k / 9].map(|step| f64::from(step - 1)));
                let corners = hull
                    .vertices
                    .iter()
                    .max_by(|a, b| a.dot(&direction).total_cmp(&b.dot(&direction)));
                corners.map(|corner| corner.map(|x| (x * 1e4).round() / 1e4).into())
            };
            Prop::Hull((0..27).filter_map(furthest).collect(), 0.0)
        }
        primitive => {
            let (points, radius) = primitive.skeleton(12);
            Prop::Hull(points.into_iter().map(Into::into).collect(), radius)
        }
    }
}
