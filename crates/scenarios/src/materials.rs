//! The parameters of friction and restitution.

use std::fmt;

use realgap_model::{Binder, Cause, JointKind, Material, Prior, Scene, Spec, Turning};

/// With more parts than this, pairs of them have no parameters of their own.
const MAX_NAMED_PARTS: usize = 32;
const MAX_FRICTION: f64 = 10.0;

/// The friction of a model's shape with the highest priority, which is that of its feet or its pads.
fn leading_friction(scene: &Scene) -> Option<f64> {
    let surfaces =
        scene.bodies.iter().flat_map(|body| &body.colliders).filter_map(|own| own.surface);
    let ranked = surfaces.filter_map(|own| Some((own.priority, own.law?.friction[0])));
    let leading =
        ranked.filter(|own| own.1 > 0.0).max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    leading.map(|own| own.1.min(MAX_FRICTION))
}

/// A model's own frictions keep their ratios, with the leading one at `friction`.
fn bind_laws(binder: &mut Binder, scene: &mut Scene, leading: f64) {
    let sliding = scene.material.friction / leading;
    let spec = Spec::new([0.0, 100.0], "", "scales the model's spinning and rolling friction");
    let rolling = binder.number(
        "rolling_friction_scale",
        1.0,
        spec.fits(Cause::Contact, Prior::LogNormal(3.0)),
    );
    for law in scene.contact_laws_mut() {
        law.friction
            .iter_mut()
            .zip([sliding, rolling, rolling])
            .for_each(|(own, scale)| *own *= scale);
    }
}

/// Binds the contact of two named parts, or of every pair.
fn bind_pair(
    binder: &mut Binder,
    pair: Option<[&str; 2]>,
    (material, turning): (Material, Turning),
) -> (Material, Turning) {
    let suffix = fmt::from_fn(|f| pair.map_or(Ok(()), |[a, b]| write!(f, ".{a}.{b}")));
    let of = if pair.is_some() { "this pair" } else { "every pair" };
    let mut bind = |key: &str, default, most, unit, what: &str, prior| {
        let help = format_args!("{what} of {of}");
        let spec = Spec::new([0.0, most], unit, help).fits(Cause::Contact, prior);
        binder.number(format_args!("{key}{suffix}"), default, spec)
    };
    let material = Material {
        friction: bind(
            "friction",
            material.friction,
            MAX_FRICTION,
            "",
            "Coulomb's μ",
            Prior::LogNormal(1.6),
        ),
        restitution: bind(
            "restitution",
            material.restitution,
            1.0,
            "",
            "the bounce",
            Prior::Normal(0.1),
        ),
    };
    let turning = Turning {
        spinning: bind(
            "spinning_friction",
            turning.spinning,
            1.0,
            "m",
            "the spinning friction",
            Prior::Normal(0.003),
        ),
        rolling: bind(
            "rolling_friction",
            turning.rolling,
            1.0,
            "m",
            "the rolling friction",
            Prior::Normal(0.001),
        ),
        spread: bind(
            "friction_spread",
            turning.spread,
            1.0,
            "",
            "0 puts friction at the outline and 1 spreads it over the face",
            Prior::Normal(0.7),
        ),
    };
    (material, turning)
}

pub fn bind_materials(binder: &mut Binder, scene: &mut Scene) {
    let leading = leading_friction(scene);
    let material = Material { friction: leading.unwrap_or(0.5), restitution: 0.0 };
    let usual = bind_pair(binder, None, (material, Turning::default()));
    (scene.material, scene.turning) = usual;
    let spec = Spec::new(
        [0.0, 10.0],
        "",
        "friction during an impact, as a multiple of that while sliding",
    );
    let in_impacts = binder.number(
        "impact_friction_scale",
        1.0,
        spec.fits(Cause::Contact, Prior::LogNormal(1.3)),
    );
    scene.impact_friction_scale = (in_impacts != 1.0).then_some(in_impacts);
    if let Some(leading) = leading {
        bind_laws(binder, scene, leading);
    }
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
            let (material, turning) = bind_pair(binder, Some([first.0, second.0]), usual);
            let pair = (first.1.min(second.1), first.1.max(second.1));
            scene.pair_materials.extend((material != usual.0).then_some((pair, material)));
            scene.pair_turning.extend((turning != usual.1).then_some((pair, turning)));
        }
    }
}
