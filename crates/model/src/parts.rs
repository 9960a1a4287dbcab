//! The parts of a scene, as engines need them to filter contacts and to mix materials.

use std::collections::{BTreeMap, BTreeSet};

use crate::Scene;

/// For each part, the moving bodies that carry it; `None` is the world.
fn carriers(scene: &Scene) -> BTreeMap<usize, BTreeSet<Option<usize>>> {
    let mut carriers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        carriers.entry(body.part).or_default().insert(scene.carrier(index).0);
    }
    carriers
}

/// The parts that an engine must be told not to collide with themselves, in increasing order.
pub fn jointed_parts(scene: &Scene) -> Vec<usize> {
    carriers(scene)
        .into_iter()
        .filter(|(_, of_part)| of_part.len() > 1)
        .map(|(part, _)| part)
        .collect()
}

/// The pairs of parts that can touch, which need one of the two to move.
pub fn touching_parts(scene: &Scene) -> Vec<(usize, usize)> {
    let moves: Vec<_> = carriers(scene)
        .into_iter()
        .map(|(part, of_part)| (part, of_part.iter().any(Option::is_some)))
        .collect();
    let pairs =
        moves.iter().enumerate().flat_map(|(rank, b)| moves[..rank].iter().map(move |a| (a, b)));
    pairs.filter(|(a, b)| a.1 || b.1).map(|(a, b)| (a.0, b.0)).collect()
}
