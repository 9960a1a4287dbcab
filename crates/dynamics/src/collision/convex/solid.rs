//! One world's convex shape where it now is: its furthest point and its flattest part in any direction.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::LazyLock;

use parry3d_f64::math::{Matrix, Pose, Vector};
use parry3d_f64::shape::SupportMap;
use realgap_model::Shape;

use super::facets::Facets;

/// A round face is clipped as a polygon of this many corners, fixed to its body.
const RIM_CORNERS: usize = 32;

static RIM: LazyLock<[Vector; RIM_CORNERS]> = LazyLock::new(|| {
    std::array::from_fn(|k| {
        let (sin, cos) = (k as f64 * TAU / RIM_CORNERS as f64).sin_cos();
        Vector::new(cos, sin, 0.0)
    })
});

/// A shape without its rounding, in its own frame.
pub enum Form {
    Plane,
    Point,
    /// Along z, with this half length.
    Segment(f64),
    Box(Vector),
    Cylinder {
        half_length: f64,
        radius: f64,
    },
    Cone {
        half_length: f64,
        radius: f64,
    },
    Ellipsoid(Vector),
    Hull(Box<Facets>),
}

/// The part of a shape that can lie flat against another: a polygon, a line or a point.
pub struct Face {
    /// In order round it, in the world frame. A plane has none.
    pub corners: Vec<Vector>,
    /// Of a polygon: a point of its plane, and its outward normal.
    pub centre: Vector,
    pub normal: Vector,
    /// Of a line: the radius by which the surface curves away on either side.
    pub bend: f64,
    /// How far its corners are from one plane, in m.
    pub roughness: f64,
}

/// A form in the world.
#[derive(Clone, Copy)]
pub struct Solid<'a> {
    pub form: &'a Form,
    pub rotation: Matrix,
    pub origin: Vector,
    pub rounding: f64,
    /// Of a sphere that holds it.
    pub radius: f64,
}

impl Form {
    pub fn new(shape: &Shape) -> Self {
        let vector = |own: realgap_model::Vector| Vector::from_array(own.into());
        match *shape {
            Shape::Plane => Self::Plane,
            Shape::Sphere { .. } => Self::Point,
            Shape::Capsule { half_length, .. } => Self::Segment(half_length),
            Shape::Box { half_extents, rounding } => Self::Box(vector(half_extents) - rounding),
            Shape::Cylinder { half_length, radius } => Self::Cylinder { half_length, radius },
            Shape::Cone { half_length, radius } => Self::Cone { half_length, radius },
            Shape::Ellipsoid { radii } => Self::Ellipsoid(vector(radii)),
            Shape::Hull(ref hull) => Self::Hull(Box::new(Facets::new(hull))),
        }
    }

    /// The most corners that one of its faces can have.
    pub fn most_corners(&self) -> usize {
        if let Self::Hull(facets) = self { facets.most_corners() } else { RIM_CORNERS }
    }

    fn support(&self, towards: Vector) -> Vector {
        match *self {
            Self::Plane | Self::Point => Vector::ZERO,
            Self::Segment(half_length) => Vector::Z * half_length.copysign(towards.z),
            Self::Box(half) => half.copysign(towards),
            Self::Cylinder { half_length, radius } => {
                outwards(towards) * radius + Vector::Z * half_length.copysign(towards.z)
            }
            Self::Cone { half_length, radius } => {
                let (tip, rim) = (Vector::Z * half_length, outwards(towards) * radius);
                if (rim - 2.0 * tip).dot(towards) > 0.0 { rim - tip } else { tip }
            }
            Self::Ellipsoid(radii) => radii * (radii * towards).normalize_or_zero(),
            Self::Hull(ref hull) => hull.corners.points[hull.corners.furthest(towards)],
        }
    }
}

/// The unit vector across the z axis that is nearest to a direction.
fn outwards(direction: Vector) -> Vector {
    direction.with_z(0.0).try_normalize().unwrap_or(Vector::X)
}

impl Face {
    pub fn with_capacity(corners: usize) -> Self {
        let corners = Vec::with_capacity(corners);
        Self { corners, centre: Vector::ZERO, normal: Vector::Z, bend: 0.0, roughness: 0.0 }
    }

    fn set_disc(&mut self, height: f64, radius: f64) {
        (self.centre, self.normal) = (Vector::Z * height, Vector::Z * height.signum());
        self.corners.extend(RIM.iter().map(|rim| *rim * radius + Vector::Z * height));
    }
}

impl Solid<'_> {
    /// The point of its core that lies furthest in a direction. For a plane, its origin.
    pub fn support(&self, direction: Vector) -> Vector {
        self.origin + self.rotation * self.form.support(self.rotation.transpose() * direction)
    }

    /// Whether it touches anything at one point only.
    pub fn is_round(&self) -> bool {
        matches!(self.form, Form::Point | Form::Ellipsoid(_))
    }

    /// How far it reaches along a unit direction, rounding included.
    pub fn reach(&self, direction: Vector) -> f64 {
        self.support(direction).dot(direction) + self.rounding
    }

    /// The point about which its surface curves near `point`. The surface moves as that point does,
    /// even while it rolls.
    pub fn hub(&self, point: Vector) -> Vector {
        let axis = self.rotation.z_axis;
        match self.form {
            Form::Point => self.origin,
            Form::Segment(_) | Form::Cylinder { .. } | Form::Cone { .. } => {
                self.origin + axis * axis.dot(point - self.origin)
            }
            _ => point,
        }
    }

    /// Sets `face` to the one that looks most along a unit direction, of those at the point `near`.
    pub fn face(&self, direction: Vector, near: Vector, face: &mut Face, spare: &mut Vec<Vector>) {
        let towards = self.rotation.transpose() * direction;
        face.corners.clear();
        face.roughness = 0.0;
        (face.centre, face.normal, face.bend) = (Vector::ZERO, Vector::Z, self.rounding);
        match *self.form {
            Form::Plane => {}
            Form::Point | Form::Ellipsoid(_) => face.corners.push(self.form.support(towards)),
            Form::Segment(half) => face.corners.extend([Vector::Z * -half, Vector::Z * half]),
            Form::Box(half) => {
                let axis = towards.abs().max_position();
                let [u, v] = [1, 2].map(|next| Vector::AXES[(axis + next) % 3] * half);
                face.normal = Vector::AXES[axis] * towards[axis].signum();
                face.centre = face.normal * half;
                face.corners.extend([u + v, v - u, -u - v, u - v].map(|own| own + face.centre));
            }
            Form::Cylinder { half_length, radius } if towards.z.abs() > FRAC_1_SQRT_2 => {
                face.set_disc(half_length.copysign(towards.z), radius);
            }
            Form::Cylinder { half_length, radius } => {
                let (side, end) = (outwards(towards) * radius, Vector::Z * half_length);
                face.corners.extend([side - end, side + end]);
                face.bend = radius;
            }
            Form::Cone { half_length, radius } => {
                let (out, tip) = (outwards(towards), Vector::Z * half_length);
                let of_side = (out * 2.0 * half_length + Vector::Z * radius).normalize();
                if -towards.z > towards.dot(of_side) {
                    face.set_disc(-half_length, radius);
                } else {
                    face.corners.extend([out * radius - tip, tip]);
                    face.bend = radius / 2.0;
                }
            }
            Form::Hull(ref facets) => {
                let near = self.rotation.transpose() * (near - self.origin);
                facets.face(self.radius, [towards, near], face, spare);
            }
        }
        face.normal = self.rotation * face.normal;
        for point in face.corners.iter_mut().chain([&mut face.centre]) {
            *point = self.origin + self.rotation * *point;
        }
    }
}

/// Its own frame is the world's, and a pose only shifts it.
impl SupportMap for Solid<'_> {
    fn local_support_point(&self, direction: Vector) -> Vector {
        self.support(direction)
    }

    fn support_point(&self, shift: &Pose, direction: Vector) -> Vector {
        self.support(direction) + shift.translation
    }
}
