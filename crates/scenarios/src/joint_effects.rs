//! The parameters of the effects that a joint can have. All of them are off by default.

use realgap_model::{Binder, Cause, Parameter, Prior, Spec};
use realgap_rollout::{Elasticity, FrictionLaw, JointEffects, VoltageLimit};

use crate::robot::ScenarioJoint;

/// A limit of this size stands for none.
const NO_LIMIT: f64 = 1e6;
const SIGNED: [f64; 2] = [-1e6, 1e6];
const POSITIVE: [f64; 2] = [0.0, 1e6];
/// A friction that is a greater share than this of an effort would lock the joint.
const SHARE: [f64; 2] = [0.0, 0.9];

/// The effects of those joints that have any. `driven` is how many of the joints have a motor.
pub fn bind_effects(
    binder: &mut Binder,
    joints: &[ScenarioJoint],
    driven: usize,
) -> Vec<JointEffects> {
    if joints.is_empty() {
        return Vec::new();
    }
    let sticking = Parameter::switch("actuator.sticking", false).help(
        "realgap applies the joints' dry friction itself, so that they stick alike in every engine",
    );
    let sticks = binder.switch(sticking);
    let sides = [("link", false), ("motor", true)];
    let is_read_at_motor = binder.choice(
        "actuator.encoder",
        &sides,
        "what the encoders read, if a gear is elastic or has backlash",
    );
    let bind = |(index, joint): (usize, &ScenarioJoint)| {
        let effects = bind_joint(binder, joint, index < driven, is_read_at_motor);
        (sticks || !is_inert(&effects)).then_some(effects)
    };
    joints.iter().enumerate().filter_map(bind).collect()
}

fn is_inert(effects: &JointEffects) -> bool {
    let JointEffects { body, reference, cable_rest, ripple_order, friction, .. } = *effects;
    let friction =
        FrictionLaw { stribeck_speed: friction.stribeck_speed, ..FrictionLaw::default() };
    *effects
        == JointEffects {
            body,
            reference,
            cable_rest,
            ripple_order,
            friction,
            ..JointEffects::default()
        }
}

fn bind_joint(
    binder: &mut Binder,
    joint: &ScenarioJoint,
    is_driven: bool,
    is_read_at_motor: bool,
) -> JointEffects {
    let [length, speed, effort, stiffness, compliance, drag, per_effort, per_length] =
        if joint.turns {
            ["rad", "rad/s", "N·m", "N·m/rad", "rad/(N·m)", "N·m·s²/rad²", "1/(N·m)", "1/rad"]
        } else {
            ["m", "m/s", "N", "N/m", "m/N", "N·s²/m²", "1/N", "1/m"]
        };
    let (weight, rub) = (joint.load.weight.max(1e-12), joint.load.priors()[2]);
    let (play, normal) = (if joint.turns { 0.01 } else { 0.001 }, Prior::Normal);
    let mut bind = |key: &str, default, bounds, unit, prior, help: &str| {
        let cause = if key == "latency" { Cause::Timing } else { Cause::Actuator };
        let spec = Spec::new(bounds, unit, help).fits(cause, prior);
        binder.number(format_args!("joint.{}.{key}", joint.name), default, spec)
    };
    let friction = FrictionLaw {
        stribeck: bind("stribeck", 0.0, POSITIVE, effort, normal(rub), "more dry friction at rest"),
        stribeck_speed: bind(
            "stribeck_speed",
            10.0 * play,
            [1e-6, 1e3],
            speed,
            Prior::LogNormal(2.5),
            "the speed at which that has fallen to 1/e",
        ),
        stribeck_motor: bind(
            "stribeck_motor",
            0.0,
            SHARE,
            "",
            normal(0.1),
            "the same for each unit of the motor's effort",
        ),
        stribeck_load: bind(
            "stribeck_load",
            0.0,
            SHARE,
            "",
            normal(0.1),
            "the same for each unit of the load",
        ),
        presliding: bind(
            "presliding",
            0.0,
            [0.0, 10.0],
            length,
            normal(play),
            "the travel over which Dahl friction builds up",
        ),
        motor: bind(
            "friction_motor",
            0.0,
            SHARE,
            "",
            normal(0.1),
            "dry friction for each unit of the motor's effort",
        ),
        load: bind(
            "friction_load",
            0.0,
            SHARE,
            "",
            normal(0.1),
            "dry friction for each unit of the load",
        ),
        load_squared: bind(
            "friction_load_squared",
            0.0,
            POSITIVE,
            per_effort,
            normal(0.1 / weight),
            "dry friction for the square of the load",
        ),
        angle: [
            bind(
                "friction_sin",
                0.0,
                SIGNED,
                effort,
                normal(rub),
                "dry friction times sin(position − reference)",
            ),
            bind(
                "friction_cos",
                0.0,
                SIGNED,
                effort,
                normal(rub),
                "dry friction times 1 − cos(position − reference)",
            ),
        ],
        asymmetry: bind(
            "friction_asymmetry",
            0.0,
            [-1.0, 1.0],
            "",
            normal(0.2),
            "the share by which friction is larger forwards, and smaller backwards",
        ),
        drag: bind(
            "drag",
            0.0,
            SIGNED,
            drag,
            normal(0.1 * rub),
            "friction for the square of the speed",
        ),
    };
    let gear = Elasticity {
        backlash: bind(
            "backlash",
            0.0,
            [0.0, 1.0],
            length,
            normal(play),
            "the free play between rotor and link",
        ),
        compliance: bind(
            "compliance",
            0.0,
            POSITIVE,
            compliance,
            normal(play / weight),
            "the inverse of the gear's stiffness",
        ),
        damping_ratio: bind(
            "gear_damping_ratio",
            0.1,
            [0.001, 0.5],
            "",
            Prior::LogNormal(2.0),
            "of the rotor's oscillation against the link",
        ),
        is_read_at_motor,
    };
    let mut effects = JointEffects {
        body: joint.body,
        reference: bind(
            "reference",
            0.0,
            SIGNED,
            length,
            normal(play),
            "the position about which the friction's sine and cosine are taken",
        ),
        bias: bind("bias", 0.0, SIGNED, effort, normal(rub), "a constant effort"),
        cable_stiffness: bind(
            "cable_stiffness",
            0.0,
            POSITIVE,
            stiffness,
            normal(rub),
            "of a spring across the joint",
        ),
        cable_rest: bind(
            "cable_rest",
            0.0,
            SIGNED,
            length,
            normal(50.0 * play),
            "where that is slack",
        ),
        ripple: [
            bind(
                "ripple_sin",
                0.0,
                SIGNED,
                effort,
                normal(rub),
                "an effort times sin(order × position)",
            ),
            bind(
                "ripple_cos",
                0.0,
                SIGNED,
                effort,
                normal(rub),
                "an effort times cos(order × position)",
            ),
        ],
        ripple_order: bind("ripple_order", 1.0, POSITIVE, per_length, normal(0.5), "that order"),
        elasticity: (gear.backlash > 0.0 || gear.compliance > 0.0).then_some(gear),
        friction,
        ..JointEffects::default()
    };
    if is_driven {
        let limit = [1e-6, NO_LIMIT];
        let stall_effort = bind(
            "stall_effort",
            NO_LIMIT,
            limit,
            effort,
            Prior::LogNormal(1.5),
            "the most that the supply voltage allows at rest",
        );
        let no_load_speed = bind(
            "no_load_speed",
            NO_LIMIT,
            limit,
            speed,
            Prior::LogNormal(1.5),
            "the speed at which the back-EMF equals the supply",
        );
        effects.voltage_limit =
            (stall_effort < NO_LIMIT).then_some(VoltageLimit { stall_effort, no_load_speed });
        effects.latency = bind(
            "latency",
            0.0,
            [0.0, 10.0],
            "s",
            normal(0.01),
            "its own dead time, after that of all joints",
        );
        effects.lag = bind("lag", 0.0, [0.0, 10.0], "s", normal(0.01), "its own first-order lag");
    }
    effects
}
