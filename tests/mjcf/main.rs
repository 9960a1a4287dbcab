//! Models in MJCF: what is read of them, how they move, and what is refused.

mod against_mujoco;
#[path = "../common/mod.rs"]
mod common;
mod laws;
mod refusals;
mod scenarios;

use std::path::Path;

use realgap::engines::Catalogue;
use realgap::model::{Result, State, Value, Values, unflatten};
use realgap::rollout::{Batch, Experiment};

const OURS: [&str; 4] = ["pgs", "admm", "convex", "compliant"];

/// The probe of a model, with its controls held.
fn held(path: &Path) -> Experiment {
    let scenario = realgap::library().scenario(path.to_str().unwrap(), None).unwrap();
    scenario.experiment(&Values::from([("probe.amplitude".into(), Value::from(0.0))]))
}

/// The states that an engine goes through under these controls, one for every `steps` steps.
fn states(
    engine: &str,
    experiment: &Experiment,
    controls: &[f64],
    steps: usize,
    seconds: f64,
) -> Result<Vec<State>> {
    let mut batch = Batch::new(Catalogue::default().get(engine)?, vec![experiment.clone()])?;
    let next = |_| {
        batch.step(controls, steps)?;
        let mut state = experiment.start.clone();
        unflatten(batch.positions(), batch.velocities(), &mut state);
        Ok(state)
    };
    (0..(seconds / experiment.dt / steps as f64).round() as usize).map(next).collect()
}
