//! Engines by name.

use std::sync::Arc;

use realgap_model::{Error, Result};

use crate::{Engine, native_engines, python_engines, rapier_engines};

/// The engines that can be asked for.
#[derive(Clone)]
pub struct Catalogue(Vec<Arc<dyn Engine>>);

impl Default for Catalogue {
    /// All that realgap ships. Nothing is started until an engine is used.
    fn default() -> Self {
        Self([rapier_engines(), native_engines(), python_engines()].concat())
    }
}

impl Catalogue {
    /// Adds an engine under a name that is not yet taken.
    pub fn add(&mut self, engine: Arc<dyn Engine>) -> Result<()> {
        if self.get(engine.name()).is_ok() {
            return Err(Error::Input(format!("there is already an engine `{}`", engine.name())));
        }
        self.0.push(engine);
        Ok(())
    }

    /// Every engine.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn Engine>> {
        self.0.iter()
    }

    /// The engine of this name, or an error that offers the nearest.
    pub fn get(&self, name: &str) -> Result<Arc<dyn Engine>> {
        let found = self.iter().find(|engine| engine.name() == name).cloned();
        found.ok_or_else(|| Error::unknown("engine", name, self.iter().map(|engine| engine.name())))
    }
}
