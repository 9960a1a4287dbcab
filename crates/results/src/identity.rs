//! What makes two results comparable.

use std::collections::{BTreeMap, BTreeSet};

use realgap_model::checksum::fingerprint;
use serde::{Deserialize, Serialize};

/// A fingerprint of each thing that a result depends on, under the words that name it. When two
/// results cannot be compared, this says why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity(BTreeMap<String, String>);

impl Identity {
    /// With one more part. `name` completes "they differ in …".
    pub fn with(mut self, name: impl Into<String>, content: &impl Serialize) -> Self {
        self.0.insert(name.into(), fingerprint(content));
        self
    }

    /// With the parts of `other`, each named as belonging to `owner`.
    pub fn with_parts_of(mut self, owner: &str, other: &Self) -> Self {
        self.0
            .extend(other.0.iter().map(|(name, own)| (format!("{name} of {owner}"), own.clone())));
        self
    }

    /// Whether it has no parts.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names of the parts that differ. None do if either identity was not recorded.
    pub fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a str> {
        let names = self.0.keys().chain(other.0.keys());
        let differs = |name: &&String| self.0.get(*name) != other.0.get(*name);
        let both_recorded = !self.is_empty() && !other.is_empty();
        names.filter(|_| both_recorded).filter(differs).map(String::as_str).collect()
    }
}
