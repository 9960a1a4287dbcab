//! What a scene may have that not every engine can represent.

use crate::{Error, JointKind, Result, Scene, Shape};

/// Something beyond trees of simple joints whose parts touch each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Shapes of one part that touch, each pair by its own rules.
    SelfCollision,
    /// Friction against spinning and rolling.
    RollingFriction,
    /// [`crate::Turning::spread`].
    SpreadFriction,
    /// [`Shape::Cone`].
    Cone,
    /// [`Shape::Ellipsoid`].
    Ellipsoid,
    /// [`JointKind::Ball`], with armature, damping and dry friction.
    BallJoint,
    /// A spring or a limit on such a joint.
    BallSpringOrLimit,
    /// A spring on a revolute or prismatic joint.
    Spring,
    /// [`Scene::loops`].
    Loop,
    /// [`Scene::tendons`] and [`Scene::transmissions`].
    Tendon,
    /// [`Scene::fluid`].
    Fluid,
    /// [`Scene::gravity_compensation`].
    GravityCompensation,
    /// [`Scene::impact_friction_scale`].
    ImpactFriction,
}

impl Feature {
    /// Each feature.
    pub const ALL: [Self; 13] = [
        Self::Tendon,
        Self::Loop,
        Self::BallJoint,
        Self::BallSpringOrLimit,
        Self::Spring,
        Self::Ellipsoid,
        Self::Cone,
        Self::Fluid,
        Self::GravityCompensation,
        Self::SelfCollision,
        Self::RollingFriction,
        Self::SpreadFriction,
        Self::ImpactFriction,
    ];

    /// Words for the first instance of it in a scene.
    pub fn find(self, scene: &Scene) -> Option<String> {
        let joint = |what: &str, is_it: fn(&crate::Joint) -> bool| {
            let body = scene.bodies.iter().find(|body| is_it(&body.joint))?;
            Some(format!("{what} `{}`", body.joint.name))
        };
        let shape = |what: &str, is_it: fn(&Shape) -> bool| {
            let has_one = |body: &&crate::Body| body.colliders.iter().any(|own| is_it(&own.shape));
            Some(format!("the {what} on `{}`", scene.bodies.iter().find(has_one)?.name))
        };
        let rolls = |own: &crate::Turning| own.spinning + own.rolling > 0.0;
        let between = |pair: crate::ShapePair| {
            let [a, b] = pair.shapes.map(|(body, _)| &scene.bodies[body].name);
            format!("between `{a}` and `{b}`")
        };
        match self {
            Self::SelfCollision => Some(format!(
                "contact within a model, as {}",
                between(scene.touching_within_parts().next()?)
            )),
            Self::RollingFriction if scene.parts_resist(rolls) => {
                let pair = scene.touching_shapes().find(|pair| rolls(&pair.turning))?;
                Some(format!("spinning or rolling friction {}", between(pair)))
            }
            Self::RollingFriction => {
                let pair = scene.touching_within_parts().find(|pair| rolls(&pair.turning))?;
                Some(format!(
                    "spinning or rolling friction {}; rolling_friction_scale=0 leaves it out",
                    between(pair)
                ))
            }
            Self::SpreadFriction => scene
                .parts_resist(|own| own.spread > 0.0)
                .then(|| "friction that is spread over a face".into()),
            Self::Ellipsoid => shape("ellipsoid", |own| matches!(own, Shape::Ellipsoid { .. })),
            Self::Cone => shape("cone", |own| matches!(own, Shape::Cone { .. })),
            Self::BallJoint => joint("the ball joint", |own| own.kind == JointKind::Ball),
            Self::BallSpringOrLimit => joint("the spring or limit of the ball joint", |own| {
                own.kind == JointKind::Ball && (own.stiffness != 0.0 || own.limits.is_some())
            }),
            Self::Spring => {
                joint("the spring of", |own| own.kind.has_axis() && own.stiffness != 0.0)
            }
            Self::Loop => Some(format!("the closed loop `{}`", scene.loops.first()?.name)),
            Self::Tendon => Some(format!("the tendon `{}`", scene.tendons.first()?.name)),
            Self::ImpactFriction => scene
                .impact_friction_scale
                .map(|_| "friction that differs between impact and sliding".into()),
            Self::Fluid => scene.fluid.map(|_| "the drag of a fluid".into()),
            Self::GravityCompensation => {
                let body = *scene.gravity_compensation.keys().next()?;
                Some(format!("gravity compensation on `{}`", scene.bodies[body].name))
            }
        }
    }
}

impl Scene {
    /// Refuses, by name, the first feature of this scene that is not among the `supported`.
    pub fn require_only(&self, supported: &[Feature]) -> Result<()> {
        let mut others = Feature::ALL.into_iter().filter(|own| !supported.contains(own));
        others.find_map(|own| own.find(self)).map_or(Ok(()), |words| Err(Error::Unsupported(words)))
    }
}
