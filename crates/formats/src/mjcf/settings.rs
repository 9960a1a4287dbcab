//! `<compiler>` and `<option>`: how the rest of the file is read, and what holds for all of it.

use nalgebra::{Matrix3, Quaternion, Rotation3};
use realgap_model::{Fluid, Pose, Result, Rotation, Value, Values, Vector};

use super::attributes::{Attributes, is_among};
use crate::xml::Element;

/// The attributes that place an element.
pub const PLACEMENT: &str = "pos quat axisangle euler xyaxes zaxis";
/// Flags that switch a part of the physics off, and those that change only how it is solved.
const PHYSICAL_FLAGS: &str = "constraint equality frictionloss limit contact spring damper passive gravity clampctrl filterparent actuation";
const NUMERICAL_FLAGS: &str = "warmstart refsafe sensor midphase nativeccd island eulerdamp autoreset energy fwdinv invdiscrete multiccd sleep diagexact primalnoslip speculative";

pub struct Settings<'a> {
    pub compiler: Attributes<'a>,
    pub option: Attributes<'a>,
    flags: Attributes<'a>,
    /// One unit of the file's angles, in rad.
    pub angle: f64,
}

impl<'a> Settings<'a> {
    pub fn new(root: &'a Element) -> Result<Self> {
        let compiler = Attributes(root.all("compiler").collect()).only(
            "angle assetdir autolimits balanceinertia boundinertia boundmass conflict coordinate discardvisual \
             eulerseq fitaabb fusestatic inertiafromgeom inertiagrouprange meshdir savecanonical savecompiled \
             saveinertial settotalmass strippath texturedir usethread",
        )?;
        compiler.word("coordinate", &["local"])?;
        let option = Attributes(root.all("option").collect()).only(
            "apirate ccd_iterations ccd_tolerance cone density gravity impratio integrator iterations jacobian \
             ls_iterations ls_tolerance magnetic noslip_iterations noslip_tolerance o_friction o_margin o_solimp \
             o_solref sdf_initpoints sdf_iterations sleep_tolerance solver timestep tolerance viscosity wind",
        )?;
        let flags = Attributes(root.within("option").collect());
        for (name, _) in flags.0.iter().flat_map(|own| &own.attributes) {
            let is_known = is_among(name, PHYSICAL_FLAGS) || is_among(name, NUMERICAL_FLAGS);
            flags.word(name, &["disable", "enable"][..1 + usize::from(is_known)])?;
        }
        let is_in_degrees = compiler.word("angle", &["degree", "radian"])? == "degree";
        Ok(Self {
            compiler,
            option,
            flags,
            angle: if is_in_degrees { 1_f64.to_radians() } else { 1.0 },
        })
    }

    /// Whether a part of the physics is on, by the name of its flag.
    pub fn has(&self, part: &str) -> bool {
        let above = match part {
            "equality" | "frictionloss" | "limit" | "contact" => "constraint",
            "spring" | "damper" => "passive",
            _ => part,
        };
        [part, above].iter().all(|flag| self.flags.text(flag) != Some("disable"))
    }

    /// An amount that counts only while that part is on.
    pub fn amount(&self, part: &str, own: &Attributes, name: &str) -> Result<f64> {
        Ok(own.amount(name, 0.0)? * f64::from(self.has(part)))
    }

    pub fn gravity(&self) -> Result<Vector> {
        let gravity = self.option.vector("gravity", Vector::new(0.0, 0.0, -9.81))?;
        Ok(if self.has("gravity") { gravity } else { Vector::zeros() })
    }

    pub fn fluid(&self) -> Result<Option<Fluid>> {
        let (density, viscosity) =
            (self.option.amount("density", 0.0)?, self.option.amount("viscosity", 0.0)?);
        let wind = self.option.vector("wind", Vector::zeros())?;
        let acts = density + viscosity > 0.0 && (self.has("spring") || self.has("damper"));
        Ok(acts.then_some(Fluid { density, viscosity, wind }))
    }

    /// The step size, and MuJoCo's own settings under their names as parameters.
    pub fn values(&self) -> Result<Values> {
        let option = &self.option;
        let mut values = Values::from([("dt".into(), option.amount("timestep", 0.002)?.into())]);
        let words: [(_, &[_]); 3] = [
            ("integrator", &["Euler", "RK4", "implicit", "implicitfast", "discrete"]),
            ("solver", &["Newton", "CG", "PGS"]),
            ("cone", &["pyramidal", "elliptic"]),
        ];
        for (name, words) in words {
            values.insert(
                format!("mujoco.{name}"),
                Value::parse(&option.word(name, words)?.to_lowercase()),
            );
        }
        for (name, usual) in [
            ("impratio", 1.0),
            ("iterations", 100.0),
            ("tolerance", 1e-8),
            ("noslip_iterations", 0.0),
        ] {
            values.insert(format!("mujoco.{name}"), option.amount(name, usual)?.into());
        }
        Ok(values)
    }

    /// An element's pose in the one that holds it.
    pub fn pose(&self, own: &Attributes) -> Result<Pose> {
        Ok(Pose::from_parts(own.vector("pos", Vector::zeros())?.into(), self.orientation(own)?))
    }

    /// The pose halfway along an element's `fromto`, and half its length.
    pub fn ends(&self, own: &Attributes) -> Result<Option<(Pose, f64)>> {
        Ok(own.exact::<6>("fromto")?.map(|ends| {
            let [from, to] = [&ends[..3], &ends[3..]].map(Vector::from_column_slice);
            (
                Pose::from_parts(((from + to) / 2.0).into(), from_z(from - to)),
                (from - to).norm() / 2.0,
            )
        }))
    }

    /// Any other form goes before a quaternion, even one that comes from a class.
    fn orientation(&self, own: &Attributes) -> Result<Rotation> {
        let given = |element: &&Element| {
            ["axisangle", "euler", "xyaxes", "zaxis"]
                .into_iter()
                .find(|form| element.get(form).is_some())
        };
        let form = own.0.iter().rev().find_map(given).unwrap_or("quat");
        let (numbers, unit) =
            (own.list(form)?, |x, y, z| Vector::new(x, y, z).try_normalize(1e-14));
        let rotation = match (form, &numbers[..]) {
            (_, []) => Some(Rotation::identity()),
            ("quat", &[w, x, y, z]) => Rotation::try_new(Quaternion::new(w, x, y, z), 1e-14),
            ("axisangle", &[x, y, z, angle]) => {
                unit(x, y, z).map(|axis| Rotation::new(axis * angle * self.angle))
            }
            ("zaxis", &[x, y, z]) => unit(x, y, z).map(from_z),
            ("euler", &[a, b, c]) => Some(self.euler([a, b, c])?),
            ("xyaxes", &[a, b, c, d, e, f]) => unit(a, b, c).and_then(|x| {
                let z = x.cross(&Vector::new(d, e, f)).try_normalize(1e-14)?;
                Some(
                    Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[x, z.cross(&x), z]))
                        .into(),
                )
            }),
            _ => None,
        };
        rotation.ok_or_else(|| own.source(form).fault(format!("{form} is not an orientation")))
    }

    /// A small letter turns about the moving axis, and a capital about the fixed one.
    fn euler(&self, angles: [f64; 3]) -> Result<Rotation> {
        let (letters, mut all) =
            (self.compiler.text("eulerseq").unwrap_or("xyz"), Rotation::identity());
        for (letter, angle) in letters.chars().zip(angles) {
            let axis = "xyz".find(letter.to_ascii_lowercase()).filter(|_| letters.len() == 3);
            let axis = axis.ok_or_else(|| {
                self.compiler
                    .source("eulerseq")
                    .fault("eulerseq needs three of x, y, z, X, Y and Z")
            })?;
            let turn = Rotation::new(Vector::ith(axis, angle * self.angle));
            all = if letter.is_lowercase() { all * turn } else { turn * all };
        }
        Ok(all)
    }
}

/// The shortest turn that brings z to a direction.
fn from_z(direction: Vector) -> Rotation {
    let across = Vector::z().cross(&direction);
    Rotation::new(
        across.try_normalize(1e-10).unwrap_or(Vector::x()) * across.norm().atan2(direction.z),
    )
}
