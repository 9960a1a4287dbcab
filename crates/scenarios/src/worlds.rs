//! A batch of one scenario's worlds, whose parameters are set by name.

use std::sync::Arc;

use realgap_engines::Engine;
use realgap_model::{Assignment, Registry, Result, Value, Values, require};
use realgap_rollout::Batch;

use crate::scenario::Scenario;

/// Copies of a scenario's world, each with parameter values of its own.
pub struct Worlds {
    /// Steps and resets them.
    pub batch: Batch,
    scenario: Scenario,
    registry: Registry,
    /// For each world, the scenario's parameters and the engine's settings.
    chosen: Vec<(Assignment, Values)>,
}

impl Worlds {
    /// `count` worlds at the scenario's start, with its own values.
    pub fn new(scenario: &Scenario, engine: Arc<dyn Engine>, count: usize) -> Result<Self> {
        let mut registry = Registry::default();
        registry.extend(scenario.parameters(&Values::new()).into_iter().chain(engine.parameters()));
        Ok(Self {
            chosen: vec![
                (scenario.layout.assign(&scenario.values)?, scenario.values.clone());
                count
            ],
            batch: Batch::new(engine, vec![scenario.experiment(&Values::new()); count])?,
            scenario: scenario.clone(),
            registry,
        })
    }

    /// Sets a parameter to one value in all worlds, or to one for each. Each keeps its state.
    pub fn set(&mut self, name: &str, values: &[Value]) -> Result<()> {
        let (given, worlds) = (values.len(), self.chosen.len());
        require(
            given == 1 || given == worlds,
            format!("{given} values of {name} for {worlds} worlds"),
        )?;
        let (parameter, layout) = (self.registry.get(name)?, &self.scenario.layout);
        let (id, mut chosen) = (layout.id(name), self.chosen.clone());
        for ((assignment, settings), value) in chosen.iter_mut().zip(values.iter().cycle()) {
            match id {
                Some(id) => layout.set(assignment, id, value.clone())?,
                None => parameter
                    .check(value)
                    .map(|()| settings.extend([(name.into(), value.clone())]))?,
            }
        }
        let changed = (0..worlds).filter(|&world| chosen[world] != self.chosen[world]);
        let build = |world: usize| {
            (world, self.scenario.assemble(&chosen[world].0, chosen[world].1.clone(), 0))
        };
        self.batch.set(changed.map(build).collect())?;
        self.chosen = chosen;
        Ok(())
    }
}
