//! A scenario's floors, obstacles and loose objects, and their parameters.

use std::path::Path;
use std::sync::Arc;

use nalgebra::Matrix3;
use realgap_formats::load_hulls;
use realgap_model::{
    Binder, Body, Cause, Collider, Hull, Inertia, Joint, JointKind, Pose, Prior, Result, Shape,
    Spec, Vector, require,
};

use crate::file::{ObjectFile, ShapeFile, concave, placed};
use crate::frames::offset_pose;

#[derive(Clone, Debug)]
pub struct Object {
    pub file: ObjectFile,
    shapes: Vec<Shape>,
    /// `None` if it is fixed.
    inertia: Option<Inertia>,
}

impl Object {
    pub fn load(file: &ObjectFile, folder: &Path) -> Result<Self> {
        Self::checked(file, folder).map_err(|error| error.within(format!("object `{}`", file.name)))
    }

    fn checked(file: &ObjectFile, folder: &Path) -> Result<Self> {
        let positive = |length: f64| {
            require(length > 0.0, format!("a size of {length} is not positive")).map(|()| length)
        };
        let shapes = match &file.shape {
            ShapeFile::Plane => vec![Shape::Plane],
            ShapeFile::Box([x, y, z]) => {
                let size = Vector::new(positive(*x)?, positive(*y)?, positive(*z)?);
                vec![Shape::Box { half_extents: size / 2.0, rounding: 0.0 }]
            }
            ShapeFile::Sphere { radius } => vec![Shape::Sphere { radius: positive(*radius)? }],
            ShapeFile::Capsule { radius, length } => {
                vec![Shape::Capsule {
                    radius: positive(*radius)?,
                    half_length: positive(*length)? / 2.0,
                }]
            }
            ShapeFile::Cylinder { radius, length } => {
                vec![Shape::Cylinder {
                    radius: positive(*radius)?,
                    half_length: positive(*length)? / 2.0,
                }]
            }
            ShapeFile::Cone { radius, length } => {
                vec![Shape::Cone {
                    radius: positive(*radius)?,
                    half_length: positive(*length)? / 2.0,
                }]
            }
            ShapeFile::Mesh { file, scale, decompose } => {
                let scale = Vector::repeat(positive(scale.unwrap_or(1.0))?);
                load_hulls(&folder.join(file), scale, concave(*decompose))?
                    .into_iter()
                    .map(Shape::Hull)
                    .collect()
            }
        };
        if file.fixed || shapes[0] == Shape::Plane {
            return Ok(Self { file: file.clone(), shapes, inertia: None });
        }
        let mass = file.mass.unwrap_or(0.0);
        require(mass > 0.0, "it needs a positive `mass` in kg, or `fixed = true`")?;
        let volume =
            |shape: &Shape| if let Shape::Hull(hull) = shape { hull.volume() } else { 1.0 };
        let whole: f64 = shapes.iter().map(volume).sum();
        let pieces = shapes.iter().map(|shape| shape.solid(mass * volume(shape) / whole));
        let mut inertia = pieces.reduce(|sum, piece| sum.joined(&piece)).unwrap_or_default();
        if let Some(moments) = file.inertia.map(Vector::from) {
            let possible =
                moments.min() > 0.0 && 2.0 * moments.max() <= moments.sum() * (1.0 + 1e-9);
            require(
                possible,
                "no body has this `inertia`: each moment must be positive, and at most the sum of the others",
            )?;
            inertia.tensor = Matrix3::from_diagonal(&moments);
        }
        inertia.centre = file.centre_of_mass.map_or(inertia.centre, Vector::from);
        Ok(Self { file: file.clone(), shapes, inertia: Some(inertia) })
    }

    /// The object as a body of this part.
    pub fn bind(&self, binder: &mut Binder, part: usize) -> Body {
        let (name, placed) = (&self.file.name, placed(self.file.position, self.file.rpy_degrees));
        let pose = offset_pose(binder, format_args!("object.{name}"), "the object", placed);
        let mut bind = |key: &str, default, bounds, unit, help: &str, prior| {
            let spec = Spec::new(bounds, unit, help).fits(Cause::Bodies, prior);
            binder.number(format_args!("object.{name}.{key}"), default, spec)
        };
        let mut shapes = self.shapes.clone();
        if shapes[0] != Shape::Plane {
            let scale = bind(
                "scale",
                1.0,
                [0.1, 10.0],
                "",
                "scales its shape, but not its inertia",
                Prior::Normal(0.02),
            );
            shapes.iter_mut().for_each(|shape| enlarge(shape, scale));
        }
        if let Shape::Box { half_extents, rounding } = &mut shapes[0] {
            let most = half_extents.min();
            *rounding = bind(
                "rounding",
                0.0,
                [0.0, 10.0],
                "m",
                "radius of its edges",
                Prior::Normal(0.1 * most),
            )
            .min(0.99 * most);
        }
        let inertia = self.inertia.map(|nominal| {
            let mass = bind(
                "mass",
                nominal.mass,
                [1e-9, 1e9],
                "kg",
                "its mass; the inertia follows",
                Prior::LogNormal(1.1),
            );
            let scale = bind(
                "inertia_scale",
                1.0,
                [0.01, 100.0],
                "",
                "scales its rotational inertia",
                Prior::LogNormal(1.25),
            );
            let spread = Prior::Normal(0.05 * self.shapes[0].bounding_sphere().1);
            let centre = Vector::from_fn(|axis, _| {
                let key = ["com_x", "com_y", "com_z"][axis];
                bind(
                    key,
                    nominal.centre[axis],
                    [-1e3, 1e3],
                    "m",
                    "its centre of mass, in its own frame",
                    spread,
                )
            });
            Inertia { mass, centre, tensor: nominal.tensor * (scale * mass / nominal.mass) }
        });
        let kind = if inertia.is_some() { JointKind::Free } else { JointKind::Fixed };
        Body {
            name: name.clone(),
            parent: None,
            parent_from_body: pose,
            joint: Joint { name: name.clone(), kind, ..Joint::default() },
            inertia: inertia.unwrap_or_default(),
            colliders: shapes
                .into_iter()
                .map(|shape| Collider::new(shape, Pose::identity()))
                .collect(),
            part,
        }
    }
}

fn enlarge(shape: &mut Shape, scale: f64) {
    match shape {
        Shape::Box { half_extents, .. } => *half_extents *= scale,
        Shape::Sphere { radius } => *radius *= scale,
        Shape::Capsule { half_length, radius }
        | Shape::Cylinder { half_length, radius }
        | Shape::Cone { half_length, radius } => {
            (*half_length, *radius) = (*half_length * scale, *radius * scale);
        }
        Shape::Hull(hull) if scale != 1.0 => {
            let vertices = hull.vertices.iter().map(|vertex| vertex * scale).collect();
            *hull = Arc::new(Hull { vertices, triangles: hull.triangles.clone() });
        }
        Shape::Ellipsoid { radii } => *radii *= scale,
        Shape::Plane | Shape::Hull(_) => {}
    }
}
