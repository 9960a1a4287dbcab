//! The moving parts of some scenes, a lane each, in the form that the kernels want.
//!
//! Welded bodies are merged into *links*. A link's frame has its joint's axis along z; a free
//! link's frame is its centre of mass and principal axes. Link 0 is the world. Each tree's
//! velocities are padded to whole *chunks* of six, so that inner loops have a fixed length.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Range;

use realgap_model::{Body, Drive, Inertia, JointKind, Pose, Rotation, Scene, Shape, Vector};

use crate::cholesky::triangle;
use crate::math::{Frame, Mat3, Vec3};
use crate::real::Real;

pub type Chunk<T> = [T; 6];

#[derive(Clone, Copy, PartialEq)]
pub enum LinkKind {
    Revolute,
    Prismatic,
    /// Positions: x, y, z, then a quaternion w, x, y, z. Velocities: linear in the world frame,
    /// then angular in the link's frame.
    Free,
}

pub struct Link<T> {
    pub kind: LinkKind,
    pub parent: usize,
    /// `None` for the world.
    pub tree: Option<usize>,
    /// Index of its first position.
    pub position: usize,
    /// Indices of its velocities.
    pub dofs: Range<usize>,
    pub parent_from_link: Frame<T>,
    pub mass: T,
    pub centre: Vec3<T>,
    pub inertia: Mat3<T>,
}

/// What acts on a revolute or prismatic joint.
pub struct AxisJoint<T> {
    pub position: usize,
    pub dof: usize,
    pub armature: T,
    pub damping: T,
    pub friction: T,
    pub limits: Option<[T; 2]>,
    pub gearing: Option<Gearing<T>>,
    pub motor: Option<JointMotor<T>>,
}

pub struct Gearing<T> {
    pub leader: usize,
    pub multiplier: T,
    pub offset: T,
}

pub struct JointMotor<T> {
    pub command: usize,
    pub drive: Drive,
    pub max_effort: T,
    /// Its stiffness and damping, if it is a servo.
    pub servo: Option<[T; 2]>,
}

pub struct Tree<T> {
    pub links: Range<usize>,
    pub joints: Range<usize>,
    pub dofs: Range<usize>,
    /// Where its mass matrix is stored.
    pub matrix: Range<usize>,
    /// For one free link alone, whose mass matrix is constant and diagonal: its inverse root.
    pub lone: Option<Chunk<T>>,
}

pub struct Mechanism<T> {
    pub zero: T,
    pub gravity: Vec3<T>,
    pub links: Vec<Link<T>>,
    pub joints: Vec<AxisJoint<T>>,
    pub trees: Vec<Tree<T>>,
    /// For each velocity, the next one towards the root.
    pub dof_parents: Vec<Option<usize>>,
    pub positions: usize,
    /// The link of each body of the scene.
    pub link_of_body: Vec<usize>,
    /// For each world and body, `link_from_body`.
    pub link_from_body: Vec<Vec<Pose>>,
}

/// Whether two scenes differ in numbers alone, so that they fit in lanes of one simulator.
pub fn same_structure(a: &Scene, b: &Scene) -> bool {
    let kind =
        |shape: &Shape| (discriminant(shape), matches!(shape, Shape::Box { rounding: 0.0, .. }));
    let outline = |body: &Body| {
        let (joint, shapes) = (&body.joint, body.colliders.iter().map(|c| kind(&c.shape)));
        let freedom = (discriminant(&joint.kind), joint.limits.is_some());
        (body.parent, body.part, freedom, joint.mimic.map(|m| m.leader), Vec::from_iter(shapes))
    };
    let drives = |scene: &Scene| Vec::from_iter(scene.motors.iter().map(|m| (m.body, m.drive)));
    a.bodies.iter().map(outline).eq(b.bodies.iter().map(outline))
        && drives(a) == drives(b)
        && a.servos.keys().eq(b.servos.keys())
}

/// One scene's bodies, seen from their links.
struct Welded<'a> {
    scene: &'a Scene,
    inertias: Vec<Inertia>,
    link_from_body: Vec<Pose>,
}

impl<'a> Welded<'a> {
    fn new(scene: &'a Scene) -> Self {
        let mut inertias = scene.welded_inertias();
        let mut link_from_body: Vec<Pose> = Vec::new();
        for (body, inertia) in scene.bodies.iter().zip(&mut inertias) {
            let placed = match body.joint.kind {
                JointKind::Fixed => parent_link_from_body(&link_from_body, body),
                JointKind::Revolute(axis) | JointKind::Prismatic(axis) => {
                    let half_turn = Rotation::from_scaled_axis(Vector::x() * std::f64::consts::PI);
                    let to_z = Rotation::rotation_between(&axis, &Vector::z()).unwrap_or(half_turn);
                    Pose::from_parts(Vector::zeros().into(), to_z)
                }
                JointKind::Free => {
                    Pose::from_parts(inertia.centre.into(), inertia.principal().1).inverse()
                }
            };
            *inertia = inertia.transformed(&placed);
            link_from_body.push(placed);
        }
        Self { scene, inertias, link_from_body }
    }

    fn parent_from_link(&self, body: usize) -> Pose {
        parent_link_from_body(&self.link_from_body, &self.scene.bodies[body])
            * self.link_from_body[body].inverse()
    }
}

fn parent_link_from_body(link_from_body: &[Pose], body: &Body) -> Pose {
    body.parent.map_or_else(Pose::identity, |parent| link_from_body[parent]) * body.parent_from_body
}

impl<T: Real> Tree<T> {
    #[inline(always)]
    pub fn chunks(&self) -> Range<usize> {
        self.dofs.start / 6..self.dofs.end.div_ceil(6)
    }
}

impl<T: Real> Mechanism<T> {
    /// The scenes must have the [`same_structure`].
    pub fn new(zero: T, scenes: &[&Scene]) -> Self {
        let worlds: Vec<_> = scenes.iter().map(|scene| Welded::new(scene)).collect();
        let scene = scenes[0];
        let identity = Frame::gather(zero, scenes, |_| Pose::identity());
        let world = Link {
            kind: LinkKind::Free,
            parent: 0,
            tree: None,
            position: 0,
            dofs: 0..0,
            parent_from_link: identity,
            mass: zero,
            centre: identity.origin,
            inertia: identity.rotation,
        };
        let mut mechanism = Self {
            zero,
            gravity: Vec3::gather(zero, scenes, |scene| scene.gravity),
            links: vec![world],
            joints: Vec::new(),
            trees: Vec::new(),
            dof_parents: Vec::new(),
            positions: 0,
            link_of_body: vec![0; scene.bodies.len()],
            link_from_body: worlds.iter().map(|world| world.link_from_body.clone()).collect(),
        };
        // A tree is a free body with all that hangs on it, or all the joints of a fixed part.
        let mut trees: BTreeMap<(Option<usize>, usize), Vec<usize>> = BTreeMap::new();
        let mut keys = Vec::new();
        for (index, body) in scene.bodies.iter().enumerate() {
            let key = body.parent.and_then(|parent| keys[parent]).or(match body.joint.kind {
                JointKind::Fixed => None,
                JointKind::Free => Some((Some(index), body.part)),
                _ => Some((None, body.part)),
            });
            keys.push(key);
            key.into_iter().for_each(|key| trees.entry(key).or_default().push(index));
        }
        trees.values().for_each(|bodies| mechanism.add_tree(&worlds, bodies));
        mechanism
    }

    fn add_tree(&mut self, worlds: &[Welded], bodies: &[usize]) {
        let (zero, scene) = (self.zero, worlds[0].scene);
        let (first_link, first_dof) = (self.links.len(), self.dof_parents.len());
        for &index in bodies {
            let body = &scene.bodies[index];
            let parent = body.parent.map_or(0, |parent| self.link_of_body[parent]);
            let (kind, positions, dofs) = match body.joint.kind {
                JointKind::Fixed => {
                    self.link_of_body[index] = parent;
                    continue;
                }
                JointKind::Revolute(_) => (LinkKind::Revolute, 1, 1),
                JointKind::Prismatic(_) => (LinkKind::Prismatic, 1, 1),
                JointKind::Free => (LinkKind::Free, 7, 6),
            };
            let dofs = self.dof_parents.len()..self.dof_parents.len() + dofs;
            self.dof_parents.push(self.links[parent].dofs.clone().last());
            self.dof_parents.extend((dofs.start..dofs.end - 1).map(Some));
            self.link_of_body[index] = self.links.len();
            self.links.push(Link {
                kind,
                parent,
                tree: Some(self.trees.len()),
                position: self.positions,
                dofs,
                parent_from_link: Frame::gather(zero, worlds, |w| w.parent_from_link(index)),
                mass: zero.gather(worlds, |w| w.inertias[index].mass),
                centre: Vec3::gather(zero, worlds, |w| w.inertias[index].centre),
                inertia: Mat3::gather(zero, worlds, |w| w.inertias[index].tensor),
            });
            self.positions += positions;
        }
        let first_joint = self.joints.len();
        for &index in bodies.iter().filter(|&&index| scene.bodies[index].joint.kind.has_axis()) {
            self.joints.push(self.axis_joint(worlds, index));
        }
        let dofs = first_dof..self.dof_parents.len();
        self.dof_parents.resize(dofs.end.next_multiple_of(6), None);
        let Link { mass, inertia, .. } = self.links[first_link];
        let diagonal = [mass, mass, mass, inertia.x.x, inertia.y.y, inertia.z.z];
        let stored = self.trees.last().map_or(0, |tree| tree.matrix.end);
        self.trees.push(Tree {
            links: first_link..self.links.len(),
            joints: first_joint..self.joints.len(),
            matrix: stored..stored + triangle(dofs.len()),
            lone: (first_joint == self.joints.len()).then(|| diagonal.map(|m| m.sqrt().recip())),
            dofs,
        });
    }

    fn axis_joint(&self, worlds: &[Welded], body: usize) -> AxisJoint<T> {
        let zero = self.zero;
        let link = &self.links[self.link_of_body[body]];
        let joints: Vec<_> = worlds.iter().map(|world| &world.scene.bodies[body].joint).collect();
        let limits: Option<Vec<_>> = joints.iter().map(|joint| joint.limits).collect();
        let mimics: Option<Vec<_>> = joints.iter().map(|joint| joint.mimic).collect();
        let motors = &worlds[0].scene.motors;
        AxisJoint {
            position: link.position,
            dof: link.dofs.start,
            armature: zero.gather(&joints, |joint| joint.armature),
            damping: zero.gather(&joints, |joint| joint.damping),
            friction: zero.gather(&joints, |joint| joint.friction),
            limits: limits.map(|limits| [0, 1].map(|end| zero.gather(&limits, |l| l[end]))),
            gearing: mimics.map(|mimics| Gearing {
                leader: self.link_of_body[mimics[0].leader],
                multiplier: zero.gather(&mimics, |mimic| mimic.multiplier),
                offset: zero.gather(&mimics, |mimic| mimic.offset),
            }),
            motor: motors.iter().position(|motor| motor.body == body).map(|command| JointMotor {
                command,
                drive: motors[command].drive,
                max_effort: zero.gather(worlds, |world| world.scene.motors[command].max_effort),
                servo: worlds[0].scene.servos.contains_key(&command).then(|| {
                    let servos = Vec::from_iter(worlds.iter().map(|w| w.scene.servos[&command]));
                    [zero.gather(&servos, |s| s.stiffness), zero.gather(&servos, |s| s.damping)]
                }),
            }),
        }
    }

    pub fn zero_velocities(&self) -> Vec<Chunk<T>> {
        vec![[self.zero; 6]; self.dof_parents.len() / 6]
    }
}
