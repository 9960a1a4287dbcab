//! A scenario with every parameter given its value: all that a rollout needs.

use std::f64::consts::PI;

use realgap_engines::World;
use realgap_model::{
    Binder, Cause, JointKind, JointState, Material, Parameter, Pose, Rotation, Scene, Spread,
    State, Trajectory, Values, Vector,
};

use crate::Scenario;
use crate::controller::Control;

/// In s.
const DEFAULT_STEP: f64 = 1e-3;
/// Poses are recorded at least this often, in Hz.
const LEAST_RATE: f64 = 100.0;
/// With more parts than this, pairs of them have no parameters of their own.
const MOST_NAMED_PARTS: usize = 32;

/// One world, ready to be rolled out.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// What is in it. A robot is part 0.
    pub scene: Scene,
    /// How it starts.
    pub start: State,
    /// The step size, in s.
    pub dt: f64,
    /// How long it runs, in s.
    pub duration: f64,
    /// About how often poses are recorded, in s.
    pub sample_interval: f64,
    /// The bodies whose poses are recorded: the scenario's tracks first.
    pub tracked: Vec<usize>,
    /// What drives the motors.
    pub control: Option<Control>,
    /// Where the cameras think the world is.
    pub mocap_from_world: Pose,
    /// Where each track's marker sits on its body.
    pub body_from_markers: Vec<Pose>,
    /// The chosen values, from which an engine reads its settings.
    pub values: Values,
}

/// Declares `prefix.x` to `prefix.yaw`, and gives a function that shifts a pose by them and turns
/// it about its own origin.
pub(crate) fn pose_offset(
    binder: &mut Binder,
    prefix: &str,
    what: &str,
) -> impl Fn(Pose) -> Pose + use<> {
    let mut bind = |key: &str, bound: f64, unit, verb: &str, spread| {
        let parameter = Parameter::real(format!("{prefix}.{key}"), 0.0, [-bound, bound], unit);
        binder.real(
            parameter.help(format!("{verb} {what}")).fits(Cause::Frames, Spread::Plus(spread)),
        )
    };
    let shift = Vector::from(["x", "y", "z"].map(|axis| bind(axis, 1e3, "m", "shifts", 0.01)));
    let [roll, pitch, yaw] =
        ["roll", "pitch", "yaw"].map(|axis| bind(axis, 2.0 * PI, "rad", "turns", 0.02));
    let turn = Rotation::from_euler_angles(roll, pitch, yaw);
    move |pose| Pose::from_parts((pose.translation.vector + shift).into(), turn * pose.rotation)
}

/// The values of the parameters `x` to `yaw` that put a frame at this pose, in m and rad.
pub fn pose_values(pose: &Pose) -> [(&'static str, f64); 6] {
    let (at, (roll, pitch, yaw)) = (pose.translation.vector, pose.rotation.euler_angles());
    [("x", at.x), ("y", at.y), ("z", at.z), ("roll", roll), ("pitch", pitch), ("yaw", yaw)]
}

impl Experiment {
    /// A scene without a controller that starts at rest, with the poses of the `tracked` bodies
    /// recorded for `duration` s.
    pub fn new(scene: Scene, tracked: Vec<usize>, duration: f64) -> Self {
        Self {
            start: scene.rest_state(),
            scene,
            dt: DEFAULT_STEP,
            duration,
            sample_interval: 1.0 / LEAST_RATE,
            body_from_markers: vec![Pose::identity(); tracked.len()],
            tracked,
            control: None,
            mocap_from_world: Pose::identity(),
            values: Values::new(),
        }
    }

    /// Declares every parameter of a scenario, and builds it with their values.
    pub(crate) fn bind(scenario: &Scenario, binder: &mut Binder) -> Self {
        let dt = Parameter::real("dt", DEFAULT_STEP, [1e-7, 0.1], "s").help("the step size");
        let dt = binder.real(dt.fits(Cause::Numerics, Spread::Times(2.0)));
        let mut scene = Scene { gravity: bind_gravity(binder), ..Scene::default() };
        let drive = scenario.program.as_ref().map(|program| program.drive());
        let encoders = scenario.arm.as_ref().map(|arm| arm.bind(binder, drive, &mut scene));
        let links = scene.bodies.len();
        for (index, object) in scenario.objects.iter().enumerate() {
            scene.bodies.push(object.bind(binder, index + 1));
        }
        bind_materials(binder, &mut scene);
        let mut start = scene.rest_state();
        for (state, object) in start[links..].iter_mut().zip(&scenario.objects) {
            if let JointState::Free(motion) = state {
                motion.linear = object.file.velocity.into();
                motion.angular = object.file.angular_velocity.into();
            }
        }
        let mut control = None;
        if let (Some(arm), Some(encoders)) = (&scenario.arm, encoders) {
            let zeros = vec![0.0; encoders.len()];
            arm.pose_joints(&scene, &encoders, arm.start.as_ref().unwrap_or(&zeros), &mut start);
            control = (scenario.program.as_ref())
                .map(|program| Control::bind(binder, &scenario.name, arm, program, encoders));
        }
        let frame = scenario.reference.as_ref().and_then(|reference| reference.frame.as_ref());
        let frame = frame.map_or("frame".into(), |name| format!("frame.{name}"));
        let mut offset = |prefix: &str, what| pose_offset(binder, prefix, what)(Pose::identity());
        let rate = scenario.reference.as_ref().map_or(0.0, |r| r.rate);
        Self {
            mocap_from_world: offset(&frame, "the world as the cameras see it"),
            body_from_markers: (scenario.tracks.iter())
                .map(|track| offset(&format!("marker.{}", track.name), "the marker on its body"))
                .collect(),
            scene,
            start,
            dt,
            duration: scenario.duration,
            sample_interval: 1.0 / rate.max(LEAST_RATE),
            tracked: scenario.tracked.clone(),
            control,
            values: Values::new(),
        }
    }

    /// What an engine is built from.
    pub fn world(&self) -> World<'_> {
        World { scene: &self.scene, dt: self.dt, values: &self.values, tracked: &self.tracked }
    }

    /// What the cameras would record of a track whose body is at this pose.
    pub fn as_recorded(&self, track: usize, world_from_body: &Pose) -> Pose {
        self.mocap_from_world * world_from_body * self.body_from_markers[track]
    }

    /// What the cameras would record of each track, given its body's path.
    pub fn record(&self, paths: &[Trajectory]) -> Vec<Trajectory> {
        let of_track = |track: usize| {
            paths[track]
                .samples()
                .map(|(time, pose)| (time, self.as_recorded(track, pose)))
                .collect()
        };
        (0..self.body_from_markers.len()).map(of_track).collect()
    }
}

fn bind_gravity(binder: &mut Binder) -> Vector {
    let mut bind = |name, default, bounds, unit, help, spread| {
        binder.real(
            Parameter::real(name, default, bounds, unit)
                .help(help)
                .fits(Cause::Bodies, Spread::Plus(spread)),
        )
    };
    let strength =
        bind("gravity.strength", 9.81, [0.0, 1e3], "m/s²", "the acceleration of free fall", 0.2);
    let toward_x =
        bind("gravity.slope_x", 0.0, [-PI / 2.0, PI / 2.0], "rad", "makes +x downhill", 0.01);
    let toward_y =
        bind("gravity.slope_y", 0.0, [-PI / 2.0, PI / 2.0], "rad", "makes +y downhill", 0.01);
    Rotation::from_euler_angles(toward_y, -toward_x, 0.0) * Vector::new(0.0, 0.0, -strength)
}

fn bind_materials(binder: &mut Binder, scene: &mut Scene) {
    let mut bind = |suffix: &str, default: Material, of: &str| {
        let friction =
            Parameter::real(format!("friction{suffix}"), default.friction, [0.0, 10.0], "");
        let restitution =
            Parameter::real(format!("restitution{suffix}"), default.restitution, [0.0, 1.0], "");
        Material {
            friction: binder.real(
                friction
                    .help(format!("Coulomb's μ of {of}"))
                    .fits(Cause::Contact, Spread::Times(1.6)),
            ),
            restitution: binder.real(
                restitution
                    .help(format!("the bounce of {of}"))
                    .fits(Cause::Contact, Spread::Plus(0.1)),
            ),
        }
    };
    scene.material = bind("", Material { friction: 0.5, restitution: 0.0 }, "every pair");
    // Each part's name, number, and whether any of it can move, in alphabetical order.
    let mut parts: Vec<(&str, usize, bool)> = Vec::new();
    for body in &scene.bodies {
        let moves = body.joint.kind != JointKind::Fixed;
        match parts.last_mut().filter(|last| last.1 == body.part) {
            Some(last) => last.2 |= moves,
            None => {
                parts.push((if body.part == 0 { "robot" } else { &body.name }, body.part, moves))
            }
        }
    }
    if parts.len() > MOST_NAMED_PARTS {
        return;
    }
    parts.sort_unstable();
    for (index, first) in parts.iter().enumerate() {
        for second in parts[index + 1..].iter().filter(|second| first.2 || second.2) {
            let material = bind(&format!(".{}.{}", first.0, second.0), scene.material, "this pair");
            if material != scene.material {
                scene
                    .pair_materials
                    .insert((first.1.min(second.1), first.1.max(second.1)), material);
            }
        }
    }
}
