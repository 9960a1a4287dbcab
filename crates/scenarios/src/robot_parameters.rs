//! The parameters of a robot's links and joints.

use std::f64::consts::PI;

use realgap_model::{
    Binder, Cause, Drive, Inertia, Joint, Pose, Prior, Scene, Shape, Spec, State, Vector,
};
use realgap_rollout::{Encoder, JointSensor};

use crate::frames::offset_pose;
use crate::link_inertia::bind_inertia;
use crate::robot::{Rig, ScenarioJoint};

impl Rig {
    /// The robot's scene without motors, how it starts, and each joint's sensor.
    pub fn bind(
        &self,
        binder: &mut Binder,
        drive: Option<Drive>,
    ) -> (Scene, State, Vec<JointSensor>) {
        let (mut whole, mut start) = (self.robot.scene(), self.robot.start.clone());
        let scene = &mut whole;
        scene.origin = self.robot.mjcf.as_ref().map(|own| own.origin.clone());
        let world_from_base = offset_pose(binder, "base", "the robot's base", self.world_from_base);
        let mass = Spec::new([0.01, 100.0], "", "scales every link's mass and inertia");
        let mass_scale =
            binder.number("robot.mass_scale", 1.0, mass.fits(Cause::Bodies, Prior::LogNormal(1.1)));
        let padding = Spec::new([-0.05, 0.05], "m", "thickens the robot's primitive shapes");
        let padding =
            binder.number("robot.padding", 0.0, padding.fits(Cause::Bodies, Prior::Normal(0.002)));
        crate::mounting::place(&mut scene.bodies, &mut start, &world_from_base);
        for link in self.weighty_links() {
            bind_inertia(binder, &mut scene.bodies[link]);
        }
        for body in &mut scene.bodies {
            body.inertia = body.inertia.scaled(mass_scale);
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
        let geared =
            if drive == Some(Drive::Velocity) && self.robot.mjcf.is_none() { 0.1 } else { 0.0 };
        let priors = self.driven().iter().map(|joint| joint.load.priors()[0].ln());
        let typical = (priors.sum::<f64>() / self.listed.max(1) as f64).exp();
        let armature = Spec::new([0.0, 1e4], "kg·m²", "rotor inertia at each joint")
            .fits(Cause::Actuator, Prior::Normal(typical.max(geared / 2.0)));
        let armature = binder.number("actuator.armature", geared, armature);
        let sensor = |(index, joint): (usize, &ScenarioJoint)| {
            let armature = if index < self.listed { armature } else { 0.0 };
            bind_joint(binder, joint, armature, &mut scene.bodies[joint.body].joint)
        };
        let sensors = self.joints.iter().enumerate().map(sensor).collect();
        (whole, start, sensors)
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
) -> JointSensor {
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
        ("armature", joint.armature + armature, inertia, "its rotor inertia"),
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
    if joint.stiffness > 0.0 {
        let (stiffness, unit) = (joint.stiffness, if own.turns { "N·m/rad" } else { "N/m" });
        joint.stiffness = bind(
            "stiffness",
            stiffness,
            Spec::new([0.0, 1e12], unit, "of its spring"),
            Cause::Bodies,
            0.2 * stiffness,
        );
    }
    let offset = Spec::new([-PI, PI], length, "its true position when it reads 0");
    let scale = Spec::new([0.5, 2.0], "", "true travel for each unit it reads");
    let encoder = Encoder {
        offset: bind("offset", 0.0, offset, Cause::Frames, if own.turns { 0.02 } else { 0.002 }),
        scale: bind("scale", 1.0, scale, Cause::Frames, 0.01),
    };
    let zero = Spec::new([-1e6, 1e6], effort, "what its effort sensor reads without any effort");
    JointSensor {
        body: own.body,
        encoder,
        effort_offset: bind("effort_offset", 0.0, zero, Cause::Frames, priors[2]),
    }
}

fn pad(shape: &mut Shape, padding: f64) {
    let padded = |length: f64| (length + padding).max(0.1 * length);
    match shape {
        Shape::Box { half_extents, .. } | Shape::Ellipsoid { radii: half_extents } => {
            *half_extents = half_extents.map(padded)
        }
        Shape::Sphere { radius }
        | Shape::Capsule { radius, .. }
        | Shape::Cone { radius, .. }
        | Shape::Cylinder { radius, .. } => {
            *radius = padded(*radius);
        }
        Shape::Plane | Shape::Hull(_) => {}
    }
}
