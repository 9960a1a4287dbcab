//! What the names in an MJCF file stand for.

use std::collections::BTreeMap;

use realgap_model::{Error, Result};

use super::attributes::Attributes;
use crate::xml::Element;

/// The elements of one kind that have a name.
pub struct Names<'a, T> {
    kind: &'static str,
    known: BTreeMap<&'a str, T>,
}

impl<'a, T> Names<'a, T> {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, known: BTreeMap::new() }
    }

    pub fn with(mut self, name: &'a str, value: T) -> Self {
        self.known.insert(name, value);
        self
    }

    pub fn add(&mut self, element: &'a Element, value: T) -> Result<()> {
        let earlier = element.get("name").and_then(|name| self.known.insert(name, value));
        earlier
            .map_or(Ok(()), |_| Err(element.fault(format!("another {} has that name", self.kind))))
    }

    /// The one that an attribute names.
    pub fn find(&self, own: &Attributes, attribute: &str) -> Result<&T> {
        let name = own.required(attribute)?;
        let unknown =
            || own.source(attribute).fault(Error::unknown(self.kind, name, self.known.keys()));
        self.known.get(name).ok_or_else(unknown)
    }
}
