//! Keeps a moving robot's shapes apart from each other and from all else.

use crate::clearance::PlacedShape;
use crate::{Body, BodyMotion, Pose, Scene, Shape, ShapeId, State, Vector};

/// The pairs of a scene's shapes that a motion must keep apart.
pub struct Margins<'a> {
    scene: &'a Scene,
    /// Each shape, and the centre in its own frame and the radius of a sphere around it. A plane has none.
    shapes: Vec<(ShapeId, Option<(Vector, f64)>)>,
    /// The numbers of two shapes, and the gap that they must keep, in m.
    pairs: Vec<(usize, usize, f64)>,
}

fn bounding_sphere(shape: &Shape) -> Option<(Vector, f64)> {
    let (points, radius) = shape.skeleton(16);
    let centre = points.iter().sum::<Vector>() / points.len() as f64;
    Some((centre, points.iter().map(|point| (point - centre).norm()).reduce(f64::max)? + radius))
}

impl<'a> Margins<'a> {
    /// Each pair must keep `margin` m, or half its gap at the start if that is less. Left out are
    /// those on either side of one joint, and those that already touch at the start.
    pub fn new(scene: &'a Scene, start: &State, margin: f64) -> Self {
        let of_body = |(body, own): (usize, &'a Body)| {
            own.colliders
                .iter()
                .enumerate()
                .map(move |(k, own)| ((body, k), bounding_sphere(&own.shape)))
        };
        let mut all = Self {
            scene,
            shapes: scene.bodies.iter().enumerate().flat_map(of_body).collect(),
            pairs: Vec::new(),
        };
        let carriers = Vec::from_iter(all.shapes.iter().map(|own| scene.carrier(own.0.0).0));
        let above = |shape: usize| {
            carriers[shape]
                .map(|own| scene.bodies[own].parent.and_then(|parent| scene.carrier(parent).0))
        };
        let part = |shape: usize| scene.bodies[all.shapes[shape].0.0].part;
        let is_plane = |shape: usize| all.shapes[shape].1.is_none();
        let (motions, mut pairs) = (scene.motions(start), Vec::new());
        for (a, b) in (0..all.shapes.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let are_jointed = part(a) == part(b)
                && !is_plane(a)
                && !is_plane(b)
                && (above(a) == Some(carriers[b]) || above(b) == Some(carriers[a]));
            if carriers[a] != carriers[b] && !are_jointed {
                let gap = all.gap(a, b, &motions, 2.0 * margin);
                pairs.extend((gap > 0.0).then_some((a, b, margin.min(0.5 * gap))));
            }
        }
        all.pairs = pairs;
        all
    }

    /// How many pairs it keeps apart.
    pub fn pairs(&self) -> usize {
        self.pairs.len()
    }

    /// At most the gap between two shapes, in m. It is looked into only if it may be below `enough`.
    fn gap(&self, a: usize, b: usize, motions: &[BodyMotion], enough: f64) -> f64 {
        let [a, b] = [a, b].map(|own| {
            let ((body, collider), sphere) = self.shapes[own];
            let collider = &self.scene.bodies[body].colliders[collider];
            (&collider.shape, motions[body].world_from_body * collider.body_from_shape, sphere)
        });
        let centre =
            |pose: &Pose, (centre, _): (Vector, f64)| pose * nalgebra::Point3::from(centre);
        let rough = match (a, b) {
            ((_, first, Some(own)), (_, second, Some(other))) => {
                (centre(&first, own) - centre(&second, other)).norm() - own.1 - other.1
            }
            ((_, plane, None), (_, pose, Some(own))) | ((_, pose, Some(own)), (_, plane, None)) => {
                plane.inverse_transform_point(&centre(&pose, own)).z - own.1
            }
            _ => f64::INFINITY,
        };
        if rough >= enough {
            rough
        } else {
            rough.max(PlacedShape::new(a.0, a.1).separation(&PlacedShape::new(b.0, b.1)))
        }
    }

    /// Whether every pair keeps its gap in this state.
    pub fn hold(&self, state: &State) -> bool {
        let motions = if self.pairs.is_empty() { Vec::new() } else { self.scene.motions(state) };
        self.pairs.iter().all(|&(a, b, least)| self.gap(a, b, &motions, least) >= least)
    }
}
