//! PyBullet's settings, and what its worker is sent besides the links.

use nalgebra::{DMatrix, DVector};
use realgap_model::{Binder, Cause, Error, Feature, Parameter, Prior, Result, Shape, ShapePair};
use serde_json::{Value as Json, json};

use super::links::Links;
use super::python::{Package, module};
use super::simulation::MAX_STEPS;
use crate::World;
use crate::armature::with_flywheels;

/// Bullet clips the friction of a contact to this.
const MAX_FRICTION: f64 = 10.0;

pub static PACKAGE: Package = Package {
    name: "pybullet",
    summary: "PyBullet: joint coordinates, rigid contacts by Gauss-Seidel",
    modules: &[
        module!("links"),
        module!("pybullet_bodies"),
        module!("pybullet_joints"),
        module!("pybullet_worker"),
    ],
    parameters: || Binder::declared_by(declare),
    model,
    has_servos: false,
    features: &[
        Feature::SelfCollision,
        Feature::Loop,
        Feature::Spring,
        Feature::Cone,
        Feature::RollingFriction,
    ],
    rolling_fault: |shape| {
        matches!(shape, Shape::Cylinder { .. } | Shape::Capsule { .. } | Shape::Cone { .. })
            .then_some("PyBullet can speed it up, most of all if it is short")
    },
    max_steps: MAX_STEPS,
};

fn declare(binder: &mut Binder) {
    let name = |setting: &str| format!("pybullet.{setting}");
    let real =
        |setting, default, bounds, unit| Parameter::real(name(setting), default, bounds, unit);
    let soft =
        |parameter: Parameter, factor| parameter.fits(Cause::Contact, Prior::LogNormal(factor));
    for parameter in [
        Parameter::whole(name("iterations"), 50, [1, 10_000])
            .help("Most Gauss-Seidel sweeps in a step"),
        Parameter::whole(name("joint_iterations"), 6, [1, 1000])
            .help("Passes over motors, gears and limits in each sweep"),
        real("residual_threshold", 1e-12, [0.0, 1e-2], "")
            .help("Squared residual at which the sweeps stop"),
        real("erp", 0.2, [0.0, 1.0], "")
            .help("Share of a joint limit's violation removed in a step"),
        soft(real("contact_erp", 0.08, [1e-4, 1.0], ""), 2.0)
            .help("Share of a rigid contact's overlap removed in a step"),
        Parameter::switch(name("compliant"), false)
            .help("Use contact_stiffness and contact_damping in place of contact_erp"),
        Parameter::switch(name("compliant_robot"), true)
            .help("The same for a driven robot's links alone, which steadies a grasp"),
        soft(real("contact_stiffness", 1e5, [1.0, 1e10], "N/m"), 5.0)
            .help("Stiffness of a compliant contact point"),
        soft(real("contact_damping", 300.0, [1e-3, 1e7], "N·s/m"), 5.0)
            .help("Damping of a compliant contact point"),
        real("restitution_threshold", 0.2, [0.0, 10.0], "m/s")
            .help("Impact speed below which nothing bounces"),
        Parameter::switch(name("cone_friction"), true).help("Friction in a cone, not a pyramid"),
        real("warm_start", 0.1, [0.0, 1.0], "")
            .help("Share of the last impulses that a solve starts from"),
        real("margin", 1e-5, [0.0, 0.01], "m").help("Collision margin, which swells hulls"),
    ] {
        binder.value(parameter);
    }
}

fn model(world: &World) -> Result<Json> {
    let (inertias, flywheels) = with_flywheels(world.scene, world.dt);
    let links = Links::new(world.scene, inertias)?;
    if links.touching.values().any(|pair| pair.material.friction > MAX_FRICTION) {
        return Err(Error::Unsupported(format!("friction above {MAX_FRICTION}")));
    }
    let friction = factorise(&links, "friction", |pair| pair.material.friction)?;
    let mut request = links.to_json();
    request["flywheels"] = json!(flywheels);
    request["surfaces"] = json!({
        "restitution": factorise(&links, "restitution", |pair| pair.material.restitution)?,
        "spinningFriction": share(&links, &friction, "spinning", |pair| pair.turning.spinning)?,
        "rollingFriction": share(&links, &friction, "rolling", |pair| pair.turning.rolling)?,
        "lateralFriction": friction,
    });
    Ok(request)
}

/// For each skin, the x for which xₐ + xᵦ comes nearest to each of these sums; `None` if it is in none.
fn summands(skins: usize, sums: impl Iterator<Item = ([usize; 2], f64)>) -> Vec<Option<f64>> {
    let (mut normal, mut right) =
        (DMatrix::<f64>::zeros(skins, skins), DVector::<f64>::zeros(skins));
    for ([a, b], sum) in sums {
        for skin in [a, b] {
            normal[(skin, a)] += 1.0;
            normal[(skin, b)] += 1.0;
            right[skin] += sum;
        }
    }
    let found = if right.amax() == 0.0 {
        right
    } else {
        normal.clone().svd(true, true).solve(&right, 1e-9).expect("both bases")
    };
    (0..skins).map(|skin| (normal[(skin, skin)] > 0.0).then(|| found[skin])).collect()
}

type Coefficient = fn(&ShapePair) -> f64;

fn agrees(links: &Links, of: Coefficient, mixed: impl Fn(usize, usize) -> f64) -> bool {
    links.touching.iter().all(|(&[a, b], pair)| (mixed(a, b) - of(pair)).abs() < 1e-9)
}

/// A factor for each skin such that their products are the pairs' coefficients, which is how Bullet
/// mixes them. A skin with no coefficient above 0 gets 0.
fn factorise(links: &Links, what: &str, of: Coefficient) -> Result<Vec<f64>> {
    let pairs = links.touching.iter().filter(|own| of(own.1) > 0.0);
    let logarithms = summands(links.skins, pairs.map(|(&skins, pair)| (skins, of(pair).ln())));
    let factors = Vec::from_iter(logarithms.into_iter().map(|own| own.map_or(0.0, f64::exp)));
    agrees(links, of, |a, b| factors[a] * factors[b]).then_some(factors).ok_or_else(|| {
        Error::Unsupported(format!("{what} that is not a product of one number for each part"))
    })
}

/// An r for each skin such that a pair's spinning or rolling friction is rₐ μᵦ + rᵦ μₐ, which is how
/// Bullet mixes them. It takes no r below 0.
fn share(links: &Links, friction: &[f64], what: &str, of: Coefficient) -> Result<Vec<f64>> {
    let pairs = || links.touching.iter().filter(|own| own.1.material.friction > 0.0);
    let mut is_zero = vec![false; links.skins];
    for (&[a, b], _) in pairs().filter(|own| of(own.1) == 0.0) {
        (is_zero[a], is_zero[b]) = (true, true);
    }
    // Where one of a pair must have none, the other has all of it.
    let sums = pairs().map(|(&[a, b], pair)| {
        let sum = of(pair) / pair.material.friction;
        match (is_zero[a], is_zero[b]) {
            (true, false) => ([b, b], 2.0 * sum),
            (false, true) => ([a, a], 2.0 * sum),
            _ => ([a, b], sum),
        }
    });
    let ratios = summands(links.skins, sums).into_iter().zip(friction);
    let shares = Vec::from_iter(ratios.map(|(ratio, own)| ratio.unwrap_or(0.0).max(0.0) * own));
    let mixed = |a: usize, b: usize| shares[a] * friction[b] + shares[b] * friction[a];
    agrees(links, of, mixed).then_some(shares).ok_or_else(|| {
        Error::Unsupported(format!(
            "{what} friction that is not sliding friction times a sum of one number for each part"
        ))
    })
}
