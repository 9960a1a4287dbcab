//! Which shapes of a scene can touch, and by what law.

use crate::scene::ShapeId;
use crate::{ContactLaw, Material, Scene, Turning};

/// Two shapes that can touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShapePair {
    /// The lower first.
    pub shapes: [ShapeId; 2],
    /// Their friction and restitution.
    pub material: Material,
    /// How they resist turning: by their parts or by their law, whichever is more.
    pub turning: Turning,
    /// All that a model file says of their contact, if it says anything.
    pub law: Option<ContactLaw>,
}

impl Scene {
    /// How two shapes touch, if their parts and their surfaces let them. It is up to the caller
    /// whether they can move against each other.
    pub fn shape_pair(&self, first: ShapeId, second: ShapeId) -> Option<ShapePair> {
        let shapes @ [(a, _), (b, _)] = [first.min(second), first.max(second)];
        let [first, second] =
            shapes.map(|(body, index)| &self.bodies[body].colliders[index].surface);
        let parts = [a, b].map(|body| self.bodies[body].part);
        let law = match self.shape_pairs.get(&shapes) {
            Some(law) => Some(*law),
            None if parts[0] != parts[1] => None,
            None => {
                let (first, second) = (first.as_ref()?, second.as_ref()?);
                if !first.meets(second) || self.exclusions.contains(&[a, b]) {
                    return None;
                }
                first.law_with(second)
            }
        };
        let usual = self.material_between(parts[0], parts[1]);
        let friction = law.map_or(usual.friction, |law| law.acting_friction()[0]);
        let mut turning = self.turning_between(parts[0], parts[1]);
        if let Some([_, spinning, rolling]) = law.map(|law| law.acting_friction()) {
            turning.spinning = turning.spinning.max(spinning);
            turning.rolling = turning.rolling.max(rolling);
        }
        Some(ShapePair { shapes, material: Material { friction, ..usual }, turning, law })
    }

    /// Every two shapes that can touch.
    pub fn touching_shapes(&self) -> impl Iterator<Item = ShapePair> {
        let of_body = |(index, body): (usize, &crate::Body)| {
            let carrier = self.carrier(index).0;
            (0..body.colliders.len()).map(move |own| ((index, own), carrier))
        };
        let shapes = Vec::from_iter(self.bodies.iter().enumerate().flat_map(of_body));
        let places =
            (0..shapes.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        places.filter_map(move |places| {
            let [first, second] = places.map(|place| shapes[place]);
            (first.1 != second.1).then(|| self.shape_pair(first.0, second.0))?
        })
    }

    /// Those of them that are within one part.
    pub fn touching_within_parts(&self) -> impl Iterator<Item = ShapePair> {
        let has_surfaces =
            self.bodies.iter().flat_map(|body| &body.colliders).any(|own| own.surface.is_some());
        let pairs = has_surfaces.then(|| self.touching_shapes()).into_iter().flatten();
        pairs
            .filter(|pair| self.bodies[pair.shapes[0].0].part == self.bodies[pair.shapes[1].0].part)
    }

    /// Whether any of its parts resist turning in a way that `counts`.
    pub fn parts_resist(&self, counts: fn(&Turning) -> bool) -> bool {
        self.pair_turning.values().chain([&self.turning]).any(counts)
    }

    /// Whether any two of its shapes can touch.
    pub fn has_contact(&self) -> bool {
        self.touching_shapes().next().is_some()
    }

    /// Every contact law that its model file gave.
    pub fn contact_laws_mut(&mut self) -> impl Iterator<Item = &mut ContactLaw> {
        let colliders = self.bodies.iter_mut().flat_map(|body| &mut body.colliders);
        colliders
            .filter_map(|own| own.surface.as_mut()?.law.as_mut())
            .chain(self.shape_pairs.values_mut())
    }
}
