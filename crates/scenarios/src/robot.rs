//! A scenario's robot: its URDF, which joints move, and its parameters.

use std::f64::consts::PI;
use std::path::Path;

use realgap_model::{
    Binder, Cause, Drive, Error, Inertia, Joint, JointKind, JointState, Motor, Parameter, Pose,
    Result, Robot, Scene, Shape, Spread, State,
};

use crate::Library;
use crate::actuator::Encoder;
use crate::experiment::pose_offset;
use crate::file::{OtherJoints, RobotFile, placed};
use crate::scenario::{require, require_distinct};

/// The effort limit, in N·m or N, of a joint whose URDF gives none.
const UNLIMITED_EFFORT: f64 = 1e6;
/// In m/s².
const STANDARD_GRAVITY: f64 = 9.81;

#[derive(Clone, Debug)]
pub struct Arm {
    pub robot: Robot,
    world_from_base: Pose,
    /// The name that the scenario uses for each of its joints, and that joint's body.
    pub joints: Vec<(String, usize)>,
    pub start: Option<Vec<f64>>,
    /// The size of each joint's load.
    loads: Vec<Load>,
}

/// What a joint carries, which sets the scale of its armature, damping and friction.
#[derive(Clone, Copy, Debug)]
struct Load {
    /// Its inertia with all joints at 0, in kg·m² or kg.
    inertia: f64,
    /// The effort that holds it out level against gravity, in N·m or N.
    weight: f64,
}

impl Load {
    fn of_joints(robot: &Robot, joints: &[(String, usize)]) -> Vec<Self> {
        let scene = Scene { bodies: robot.bodies.clone(), ..Scene::default() };
        let poses =
            Vec::from_iter(scene.motions(&scene.rest_state()).iter().map(|m| m.world_from_body));
        let mut carried: Vec<_> = scene
            .bodies
            .iter()
            .zip(&poses)
            .map(|(body, pose)| body.inertia.transformed(pose))
            .collect();
        for (index, body) in scene.bodies.iter().enumerate().rev() {
            if let Some(parent) = body.parent {
                carried[parent] = carried[parent].joined(&carried[index]);
            }
        }
        let of_joint = |&(_, body): &(String, usize)| {
            let Inertia { mass, centre, tensor } =
                carried[body].transformed(&poses[body].inverse());
            let JointKind::Revolute(axis) = scene.bodies[body].joint.kind else {
                return Self { inertia: mass, weight: mass * STANDARD_GRAVITY };
            };
            let inertia = axis.dot(&(tensor * axis)) + mass * centre.cross(&axis).norm_squared();
            // The lever is the radius of gyration, which is not zero even for a balanced load.
            Self { inertia, weight: STANDARD_GRAVITY * (mass * inertia).sqrt() }
        };
        joints.iter().map(of_joint).collect()
    }

    /// Prior deviations of armature, damping and dry friction: a third of the inertia, a damping
    /// ratio of 0.05 for the swinging load, and 5% of its weight.
    fn priors(self) -> [f64; 3] {
        [self.inertia / 3.0, 0.1 * (self.inertia * self.weight).sqrt(), 0.05 * self.weight]
            .map(|deviation| deviation.max(1e-12))
    }
}

/// The index of `name`, which may leave off a prefix that ends in `_` if only one name fits.
pub fn find_by_name(kind: &str, name: &str, known: &[&str]) -> Result<usize> {
    let suffix = format!("_{name}");
    let prefixed: Vec<_> =
        (0..known.len()).filter(|&index| known[index].ends_with(&suffix)).collect();
    (known.iter().position(|&other| other == name))
        .or((prefixed.len() == 1).then(|| prefixed[0]))
        .ok_or_else(|| Error::unknown(kind, name, known.iter().filter(|name| !name.is_empty())))
}

/// The name of each body's joint if it can be driven, and else an empty name.
pub fn leading_joints(robot: &Robot) -> Vec<&str> {
    let leads = |joint: &Joint| joint.kind.has_axis() && joint.mimic.is_none();
    robot
        .bodies
        .iter()
        .map(|body| if leads(&body.joint) { &body.joint.name[..] } else { "" })
        .collect()
}

impl Arm {
    pub fn load(
        file: &RobotFile,
        folder: &Path,
        library: &Library,
        urdf: Option<&Path>,
    ) -> Result<Self> {
        let mut robot = match (urdf, file.urdf.strip_prefix("builtin:")) {
            (Some(path), _) => Robot::load(path)?,
            (None, Some(name)) => {
                Robot::parse(library.text(&format!("fixtures/{name}"))?, name.as_ref())?
            }
            (None, None) => Robot::load(&folder.join(&file.urdf))?,
        };
        let stoppers: Vec<_> =
            robot.problems.iter().filter(|p| p.stops_a_run).map(|p| &p.message[..]).collect();
        require(
            stoppers.is_empty(),
            format!("its robot cannot be simulated:\n  {}", stoppers.join("\n  ")),
        )?;
        let known = leading_joints(&robot);
        let all =
            || known.iter().filter(|name| !name.is_empty()).map(|&name| name.into()).collect();
        let names: Vec<String> = file.joints.clone().unwrap_or_else(all);
        let joints: Vec<_> = (names.into_iter())
            .map(|name| find_by_name("joint", &name, &known).map(|body| (name, body)))
            .collect::<Result<_>>()?;
        require_distinct("joint", joints.iter().map(|&(_, body)| known[body]))?;
        if file.other_joints == OtherJoints::Locked {
            for (index, body) in robot.bodies.iter_mut().enumerate() {
                let leader = body.joint.mimic.map_or(index, |mimic| mimic.leader);
                if body.joint.kind.has_axis() && !joints.iter().any(|joint| joint.1 == leader) {
                    let position = body.joint.mimic.map_or(0.0, |mimic| mimic.offset);
                    body.parent_from_body *= body.joint.kind.displacement(position);
                    body.joint = Joint { name: body.joint.name.clone(), ..Joint::default() };
                }
            }
        }
        let world_from_base = placed(file.position, file.rpy_degrees);
        let loads = Load::of_joints(&robot, &joints);
        let mut arm = Self { robot, world_from_base, joints, start: None, loads };
        if file.start.is_some() || file.start_degrees.is_some() {
            arm.start = Some(arm.positions("[robot] start", &file.start, &file.start_degrees)?);
        }
        Ok(arm)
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
        let (given, needed) = (list.len(), self.joints.len());
        require(given == needed, format!("{place} has {given} values for {needed} joints"))?;
        let in_si =
            |(joint, value): (usize, &f64)| if self.turns(joint) { value * angle } else { *value };
        Ok(list.iter().enumerate().map(in_si).collect())
    }

    pub fn turns(&self, joint: usize) -> bool {
        matches!(self.robot.bodies[self.joints[joint].1].joint.kind, JointKind::Revolute(_))
    }

    /// Adds the robot to an empty scene as part 0, with a motor on each joint if it is driven.
    pub fn bind(
        &self,
        binder: &mut Binder,
        drive: Option<Drive>,
        scene: &mut Scene,
    ) -> Vec<Encoder> {
        scene.bodies.clone_from(&self.robot.bodies);
        let world_from_base = pose_offset(binder, "base", "the robot's base")(self.world_from_base);
        let mass = Parameter::real("robot.mass_scale", 1.0, [0.01, 100.0], "")
            .help("scales every link's mass and inertia");
        let mass_scale = binder.real(mass.fits(Cause::Bodies, Spread::Times(1.1)));
        let padding = Parameter::real("robot.padding", 0.0, [-0.05, 0.05], "m")
            .help("thickens the robot's primitive shapes");
        let padding = binder.real(padding.fits(Cause::Bodies, Spread::Plus(0.002)));
        for body in &mut scene.bodies {
            if body.parent.is_none() {
                body.parent_from_body = world_from_base * body.parent_from_body;
            }
            body.inertia.mass *= mass_scale;
            body.inertia.tensor *= mass_scale;
            body.colliders.iter_mut().for_each(|collider| pad(&mut collider.shape, padding));
        }
        self.bind_tool(binder, scene);
        let geared = if drive == Some(Drive::Velocity) { 0.1 } else { 0.0 };
        let armature = Parameter::real("actuator.armature", geared, [0.0, 1e4], "kg·m²")
            .help("rotor inertia at each joint");
        let priors = self.loads.iter().map(|load| load.priors()[0].ln());
        let typical = (priors.sum::<f64>() / self.loads.len().max(1) as f64).exp();
        let armature =
            binder.real(armature.fits(Cause::Actuator, Spread::Plus(typical.max(geared / 2.0))));
        let encoders = (0..self.joints.len())
            .map(|joint| self.bind_joint(binder, joint, armature, scene))
            .collect();
        if let Some(drive) = drive {
            let most = Parameter::real(
                "actuator.max_effort",
                UNLIMITED_EFFORT,
                [1e-6, UNLIMITED_EFFORT],
                "N·m",
            )
            .help("torque or force limit, where the URDF's is not lower");
            let most = binder.real(most.fits(Cause::Actuator, Spread::Times(2.0)));
            let rated = |body: usize| {
                self.robot.ratings[body].max_effort.map_or(most, |rated| rated.min(most))
            };
            scene.motors = self
                .joints
                .iter()
                .map(|&(_, body)| Motor { body, drive, max_effort: rated(body) })
                .collect();
        }
        encoders
    }

    /// Shifts the shapes of the last joint's link, and all that is mounted on it, in its own frame.
    fn bind_tool(&self, binder: &mut Binder, scene: &mut Scene) {
        let Some(&(_, last)) = self.joints.last() else { return };
        let shift = Pose::from(["x", "y", "z"].map(|axis| {
            let parameter = Parameter::real(format!("tool.{axis}"), 0.0, [-1.0, 1.0], "m")
                .help("shifts the hand on the last joint's link");
            binder.real(parameter.fits(Cause::Bodies, Spread::Plus(0.01)))
        }));
        for collider in &mut scene.bodies[last].colliders {
            collider.body_from_shape = shift * collider.body_from_shape;
        }
        for mounted in scene.bodies.iter_mut().filter(|body| body.parent == Some(last)) {
            mounted.parent_from_body = shift * mounted.parent_from_body;
        }
    }

    fn bind_joint(
        &self,
        binder: &mut Binder,
        index: usize,
        armature: f64,
        scene: &mut Scene,
    ) -> Encoder {
        let (name, body) = &self.joints[index];
        let joint = &mut scene.bodies[*body].joint;
        let [length, inertia, damping, effort] = if self.turns(index) {
            ["rad", "kg·m²", "N·m·s/rad", "N·m"]
        } else {
            ["m", "kg", "N·s/m", "N"]
        };
        let mut bind = |key, default, bounds, unit, help, cause, spread| {
            let parameter = Parameter::real(format!("joint.{name}.{key}"), default, bounds, unit);
            binder.real(parameter.help(help).fits(cause, Spread::Plus(spread)))
        };
        let (positive, of_drive) = ([0.0, 1e6], Cause::Actuator);
        let values = [
            ("armature", armature, inertia, "its rotor inertia"),
            ("damping", joint.damping, damping, "its viscous friction"),
            ("friction", joint.friction, effort, "its dry friction"),
        ];
        let priors = self.loads[index].priors();
        [joint.armature, joint.damping, joint.friction] = std::array::from_fn(|k| {
            let (key, default, unit, help) = values[k];
            bind(key, default, positive, unit, help, of_drive, priors[k].max(default / 2.0))
        });
        let offset_spread = if self.turns(index) { 0.02 } else { 0.002 };
        Encoder {
            offset: bind(
                "offset",
                0.0,
                [-PI, PI],
                length,
                "its true position when it reads 0",
                Cause::Frames,
                offset_spread,
            ),
            scale: bind(
                "scale",
                1.0,
                [0.5, 2.0],
                "",
                "true travel for each unit it reads",
                Cause::Frames,
                0.01,
            ),
            max_speed: self.robot.ratings[*body].max_speed.unwrap_or(f64::INFINITY),
        }
    }

    /// Puts the joints where their encoders read these positions, and their followers with them.
    pub fn pose_joints(
        &self,
        scene: &Scene,
        encoders: &[Encoder],
        readings: &[f64],
        state: &mut State,
    ) {
        for ((&(_, body), encoder), reading) in self.joints.iter().zip(encoders).zip(readings) {
            state[body] = JointState::Axis { position: encoder.position(*reading), velocity: 0.0 };
        }
        scene.follow_leaders(state);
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
