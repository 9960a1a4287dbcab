//! Which parameters a calibration fits: those asked for, or a sensible list.

use realgap_engines::Engine;
use realgap_gap::{Candidate, Study};
use realgap_model::{Cause, Error, Parameter, Registry, Result, Values};

use crate::objective::{has_loose_track, is_loose};
use crate::settling::Suspect;
use crate::{Axis, FitSpec, Plan};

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

    /// What the scenarios themselves ask to have fitted.
    pub(crate) fn listed(&self) -> Result<Vec<FitSpec>> {
        self.studies().flat_map(|study| &study.scenario.fit).map(|text| text.parse()).collect()
    }

    fn default_specs(&self, engine: &dyn Engine) -> Result<Vec<FitSpec>> {
        let mut names = Vec::new();
        for study in self.studies().filter(|study| study.scenario.fit.is_empty()) {
            for (index, track) in study.scenario.tracks.iter().enumerate() {
                let list = if is_loose(study, index) { &FOR_AN_OBJECT[..] } else { &FOR_A_ROBOT };
                names.extend(list.iter().flat_map(|name| {
                    ["x", "y", "z"].map(|axis| name.replace("{x}", axis).replace("{}", &track.name))
                }));
            }
        }
        if self.studies().any(has_loose_track) {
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
        let registry = self.registry(values, engine.parameters().into_iter());
        let mut axes: Vec<Axis> = Vec::new();
        let specs =
            if self.fit.is_empty() { self.default_specs(&**engine)? } else { self.fit.clone() };
        let mut wanted =
            specs.iter().map(|spec| spec.axes(&registry)).collect::<Result<Vec<_>>>()?.concat();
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
        for axis in wanted {
            if axes.iter().any(|known| known.parameter.name == axis.parameter.name) {
                continue;
            }
            let moved = Axis::values(std::slice::from_ref(&axis), &[axis.start()], values);
            let builds =
                |study: &Study| engine.build(&[study.experiment(&moved).world()]).map(drop);
            match self.studies().try_for_each(builds) {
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
