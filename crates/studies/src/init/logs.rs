//! Drafts a scenario from logs of a robot's joints.

use std::path::Path;

use realgap_engines::Catalogue;
use realgap_formats::Robot;
use realgap_gap::{Detail, Selection, Study};
use realgap_model::{Error, Quantity, Result, Values, require};
use realgap_recordings::{ColumnMap, Field, JointLog, read_log};
use realgap_scenarios::{Library, Scenario, Scoring, leading_joints};

use super::columns::{LoggedJoint, mapped_joints, numbered_by_model, overrun};
use super::draft::Draft;
use super::gains::{inertias, regressed};
use super::log_template::{Gain, LogTemplate, SINGLE_LOG_FIT_PERCENT};
use super::matching::is_named_after;
use super::paths::seen_from;
use super::toml_text::list;

/// Beside the regressed gains, critically damped loops of these natural frequencies are tried, in rad/s.
const BANDWIDTHS: [f64; 4] = [8.0, 20.0, 50.0, 150.0];
/// They are tried on so many s of each fit run.
const TRIED_SECONDS: f64 = 20.0;

fn has(joint: &LoggedJoint, field: Field) -> bool {
    joint.signals.get(field).is_some()
}

fn is_measured(joint: &LoggedJoint) -> bool {
    Quantity::ALL.iter().any(|&quantity| has(joint, Field::Measured(quantity)))
}

/// Whether a joint's commands call for a kp, and for a kd.
fn needs_gains(joint: &LoggedJoint) -> [bool; 2] {
    let [position, velocity, _] =
        Quantity::ALL.map(|quantity| has(joint, Field::Commanded(quantity)));
    [position, position || velocity]
}

/// One log, with the model's joints found in it.
struct Survey {
    log: JointLog,
    joints: Vec<LoggedJoint>,
    /// The user's mappings, and those of numbered columns.
    map: ColumnMap,
}

impl Draft {
    fn survey(&self, file: &Path, robot: &Robot) -> Result<Survey> {
        let log = read_log(file, &self.read, &self.map)?;
        let find = || {
            let (joints, map) = mapped_joints(&log, robot, &self.map)?;
            let (headings, known) = (list(log.headings().take(30)), leading_joints(robot));
            let first = known.iter().find(|name| !name.is_empty()).unwrap_or(&"JOINT");
            require(
                joints.iter().any(is_measured),
                format!(
                    "no column is a measurement of a joint, such as `{first}.position`. It has {headings}; say which is which with --map"
                ),
            )?;
            Ok((joints, map))
        };
        let (joints, map) = find().map_err(|error: Error| error.within(file.display()))?;
        Ok(Survey { log, joints, map })
    }

    /// Whether the recordings are logs of the joints. With `commands`, poses come first.
    pub(super) fn has_joint_logs(&self, robot: &Robot) -> Result<bool> {
        if (!self.map.is_empty() && self.commands.is_none())
            || self.score.is_some()
            || self.gains != [None; 2]
        {
            return Ok(true);
        }
        let Some(given) = self.recordings.first() else { return Ok(false) };
        let files = self.candidates(given)?;
        let has_poses =
            || files.iter().any(|file| realgap_recordings::read(file, &self.read).is_ok());
        let has_joints = || files.iter().any(|file| self.survey(file, robot).is_ok());
        if self.commands.is_some() || self.body.is_some() || self.link.is_some() {
            return Ok(!has_poses() && has_joints());
        }
        // A table of numbers with no poses in it is best explained by what a joint log lacks.
        let is_a_table = || files.iter().any(|file| read_log(file, &self.read, &self.map).is_ok());
        Ok(has_joints() || (!has_poses() && is_a_table()))
    }

    pub(super) fn guess_from_logs(
        &self,
        robot: &Robot,
        path: &Path,
        library: &Library,
    ) -> Result<LogTemplate> {
        let found = self.find_recordings(|file| self.survey(file, robot).map(drop))?;
        let Survey { log, joints, map } = self.survey(&found.files[0], robot)?;
        let mut notes = Vec::from_iter(
            robot.problems.iter().map(|own| format!("In the model: {}.", own.message)),
        );
        notes.extend(found.notes);
        notes.extend(describe(robot, &joints, found.files.len()));
        let guessed = map.iter().filter(|own| self.map.iter().all(|given| given.0 != own.0));
        if let guessed @ [_, ..] = &Vec::from_iter(guessed.map(|own| &own.1.column))[..] {
            notes.push(format!("The numbered columns {} are taken to be the joints in the model's order. Check that.", list(guessed)));
        }
        let map = numbered_by_model(&map, &joints, robot)?;
        let is_commanded = joints.iter().any(|own| own.signals.is_commanded());
        let commands =
            self.commands.as_ref().map(|file| seen_from(&self.folder, file)).transpose()?;
        let score = self.score.unwrap_or_else(|| {
            usual_scoring(&joints, is_commanded || commands.is_some(), &mut notes)
        });
        let tracks = self.tracks(&found.files[0], robot);
        let holds_base = tracks.is_empty()
            && robot.bodies[robot.base].joint.kind == realgap_model::JointKind::Free;
        if holds_base {
            notes.push(
                "The logs have no pose of the floating base, so it is held where it starts.".into(),
            );
        }
        let mut template = LogTemplate {
            holds_base,
            name: self.name()?,
            model: seen_from(&self.folder, &self.model)?,
            joints: joints.iter().map(|own| own.name.clone()).collect(),
            is_driven: (is_commanded || commands.is_some()) && score != Scoring::Torque,
            commands: commands.map(|file| (file, self.quantity.unwrap_or_default())),
            tracks,
            quantities: Quantity::ALL
                .into_iter()
                .filter(|&q| joints.iter().any(|own| has(own, Field::Measured(q))))
                .collect(),
            files: found.glob,
            exclude: found.exclude,
            is_single: found.files.len() == 1,
            read: self.read.clone(),
            constants: log.constants.keys().cloned().collect(),
            gains: Vec::new(),
            score,
            map,
            notes,
        };
        let mut scenario = Scenario::parse(&template.to_string(), path, library, None)?;
        let needs_choice = template.is_driven
            && template.commands.is_none()
            && joints.iter().any(|own| needs_gains(own)[1]);
        // Only runs that a fit may see go into the gains. Reading them also proves that all can be read.
        scenario.duration = if template.is_single { scenario.duration } else { TRIED_SECONDS };
        let study = Study::load(&scenario, library, None, Selection::Fit, 0)?;
        if needs_choice {
            self.choose_gains(&study, robot, &log, &joints, &mut template)?;
        }
        Ok(template)
    }

    /// The recorded bodies that are named after a link, each with that link.
    fn tracks(&self, file: &Path, robot: &Robot) -> Vec<[String; 2]> {
        let bodies =
            realgap_recordings::read(file, &self.read).map_or(Vec::new(), |own| own.bodies);
        let with_link = |body: &realgap_recordings::TrackedBody| {
            let link = robot.bodies.iter().find(|link| is_named_after(&body.name, &link.name))?;
            Some([link.name.clone(), body.name.clone()])
                .filter(|_| !body.trajectory.times.is_empty())
        };
        bodies.iter().filter_map(with_link).collect()
    }

    /// Gives the template those of several sets of gains with which the fit runs are simulated best.
    fn choose_gains(
        &self,
        study: &Study,
        robot: &Robot,
        log: &JointLog,
        joints: &[LoggedJoint],
        template: &mut LogTemplate,
    ) -> Result<()> {
        let scene = robot.scene();
        let inertias = inertias(&scene, &log.times, joints);
        let damped = |bandwidth: f64| {
            Vec::from_iter(
                inertias.iter().map(|own| [own * bandwidth.powi(2), 2.0 * own * bandwidth]),
            )
        };
        let rows =
            log.times.len() * if template.is_single { SINGLE_LOG_FIT_PERCENT } else { 100 } / 100;
        let mut estimates = regressed(&scene, &log.times, joints, rows);
        for ((own, usual), inertia) in
            estimates.iter_mut().zip(damped(BANDWIDTHS[1])).zip(&inertias)
        {
            let kp = Some(own[0]).filter(|kp| *kp > 0.0).unwrap_or(usual[0]);
            *own = [kp, Some(own[1]).filter(|kd| *kd > 0.0).unwrap_or(0.2 * (kp * inertia).sqrt())];
        }
        let of_model = Vec::from_iter(joints.iter().map(|own| robot.ratings[own.body].gains));
        let of_model = of_model.iter().all(|own| own[0] > 0.0).then_some(of_model);
        let gains_of = |values: &Vec<[f64; 2]>| {
            let of_joint = joints.iter().zip(values).flat_map(|(joint, own)| {
                let wanted =
                    ["kp", "kd"].into_iter().enumerate().filter(|(k, _)| needs_gains(joint)[*k]);
                wanted.map(|(k, key)| {
                    let stated =
                        log.constant(key).ok().filter(|own| *own > 0.0 && self.gains[k].is_none());
                    Gain {
                        joint: joint.name.clone(),
                        key,
                        value: self.gains[k].unwrap_or(own[k]),
                        stated,
                    }
                })
            });
            Vec::from_iter(of_joint)
        };
        let sets = Vec::from_iter(
            of_model
                .into_iter()
                .chain([estimates])
                .chain(BANDWIDTHS.map(damped))
                .map(|own| gains_of(&own)),
        );
        let values = |set: &Vec<Gain>| {
            Values::from_iter(set.iter().map(|own| (own.name(), own.value.into())))
        };
        let setups = Vec::from_iter(sets.iter().map(|set| study.setup(&values(set))));
        let simulated = study.simulate(&*Catalogue::default().get("pgs")?, &setups, Detail::Errors);
        let error =
            |own: Result<_>| Ok(study.errors(&own?).map_or(f64::INFINITY, |errors| errors[0]));
        let errors: Vec<f64> = simulated.into_iter().map(error).collect::<Result<_>>()?;
        let best = (0..sets.len())
            .min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
            .expect("there are sets");
        template.gains.clone_from(&sets[best]);
        if self.gains.contains(&None) {
            template.notes.push("The PD gains are estimated from the runs that are not held out. If you know them, put them in [parameters].".into());
        }
        Ok(())
    }
}

fn describe(robot: &Robot, joints: &[LoggedJoint], files: usize) -> Vec<String> {
    let fields = |field: fn(Quantity) -> Field| {
        let present = Quantity::ALL
            .into_iter()
            .filter(|&own| joints.iter().any(|joint| has(joint, field(own))));
        Some(Vec::from_iter(present.map(Quantity::name)).join(", "))
            .filter(|own| !own.is_empty())
            .unwrap_or("nothing".into())
    };
    let all = leading_joints(robot).iter().filter(|name| !name.is_empty()).count();
    let others = if joints.len() < all { " The others are locked at 0." } else { "" };
    let logs = if files == 1 { "The log has".into() } else { format!("The {files} logs have") };
    let summary = format!(
        "{logs} {} of {all} joints. Measured: {}. Commanded: {}.{others}",
        joints.len(),
        fields(Field::Measured),
        fields(Field::Commanded)
    );
    let cautions = joints.iter().filter_map(|own| {
        overrun(
            &robot.bodies[own.body].joint,
            own.signals.get(Field::Measured(Quantity::Position))?,
        )
    });
    [summary].into_iter().chain(cautions).collect()
}

fn usual_scoring(joints: &[LoggedJoint], has_commands: bool, notes: &mut Vec<String>) -> Scoring {
    let all = |field| joints.iter().all(|own| has(own, field));
    let is_servoed = !joints.iter().any(|own| own.signals.is_commanded())
        || all(Field::Commanded(Quantity::Position));
    let has_efforts = joints.iter().any(|own| has(own, Field::Measured(Quantity::Effort)));
    let (score, why) = match (has_commands, all(Field::Measured(Quantity::Position))) {
        (true, _) if is_servoed => return Scoring::OpenLoop,
        (_, false) => return Scoring::OpenLoop,
        (true, true) => (
            Scoring::Windows,
            "A joint without position commands drifts, so the logs are scored in windows.",
        ),
        (false, true) if has_efforts => (
            Scoring::Torque,
            "There are no commands, so the logs are scored by the torque that their motion needs.",
        ),
        (false, true) => (
            Scoring::Windows,
            "There are no commands or efforts, so the joints swing freely, and are scored in windows.",
        ),
    };
    notes.push(why.into());
    score
}
