//! Which parts touch and with what material, and the impulses that Rapier found between them.

use realgap_model::{self as model, Error, Material, Result, Scene, ShapePair};

use super::convert::{model_real, model_vector, real};
use super::rapier::prelude::*;
use super::rapier::utils::OrthonormalBasis;
use crate::rapier::settings::{Combine, Friction, Settings};
use realgap_model::{jointed_parts, touching_parts};

/// The most that a sliding point's slip is magnified in steering its friction.
const MOST_STEERING: Real = 8.0;

/// Gives Rapier, whose materials belong to colliders, the scene's rules for pairs of parts.
///
/// Hooks cost time and stop contact recycling, so a collider has them only if it needs them.
pub struct PairRules {
    /// The material of every pair, if they all have the same.
    only_material: Option<Material>,
    combine: CoefficientCombineRule,
    /// The parts that could hit themselves, in the order of their collision groups.
    jointed_parts: Vec<usize>,
    /// Whether shapes of one part touch, so that every pair goes through the hooks.
    is_by_shape: bool,
    /// If friction is aligned, whether each body is fixed or on no joint.
    aligned: Option<Vec<bool>>,
}

/// How far a shape's own law lets contact begin from it, in m.
pub fn margin(collider: &model::Collider) -> f64 {
    collider.surface.and_then(|own| own.law).map_or(0.0, |law| law.margin)
}

/// The hooks that [`PairRules`] asks for.
pub struct Hooks<'a>(pub &'a Scene, pub &'a PairRules);

impl PairRules {
    pub fn new(scene: &Scene, settings: &Settings) -> Result<Self> {
        for (shapes, law) in &scene.shape_pairs {
            if law.margin
                != shapes
                    .iter()
                    .map(|&(body, own)| margin(&scene.bodies[body].colliders[own]))
                    .sum::<f64>()
            {
                return Err(Error::Unsupported("a pair of shapes with a margin of its own".into()));
            }
        }
        let is_by_shape = scene.touching_within_parts().next().is_some();
        let mut materials =
            touching_parts(scene).into_iter().map(|(a, b)| scene.material_between(a, b));
        let first = materials.next().unwrap_or(scene.material);
        Ok(Self {
            is_by_shape,
            only_material: (!is_by_shape
                && scene.impact_friction_scale.is_none()
                && materials.all(|material| material == first))
            .then_some(first),
            aligned: (settings.friction == Friction::Aligned).then(|| loose_bodies(scene)),
            combine: match settings.friction_combine {
                Combine::Average => CoefficientCombineRule::Average,
                Combine::Multiply => CoefficientCombineRule::Multiply,
            },
            jointed_parts: jointed_parts(scene),
        })
    }

    /// Gives a collider of `part` its material, collision group and hooks.
    pub fn apply(&self, collider: ColliderBuilder, part: usize) -> ColliderBuilder {
        let mut hooks = ActiveHooks::empty();
        hooks.set(
            ActiveHooks::MODIFY_SOLVER_CONTACTS,
            self.only_material.is_none() || self.aligned.is_some(),
        );
        let mut groups = InteractionGroups::all();
        if self.is_by_shape {
            hooks |= ActiveHooks::FILTER_CONTACT_PAIRS;
        } else if let Ok(rank) = self.jointed_parts.binary_search(&part) {
            match 1_u32.checked_shl(rank as u32).map(Group::from_bits_retain) {
                Some(own) => groups = groups.with_memberships(own).with_filter(!own),
                None => hooks |= ActiveHooks::FILTER_CONTACT_PAIRS,
            }
        }
        let material = self.only_material.unwrap_or_default();
        collider
            .friction(real(material.friction))
            .friction_combine_rule(self.combine)
            .restitution(real(material.restitution))
            .restitution_combine_rule(CoefficientCombineRule::Average)
            .collision_groups(groups)
            .active_hooks(hooks)
    }
}

impl Hooks<'_> {
    fn set_material(&self, pair: &mut ContactModificationContext) {
        let (handles, bodies) = ([pair.rigid_body1, pair.rigid_body2], pair.bodies);
        let found = self.pair(pair.colliders, [pair.collider1, pair.collider2]);
        let (Some(ShapePair { material, .. }), Some(patch)) = (found, pair.rigid_mut()) else {
            return;
        };
        let strikes = |own: &SolverContact| {
            relative_velocity(bodies, handles, own.anchor1).dot(*patch.normal)
                > real(model::IMPACT_SPEED)
        };
        let scale =
            self.0.impact_friction_scale.filter(|_| patch.solver_contacts.iter().any(strikes));
        let (friction, rule) = (real(material.friction), self.1.combine);
        *patch.friction = CoefficientCombineRule::combine(friction, friction, rule, rule)
            * real(scale.unwrap_or(1.0));
        *patch.restitution = real(material.restitution);
    }
    fn pair(&self, colliders: &ColliderSet, pair: [ColliderHandle; 2]) -> Option<ShapePair> {
        let [a, b] = pair
            .map(|own| colliders[own].user_data)
            .map(|data| (data as usize, (data >> 64) as usize));
        self.0.shape_pair(a, b)
    }
}

impl PhysicsHooks for Hooks<'_> {
    fn filter_contact_pair(&self, pair: &PairFilterContext) -> Option<SolverFlags> {
        self.pair(pair.colliders, [pair.collider1, pair.collider2]).map(|_| SolverFlags::default())
    }

    fn modify_solver_contacts(&self, pair: &mut ContactModificationContext) {
        if self.1.only_material.is_none() {
            self.set_material(pair);
        }
        if let Some(is_loose) = &self.1.aligned {
            align_friction(is_loose, pair);
        }
    }
}

/// The velocity of the first body against the second at a point.
fn relative_velocity(
    bodies: &RigidBodySet,
    pair: [Option<RigidBodyHandle>; 2],
    point: Vector,
) -> Vector {
    let [first, second] =
        pair.map(|own| own.map_or(Vector::ZERO, |own| bodies[own].velocity_at_point(point)));
    first - second
}

/// For each body, whether it is fixed or its tree has no joint but a free one.
fn loose_bodies(scene: &Scene) -> Vec<bool> {
    let roots = Vec::from_iter((0..scene.bodies.len()).map(|body| scene.moving_root(body)));
    let has_joint = |own: &(&model::Body, _)| (1..6).contains(&own.0.joint.kind.freedoms());
    let jointed =
        Vec::from_iter(scene.bodies.iter().zip(&roots).filter(has_joint).map(|own| own.1));
    roots.iter().map(|root| !jointed.contains(&root)).collect()
}

/// Steers the friction of sliding points against their slip v.
///
/// Rapier turns it against K⁻¹ v, where K is the point's inverse mass along the two tangents. At the
/// corner of a box that is 27° off, and a tenth of the friction is lost. So each point is given a
/// conveyor's velocity that makes it see K v / k, with k the mean of K's diagonal.
fn align_friction(is_loose: &[bool], pair: &mut ContactModificationContext) {
    let (handles, bodies) = ([pair.rigid_body1, pair.rigid_body2], pair.bodies);

    // The links of a multibody have another solver.
    if !bodies_of(pair.colliders, [pair.collider1, pair.collider2])
        .into_iter()
        .all(|body| is_loose[body])
    {
        return;
    }
    let Some(patch) = pair.rigid_mut() else { return };
    let normal = *patch.normal;
    let (u, w) = normal.any_orthonormal_pair();
    for contact in patch.solver_contacts.iter_mut() {
        let velocity = relative_velocity(bodies, handles, contact.anchor1);
        let respond = |push: Vector| {
            let of_body = |body: &RigidBodyHandle| {
                let mass = bodies[*body].mass_properties();
                let arm = contact.anchor1 - mass.world_com;
                mass.effective_inv_mass * push
                    + mass.effective_world_inv_inertia.mul_vec(arm.cross(push)).cross(arm)
            };
            handles.iter().flatten().map(of_body).sum::<Vector>().reject_from_normalized(normal)
        };
        let (slip, mean) = (
            velocity.reject_from_normalized(normal),
            (respond(u).dot(u) + respond(w).dot(w)) / 2.0,
        );
        // A point that may stop within the step must be left to stop.
        let last = &patch.manifold.points[(contact.contact_id[0] & !NEW_CONTACT_BIT) as usize].data;
        let braking = *patch.friction * (last.impulse * mean + velocity.dot(normal).abs());
        if slip.length() > braking {
            // The surer it is to slide, the more the steering outweighs any change of the slip.
            let weight = (slip.length() / braking).min(MOST_STEERING);
            contact.tangent_velocity = respond(slip) * (weight / mean) - slip;
        }
    }
}

fn bodies_of(colliders: &ColliderSet, pair: [ColliderHandle; 2]) -> [usize; 2] {
    pair.map(|collider| colliders[collider].user_data as usize)
}

/// The contacts that the last step solved, each with its impulse summed over the substeps.
///
/// The simplified model has one friction impulse for a patch, and keeps only the last substep's.
/// Its points share that in proportion to their loads; its twist about the normal is left out.
pub fn solved_contacts(world: &PhysicsWorld) -> Vec<model::Contact> {
    let mut contacts = Vec::new();
    let simplified = world.integration_parameters.friction_model == FrictionModel::Simplified;
    let in_tree = |body| world.multibody_joints.rigid_body_link(body).is_some();
    for pair in world.contact_pairs() {
        for manifold in pair.solver_manifolds() {
            let patch = &manifold.data;
            let found = |solved: &SolverContact| {
                &manifold.points[(solved.contact_id[0] & !NEW_CONTACT_BIT) as usize].data
            };
            let shared = simplified
                && ![patch.rigid_body1, patch.rigid_body2].into_iter().flatten().any(in_tree);
            let last_load: Real =
                patch.solver_contacts.iter().map(|solved| found(solved).warmstart_impulse).sum();
            // Rapier gives the impulse on the first body, in this basis.
            let push = -patch.normal;
            let tangent = push.orthonormal_vector();
            for solved in &patch.solver_contacts {
                let point = found(solved);
                let friction = match shared {
                    true if last_load > 0.0 => {
                        point.warmstart_tangent_world * (point.impulse / last_load)
                    }
                    true => Vector::ZERO,
                    false => {
                        tangent * point.tangent_impulse.x
                            + push.cross(tangent) * point.tangent_impulse.y
                    }
                };
                let (first, second) = patch.solver_contact_world_points(solved, &world.bodies);
                contacts.push(model::Contact {
                    bodies: bodies_of(&world.colliders, [pair.collider1, pair.collider2]),
                    point: model_vector(first.midpoint(second)),
                    normal: model_vector(patch.normal),
                    gap: model_real(solved.dist),
                    impulse: -model_vector(push * point.impulse + friction),
                });
            }
        }
    }
    contacts
}
