//! What a model file says of how each of its shapes makes contact.

use serde::Serialize;

use crate::Softness;

/// How a shape, or a pair of shapes, makes contact.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ContactLaw {
    /// Coulomb's coefficient; then those of spinning and rolling friction, in m.
    pub friction: [f64; 3],
    /// MJCF's `condim`: 1 has no friction, 3 sliding, 4 also spinning, and 6 also rolling friction.
    pub dimensions: u8,
    /// Contact begins at this distance, in m.
    pub margin: f64,
    /// How it gives, in an engine whose contact follows MuJoCo's law.
    pub softness: Softness,
}

/// Marks a shape that can touch others of its own part.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Surface {
    /// Two shapes touch if the `kind` of one shares a bit with the `affinity` of the other.
    pub kind: u32,
    /// See `kind`.
    pub affinity: u32,
    /// The law of the shape with the higher priority holds alone.
    pub priority: i32,
    /// Its weight when the softness of two shapes is mixed.
    pub weight: f64,
    /// Without one, the material of its part holds.
    pub law: Option<ContactLaw>,
}

impl ContactLaw {
    /// Its coefficients, with 0 for those that its dimensions leave out.
    pub fn acting_friction(&self) -> [f64; 3] {
        std::array::from_fn(
            |k| if self.dimensions >= [3, 4, 6][k] { self.friction[k] } else { 0.0 },
        )
    }
}

impl Surface {
    /// One that touches all others, with the material of its part.
    pub const PLAIN: Self = Self { kind: 1, affinity: 1, priority: 0, weight: 1.0, law: None };

    /// Whether their masks let the two touch.
    pub fn meets(&self, other: &Self) -> bool {
        (self.kind & other.affinity) | (other.kind & self.affinity) != 0
    }

    /// The law of their contact, if both have one. The larger friction holds, and margins add up.
    pub fn law_with(&self, other: &Self) -> Option<ContactLaw> {
        let (a, b) = (self.law?, other.law?);
        let (share, leading) = match self.priority.cmp(&other.priority) {
            std::cmp::Ordering::Greater => (1.0, [a, a]),
            std::cmp::Ordering::Less => (0.0, [b, b]),
            _ if self.weight == other.weight => (0.5, [a, b]),
            _ => (self.weight / (self.weight + other.weight), [a, b]),
        };
        Some(ContactLaw {
            friction: std::array::from_fn(|k| leading[0].friction[k].max(leading[1].friction[k])),
            dimensions: leading[0].dimensions.max(leading[1].dimensions),
            margin: a.margin + b.margin,
            softness: Softness {
                mobility: a.softness.mobility + b.softness.mobility,
                ..leading[0].softness.mixed(&leading[1].softness, share)
            },
        })
    }
}
