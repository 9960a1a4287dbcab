//! A scenario's world with all its files loaded, from which experiments are built.

use std::f64::consts::PI;
use std::fmt::Display;

use realgap_model::{
    Binder, Body, Cause, Drive, JointState, Pose, Prior, Rotation, STANDARD_GRAVITY, Spec, Vector,
};
use realgap_rollout::Experiment;

use crate::drives;
use crate::file::LawName;
use crate::frames::offset_pose;
use crate::joint_effects::bind_effects;
use crate::materials::bind_materials;
use crate::objects::Object;
use crate::program::Commands;
use crate::robot::Rig;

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
        let gravity = bind_gravity(binder, self.rig.as_ref().map(|rig| rig.robot.setting.gravity));
        let drive = |own: &Commands| {
            if own.law == LawName::Velocity { Drive::Velocity } else { Drive::Effort }
        };
        let drive = self.commands.as_ref().map(drive);
        let (mut scene, mut start, joints) =
            self.rig.as_ref().map(|rig| rig.bind(binder, drive)).unwrap_or_default();
        scene.gravity = gravity;
        let control = self.rig.as_ref().zip(self.commands.as_ref()).map(|(rig, commands)| {
            let encoders = joints[..rig.listed].iter().map(|joint| joint.encoder).collect();
            drives::bind(binder, &self.name, rig, commands, encoders, &mut scene)
        });
        let effects = self.rig.as_ref().map(|rig| {
            bind_effects(binder, &rig.joints, if control.is_some() { rig.listed } else { 0 })
        });
        let links = scene.bodies.len();
        for (index, object) in self.objects.iter().enumerate() {
            scene.bodies.push(object.bind(binder, index + 1));
        }
        bind_materials(binder, &mut scene);

        start.extend(scene.bodies[links..].iter().map(Body::rest_state));
        for (state, object) in start[links..].iter_mut().zip(&self.objects) {
            if let JointState::Free(motion) = state {
                motion.linear = object.file.velocity.into();
                motion.angular = object.file.angular_velocity.into();
            }
        }
        let stated = self.rig.as_ref().and_then(|rig| rig.start.as_ref());
        for (index, joint) in joints.iter().enumerate() {
            let in_model = start[joint.body].axis();
            let (reading, velocity) =
                stated.and_then(|own| own.get(index)).map_or(in_model, |&own| (own, 0.0));
            start[joint.body] =
                JointState::Axis { position: joint.encoder.position(reading), velocity };
        }
        // A keyframe is taken as it is.
        if stated.is_some() || scene.origin.is_none() {
            scene.follow_leaders(&mut start);
        }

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
            effects: effects.unwrap_or_default(),
            control,
            ..Experiment::new(scene, self.tracks.iter().map(|track| track.1).collect(), 0.0)
        }
    }
}

fn bind_gravity(binder: &mut Binder, of_model: Option<Vector>) -> Vector {
    let usual = of_model.unwrap_or(Vector::new(0.0, 0.0, -STANDARD_GRAVITY));
    let mut bind = |name: &str, default, spec: Spec<&str>, deviation| {
        binder.number(name, default, spec.fits(Cause::Bodies, Prior::Normal(deviation)))
    };
    let strength = bind(
        "gravity.strength",
        usual.norm(),
        Spec::new([0.0, 1e3], "m/s²", "the acceleration of free fall"),
        0.2,
    );
    let slope = |help| Spec::new([-PI / 2.0, PI / 2.0], "rad", help);
    let toward_x = bind("gravity.slope_x", 0.0, slope("makes +x downhill"), 0.01);
    let toward_y = bind("gravity.slope_y", 0.0, slope("makes +y downhill"), 0.01);
    Rotation::from_euler_angles(toward_y, -toward_x, 0.0)
        * (usual.try_normalize(0.0).unwrap_or(-Vector::z()) * strength)
}
