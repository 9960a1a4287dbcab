//! Joints with their motors, as multibody joints or as impulse joints.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use realgap_model::{self as model, Drive, Feedback, JointKind, JointState, State};

use super::blueprint::{Blueprint, Mount};
use super::convert::{model_pose, model_real, model_vector, pose, real, vector};
use super::rapier::prelude::*;
use crate::rapier::settings::Articulation;

/// A speed that no joint reaches: a motor that aims for it exerts exactly its force limit.
const UNREACHABLE_SPEED: Real = 1e9;
/// A gain, in N·m·s/rad, at which a motor acts as a rigid constraint up to its force limit.
const RIGID_GAIN: Real = 1e12;
/// The least gain of the motor that stands for a servo, in N·m·s/rad.
const MIN_SERVO_DAMPING: f64 = 1e-6;
/// The greatest stiffness of the spring that stands for a constant effort, in N·m/rad.
const WEAK_SPRING: f64 = 1e-3;
/// An impulse joint measures its angle within one turn, so it is shown only the part of its range
/// that lies within this many rad of its position.
const LIMIT_WINDOW: f64 = 2.0;

/// A joint in a world. It moves about or along x of its two frames.
pub struct Joint {
    handle: Handle,
    axis: JointAxis,
    limits: Option<[f64; 2]>,
}

enum Handle {
    Multibody(MultibodyJointHandle),
    Impulse {
        joint: ImpulseJointHandle,
        /// Followed from step to step, so that an angle is not wrapped.
        position: f64,
        /// The middle of the window of limits in force.
        window: f64,
    },
}

/// Joins the links of `world`, and gives the joint of each body of the scene that has one.
pub fn connect(
    blueprint: &Blueprint,
    world: &mut PhysicsWorld,
    links: &[RigidBodyHandle],
    start: &State,
) -> Vec<Option<Joint>> {
    let Blueprint { scene, settings, mounts, .. } = blueprint;
    let mut joints: Vec<Option<Joint>> = scene.bodies.iter().map(|_| None).collect();
    let mut roots = BTreeMap::new();
    for (link, &child) in blueprint.links.iter().zip(links) {
        let body = &scene.bodies[link.body];
        let (direction, axis, locked) = match body.joint.kind {
            JointKind::Revolute(about) => {
                (about, JointAxis::AngX, JointAxesMask::LOCKED_REVOLUTE_AXES)
            }
            JointKind::Prismatic(along) => {
                (along, JointAxis::LinX, JointAxesMask::LOCKED_PRISMATIC_AXES)
            }
            JointKind::Ball => {
                (model::Vector::x(), JointAxis::AngX, JointAxesMask::LOCKED_SPHERICAL_AXES)
            }
            _ => continue,
        };
        let anchor = Mount::of_joint(body, mounts);
        // Each part has its own fixed root, so that separate robots do not share a mass matrix, while
        // the fingers on a fixed palm can mimic each other.
        let parent = match anchor.link {
            Some(link) => links[link],
            None => *roots
                .entry(body.part)
                .or_insert_with(|| world.insert_body(RigidBodyBuilder::fixed())),
        };
        let body_from_joint =
            Pose::from_rotation(Rotation::from_rotation_arc(Vector::X, vector(&direction)));
        let mut data = GenericJointBuilder::new(locked)
            .local_frame1(pose(&anchor.link_from_body) * body_from_joint)
            .local_frame2(pose(&mounts[link.body].link_from_body) * body_from_joint)
            .build();
        if let Some(motor) = scene.motors.iter().find(|motor| motor.body == link.body) {
            match motor.drive {
                Drive::Velocity => {
                    brake(&mut data, axis, real(settings.motor_gain), real(motor.max_effort));
                    if !settings.force_based_motors {
                        data.set_motor_model(axis, MotorModel::AccelerationBased);
                    }
                }
                Drive::Effort => brake(&mut data, axis, RIGID_GAIN, 0.0),
            }
        }
        let (position, limits) = (start[link.body].axis().0, body.joint.limits);
        if let Some(limits) = limits {
            data.set_limits(axis, limits.map(real));
        }
        let handle = match settings.articulation {
            Articulation::Multibody => Handle::Multibody(
                world.insert_multibody_joint(parent, child, data).expect("a scene is a forest"),
            ),
            Articulation::Impulse => {
                let losses = [
                    (real(damping(blueprint, &body.joint)), Real::MAX),
                    (RIGID_GAIN, real(body.joint.friction)),
                ];
                for (gain, max_force) in losses.into_iter().filter(|loss| loss.0.min(loss.1) > 0.0)
                {
                    // A joint has one motor, so each loss is a further joint that locks nothing.
                    let mut loss = GenericJointBuilder::new(JointAxesMask::empty())
                        .local_frame1(data.local_frame1)
                        .local_frame2(data.local_frame2)
                        .build();
                    brake(&mut loss, axis, gain, max_force);
                    world.insert_impulse_joint(parent, child, loss);
                }
                Handle::Impulse {
                    joint: world.insert_impulse_joint(parent, child, data),
                    position,
                    window: f64::INFINITY,
                }
            }
        };
        joints[link.body] = Some(Joint { handle, axis, limits });
    }
    close_loops(blueprint, world, links);
    match settings.articulation {
        Articulation::Multibody => start_multibodies(blueprint, world, &joints, start),
        Articulation::Impulse => joints.iter_mut().flatten().for_each(|joint| joint.follow(world)),
    }
    joints
}

/// Closes each loop with an impulse joint.
fn close_loops(blueprint: &Blueprint, world: &mut PhysicsWorld, links: &[RigidBodyHandle]) {
    for own in &blueprint.scene.loops {
        let mounts = own.bodies.map(|body| blueprint.mounts[body]);
        if mounts[0].link == mounts[1].link {
            continue;
        }
        let [first, second] = mounts.map(|mount| {
            mount
                .link
                .map_or_else(|| world.insert_body(RigidBodyBuilder::fixed()), |link| links[link])
        });
        let frames = [0, 1].map(|k| pose(&(mounts[k].link_from_body * own.body_from_frames[k])));
        let locked = if own.is_weld {
            JointAxesMask::LOCKED_FIXED_AXES
        } else {
            JointAxesMask::LOCKED_SPHERICAL_AXES
        };
        world.insert_impulse_joint(
            first,
            second,
            GenericJointBuilder::new(locked)
                .local_frame1(frames[0])
                .local_frame2(frames[1])
                .build(),
        );
    }
}

/// Gives a joint a motor that opposes its velocity.
fn brake(joint: &mut GenericJoint, axis: JointAxis, gain: Real, max_force: Real) {
    joint
        .set_motor_model(axis, MotorModel::ForceBased)
        .set_motor_velocity(axis, 0.0, gain)
        .set_motor_max_force(axis, max_force);
}

fn damping(blueprint: &Blueprint, joint: &model::Joint) -> f64 {
    match joint.kind {
        JointKind::Revolute(_) => joint.damping + blueprint.settings.joint_damping,
        _ => joint.damping,
    }
}

/// Sets what Rapier keeps for each degree of freedom, which it numbers only once a tree is whole.
fn start_multibodies(
    blueprint: &Blueprint,
    world: &mut PhysicsWorld,
    joints: &[Option<Joint>],
    start: &State,
) {
    let find = |body: usize| match joints[body] {
        Some(Joint { handle: Handle::Multibody(handle), axis, .. }) => {
            Some((handle, axis as usize))
        }
        _ => None,
    };
    for (index, body) in blueprint.scene.bodies.iter().enumerate() {
        let Some((handle, axis)) = find(index) else { continue };
        let leader = body.joint.mimic.and_then(|mimic| {
            let (leader, axis) = find(mimic.leader)?;
            Some((mimic, world.multibody_joints.get(leader)?.1, axis))
        });
        let (tree, id) = world.multibody_joints.get_mut(handle).expect("an inserted joint");
        if id == 1 {
            // This gives a fixed root no freedoms, and a floating one the first six.
            tree.forward_kinematics(&world.bodies, true);
            let root = &world.bodies[tree.root().rigid_body_handle()];
            if root.is_dynamic() {
                let twist = [root.linvel().to_array(), root.angvel().to_array()];
                tree.generalized_velocity_mut()
                    .rows_mut(0, 6)
                    .copy_from_slice(twist.as_flattened());
                tree.damping_mut().rows_mut(0, 6).fill(0.0);
            }
        }
        let (positions, velocities) = match start[index] {
            // Rapier has a ball's spin in its parent's frame.
            JointState::Ball { rotation, spin } => (rotation.scaled_axis(), rotation * spin),
            other => (model::Vector::x() * other.axis().0, model::Vector::x() * other.axis().1),
        };
        let (link, count) =
            (tree.link_mut(id).expect("an inserted link"), body.joint.kind.freedoms());
        link.joint.apply_displacement(&vector(&positions).to_array()[..count]);
        link.joint.set_spring(axis, real(body.joint.stiffness), real(body.joint.spring_rest));
        for (freedom, velocity) in (link.assembly_id()..).zip(&velocities).take(count) {
            tree.generalized_velocity_mut()[freedom] = real(*velocity);
            tree.armature_mut()[freedom] = real(body.joint.armature);
            tree.damping_mut()[freedom] = real(damping(blueprint, &body.joint));
            tree.frictions_mut()[freedom] = real(body.joint.friction);
        }
        if let Some((mimic, leader, leader_axis)) = leader {
            tree.add_dof_coupling(MultibodyDofCoupling {
                link1: leader,
                dof1: 0,
                axis1: leader_axis,
                link2: id,
                dof2: 0,
                axis2: axis,
                coeff: real(mimic.multiplier),
                offset: real(mimic.offset),
            });
        }
    }
}

impl Joint {
    fn motor<'a>(&self, world: &'a mut PhysicsWorld) -> &'a mut JointMotor {
        let data = match self.handle {
            Handle::Multibody(handle) => {
                let (tree, id) = world.multibody_joints.get_mut(handle).expect("an inserted joint");
                &mut tree.link_mut(id).expect("an inserted link").joint.data
            }
            Handle::Impulse { joint, .. } => impulse_data(world, joint),
        };
        &mut data.motors[self.axis as usize]
    }

    /// Sets the command that holds from now on.
    pub fn command(&self, world: &mut PhysicsWorld, motor: &model::Motor, command: f64) {
        let drive = self.motor(world);
        match motor.drive {
            Drive::Velocity => drive.target_vel = real(command),
            Drive::Effort => {
                drive.target_vel = UNREACHABLE_SPEED.copysign(real(command));
                drive.max_force = real(command.abs().min(motor.max_effort));
            }
        }
    }

    /// Sets a servo's command for the next step. Its law u − k q − d v is that of a velocity motor
    /// with the gain d and the target (u − k q) / d. Rapier clips such a target at a joint's limits,
    /// so where it can, a weak spring with a far rest position exerts u − k q instead.
    pub fn command_servo(
        &self,
        world: &mut PhysicsWorld,
        motor: &model::Motor,
        servo: &Feedback,
        command: f64,
    ) {
        let gain = servo.damping.max(MIN_SERVO_DAMPING);
        let position = self.state(world).0;
        let effort = command - servo.stiffness * position;
        let wraps = matches!(self.handle, Handle::Impulse { .. }) && self.axis == JointAxis::AngX;
        let dt = model_real(world.integration_parameters.dt)
            / world.integration_parameters.num_solver_iterations as f64;
        let drive = self.motor(world);
        if wraps {
            (drive.target_vel, drive.damping) = (real(effort / gain), real(gain));
        } else {
            // The spring is implicit, which adds its stiffness × dt to the damping.
            let stiffness = (0.5 * gain / dt).min(WEAK_SPRING);
            (drive.stiffness, drive.damping) = (real(stiffness), real(gain - stiffness * dt));
            drive.target_pos = real(position + effort / stiffness);
        }
        drive.max_force = real(motor.max_effort);
    }

    /// Its state, if it is a ball joint.
    pub fn ball_state(&self, world: &PhysicsWorld) -> Option<JointState> {
        let Handle::Multibody(handle) = self.handle else { return None };
        let (tree, id) = world.multibody_joints.get(handle)?;
        let link = tree.link(id).filter(|link| link.joint.ndofs() == 3)?;
        let rotation = model_pose(&Pose::from_rotation(link.joint.joint_rot())).rotation;
        let spin = model_vector(Vector::from_slice(tree.joint_velocity(link).as_slice()));
        Some(JointState::Ball { rotation, spin: rotation.inverse() * spin })
    }

    /// Position and velocity.
    pub fn state(&self, world: &PhysicsWorld) -> (f64, f64) {
        match self.handle {
            Handle::Multibody(handle) => {
                let (tree, id) = world.multibody_joints.get(handle).expect("an inserted joint");
                let link = tree.link(id).expect("an inserted link");
                (
                    model_real(link.joint.coords()[self.axis as usize]),
                    model_real(tree.joint_velocity(link)[0]),
                )
            }
            Handle::Impulse { joint, position, .. } => {
                let [(parent, from_parent), (child, from_child)] = sides(world, joint);
                let at = from_child.translation;
                let relative = match self.axis {
                    JointAxis::AngX => child.angvel() - parent.angvel(),
                    _ => child.velocity_at_point(at) - parent.velocity_at_point(at),
                };
                (position, model_real(relative.dot(from_parent.rotation * Vector::X)))
            }
        }
    }

    /// Brings an impulse joint's position and limits up to date; due after every step.
    pub fn follow(&mut self, world: &mut PhysicsWorld) {
        let Handle::Impulse { joint, position, window } = &mut self.handle else { return };
        let [(_, from_parent), (_, from_child)] = sides(world, *joint);
        let relative = from_parent.inverse() * from_child;
        if self.axis == JointAxis::LinX {
            *position = model_real(relative.translation.x);
            return;
        }
        let wrapped = 2.0 * model_real(relative.rotation.x.atan2(relative.rotation.w));
        *position += (wrapped - *position + PI).rem_euclid(TAU) - PI;
        if let Some([low, high]) = self.limits
            && (*position - *window).abs() > LIMIT_WINDOW / 2.0
        {
            *window = position.clamp(low, high);
            let shown = [low.max(*window - LIMIT_WINDOW), high.min(*window + LIMIT_WINDOW)];
            impulse_data(world, *joint).set_limits(self.axis, shown.map(real));
        }
    }
}

fn impulse_data(world: &mut PhysicsWorld, joint: ImpulseJointHandle) -> &mut GenericJoint {
    &mut world.impulse_joints.get_mut(joint, false).expect("an inserted joint").data
}

/// The parent and the child of an impulse joint, each with `world_from_joint` as it sees it.
fn sides(world: &PhysicsWorld, joint: ImpulseJointHandle) -> [(&RigidBody, Pose); 2] {
    let joint = world.impulse_joints.get(joint).expect("an inserted joint");
    [(joint.body1(), joint.data.local_frame1), (joint.body2(), joint.data.local_frame2)]
        .map(|(body, frame)| (&world.bodies[body], *world.bodies[body].position() * frame))
}
