//! Generalised positions and velocities, and their meaning as a scene's state.

use nalgebra::Quaternion;
use realgap_model::{BodyMotion, JointKind, JointState, Pose, Rotation, State, Vector};

use crate::math::Vec3;
use crate::mechanism::{Chunk, LinkKind, Mechanism};
use crate::real::Real;

#[derive(Clone)]
pub struct Coordinates<T> {
    pub positions: Vec<T>,
    pub velocities: Vec<Chunk<T>>,
}

impl<T: Real> Coordinates<T> {
    pub fn new(mechanism: &Mechanism<T>) -> Self {
        let positions = vec![mechanism.zero; mechanism.positions];
        Self { positions, velocities: mechanism.zero_velocities() }
    }

    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        self.positions.copy_from_slice(&other.positions);
        self.velocities.copy_from_slice(&other.velocities);
    }

    /// v ← v + fraction × change.
    #[inline(always)]
    pub fn accelerate(&mut self, change: &[Chunk<T>], fraction: f64) {
        for (velocity, change) in self.velocities.iter_mut().zip(change) {
            for k in 0..6 {
                velocity[k] += change[k] * fraction;
            }
        }
    }

    /// q ← q + time × rates.
    #[inline(always)]
    pub fn drift(&mut self, rates: &[T], time: f64) {
        for (position, rate) in self.positions.iter_mut().zip(rates) {
            *position += *rate * time;
        }
    }

    /// The rates of change of the positions. For a quaternion, ½ q ⊗ ω.
    #[inline(always)]
    pub fn rates(&self, mechanism: &Mechanism<T>, rates: &mut [T]) {
        for link in &mechanism.links[1..] {
            let velocity = &self.velocities.as_flattened()[link.dofs.start..];
            let slides = match link.kind {
                LinkKind::Revolute | LinkKind::Prismatic => {
                    rates[link.position] = velocity[0];
                    continue;
                }
                LinkKind::Ball => 0,
                LinkKind::Free => {
                    rates[link.position..][..3].copy_from_slice(&velocity[..3]);
                    3
                }
            };
            let turn = &self.positions[link.position + slides..][..4];
            let axis = Vec3::from_slice(&turn[1..]);
            let half_spin = Vec3::from_slice(&velocity[slides..]) * mechanism.zero.constant(0.5);
            let rates = &mut rates[link.position + slides..][..4];
            rates[0] = -axis.dot(half_spin);
            rates[1..].copy_from_slice(&(half_spin * turn[0] + axis.cross(half_spin)).array());
        }
    }

    /// Brings each quaternion back to unit length.
    #[inline(always)]
    pub fn normalise(&mut self, mechanism: &Mechanism<T>) {
        for &first in &mechanism.quaternions {
            let turn = &mut self.positions[first..][..4];
            let axis = Vec3::from_slice(&turn[1..]);
            let scale = (turn[0] * turn[0] + axis.dot(axis)).sqrt().recip();
            for part in turn {
                *part = *part * scale;
            }
        }
    }

    /// The rotation vector of the quaternion that begins at this position.
    pub fn rotation_vector(&self, first: usize) -> Vec3<T> {
        let mut all = Vec3::repeat(self.positions[first]);
        for lane in 0..T::LANES {
            all.set_lane(lane, self.rotation(first, lane).scaled_axis().into());
        }
        all
    }

    fn rotation(&self, first: usize, lane: usize) -> Rotation {
        let [w, x, y, z] = std::array::from_fn(|k| self.positions[first + k].lanes()[lane]);
        Rotation::new_unchecked(Quaternion::new(w, x, y, z))
    }

    /// Sets one lane from the state of one of the mechanism's worlds.
    pub fn write(&mut self, mechanism: &Mechanism<T>, lane: usize, world: usize, state: &State) {
        let put = |slots: &mut [T], values: &[f64]| {
            slots.iter_mut().zip(values).for_each(|(slot, value)| slot.lanes_mut()[lane] = *value);
        };
        for (body, joint) in state.iter().enumerate() {
            let link = &mechanism.links[mechanism.link_of_body[body]];
            let positions = &mut self.positions[link.position..];
            let velocities = &mut self.velocities.as_flattened_mut()[link.dofs.start..];
            match *joint {
                JointState::Fixed => {}
                JointState::Axis { position, velocity } => {
                    put(positions, &[position]);
                    put(velocities, &[velocity]);
                }
                JointState::Ball { rotation: turn, spin } => {
                    put(positions, &[turn.w, turn.i, turn.j, turn.k]);
                    put(velocities, spin.as_slice());
                }
                JointState::Free(motion) => {
                    let link_from_body = mechanism.link_from_body[world][body];
                    let pose = motion.world_from_body * link_from_body.inverse();
                    let (at, turn) = (pose.translation.vector, pose.rotation);
                    put(positions, &[at.x, at.y, at.z, turn.w, turn.i, turn.j, turn.k]);
                    put(velocities, motion.velocity_at(&at).as_slice());
                    put(&mut velocities[3..], (turn.inverse() * motion.angular).as_slice());
                }
            }
        }
    }

    /// The state of one body's joint in one world.
    pub fn read(
        &self,
        mechanism: &Mechanism<T>,
        world: usize,
        body: usize,
        kind: JointKind,
    ) -> JointState {
        let link = &mechanism.links[mechanism.link_of_body[body]];
        let q = |k: usize| self.positions[link.position + k].lanes()[world];
        let v = |k: usize| self.velocities.as_flattened()[link.dofs.start + k].lanes()[world];
        match kind {
            JointKind::Fixed => JointState::Fixed,
            JointKind::Ball => JointState::Ball {
                rotation: self.rotation(link.position, world),
                spin: Vector::new(v(0), v(1), v(2)),
            },
            JointKind::Free => {
                let turn = self.rotation(link.position + 3, world);
                let of_link = BodyMotion {
                    world_from_body: Pose::from_parts(Vector::new(q(0), q(1), q(2)).into(), turn),
                    linear: Vector::new(v(0), v(1), v(2)),
                    angular: turn * Vector::new(v(3), v(4), v(5)),
                };
                let world_from_body =
                    of_link.world_from_body * mechanism.link_from_body[world][body];
                let linear = of_link.velocity_at(&world_from_body.translation.vector);
                JointState::Free(BodyMotion { world_from_body, linear, ..of_link })
            }
            _ => JointState::Axis { position: q(0), velocity: v(0) },
        }
    }
}
