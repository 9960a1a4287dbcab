//! A batch of one scenario's worlds, whose parameters are set by name.

use std::sync::Arc;

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_model::{Registry, Result, Value, Values, overridden, require};
use realgap_rollout::Batch;

use crate::scenario::Scenario;

/// The most worlds in a batch.
const MAX_WORLDS: usize = 65_536;

/// Copies of a scenario's world, each with parameter values of its own.
pub struct Worlds {
    /// Steps and resets them.
    pub batch: Batch,
    /// The parameters of the scenario and of the engine.
    pub registry: Registry,
    scenario: Scenario,
    chosen: Vec<Values>,
}

impl Worlds {
    /// `count` worlds at the scenario's start, with its own values.
    pub fn new(scenario: &Scenario, engine: Arc<dyn Engine>, count: usize) -> Result<Self> {
        Self::with_values(scenario, engine, count, &Values::new())
    }

    /// The same, with these values on top in every world. Names of other code's are skipped.
    pub fn with_values(
        scenario: &Scenario,
        engine: Arc<dyn Engine>,
        count: usize,
        values: &Values,
    ) -> Result<Self> {
        require(
            (1..=MAX_WORLDS).contains(&count),
            format!("a batch has 1 to {MAX_WORLDS} worlds, not {count}"),
        )?;
        let mut registry = Registry::default();
        registry.extend(scenario.parameters(values).into_iter().chain(engine.parameters()));
        let experiment = Arc::new(scenario.experiment(values));
        Ok(Self {
            chosen: vec![values.clone(); count],
            batch: Batch::new(engine, vec![experiment; count])?,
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
        let each = values.iter().cycle().map(|value| Values::from([(name.into(), value.clone())]));
        self.set_each((0..worlds).zip(each).collect())
    }

    /// Sets values in the worlds of these numbers. If one is refused, nothing changes.
    pub fn set_each(&mut self, changes: Vec<(usize, Values)>) -> Result<()> {
        let mut changed = Vec::new();
        for (world, values) in changes {
            self.registry.check(&values)?;
            require(world < self.chosen.len(), format!("there is no world {world}"))?;
            let values = overridden(&self.chosen[world], &values);
            changed.extend((values != self.chosen[world]).then_some((world, values)));
        }
        let build = |(world, values): &(usize, Values)| (*world, self.scenario.experiment(values));
        self.batch.set(changed.par_iter().map(build).collect())?;
        changed.into_iter().for_each(|(world, values)| self.chosen[world] = values);
        Ok(())
    }

    /// A parameter's value in each world.
    pub fn get(&self, name: &str) -> Result<Vec<Value>> {
        let usual = &self.registry.get(name)?.default;
        let of = |chosen: &Values| {
            let declared =
                || self.scenario.parameters(chosen).into_iter().find(|own| own.name == name);
            let known = self.scenario.values_with(chosen).remove(name);
            known.or_else(|| declared().map(|own| own.default)).unwrap_or_else(|| usual.clone())
        };
        let alike = self.chosen.chunk_by(PartialEq::eq);
        Ok(alike.flat_map(|same| vec![of(&same[0]); same.len()]).collect())
    }

    /// The name of each control: that of a model's actuator, or of its joint.
    pub fn control_names(&self) -> Vec<String> {
        let experiment = self.batch.experiment(0);
        let law = experiment.control.as_ref().map(|own| &own.law);
        match self.scenario.robot().and_then(|own| own.mjcf.as_ref()) {
            Some(model) if matches!(law, Some(realgap_rollout::ControlLaw::Model { .. })) => {
                model.actuators.iter().map(|own| own.name.clone()).collect()
            }
            _ => self
                .scenario
                .joints()
                .iter()
                .take(self.batch.actuators())
                .map(|own| own.name.clone())
                .collect(),
        }
    }
}
