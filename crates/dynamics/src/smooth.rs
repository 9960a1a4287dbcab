//! Dynamics without contact: M(q) v̇ + bias(q, v) = τ.

use crate::coordinates::Coordinates;
use crate::elements::Exposed;
use crate::math::{Frame, Mat3, Vec3, vec3};
use crate::mechanism::{LinkKind, Mechanism, Tree};
use crate::real::Real;
use crate::spatial::{Spatial, SpatialInertia};

/// Where a link is and how it moves.
#[derive(Clone, Copy)]
pub struct LinkMotion<T> {
    pub world_from_link: Frame<T>,
    pub velocity: Spatial<T>,
}

/// What a link adds to the equations of motion; after the backward pass, with its descendants.
#[derive(Clone, Copy)]
struct LinkLoad<T> {
    acceleration: Spatial<T>,
    force: Spatial<T>,
}

pub struct Smooth<T> {
    pub links: Vec<LinkMotion<T>>,
    /// The motion that one unit of each velocity causes.
    pub axes: Vec<Spatial<T>>,
    /// Gravity, Coriolis and centrifugal terms, for each velocity.
    pub bias: Vec<T>,
    /// Of each link alone. Not filled for a lone body.
    pub inertias: Vec<SpatialInertia<T>>,
    loads: Vec<LinkLoad<T>>,
    /// The sine and cosine of each position.
    turns: [Vec<T>; 2],
}

impl<T: Real> Smooth<T> {
    pub fn new(mechanism: &Mechanism<T>) -> Self {
        let (zero, world) = (mechanism.zero, &mechanism.links[0]);
        let still = Spatial::translation(world.centre);
        let world_from_link = world.parent_from_link;
        // A world that accelerates upwards stands in for gravity.
        let load =
            LinkLoad { acceleration: Spatial::translation(-mechanism.gravity), force: still };
        let inertia = SpatialInertia::placed(&world_from_link, zero, world.centre, &world.inertia);
        Self {
            links: vec![LinkMotion { world_from_link, velocity: still }; mechanism.links.len()],
            axes: vec![still; mechanism.dof_parents.len()],
            bias: vec![zero; mechanism.dof_parents.len()],
            inertias: vec![inertia; mechanism.links.len()],
            turns: [(); 2].map(|()| vec![zero; mechanism.positions]),
            loads: vec![load; mechanism.links.len()],
        }
    }

    /// Forward kinematics: poses, joint axes and velocities.
    #[inline(always)]
    pub fn place_links(&mut self, mechanism: &Mechanism<T>, at: &Coordinates<T>) {
        // All in one loop, so that one world too gains from SIMD.
        let [sines, cosines] = &mut self.turns;
        for tree in mechanism.trees.iter().filter(|tree| !tree.joints.is_empty()) {
            let own = mechanism.joints[tree.joints.start].position
                ..=mechanism.joints[tree.joints.end - 1].position;
            let results = sines[own.clone()].iter_mut().zip(&mut cosines[own.clone()]);
            for ((sin, cos), angle) in results.zip(&at.positions[own]) {
                (*sin, *cos) = angle.sin_cos();
            }
        }
        let identity = &mechanism.links[0].parent_from_link.rotation;
        for (index, link) in mechanism.links.iter().enumerate().skip(1) {
            let q = &at.positions[link.position..];
            let v = &at.velocities.as_flattened()[link.dofs.start..];
            let axes = &mut self.axes[link.dofs.start..];
            if link.kind == LinkKind::Free {
                let (origin, rotation) = (Vec3::from_slice(q), Mat3::from_quaternion(&q[3..7]));
                for k in 0..3 {
                    axes[k] = Spatial::translation(identity.columns()[k]);
                    axes[3 + k] = Spatial::rotation(rotation.columns()[k], origin);
                }
                let spin = rotation.apply(Vec3::from_slice(&v[3..6]));
                let mut velocity = Spatial::rotation(spin, origin);
                velocity.linear += Vec3::from_slice(v);
                self.links[index] =
                    LinkMotion { world_from_link: Frame { rotation, origin }, velocity };
                continue;
            }
            let parent = &self.links[link.parent];
            let mut frame = parent.world_from_link.then(&link.parent_from_link);
            if link.kind == LinkKind::Ball {
                let turn = Mat3::from_quaternion(&q[..4]);
                let turned = &frame.rotation;
                frame.rotation = Mat3 {
                    x: turned.apply(turn.x),
                    y: turned.apply(turn.y),
                    z: turned.apply(turn.z),
                };
                let mut velocity = parent.velocity;
                for (k, axis) in frame.rotation.columns().into_iter().enumerate() {
                    axes[k] = Spatial::rotation(axis, frame.origin);
                    velocity += axes[k] * v[k];
                }
                self.links[index] = LinkMotion { world_from_link: frame, velocity };
                continue;
            }
            let Mat3 { x, y, z } = frame.rotation;
            let axis = if link.kind == LinkKind::Revolute {
                let (sin, cos) = (sines[link.position], cosines[link.position]);
                frame.rotation = Mat3 { x: x * cos + y * sin, y: y * cos - x * sin, z };
                Spatial::rotation(z, frame.origin)
            } else {
                frame.origin += z * q[0];
                Spatial::translation(z)
            };
            axes[0] = axis;
            let velocity = parent.velocity + axis * v[0];
            self.links[index] = LinkMotion { world_from_link: frame, velocity };
        }
    }

    /// The bias and the inertias of every tree, once the links are placed. A lone body's bias has
    /// its gyroscopic term only if the integrator does not see to its `tumbling`.
    #[inline(always)]
    pub fn inertias_and_bias(
        &mut self,
        mechanism: &Mechanism<T>,
        at: &Coordinates<T>,
        tumbling: bool,
    ) {
        let velocities = at.velocities.as_flattened();
        for tree in &mechanism.trees {
            if tree.lone.is_none() {
                self.newton_euler(mechanism, tree, velocities, None);
                continue;
            }
            // Euler's equations in principal axes: bias = (−m g, ω × I ω).
            let link = &mechanism.links[tree.links.start];
            let spin = Vec3::from_slice(&velocities[tree.dofs.start + 3..]);
            let gyroscopic = if tumbling {
                Vec3::repeat(mechanism.zero)
            } else {
                spin.cross(link.moments().times(spin))
            };
            let bias = &mut self.bias[tree.dofs.start..][..6];
            bias[..3].copy_from_slice(&(-mechanism.gravity * link.mass).array());
            bias[3..].copy_from_slice(&gyroscopic.array());
        }
        for exposed in &mechanism.exposed {
            self.expose(mechanism, exposed);
        }
    }

    /// Takes a fluid's drag and any gravity compensation off the bias.
    #[inline(always)]
    fn expose(&mut self, mechanism: &Mechanism<T>, exposed: &Exposed<T>) {
        let LinkMotion { world_from_link, velocity } = &self.links[exposed.link];
        let Frame { rotation, origin } = world_from_link.then(&exposed.link_from_centre);
        let mut loads = [velocity.at(origin) - exposed.wind, velocity.angular];
        for (load, [linear, square]) in loads.iter_mut().zip(&exposed.drag) {
            let rate = rotation.undo(*load);
            let speed = vec3(rate.x.abs(), rate.y.abs(), rate.z.abs());
            *load = rotation.apply(-(*linear + square.times(speed)).times(rate));
        }
        for dof in mechanism.dofs_above(exposed.link) {
            let axis = &self.axes[dof];
            self.bias[dof] -=
                axis.at(origin).dot(loads[0] + exposed.lift) + axis.angular.dot(loads[1]);
        }
    }

    /// Recursive Newton–Euler, which leaves in `bias` the efforts that these accelerations need.
    #[inline(always)]
    pub fn newton_euler(
        &mut self,
        mechanism: &Mechanism<T>,
        tree: &Tree<T>,
        velocities: &[T],
        accelerations: Option<&[T]>,
    ) {
        for index in tree.links.clone() {
            let link = &mechanism.links[index];
            let LinkMotion { world_from_link, velocity } = &self.links[index];
            let dof = link.dofs.start;
            // a = a_parent + Ṡ v + S v̇
            let mut acceleration = self.loads[link.parent].acceleration;
            if link.kind == LinkKind::Free {
                acceleration.linear += Vec3::from_slice(&velocities[dof..]).cross(velocity.angular);
            } else if link.kind == LinkKind::Ball {
                acceleration += self.links[link.parent].velocity.cross_motion(velocity);
            } else {
                acceleration += velocity.cross_motion(&(self.axes[dof] * velocities[dof]));
            }
            if let Some(accelerations) = accelerations {
                for dof in link.dofs.clone() {
                    acceleration += self.axes[dof] * accelerations[dof];
                }
            }
            // f = I a + v ×* I v
            let inertia =
                SpatialInertia::placed(world_from_link, link.mass, link.centre, &link.inertia);
            let force =
                inertia.apply(&acceleration) + velocity.cross_force(&inertia.apply(velocity));
            (self.loads[index], self.inertias[index]) = (LinkLoad { acceleration, force }, inertia);
        }
        for index in tree.links.clone().rev() {
            let (link, force) = (&mechanism.links[index], self.loads[index].force);
            for dof in link.dofs.clone() {
                self.bias[dof] = self.axes[dof].dot(&force);
            }
            if link.parent != 0 {
                self.loads[link.parent].force += force;
            }
        }
    }
}
