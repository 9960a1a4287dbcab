//! The links and joints of a URDF, each with its line. Whatever else the file holds is not looked at.

use std::path::Path;

use nalgebra::{Matrix3, Quaternion};
use realgap_model::{Error, Inertia, Pose, Result, Rotation, Shape, Vector};

use crate::xml::{self, Element};

/// The most links in one robot.
const MAX_LINKS: usize = 2_000;
/// No length, mass or angle of a robot comes near this, and its square is far from overflow.
const MAX_MAGNITUDE: f64 = 1e12;
/// The attributes that cannot be negative.
const SIZES: [&str; 6] = ["value", "size", "radius", "length", "damping", "friction"];

pub struct Link {
    pub line: usize,
    pub name: String,
    pub inertia: Inertia,
    /// Each with its pose in the link.
    pub collisions: Vec<(Pose, Geometry)>,
}

pub enum Geometry {
    Primitive(Shape),
    /// A file's name, and the scale along each axis.
    Mesh(String, Vector),
}

pub struct Joint {
    pub line: usize,
    pub name: String,
    pub kind: String,
    /// The names of its parent and its child.
    pub links: [String; 2],
    pub origin: Pose,
    pub axis: Vector,
    /// Lower, upper, effort and velocity. One that is absent is 0.
    pub limit: [f64; 4],
    pub damping: f64,
    pub friction: f64,
    /// The joint that it follows, the multiplier and the offset.
    pub mimic: Option<(String, f64, f64)>,
}

/// What a URDF says, before any check of its structure.
pub struct Document {
    pub name: String,
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    /// What was read in one of several possible ways.
    pub warnings: Vec<String>,
}

pub fn parse(text: &str, path: &Path) -> Result<Document> {
    let root = xml::parse(text, path)?;
    if root.tag != "robot" {
        return Err(Error::at_line(
            path,
            root.line,
            "not a URDF or an MJCF file: it must start with <robot> or <mujoco>",
        ));
    }
    if let Some(element) = root.tree().into_iter().find(|own| own.tag.starts_with("xacro:")) {
        let cause = "this is a xacro file; expand it first with `xacro FILE > robot.urdf`";
        return Err(Error::at_line(path, element.line, cause));
    }
    if root.all("link").count().max(root.all("joint").count()) > MAX_LINKS {
        return Err(Error::in_file(path, format!("more than the limit of {MAX_LINKS} links")));
    }
    // As in ROS's parser, the first of several <origin>s counts.
    let spare = |joint: &Element| {
        let line = joint.all("origin").nth(1)?.line;
        Some(format!("{}: its second <origin>, on line {line}, is ignored", Owner(joint).name()))
    };
    Ok(Document {
        name: root.get("name").unwrap_or_default().into(),
        links: root.all("link").map(|own| Owner(own).link()).collect::<Result<_>>()?,
        joints: root.all("joint").map(|own| Owner(own).joint()).collect::<Result<_>>()?,
        warnings: root.all("joint").filter_map(spare).collect(),
    })
}

/// A link or a joint, which each message about its parts names.
#[derive(Clone, Copy)]
struct Owner<'a>(&'a Element);

impl<'a> Owner<'a> {
    fn name(self) -> String {
        format!("{} `{}`", self.0.tag, self.0.get("name").unwrap_or_default())
    }

    fn fault(self, part: &Element, cause: impl std::fmt::Display) -> Error {
        Error::at_line(&part.file, part.line, format!("{}: {cause}", self.name()))
    }

    fn text(self, part: &'a Element, attribute: &str) -> Result<&'a str> {
        part.get(attribute)
            .ok_or_else(|| self.fault(part, format!("<{}> needs `{attribute}`", part.tag)))
    }

    fn child(self, part: &'a Element, tag: &'a str) -> Result<&'a Element> {
        part.first(tag).ok_or_else(|| self.fault(part, format!("<{}> needs a <{tag}>", part.tag)))
    }

    /// Refuses NaN, infinities outside `<limit>`, and negative sizes, masses and friction.
    fn numbers<const N: usize>(self, part: &'a Element, attribute: &str) -> Result<[f64; N]> {
        let value = self.text(part, attribute)?;
        let fault = |cause: &str| {
            let cause = if value.contains("${") {
                "is a xacro expression; expand the file first with `xacro FILE > robot.urdf`"
            } else {
                cause
            };
            self.fault(part, format!("<{} {attribute}=\"{value}\"> {cause}", part.tag))
        };
        let number = |word: &str| match word.parse().unwrap_or(f64::NAN) {
            own if own.is_nan() => Err(fault("is not a number")),
            own if own.abs() > MAX_MAGNITUDE && part.tag != "limit" => Err(fault("is too large")),
            own if own < 0.0 && SIZES.contains(&attribute) => Err(fault("is negative")),
            own => Ok(own),
        };
        let numbers: Vec<f64> = value.split_whitespace().map(number).collect::<Result<_>>()?;
        numbers.try_into().map_err(|_| fault(&format!("is not {N} numbers")))
    }

    /// The same, or the `usual` ones if the part or its attribute is absent.
    fn or<const N: usize>(
        self,
        part: Option<&'a Element>,
        attribute: &str,
        usual: [f64; N],
    ) -> Result<[f64; N]> {
        part.filter(|own| own.get(attribute).is_some())
            .map_or(Ok(usual), |own| self.numbers(own, attribute))
    }

    /// A part's `<origin>`: roll, pitch and yaw turn about the parent's fixed x, y and z, in that order.
    fn origin(self, part: &'a Element) -> Result<Pose> {
        let origin = part.first("origin");
        let [roll, pitch, yaw] = self.or(origin, "rpy", [0.0; 3])?;
        let turn = Quaternion::from(self.or(origin, "quat_xyzw", [0.0; 4])?);
        let rotation =
            Rotation::try_new(turn, 0.0).unwrap_or(Rotation::from_euler_angles(roll, pitch, yaw));
        Ok(Pose::from_parts(self.or(origin, "xyz", [0.0; 3])?.into(), rotation))
    }

    fn inertia(self, inertial: &'a Element) -> Result<Inertia> {
        let ([mass], entries) =
            (self.numbers(self.child(inertial, "mass")?, "value")?, inertial.first("inertia"));
        let [xx, xy, xz, yy, yz, zz] = ["ixx", "ixy", "ixz", "iyy", "iyz", "izz"]
            .map(|name| self.or(entries, name, [0.0]).map(|[own]| own));
        let (xy, xz, yz) = (xy?, xz?, yz?);
        let tensor = Matrix3::new(xx?, xy, xz, xy, yy?, yz, xz, yz, zz?);
        let inertia = Inertia { mass, centre: Vector::zeros(), tensor };
        Ok(super::sense::without_noise(inertia).transformed(&self.origin(inertial)?))
    }

    fn geometry(self, geometry: &'a Element) -> Result<Geometry> {
        let shape =
            geometry.children.first().ok_or_else(|| self.fault(geometry, "<geometry> is empty"))?;
        let size = |name| self.numbers(shape, name).map(|[own]| own);
        Ok(Geometry::Primitive(match &shape.tag[..] {
            "box" => Shape::Box {
                half_extents: Vector::from(self.numbers::<3>(shape, "size")?) / 2.0,
                rounding: 0.0,
            },
            "sphere" => Shape::Sphere { radius: size("radius")? },
            "capsule" => {
                Shape::Capsule { half_length: size("length")? / 2.0, radius: size("radius")? }
            }
            "cylinder" => {
                Shape::Cylinder { half_length: size("length")? / 2.0, radius: size("radius")? }
            }
            "mesh" => {
                let scale = self.or(Some(shape), "scale", [1.0; 3])?;
                return Ok(Geometry::Mesh(self.text(shape, "filename")?.into(), scale.into()));
            }
            other => return Err(self.fault(shape, format!("<{other}> is not a shape of URDF's"))),
        }))
    }

    fn link(self) -> Result<Link> {
        let collision = |own: &'a Element| {
            Ok((self.origin(own)?, self.geometry(self.child(own, "geometry")?)?))
        };
        Ok(Link {
            line: self.0.line,
            name: self.text(self.0, "name")?.into(),
            inertia: self
                .0
                .first("inertial")
                .map_or(Ok(Inertia::default()), |own| self.inertia(own))?,
            collisions: self.0.all("collision").map(collision).collect::<Result<_>>()?,
        })
    }

    fn joint(self) -> Result<Joint> {
        let link = |tag| self.text(self.child(self.0, tag)?, "link").map(String::from);
        let number =
            |tag, attribute, usual| self.or(self.0.first(tag), attribute, [usual]).map(|[own]| own);
        let limit = |attribute| number("limit", attribute, 0.0);
        let mimic = |own: &'a Element| {
            Ok((
                self.text(own, "joint")?.into(),
                number("mimic", "multiplier", 1.0)?,
                number("mimic", "offset", 0.0)?,
            ))
        };
        Ok(Joint {
            line: self.0.line,
            name: self.text(self.0, "name")?.into(),
            kind: self.text(self.0, "type")?.into(),
            links: [link("parent")?, link("child")?],
            origin: self.origin(self.0)?,
            axis: self.or(self.0.first("axis"), "xyz", [1.0, 0.0, 0.0])?.into(),
            limit: [limit("lower")?, limit("upper")?, limit("effort")?, limit("velocity")?],
            damping: number("dynamics", "damping", 0.0)?,
            friction: number("dynamics", "friction", 0.0)?,
            mimic: self.0.first("mimic").map(mimic).transpose()?,
        })
    }
}
