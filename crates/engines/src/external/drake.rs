//! Drake's settings, and what its worker is sent besides the links.

use realgap_model::{Binder, Cause, Error, Feature, Parameter, Prior, Result, Shape};
use serde_json::{Value as Json, json};

use super::links::Links;
use super::python::{Package, module};
use crate::World;

pub static PACKAGE: Package = Package {
    name: "drake",
    summary: "Drake: joint coordinates, hydroelastic or point contact by the convex solver SAP",
    modules: &[
        module!("links"),
        module!("drake_shapes"),
        module!("drake_plant"),
        module!("drake_worker"),
    ],
    parameters: || Binder::declared_by(declare),
    model,
    has_servos: true,
    features: &[
        Feature::SelfCollision,
        Feature::Loop,
        Feature::Spring,
        Feature::Ellipsoid,
        Feature::Cone,
    ],
    rolling_fault: |shape| {
        let is_polygon = match *shape {
            Shape::Cylinder { half_length, radius } => half_length <= radius,
            ref other => matches!(other, Shape::Cone { .. }),
        };
        is_polygon.then_some("Drake slows it down, unless drake.contact=point")
    },
    max_steps: 50,
};

fn declare(binder: &mut Binder) {
    let name = |setting: &str| format!("drake.{setting}");
    let real =
        |setting, default, bounds, unit| Parameter::real(name(setting), default, bounds, unit);
    let soft =
        |parameter: Parameter, factor| parameter.fits(Cause::Contact, Prior::LogNormal(factor));
    for parameter in [
        Parameter::choice(name("contact"), &["hydroelastic", "point"])
            .help("A pressure over a patch, or one point for each pair of shapes"),
        Parameter::switch(name("corners"), true)
            .help("A free box touches a plane at its corners, and not over a patch"),
        Parameter::choice(name("approximation"), &["similar", "lagged", "sap"])
            .help("How contact is made convex; lagged lifts no sliding body, but overrates friction in an impact"),
        soft(real("modulus", 1e8, [1e3, 1e11], "Pa"), 5.0)
            .help("Hydroelastic modulus: the pressure at the core of a shape"),
        soft(real("stiffness", 1e5, [1.0, 1e10], "N/m"), 5.0).help("Stiffness of a point contact"),
        soft(real("dissipation", 50.0, [0.0, 1e4], "s/m"), 5.0)
            .help("Hunt-Crossley dissipation, under lagged and similar"),
        soft(real("relaxation_time", 0.005, [0.0, 1.0], "s"), 3.0)
            .help("Damping over stiffness, under sap"),
        real("stiction_tolerance", 1e-4, [1e-7, 0.1], "m/s")
            .help("Slip speed below which friction is viscous, under lagged and similar"),
        real("margin", 2e-4, [0.0, 0.01], "m")
            .help("Distance at which a hydroelastic contact is foreseen"),
        Parameter::whole(name("rim_points"), 64, [8, 256])
            .help("Corners on the rim of a hydroelastic cylinder"),
        real("near_rigid_threshold", 1.0, [0.0, 10.0], "")
            .help("Shortest period of a contact under sap, in steps"),
    ] {
        binder.value(parameter);
    }
}

fn model(world: &World) -> Result<Json> {
    let scene = world.scene;
    let links = Links::new(scene, scene.welded_inertias())?;
    if links.touching.values().any(|pair| pair.material.restitution > 0.0) {
        return Err(Error::Unsupported(
            "restitution above 0; in drake the dissipation, drake.dissipation, sets the bounce"
                .into(),
        ));
    }
    let mut request = links.to_json();
    request["friction"] = Json::from_iter(links.touching.values().map(|own| own.material.friction));
    for (&motor, servo) in &scene.servos {
        request["motors"][motor]["servo"] = json!([servo.stiffness, servo.damping]);
    }
    Ok(request)
}
