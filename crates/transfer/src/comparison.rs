//! Runs the methods and the two baselines over several seeds, and scores what they submit.

use rayon::prelude::*;
use realgap_engines::Engine;
use realgap_gap::Progress;
use realgap_model::{Error, Result, Values};
use realgap_results::{Command, Results, Success, Transfer, mean_and_margin};

use crate::methods::randomisation;
use crate::numbers::{mean, random_for};
use crate::saved::FORMAT;
use crate::{Effort, Lab, Method, Policy, Ranges, SavedPolicy, Simulator, Target, Task};

/// The oracle should be near the best that its policy can be, so it trains longer than any method:
/// after the usual training, this many times as long again in the source engine, then in the target's.
const ORACLE_TRAINING: [f64; 2] = [3.0, 0.6];
/// The first step of each. The last is small, since only the engines' difference is left to learn.
const ORACLE_STEPS: [f64; 2] = [0.1, 0.04];

/// What to compare.
pub struct Comparison<'a> {
    /// The task.
    pub task: &'a dyn Task,
    /// The engine that policies are trained in.
    pub source: &'a dyn Engine,
    /// The engine that stands in for reality.
    pub target: &'a dyn Engine,
    /// The ranges from which each seed draws its target's hidden parameters.
    pub hidden: &'a Ranges,
    /// The ranges that the methods are given.
    pub known: &'a Ranges,
    /// The methods.
    pub methods: &'a [Method],
    /// The target episodes that each may spend.
    pub budget: usize,
    /// The first seed.
    pub seed: u64,
    /// How many seeds, counting up.
    pub seeds: usize,
    /// How much to simulate.
    pub effort: Effort,
}

/// What a comparison found.
pub struct Compared {
    /// The results, with their `transfer` part.
    pub results: Results,
    /// The last policy of each method and seed.
    pub policies: Vec<SavedPolicy>,
}

/// One seed's scores.
#[derive(Default)]
struct Scores {
    /// For each method, the target episodes spent and the success rate at each submission.
    curves: Vec<Vec<(usize, f64)>>,
    widths: Vec<f64>,
    policies: Vec<SavedPolicy>,
}

impl Comparison<'_> {
    /// Trains and scores everything.
    pub fn run(&self, progress: &dyn Progress) -> Result<Compared> {
        let mut results = Results::new(Command::Transfer, self.seed);
        for engine in [self.source, self.target] {
            results.engines.insert(engine.name().into(), engine.version()?);
        }
        progress.begin("training and scoring", self.seeds * (self.methods.len() + 2));
        let seeds = (0..self.seeds).into_par_iter().map(|k| self.seed.wrapping_add(k as u64));
        let seeds: Vec<_> =
            seeds.map(|seed| self.run_seed(seed, progress)).collect::<Result<_>>()?;
        let first = seeds.first().ok_or_else(|| Error::Input("it needs a seed".into()))?;
        let mut successes = Vec::new();
        for (method, saved) in first.policies.iter().enumerate() {
            let curves = || seeds.iter().map(|seed| &seed.curves[method]);
            // Where seeds differ, each keeps its last policy, and the most episodes are charged.
            for stage in 0..curves().map(Vec::len).max().unwrap_or(0) {
                let (spent, rates): (Vec<_>, _) =
                    curves().map(|curve| curve[stage.min(curve.len() - 1)]).unzip();
                successes.push(success(&saved.method, spent.into_iter().max().unwrap_or(0), rates));
            }
        }
        let at_width = |index: usize| {
            let rates = seeds.iter().map(|seed| seed.widths[index]).collect();
            (randomisation::WIDTHS[index], success(randomisation::NAME, 0, rates))
        };
        results.transfer = Some(Transfer {
            task: self.task.name().into(),
            source_engine: self.source.name().into(),
            target_engine: self.target.name().into(),
            successes,
            widths: (0..first.widths.len()).map(at_width).collect(),
            coverage: None,
            notes: self.notes(),
        });
        Ok(Compared { results, policies: seeds.into_iter().flat_map(|s| s.policies).collect() })
    }

    fn notes(&self) -> Vec<String> {
        let Effort { scoring, generations, .. } = self.effort;
        let mut notes = vec![
            format!(
                "Each seed draws its own target. Every policy is scored on the same {scoring} further \
                 episodes of it, which no method sees. Intervals are Student's t over seeds."
            ),
            "`oracle` knows the hidden parameters and trains in the target without limit; its \
             episodes are not counted."
                .into(),
        ];
        if generations < Effort::FULL.generations {
            notes.push("Training was cut short, so these figures understate every method.".into());
        }
        notes
    }

    fn run_seed(&self, seed: u64, progress: &dyn Progress) -> Result<Scores> {
        let [source, reality] =
            [self.source, self.target].map(|engine| Simulator { task: self.task, engine });
        let hidden = self.hidden.draw(1.0, &mut random_for("hidden", seed));
        let lab = Lab::new(source, self.known, self.effort, seed);
        let mut scored: Vec<(Policy, f64)> = Vec::new();
        let mut score = |policy: &Policy| -> Result<f64> {
            if let Some(known) = scored.iter().find(|known| known.0 == *policy) {
                return Ok(known.1);
            }
            let rate = reality.success_rate(policy, &hidden, self.effort.scoring, seed)?;
            scored.push((policy.clone(), rate));
            Ok(rate)
        };
        let mut scores = Scores::default();
        let mut record = |method: &str, mut submitted: Vec<(usize, Policy)>| -> Result<()> {
            let curve = submitted.iter().map(|(spent, policy)| Ok((*spent, score(policy)?)));
            scores.curves.push(curve.collect::<Result<_>>()?);
            let (real_episodes, policy) = (submitted.pop())
                .ok_or_else(|| Error::Failure(format!("{method} submitted no policy")))?;
            scores.policies.push(SavedPolicy {
                format: FORMAT,
                task: self.task.name().into(),
                method: method.into(),
                seed,
                real_episodes,
                scoring_episodes: self.effort.scoring,
                hidden: hidden.clone(),
                policy,
            });
            progress.advance(1);
            Ok(())
        };
        record("none", vec![(0, Policy::Linear(lab.train(|_| Values::new())?))])?;
        record("oracle", vec![(0, self.oracle(&lab, reality, &hidden, seed)?)])?;
        for method in self.methods {
            let mut target = Target::new(reality, &hidden, self.budget, seed);
            (method.learn)(&lab, &mut target).map_err(|error| error.within(method.name))?;
            record(method.name, target.into_submitted())?;
        }
        if self.methods.iter().any(|method| method.name == randomisation::NAME) {
            scores.widths =
                randomisation::candidates(&lab)?.iter().map(score).collect::<Result<_>>()?;
        }
        Ok(scores)
    }

    /// Trained with the hidden parameters, first in the fast source engine and then in the target's.
    fn oracle(&self, lab: &Lab, reality: Simulator, hidden: &Values, seed: u64) -> Result<Policy> {
        let mut weights = lab.train(|_| hidden.clone())?;
        let in_target = Lab::new(reality, self.hidden, self.effort, seed);
        for (stage, lab) in [lab, &in_target].into_iter().enumerate() {
            let generations = (self.effort.generations as f64 * ORACLE_TRAINING[stage]) as usize;
            let (start, world) = ((&weights[..], ORACLE_STEPS[stage]), |_: &mut _| hidden.clone());
            weights = lab.train_from(
                Policy::Linear,
                start,
                generations,
                &mut lab.random("oracle"),
                world,
            )?;
        }
        Ok(Policy::Linear(weights))
    }
}

/// The mean over seeds, with its 95% interval. One seed says nothing of the others.
fn success(method: &str, real_episodes: usize, by_seed: Vec<f64>) -> Success {
    let success_rate = mean(by_seed.iter().copied());
    let reach = mean_and_margin(&by_seed).map_or(1.0, |(_, margin)| margin);
    let interval = [-reach, reach].map(|side| (success_rate + side).clamp(0.0, 1.0));
    Success { method: method.into(), real_episodes, by_seed, success_rate, interval }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::assert_near;

    #[test]
    fn the_interval_is_students_over_seeds() {
        // The standard error is √(0.025 / 5), and t with 4 degrees of freedom is 2.776.
        let five = success("any", 0, vec![0.3, 0.4, 0.5, 0.6, 0.7]);
        assert_near(five.interval[1], 0.5 + 2.776 * 0.005_f64.sqrt(), 1e-3);
        assert_eq!(success("any", 0, vec![0.4]).interval, [0.0, 1.0]);
    }
}
