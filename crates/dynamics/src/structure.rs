//! What of a scene decides the layout of a simulator, as opposed to its numbers.

use std::collections::BTreeMap;
use std::mem::discriminant;

use realgap_model::{Body, Collider, Route, Scene, Shape, Tendon};

/// Whether two scenes differ in numbers alone, so that they fit in lanes of one simulator.
pub fn same_structure(a: &Scene, b: &Scene) -> bool {
    let kind = |Collider { shape, surface, .. }: &Collider| {
        let rules = surface.map(|own| (own.kind, own.affinity, own.law.is_some()));
        (discriminant(shape), matches!(shape, Shape::Box { rounding: 0.0, .. }), rules)
    };
    let outline = |body: &Body| {
        let (joint, shapes) = (&body.joint, body.colliders.iter().map(kind));
        let freedom =
            (discriminant(&joint.kind), joint.limits.is_some(), joint.limit_softness.is_some());
        (body.parent, body.part, freedom, joint.mimic.map(|m| m.leader), Vec::from_iter(shapes))
    };
    let tendon = |own: &Tendon| {
        let limits = own.limits.map(|[low, high]| (low == high, own.limit_softness.is_some()));
        (own.route.bodies(), matches!(own.route, Route::Joints(_)), limits)
    };
    let rest = |scene: &Scene| {
        (
            Vec::from_iter(scene.motors.iter().map(|m| (m.body, m.drive))),
            Vec::from_iter(scene.transmissions.iter().map(|(motor, own)| (*motor, own.tendon))),
            Vec::from_iter(scene.tendons.iter().map(tendon)),
            Vec::from_iter(scene.loops.iter().map(|own| (own.bodies, own.is_weld))),
        )
    };
    // Pairs over which friction is spread find their contacts in another way.
    let spreads = |scene: &Scene| {
        let usual = scene.turning.spread > 0.0;
        let others = scene.pair_turning.iter().filter(|own| (own.1.spread > 0.0) != usual);
        (usual, Vec::from_iter(others.map(|own| *own.0)))
    };
    a.bodies.iter().map(outline).eq(b.bodies.iter().map(outline))
        && rest(a) == rest(b)
        && a.servos.keys().eq(b.servos.keys())
        && a.shape_pairs.keys().eq(b.shape_pairs.keys())
        && a.exclusions == b.exclusions
        && spreads(a) == spreads(b)
}

/// The bodies of each group of trees that gears, tendons or loops tie together, in order. Such a
/// group shares one mass matrix, and counts as one tree.
pub fn coupled_trees(scene: &Scene) -> Vec<Vec<usize>> {
    let mut roots = Vec::from_iter((0..scene.bodies.len()).map(|body| scene.moving_root(body)));
    let gears = scene
        .bodies
        .iter()
        .enumerate()
        .filter_map(|(index, body)| Some(vec![index, body.joint.mimic?.leader]));
    let loops = scene.loops.iter().map(|own| own.bodies.into());
    for tied in gears.chain(loops).chain(scene.tendons.iter().map(|own| own.route.bodies())) {
        let joined = Vec::from_iter(tied.iter().filter_map(|&body| roots[body]));
        for root in roots.iter_mut().filter(|root| root.is_some_and(|own| joined.contains(&own))) {
            *root = joined.iter().copied().min();
        }
    }
    let mut trees: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (body, root) in roots.into_iter().enumerate() {
        root.into_iter().for_each(|root| trees.entry(root).or_default().push(body));
    }
    trees.into_values().collect()
}
