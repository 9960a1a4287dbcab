//! A fit in the user's own model files.
//!
//! A file has one constant dry friction for each joint. Where the fit has a richer law, its constant
//! term alone would be far off, so the joints' losses are fitted again without that law.

use realgap_formats::FittedBody;
use realgap_gap::ErrorFigure;
use realgap_model::{Cause, Result, Values};
use realgap_results::{FileError, Fitted, WrittenBack};
use realgap_scenarios::Scenario;

use crate::Plan;
use crate::diagnosis::mean_errors;
use crate::fit::{Fitter, Solution};

/// A constant effort is written as a spring that is slack this far away, in rad or m.
const FAR_REST: f64 = 1e3;
/// The keys of a joint that every format has, and those that need armature and springs.
const JOINT_KEYS: [&[&str]; 2] =
    [&["damping", "friction"], &["armature", "stiffness", "bias", "cable_stiffness", "cable_rest"]];

/// The last part of the name of a joint's parameter.
fn joint_key(name: &str) -> Option<&str> {
    Some(name.strip_prefix("joint.")?.rsplit_once('.')?.1)
}

fn is_of_friction_law(key: &str) -> bool {
    ["friction_", "stribeck", "presliding", "drag"].iter().any(|start| key.starts_with(start))
}

/// Whether a fitted value is of the robot, and yet has no place in its model file. What is of the
/// sensors, the commands or the contacts is no part of the robot.
fn is_lost(name: &str, cause: Cause, has_springs: bool) -> bool {
    match (cause, joint_key(name)) {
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
        let is_shared =
            |key: &&str| names.iter().filter(|own| joint_key(own) == Some(key)).count() > 1;
        let short = joint_key(name)
            .filter(is_shared)
            .map_or(name.to_string(), |key| format!("joint.*.{key}"));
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
        let without = |mut values: Values, names: &[&str]| {
            values.retain(|name, _| !names.contains(&&name[..]));
            values
                .extend(self.nominal.clone().into_iter().filter(|own| names.contains(&&own.0[..])));
            values
        };
        let of_friction = Vec::from_iter(
            lost.iter().copied().filter(|name| joint_key(name).is_some_and(is_of_friction_law)),
        );
        let mut values = without(solution.values.clone(), &of_friction);
        if let Some(stage) =
            solution.stages.iter().find(|own| own.smooth && !of_friction.is_empty())
        {
            values = fitter.refit(
                stage,
                |axis| {
                    joint_key(&axis.parameter.name).is_some_and(|key| JOINT_KEYS[0].contains(&key))
                },
                values,
            )?;
        }
        let values = without(values, &lost);
        for split in self.splits {
            let (study, scenario) = (split.judge(), &split.judge().scenario);
            if scenario.models().is_empty() {
                continue;
            }
            let all = mean_errors(
                fitter.engine,
                study,
                &[before.clone(), values.clone(), solution.values.clone()],
                fitter.memo,
            )?;
            let of_figure = |(index, figure): (usize, &ErrorFigure)| {
                let [before, exported, fitted] =
                    [0, 1, 2].map(|k| Some(all[k][index]).filter(|own| own.is_finite()));
                FileError {
                    body: figure.name.clone(),
                    unit: figure.unit.clone(),
                    before,
                    exported,
                    fitted,
                }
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
