//! Relational knowledge (Mitrevski et al. 2017): learn which qualitative relations go with success,
//! and act so as to satisfy them.
//!
//! The randomised policy, with noise on its actions, makes attempts in simulated worlds. Only the
//! [`Rules`] drawn from its successes go to the target; none of its weights do.

use realgap_model::Result;

use crate::{Lab, Outcome, Policy, Rules, Target, Trial};

/// The most noise that is added to an action.
const EXPLORATION: f64 = 0.2;

pub fn learn(lab: &Lab, target: &mut Target) -> Result<()> {
    let (explorer, mut random) = (Policy::Linear(lab.randomised(1.0)?), lab.random("relational"));
    let cases = Vec::from_iter(
        (0..4 * lab.effort.generations)
            .flat_map(|_| lab.cases(&mut random, |random| lab.ranges.draw(1.0, random))),
    );
    let attempts = cases.iter().map(|(world, case)| Trial {
        exploration: EXPLORATION,
        ..Trial::new(&explorer, world, *case)
    });
    let outcomes = lab.simulator.play(&Vec::from_iter(attempts))?;
    let successes = outcomes.iter().filter(|outcome| outcome.success).flat_map(Outcome::steps);
    let rules = Rules::learn(lab.simulator.task.relations(), successes);
    // With no success to learn from it knows nothing, and does nothing.
    let idle = || Policy::Linear(vec![0.0; lab.simulator.shape().iter().product()]);
    target.submit(rules.map_or_else(idle, Policy::Relational));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toy::Toy;
    use crate::{Agent, Relation};

    /// Success is a step of over 0.1 to the goal's side. The explorer's one feature is 1 or 2, for
    /// the two sides, so no linear policy can do both, and the rule must come from its successes.
    #[test]
    fn learns_from_successes_which_relation_each_situation_calls_for() {
        let relation = |name: &str, of_features, of_action: &[f64], cut| Relation {
            name: name.into(),
            of_features: vec![of_features],
            of_action: of_action.into(),
            cuts: vec![cut],
            words: vec!["right".into(), "left".into()],
        };
        let mut toy = Toy::new(1, |_, start, agent| {
            let (feature, side) = if start % 2 == 0 { (1.0, -1.0) } else { (2.0, 1.0) };
            let step = agent.act(&[feature])[0];
            if step * side > 0.1 { 0.0 } else { 1.0 + 100.0 * step.abs() }
        });
        toy.relations = vec![relation("goal", 1.0, &[], 1.5), relation("step", 0.0, &[1.0], 0.0)];
        let submitted = toy.try_method([-1.0, 1.0], 0.0, learn);
        let policy @ Policy::Relational(rules) = &submitted[0].1 else { panic!("no rules") };
        assert_eq!(rules.sentences(), ["if goal right: step right", "if goal left: step left"]);
        for start in [0, 1] {
            assert_eq!((toy.play)(0.0, start, &mut Agent::new(policy, 1, 0.0, 0)), 0.0);
        }
    }
}
