//! Which parts touch and with what material, and the impulses that Rapier found between them.

use realgap_model::{self as model, Error, Material, Result, Scene, ShapePair};

use super::convert::{model_real, model_vector, real};
use super::rapier::prelude::*;
use super::rapier::utils::OrthonormalBasis;
use crate::rapier::settings::Combine;
use realgap_model::{jointed_parts, touching_parts};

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
}

/// How far a shape's own law lets contact begin from it, in m.
pub fn margin(collider: &model::Collider) -> f64 {
    collider.surface.and_then(|own| own.law).map_or(0.0, |law| law.margin)
}

/// The hooks that [`PairRules`] asks for.
pub struct Hooks<'a>(pub &'a Scene, pub &'a PairRules);

impl PairRules {
    pub fn new(scene: &Scene, combine: Combine) -> Result<Self> {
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
            only_material: (!is_by_shape && materials.all(|material| material == first))
                .then_some(first),
            combine: match combine {
                Combine::Average => CoefficientCombineRule::Average,
                Combine::Multiply => CoefficientCombineRule::Multiply,
            },
            jointed_parts: jointed_parts(scene),
        })
    }

    /// Gives a collider of `part` its material, collision group and hooks.
    pub fn apply(&self, collider: ColliderBuilder, part: usize) -> ColliderBuilder {
        let mut hooks = ActiveHooks::empty();
        hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, self.only_material.is_none());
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
        let Some(ShapePair { material, .. }) =
            self.pair(pair.colliders, [pair.collider1, pair.collider2])
        else {
            return;
        };
        let (friction, rule) = (real(material.friction), self.1.combine);
        if let Some(manifold) = pair.rigid_mut() {
            *manifold.friction = CoefficientCombineRule::combine(friction, friction, rule, rule);
            *manifold.restitution = real(material.restitution);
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
