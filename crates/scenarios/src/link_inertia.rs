//! The parameters of a link's mass properties. Whatever their values, a real body can have them.
//!
//! The link's mass is spread about its centre with the covariance Σ = (½ tr I − I) / m. A link is
//! possible exactly when m > 0 and Σ has no negative eigenvalue. The parameters stretch and shear
//! the spread, Σ′ = A Σ Aᵀ with A upper triangular, which keeps that and reaches every such Σ′.

use realgap_model::{Binder, Body, Cause, Inertia, Prior, Spec};

/// The last part of the name of each of a link's parameters.
pub const LINK_KEYS: [&str; 10] = [
    "mass",
    "com_x",
    "com_y",
    "com_z",
    "stretch_x",
    "stretch_y",
    "stretch_z",
    "shear_xy",
    "shear_xz",
    "shear_yz",
];

/// The prior deviation of a centre of mass is this share of the link's size, and at least so many m.
const CENTRE_PRIOR: (f64, f64) = (0.15, 0.002);

/// Gives a link that has mass its ten parameters, with the model's values as defaults.
pub fn bind_inertia(binder: &mut Binder, link: &mut Body) {
    let (Body { name, inertia, .. }, mut keys) = (link, LINK_KEYS.iter());
    let mut bind = |default, bounds, unit, prior, help: &str| {
        let key = keys.next().expect("one key for each parameter");
        binder.number(
            format_args!("link.{name}.{key}"),
            default,
            Spec::new(bounds, unit, help).fits(Cause::Bodies, prior),
        )
    };
    let size = (inertia.spread().trace().max(0.0) + inertia.centre.norm_squared()).sqrt();
    let reach = Prior::Normal((CENTRE_PRIOR.0 * size).max(CENTRE_PRIOR.1));
    let mass = bind(
        inertia.mass,
        [1e-12_f64.min(inertia.mass), 1e9],
        "kg",
        Prior::LogNormal(1.2),
        "its mass, which also scales its inertia",
    );
    let centre = inertia
        .centre
        .map(|own| bind(own, [-1e3, 1e3], "m", reach, "its centre of mass, in its own frame"));
    let [x, y, z] = [(); 3].map(|()| {
        bind(
            1.0,
            [1e-3, 1e3],
            "",
            Prior::LogNormal(1.3),
            "stretches the spread of its mass along this axis",
        )
    });
    let [xy, xz, yz] = [(); 3].map(|()| {
        bind(0.0, [-100.0, 100.0], "", Prior::Normal(0.2), "shears the spread of its mass")
    });
    let deformed = if [x, y, z, xy, xz, yz] == [1.0, 1.0, 1.0, 0.0, 0.0, 0.0] {
        *inertia
    } else {
        inertia.deformed(&[[x, 0.0, 0.0], [xy, y, 0.0], [xz, yz, z]].into())
    };
    *inertia = Inertia { mass, centre, tensor: deformed.tensor * (mass / inertia.mass) };
}
