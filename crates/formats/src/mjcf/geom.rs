//! One `<geom>`: its shape, its mass, and how it makes contact.

use realgap_model::{Collider, ContactLaw, Error, Inertia, Pose, Result, Shape, Surface, Vector};

use super::attributes::Attributes;
use super::meshes::Meshes;
use super::settings::{PLACEMENT, Settings};

pub struct Geom<'a> {
    pub attributes: Attributes<'a>,
    pub surface: Surface,
    body_from_geom: Pose,
    form: Form<'a>,
}

enum Form<'a> {
    Primitive(Shape),
    /// By its name.
    Mesh(&'a str),
    /// Why it cannot be used. That matters only if it collides or gives its body a mass.
    Unsupported(Error),
}

/// The `condim` of a geom or a pair.
pub fn dimensions(own: &Attributes, default: u8) -> Result<u8> {
    let dimensions = own.number("condim", default.into())?;
    if [1.0, 3.0, 4.0, 6.0].contains(&dimensions) {
        Ok(dimensions as u8)
    } else {
        Err(own.source("condim").fault("condim must be 1, 3, 4 or 6"))
    }
}

impl<'a> Geom<'a> {
    pub fn new(
        own: Attributes<'a>,
        body_from_frame: Pose,
        settings: &Settings,
        meshes: &Meshes<'a>,
    ) -> Result<Self> {
        let own = own.only(&format!(
            "{PLACEMENT} type size fromto mesh contype conaffinity condim priority friction solmix solref solimp margin gap mass density hfield fitscale fluidcoef"
        ))?;
        let kinds =
            ["sphere", "plane", "capsule", "ellipsoid", "cylinder", "box", "mesh", "hfield", "sdf"];
        let kind = own.word("type", &kinds)?;
        let (mut size, mut pose) =
            (Vector::from(own.leading("size", [0.0; 3])?), settings.pose(&own)?);
        if let Some((between, half)) = settings.ends(&own)? {
            size = if matches!(kind, "box" | "ellipsoid") {
                Vector::new(size.x, size.x, half)
            } else {
                Vector::new(size.x, half, 0.0)
            };
            pose = between;
        }
        let (radius, half_length) = (size.x, size.y);
        let (form, sizes) = match kind {
            "mesh" => (Form::Mesh(meshes.name(&own)?), 0),
            "hfield" | "sdf" => {
                (Form::Unsupported(own.source("type").unsupported(format!("type=\"{kind}\""))), 0)
            }
            _ if own.text("mesh").is_some() => (
                Form::Unsupported(
                    own.source("mesh").unsupported(format!("a {kind} that is fitted to a mesh")),
                ),
                0,
            ),
            "plane" => (Form::Primitive(Shape::Plane), 0),
            "sphere" => (Form::Primitive(Shape::Sphere { radius }), 1),
            "capsule" => (Form::Primitive(Shape::Capsule { half_length, radius }), 2),
            "cylinder" => (Form::Primitive(Shape::Cylinder { half_length, radius }), 2),
            "ellipsoid" => (Form::Primitive(Shape::Ellipsoid { radii: size }), 3),
            _ => (Form::Primitive(Shape::Box { half_extents: size, rounding: 0.0 }), 3),
        };
        if size.iter().take(sizes).any(|own| *own <= 0.0) {
            return Err(own.source("").fault(format!("a {kind} needs {sizes} positive sizes")));
        }
        let law = ContactLaw {
            friction: own.leading("friction", [1.0, 0.005, 0.0001])?.map(|own| own.max(0.0)),
            dimensions: dimensions(&own, 3)?,
            margin: own.number("margin", 0.0)?,
            softness: own.softness("")?,
        };
        let mask = |name| {
            own.number(name, 1.0)
                .map(|bits| bits as i64 as u32 * u32::from(settings.has("contact")))
        };
        let surface = Surface {
            kind: mask("contype")?,
            affinity: mask("conaffinity")?,
            priority: own.number("priority", 0.0)? as i32,
            weight: own.amount("solmix", 1.0)?,
            law: Some(law),
        };
        Ok(Self { attributes: own, surface, body_from_geom: body_from_frame * pose, form })
    }

    /// In its body's frame.
    pub fn inertia(&self, meshes: &mut Meshes<'a>) -> Result<Inertia> {
        let own = &self.attributes;
        let mass = own.text("mass").map(|_| own.amount("mass", 0.0)).transpose()?;
        let density = own.amount("density", 1000.0)?;
        let unit = match &self.form {
            _ if mass.unwrap_or(density) == 0.0 => return Ok(Inertia::default()),
            Form::Primitive(Shape::Plane) => return Ok(Inertia::default()),
            Form::Primitive(shape) => shape.solid(shape.volume()),
            Form::Mesh(name) => meshes.inertia(name)?,
            Form::Unsupported(cause) => return Err(cause.clone()),
        };
        Ok(unit
            .scaled(mass.map_or(density, |mass| mass / unit.mass))
            .transformed(&self.body_from_geom))
    }

    pub fn colliders(&self, meshes: &mut Meshes<'a>) -> Result<Vec<Collider>> {
        let shapes = match &self.form {
            Form::Primitive(shape) => vec![shape.clone()],
            Form::Unsupported(cause) => return Err(cause.clone()),
            Form::Mesh(name) => meshes.hulls(name)?.into_iter().map(Shape::Hull).collect(),
        };
        let collider = |shape| Collider {
            shape,
            body_from_shape: self.body_from_geom,
            surface: Some(self.surface),
        };
        Ok(shapes.into_iter().map(collider).collect())
    }
}
