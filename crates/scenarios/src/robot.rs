//! A scenario's robot: its model, which joints move, and the parameters of its links and joints.

use std::f64::consts::PI;

use realgap_formats::{Robot, Severity};
use realgap_model::{
    Binder, Cause, Drive, Error, Inertia, Joint, JointKind, Pose, Prior, Result, Scene, Shape,
    Spec, Vector, require,
};
use realgap_rollout::{Encoder, JointSensor};

use crate::file::{OtherJoints, RobotFile, placed};
use crate::frames::offset_pose;
use crate::joint_loads::Load;
use crate::names::{find_by_name, leading_joints, require_distinct};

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

/// A robot as a scenario sets it up.
#[derive(Clone, Debug)]
pub struct Rig {
    pub robot: Robot,
    world_from_base: Pose,
    /// The joints that can move: first the `listed` ones, which a controller drives.
    pub joints: Vec<ScenarioJoint>,
    pub listed: usize,
    /// What each listed joint reads at the start.
    pub start: Option<Vec<f64>>,
}

impl Rig {
    pub fn new(mut robot: Robot, file: &RobotFile, can_be_touched: bool) -> Result<Self> {
        let stops = |severity| {
            severity == Severity::StopsARun
                || (can_be_touched && severity == Severity::StopsContact)
        };
        let stoppers = robot.problems.iter().filter(|own| stops(own.severity));
        let stoppers = Vec::from_iter(stoppers.map(|own| &own.message[..])).join("\n  ");
        require(stoppers.is_empty(), format!("its robot cannot be simulated:\n  {stoppers}"))?;

        let known = leading_joints(&robot);
        let all = || known.iter().filter(|name| !name.is_empty()).map(|&name| name.to_owned());
        let mut names = file.joints.clone().unwrap_or_else(|| all().collect());
        let mut bodies: Vec<_> =
            names.iter().map(|name| find_by_name("joint", name, &known)).collect::<Result<_>>()?;
        require_distinct("joint", bodies.iter().map(|&body| known[body]))?;
        let listed = names.len();
        if file.other_joints == OtherJoints::Free {
            let others = Vec::from_iter(
                (0..known.len()).filter(|body| !known[*body].is_empty() && !bodies.contains(body)),
            );
            names.extend(others.iter().map(|&body| known[body].to_owned()));
            bodies.extend(others);
        }
        for (index, body) in robot.bodies.iter_mut().enumerate() {
            let leader = body.joint.mimic.map_or(index, |mimic| mimic.leader);
            if body.joint.kind.has_axis() && !bodies.contains(&leader) {
                let position = body.joint.mimic.map_or(0.0, |mimic| mimic.offset);
                body.parent_from_body *= body.joint.kind.displacement(position);
                body.joint = Joint { name: body.joint.name.clone(), ..Joint::default() };
            }
        }
        if file.floating && robot.bodies.iter().all(|body| body.joint.kind != JointKind::Free) {
            require(robot.total_mass() > 0.0, "a floating robot needs a mass")?;
            robot.bodies[0].joint = Joint {
                name: robot.bodies[0].name.clone(),
                kind: JointKind::Free,
                ..Joint::default()
            };
        }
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
        let mut rig =
            Self { joints: joints.collect(), robot, world_from_base, listed, start: None };
        if file.start.is_some() || file.start_degrees.is_some() {
            rig.start = Some(rig.positions("[robot] start", &file.start, &file.start_degrees)?);
        }
        Ok(rig)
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

    /// Adds the robot to an empty scene as part 0, without motors. Gives each joint's sensor.
    pub fn bind(
        &self,
        binder: &mut Binder,
        drive: Option<Drive>,
        scene: &mut Scene,
    ) -> Vec<JointSensor> {
        scene.bodies.clone_from(&self.robot.bodies);
        let world_from_base = offset_pose(binder, "base", "the robot's base", self.world_from_base);
        let mass = Spec::new([0.01, 100.0], "", "scales every link's mass and inertia");
        let mass_scale =
            binder.number("robot.mass_scale", 1.0, mass.fits(Cause::Bodies, Prior::LogNormal(1.1)));
        let padding = Spec::new([-0.05, 0.05], "m", "thickens the robot's primitive shapes");
        let padding =
            binder.number("robot.padding", 0.0, padding.fits(Cause::Bodies, Prior::Normal(0.002)));
        for body in &mut scene.bodies {
            if body.parent.is_none() {
                body.parent_from_body = world_from_base * body.parent_from_body;
            }
            body.inertia.mass *= mass_scale;
            body.inertia.tensor *= mass_scale;
            body.colliders.iter_mut().for_each(|collider| pad(&mut collider.shape, padding));
        }
        if let Some(last) = self.driven().last() {
            bind_tool(binder, scene, last.body);
            bind_payload(
                binder,
                &mut scene.bodies[last.body].inertia,
                0.03 * self.robot.total_mass(),
            );
        }
        let geared = if drive == Some(Drive::Velocity) { 0.1 } else { 0.0 };
        let priors = self.driven().iter().map(|joint| joint.load.priors()[0].ln());
        let typical = (priors.sum::<f64>() / self.listed.max(1) as f64).exp();
        let armature = Spec::new([0.0, 1e4], "kg·m²", "rotor inertia at each joint")
            .fits(Cause::Actuator, Prior::Normal(typical.max(geared / 2.0)));
        let armature = binder.number("actuator.armature", geared, armature);
        let sensor = |(index, joint): (usize, &ScenarioJoint)| {
            let armature = if index < self.listed { armature } else { 0.0 };
            let encoder = bind_joint(binder, joint, armature, &mut scene.bodies[joint.body].joint);
            JointSensor { body: joint.body, encoder }
        };
        self.joints.iter().enumerate().map(sensor).collect()
    }
}

fn bind_shift(binder: &mut Binder, prefix: &str, bound: f64, help: &str) -> Vector {
    let spec = Spec::new([-bound, bound], "m", help).fits(Cause::Bodies, Prior::Normal(0.01));
    ["x", "y", "z"].map(|axis| binder.number(format_args!("{prefix}.{axis}"), 0.0, spec)).into()
}

/// Shifts the shapes of the `last` joint's link, and all that is mounted on it, in its own frame.
fn bind_tool(binder: &mut Binder, scene: &mut Scene, last: usize) {
    let shift =
        Pose::from(bind_shift(binder, "tool", 1.0, "shifts the hand on the last joint's link"));
    for collider in &mut scene.bodies[last].colliders {
        collider.body_from_shape = shift * collider.body_from_shape;
    }
    for mounted in scene.bodies.iter_mut().filter(|body| body.parent == Some(last)) {
        mounted.parent_from_body = shift * mounted.parent_from_body;
    }
}

/// Adds a point mass to a link.
fn bind_payload(binder: &mut Binder, link: &mut Inertia, typical_mass: f64) {
    let mass = Spec::new([0.0, 1e6], "kg", "a point mass on the last joint's link");
    let mass = binder.number(
        "payload.mass",
        0.0,
        mass.fits(Cause::Bodies, Prior::Magnitude(typical_mass)),
    );
    let centre = bind_shift(binder, "payload", 100.0, "where that mass is on the link");
    if mass > 0.0 {
        *link = link.joined(&Inertia { mass, centre, ..Inertia::default() });
    }
}

fn bind_joint(
    binder: &mut Binder,
    own: &ScenarioJoint,
    armature: f64,
    joint: &mut Joint,
) -> Encoder {
    let [length, inertia, damping, effort] = if own.turns {
        ["rad", "kg·m²", "N·m·s/rad", "N·m"]
    } else {
        ["m", "kg", "N·s/m", "N"]
    };
    let mut bind = |key: &str, default, spec: Spec<&str>, cause, deviation| {
        binder.number(
            format_args!("joint.{}.{key}", own.name),
            default,
            spec.fits(cause, Prior::Normal(deviation)),
        )
    };
    let losses = [
        ("armature", armature, inertia, "its rotor inertia"),
        ("damping", joint.damping, damping, "its viscous friction"),
        ("friction", joint.friction, effort, "its dry friction"),
    ];
    let priors = own.load.priors();
    [joint.armature, joint.damping, joint.friction] = std::array::from_fn(|k| {
        let (key, default, unit, help) = losses[k];
        bind(
            key,
            default,
            Spec::new([0.0, 1e6], unit, help),
            Cause::Actuator,
            priors[k].max(default / 2.0),
        )
    });
    let offset = Spec::new([-PI, PI], length, "its true position when it reads 0");
    let scale = Spec::new([0.5, 2.0], "", "true travel for each unit it reads");
    Encoder {
        offset: bind("offset", 0.0, offset, Cause::Frames, if own.turns { 0.02 } else { 0.002 }),
        scale: bind("scale", 1.0, scale, Cause::Frames, 0.01),
    }
}

fn pad(shape: &mut Shape, padding: f64) {
    let padded = |length: f64| (length + padding).max(0.1 * length);
    match shape {
        Shape::Box { half_extents, .. } => *half_extents = half_extents.map(padded),
        Shape::Sphere { radius }
        | Shape::Capsule { radius, .. }
        | Shape::Cylinder { radius, .. } => {
            *radius = padded(*radius);
        }
        Shape::Plane | Shape::Hull(_) => {}
    }
}
