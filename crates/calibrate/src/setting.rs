//! What is known of a robot and its logs when an effect is proposed for it.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use realgap_gap::{JointSample, ScoredChannel, Study};
use realgap_model::{Channel, Prior, Quantity, Registry, Scene, Values, Vector};
use realgap_rollout::ControlLaw;

use crate::objective::Objective;
use crate::periodogram::{Periodogram, strongest_order};

/// An effort that a model lacks is about this share of the joint's RMS effort.
const EFFORT_SHARE: f64 = 0.25;
/// A joint's travel and speed are taken to be at least this, in SI.
const MIN_MOTION: f64 = 1e-3;

/// A motion has one frequency if its squared speed and squared distance correlate by less than minus this.
const ONE_FREQUENCY: f64 = 0.9;

/// The size of what one joint does in the logs, in SI.
#[derive(Clone, Debug)]
pub struct JointScale {
    pub name: String,
    /// The mean of its position, and the standard deviation.
    pub centre: f64,
    pub travel: f64,
    /// The root mean square of its speed, and the greatest.
    pub speed: f64,
    pub top_speed: f64,
    /// A plausible size for an effort that its model lacks.
    pub effort: f64,
    /// The order of the strongest wave along its position in what the model leaves unexplained, and
    /// that of the strongest over all joints, as like motors would give.
    pub ripple_orders: [f64; 2],
    /// Whether its speed follows from its position, as in a single sine. What depends on the one can
    /// then pass for what depends on the other, and a spring for less inertia.
    pub has_one_frequency: bool,
    samples: Vec<JointSample>,
}

#[derive(Clone)]
pub struct Setting {
    /// The parameters that may be fitted, at the values of the model so far.
    pub registry: Registry,
    pub values: Values,
    /// The joints whose positions are logged.
    pub joints: Vec<JointScale>,
    /// The heaviest link of each rigid group of them.
    pub links: Vec<String>,
    /// Whether some study is simulated, and not scored by inverse dynamics.
    pub is_rolled_out: bool,
    /// Whether efforts are compared with measured ones.
    pub scores_efforts: bool,
    /// Whether efforts on the joints change what is scored. Velocity motors hide them.
    pub shows_efforts: bool,
}

impl JointScale {
    fn new(name: String, samples: Vec<JointSample>, least_effort: f64) -> Self {
        let mean = |of: &dyn Fn(&JointSample) -> f64| {
            samples.iter().map(of).sum::<f64>() / samples.len() as f64
        };
        let centre = mean(&|own| own.position);
        let travel = mean(&|own| (own.position - centre).powi(2)).sqrt().max(MIN_MOTION);
        // In one sine, v² falls linearly with (q − centre)².
        let squares = |own: &JointSample| [(own.position - centre).powi(2), own.velocity.powi(2)];
        let means = [0, 1].map(|k| mean(&|own| squares(own)[k]));
        let moment = |a: usize, b: usize| {
            mean(&|own| (squares(own)[a] - means[a]) * (squares(own)[b] - means[b]))
        };
        Self {
            has_one_frequency: moment(0, 1) < -ONE_FREQUENCY * (moment(0, 0) * moment(1, 1)).sqrt(),
            speed: mean(&|own| own.velocity.powi(2)).sqrt().max(MIN_MOTION),
            top_speed: samples.iter().map(|own| own.velocity.abs()).fold(MIN_MOTION, f64::max),
            effort: (EFFORT_SHARE * mean(&|own| own.effort.powi(2)).sqrt()).max(least_effort),
            ripple_orders: [PI / travel; 2],
            name,
            centre,
            travel,
            samples,
        }
    }

    /// The stall effort at which a motor with this no-load speed would be at its limit for this
    /// share of the time.
    pub fn stall_effort(&self, no_load_speed: f64, share: f64) -> f64 {
        let needed = |own: &JointSample| {
            own.effort.abs() / (1.0 - own.velocity * own.effort.signum() / no_load_speed)
        };
        let mut needed = Vec::from_iter(self.samples.iter().map(needed));
        let rank = (share * needed.len() as f64) as usize;
        needed.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1.max(self.effort)
    }
}

/// The name of the heaviest link of each rigid group of them.
pub fn heaviest_links(scene: &Scene) -> Vec<String> {
    let mut heaviest = BTreeMap::new();
    for (index, body) in scene.bodies.iter().enumerate() {
        let known = heaviest.entry(scene.carrier(index).0).or_insert(body);
        *known = if body.inertia.mass > known.inertia.mass { body } else { *known };
    }
    heaviest.values().map(|own| own.name.clone()).collect()
}

impl Setting {
    pub fn new(studies: &[&Study], values: &Values) -> Self {
        let (mut samples, mut links, mut has_forces) =
            (BTreeMap::<_, Vec<_>>::new(), Vec::new(), false);
        for study in studies {
            for (joint, own) in study
                .scenario
                .joints()
                .iter()
                .zip(study.activity(values))
                .filter(|own| !own.1.is_empty())
            {
                samples.entry(joint.name.clone()).or_default().extend(own);
            }
            let experiment = study.experiment(values);
            links.extend(heaviest_links(&experiment.scene));
            has_forces |=
                !matches!(experiment.control.map(|own| own.law), Some(ControlLaw::Velocity { .. }));
        }
        let is_effort =
            |own: &ScoredChannel| matches!(own.channel, Channel::Joint(_, Quantity::Effort));
        let scores_efforts = studies.iter().any(|study| study.channels.iter().any(is_effort));
        let mut setting = Self {
            is_rolled_out: studies.iter().any(|study| !study.reference.by_torque),
            shows_efforts: has_forces || scores_efforts,
            registry: Registry::default(),
            values: Values::new(),
            joints: Vec::new(),
            scores_efforts,
            links,
        };
        setting.move_to(studies, values);
        let scale = |(name, samples): (String, Vec<JointSample>)| {
            let least =
                setting.registry.find(&format!("joint.{name}.bias")).and_then(|own| own.prior);
            JointScale::new(name, samples, least.map_or(0.0, Prior::width))
        };
        Self { joints: samples.into_iter().map(scale).collect(), ..setting }
    }

    /// Takes on the values of a model. What episodes have values of their own for is left out, and
    /// so is each joint's gain if they have one for all joints.
    pub fn move_to(&mut self, studies: &[&Study], values: &Values) {
        let stated = Vec::from_iter(studies.iter().flat_map(|study| study.episode_parameters()));
        let is_stated = |name: &str| {
            let is_gain = |own: &str| {
                own.strip_prefix("controller")
                    .is_some_and(|key| name.starts_with("joint.") && name.ends_with(key))
            };
            stated.iter().any(|own| *own == name || is_gain(own))
        };
        (self.registry, self.values) =
            (Registry::default(), studies[0].scenario.values_with(values));
        self.registry.extend(
            studies
                .iter()
                .flat_map(|study| study.parameters(values))
                .filter(|own| !is_stated(&own.name)),
        );
    }

    /// Whether some joint has a value for this key.
    pub fn is_chosen(&self, key: &str) -> bool {
        self.joints
            .iter()
            .any(|joint| self.values.contains_key(&format!("joint.{}.{key}", joint.name)))
    }

    /// Looks for each joint's ripple in a fit's differences: in those of its effort, else of its
    /// velocity, else of its position.
    pub fn find_ripples(&mut self, objective: &Objective, differences: &[Vector]) {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for part in &objective.parts {
            for (term, difference) in
                objective.terms[part.terms.clone()].iter().zip(&differences[part.terms.clone()])
            {
                let Channel::Joint(joint, quantity) = part.study.channels[term.channel].channel
                else {
                    continue;
                };
                let episode = &part.study.episodes()[term.episode];
                let motion =
                    episode.joint_motion(joint, episode.channels[term.channel].time(term.sample));
                let own = found
                    .entry((&part.study.scenario.joints()[joint].name[..], quantity))
                    .or_default();
                own.extend(motion.map(|[position, velocity]| [position, velocity, difference.x]));
            }
        }
        let of_joint = |joint: &JointScale| {
            let samples = [Quantity::Effort, Quantity::Velocity, Quantity::Position]
                .iter()
                .find_map(|&own| found.get(&(&joint.name[..], own)));
            Periodogram::new(samples.map_or(&[], Vec::as_slice))
        };
        let periodograms = Vec::from_iter(self.joints.iter().map(of_joint));
        let shared = strongest_order(&periodograms);
        for (joint, own) in self.joints.iter_mut().zip(periodograms.chunks(1)) {
            joint.ripple_orders =
                [strongest_order(own), shared].map(|order| order.unwrap_or(joint.ripple_orders[0]));
        }
    }
}
