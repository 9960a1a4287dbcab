//! The effects that a model can grow by, and the parameters of each.
//!
//! An effect is added to all joints at once. The widths of its priors come from what each joint does
//! in the logs, so that they suit a hobby servo and an industrial arm alike.

use std::borrow::Cow;
use std::collections::HashMap;
use std::str::FromStr;

use realgap_model::{Error, Prior, Result};

use crate::proposal::{Draft, Proposal};
use crate::setting::{JointScale, Setting};

/// Something that a real robot may have, and its model may lack.
pub struct Effect {
    /// The name that `--effects` takes.
    pub name: &'static str,
    /// A few words on it.
    pub summary: &'static str,
    /// How much it must show before it is believed: 1 for what every simulator has, 2 for the common laws of friction and
    /// drives, and 3 for those that can imitate much else.
    pub(crate) rank: usize,
    /// The ways to start fitting it. There are none where the recordings cannot show it.
    propose: for<'a> fn(&'a Setting) -> Vec<Draft<'a>>,
}

/// Which effects a calibration may add.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub enum Effects {
    /// All of them for logs of joints, unless the user or a scenario lists what to fit.
    #[default]
    Auto,
    /// Those with these names.
    Only(Vec<String>),
}

impl FromStr for Effects {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = || EFFECTS.iter().map(|own| own.name);
        let named = |name: &str| {
            let found = known().find(|own| *own == name.trim());
            found.map(String::from).ok_or_else(|| Error::unknown("effect", name.trim(), known()))
        };
        Ok(match text {
            "auto" => Self::Auto,
            "none" => Self::Only(Vec::new()),
            "all" => Self::Only(known().map(String::from).collect()),
            _ => Self::Only(text.split(',').map(named).collect::<Result<_>>()?),
        })
    }
}

impl Effect {
    /// Whether logs with one frequency cannot tell it from other effects. Cross-validation does not
    /// notice that, since every fold has the same frequency.
    fn needs_frequencies(&self) -> bool {
        ["cable", "stribeck", "load-stribeck", "drag"].contains(&self.name)
    }

    /// The effect that is the same with one value for all joints.
    pub(crate) fn shared(&self) -> Option<&'static str> {
        let pairs = [
            ("joint-delay", "delay"),
            ("joint-lag", "lag"),
            ("joint-gain", "torque-gain"),
            ("pd-gains", "torque-gain"),
        ];
        pairs.iter().find(|own| own.0 == self.name).map(|own| own.1)
    }

    /// Whether the logs have one frequency at every joint, and it needs more.
    pub(crate) fn is_confounded(&self, setting: &Setting) -> bool {
        self.needs_frequencies() && setting.joints.iter().all(|own| own.has_one_frequency)
    }

    pub(crate) fn proposals(&self, setting: &Setting) -> Result<Vec<Proposal>> {
        let (mut proposals, mut setting) = (Vec::new(), Cow::Borrowed(setting));
        if self.needs_frequencies() {
            setting.to_mut().joints.retain(|own| !own.has_one_frequency);
        }
        for draft in (self.propose)(&setting) {
            let proposal = draft.finish()?;
            proposals.extend((!proposal.axes.is_empty()).then_some(proposal));
        }
        Ok(proposals)
    }
}

/// Prior deviations of a delay or a lag, in s; and of a friction as a share of an effort.
const DELAY: f64 = 0.02;
const SHARE: f64 = 0.15;

fn when<'a>(can_show: bool, draft: Draft<'a>) -> Vec<Draft<'a>> {
    Vec::from_iter(can_show.then_some(draft))
}

/// A draft for a slow, a middling and a fast Stribeck speed, unless the model has one.
fn at_stribeck_speeds<'a>(setting: &'a Setting, draft: Draft<'a>) -> Vec<Draft<'a>> {
    let shares = if setting.is_chosen("stribeck_speed") { &[0.0][..] } else { &[0.03, 0.15, 0.6] };
    let at = |share: &f64| {
        draft.clone().shape("stribeck_speed", |joint| (share * joint.speed, Prior::LogNormal(2.5)))
    };
    shares.iter().filter(|_| setting.shows_efforts).map(at).collect()
}

/// A draft for each side of the gear that the encoders may be on, unless the model says.
fn on_either_side<'a>(setting: &'a Setting, draft: Draft<'a>) -> Vec<Draft<'a>> {
    let sides = if setting.values.contains_key("actuator.encoder") {
        &["link"][..]
    } else {
        &["link", "motor"]
    };
    sides
        .iter()
        .filter(|_| setting.is_rolled_out)
        .map(|side| draft.clone().choice("actuator.encoder", side))
        .collect()
}

/// The simplest model that a search starts from.
pub(crate) fn simplest<'a>(setting: &'a Setting) -> Draft<'a> {
    let losses = Draft::new(setting)
        .each("friction", |joint| joint.effort)
        .each("damping", |joint| joint.effort / joint.speed);
    if setting.is_rolled_out { with_armature(losses) } else { losses }
}

/// The priors that the logs suggest for the parameters of the joints, whether or not a model is grown.
pub(crate) fn joint_priors(setting: &Setting) -> HashMap<String, Prior> {
    let drafts =
        EFFECTS.iter().flat_map(|effect| (effect.propose)(setting)).chain([simplest(setting)]);
    let all = drafts.flat_map(|draft| Vec::from_iter(draft.priors()));
    all.filter(|own| own.0.starts_with("joint.")).collect()
}

fn with_armature(draft: Draft) -> Draft {
    draft.each("armature", |joint| joint.effort * joint.travel / (joint.speed * joint.speed))
}

const fn effect(
    rank: usize,
    name: &'static str,
    summary: &'static str,
    propose: for<'a> fn(&'a Setting) -> Vec<Draft<'a>>,
) -> Effect {
    Effect { name, summary, rank, propose }
}

/// Every effect.
pub static EFFECTS: [Effect; 28] = [
    effect(1, "delay", "a dead time of all commands", |s| {
        when(s.is_rolled_out, Draft::new(s).one("actuator.latency", DELAY))
    }),
    effect(1, "lag", "a first-order lag of all commands", |s| {
        when(s.is_rolled_out, Draft::new(s).one("actuator.lag", DELAY))
    }),
    effect(1, "torque-gain", "more or less effort than is asked for", |s| {
        when(s.is_rolled_out, Draft::new(s).one_as_declared("actuator.strength"))
    }),
    effect(1, "back-emf", "braking while the motor is on", |s| {
        when(s.is_rolled_out, Draft::new(s).each("back_emf", |joint| joint.effort / joint.speed))
    }),
    effect(1, "armature", "the inertia of the rotors", |s| {
        when(s.shows_efforts, with_armature(Draft::new(s)))
    }),
    effect(1, "encoder-offset", "another zero of the encoders", |s| {
        when(s.shows_efforts, Draft::new(s).each_as_declared("offset"))
    }),
    effect(1, "effort-offset", "another zero of the effort sensors", |s| {
        when(s.scores_efforts, Draft::new(s).each("effort_offset", |joint| joint.effort))
    }),
    effect(1, "mass-scale", "all links heavier or lighter", |s| {
        // Unless efforts are measured, heavier links move exactly as weaker motors do.
        let is_apart = s.scores_efforts || s.registry.find("actuator.strength").is_none();
        when(s.shows_efforts && is_apart, Draft::new(s).one_as_declared("robot.mass_scale"))
    }),
    effect(2, "link-mass", "each link's mass and centre of mass", |s| {
        when(s.shows_efforts, Draft::new(s).links(..4))
    }),
    effect(2, "joint-gain", "a torque gain for each joint", |s| {
        when(s.is_rolled_out && s.joints.len() > 1, Draft::new(s).each_as_declared("strength"))
    }),
    effect(2, "pd-gains", "other PD gains than stated", |s| {
        when(s.is_rolled_out, Draft::new(s).gains())
    }),
    effect(2, "bias", "a constant effort", |s| {
        when(s.is_rolled_out && s.shows_efforts, Draft::new(s).each("bias", |joint| joint.effort))
    }),
    effect(2, "stribeck", "other friction at low speed", |s| {
        at_stribeck_speeds(s, Draft::new(s).each("stribeck", |joint| joint.effort))
    }),
    effect(2, "dahl", "friction that builds up after a reversal", |s| {
        let at = |share: f64| Draft::new(s).each("presliding", move |joint| share * joint.travel);
        [0.02, 0.2].into_iter().filter(|_| s.shows_efforts).map(at).collect()
    }),
    effect(2, "load-friction", "friction that grows with the load", |s| {
        when(
            s.shows_efforts,
            Draft::new(s).each("friction_motor", |_| SHARE).each("friction_load", |_| SHARE),
        )
    }),
    effect(2, "load-squared", "friction that grows with its square", |s| {
        when(
            s.shows_efforts,
            Draft::new(s).each("friction_load_squared", |joint| 0.1 * SHARE / joint.effort),
        )
    }),
    effect(2, "load-stribeck", "low-speed friction that grows with it", |s| {
        at_stribeck_speeds(
            s,
            Draft::new(s).each("stribeck_motor", |_| SHARE).each("stribeck_load", |_| SHARE),
        )
    }),
    effect(2, "direction-friction", "friction that depends on the direction", |s| {
        when(s.shows_efforts, Draft::new(s).each_as_declared("friction_asymmetry"))
    }),
    effect(2, "drag", "friction that is curved in the speed", |s| {
        when(
            s.shows_efforts,
            Draft::new(s).each("drag", |joint| 0.1 * joint.effort / joint.speed.powi(2)),
        )
    }),
    effect(2, "cable", "a spring across the joint", |s| {
        when(
            s.shows_efforts,
            Draft::new(s)
                .each("cable_stiffness", |joint| 0.5 * joint.effort / joint.travel)
                .shape("cable_rest", |joint| (joint.centre, Prior::Normal(2.0 * joint.travel))),
        )
    }),
    effect(2, "voltage-limit", "less effort at higher speed", |s| {
        let at = |(headroom, saturated): (f64, f64)| {
            (Draft::new(s).each_from("no_load_speed", |joint| {
                (headroom * joint.top_speed, Prior::LogNormal(2.0))
            }))
            .each_from("stall_effort", |joint| {
                (joint.stall_effort(headroom * joint.top_speed, saturated), Prior::LogNormal(2.0))
            })
        };
        [(1.2, 0.05), (3.0, 0.05), (1.2, 0.003), (2.0, 0.003)]
            .into_iter()
            .filter(|_| s.is_rolled_out && s.shows_efforts)
            .map(at)
            .collect()
    }),
    effect(2, "joint-delay", "a dead time for each joint", |s| {
        when(s.is_rolled_out && s.joints.len() > 1, Draft::new(s).each("latency", |_| DELAY))
    }),
    effect(2, "joint-lag", "a lag for each joint", |s| {
        when(s.is_rolled_out && s.joints.len() > 1, Draft::new(s).each("lag", |_| DELAY))
    }),
    effect(2, "link-inertia", "each link's inertia tensor", |s| {
        when(s.shows_efforts, Draft::new(s).links(4..))
    }),
    effect(3, "angle-friction", "friction that depends on the angle", |s| {
        let reach = |joint: &JointScale| joint.travel.min(0.7);
        let terms = Draft::new(s)
            .about_mean_position()
            .each("friction_sin", |joint| 0.5 * joint.effort / reach(joint));
        when(
            s.shows_efforts,
            terms.each("friction_cos", |joint| 0.5 * joint.effort / reach(joint).powi(2)),
        )
    }),
    effect(3, "ripple", "an effort that repeats with the angle", |s| {
        let waves = Draft::new(s)
            .each("ripple_sin", |joint| 0.3 * joint.effort)
            .each("ripple_cos", |joint| 0.3 * joint.effort);
        let at = |guess: usize| {
            waves.clone().shape("ripple_order", |joint| {
                (joint.ripple_orders[guess], Prior::Normal(0.2 / joint.travel))
            })
        };
        (0..s.joints.len().min(2)).filter(|_| s.shows_efforts).map(at).collect()
    }),
    effect(3, "backlash", "free play in the gears", |s| {
        on_either_side(s, Draft::new(s).each("backlash", |joint| 0.05 * joint.travel))
    }),
    effect(3, "elasticity", "gears that give under load", |s| {
        on_either_side(
            s,
            Draft::new(s).each("compliance", |joint| 0.01 * joint.travel / joint.effort),
        )
    }),
];
