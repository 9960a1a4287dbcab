//! A scenario's world with all its files loaded, from which experiments are built.

use std::f64::consts::PI;
use std::fmt::{self, Display};

use realgap_model::{
    Binder, Cause, Drive, JointKind, JointState, Material, Pose, Prior, Rotation, Scene, Spec,
    Vector,
};
use realgap_rollout::Experiment;

use crate::drives;
use crate::file::LawName;
use crate::frames::offset_pose;
use crate::objects::Object;
use crate::program::Commands;
use crate::robot::Rig;

/// With more parts than this, pairs of them have no parameters of their own.
const MAX_NAMED_PARTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Blueprint {
    /// The scenario's name.
    pub name: String,
    pub rig: Option<Rig>,
    pub commands: Option<Commands>,
    pub objects: Vec<Object>,
    /// Each track's name and body.
    pub tracks: Vec<(String, usize)>,
    /// The prefix of the parameters of each frame that recordings are in.
    pub frames: Vec<String>,
}

impl Blueprint {
    /// Reads every parameter, and builds the world as it is seen in the frame of this number.
    pub fn bind(&self, binder: &mut Binder, frame: usize) -> Experiment {
        let dt = Spec::new([1e-7, 0.1], "s", "the step size")
            .fits(Cause::Numerics, Prior::LogNormal(2.0));
        let dt = binder.number("dt", Experiment::DEFAULT_STEP, dt);
        let mut scene = Scene { gravity: bind_gravity(binder), ..Scene::default() };
        let drive = |own: &Commands| {
            if own.law == LawName::Velocity { Drive::Velocity } else { Drive::Effort }
        };
        let drive = self.commands.as_ref().map(drive);
        let joints =
            self.rig.as_ref().map_or(Vec::new(), |rig| rig.bind(binder, drive, &mut scene));
        let control = self.rig.as_ref().zip(self.commands.as_ref()).map(|(rig, commands)| {
            let encoders = joints[..rig.listed].iter().map(|joint| joint.encoder).collect();
            drives::bind(binder, &self.name, rig, commands, encoders, &mut scene)
        });
        let links = scene.bodies.len();
        for (index, object) in self.objects.iter().enumerate() {
            scene.bodies.push(object.bind(binder, index + 1));
        }
        bind_materials(binder, &mut scene);

        let mut start = scene.rest_state();
        for (state, object) in start[links..].iter_mut().zip(&self.objects) {
            if let JointState::Free(motion) = state {
                motion.linear = object.file.velocity.into();
                motion.angular = object.file.angular_velocity.into();
            }
        }
        let readings =
            self.rig.iter().flat_map(|rig| &rig.start).flatten().chain(std::iter::repeat(&0.0));
        for (joint, &reading) in joints.iter().zip(readings) {
            start[joint.body] =
                JointState::Axis { position: joint.encoder.position(reading), velocity: 0.0 };
        }
        scene.follow_leaders(&mut start);

        let mut offset =
            |prefix: &dyn Display, what| offset_pose(binder, prefix, what, Pose::identity());
        let frames = Vec::from_iter(
            self.frames.iter().map(|own| offset(own, "the world as the cameras see it")),
        );
        let marker = |(name, _): &(String, usize)| {
            offset(&format_args!("marker.{name}"), "the marker on its body")
        };
        Experiment {
            mocap_from_world: frames.get(frame).copied().unwrap_or_default(),
            body_from_markers: self.tracks.iter().map(marker).collect(),
            start,
            dt,
            joints,
            control,
            ..Experiment::new(scene, self.tracks.iter().map(|track| track.1).collect(), 0.0)
        }
    }
}

fn bind_gravity(binder: &mut Binder) -> Vector {
    let mut bind = |name: &str, default, spec: Spec<&str>, deviation| {
        binder.number(name, default, spec.fits(Cause::Bodies, Prior::Normal(deviation)))
    };
    let strength = bind(
        "gravity.strength",
        9.81,
        Spec::new([0.0, 1e3], "m/s²", "the acceleration of free fall"),
        0.2,
    );
    let slope = |help| Spec::new([-PI / 2.0, PI / 2.0], "rad", help);
    let toward_x = bind("gravity.slope_x", 0.0, slope("makes +x downhill"), 0.01);
    let toward_y = bind("gravity.slope_y", 0.0, slope("makes +y downhill"), 0.01);
    Rotation::from_euler_angles(toward_y, -toward_x, 0.0) * Vector::new(0.0, 0.0, -strength)
}

fn bind_materials(binder: &mut Binder, scene: &mut Scene) {
    let mut bind = |pair: Option<[&str; 2]>, default: Material| {
        let suffix = fmt::from_fn(|f| pair.map_or(Ok(()), |[a, b]| write!(f, ".{a}.{b}")));
        let of = if pair.is_some() { "this pair" } else { "every pair" };
        let (slides, bounces) =
            (format_args!("Coulomb's μ of {of}"), format_args!("the bounce of {of}"));
        let friction =
            Spec::new([0.0, 10.0], "", slides).fits(Cause::Contact, Prior::LogNormal(1.6));
        let restitution =
            Spec::new([0.0, 1.0], "", bounces).fits(Cause::Contact, Prior::Normal(0.1));
        Material {
            friction: binder.number(format_args!("friction{suffix}"), default.friction, friction),
            restitution: binder.number(
                format_args!("restitution{suffix}"),
                default.restitution,
                restitution,
            ),
        }
    };
    scene.material = bind(None, Material { friction: 0.5, restitution: 0.0 });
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
    if parts.len() > MAX_NAMED_PARTS {
        return;
    }
    parts.sort_unstable();
    for (index, first) in parts.iter().enumerate() {
        for second in parts[index + 1..].iter().filter(|second| first.2 || second.2) {
            let material = bind(Some([first.0, second.0]), scene.material);
            if material != scene.material {
                scene
                    .pair_materials
                    .insert((first.1.min(second.1), first.1.max(second.1)), material);
            }
        }
    }
}
