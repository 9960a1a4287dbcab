//! Qualitative relations, and a policy made of rules about them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::numbers::dot;
use crate::numbers::lowest;

/// A rule needs this many ticks of evidence.
const MIN_SUPPORT: usize = 5;
/// About how many actions are weighed at a tick.
const CANDIDATES: f64 = 441.0;

/// One tick of an episode.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// What the agent saw.
    pub features: &'a [f64],
    /// What it did.
    pub action: &'a [f64],
}

/// A qualitative relation: which of a few named bands a weighted sum of features and actions is in.
///
/// One that ignores the action describes the *situation*, such as "the goal is to the cube's left".
/// Any other is an *effect* of the action, such as "the hand will be right of the cube's centre".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    /// What it relates.
    pub name: String,
    /// The weight of each feature.
    pub of_features: Vec<f64>,
    /// The weight of each action; empty for a relation of the situation.
    pub of_action: Vec<f64>,
    /// Where one band ends and the next begins, in increasing order.
    pub cuts: Vec<f64>,
    /// A word for each band: one more than there are cuts.
    pub words: Vec<String>,
}

/// For each situation, the effects that went with success.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    situation: Vec<Relation>,
    effects: Vec<Relation>,
    /// The bands of the situation's relations, and those that the effects should then be in.
    rules: Vec<(Vec<usize>, Vec<usize>)>,
}

impl Relation {
    fn band(&self, step: Step) -> usize {
        let sum = dot(&self.of_features, step.features) + dot(&self.of_action, step.action);
        self.cuts.partition_point(|&cut| cut < sum)
    }
}

fn bands(relations: &[Relation], step: Step) -> Vec<usize> {
    relations.iter().map(|relation| relation.band(step)).collect()
}

impl Rules {
    /// Learns from the ticks of successful episodes. In each situation that was met often enough, an
    /// effect's band is its median there. `None` if none was.
    pub fn learn<'a>(
        relations: Vec<Relation>,
        successes: impl Iterator<Item = Step<'a>>,
    ) -> Option<Self> {
        let (situation, effects): (Vec<_>, Vec<_>) =
            relations.into_iter().partition(|relation| relation.of_action.is_empty());
        let mut seen: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for step in successes {
            seen.entry(bands(&situation, step)).or_default().push(bands(&effects, step));
        }
        seen.retain(|_, ticks| ticks.len() >= MIN_SUPPORT);
        let medians = |ticks: Vec<Vec<usize>>| {
            let sorted = |effect| ticks.iter().map(|tick| tick[effect]).sorted().collect_vec();
            (0..effects.len()).map(|effect: usize| sorted(effect)[ticks.len() / 2]).collect()
        };
        let rules = seen.into_iter().map(|(when, ticks)| (when, medians(ticks))).collect_vec();
        (!rules.is_empty()).then_some(Self { situation, effects, rules })
    }

    /// Sets the action to the mean of those on a grid whose effects are nearest to what the rule for
    /// this situation, or else for the most alike, asks for.
    pub fn choose(&self, features: &[f64], action: &mut [f64]) {
        let now = bands(&self.situation, Step { features, action });
        let unlike =
            |when: &[usize]| when.iter().zip(&now).map(|(a, b)| a.abs_diff(*b)).sum::<usize>();
        let wanted = &self.rules[lowest(self.rules.iter().map(|rule| unlike(&rule.0) as f64))].1;
        let levels = (CANDIDATES.powf(1.0 / action.len() as f64) as usize).max(3);
        let (mut fewest, mut count, mut sum) = (usize::MAX, 0.0, vec![0.0; action.len()]);
        for mut code in 0..levels.pow(action.len() as u32) {
            for entry in &mut *action {
                *entry = 2.0 * (code % levels) as f64 / (levels - 1) as f64 - 1.0;
                code /= levels;
            }
            let effects = self.effects.iter().map(|effect| effect.band(Step { features, action }));
            let misses = effects.zip(wanted).map(|(band, wanted)| band.abs_diff(*wanted)).sum();
            if misses < fewest {
                (fewest, count) = (misses, 0.0);
                sum.fill(0.0);
            }
            if misses == fewest {
                count += 1.0;
                sum.iter_mut().zip(&*action).for_each(|(sum, entry)| *sum += entry);
            }
        }
        action.iter_mut().zip(sum).for_each(|(entry, sum)| *entry = sum / count);
    }

    /// Each rule in words.
    pub fn sentences(&self) -> Vec<String> {
        let words = |relations: &[Relation], bands: &[usize]| {
            let all = relations.iter().zip(bands);
            all.map(|(relation, &band)| format!("{} {}", relation.name, relation.words[band]))
                .join(", ")
        };
        let sentence = |(when, then): &(Vec<usize>, Vec<usize>)| {
            format!("if {}: {}", words(&self.situation, when), words(&self.effects, then))
        };
        self.rules.iter().map(sentence).collect()
    }

    pub(crate) fn fits(&self, features: usize, actions: usize) -> bool {
        let mut relations = self.situation.iter().chain(&self.effects);
        !self.rules.is_empty()
            && relations.all(|relation| relation.of_features.len() == features)
            && self.effects.iter().all(|effect| effect.of_action.len() == actions)
    }
}
