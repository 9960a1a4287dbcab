//! Parts of a robot that cannot influence each other, such as the legs of a body that is held fixed.
//! One rollout can then try a parameter of each.

use std::collections::HashMap;

use realgap_gap::Study;
use realgap_model::{Body, Channel, Scene};

use crate::Axis;
use crate::objective::Objective;

/// The branch of each term, and of each joint and link. It is named after its first moving body.
#[derive(Default)]
pub struct Branches {
    of_terms: Vec<Option<usize>>,
    /// By the start of the names of their parameters, such as `joint.knee`.
    of_owners: HashMap<String, usize>,
}

/// Whether nothing ties one tree of a scene to another.
fn is_separable(scene: &Scene) -> bool {
    let are_apart = |a: usize, b: usize| matches!((scene.moving_root(a), scene.moving_root(b)), (Some(a), Some(b)) if a != b);
    let is_geared = |(index, body): (usize, &Body)| {
        body.joint.mimic.is_some_and(|own| are_apart(index, own.leader))
    };
    scene
        .tendons
        .iter()
        .all(|own| own.route.bodies().windows(2).all(|pair| !are_apart(pair[0], pair[1])))
        && scene.loops.is_empty()
        && !scene.bodies.iter().enumerate().any(is_geared)
        && !scene.touching_shapes().any(|pair| are_apart(pair.shapes[0].0, pair.shapes[1].0))
}

impl Branches {
    /// None if any trees are tied together, or if the studies differ in their robots.
    pub fn of(objective: &Objective) -> Self {
        let mut branches = Self::default();
        for part in &objective.parts {
            let (study, experiment): (&Study, _) =
                (&part.study, part.study.experiment(&objective.base));
            let scene = &experiment.scene;
            let joints =
                study.scenario.joints().iter().map(|own| (format!("joint.{}", own.name), own.body));
            let links = scene
                .bodies
                .iter()
                .enumerate()
                .map(|(index, own)| (format!("link.{}", own.name), index));
            let owners = HashMap::from_iter(
                joints
                    .chain(links)
                    .filter_map(|(name, body)| Some((name, scene.moving_root(body)?))),
            );
            // Aligning by onset shifts all channels by what one of them does.
            if !is_separable(scene)
                || !study.reference.trials
                || (part.terms.start > 0 && owners != branches.of_owners)
            {
                return Self::default();
            }
            branches.of_owners = owners;
            branches.of_terms.extend(objective.terms[part.terms.clone()].iter().map(|term| {
                scene.moving_root(match study.channels[term.channel].channel {
                    Channel::Pose(track) => experiment.tracked[track],
                    Channel::Joint(joint, _) => experiment.joints[joint].body,
                })
            }));
        }
        branches
    }

    /// The one branch that an axis acts on; `None` if it may act on all.
    pub fn of_axis(&self, axis: &Axis) -> Option<usize> {
        self.of_owners.get(axis.parameter.name.rsplit_once('.')?.0).copied()
    }

    /// Whether an axis of this branch can move a term.
    pub fn reaches(&self, branch: Option<usize>, term: usize) -> bool {
        branch.is_none() || self.of_terms[term] == branch
    }

    /// The numbers of some axes, in groups that can each be tried in one rollout.
    pub fn groups(&self, axes: &[Axis]) -> Vec<Vec<usize>> {
        let (mut shared, mut alone, mut counts) =
            (Vec::<Vec<usize>>::new(), Vec::new(), HashMap::new());
        for (index, axis) in axes.iter().enumerate() {
            let Some(branch) = self.of_axis(axis) else {
                alone.push(vec![index]);
                continue;
            };
            let count = counts.entry(branch).or_insert(0);
            shared.resize(shared.len().max(*count + 1), Vec::new());
            shared[*count].push(index);
            *count += 1;
        }
        [shared, alone].concat()
    }
}
