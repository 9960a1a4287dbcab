//! The moving parts of some scenes, a lane each, in the form that the kernels want.
//!
//! Welded bodies are merged into *links*. A link's frame has its joint's axis along z; a free
//! link's frame is its centre of mass and principal axes. Link 0 is the world. Each tree's
//! velocities are padded to whole *chunks* of six, so that inner loops have a fixed length.

use std::ops::Range;

use realgap_model::{Body, Inertia, JointKind, Pose, Rotation, Scene, Vector};

use crate::elements::{Closure, Cord, Exposed, Limits, Motor, Mounts};
use crate::math::{Frame, Mat3, Vec3};
use crate::real::Real;
use crate::structure::coupled_trees;

pub type Chunk<T> = [T; 6];

#[derive(Clone, Copy, PartialEq)]
pub enum LinkKind {
    Revolute,
    Prismatic,
    /// Positions: a quaternion w, x, y, z. Velocities: angular in the link's frame.
    Ball,
    /// Positions: x, y, z, then a quaternion w, x, y, z. Velocities: linear in the world frame,
    /// then angular in the link's frame.
    Free,
}

pub struct Link<T> {
    pub kind: LinkKind,
    pub parent: usize,
    /// Whether it has a child other than the next link.
    pub is_fork: bool,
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

/// What acts on one freedom of a revolute, prismatic or ball joint.
pub struct AxisJoint<T> {
    pub position: usize,
    pub dof: usize,
    /// Which axis of a ball joint it is. The first has the ball's limit.
    pub ball_axis: Option<usize>,
    pub armature: T,
    pub damping: T,
    pub friction: T,
    /// Its stiffness, and the position at which it is slack.
    pub spring: Option<[T; 2]>,
    pub limits: Option<Limits<T>>,
    pub gearing: Option<Gearing<T>>,
    pub motor: Option<Motor<T>>,
}

pub struct Gearing<T> {
    pub leader: usize,
    pub multiplier: T,
    pub offset: T,
}

pub struct Tree<T> {
    pub links: Range<usize>,
    /// Those of its links that fork.
    pub forks: Vec<usize>,
    pub joints: Range<usize>,
    pub tendons: Range<usize>,
    pub loops: Range<usize>,
    pub dofs: Range<usize>,
    /// For one free link alone, whose mass matrix is constant and diagonal: its inverse root.
    pub lone: Option<Chunk<T>>,
}

pub struct Mechanism<T> {
    pub zero: T,
    pub gravity: Vec3<T>,
    /// Friction in impacts over that in sliding, unless that is 1 in every lane.
    pub impact_friction: Option<T>,
    pub links: Vec<Link<T>>,
    pub joints: Vec<AxisJoint<T>>,
    pub tendons: Vec<Cord<T>>,
    pub loops: Vec<Closure<T>>,
    /// The bodies that a fluid or gravity compensation acts on.
    pub exposed: Vec<Exposed<T>>,
    pub trees: Vec<Tree<T>>,
    /// The index of the first position of each quaternion.
    pub quaternions: Vec<usize>,
    /// For each velocity, the next one towards the root.
    pub dof_parents: Vec<Option<usize>>,
    pub positions: usize,
    /// The link of each body of the scene.
    pub link_of_body: Vec<usize>,
    /// For each world and body, `link_from_body`.
    pub link_from_body: Vec<Vec<Pose>>,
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
                JointKind::Ball => Pose::identity(),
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

impl<T: Real> Link<T> {
    /// The principal moments of a free link.
    #[inline(always)]
    pub fn moments(&self) -> Vec3<T> {
        Vec3 { x: self.inertia.x.x, y: self.inertia.y.y, z: self.inertia.z.z }
    }
}

impl<T: Real> Tree<T> {
    #[inline(always)]
    pub fn chunks(&self) -> Range<usize> {
        self.dofs.start / 6..self.dofs.end.div_ceil(6)
    }
}

impl<T: Real> Mechanism<T> {
    /// The scenes must have the [`crate::same_structure`].
    pub fn new(zero: T, scenes: &[&Scene]) -> Self {
        let worlds: Vec<_> = scenes.iter().map(|scene| Welded::new(scene)).collect();
        let scene = scenes[0];
        let identity = Frame::gather(zero, scenes, |_| Pose::identity());
        let world = Link {
            kind: LinkKind::Free,
            parent: 0,
            is_fork: false,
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
            impact_friction: scenes
                .iter()
                .any(|own| own.impact_friction_scale.is_some())
                .then(|| zero.gather(scenes, |own| own.impact_friction_scale.unwrap_or(1.0))),
            links: vec![world],
            joints: Vec::new(),
            tendons: Vec::new(),
            loops: Vec::new(),
            exposed: Vec::new(),
            quaternions: Vec::new(),
            trees: Vec::new(),
            dof_parents: Vec::new(),
            positions: 0,
            link_of_body: vec![0; scene.bodies.len()],
            link_from_body: worlds.iter().map(|world| world.link_from_body.clone()).collect(),
        };
        for bodies in coupled_trees(scene) {
            mechanism.add_tree(&worlds, &bodies);
        }
        mechanism.exposed = Exposed::gather_all(&mechanism.mounts(scenes));
        mechanism
    }

    fn mounts<'a>(&'a self, scenes: &'a [&'a Scene]) -> Mounts<'a, T> {
        Mounts {
            zero: self.zero,
            scenes,
            link_of_body: &self.link_of_body,
            link_from_body: &self.link_from_body,
        }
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
                JointKind::Ball => (LinkKind::Ball, 4, 3),
                JointKind::Free => (LinkKind::Free, 7, 6),
            };
            let dofs = self.dof_parents.len()..self.dof_parents.len() + dofs;
            self.dof_parents.push(self.links[parent].dofs.clone().last());
            self.dof_parents.extend((dofs.start..dofs.end - 1).map(Some));
            self.link_of_body[index] = self.links.len();
            self.links[parent].is_fork |= parent + 1 != self.link_of_body[index];
            self.links.push(Link {
                kind,
                is_fork: false,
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
            self.quaternions.extend((positions > 1).then(|| self.positions - 4));
        }
        let scenes = Vec::from_iter(worlds.iter().map(|world| world.scene));
        let first_joint = self.joints.len();
        for &index in
            bodies.iter().filter(|&&index| scene.bodies[index].joint.kind != JointKind::Free)
        {
            for axis in 0..scene.bodies[index].joint.kind.freedoms() {
                self.joints.push(self.axis_joint(&scenes, index, axis));
            }
        }
        let (mounts, is_own) =
            (self.mounts(&scenes), |body: &usize| bodies.binary_search(body).is_ok());
        let tendons = (0..scene.tendons.len())
            .filter(|&own| scene.tendons[own].route.bodies().iter().any(is_own));
        let tendons = Vec::from_iter(tendons.map(|own| Cord::gather(&mounts, own)));
        let loops =
            (0..scene.loops.len()).filter(|&own| scene.loops[own].bodies.iter().any(is_own));
        let loops = Vec::from_iter(loops.map(|own| Closure::gather(&mounts, own)));
        let is_lone = first_joint == self.joints.len() && tendons.len() + loops.len() == 0;
        let (first_tendon, first_loop) = (self.tendons.len(), self.loops.len());
        self.tendons.extend(tendons);
        self.loops.extend(loops);
        let dofs = first_dof..self.dof_parents.len();
        self.dof_parents.resize(dofs.end.next_multiple_of(6), None);
        let Link { mass, inertia, .. } = self.links[first_link];
        let diagonal = [mass, mass, mass, inertia.x.x, inertia.y.y, inertia.z.z];
        self.trees.push(Tree {
            forks: (first_link..self.links.len()).filter(|&own| self.links[own].is_fork).collect(),
            links: first_link..self.links.len(),
            joints: first_joint..self.joints.len(),
            tendons: first_tendon..self.tendons.len(),
            loops: first_loop..self.loops.len(),
            lone: is_lone.then(|| diagonal.map(|m| m.sqrt().recip())),
            dofs,
        });
    }

    fn axis_joint(&self, scenes: &[&Scene], body: usize, axis: usize) -> AxisJoint<T> {
        let (zero, scene) = (self.zero, scenes[0]);
        let link = &self.links[self.link_of_body[body]];
        let joints: Vec<_> = scenes.iter().map(|scene| &scene.bodies[body].joint).collect();
        let mimics: Option<Vec<_>> = joints.iter().map(|joint| joint.mimic).collect();
        let drives = |motor: &usize| {
            scene.motors[*motor].body == body && !scene.transmissions.contains_key(motor)
        };
        let spring = [
            zero.gather(&joints, |own| own.stiffness),
            zero.gather(&joints, |own| own.spring_rest),
        ];
        AxisJoint {
            position: link.position,
            dof: link.dofs.start + axis,
            ball_axis: (link.kind == LinkKind::Ball).then_some(axis),
            armature: zero.gather(&joints, |joint| joint.armature),
            damping: zero.gather(&joints, |joint| joint.damping),
            friction: zero.gather(&joints, |joint| joint.friction),
            spring: T::any(spring[0].abs().positive()).then_some(spring),
            limits: Limits::gather(zero, &joints, |own| (own.limits, own.limit_softness))
                .filter(|_| axis == 0),
            gearing: mimics.map(|mimics| Gearing {
                leader: self.link_of_body[mimics[0].leader],
                multiplier: zero.gather(&mimics, |mimic| mimic.multiplier),
                offset: zero.gather(&mimics, |mimic| mimic.offset),
            }),
            motor: (0..scene.motors.len())
                .find(drives)
                .map(|motor| Motor::gather(zero, scenes, motor)),
        }
    }

    /// The velocities that move a link, from its own last one up to the root.
    #[inline(always)]
    pub fn dofs_above(&self, link: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.links[link].dofs.clone().next_back(), |&dof| {
            self.dof_parents[dof]
        })
    }

    /// The first velocity that is on the way to the root from both of two.
    #[inline(always)]
    pub fn shared_dof(&self, [a, b]: [Option<usize>; 2]) -> Option<usize> {
        let (mut a, mut b) = (a?, b?);
        while a != b {
            (a, b) = (a.min(b), self.dof_parents[a.max(b)]?);
        }
        Some(a)
    }

    pub fn zero_velocities(&self) -> Vec<Chunk<T>> {
        vec![[self.zero; 6]; self.dof_parents.len() / 6]
    }
}
