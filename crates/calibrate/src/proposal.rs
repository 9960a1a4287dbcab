//! One way to start fitting an effect, and the means to write it down briefly.

use std::ops::RangeBounds;

use realgap_model::{Parameter, Prior, Result, Value, Values};
use realgap_scenarios::LINK_KEYS;

use crate::Axis;
use crate::setting::{JointScale, Setting};

#[derive(Clone, Default)]
pub struct Proposal {
    /// Values that are chosen and not fitted. They change nothing until the effect is on.
    pub presets: Values,
    /// The sizes of the effect.
    pub axes: Vec<Axis>,
    /// What shapes it, and so has no slope until it has a size.
    pub shapes: Vec<Axis>,
}

/// A proposal being written. Parameters that the setting does not have are skipped.
#[derive(Clone)]
pub struct Draft<'a> {
    setting: &'a Setting,
    presets: Values,
    /// Each with its prior's centre and width, and whether it is a shape.
    parameters: Vec<(&'a Parameter, f64, Prior, bool)>,
}

fn value_of(parameter: &Parameter) -> f64 {
    parameter.default.number().unwrap_or_default()
}

impl<'a> Draft<'a> {
    pub fn new(setting: &'a Setting) -> Self {
        Self { setting, presets: Values::new(), parameters: Vec::new() }
    }

    fn of_joints(
        &self,
        key: &'a str,
    ) -> impl Iterator<Item = (&'a JointScale, &'a Parameter)> + use<'a> {
        let Setting { joints, registry, .. } = self.setting;
        joints.iter().filter_map(move |joint| {
            Some((joint, registry.find(&format!("joint.{}.{key}", joint.name))?))
        })
    }

    fn add(&mut self, parameter: &'a Parameter, prior: Option<Prior>) {
        self.parameters.extend(
            prior.or(parameter.prior).map(|prior| (parameter, value_of(parameter), prior, false)),
        );
    }

    /// With one parameter, whose prior has this deviation.
    pub fn one(mut self, name: &str, deviation: f64) -> Self {
        self.setting
            .registry
            .find(name)
            .into_iter()
            .for_each(|own| self.add(own, Some(Prior::Normal(deviation))));
        self
    }

    /// With one parameter, and its own prior.
    pub fn one_as_declared(mut self, name: &str) -> Self {
        self.setting.registry.find(name).into_iter().for_each(|own| self.add(own, None));
        self
    }

    /// With a parameter of each joint, whose prior has this deviation or half its value.
    pub fn each(mut self, key: &'a str, deviation: impl Fn(&JointScale) -> f64) -> Self {
        for (joint, parameter) in self.of_joints(key) {
            self.add(
                parameter,
                Some(Prior::Normal(deviation(joint).max(0.5 * value_of(parameter).abs()))),
            );
        }
        self
    }

    /// With a parameter of each joint, and its own prior.
    pub fn each_as_declared(mut self, key: &'a str) -> Self {
        self.of_joints(key).for_each(|(_, parameter)| self.add(parameter, None));
        self
    }

    /// With a parameter of each joint whose default says nothing of it, so that it needs a guess.
    pub fn each_from(self, key: &'a str, guess: impl Fn(&JointScale) -> (f64, Prior)) -> Self {
        self.guessed(key, guess, false)
    }

    /// The same for one that shapes the effect.
    pub fn shape(self, key: &'a str, guess: impl Fn(&JointScale) -> (f64, Prior)) -> Self {
        self.guessed(key, guess, true)
    }

    fn guessed(
        mut self,
        key: &'a str,
        guess: impl Fn(&JointScale) -> (f64, Prior),
        is_shape: bool,
    ) -> Self {
        for (joint, parameter) in self.of_joints(key) {
            let (centre, prior) = guess(joint);
            let is_chosen = self.setting.values.contains_key(&parameter.name);
            self.parameters.push((
                parameter,
                if is_chosen { value_of(parameter) } else { centre },
                prior,
                is_shape,
            ));
        }
        self
    }

    /// With each PD gain that is above 0.
    pub fn gains(mut self) -> Self {
        self = self.each_as_declared("kp").each_as_declared("kd");
        self.parameters.retain(|own| own.1 > 0.0);
        self
    }

    /// With these of the ten mass properties of each link.
    pub fn links(mut self, keys: impl RangeBounds<usize>) -> Self {
        let Setting { links, registry, .. } = self.setting;
        for (link, key) in
            links.iter().flat_map(|link| (0..LINK_KEYS.len()).map(move |key| (link, key)))
        {
            let found = registry
                .find(&format!("link.{link}.{}", LINK_KEYS[key]))
                .filter(|_| keys.contains(&key));
            found.into_iter().for_each(|own| self.add(own, None));
        }
        self
    }

    fn preset(&mut self, name: &str, value: Value) {
        if !self.setting.values.contains_key(name) {
            self.presets.insert(name.into(), value);
        }
    }

    /// With a choice made, unless the model has made it.
    pub fn choice(mut self, name: &str, word: &str) -> Self {
        self.preset(name, Value::Choice(word.into()));
        self
    }

    /// With each joint's reference at its mean position, unless that would change what the model has.
    pub fn about_mean_position(mut self) -> Self {
        let is_in_use =
            ["friction_sin", "friction_cos"].iter().any(|key| self.setting.is_chosen(key));
        for (joint, parameter) in self.of_joints("reference").filter(|_| !is_in_use) {
            self.preset(&parameter.name, joint.centre.into());
        }
        self
    }

    /// The prior of each parameter whose present value is its centre.
    pub fn priors(&self) -> impl Iterator<Item = (String, Prior)> {
        self.parameters
            .iter()
            .filter(|own| own.1 == value_of(own.0))
            .map(|own| (own.0.name.clone(), own.2))
    }

    pub fn finish(self) -> Result<Proposal> {
        let mut proposal = Proposal { presets: self.presets, ..Proposal::default() };
        for (parameter, centre, prior, is_shape) in self.parameters {
            let axes = if is_shape { &mut proposal.shapes } else { &mut proposal.axes };
            let axis = Axis::about(parameter, centre, prior)?;
            axes.extend((!axis.is_among(axes)).then_some(axis));
        }
        Ok(proposal)
    }
}
