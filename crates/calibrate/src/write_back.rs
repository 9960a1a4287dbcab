//! A fit in the user's own model files.
//!
//! A file holds only part of a fit. Leaving out the rest would leave that part biased, so it is
//! fitted again by itself, and the file's error is that of this second fit.

use realgap_formats::FittedBody;
use realgap_gap::ErrorFigure;
use realgap_model::{Cause, Result, Values};
use realgap_results::{FileError, Fitted, WrittenBack};
use realgap_scenarios::Scenario;

use crate::diagnosis::mean_errors;
use crate::fit::{Fitter, Solution};
use crate::{Axis, Plan};

/// A constant effort is written as a spring that is slack this far away, in rad or m.
const FAR_REST: f64 = 1e3;
/// The keys of a joint that every format has, and those that need armature and springs.
const JOINT_KEYS: [&[&str]; 2] =
    [&["damping", "friction"], &["armature", "stiffness", "bias", "cable_stiffness", "cable_rest"]];

/// Whether a fitted value is of the robot, and yet has no place in its model file. What is of the
/// sensors, the commands or the contacts is no part of the robot.
fn is_lost(name: &str, cause: Cause, has_springs: bool) -> bool {
    let joint_key = name.strip_prefix("joint.").and_then(|own| own.rsplit('.').next());
    match (cause, joint_key) {
        (Cause::Bodies | Cause::Actuator, Some(key)) => {
            !JOINT_KEYS[..=usize::from(has_springs)].concat().contains(&key)
        }
        (Cause::Actuator | Cause::Timing, _) => !(has_springs && name == "actuator.armature"),
        (Cause::Bodies, _) => {
            ["payload.", "tool.", "robot.padding"].iter().any(|own| name.starts_with(own))
        }
        _ => false,
    }
}

/// Each body of a scenario's robots as a file should have it.
fn fitted_bodies(scenario: &Scenario, values: &Values) -> Vec<FittedBody> {
    let mut values = values.clone();
    values.insert("payload.mass".into(), 0.0.into());
    let experiment = scenario.experiment(&values);
    let mut bodies = Vec::from_iter(
        experiment.scene.bodies.iter().map(|body| FittedBody { body: body.clone(), zero: 0.0 }),
    );
    for (number, sensor) in experiment.joints.iter().enumerate() {
        bodies[sensor.body].zero = sensor.encoder.offset;
        bodies[sensor.body].body.joint.damping -= experiment.back_emf(number);
    }
    for effects in
        experiment.effects.iter().filter(|own| own.bias != 0.0 || own.cable_stiffness > 0.0)
    {
        let joint = &mut bodies[effects.body].body.joint;
        let at_rest = effects.bias + joint.stiffness * (joint.spring_rest - effects.cable_rest);
        joint.stiffness = (joint.stiffness + effects.cable_stiffness).max(at_rest.abs() / FAR_REST);
        joint.spring_rest = effects.cable_rest + at_rest / joint.stiffness;
    }
    bodies
}

/// The names, with `*` for the joint if several joints have one key.
pub(crate) fn summarised(names: &[impl AsRef<str>]) -> Vec<String> {
    let (names, mut summary) = (Vec::from_iter(names.iter().map(AsRef::as_ref)), Vec::new());
    for name in &names {
        let key = name
            .strip_prefix("joint.")
            .and_then(|own| own.rsplit_once('.'))
            .map(|own| format!(".{}", own.1));
        let is_shared = |key: &String| {
            names.iter().filter(|own| own.starts_with("joint.") && own.ends_with(key)).count() > 1
        };
        let short = key.filter(is_shared).map_or(name.to_string(), |key| format!("joint.*{key}"));
        summary.extend((!summary.contains(&short)).then_some(short));
    }
    summary
}

/// A copy of one robot's model.
pub struct FittedModel {
    /// The robot's name, if its scenario has several.
    pub robot: Option<String>,
    /// The model and the files that it names, each by its path within one folder. The model comes first.
    pub files: Vec<(String, Vec<u8>)>,
    /// What it lacks, and its error. `file` is that first path.
    pub report: WrittenBack,
}

impl Plan<'_> {
    /// A copy of each robot's model with a fit in it. `before` is what the fit started from.
    pub(crate) fn write_back(
        &self,
        fitter: &Fitter,
        solution: &Solution,
        parameters: &[Fitted],
        before: &Values,
    ) -> Result<Vec<FittedModel>> {
        let mut copies = Vec::new();
        let models = || self.splits.iter().flat_map(|split| split.judge().scenario.models());
        let has_springs = models().all(|own| own.source.has_armature_and_springs());
        // Values that an earlier fit left are lost like this one's.
        let registry = self.registry(&Values::new(), std::iter::empty());
        let is_fitted = |name: &str| {
            parameters.iter().any(|own| own.name == name && own.after != own.before)
                || (before.contains_key(name) && !self.nominal.contains_key(name))
        };
        let lost = registry.iter().filter(|own| {
            is_fitted(&own.name)
                && is_lost(&own.name, own.cause, has_springs)
                && !own.name.ends_with(".reference")
        });
        let lost = Vec::from_iter(lost.map(|own| &own.name[..]));
        let mut values = solution.values.clone();
        values.retain(|name, _| !lost.contains(&&name[..]));
        values.extend(self.nominal.clone().into_iter().filter(|own| lost.contains(&&own.0[..])));
        if let Some(stage) = solution
            .stages
            .iter()
            .find(|own| own.smooth && !lost.is_empty() && models().next().is_some())
        {
            let is_held = |axis: &Axis| {
                matches!(axis.parameter.cause, Cause::Actuator | Cause::Bodies)
                    && !is_lost(&axis.parameter.name, axis.parameter.cause, has_springs)
            };
            values = fitter.refit(stage, is_held, values)?;
        }
        for split in self.splits {
            let (study, scenario) = (split.judge(), &split.judge().scenario);
            if scenario.models().is_empty() {
                continue;
            }
            let both = mean_errors(
                fitter.engine,
                study,
                &[values.clone(), solution.values.clone()],
                fitter.memo,
            )?;
            let of_figure = |(index, figure): (usize, &ErrorFigure)| {
                let [exported, fitted] =
                    [0, 1].map(|k| Some(both[k][index]).filter(|own| own.is_finite()));
                FileError { body: figure.name.clone(), unit: figure.unit.clone(), exported, fitted }
            };
            let (errors, bodies) = (
                Vec::from_iter(study.figures.iter().enumerate().map(of_figure)),
                fitted_bodies(scenario, &values),
            );
            for model in scenario.models() {
                let files = model.source.write_back(&bodies[model.bodies.clone()])?.files;
                let report = WrittenBack {
                    scenario: scenario.name.clone(),
                    file: files[0].0.clone(),
                    lost: summarised(&lost),
                    errors: errors.clone(),
                };
                copies.push(FittedModel { robot: model.name.clone(), files, report });
            }
        }
        Ok(copies)
    }
}
