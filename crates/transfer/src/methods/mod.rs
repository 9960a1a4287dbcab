//! The methods, one in each file.

mod active;
mod adversarial;
mod both_ways;
mod fine_tuning;
mod maml;
mod memory;
pub(crate) mod randomisation;
mod relational;

use realgap_model::{Error, Result};

use crate::{Lab, Target};

/// A way to make a policy for reality.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// Its name on the command line and in results.
    pub name: &'static str,
    /// Learns, and submits at least one policy to the target.
    pub learn: fn(&Lab, &mut Target) -> Result<()>,
}

/// The methods that realgap ships.
pub const METHODS: [Method; 8] = [
    Method { name: randomisation::NAME, learn: randomisation::learn },
    Method { name: "adversarial", learn: adversarial::learn },
    Method { name: "fine-tuning", learn: fine_tuning::learn },
    Method { name: "both-ways", learn: both_ways::learn },
    Method { name: "active", learn: active::learn },
    Method { name: "maml", learn: maml::learn },
    Method { name: "memory", learn: memory::learn },
    Method { name: "relational", learn: relational::learn },
];

impl Method {
    /// The one of [`METHODS`] with this name, or an error that offers the nearest.
    pub fn named(name: &str) -> Result<Self> {
        let found = METHODS.into_iter().find(|method| method.name == name);
        found.ok_or_else(|| Error::unknown("method", name, METHODS.map(|method| method.name)))
    }
}
