//! Scores many combinations of parameter values, saving each as it ends.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;

use rayon::prelude::*;
use realgap_gap::{Candidate, Detail, Simulated, Study, refused_row};
use realgap_model::checksum::fingerprint;
use realgap_model::{Cause, Error, Progress, Result, Values, overridden};
use realgap_optimise::Journal;
use realgap_results::{Command, Identity, Params, Results, Row, ScenarioResult, Status, Sweep};

use crate::Cells;

/// One of several processes that share a sweep: `I/N`, with I from 1 to N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or_else(|| Error::Input(format!("`{text}` is not I/N with I from 1 to N")))
    }
}

/// What to sweep.
pub struct SweepPlan<'a> {
    /// Each study with each engine, and the values that stay fixed for it.
    pub lines: Vec<(&'a Study, Candidate)>,
    /// The combinations that each line tries.
    pub cells: Cells,
    /// The values that the user fixed, for the record.
    pub fixed: Values,
    /// This process's share.
    pub shard: Shard,
    /// The seed, for the record.
    pub seed: u64,
}

/// Cells of one line with the same step size and solver settings, and so of about the same cost.
struct AlikeCells {
    line: usize,
    numerics: u64,
    combinations: Vec<usize>,
}

/// Does the cells that the journal in `out` does not yet hold, and gives all of this shard's.
/// [`Journal::finish`] the journal once they are written.
pub fn sweep(plan: &SweepPlan, out: &Path, progress: &dyn Progress) -> Result<(Results, Journal)> {
    let mut results = Results::new(Command::Sweep, plan.seed);
    let order = plan.lines.iter().map(|(study, own)| (&study.scenario.name, own.engine.name()));
    let mut identity = (Identity::default().with("the varied values", &plan.cells))
        .with("the seed", &plan.seed)
        .with("the list of scenarios and engines", &Vec::from_iter(order));
    for (study, candidate) in &plan.lines {
        let (name, version) = (candidate.engine.name(), candidate.engine.version()?);
        let scenario = format!("`{}`", study.scenario.name);
        identity = (identity.with_parts_of(&scenario, &study.identity()))
            .with(format!("the version of {name}"), &version)
            .with(format!("the fixed values of {name} on {scenario}"), &candidate.values);
        results.engines.insert(name.into(), version);
        if results.scenarios.iter().all(|known| known.name != study.scenario.name) {
            results
                .scenarios
                .push(ScenarioResult { episodes: Vec::new(), ..study.empty_result(None) });
        }
    }
    let described = Sweep {
        varied: plan.cells.variations.iter().map(|variation| variation.name.clone()).collect(),
        grid: plan.cells.seed.is_none(),
        fixed: plan.fixed.clone(),
        cells: plan.lines.len() * plan.cells.count,
        fingerprint: fingerprint(&identity),
        identity,
    };
    let mut journal =
        Journal::open(out, &fingerprint(&(&described, plan.shard.index, plan.shard.count)))?;
    let mut pending = Vec::from_iter(
        (0..described.cells).map(|cell| cell % plan.shard.count + 1 == plan.shard.index),
    );
    progress.begin("sweeping", pending.iter().filter(|&&mine| mine).count());
    for cell in journal.entries::<Row>()?.filter_map(|row| row.cell) {
        progress.advance(usize::from(std::mem::take(&mut pending[cell])));
    }
    let costs = Mutex::new(HashMap::new());
    plan.batches(&pending).into_iter().par_bridge().try_for_each(|batch| {
        plan.score(&batch, &costs)?.iter().try_for_each(|row| journal.append(row))?;
        progress.advance(batch.combinations.len());
        Ok(())
    })?;
    for row in journal.entries::<Row>()? {
        let name = &plan.lines[row.cell.unwrap_or(0) / plan.cells.count].0.scenario.name;
        if let Some(result) = results.scenarios.iter_mut().find(|result| result.name == *name) {
            result.rows.push(row);
        }
    }
    for result in &mut results.scenarios {
        result.rank();
        result.rows.dedup_by_key(|row| row.cell);
    }
    results.sweep = Some(described);
    Ok((results, journal))
}

impl SweepPlan<'_> {
    fn batches(&self, pending: &[bool]) -> Vec<AlikeCells> {
        let mut batches = Vec::new();
        for (line, ((study, candidate), pending)) in
            self.lines.iter().zip(pending.chunks(self.cells.count)).enumerate()
        {
            let mut settings =
                [study.parameters(&Values::new()), candidate.engine.parameters()].concat();
            settings.retain(|parameter| parameter.cause == Cause::Numerics);
            let numerics = |combination: usize| {
                let (values, mut hasher) = (self.cells.values(combination), DefaultHasher::new());
                settings
                    .iter()
                    .for_each(|s| values.get(&s.name).map(ToString::to_string).hash(&mut hasher));
                (hasher.finish(), combination)
            };
            let mut keyed: Vec<_> =
                (0..pending.len()).filter(|&k| pending[k]).map(numerics).collect();
            keyed.sort_unstable();
            // Many trials fill the lanes by themselves.
            let lanes = candidate.engine.lanes().div_ceil(study.episodes().len());
            for some in keyed.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(lanes)) {
                batches.push(AlikeCells {
                    line,
                    numerics: some[0].0,
                    combinations: some.iter().map(|k| k.1).collect(),
                });
            }
        }
        batches
    }

    fn score(
        &self,
        batch: &AlikeCells,
        costs: &Mutex<HashMap<(usize, u64), f64>>,
    ) -> Result<Vec<Row>> {
        let (study, Candidate { engine, values: fixed, fitted_on_reference, .. }) =
            &self.lines[batch.line];
        let varied: Vec<_> = batch.combinations.iter().map(|&k| self.cells.values(k)).collect();
        let setups = Vec::from_iter(
            varied
                .iter()
                .map(|values| study.setup(&overridden(fixed, &self.cells.simulated(values)))),
        );
        let all = study.simulate_with_sensitivity(&**engine, &setups, Detail::Intervals);
        let row_of = |(k, simulated): (usize, Result<Simulated>)| {
            let label =
                self.cells.variations.iter().map(|v| format!("{}={}", v.name, varied[k][&v.name]));
            let (name, params) = (engine.name(), Params::Other(Vec::from_iter(label).join(" ")));
            let row = match simulated {
                // One cell's values must not end the sweep, even if they are of no use.
                Err(Error::Input(cause)) => refused_row(name, params, Error::Unsupported(cause))?,
                Err(error) => refused_row(name, params, error)?,
                Ok(simulated) => {
                    let row = study.score(name, params, &setups[k], &simulated);
                    let (key, costs) =
                        ((batch.line, batch.numerics), || costs.lock().expect("no holder panics"));
                    let timed = || {
                        let known = costs().get(&key).copied();
                        let cost =
                            known.or_else(|| study.cost(&**engine, &setups[k], &simulated))?;
                        Some(*costs().entry(key).or_insert(cost))
                    };
                    Row {
                        cost: (row.status == Status::Ok).then(timed).flatten(),
                        episodes: Vec::new(),
                        ..row
                    }
                }
            };
            let cell = Some(batch.line * self.cells.count + batch.combinations[k]);
            Ok(Row {
                cell,
                values: varied[k].clone(),
                fitted_on_reference: *fitted_on_reference,
                ..row
            })
        };
        all.into_iter().enumerate().map(row_of).collect()
    }
}
