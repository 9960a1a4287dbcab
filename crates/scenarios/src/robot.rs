//! A scenario's robots: their models, and which joints move.

use std::f64::consts::PI;
use std::ops::Range;

use realgap_formats::{ModelSource, Robot, Severity};
use realgap_model::{Error, JointKind, Pose, Result, require};

use crate::file::{OtherJoints, RobotFile, placed};
use crate::joint_loads::Load;
use crate::mounting;
use crate::names::{find_by_name, leading_joints, require_distinct};

/// `realgap inspect` lists the rest.
const MAX_SHOWN_PROBLEMS: usize = 10;

/// A revolute or prismatic joint of a scenario's robot.
#[derive(Clone, Debug)]
pub struct ScenarioJoint {
    /// What the scenario calls it.
    pub name: String,
    /// What the model calls it.
    pub name_in_model: String,
    /// The body whose joint it is.
    pub body: usize,
    /// Whether it turns, and does not slide.
    pub turns: bool,
    /// Whether it turns without limits, so that a log may wrap its angle.
    pub is_continuous: bool,
    pub(crate) load: Load,
}

impl ScenarioJoint {
    /// The names by which a log may call it.
    pub fn names(&self) -> Vec<&str> {
        vec![&self.name, &self.name_in_model]
    }
}

/// The model file of one of a scenario's robots.
#[derive(Clone, Debug)]
pub struct RobotModel {
    /// The robot's name, if the scenario has several.
    pub name: Option<String>,
    /// The file.
    pub source: ModelSource,
    /// Its bodies in the scene.
    pub bodies: Range<usize>,
}

/// A robot as a scenario sets it up.
#[derive(Clone, Debug)]
pub struct Rig {
    pub robot: Robot,
    pub world_from_base: Pose,
    /// The joints that can move: first the `listed` ones, which a controller drives.
    pub joints: Vec<ScenarioJoint>,
    pub listed: usize,
    /// What each listed joint reads at the start.
    pub start: Option<Vec<f64>>,
    /// The files that its bodies come from.
    pub models: Vec<RobotModel>,
}

impl Rig {
    /// `has_objects` says whether the scene has anything besides robots, and `has_company` whether it
    /// has other robots.
    pub fn new(
        mut robot: Robot,
        file: &RobotFile,
        has_objects: bool,
        has_company: bool,
    ) -> Result<Self> {
        let is_mjcf = robot.mjcf.is_some();
        let touches_itself = file.self_collision.unwrap_or(is_mjcf);
        let solid_roots =
            robot.bodies.iter().filter(|own| own.parent.is_none() && !own.colliders.is_empty());
        let can_be_touched =
            has_objects || has_company || touches_itself || (is_mjcf && solid_roots.count() > 1);
        if file.self_collision == Some(!is_mjcf) || (has_company && !is_mjcf) {
            mounting::set_self_collision(&mut robot, touches_itself);
        }
        let links = Vec::from_iter(robot.bodies.iter().map(|body| &body.name[..]));
        for [a, b] in &file.never_touch {
            let (a, b) = (find_by_name("link", a, &links)?, find_by_name("link", b, &links)?);
            robot.setting.exclusions.insert([a.min(b), a.max(b)]);
        }
        let stops = |severity| {
            severity == Severity::StopsARun
                || (can_be_touched && severity == Severity::StopsContact)
        };
        let stoppers = robot.problems.iter().filter(|own| stops(own.severity));
        let stoppers =
            Vec::from_iter(stoppers.map(|own| &own.message[..]).take(MAX_SHOWN_PROBLEMS))
                .join("\n  ");
        require(stoppers.is_empty(), format!("its robot cannot be simulated:\n  {stoppers}"))?;

        let known = leading_joints(&robot);
        let has_actuators = robot.ratings.iter().any(|own| own.is_actuated);
        let usual = known
            .iter()
            .zip(&robot.ratings)
            .filter(|(name, rated)| !name.is_empty() && rated.is_actuated == has_actuators);
        let mut names =
            file.joints.clone().unwrap_or_else(|| usual.map(|own| own.0.to_string()).collect());
        let mut bodies: Vec<_> =
            names.iter().map(|name| find_by_name("joint", name, &known)).collect::<Result<_>>()?;
        require_distinct("joint", bodies.iter().map(|&body| known[body]))?;
        let listed = names.len();
        let is_free = |&body: &usize| {
            let is_passive = is_mjcf && !robot.ratings[body].is_actuated;
            file.other_joints.map_or(is_passive, |own| own == OtherJoints::Free)
        };
        let others =
            (0..known.len()).filter(|body| !known[*body].is_empty() && !bodies.contains(body));
        let others = Vec::from_iter(others.filter(is_free));
        names.extend(others.iter().map(|&body| known[body].to_owned()));
        bodies.extend(others);
        mounting::lock_all_but(&mut robot, &bodies);
        file.floating.map_or(Ok(()), |own| mounting::set_floating(&mut robot, own))?;
        let joints = names.into_iter().zip(&bodies).zip(Load::of_joints(&robot, &bodies));
        let joints = joints.map(|((name, &body), load)| {
            let joint = &robot.bodies[body].joint;
            let turns = matches!(joint.kind, JointKind::Revolute(_));
            let is_continuous = turns && joint.limits.is_none();
            ScenarioJoint {
                name,
                name_in_model: joint.name.clone(),
                body,
                turns,
                is_continuous,
                load,
            }
        });
        let world_from_base = placed(file.position, file.rpy_degrees);
        let models = vec![RobotModel {
            name: None,
            source: robot.source.clone(),
            bodies: 0..robot.bodies.len(),
        }];
        let mut rig =
            Self { joints: joints.collect(), robot, world_from_base, listed, start: None, models };
        if file.start.is_some() || file.start_degrees.is_some() {
            rig.start = Some(rig.positions("[robot] start", &file.start, &file.start_degrees)?);
        }
        Ok(rig)
    }

    /// Several robots as one, each with its name before those of its links and joints.
    pub fn joined(rigs: Vec<Self>, files: &[RobotFile]) -> Result<Option<Self>> {
        if rigs.len() < 2 {
            return Ok(rigs.into_iter().next());
        }
        let (mut whole, mut joints, mut start) =
            (None::<Robot>, [Vec::new(), Vec::new()], Vec::new());
        let (has_start, mut models) = (rigs.iter().any(|rig| rig.start.is_some()), Vec::new());
        for (mut rig, file) in rigs.into_iter().zip(files) {
            let name = file
                .name
                .as_ref()
                .ok_or(Error::Input("each of several robots needs a `name`".into()))?;
            let (prefix, offset) =
                (format!("{name}_"), whole.as_ref().map_or(0, |own| own.bodies.len()));
            start.extend(rig.start.clone().unwrap_or_else(|| rig.model_start()));
            models.push(RobotModel {
                name: Some(name.clone()),
                source: rig.robot.source.clone(),
                bodies: offset..offset + rig.robot.bodies.len(),
            });
            mounting::rename(&mut rig.robot, &prefix);
            mounting::place(&mut rig.robot.bodies, &mut rig.robot.start, &rig.world_from_base);
            for (index, joint) in rig.joints.into_iter().enumerate() {
                let [name, name_in_model] =
                    [joint.name, joint.name_in_model].map(|own| prefix.clone() + &own);
                joints[usize::from(index >= rig.listed)].push(ScenarioJoint {
                    name,
                    name_in_model,
                    body: joint.body + offset,
                    ..joint
                });
            }
            match &mut whole {
                Some(first) => mounting::append(first, rig.robot),
                None => whole = Some(rig.robot),
            }
        }
        let (listed, start) = (joints[0].len(), has_start.then_some(start));
        Ok(whole.map(|robot| Self {
            robot,
            world_from_base: Pose::identity(),
            joints: joints.concat(),
            listed,
            start,
            models,
        }))
    }

    /// Where each driven joint starts in the model.
    pub fn model_start(&self) -> Vec<f64> {
        self.driven().iter().map(|joint| self.robot.start[joint.body].axis().0).collect()
    }

    /// The links that can move and have mass.
    pub fn weighty_links(&self) -> impl Iterator<Item = usize> {
        let bodies = &self.robot.bodies;
        let moves = |&link: &usize| {
            std::iter::successors(Some(link), |&own| bodies[own].parent)
                .any(|own| bodies[own].joint.kind != JointKind::Fixed)
        };
        (0..bodies.len()).filter(|&link| bodies[link].inertia.mass > 0.0).filter(moves)
    }

    /// The joints that a controller drives.
    pub fn driven(&self) -> &[ScenarioJoint] {
        &self.joints[..self.listed]
    }

    /// One position for each joint, from a list in SI or a list whose angles are in degrees.
    pub fn positions(
        &self,
        place: &str,
        si: &Option<Vec<f64>>,
        degrees: &Option<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let (list, angle) = match (si, degrees) {
            (Some(list), None) => (list, 1.0),
            (None, Some(list)) => (list, PI / 180.0),
            _ => {
                return Err(Error::Input(format!(
                    "{place} needs its joints either in SI or in degrees"
                )));
            }
        };
        let (given, needed) = (list.len(), self.listed);
        require(given == needed, format!("{place} has {given} values for {needed} joints"))?;
        let in_si = |(joint, value): (usize, &f64)| {
            if self.joints[joint].turns { value * angle } else { *value }
        };
        Ok(list.iter().enumerate().map(in_si).collect())
    }
}
