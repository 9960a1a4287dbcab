//! Which parameters a calibration fits: those asked for, or a sensible list.

use std::sync::Arc;

use realgap_engines::Engine;
use realgap_gap::{Candidate, Study};
use realgap_model::{Cause, Channel, Error, Parameter, Registry, Result, Values, require};
use realgap_rollout::{Batch, ControlLaw, EffortMeter};

use crate::effects::{EFFECTS, Effect, Effects, joint_priors, simplest};
use crate::setting::Setting;
use crate::settling::Suspect;
use crate::terms::{has_loose_channel, loose_channels};
use crate::{Axis, FitSpec, Plan};

/// A small step along an axis, in deviations of its prior.
const NUDGE: f64 = 0.01;
/// What is fitted to the track of a robot when neither the user nor the scenario says. `{}` stands
/// for the track, and `{x}` for each axis.
const FOR_A_ROBOT: [&str; 7] = [
    "actuator.latency",
    "actuator.lag",
    "actuator.max_acceleration=2:200",
    "controller.gain",
    "joint.*.offset",
    "base.*",
    "marker.{}.{x}",
];
/// The same for the track of a loose object.
const FOR_AN_OBJECT: [&str; 3] = ["friction", "restitution", "marker.{}.{x}"];

/// The same for the joints of a robot whose model is not grown.
const FOR_JOINTS: [&str; 4] =
    ["joint.*.armature", "joint.*.damping", "joint.*.friction", "robot.mass_scale"];
/// The same for joints under the velocity law, whose motors hide their own losses.
const FOR_VELOCITY_MOTORS: [&str; 4] =
    ["actuator.latency", "actuator.lag", "actuator.max_acceleration=2:200", "controller.gain"];

/// What is fitted to a study whose scenario does not say. A model that `grows` finds its joints' own.
fn usual_names(study: &Study, values: &Values, grows: bool) -> Vec<String> {
    let (experiment, is_loose) = (study.experiment(values), loose_channels(study));
    let law =
        experiment.control.as_ref().filter(|_| !study.reference.by_torque).map(|own| &own.law);
    let mut names = Vec::new();
    let tracks = study.scenario.tracks.iter().filter(|_| !study.reference.by_torque);
    for (track, &is_loose) in tracks.clone().zip(&is_loose) {
        let list = if is_loose { &FOR_AN_OBJECT[..] } else { &FOR_A_ROBOT };
        names.extend(list.iter().flat_map(|name| {
            ["x", "y", "z"].map(|axis| name.replace("{x}", axis).replace("{}", &track.name))
        }));
    }
    if study.channels.len() == tracks.count() && !matches!(law, Some(ControlLaw::Pd(_))) {
        return names;
    }
    if grows && !matches!(law, Some(ControlLaw::Velocity { .. })) {
        return names;
    }
    let lists: [&[&str]; 2] = match law {
        Some(ControlLaw::Velocity { .. }) => [&FOR_VELOCITY_MOTORS, &[]],
        Some(_) => [&["actuator.latency", "actuator.lag"], &FOR_JOINTS],
        None => [&FOR_JOINTS, &[]],
    };
    names.extend(lists.concat().into_iter().map(String::from));
    for (motor, joint) in study.scenario.joints().iter().enumerate() {
        let Some(gains) = law.and_then(|law| law.gains(motor)) else { break };
        // A gain that each episode states is known, but for the strength that it is multiplied by.
        for (key, _) in [("kp", gains.kp), ("kd", gains.kd)].into_iter().filter(|own| own.1 > 0.0) {
            let own = format!("joint.{}.{key}", joint.name);
            let is_stated = study
                .episode_parameters()
                .any(|name| *name == own || *name == format!("controller.{key}"));
            names.push(if is_stated { format!("joint.{}.strength", joint.name) } else { own });
        }
    }
    names
}

/// Whether an engine can represent a study's world with these values.
pub(crate) fn can_build(engine: &Arc<dyn Engine>, study: &Study, values: &Values) -> Result<()> {
    if study.reference.by_torque {
        return EffortMeter::new(&**engine, &study.experiment(values)).map(drop);
    }
    Batch::new(engine.clone(), vec![study.experiment(values)]).map(drop)
}

impl Plan<'_> {
    pub(crate) fn registry(
        &self,
        values: &Values,
        settings: impl Iterator<Item = Parameter>,
    ) -> Registry {
        let mut registry = Registry::default();
        registry.extend(self.studies().flat_map(|study| study.parameters(values)));
        let values = self.splits[0].judge().scenario.values_with(values);
        registry.extend(settings.map(|p| Parameter {
            default: values.get(&p.name).unwrap_or(&p.default).clone(),
            ..p
        }));
        registry
    }

    /// Whether the simplest model is fitted, and then grown, because nobody says what to fit.
    fn grows_by_default(&self) -> bool {
        let scores_joints = |study: &Study| {
            let mut channels = study.channels.iter().zip(loose_channels(study));
            study.has_full_logs()
                && channels
                    .any(|(own, is_loose)| matches!(own.channel, Channel::Joint(..)) && !is_loose)
        };
        self.fit.is_empty()
            && self.effects != Effects::Only(Vec::new())
            && self.studies().all(|study| study.scenario.fit.is_empty())
            && self.studies().any(scores_joints)
    }

    /// Those that have logs of every joint of a robot on a fixed base.
    fn logged_studies(&self) -> impl Iterator<Item = &Study> {
        self.studies().filter(|own| own.has_full_logs() && loose_channels(own).contains(&false))
    }

    /// The effects that the robot's model may grow by.
    pub(crate) fn chosen_effects(&self) -> Result<Vec<&'static Effect>> {
        let is_chosen = |effect: &&Effect| match &self.effects {
            Effects::Auto => self.grows_by_default(),
            Effects::Only(names) => names.iter().any(|own| own == effect.name),
        };
        let chosen = Vec::from_iter(EFFECTS.iter().filter(is_chosen));
        let has_logs = self.logged_studies().next().is_some();
        require(
            chosen.is_empty() || has_logs,
            "--effects needs logs of every joint's position, from a robot with a fixed base",
        )?;
        Ok(chosen)
    }

    /// What the scenarios themselves ask to have fitted.
    pub(crate) fn listed(&self) -> Result<Vec<FitSpec>> {
        self.studies().flat_map(|study| &study.scenario.fit).map(|text| text.parse()).collect()
    }

    fn default_specs(&self, engine: &dyn Engine, values: &Values) -> Result<Vec<FitSpec>> {
        let unlisted = self.studies().filter(|study| study.scenario.fit.is_empty());
        let mut names = Vec::from_iter(
            unlisted.flat_map(|study| usual_names(study, values, self.grows_by_default())),
        );
        if self.studies().any(has_loose_channel) {
            names.extend(
                engine
                    .parameters()
                    .into_iter()
                    .filter(|p| p.cause == Cause::Contact)
                    .map(|p| p.name),
            );
        }
        self.listed()?.into_iter().map(Ok).chain(names.iter().map(|name| name.parse())).collect()
    }

    /// The axes to fit, without those that the engine cannot represent.
    pub(crate) fn axes(
        &self,
        candidate: &Candidate,
        suspects: &[Suspect],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Axis>> {
        let Candidate { engine, values, .. } = candidate;
        let logged = Vec::from_iter(self.logged_studies());
        let setting = (!logged.is_empty()).then(|| Setting::new(&logged, values));
        let (priors, mut registry) =
            (setting.as_ref().map(joint_priors).unwrap_or_default(), Registry::default());
        let widened = |own: &Parameter| Parameter {
            prior: priors.get(&own.name).copied().or(own.prior),
            ..own.clone()
        };
        registry.extend(self.registry(values, engine.parameters().into_iter()).iter().map(widened));
        let mut axes: Vec<Axis> = Vec::new();
        let specs = if self.fit.is_empty() {
            self.default_specs(&**engine, values)?
        } else {
            self.fit.clone()
        };
        let mut wanted =
            specs.iter().map(|spec| spec.axes(&registry)).collect::<Result<Vec<_>>>()?.concat();
        if let Some(setting) = setting.filter(|own| own.shows_efforts && self.grows_by_default()) {
            wanted.extend(simplest(&setting).finish()?.axes);
        }
        for suspect in
            suspects.iter().filter(|suspect| suspect.may_be_fitted && self.fit.is_empty())
        {
            let parameter = registry.find(&suspect.correction.parameter);
            wanted.extend(
                parameter
                    .map(|p| Axis::new(p, None, Some([suspect.change, suspect.change.abs()])))
                    .transpose()?,
            );
        }
        let is_of_episodes =
            |name: &str| self.studies().flat_map(Study::episode_parameters).any(|own| own == name);
        for name in specs.iter().map(FitSpec::name) {
            require(
                !is_of_episodes(name),
                format!("{name} cannot be fitted, since episodes have values of their own for it"),
            )?;
        }
        for axis in wanted.into_iter().filter(|axis| !is_of_episodes(&axis.parameter.name)) {
            if axis.is_among(&axes) {
                continue;
            }
            let builds = |x| {
                let moved = Axis::values(std::slice::from_ref(&axis), &[x], values);
                self.studies().try_for_each(|study| can_build(engine, study, &moved))
            };
            // An engine may take a scale of exactly 1 and refuse any other, which would stall the search.
            let beside = |()| match builds(axis.start() + NUDGE) {
                refused @ Err(Error::Unsupported(_)) => refused,
                _ => Ok(()),
            };
            match builds(axis.start()).and_then(beside) {
                Err(Error::Unsupported(_)) => {
                    notes.push(format!(
                        "{} cannot represent {}, so that was not fitted.",
                        engine.name(),
                        axis.parameter.name
                    ));
                }
                built => axes.push(built.map(|()| axis)?),
            }
        }
        Ok(axes)
    }
}
