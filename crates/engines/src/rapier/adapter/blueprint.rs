//! A scene translated for Rapier once, from which each reset assembles a fresh world.
//!
//! Each moving body, with all that is welded to it, is one *link*. A link's frame has the body's
//! axes but sits at its centre of mass, as Rapier requires of a multibody's floating root.

use nalgebra::Translation3;
use realgap_model::{self as model, BodyMotion, Error, JointKind, Result, Scene};

use super::contacts::{PairRules, margin};
use super::convert::{pose, real, rotation, vector};
use super::fresh_manifolds::FreshManifolds;
use super::rapier::prelude::*;
use super::shapes::shape;
use crate::World;
use crate::armature::lumped_inertias;
use crate::rapier::settings::{Articulation, Friction, Settings};

/// Where a body of the scene is found in Rapier.
#[derive(Clone, Copy)]
pub struct Mount {
    /// The index of its link; `None` for the world.
    pub link: Option<usize>,
    pub link_from_body: model::Pose,
}

/// A moving body with all that is welded to it.
pub struct Link {
    /// The body of the scene whose joint moves it.
    pub body: usize,
    mass: MassProperties,
    /// The share of its mass that has weight, which armature has not.
    gravity_scale: Real,
}

pub struct Blueprint {
    pub scene: Scene,
    pub settings: Settings,
    pub rules: PairRules,
    pub links: Vec<Link>,
    /// One for each body of the scene.
    pub mounts: Vec<Mount>,
    dt: f64,
    /// Each with its link. A collider's user data says which of the scene's it is.
    colliders: Vec<(Option<usize>, Collider)>,
}

impl Blueprint {
    pub fn new(world: &World, settings: Settings) -> Result<Self> {
        let scene = world.scene;
        let impulse = settings.articulation == Articulation::Impulse;
        let bare = scene.welded_inertias();
        let inertias = if impulse { lumped_inertias(scene)? } else { bare.clone() };
        let rules = PairRules::new(scene, &settings)?;
        let (mut links, mut mounts, mut colliders) = (Vec::new(), Vec::<Mount>::new(), Vec::new());
        for (index, (body, inertia)) in scene.bodies.iter().zip(inertias).enumerate() {
            let mount = if body.joint.kind == JointKind::Fixed {
                Mount::of_joint(body, &mounts)
            } else {
                let (moments, body_from_principal) = inertia.principal();
                // Rapier reads a free body's zero mass or moment as an infinite one.
                if (impulse || body.joint.kind == JointKind::Free)
                    && moments.min().min(inertia.mass) <= 0.0
                {
                    return Err(Error::Unsupported(format!(
                        "the moving body `{}` with no mass or no inertia",
                        body.name
                    )));
                }
                if impulse && body.joint.mimic.is_some() {
                    return Err(Error::Unsupported(format!(
                        "the mimic joint `{}` among impulse joints",
                        body.joint.name
                    )));
                }
                let mass = MassProperties::with_principal_inertia_frame(
                    Vector::ZERO,
                    real(inertia.mass),
                    vector(&moments),
                    rotation(&body_from_principal),
                );
                let gravity_scale =
                    if impulse { real(bare[index].mass / inertia.mass) } else { 1.0 };
                links.push(Link { body: index, mass, gravity_scale });
                Mount {
                    link: Some(links.len() - 1),
                    link_from_body: Translation3::from(-inertia.centre).into(),
                }
            };
            for (number, collider) in body.colliders.iter().enumerate() {
                let (shape, shape_from_rapier) = shape(&collider.shape);
                let placed = ColliderBuilder::new(shape)
                    .position(pose(
                        &(mount.link_from_body * collider.body_from_shape * shape_from_rapier),
                    ))
                    .density(0.0)
                    .contact_skin(real(margin(collider)))
                    .user_data((number as u128) << 64 | index as u128);
                colliders.push((mount.link, rules.apply(placed, body.part).build()));
            }
            mounts.push(mount);
        }
        Ok(Self { scene: scene.clone(), settings, rules, links, mounts, dt: world.dt, colliders })
    }

    /// A world of bodies and colliders, as yet without joints, and the handle of each link.
    pub fn assemble(&self, motions: &[BodyMotion]) -> (PhysicsWorld, Vec<RigidBodyHandle>) {
        let mut world = PhysicsWorld::new();
        world.narrow_phase.set_query_dispatcher(FreshManifolds);
        world.gravity = vector(&self.scene.gravity);
        world.integration_parameters = self.integration_parameters();
        let insert = |link: &Link| {
            let motion = &motions[link.body];
            let world_from_link =
                motion.world_from_body * self.mounts[link.body].link_from_body.inverse();
            let mut body = RigidBodyBuilder::dynamic()
                .pose(pose(&world_from_link))
                .linvel(vector(&motion.velocity_at(&world_from_link.translation.vector)))
                .angvel(vector(&motion.angular))
                .additional_mass_properties(link.mass)
                .gravity_scale(link.gravity_scale)
                .gyroscopic_forces_enabled(true)
                .allow_fast_rotation(true)
                .can_sleep(self.settings.sleeping)
                .build();
            body.recompute_mass_properties_from_colliders(&world.colliders);
            world.bodies.insert(body)
        };
        let handles: Vec<_> = self.links.iter().map(insert).collect();
        for (link, collider) in &self.colliders {
            world.insert_collider(collider.clone(), link.map(|link| handles[link]));
        }
        (world, handles)
    }

    fn integration_parameters(&self) -> IntegrationParameters {
        let settings = &self.settings;
        let spring = |frequency| {
            SpringCoefficients::new(real(frequency), real(settings.contact_damping_ratio))
        };
        let jointed = self
            .scene
            .bodies
            .iter()
            .any(|body| body.joint.kind.has_axis() || body.joint.kind == JointKind::Ball)
            || !self.scene.loops.is_empty();
        IntegrationParameters {
            dt: real(self.dt),
            min_ccd_dt: real(self.dt / 100.0),
            contact_softness: spring(settings.contact_frequency),
            static_contact_softness: spring(
                settings.contact_frequency * settings.static_stiffening,
            ),
            warmstart_coefficient: real(settings.warm_start),
            // Rapier solves each row right after warm-starting it, which undoes the warm start.
            warmstart_joints: false,
            length_unit: 1.0,
            soft_bodies: Default::default(),
            normalized_allowed_linear_error: real(settings.allowed_error),
            normalized_max_corrective_velocity: real(settings.max_corrective_velocity),
            normalized_prediction_distance: real(settings.prediction_distance),
            normalized_max_linear_velocity: Real::MAX,
            num_solver_iterations: settings.substeps,
            num_internal_pgs_iterations: settings.iterations
                + if jointed { settings.joint_iterations } else { 0 },
            num_internal_stabilization_iterations: settings.stabilization_iterations,
            max_ccd_substeps: settings.ccd_substeps,
            contact_clustering: false,
            contact_recycling: settings.recycle_distance > 0.0,
            normalized_contact_recycle_distance: real(settings.recycle_distance),
            friction_in_bias_pass: settings.friction_in_bias_pass,
            friction_model: if settings.friction == Friction::Simplified {
                FrictionModel::Simplified
            } else {
                FrictionModel::Coulomb
            },
        }
    }
}

impl Mount {
    /// Where a body is, on its parent's link, when its joint is at 0.
    pub fn of_joint(body: &model::Body, mounts: &[Self]) -> Self {
        let world = Self { link: None, link_from_body: model::Pose::identity() };
        let parent = body.parent.map_or(world, |parent| mounts[parent]);
        Self { link: parent.link, link_from_body: parent.link_from_body * body.parent_from_body }
    }
}
