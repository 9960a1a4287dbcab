//! Two shapes that can touch, and the law of their contact.

use realgap_model::Scene;

use super::shapes::{Collider, Core};
use crate::elements::Soft;
use crate::real::Real;

pub struct Pair<T> {
    pub colliders: [usize; 2],
    pub bodies: [usize; 2],
    pub links: [usize; 2],
    /// Whether the first shape is a plane, which has no edge to miss or to catch on.
    pub on_plane: bool,
    pub friction: T,
    pub restitution: T,
    pub turning: Option<Box<PairTurning<T>>>,
    pub law: Option<Box<PairLaw<T>>>,
}

/// A pair's [`realgap_model::Turning`].
pub struct PairTurning<T> {
    pub spinning: T,
    pub rolling: T,
    pub spread: Option<T>,
}

/// What a model file says of a pair, besides its friction.
pub struct PairLaw<T> {
    /// Contact begins at this distance, in m.
    pub margin: T,
    pub soft: Soft,
    pub impedance_ratio: T,
}

impl<T: Real> Pair<T> {
    /// `None` if the two cannot touch.
    pub fn gather(
        zero: T,
        scenes: &[&Scene],
        all: &[Collider<T>],
        colliders: [usize; 2],
    ) -> Option<Self> {
        let [first, second] = colliders.map(|index| &all[index]);
        if first.link == second.link {
            return None;
        }
        let lanes: Vec<_> = scenes
            .iter()
            .map(|scene| scene.shape_pair(first.id, second.id))
            .collect::<Option<_>>()?;
        let laws: Option<Vec<_>> = lanes.iter().map(|own| own.law).collect();
        let law = laws.map(|laws| PairLaw {
            margin: zero.gather(&laws, |law| law.margin),
            soft: Soft(laws.iter().map(|law| law.softness).collect()),
            impedance_ratio: zero.gather(scenes, |scene| {
                scene.origin.as_ref().map_or(1.0, |own| own.impedance_ratio)
            }),
        });
        let spread = zero.gather(&lanes, |own| own.turning.spread);
        let turning =
            lanes.iter().any(|own| own.turning != Default::default()).then(|| PairTurning {
                spinning: zero.gather(&lanes, |own| own.turning.spinning),
                rolling: zero.gather(&lanes, |own| own.turning.rolling),
                spread: T::any(spread.positive()).then_some(spread),
            });
        Some(Self {
            colliders,
            bodies: [first.id.0, second.id.0],
            links: [first.link, second.link],
            on_plane: matches!(first.core, Core::Plane),
            friction: zero.gather(&lanes, |own| own.material.friction),
            restitution: zero.gather(&lanes, |own| own.material.restitution),
            turning: turning.map(Box::new),
            law: law.map(Box::new),
        })
    }

    pub fn sorted_links(&self) -> [usize; 2] {
        let [a, b] = self.links;
        [a.min(b), a.max(b)]
    }

    #[inline(always)]
    pub fn spread(&self) -> Option<T> {
        self.turning.as_ref()?.spread
    }
}
