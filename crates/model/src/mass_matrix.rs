//! The mass matrix of a scene in one pose, and how easily its joints and bodies move there.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use crate::{BodyMotion, JointKind, JointState, Route, Scene, Vector};

/// One velocity's effect on a point of a body: its place in the tree, the spin and the velocity.
type JacobianColumn = (usize, Vector, Vector);

/// The mass matrix of each tree, armature included. Velocities are in the order of the bodies. A free
/// body has its velocity in the world frame and then its spin in its own, and a ball its spin in its own.
pub struct MassMatrix<'a> {
    scene: &'a Scene,
    motions: Vec<BodyMotion>,
    /// For each body, the place of its first velocity in its tree.
    first: Vec<usize>,
    /// By the body at its root.
    trees: BTreeMap<usize, DMatrix<f64>>,
    /// Of those that are not singular.
    inverses: BTreeMap<usize, DMatrix<f64>>,
}

impl<'a> MassMatrix<'a> {
    /// M = Σ m JᵥᵀJᵥ + JᵀωI Jω over the bodies.
    pub fn new(scene: &'a Scene, state: &[JointState]) -> Self {
        let mut sizes = BTreeMap::new();
        let mut first = vec![0; scene.bodies.len()];
        for (index, body) in scene.bodies.iter().enumerate() {
            let Some(root) = scene.moving_root(index) else { continue };
            let size = sizes.entry(root).or_insert(0);
            first[index] = *size;
            *size += body.joint.kind.freedoms();
        }
        let mut trees = BTreeMap::from_iter(
            sizes.into_iter().map(|(root, size)| (root, DMatrix::zeros(size, size))),
        );
        let all = Self {
            scene,
            motions: scene.motions(state),
            first,
            trees: BTreeMap::new(),
            inverses: BTreeMap::new(),
        };
        for (index, body) in scene.bodies.iter().enumerate() {
            let Some(matrix) = scene.moving_root(index).and_then(|root| trees.get_mut(&root))
            else {
                continue;
            };
            let inertia = body.inertia.transformed(&all.motions[index].world_from_body);
            let columns = all.jacobian(index, inertia.centre);
            for &(row, spin, velocity) in &columns {
                let (angular, linear) = (inertia.tensor * spin, velocity * inertia.mass);
                for (column, spin, velocity) in &columns {
                    matrix[(row, *column)] += angular.dot(spin) + linear.dot(velocity);
                }
            }
            for own in all.first[index]..all.first[index] + body.joint.kind.freedoms() {
                matrix[(own, own)] += body.joint.armature;
            }
        }
        let inverse = |(&root, matrix): (&usize, &DMatrix<f64>)| {
            Some((root, matrix.clone().cholesky()?.inverse()))
        };
        Self { inverses: trees.iter().filter_map(inverse).collect(), trees, ..all }
    }

    /// Each tree's matrix, in the order of their roots.
    pub fn trees(&self) -> impl Iterator<Item = &DMatrix<f64>> {
        self.trees.values()
    }

    /// The root of a tree that has a motion without inertia, if there is one.
    pub fn singular_tree(&self) -> Option<usize> {
        self.trees.keys().copied().find(|root| !self.inverses.contains_key(root))
    }

    fn jacobian(&self, body: usize, point: Vector) -> Vec<JacobianColumn> {
        let mut columns = Vec::new();
        for own in self.scene.chain(body) {
            let pose = self.motions[own].world_from_body;
            let turn = |axis: Vector| {
                (pose * axis, (pose * axis).cross(&(point - pose.translation.vector)))
            };
            let slide = |axis| (Vector::zeros(), axis);
            let axes = [Vector::x(), Vector::y(), Vector::z()];
            let effects = match self.scene.bodies[own].joint.kind {
                JointKind::Fixed => continue,
                JointKind::Revolute(axis) => vec![turn(axis)],
                JointKind::Prismatic(axis) => vec![slide(pose * axis)],
                JointKind::Ball => axes.map(turn).into(),
                JointKind::Free => [axes.map(slide), axes.map(turn)].concat(),
            };
            columns
                .extend((self.first[own]..).zip(effects).map(|(place, own)| (place, own.0, own.1)));
        }
        columns
    }

    /// J M⁻¹ Jᵀ for a row J whose entries are each given with a body of their tree.
    fn mobility(&self, row: impl IntoIterator<Item = (usize, usize, f64)>) -> f64 {
        let mut rows = BTreeMap::new();
        for (body, place, weight) in row {
            let Some(root) = self.scene.moving_root(body) else { continue };
            rows.entry(root).or_insert_with(|| DVector::zeros(self.trees[&root].nrows()))[place] +=
                weight;
        }
        let of_tree = |(root, row): (&usize, &DVector<f64>)| {
            self.inverses.get(root).map_or(f64::INFINITY, |inverse| row.dot(&(inverse * row)))
        };
        rows.iter().map(of_tree).sum()
    }

    /// The inverse of the inertia that a body's joint feels while all others are free; the mean over its axes.
    pub fn joint_mobility(&self, body: usize) -> f64 {
        let count = self.scene.bodies[body].joint.kind.freedoms();
        (0..count).map(|k| self.mobility([(body, self.first[body] + k, 1.0)]) / count as f64).sum()
    }

    fn along(
        &self,
        body: usize,
        point: Vector,
        direction: Vector,
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        self.jacobian(body, point)
            .into_iter()
            .map(move |(place, _, velocity)| (body, place, velocity.dot(&direction)))
    }

    fn placed(&self, body: usize, point: Vector) -> Vector {
        self.motions[body].world_from_body.transform_point(&point.into()).coords
    }

    /// The inverse of the mass that a push on a body's centre feels; the mean over directions.
    pub fn body_mobility(&self, body: usize) -> f64 {
        let centre = self.placed(body, self.scene.bodies[body].inertia.centre);
        (0..3).map(|k| self.mobility(self.along(body, centre, Vector::ith(k, 1.0))) / 3.0).sum()
    }

    /// The inverse of the mass that a pull on a tendon feels.
    pub fn tendon_mobility(&self, route: &Route) -> f64 {
        match route {
            Route::Joints(joints) => {
                self.mobility(joints.iter().map(|&(body, weight)| (body, self.first[body], weight)))
            }
            Route::Points(points) => {
                self.mobility(points.array_windows().flat_map(|&[(a, on_a), (b, on_b)]| {
                    let (from, to) = (self.placed(a, on_a), self.placed(b, on_b));
                    let direction = (to - from).try_normalize(0.0).unwrap_or_default();
                    self.along(a, from, -direction).chain(self.along(b, to, direction))
                }))
            }
        }
    }
}
